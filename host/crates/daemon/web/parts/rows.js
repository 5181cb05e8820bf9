// Incidents and actions, as several views show them.

import { el } from "../lib/dom.js";
import { duration, number, timeLeft } from "../lib/format.js";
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

/**
 * Its state, or a word that says more.
 * @param {Incident} incident
 */
export function stateBadge({ state, resolved_by, muted, flapping }) {
  const endings = { recovery: "recovered", action: "mended", quiet: "went quiet", person: "resolved" };
  if (resolved_by) return badge(endings[resolved_by], resolved_by === "recovery" || resolved_by === "action" ? "good" : "idle");
  if (muted) return badge("muted");
  return state === "open" && flapping ? badge("flapping", "warn") : badge(state);
}

/** @param {Incident} incident */
export function incidentItem(incident) {
  const { id, severity, summary, target, pack, rule, fallback, count, last_seen, state, flapping, duration_ms, caused_by } = incident;
  return item({
    key: `incident ${id}`,
    to: `#/incidents/${id}`,
    lead: badge(severity),
    title: summary,
    detail: meta(target, fallback ? "unexplained" : `${pack}/${rule}`, when(last_seen), !!duration_ms && `lasted ${duration(duration_ms)}`, caused_by !== null && `caused by incident ${caused_by}`),
    end: [(state !== "open" || flapping) && stateBadge(incident), count > 1 && el("span", { class: "tally" }, `×${number(count)}`)],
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
