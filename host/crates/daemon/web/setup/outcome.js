// What a test found.

import { sentence } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { ChangeButton } from "../parts/buttons.js";
import { Badge, Prose } from "../parts/text.js";
import { gradeOf, wordsOf } from "./flow.js";

/** @import { SetupCheck, SetupHostKey, SetupTrial } from "picket-api" */

/** @type {Record<string, string>} */
const TONES = { ok: "good", warning: "warn", failed: "bad" };
const VERDICTS = { ok: "Passed", warning: "Has a warning", failed: "Failed" };

/** @param {{ trial: SetupTrial }} props */
export function Verdict({ trial }) {
  const grade = gradeOf(trial);
  return grade && !trial.host_key && !trial.objection && h(Badge, { word: VERDICTS[grade], tone: TONES[grade] });
}

/** @param {{ check: SetupCheck }} props */
function Check({ check: { grade, message, hint } }) {
  const words = h("div", {}, h("p", {}, h(Prose, { text: message })), hint && h("p", { class: "muted" }, h(Prose, { text: sentence(hint) })));
  return h("li", {}, h(Badge, { word: grade, tone: TONES[grade] }), words);
}

/** @param {{ hostKey: SetupHostKey, onTrust: (fingerprint: string) => unknown }} props */
function HostKey({ hostKey: { address, algorithm, fingerprint, known_hosts, command }, onTrust }) {
  return h(
    "div",
    { class: "note ask stack host-key" },
    h("h3", {}, "Is this your server?"),
    h("p", {}, `${address} offers this ${algorithm} key:`),
    h("pre", { class: "fingerprint" }, fingerprint),
    h("p", {}, "Compare it with what this prints on the server itself:"),
    h("pre", {}, command),
    h("p", { class: "muted small" }, `No login has been sent. Trusting the key adds it to ${known_hosts}.`),
    h("div", {}, h(ChangeButton, { change: "setup.trust", onPress: () => onTrust(fingerprint) }, "It matches: trust this key")),
  );
}

/** @param {{ trial: SetupTrial, onTrust: (fingerprint: string) => unknown }} props */
export function Outcome({ trial: { checks, host_key, objection }, onTrust }) {
  return [
    objection && !objection.question && h("p", { class: "note bad" }, h(Prose, { text: wordsOf(objection) })),
    host_key && h(HostKey, { key: host_key.fingerprint, hostKey: host_key, onTrust }),
    !host_key && checks.length > 0 && h("ul", { class: "checks" }, checks.map((check) => h(Check, { check }))),
  ];
}
