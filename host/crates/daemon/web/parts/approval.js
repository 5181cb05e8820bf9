// The modal in which a person answers one action. Only a link opens it, and it never turns to another.

import { get, messageOf, post } from "../lib/api.js";
import { el, patch } from "../lib/dom.js";
import { timeLeft } from "../lib/format.js";
import { refresh } from "../lib/page.js";
import { Arming } from "./arming.js";
import { icon } from "./icons.js";
import { particulars } from "./particulars.js";
import { signInAgain } from "./sign-in.js";
import { badge, prose, toneOf } from "./widgets.js";

/** @import { Action, Approval, Identity } from "../lib/shapes.js" */

const POLL_MS = 1000;
const CHANGED = "This is no longer the action that was shown here. Close this, and look at what is waiting now.";

const OUTCOMES = new Map([
  ["pending", "It is no longer waiting."],
  ["queued", "It is on its way."],
  ["running", "It is running."],
  ["verifying", "It was sent, and its effect is being checked."],
  ["done", "It ran."],
  ["verified", "It ran, and its effect was seen."],
  ["unverified", "It was sent, but its effect could not be seen."],
  ["failed", "It failed."],
  ["unknown", "Nobody knows whether it ran. Check before you try again."],
  ["refused", "It did not run."],
  ["skipped", "It was not needed."],
  ["escalated", "Picket has given up, and needs a person."],
  ["dry-run", "This was a dry run, so nothing was sent."],
]);

/** @param {Action} action */
export function outcome({ state, note }) {
  const words = [el("strong", {}, OUTCOMES.get(state) ?? state), note && prose(note)];
  return el("p", { key: "outcome", class: `note stack tight ${toneOf(state)}`, role: "status" }, words);
}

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

class Modal {
  dialog = el("dialog", { class: "approval", "aria-labelledby": "approval-title" });
  /** @type {Action | Approval | undefined} */
  #action;
  /** From the last look at the action, and from the last try to answer it. */
  #problems = { load: "", answer: "" };
  /** @type {Identity | undefined} */
  #me;
  #hasChanged = false;
  #isAnswering = false;
  #latestLoad = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  /** @type {HTMLElement | undefined} */
  #focused;
  #id;
  #arming;

  /** @param {string} id */
  constructor(id) {
    this.#id = id;
    const closed = new AbortController();
    this.dialog.addEventListener("close", () => closed.abort());
    this.#arming = new Arming(() => this.#draw(), closed.signal);
    // A key that is still held from opening the link must not answer.
    this.dialog.onkeydown = (event) => void (event.repeat && ["Enter", " "].includes(event.key) && event.preventDefault());
    document.body.append(this.dialog);
    this.#draw();
    this.dialog.showModal();
    this.#load();
  }

