// The box in which a line is tried against the rules.

import { post } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted } from "../lib/format.js";
import { h, useState } from "../lib/preact.js";
import { ActionForm } from "./actions.js";
import { Select, TextField } from "./fields.js";
import { targetOptions } from "./filters.js";
import { Item, List, Panel } from "./layout.js";
import { Command } from "./literal.js";
import { Badge, Facts, Highlighted, Meta, Prose, toneOf } from "./text.js";

/** @import { ExplainedDecision, ExplainedFinding, Fate, LineTrace, Trigger, Verdict } from "picket-api" */

/** @type {Record<Verdict, string>} */
const VERDICTS = {
  run: "runs",
  "dry-run": "dry run",
  ask: "asks first",
  escalate: "gives up",
  refuse: "refuses",
  skip: "skips",
  wait: "waits",
};

/** @type {Record<Fate, string>} */
const FATES = {
  hit: "It gave a finding, or set the target's phase.",
  hidden: "Another finding explains the line.",
  disabled: "The config switches the rule off.",
  counted: "Its threshold or its sequence is not met yet.",
  waiting: "It starts a wait for another line.",
  cleared: "It ends a wait or an incident.",
  ignored: "The pack saw the line, and did nothing.",
  excluded: "The rule leaves out lines such as this.",
  unused: "The target leaves the pack out, or it is in quarantine.",
  fault: "The pack failed, or met a limit.",
};

/** @param {ExplainedDecision} decision */
function decisionRow({ kind, args, command, verdict, why }, /** @type {number} */ key) {
  const lead = h(Badge, { word: VERDICTS[verdict], tone: toneOf(verdict) });
  return h(Item, { key, lead, title: h(Command, { text: command || [kind, ...Object.values(args)].join(" ") }), detail: h(Meta, { of: [why] }) });
}

/** @param {{ finding: ExplainedFinding }} props */
function Finding({ finding: { severity, summary, pack, rule, fallback, cause, advice, fields, evidence, shadow, decisions } }) {
  const lines = evidence.map(({ text }) => h("li", {}, h("span", { class: "prose" }, h(Highlighted, { text, fields }))));
  const values = Object.entries(fields).map(([name, value]) => h("li", {}, h("span", { class: "muted" }, `${name}: `), h("bdi", { class: "mono" }, value)));
  return h(
    "article",
    { class: `finding stack ${toneOf(severity)}` },
    h("header", { class: "row" }, h(Badge, { word: severity }), shadow && h(Badge, { word: "shadow" }), h("h3", {}, summary)),
    lines.length > 0 && h("ol", { class: "evidence mono" }, lines),
    h(Facts, {
      of: [
        ["Rule", fallback ? "None. The line looks bad, so it would be listed as unexplained." : `${pack}/${rule}`],
        ["Cause", cause && h(Prose, { text: cause })],
        ["What to do", advice && h(Prose, { text: advice })],
        ["Values", values.length > 0 && h("ul", { class: "values" }, values)],
      ],
    }),
    decisions.length > 0 && h("div", {}, h("h4", { class: "label" }, "What Picket would do"), h(List, { items: decisions.map(decisionRow) })),
  );
}

/** @param {Trigger} trigger */
function triggerRow({ pack, rule, line, pattern, outcome, note }, /** @type {number} */ key) {
  const detail = [h(Meta, { of: [`line ${line}`, note || FATES[outcome]] }), h("span", { class: "mono small muted" }, pattern)];
  return h(Item, { key, lead: h(Badge, { word: outcome }), title: rule ? `${pack}/${rule}` : pack, detail });
}

/** @param {{ trace: LineTrace }} props */
function Result({ trace: { target, lines, findings, triggers } }) {
  const found = findings.length ? counted(findings.length, "finding") : "No rule finds anything";
  const patterns = h("summary", {}, `${counted(triggers.length, "pattern")} matched`);
  return [
    h("p", { role: "status" }, h("strong", {}, found), ` in ${counted(lines.length, "line")}, with the rules of ${target}.`),
    findings.map((finding) => h(Finding, { finding })),
    // With no finding, the patterns are the only account of why.
    triggers.length > 0 && h("details", { open: !findings.length }, patterns, h(List, { items: triggers.map(triggerRow) })),
  ];
}

export function Trial() {
  const { targets } = useBoard().status;
  const [text, setText] = useState("");
  const [target, setTarget] = useState("");
  const [trace, setTrace] = useState(/** @type {LineTrace | undefined} */ (undefined));
  async function run() {
    setTrace(undefined);
    setTrace(await post("explain", { body: { text, target: target || undefined } }));
  }
  const beside = h(Select, { label: "As a line of", options: targetOptions(targets, "Default target"), value: target, onChange: setTarget });
  const label = h("span", { class: "offscreen" }, "Lines to try");
  return h(
    Panel,
    { title: "Try a line", aside: h("span", { class: "muted" }, "Nothing is recorded or run.") },
    h(
      ActionForm,
      { change: "pack.try", label: "Try it", run, beside },
      h(TextField, { name: "text", label, rows: 2, value: text, onChange: setText, input: { required: true, placeholder: "Paste a log line, or several" } }),
    ),
    trace && h(Result, { trace }),
  );
}
