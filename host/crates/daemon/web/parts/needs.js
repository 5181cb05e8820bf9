// The daemon's list of what needs a person.

import { post } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { number } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { hasRole } from "../lib/rights.js";
import { actionButton } from "./actions.js";
import { FoldedList, Item, Panel } from "./layout.js";
import { approvalRow } from "./rows.js";
import { Badge, Meta, Prose, toneOf, When } from "./text.js";

/** @import { Need, NeedKind } from "picket-api" */
/** @import { Board } from "../lib/board.js" */

const NEEDS_SHOWN = 5;

/** @type {Record<NeedKind, { word?: string, to?: (need: Need) => string }>} Without a word, the badge has the severity. */
const KINDS = {
  incident: { to: ({ incident }) => `#/incidents/${incident}` },
  approval: { word: "approval", to: ({ action }) => `#/approvals/${action}` },
  escalation: { word: "gave up", to: ({ incident, action }) => (incident ? `#/incidents/${incident}` : `#/actions/${action}`) },
  "unknown-outcome": { word: "unknown" },
  connector: { word: "down", to: ({ target }) => `#/targets/${target}` },
  log: { word: "not read", to: ({ target }) => `#/targets/${target}` },
  watch: { word: "process", to: () => "#/processes" },
  pack: { word: "pack", to: () => "#/packs" },
  error: {},
  channel: { word: "channel" },
  heartbeat: { word: "heartbeat" },
};

/** @param {number} id */
function dismissButton(id) {
  const report = () => ({ text: `Action ${id} is off the list. The audit keeps it.` });
  return actionButton({ change: "action.dismiss", label: "Dismiss", run: () => post("actions/{id}/dismiss", { path: { id } }), report });
}

/**
 * @param {Need} need
 * @param {Board} board
 */
function needRow(need, { approvals, me }) {
  const { key, kind, severity, target, title, detail, action, since } = need;
  const approval = kind === "approval" && approvals.find(({ id }) => id === action);
  if (approval) return approvalRow(approval);
  const { word = severity, to } = KINDS[kind];
  const isDoubt = kind === "unknown-outcome" && action !== null;
  return h(Item, {
    key,
    to: to?.(need),
    lead: h(Badge, { word, tone: toneOf(severity) }),
    title: h(Prose, { text: title }),
    detail: h(Meta, { of: [target, since && [kind === "incident" && "began ", h(When, { time: since })], detail] }),
    end: isDoubt && [h("a", { key: "details", class: "button quiet", href: `#/actions/${action}` }, "Details"), hasRole(me, "staff") && dismissButton(action)],
  });
}

export function NeedsYou() {
  const board = useBoard();
  const { needs, needs_left_out } = board.status;
  if (!needs.length) return null;
  const aside = needs_left_out > 0 && h("a", { href: "#/incidents?state=open" }, `${number(needs_left_out)} more are not listed`);
  const items = needs.map((need) => needRow(need, board));
  return h("div", { class: "urgent" }, h(Panel, { title: "Needs you", aside }, h(FoldedList, { items, first: NEEDS_SHOWN })));
}
