// What the daemon offers to run for a person: an incident's fixes, and an action's undo.

import { post } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { sentence } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { hasRole } from "../lib/rights.js";
import { openApproval } from "../lib/route.js";
import { actionButton } from "./actions.js";
import { ExactCommand, outcomeOf } from "./particulars.js";
import { Prose } from "./text.js";

/** @import { Action, Fix, Incident, Offer } from "picket-api" */
/** @import { Children } from "../lib/preact.js" */
/** @import { Toast } from "./toasts.js" */

const UNSENT = ["refused", "skipped", "dry-run"];

/** @param {Action} action */
function reviewIfWaiting(action) {
  if (action.state === "pending") openApproval(action.id);
  return action;
}

/**
 * @param {Action} action
 * @returns {Toast}
 */
function report({ id, state, open, note }) {
  if (state === "pending") return { tone: "info", text: `Action ${id} waits for approval.` };
  if (open) return { tone: "info", text: outcomeOf(state) };
  const tone = state === "done" || state === "verified" ? "good" : "warn";
  return { tone, text: `${outcomeOf(state)} ${sentence(note)}`.trim() };
}

/** @param {{ offer: Offer, target: string, why: string, button: Children, children?: Children }} props Its children stand in for a button. */
function Offered({ offer, target, why, button, children }) {
  const isDryRun = useBoard().status.dry_run.includes(target);
  const when = offer.class === "risky" ? "once it is approved" : "at once, unless it needs approval";
  const effect = isDryRun ? `${target} is in dry run, so nothing will be sent.` : `It goes to ${target} ${when}.`;
  return h(
    "div",
    { class: "offer stack tight" },
    why && h("p", {}, h(Prose, { text: sentence(why) })),
    offer.caution && h("p", { class: "note warn" }, offer.caution),
    h(ExactCommand, { action: offer }),
    h("div", { class: "row" }, button ? [button, h("span", { class: "small muted" }, effect)] : children),
  );
}

/** @param {{ fix: Fix, incident: Incident, actions: Action[] }} props `actions` are the incident's. */
export function FixOffer({ fix, incident: { id, target }, actions }) {
  const { digest, objection, reason } = fix;
  const isRisky = fix.class === "risky";
  // A fix is offered again as soon as it ends, where a late second press would find it.
  const same = actions.filter((action) => action.id === fix.action || (action.kind === fix.kind && action.command === fix.command));
  const sent = same.filter(({ state }) => !UNSENT.includes(state));
  const latest = sent.toSorted((one, other) => one.id - other.id).at(-1);
  const confirm = !isRisky && latest ? { title: "Run it again?", text: `Action ${latest.id} asked for the same. ${outcomeOf(latest.state)}` } : undefined;
  const button =
    digest &&
    actionButton({
      change: "incident.fix",
      label: isRisky ? "Ask to run it" : confirm ? "Run it again" : "Run it",
      style: "primary",
      confirm,
      run: () => post("incidents/{id}/fix", { path: { id }, body: { digest } }).then(reviewIfWaiting),
      report,
    });
  return h(
    Offered,
    { offer: fix, target, why: reason, button },
    latest?.state === "pending" && h("a", { class: "button review", href: `#/approvals/${latest.id}` }, "Review"),
    h("span", { class: "muted" }, sentence(objection ?? "")),
  );
}

/** @param {{ action: Action }} props */
export function UndoOffer({ action: { id, target, undo } }) {
  const { me } = useBoard();
  if (!undo || !hasRole(me, "staff")) return null;
  const run = () => post("actions/{id}/undo", { path: { id } }).then(reviewIfWaiting);
  const button = actionButton({ change: "action.undo", label: `Undo action ${id}`, run, report });
  return h(Offered, { offer: undo, target, why: `This takes action ${id} back.`, button });
}
