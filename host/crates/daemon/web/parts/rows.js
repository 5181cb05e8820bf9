// Incidents and actions, as several views show them.

import { el } from "../lib/dom.js";
import { number, timeLeft } from "../lib/format.js";
import { badge, item, meta, when } from "./widgets.js";

/** @import { Action, Approval, Incident, Request } from "../lib/shapes.js" */

/** @param {Request} request */
export function proposer({ origin, pack_file }) {
  const names = new Map([
    ["operator", "the operator"],
    ["config", "the config"],
    ["runner", "an outside task's runner"],
    ["agent", "an agent"],
    ["model", "the model"],
  ]);
  return names.get(origin) ?? (pack_file ? `${origin} (${pack_file})` : origin);
}

/** @param {Request} request */
export function commandOf({ command, kind }) {
  return el("span", { class: "mono literal" }, command || kind);
}

/** @param {Incident} incident */
export function incidentItem({ id, severity, summary, target, pack, rule, fallback, count, last_seen, state }) {
  return item({
    key: `incident ${id}`,
    to: `#/incidents/${id}`,
    lead: badge(severity),
    title: summary,
    detail: meta(target, fallback ? "unexplained" : `${pack}/${rule}`, when(last_seen)),
    end: [state !== "open" && badge(state), count > 1 && el("span", { class: "tally" }, `×${number(count)}`)],
  });
}

/** @param {Action} action */
export function actionItem(action) {
  return item({
    key: `action ${action.id}`,
    to: `#/${action.state === "pending" ? "approvals" : "actions"}/${action.id}`,
    lead: badge(action.state),
    title: commandOf(action),
    detail: meta(action.target, action.kind, proposer(action), when(action.updated), action.note),
  });
}

/** @param {Approval} approval */
export function approvalItem(approval) {
  return item({
    key: `approval ${approval.id}`,
    to: `#/approvals/${approval.id}`,
    lead: badge("approval", "ask"),
    title: commandOf(approval),
    detail: meta(approval.target, approval.dry_run && "dry run", `asked by ${proposer(approval)}`, `${timeLeft(approval.expires)} left`, approval.reason),
    end: el("span", { class: "button review" }, "Review"),
  });
}
