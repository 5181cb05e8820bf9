// The dialog in which a person answers one action. Only a link opens it, and it never turns to another.

import { get, post } from "../lib/api.js";
import { sentence, timeLeft } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h, useMemo } from "../lib/preact.js";
import { useAction } from "./actions.js";
import { useArming } from "./arming.js";
import { ChangeButton } from "./buttons.js";
import { Dialog } from "./dialog.js";
import { Loading } from "./loaded.js";
import { ifWaiting, Outcome, Particulars } from "./particulars.js";
import { SignInAgain } from "./sign-in.js";
import { Badge, Problem, Prose } from "./text.js";

/** @import { Action, Approval, Identity } from "picket-api" */

const POLL_MS = 1000;
const CHANGED = "This is no longer the action that was shown here. Close this, and look at what is waiting now.";

/**
 * An id can come to name another action, as when the daemon starts on a new database.
 * @param {Action | Approval} before
 * @param {Action | Approval} now
 */
function isSame(before, now) {
  // Once it has stopped waiting, more of its command is masked.
  const bothWait = "expires" in before && "expires" in now;
  return before.created === now.created && before.via === now.via && (!bothWait || (before.command === now.command && before.digest === now.digest));
}

/**
 * Gives a function that looks at the action. Once that has changed, it gives no action ever again.
 * @param {number} id
 * @returns {() => Promise<{ me: Identity, action?: Action | Approval }>}
 */
function observer(id) {
  /** @type {Action | Approval | undefined} */
  let known;
  let hasChanged = false;
  return async () => {
    const [{ approvals }, me] = await Promise.all([get("approvals"), get("me")]);
    const action = approvals.find((approval) => approval.id === id) ?? (await get("actions/{id}", { path: { id } }));
    hasChanged ||= Boolean(known && !isSame(known, action));
    known = ifWaiting(action) ?? known ?? action;
    return { me, action: hasChanged ? undefined : action };
  };
}

/**
 * @param {{
 *   approval: Approval, me: Identity, arming: { isArmed: boolean, needsScrolling: boolean }, isBusy: boolean,
 *   answer: (send: () => Promise<unknown>) => void,
 * }} props
 */
function Choices({ approval: { id, digest, expires, dry_run, objection }, me, arming, isBusy, answer }) {
  if (me.role === "viewer") return h("span", { class: "grow muted" }, "A viewer cannot answer. Staff or an admin must.");
  if (me.read_only) return h(SignInAgain);
  const request = { path: { id }, body: { digest } };
  const deny = () => answer(() => post("approvals/{id}/deny", request));
  const approve = () => answer(() => post("approvals/{id}/approve", request));
  const obstacle = objection ? `You cannot approve it: ${objection}.` : arming.needsScrolling && "To approve it, scroll to the end of the command.";
  return [
    obstacle && h("p", { class: "scroll warn toned" }, h(Prose, { text: obstacle })),
    h("span", { class: "grow muted", role: "timer" }, "Refused by itself in ", h("strong", { class: "ask toned" }, timeLeft(expires))),
    h(ChangeButton, { key: "deny", change: "approval.deny", style: "default", isBusy, onPress: deny }, "Deny"),
    !objection &&
      h(ChangeButton, { key: "approve", change: "approval.approve", style: "danger", isOff: isBusy || !arming.isArmed, onPress: approve }, dry_run ? "Approve the dry run" : "Approve and run"),
  ];
}

/** @param {{ id: number, onClose: () => void }} props */
export function ApprovalDialog({ id, onClose }) {
  const look = useMemo(() => observer(id), [id]);
  const { data, error: loadError, isLate } = useLoad(look, [look], { everyMs: POLL_MS });
  const { isBusy, error, perform } = useAction();
  const arming = useArming();
  const action = data?.action;
  const approval = ifWaiting(action);

  /** @param {() => Promise<unknown>} send */
  function answer(send) {
    // What is on screen may be old, as after a sleep.
    perform(async () => ifWaiting((await look()).action) && send());
  }

  const problem = data && !action ? CHANGED : error || (loadError && sentence(loadError)) || (isLate ? "The daemon is slow to answer." : "");
  const ending = [
    h("span", { class: "grow" }, action && h("a", { href: `#/actions/${id}` }, action.undo ? "See it in the audit, or undo it" : "See it in the audit")),
    h("button", { class: "default", onClick: onClose }, "Close"),
  ];
  return h(
    Dialog,
    {
      title: approval ? "Run this command?" : `Action ${id}`,
      aside: action && [action.class && h(Badge, { word: action.class }), h(Badge, { word: action.kind })],
      footer: data && approval ? h(Choices, { approval, me: data.me, arming, isBusy, answer }) : ending,
      style: "approval",
      onClose,
    },
    h(
      "div",
      { class: "stack", tabIndex: 0, role: "group", "aria-label": "The action" },
      h(Problem, { text: problem }),
      !data && !problem && h(Loading),
      action && !approval && h(Outcome, { action }),
      action && h(Particulars, { action, endRef: arming.endRef }),
      action?.output && h("pre", {}, action.output),
    ),
  );
}
