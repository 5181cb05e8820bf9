// What trying or saving a pack showed: its errors, its tests, and its effect on the recent log.

import { counted, number, sentence } from "../lib/format.js";
import { h, useLayoutEffect, useRef } from "../lib/preact.js";
import { Badge, Meta, Prose } from "../parts/text.js";

/** @import { ChangedFinding, PackEffect, PackProblem, PackSaving, PackTrial } from "picket-api" */
/** @typedef {{ text: string, trial: PackTrial, saving?: PackSaving }} Result `text` is what was sent. */
/** @typedef {(line: number) => void} OnLine */

/**
 * @param {Result} result
 * @returns {[tone: string, title: string, text: string]}
 */
function verdictOf({ trial, saving }) {
  if (saving?.saved) return saving.running ? ["good", "Saved, and live", ""] : ["warn", "Saved, but not running", sentence(saving.problem ?? "")];
  if (trial.passed) return ["good", trial.tests.length ? "It loads, and its tests pass" : "It loads, and has no tests", "Nothing is saved yet."];
  const failed = trial.tests.filter(({ failures }) => failures.length).length;
  return ["bad", trial.problems.length ? `It has ${counted(trial.problems.length, "error")}` : `${counted(failed, "test")} failed`, "Nothing was saved."];
}

/** @param {{ problem: PackProblem, onLine: OnLine }} props */
function Mistake({ problem: { line, column, message, hint }, onLine }) {
  return h(
    "div",
    { class: "note bad stack tight" },
    h("p", {}, h(Prose, { text: sentence(message) })),
    hint && h("p", { class: "muted" }, h(Prose, { text: sentence(hint) })),
    line !== null && h("div", {}, h("button", { type: "button", onClick: () => onLine(line) }, `Go to line ${line}${column ? `, column ${column}` : ""}`)),
  );
}

/** @param {{ trial: PackTrial, onLine: OnLine }} props */
function Tests({ trial: { tests, untested }, onLine }) {
  const passed = tests.filter(({ failures }) => !failures.length);
  const failed = tests.filter(({ failures }) => failures.length);
  return [
    failed.map(({ name, failures }) => h("div", { class: "stack tight" }, h("h3", {}, h(Prose, { text: name })), failures.map((problem) => h(Mistake, { problem, onLine })))),
    passed.length > 0 && h("details", {}, h("summary", {}, `${counted(passed.length, "test")} passed`), h("ul", { class: "bullets" }, passed.map(({ name }) => h("li", {}, h(Prose, { text: name }))))),
    untested.length > 0 && h("p", { class: "note warn" }, h(Prose, { text: `No test makes these rules fire: ${untested.join(", ")}. Paste a real line into each one's \`must_fire\`.` })),
  ];
}

/** @param {{ title: string, findings: ChangedFinding[] }} props */
function Findings({ title, findings }) {
  const rows = findings.map(({ severity, summary, target, pack, rule, before, after, example }) =>
    h(
      "div",
      { class: "stack tight" },
      h("p", {}, h(Badge, { word: severity }), " ", summary),
      h(Meta, { of: [target, `${pack}/${rule}`, `${number(before)} before, ${number(after)} with this text`] }),
      example && h("pre", { class: "example" }, example),
    ),
  );
  return rows.length > 0 && [h("h4", { class: "label" }, title), rows];
}

/** @param {{ effect: PackEffect }} props */
function Effect({ effect: { lines, gaps, newly_found, no_longer_found, left_out } }) {
  const isSame = lines > 0 && !gaps.length && !newly_found.length && !no_longer_found.length && !left_out;
  const played = lines ? `Picket played ${counted(lines, "line")}.` : "There were no lines to play.";
  return [
    h("div", {}, h("h3", {}, "On the recent log"), h("p", { class: "muted" }, played, isSame && " This text makes no difference to them.")),
    gaps.map((gap) => h("p", { class: "note warn" }, h(Prose, { text: sentence(gap) }))),
    h(Findings, { title: "Newly found", findings: newly_found }),
    h(Findings, { title: "No longer found", findings: no_longer_found }),
    left_out > 0 && h("p", { class: "muted" }, `And ${number(left_out)} more.`),
  ];
}

/** @param {{ result: Result, isOutdated: boolean, onLine: OnLine }} props */
export function ResultCard({ result, isOutdated, onLine }) {
  const { trial } = result;
  const [tone, title, text] = verdictOf(result);
  const card = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    card.current?.scrollIntoView({ block: "nearest" });
    card.current?.focus({ preventScroll: true });
  }, [result]);
  const words = isOutdated ? [h("h2", {}, "The text has changed since this result")] : [h("h2", { class: "toned" }, title), text && h("p", {}, h(Prose, { text }))];
  return h(
    "section",
    { ref: card, class: `card stack report ${isOutdated ? "idle" : tone}`, "aria-label": "Result", tabIndex: -1 },
    h("div", { class: "stack tight", role: "status" }, words),
    trial.problems.map((problem) => h(Mistake, { problem, onLine })),
    h(Tests, { trial, onLine }),
    trial.effect && h(Effect, { effect: trial.effect }),
  );
}
