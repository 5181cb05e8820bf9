// Approvals, the audit, and one action's story.

import { get } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { clock, moment } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h } from "../lib/preact.js";
import { useBefore, useQuery } from "../lib/route.js";
import { Filter, PAGE_SIZE, Pager, targetOptions } from "../parts/filters.js";
import { BackLink, Empty, Heading, Item, List, Panel } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { UndoOffer } from "../parts/offers.js";
import { Outcome, Particulars } from "../parts/particulars.js";
import { actionRow, approvalRow, CommandOf, proposer } from "../parts/rows.js";
import { Badge, Meta } from "../parts/text.js";

/** @import { Action, AuditEntry } from "picket-api" */

const ACTIONS_SHOWN = 15;

export function Approvals() {
  const { approvals } = useBoard();
  const latest = useLoad(() => get("actions", { query: { limit: ACTIONS_SHOWN } }), []);
  const empty = h(Empty, { icon: "shield", title: "Nothing is waiting", text: "A risky action stops here until you approve it. With no answer, it is refused." });
  return [
    h(Heading, { title: "Approvals", about: "Actions that do not run until a person says so." }),
    h("div", { class: approvals.length ? "urgent" : "" }, h("div", { class: "card flush" }, h(List, { items: approvals.map(approvalRow), empty }))),
    whenLoaded(latest, ({ actions }) => {
      const items = actions.filter(({ state }) => state !== "pending").map(actionRow);
      return items.length > 0 && h(Panel, { title: "Latest actions", aside: h("a", { href: "#/audit" }, "Audit") }, h(List, { items }));
    }),
  ];
}

/** @param {AuditEntry} entry */
function entryRow(entry) {
  return h(Item, {
    key: entry.id,
    to: `#/actions/${entry.action}`,
    lead: h(Badge, { word: entry.event }),
    title: h(CommandOf, { request: entry }),
    detail: h(Meta, { of: [`action ${entry.action}`, entry.target, proposer(entry), entry.note] }),
    end: h("time", { class: "small muted", dateTime: entry.time }, moment(entry.time)),
  });
}

export function Audit() {
  const { status } = useBoard();
  const [target] = useQuery("target");
  const before = useBefore();
  const page = useLoad(() => get("audit", { query: { target, before, limit: PAGE_SIZE } }), [target, before]);
  const empty = h(Empty, { icon: "list", title: "Nothing is recorded", text: "Every action is written here before it runs, and again when it ends." });
  return [
    h(Heading, { title: "Audit", about: "What was asked, decided and done, newest first." }, h(Filter, { name: "target", options: targetOptions([...status.targets, "@local"]) })),
    whenLoaded(page, ({ entries }) => [h("div", { class: "card flush" }, h(List, { items: entries.map(entryRow), empty })), h(Pager, { shown: entries })]),
  ];
}

/** @param {AuditEntry} entry */
function stepRow({ id, event, time, note, actor, actor_via }) {
  const by = ["token", "dashboard", "discord"].includes(actor_via) && `${actor}, by ${actor_via}`;
  return h(Item, { key: id, lead: h(Badge, { word: event }), title: h("time", { title: moment(time) }, clock(time)), detail: h(Meta, { of: [note, by] }) });
}

/** @param {{ action: Action, entries: AuditEntry[] }} props */
function ActionStory({ action, entries }) {
  const isWaiting = action.state === "pending";
  const undone = action.undoes !== null && h("a", { href: `#/actions/${action.undoes}` }, `to undo action ${action.undoes}`);
  const about = h("span", { class: "row" }, h(Badge, { word: action.state }), action.class && h(Badge, { word: action.class }), action.kind, undone);
  const request = h(Panel, { title: "Request" }, !isWaiting && h(Outcome, { action }), h(Particulars, { action }), h(UndoOffer, { action }));
  return [
    h(Heading, { title: `Action ${action.id}`, about }, isWaiting && h("a", { class: "button review", href: `#/approvals/${action.id}` }, "Review")),
    h(
      "div",
      { class: "columns" },
      h("div", { class: "stack" }, request, action.output && h(Panel, { title: "Output" }, h("pre", {}, action.output))),
      h(Panel, { title: "Steps" }, h(List, { items: entries.toReversed().map(stepRow) })),
    ),
  ];
}

/** @param {{ id: number }} props */
export function ActionPage({ id }) {
  const story = useLoad(() => Promise.all([get("actions/{id}", { path: { id } }), get("audit", { query: { action: id } })]), [id]);
  return [h(BackLink, { section: "audit", name: "Audit" }), whenLoaded(story, ([action, { entries }]) => h(ActionStory, { action, entries }))];
}
