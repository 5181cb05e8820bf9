// How each target is doing, and what needs a person. The daemon judges both.

import { get } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted, number } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h } from "../lib/preact.js";
import { hasRoleEverywhere } from "../lib/rights.js";
import { Histogram, total } from "../parts/charts.js";
import { ConditionBadge, remarksOn, unwellInWords } from "../parts/condition.js";
import { loadHealth, Readings } from "../parts/health.js";
import { Icon } from "../parts/icons.js";
import { Empty, FoldedList, Heading, Item, List, Panel } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { NeedsYou } from "../parts/needs.js";
import { actionRow } from "../parts/rows.js";
import { Meta, Prose } from "../parts/text.js";

/** @import { Action, Activity, Status, TargetCondition } from "picket-api" */

const HISTORY_MS = 5000;
const TARGETS_SHOWN = 3;
const ACTIONS_SHOWN = 4;

/**
 * @param {TargetCondition} judged
 * @param {Status} status
 */
function targetRow(judged, status) {
  const { target, condition, reason } = judged;
  return h(Item, {
    key: target,
    to: `#/targets/${target}`,
    lead: h(ConditionBadge, { condition }),
    title: target,
    detail: [h(Prose, { text: reason }), h(Meta, { of: remarksOn(judged, status) })],
    end: h("span", { class: "onward", "aria-hidden": true }, "›"),
  });
}

function NoTargets() {
  const { me } = useBoard();
  const title = me.targets ? "None of your servers is being watched" : "No server is being watched";
  if (!hasRoleEverywhere(me, "admin")) return h(Empty, { icon: "overview", title, text: "Ask an admin of all targets to add one." });
  const link = h("a", { class: "button", href: "#/settings" }, "Add one in Settings");
  return h(Empty, { icon: "overview", title, text: "Tell Picket where your server is, and it starts watching as you save." }, link);
}

function Targets() {
  const { status } = useBoard();
  // Only those that are well are ever folded away.
  const first = Math.max(TARGETS_SHOWN, status.conditions.filter(({ condition }) => condition !== "well").length);
  const items = status.conditions.map((judged) => targetRow(judged, status));
  return h("section", { class: "card flush targets", "aria-label": "Targets" }, h(FoldedList, { items, first, empty: h(NoTargets) }));
}

/** An empty list of needs is not yet good news: an error that was acknowledged still fires. */
function Verdict() {
  const { status, isOffline } = useBoard();
  if (isOffline || status.needs.length) return null;
  if (status.all_well) {
    return h("div", { class: "calm note good row" }, h(Icon, { name: "check" }), h("p", { class: "grow" }, h("strong", {}, "All is well. "), "Nothing needs you."));
  }
  const unwell = unwellInWords(status.conditions);
  const text = unwell ? `Even so, ${unwell}.` : "Picket cannot say that everything is running well.";
  const words = h("p", { class: "grow" }, h("strong", {}, "Nothing new is waiting for you. "), text);
  return h("div", { class: "calm note idle row" }, h(Icon, { name: "question" }), words, h("a", { href: "#/incidents?state=ongoing" }, "Incidents that go on"));
}

/** @param {string} name */
function timelineLink(name) {
  return h("a", { href: `#/targets/${name}`, "aria-label": `Timeline of ${name}` }, "Timeline");
}

/** @param {{ actions: Action[], activity: Activity }} props */
function Recent({ actions, activity }) {
  const empty = h("p", { class: "muted" }, "Nothing has been tried yet. Each fix appears here, with whether it worked.");
  return h(
    "div",
    { class: "columns" },
    h(Panel, { title: "Latest actions", aside: h("a", { href: "#/audit" }, "Audit") }, h(List, { items: actions.map(actionRow), empty })),
    h(Panel, { title: "Findings", aside: h("span", { class: "muted" }, `${number(total(activity))} in the last hour`) }, h(Histogram, { activity, tone: "accent" })),
  );
}

export function Overview() {
  const { status, me } = useBoard();
  const { targets, conditions, packs, sources } = status;
  const load = () => Promise.all([get("actions", { query: { limit: ACTIONS_SHOWN } }), get("activity"), loadHealth(targets)]);
  const history = useLoad(load, [targets.join()], { everyMs: HISTORY_MS });
  const rules = packs.reduce((sum, pack) => sum + pack.rules, 0);
  const lines = sources.reduce((sum, source) => sum + source.lines, 0);
  const about = h(Meta, { of: [counted(targets.length, "target"), !me.targets && counted(rules, "rule"), `${counted(lines, "line")} read`] });
  return [
    h(Heading, { title: "Overview", about }),
    h(Targets),
    h(NeedsYou),
    h(Verdict),
    whenLoaded(history, ([{ actions }, activity, health]) => [
      conditions.map(({ target }) => h(Readings, { key: target, name: target, health, title: target, aside: timelineLink(target) })),
      h(Recent, { actions, activity }),
    ]),
  ];
}
