// Lines that no rule explains, and the way from there to a rule.

import { get, post } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted, number } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h } from "../lib/preact.js";
import { hasRole } from "../lib/rights.js";
import { useBefore } from "../lib/route.js";
import { actionButton } from "../parts/actions.js";
import { PAGE_SIZE, Pager } from "../parts/filters.js";
import { BackLink, Empty, Heading, Item, List, Panel } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { Badge, Facts, Meta, Problem, Prose, When } from "../parts/text.js";

/** @import { Cluster } from "picket-api" */
/** @import { Toast } from "../parts/toasts.js" */

/** @param {{ text: string }} props */
function Template({ text }) {
  return h("span", { class: "mono" }, text.split(/(<\*>)/).map((piece, at) => (at % 2 ? h("span", { class: "accent toned" }, piece) : piece)));
}

/** @param {Cluster} cluster */
function clusterRow({ id, severity, state, count, targets, last_seen, answer, template }) {
  return h(Item, {
    key: id,
    to: `#/unexplained/${id}`,
    lead: h(Badge, { word: state === "open" ? severity : state }),
    title: h(Template, { text: template }),
    detail: h(Meta, { of: [targets.join(", "), h(When, { time: last_seen }), answer && `the model's guess: ${answer.title}`] }),
    end: h("span", { class: "tally" }, `×${number(count)}`),
  });
}

export function Clusters() {
  const before = useBefore();
  const page = useLoad(() => get("clusters", { query: { before, limit: PAGE_SIZE } }), [before]);
  const empty = h(Empty, { icon: "check", title: "Nothing is unexplained", text: "Lines that look bad, and that no rule knows, are grouped here. Each group can become a rule." });
  return [
    h(Heading, { title: "Unexplained", about: "Failures that no rule knows yet, grouped by their shape." }),
    whenLoaded(page, ({ clusters }) => [h("div", { class: "card flush" }, h(List, { items: clusters.map(clusterRow), empty })), h(Pager, { shown: clusters })]),
  ];
}

/** @param {{ cluster: Cluster }} props */
function Guess({ cluster: { id, answer, inquiry, note } }) {
  const { status, me } = useBoard();
  const isAsking = inquiry === "asking";
  const ask = actionButton({ change: "cluster.explain", label: answer ? "Ask again" : "Ask the model", run: () => post("clusters/{id}/explain", { path: { id } }) });
  const idle = status.model ? "It has not been asked." : "No model is set up. A rule can be drafted without one.";
  const proposals = answer?.actions.map((action) => h("a", { href: `#/actions/${action}` }, `Action ${action}`)) ?? [];
  return h(
    Panel,
    { title: "The model's guess", aside: hasRole(me, "staff") && status.model && !isAsking && ask },
    isAsking ? h("p", { class: "muted", role: "status" }, "It is being asked…") : note && h(Problem, { text: `${answer ? "Asking again" : "Asking"} failed: ${note}` }),
    !answer && !isAsking && !note && h("p", { class: "muted" }, idle),
    answer && [
      h("h3", {}, answer.title),
      h(Facts, {
        of: [
          ["Cause", h(Prose, { text: answer.cause })],
          ["Advice", h(Prose, { text: answer.advice })],
          ["Evidence", answer.evidence.length > 0 && h("pre", {}, answer.evidence.join("\n"))],
          ["Proposed", proposals.length > 0 && h("span", { class: "row" }, proposals)],
        ],
      }),
      h("p", { class: "small muted" }, `Written by ${answer.model}. It may be wrong.`),
    ],
  );
}

/** @param {string | null} why */
function noRule(why) {
  return `No rule was made, so these lines still raise incidents${why ? `: ${why}` : "."}`;
}

/** @type {(cluster: Cluster) => Toast} */
function reportRule({ rule, why_no_rule }) {
  if (!rule) return { tone: "warn", text: noRule(why_no_rule) };
  return rule.running ? { text: `The rule ${rule.id} is live.` } : { tone: "warn", text: `The rule ${rule.id} is saved, but is not running.` };
}

/** @param {{ rule: NonNullable<Cluster["rule"]> }} props */
function RuleState({ rule: { noise, running, problem } }) {
  if (!running) return h(Problem, { text: `This rule is saved, but is not running${problem ? `: ${problem}` : "."}` });
  const text = `This rule is live${noise ? ", and ignores such lines" : ""}. Edit or remove it in \`learned.toml\`, in the packs folder.`;
  return h("p", { class: "note good" }, h(Prose, { text }));
}

/** @param {{ cluster: Cluster }} props */
function Rule({ cluster: { id, draft, state, rule, why_no_rule } }) {
  const { me } = useBoard();
  const source = draft && h("pre", {}, draft.toml.trim());
  const inForce = rule ? h(RuleState, { rule }) : why_no_rule && h("p", { class: "note warn" }, h(Prose, { text: noRule(why_no_rule) }));
  if (state === "learned") return h(Panel, { title: "Rule" }, inForce, source);

  const look = draft ? { label: "Draft again" } : { label: "Draft a rule", style: "primary" };
  const write = hasRole(me, "staff") && actionButton({ change: "cluster.draft", ...look, run: () => post("clusters/{id}/draft", { path: { id } }) });
  if (!draft) {
    const words = "Picket writes a pattern from these lines, and tries it on the lines that it has kept. Nothing changes until you accept it.";
    return h(Panel, { title: "Rule" }, inForce, h("p", { class: "muted" }, words), h("div", { class: "row" }, write));
  }
  const verdict = h("strong", {}, draft.objection ? `The backtest rejects it: ${draft.objection}` : "It passes the backtest.");
  const accept = actionButton({
    change: "cluster.accept",
    label: "Accept the rule",
    style: "primary",
    run: () => post("clusters/{id}/accept", { path: { id } }),
    report: reportRule,
  });
  return h(
    Panel,
    { title: "Rule", aside: h(Badge, { word: "draft" }) },
    inForce,
    h("p", { class: `note stack tight ${draft.objection ? "bad" : "good"}` }, verdict, `It matches ${number(draft.matched)} of ${counted(draft.lines, "retained line")}.`),
    source,
    h("div", { class: "row" }, hasRole(me, "admin") && !draft.objection && accept, write),
  );
}

/** @param {{ cluster: Cluster }} props */
function ClusterStory({ cluster }) {
  const { me } = useBoard();
  const { id, template, severity, state, targets, count, last_seen, examples } = cluster;
  const facts = [targets.join(", "), counted(count, "line"), ["last seen ", h(When, { time: last_seen })]];
  const about = h("span", { class: "row" }, h(Badge, { word: severity }), h(Badge, { word: state }), h(Meta, { of: facts }));
  const noise = actionButton({ change: "cluster.noise", label: "Mark as noise", run: () => post("clusters/{id}/noise", { path: { id } }), report: reportRule });
  return [
    h(Heading, { title: h(Template, { text: template }), about }, hasRole(me, "admin") && state === "open" && noise),
    h(Panel, { title: "Examples" }, h("ol", { class: "evidence mono" }, examples.map((text) => h("li", {}, h("span", { class: "prose" }, text))))),
    h("div", { class: "columns" }, h(Rule, { cluster }), h(Guess, { cluster })),
  ];
}

/** @param {{ id: number }} props */
export function ClusterPage({ id }) {
  const story = useLoad(() => get("clusters/{id}", { path: { id } }), [id]);
  return [h(BackLink, { section: "unexplained", name: "Unexplained" }), whenLoaded(story, (cluster) => h(ClusterStory, { cluster }))];
}
