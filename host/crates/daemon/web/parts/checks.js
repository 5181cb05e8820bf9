// What testing a form's answers found.

import { sentence } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { ChangeButton } from "./buttons.js";
import { Badge, Prose } from "./text.js";

/** @import { SetupCheck, SetupHostKey } from "picket-api" */

/** @type {Record<string, string>} */
export const GRADE_TONES = { ok: "good", warning: "warn", failed: "bad" };

/** @param {{ check: SetupCheck }} props */
function Check({ check: { grade, message, hint } }) {
  const words = h("div", {}, h("p", {}, h(Prose, { text: message })), hint && h("p", { class: "muted" }, h(Prose, { text: sentence(hint) })));
  return h("li", {}, h(Badge, { word: grade, tone: GRADE_TONES[grade] }), words);
}

/** @param {{ checks: SetupCheck[] }} props */
export function Checks({ checks }) {
  return checks.length > 0 && h("ul", { class: "checks" }, checks.map((check) => h(Check, { check })));
}

/** @param {{ hostKey: SetupHostKey, onTrust: (fingerprint: string) => unknown }} props */
export function HostKey({ hostKey: { address, algorithm, fingerprint, known_hosts, command }, onTrust }) {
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
