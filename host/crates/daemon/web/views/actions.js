// Approvals, the audit, and one action's story.

import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { clock, moment } from "../lib/format.js";
import { outcome } from "../parts/approval.js";
import { particulars } from "../parts/particulars.js";
import { actionItem, approvalItem, commandOf, proposer } from "../parts/rows.js";
import * as ui from "../parts/widgets.js";

/** @import { Route, View } from "../lib/page.js" */
/** @import { Action, AuditEntry } from "../lib/shapes.js" */

/** @returns {View<{ actions: Action[] }>} */
export function approvalsView() {
  return {
    title: "Approvals",
    load: () => get("actions", { limit: 15 }),
    render({ actions }, { approvals }) {
      const none = ui.empty("shield", "Nothing is waiting", "A risky action stops here until you approve it. With no answer, it is refused.");
      const settled = actions.filter(({ state }) => state !== "pending");
      return [
        ui.heading("Approvals", "Actions that do not run until a person says so."),
        el("div", { class: approvals.length > 0 && "urgent" }, el("div", { class: "card flush" }, ui.list(approvals.map(approvalItem), none))),
        settled.length > 0 && ui.panel("Latest actions", el("a", { href: "#/audit" }, "Audit"), ui.list(settled.map(actionItem))),
      ];
    },
  };
}

/** @param {AuditEntry} entry */
function entryItem(entry) {
  return ui.item({
    key: entry.id,
    to: `#/actions/${entry.action}`,
    lead: ui.badge(entry.event),
    title: commandOf(entry),
    detail: ui.meta(`action ${entry.action}`, entry.target, proposer(entry), entry.note),
    end: el("time", { class: "small muted", datetime: entry.time }, moment(entry.time)),
  });
}

/**
 * @param {Route} route
 * @returns {View<{ entries: AuditEntry[] }>}
 */
export function auditView(route) {
  return {
    title: "Audit",
    load: () => get("audit", { target: route.query.get("target"), before: route.query.get("before"), limit: ui.PAGE_SIZE }),
    render({ entries }, { status }) {
      const none = ui.empty("list", "Nothing is recorded", "Every action is written here before it runs, and again when it ends.");
      const targets = ui.filter(route, "target", ui.targetOptions([...status.targets, "@local"]));
      return [
        ui.heading("Audit", "What was asked, decided and done, newest first.", targets),
        el("div", { class: "card flush" }, ui.list(entries.map(entryItem), none)),
        ui.pager(route, entries),
      ];
    },
  };
}

/**
 * @param {Route} route
 * @returns {View<[Action, { entries: AuditEntry[] }]>}
 */
export function actionView({ id }) {
  /** @param {AuditEntry} entry */
  const step = ({ id, event, time, note, actor, actor_via }) =>
    ui.item({ key: id, lead: ui.badge(event), title: el("time", { title: moment(time) }, clock(time)), detail: ui.meta(note, ["token", "dashboard", "discord"].includes(actor_via) && `${actor}, by ${actor_via}`) });
  return {
    title: `Action ${id}`,
    load: () => Promise.all([get(`actions/${id}`), get("audit", { action: id })]),
    render([action, { entries }]) {
      const isWaiting = action.state === "pending";
      const about = el("span", { class: "row" }, ui.badge(action.state), action.class && ui.badge(action.class), action.kind);
      const request = ui.panel("Request", null, !isWaiting && outcome(action), particulars(action));
      return [
        ui.backLink("audit", "Audit"),
        ui.heading(`Action ${id}`, about, isWaiting && el("a", { class: "button review", href: `#/approvals/${id}` }, "Review")),
        el(
          "div",
          { class: "columns" },
          el("div", { class: "stack" }, request, action.output && ui.panel("Output", null, el("pre", {}, action.output))),
          ui.panel("Steps", null, ui.list(entries.toReversed().map(step))),
        ),
      ];
    },
  };
}
