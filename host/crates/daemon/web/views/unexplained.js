// Lines that no rule explains, and the way from there to a rule.

import { get, post } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { hasRole } from "../lib/rights.js";
import { commandButton } from "../parts/commands.js";
import * as ui from "../parts/widgets.js";

/** @import { Route, View } from "../lib/page.js" */
/** @import { Cluster, Identity } from "../lib/shapes.js" */

/** @param {string} text */
function template(text) {
  const pieces = text.split(/(<\*>)/).map((piece, at) => (at % 2 ? el("span", { class: "accent toned" }, piece) : piece));
  return el("span", { class: "mono" }, pieces);
}

/** @param {Cluster} cluster */
function clusterItem({ id, severity, state, count, targets, last_seen, answer, template: text }) {
  return ui.item({
    key: id,
    to: `#/unexplained/${id}`,
    lead: ui.badge(state === "open" ? severity : state),
    title: template(text),
    detail: ui.meta(targets.join(", "), ui.when(last_seen), answer && `the model's guess: ${answer.title}`),
    end: el("span", { class: "tally" }, `×${number(count)}`),
  });
}

/**
 * @param {Route} route
 * @returns {View<{ clusters: Cluster[] }>}
 */
export function clustersView(route) {
  const none = () => ui.empty("check", "Nothing is unexplained", "Lines that look bad, and that no rule knows, are grouped here. Each group can become a rule.");
  return {
    title: "Unexplained",
    load: () => get("clusters", { before: route.query.get("before"), limit: ui.PAGE_SIZE }),
    render: ({ clusters }) => [
      ui.heading("Unexplained", "Failures that no rule knows yet, grouped by their shape."),
      el("div", { class: "card flush" }, ui.list(clusters.map(clusterItem), none())),
      ui.pager(route, clusters),
    ],
  };
}

/**
 * @param {Cluster} cluster
 * @param {string} label
 * @param {string} verb
 * @param {{ done?: string, style?: string }} [more]
 */
function button({ id }, label, verb, more) {
  return commandButton(label, { subject: `cluster ${id}`, run: () => post(`clusters/${id}/${verb}`), ...more });
}

/**
 * @param {Cluster} cluster
 * @param {boolean} hasModel
 * @param {Identity} me
 */
function guess(cluster, hasModel, me) {
  const { answer, inquiry, note } = cluster;
  const ask = hasRole(me, "staff") && hasModel && inquiry !== "asking" && button(cluster, answer ? "Ask again" : "Ask the model", "explain");
  if (!answer) {
    const idle = hasModel ? "It has not been asked." : "No model is set up. A rule can be drafted without one.";
    return ui.panel("The model's guess", ask, el("p", { class: "muted" }, inquiry === "asking" ? "It is being asked…" : (note ?? idle)));
  }
  const proposals = answer.actions.map((id) => el("a", { href: `#/actions/${id}` }, `Action ${id}`));
  return ui.panel(
    "The model's guess",
    ask,
    el("h3", {}, answer.title),
    ui.facts([
      ["Cause", ui.prose(answer.cause)],
      ["Advice", ui.prose(answer.advice)],
      ["Evidence", answer.evidence.length > 0 && el("pre", {}, answer.evidence.join("\n"))],
      ["Proposed", proposals.length > 0 && el("span", { class: "row" }, proposals)],
    ]),
    el("p", { class: "small muted" }, `Written by ${answer.model}. It may be wrong.`),
  );
}

/**
 * @param {Cluster} cluster
 * @param {Identity} me
 */
function rule(cluster, me) {
  const isStaff = hasRole(me, "staff");
  const { draft, state } = cluster;
  const source = draft && el("pre", {}, draft.toml.trim());
  if (state === "learned") {
    return ui.panel("Rule", null, el("p", { class: "note good" }, ui.prose("This rule is live. Edit or remove it in `learned.toml`, in the packs folder.")), source);
  }
  if (!draft) {
    const words = el("p", { class: "muted" }, "Picket writes a pattern from these lines, and tries it on the lines that it has kept. Nothing changes until you accept it.");
    return ui.panel("Rule", null, words, el("div", { class: "row" }, isStaff && button(cluster, "Draft a rule", "draft", { style: "primary" })));
  }
  const verdict = el("strong", {}, draft.objection ? `The backtest rejects it: ${draft.objection}` : "It passes the backtest.");
  const backtest = `It matches ${number(draft.matched)} of ${counted(draft.lines, "retained line")}.`;
  const accept = hasRole(me, "admin") && !draft.objection && button(cluster, "Accept the rule", "accept", { style: "primary", done: `The rule ${draft.rule} is live.` });
  return ui.panel(
    "Rule",
    ui.badge("draft"),
    el("p", { class: `note stack tight ${draft.objection ? "bad" : "good"}` }, verdict, backtest),
    source,
    el("div", { class: "row" }, accept, isStaff && button(cluster, "Draft again", "draft")),
  );
}

/**
 * @param {Route} route
 * @returns {View<Cluster>}
 */
export function clusterView({ id }) {
  return {
    title: `Cluster ${id}`,
    load: () => get(`clusters/${id}`),
    render(cluster, { status, me }) {
      const { severity, state, targets, count, last_seen, examples } = cluster;
      const about = [ui.badge(severity), ui.badge(state), ui.meta(targets.join(", "), counted(count, "line"), ["last ", ui.when(last_seen)])];
      const noise = hasRole(me, "admin") && state === "open" && button(cluster, "Mark as noise", "noise", { done: "Marked as noise." });
      const lines = el("ol", { class: "evidence mono" }, examples.map((text) => el("li", {}, el("span", { class: "prose" }, text))));
      return [
        ui.backLink("unexplained", "Unexplained"),
        ui.heading(template(cluster.template), el("span", { class: "row" }, about), noise),
        ui.panel("Examples", null, lines),
        el("div", { class: "columns" }, rule(cluster, me), guess(cluster, Boolean(status.model), me)),
      ];
    },
  };
}
