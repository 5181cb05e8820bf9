// Incidents, actions and mistakes, as several views list them. Each row has its key.

import { duration, number, timeLeft } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { Item } from "./layout.js";
import { Command, phrasesOf } from "./literal.js";
import { Badge, Meta, Prose, When } from "./text.js";

/** @import { Action, Approval, AuditEntry, Diagnostic, Headline } from "picket-api" */

const PROPOSERS = new Map([
  ["operator", "the operator"],
  ["config", "the config"],
  ["runner", "an outside task's runner"],
  ["agent", "an agent"],
  ["model", "the model"],
]);
const ENDINGS = new Map([
  ["recovery", { word: "recovered", tone: "good" }],
  ["action", { word: "mended", tone: "good" }],
  ["quiet", { word: "went quiet", tone: "idle" }],
]);

/** @param {Action | AuditEntry} request */
export function proposer({ origin, pack_file }) {
  return PROPOSERS.get(origin) ?? (pack_file ? `${origin} (${pack_file})` : origin);
}

/** @param {{ request: Action | AuditEntry }} props */
export function CommandOf({ request }) {
  return h(Command, { text: request.command || request.kind, phrases: phrasesOf(request) });
}

/**
 * Its state, or a word that says more.
 * @param {{ incident: Headline }} props
 */
export function StateBadge({ incident: { state, resolved_by, muted, flapping } }) {
  if (resolved_by) return h(Badge, ENDINGS.get(resolved_by) ?? { word: "resolved" });
  if (muted) return h(Badge, { word: "muted" });
  return h(Badge, state === "open" && flapping ? { word: "flapping", tone: "warn" } : { word: state });
}

/** @param {Headline} incident */
export function incidentRow(incident) {
  const { id, severity, summary, target, pack, rule, fallback, count, last_seen, state, flapping, duration_ms, caused_by } = incident;
  const facts = [
    target,
    fallback ? "unexplained" : `${pack}/${rule}`,
    h(When, { time: last_seen }),
    duration_ms && `lasted ${duration(duration_ms)}`,
    caused_by !== null && `caused by incident ${caused_by}`,
  ];
  return h(Item, {
    key: `incident ${id}`,
    to: `#/incidents/${id}`,
    lead: h(Badge, { word: severity }),
    title: summary,
    detail: h(Meta, { of: facts }),
    end: [(state !== "open" || flapping) && h(StateBadge, { incident }), count > 1 && h("span", { class: "tally" }, `×${number(count)}`)],
  });
}

/** @param {Action} action */
export function actionRow(action) {
  return h(Item, {
    key: `action ${action.id}`,
    to: `#/${action.state === "pending" ? "approvals" : "actions"}/${action.id}`,
    lead: h(Badge, { word: action.state }),
    title: h(CommandOf, { request: action }),
    detail: h(Meta, { of: [action.target, action.kind, proposer(action), h(When, { time: action.updated }), action.undo && "can be undone", action.note] }),
  });
}

/** @param {Approval} approval */
export function approvalRow(approval) {
  const { id, target, dry_run, expires, reason } = approval;
  return h(Item, {
    key: `approval ${id}`,
    to: `#/approvals/${id}`,
    lead: h(Badge, { word: "approval", tone: "ask" }),
    title: h(CommandOf, { request: approval }),
    detail: h(Meta, { of: [target, dry_run && "dry run", `asked by ${proposer(approval)}`, `${timeLeft(expires)} left`, reason] }),
    end: h("span", { class: "button review" }, "Review"),
  });
}

/** @param {Diagnostic} mistake */
export function mistakeRow({ file, line, message, hint }) {
  const place = file && (line ? `${file}:${line}` : file);
  return h(Item, { key: `${place} ${message}`, lead: h(Badge, { word: "error" }), title: h(Prose, { text: message }), detail: h(Meta, { of: [place, hint] }) });
}
