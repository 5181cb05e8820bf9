// The box in which a line is tried against the rules.

import { messageOf, post } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { redraw } from "../lib/page.js";
import * as ui from "./widgets.js";

/** @import { Explanation } from "../lib/shapes.js" */

/** @param {Record<string, string>} values */
function pairs(values) {
  return Object.entries(values).map(([name, value]) => `${name}=${value}`).join(" ");
}

/** @param {Explanation["findings"][number]} finding */
function findingOf({ severity, summary, pack, rule, cause, advice, fields, shadow, decisions }) {
  const verdicts = decisions.map(({ kind, args, verdict, why }) =>
    el("p", { class: "row" }, ui.badge(verdict), el("code", {}, `${kind} ${pairs(args)}`.trim()), el("span", { class: "muted" }, why)),
  );
  return el(
    "div",
    { class: `note stack tight ${ui.toneOf(severity)}` },
    el("p", { class: "row" }, ui.badge(severity), shadow && ui.badge("shadow"), el("strong", {}, summary), ui.meta(`${pack}/${rule}`)),
    ui.facts([
      ["Cause", cause && ui.prose(cause)],
      ["Advice", advice && ui.prose(advice)],
      ["Fields", pairs(fields) && el("span", { class: "mono" }, pairs(fields))],
      ["Actions", verdicts.length > 0 && verdicts],
    ]),
  );
}

/** @param {Explanation} explanation */
function result({ findings, triggers }) {
  const patterns = triggers.map(({ pack, rule, line, pattern, outcome, note }, key) =>
    ui.item({ key, lead: ui.badge(outcome), title: rule ? `${pack}/${rule}` : pack, detail: [el("span", { class: "mono small" }, pattern), ui.meta(`line ${line}`, note)] }),
  );
  return [
    findings.length ? findings.map(findingOf) : el("p", { class: "note" }, "No rule finds anything here."),
    patterns.length > 0 && el("details", {}, el("summary", {}, `${counted(patterns.length, "pattern")} looked at`), ui.list(patterns)),
  ];
}

/** Gives a function that renders the box, and keeps its state between calls. */
export function trialBox() {
  let target = "";
  /** @type {Explanation | string | undefined} A string is an error. */
  let outcome;

  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  async function onsubmit(event) {
    event.preventDefault();
    const text = new FormData(event.target).get("text");
    outcome = await post("explain", { text, target: target || undefined }).catch(messageOf);
    redraw();
  }

  const box = { name: "text", class: "mono", rows: 2, required: true, spellcheck: "false", "aria-label": "Lines to try" };
  return (/** @type {string[]} */ targets) =>
    ui.panel(
      "Try a line",
      el("span", { class: "muted" }, "Nothing is recorded or run."),
      el(
        "form",
        { class: "stack tight", onsubmit },
        el("textarea", { ...box, placeholder: "Paste a log line, or several" }),
        el("div", { class: "row" }, el("button", { class: "primary" }, "Try it"), ui.select("As a line of", ui.targetOptions(targets, "Default target"), target, (name) => (target = name))),
      ),
      el("div", { class: "stack", role: "status" }, typeof outcome === "string" ? el("p", { class: "note bad" }, outcome) : outcome && result(outcome)),
    );
}