  async #load() {
    clearTimeout(this.#timer);
    if (!this.dialog.open || this.#hasChanged) return;
    const turn = ++this.#latestLoad;
    try {
      /** @type {[{ approvals: Approval[] }, Identity]} */
      const [{ approvals }, me] = await Promise.all([get("approvals"), get("me")]);
      const action = approvals.find(({ id }) => String(id) === this.#id) ?? (await get(`actions/${encodeURIComponent(this.#id)}`));
      if (turn !== this.#latestLoad) return;
      this.#me = me;
      this.#hasChanged = Boolean(this.#action && !isSame(this.#action, action));
      [this.#action, this.#problems.load] = this.#hasChanged ? [undefined, CHANGED] : [action, ""];
    } catch (error) {
      if (turn !== this.#latestLoad) return;
      this.#problems.load = messageOf(error);
    }
    this.#timer = setTimeout(() => this.#load(), POLL_MS);
    this.#draw();
  }

  /**
   * @param {"approve" | "deny"} verdict
   * @param {MouseEvent} click
   */
  async #answer(verdict, click) {
    if (click.detail > 1 || this.#isAnswering || (verdict === "approve" && !this.#arming.isArmed)) return;
    [this.#isAnswering, this.#problems.answer] = [true, ""];
    this.#draw();
    // What is on screen may be old, as after a sleep.
    await this.#load();
    if (this.#action && "expires" in this.#action && !this.#problems.load) {
      const { id, digest } = this.#action;
      await post(`approvals/${id}/${verdict}`, { digest }).catch((error) => (this.#problems.answer = messageOf(error)));
      await this.#load();
    }
    this.#isAnswering = false;
    this.#draw();
    refresh();
  }

  /** @param {Approval} approval */
  #choices({ expires, dry_run, objection }) {
    if (this.#me?.role === "viewer") return el("span", { class: "grow muted" }, "A viewer cannot answer. Staff or an admin must.");
    if (this.#me?.read_only) return signInAgain();
    /** @type {(label: string, verdict: "approve" | "deny", style: string, isOff: boolean) => HTMLElement} */
    const choice = (label, verdict, style, isOff) =>
      el("button", { key: verdict, class: style, "aria-disabled": String(isOff), onclick: (click) => this.#answer(verdict, click) }, label);
    return [
      objection && el("p", { key: "objection", class: "scroll warn toned" }, prose(`You cannot approve it: ${objection}.`)),
      !objection && this.#arming.needsScrolling && el("p", { key: "scroll", class: "scroll warn toned" }, "To approve it, scroll to the end of the command."),
      el("span", { class: "grow muted", role: "timer" }, "Refused by itself in ", el("strong", { class: "ask toned" }, timeLeft(expires))),
      choice("Deny", "deny", "default", this.#isAnswering),
      !objection && choice(dry_run ? "Approve the dry run" : "Approve and run", "approve", "danger", this.#isAnswering || !this.#arming.isArmed),
    ];
  }

  #draw() {
    const action = this.#action;
    const approval = action && "expires" in action ? action : undefined;
    const problem = this.#problems.answer || this.#problems.load;
    const close = () => this.dialog.close();
    const head = el(
      "header",
      { class: "row" },
      el("h2", { id: "approval-title" }, approval ? "Run this command?" : `Action ${this.#id}`),
      el("span", { class: "row grow" }, action?.class && badge(action.class), action && badge(action.kind)),
      el("button", { class: "quiet", "aria-label": "Dismiss", onclick: close }, icon("close")),
    );
    const body = el(
      "div",
      { class: "stack", tabindex: 0, role: "group", "aria-label": "The action" },
      problem && el("p", { key: "problem", class: "note bad", role: "alert" }, problem),
      action && !approval && outcome(action),
      action && particulars(action),
      action?.output && el("pre", { key: "output" }, action.output),
    );
    const ending = [
      el("span", { class: "grow" }, action && el("a", { href: `#/actions/${action.id}` }, "See it in the audit")),
      el("button", { key: "close", class: "default", onclick: close }, "Close"),
    ];
    patch(this.dialog, head, body, el("footer", { class: "row" }, approval ? this.#choices(approval) : ending));
    const end = this.dialog.querySelector(".command-end");
    if (end) this.#arming.watch(end);

    // The harmless button takes the focus when it appears, and only then.
    const harmless = this.dialog.querySelector("button.default");
    if (this.dialog.open && harmless instanceof HTMLElement && harmless !== this.#focused) {
      this.#focused = harmless;
      harmless.focus();
    }
  }
}

/** @type {HTMLDialogElement | undefined} */
let shown;

export function closeApproval() {
  if (!shown) return;
  shown.onclose = null;
  shown.close();
  shown.remove();
  shown = undefined;
}

/**
 * @param {string} id
 * @param {() => void} onDismissed
 */
export function openApproval(id, onDismissed) {
  shown = new Modal(id).dialog;
  shown.onclose = () => {
    closeApproval();
    onDismissed();
  };
}
