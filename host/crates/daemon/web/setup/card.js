// One section: its questions, its test, and what that found.

import { post } from "../lib/api.js";
import { el, patch } from "../lib/dom.js";
import { Field } from "./field.js";
import { checkList, hostKeyPrompt, objectionNote, objectionOf, TONES } from "./outcome.js";

/** @import { Answers, Objection, Section, Trial } from "./answers.js" */

const VERDICTS = { ok: "Passed", warning: "Has a warning", failed: "Failed" };

export class Card {
  /** @type {Trial | null} */
  trial = null;
  /** @type {Promise<void> | null} */
  #testing = null;
  /** Counts edits, so that a slow test cannot vouch for answers that have changed since. */
  #edition = 0;
  #answers;
  #fields;
  #button;
  #verdict = el("span");
  #outcome = el("div", { class: "outcome stack", role: "status", tabindex: -1 });

  /**
   * @param {Section} section
   * @param {Answers} answers
   * @param {(key: string, value: string) => void} answer
   */
  constructor(section, answers, answer) {
    this.section = section;
    this.#answers = answers;
    this.#fields = section.questions.map((it) => new Field(it, (value) => answer(it.key, value)));
    this.#button = el("button", { type: "submit" });
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      if (this.isTestable) this.test();
    };
    const title = el("h2", { id: `${section.id}-title` }, section.title);
    this.element = el(
      "form",
      { class: "card section", "aria-labelledby": title.id, onsubmit },
      el("div", { class: "stack tight" }, el("div", { class: "row" }, title, this.#verdict), el("p", { class: "muted" }, section.about)),
      el(
        "div",
        { class: "stack" },
        el("div", { class: "fields" }, this.#fields.map((field) => field.element)),
        this.#button,
        this.#outcome,
      ),
    );
    this.show();
  }

  get isTestable() {
    const { when, tested_when } = this.section;
    return tested_when !== null && this.#answers.meet([...when, ...tested_when]);
  }

  /** The worst that its test found, or null if it has had none. */
  get grade() {
    if (!this.trial) return null;
    if (this.trial.objection) return "failed";
    const grades = this.trial.checks.map((check) => check.grade);
    return /** @type {const} */ (["failed", "warning"]).find((it) => grades.includes(it)) ?? "ok";
  }

  get hasPassed() {
    return this.grade === "ok" || this.grade === "warning";
  }

  test() {
    return this.#run("setup/test", { section: this.section.id });
  }

  forget() {
    this.#edition += 1;
    this.trial = null;
    this.object(null);
  }

  /**
   * Shows it beside its question. False if that is not on this card.
   * @param {Objection | null} objection
   */
  object(objection) {
    for (const field of this.#fields) field.object(field.key === objection?.question ? objection : null);
    return this.#fields.some((field) => field.key === objection?.question);
  }

  /**
   * Does nothing if that question is not on this card.
   * @param {string} key
   * @param {string} text
   */
  fill(key, text) {
    this.#fields.find((field) => field.key === key)?.fill(text);
  }

  focusOutcome() {
    this.element.scrollIntoView();
    this.#outcome.scrollIntoView({ block: "nearest" });
    this.#outcome.focus({ preventScroll: true });
  }

  show() {
    this.element.hidden = !this.#answers.meet(this.section.when);
    for (const field of this.#fields) field.element.hidden = !this.#answers.isAsked(field.key);
    this.#button.hidden = !this.isTestable;
    // A disabled button would lose the focus.
    this.#button.ariaDisabled = String(this.#testing !== null);
    patch(this.#button, this.#testing ? "Testing…" : `Test ${this.section.title}`);

    const { checks = [], host_key, objection } = this.trial ?? {};
    const grade = host_key || objection ? null : this.grade;
    patch(this.#verdict, grade && el("span", { class: `badge ${TONES[grade]}` }, VERDICTS[grade]));
    const trust = (/** @type {string} */ fingerprint) => {
      this.#button.focus();
      this.#run("setup/trust", { fingerprint });
    };
    const found = host_key ? hostKeyPrompt(host_key, trust) : checkList(checks);
    patch(this.#outcome, objection && !objection.question && objectionNote(objection), found);
  }

  /**
   * @param {string} route
   * @param {object} request
   */
  #run(route, request) {
    this.#testing ??= this.#ask(route, request).finally(() => {
      this.#testing = null;
      this.show();
    });
    this.show();
    return this.#testing;
  }

  /**
   * @param {string} route
   * @param {object} request
   */
  async #ask(route, request) {
    this.forget();
    const edition = this.#edition;
    /** @type {Trial} */
    const trial = await post(route, { ...request, answers: this.#answers.values }).catch((error) => ({
      checks: [],
      objection: objectionOf(error),
    }));
    if (edition !== this.#edition) return;
    this.trial = trial;
    this.element.dispatchEvent(new CustomEvent("tested", { bubbles: true, detail: trial }));
  }
}
