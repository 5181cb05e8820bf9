// All the sections, and saving them.

import { ApiError, get, post } from "../lib/api.js";
import { el, patch } from "../lib/dom.js";
import { Answers } from "./answers.js";
import { Card } from "./card.js";
import { objectionOf, words } from "./outcome.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Objection, Section, Trial } from "./answers.js" */

/** The tests that an edit makes stale, beside that of its own section. */
const DEPENDENTS = new Map([
  ["target.place", ["txadmin", "logs", "root", "game", "mariadb"]],
  ["ssh", ["txadmin", "logs", "root", "game", "mariadb"]],
  ["txadmin.use", ["logs"]],
]);
const IDLE = "Picket starts watching once you save.";
const MEND = "An answer needs mending first.";
const START_TRIES = 240;
const START_PAUSE_MS = 250;

export class Form {
  hasUnsavedAnswers = false;
  #isBusy = false;
  /** The keys of the questions that have had an answer, which no test may then replace. */
  #answered = new Set();
  /** @type {Card | undefined} The last in which a test has filled in an answer. */
  #filled;
  #answers;
  #cards;
  #status = el("p", { role: "status" }, IDLE);
  #anyway = el("button", { type: "button", hidden: true, onclick: () => this.#work(() => this.#save()) }, "Save anyway");
  #submit = el("button", { type: "button", class: "primary", onclick: () => this.#work(() => this.#testAndSave()) }, "Test and save");

  /**
   * @param {Element} parent
   * @param {{ path: string, sections: Section[] }} form
   */
  constructor(parent, { path, sections }) {
    this.#answers = new Answers(sections);
    this.#cards = sections.map((section) => new Card(section, this.#answers, (key, value) => this.#answer(key, value)));
    parent.addEventListener("tested", (event) => this.#tested(/** @type {CustomEvent} */ (event).detail));
    patch(
      parent,
      el("p", { class: "muted" }, "Your answers go into ", el("code", {}, path), ", which only you can read. You can edit it at any time."),
      this.#cards.map((card) => card.element),
      el("div", { class: "card row bar" }, this.#status, this.#anyway, this.#submit),
    );
  }

  /**
   * @param {string} key
   * @param {string} value
   */
  #answer(key, value) {
    this.#answers.values[key] = value;
    this.#answered.add(key);
    this.hasUnsavedAnswers = true;
    const [section] = key.split(".");
    const stale = [section, ...(DEPENDENTS.get(key) ?? DEPENDENTS.get(section) ?? [])];
    for (const card of this.#cards) {
      if (stale.includes(card.section.id)) card.forget();
      card.show();
    }
    if (!this.#isBusy) this.#say(IDLE);
  }

  /** @param {Trial} trial */
  #tested({ objection, found = {} }) {
    for (const [key, value] of Object.entries(found)) {
      if (this.#answered.has(key)) continue;
      this.#filled = this.#cards.find((card) => key.startsWith(`${card.section.id}.`));
      this.#filled?.fill(key, value);
      this.#answer(key, value);
    }
    // The question at fault may be on another card.
    if (objection) this.#object(objection);
    if (!this.#isBusy) this.#say(IDLE);
  }

  /**
   * @param {Child} text
   * @param {{ canSaveAnyway?: boolean }} [options]
   */
  #say(text, { canSaveAnyway = false } = {}) {
    patch(this.#status, text);
    this.#anyway.hidden = !canSaveAnyway;
  }

  /** @param {Objection} objection */
  #object(objection) {
    return this.#cards.filter((card) => card.object(objection)).length > 0;
  }

  /** @param {() => Promise<void>} work */
  async #work(work) {
    if (this.#isBusy) return;
    this.#isBusy = true;
    this.#submit.ariaDisabled = "true";
    await work().catch((error) => this.#say(alarm(objectionOf(error))));
    this.#isBusy = false;
    this.#submit.ariaDisabled = "false";
  }

  /** Stops at a failure, and at a warning or a found answer that has not been on the screen yet. */
  async #testAndSave() {
    const troubled = [];
    const filledBefore = this.#filled;
    for (const card of this.#cards) {
      if (!card.isTestable || card.hasPassed) continue;
      this.#say(`Testing ${card.section.title}…`);
      await card.test();
      if (card.trial?.objection?.question) return this.#say(MEND);
      if (card.grade !== "ok") troubled.push(card);
      if (card.trial?.host_key) break;
    }
    if (!troubled[0]?.trial?.host_key && this.#cards.some((card) => card.isTestable && !card.trial)) {
      return this.#say("An answer changed during the tests, so nothing was saved.");
    }
    if (troubled.length === 0 && this.#filled && this.#filled !== filledBefore) {
      this.#filled.focusOutcome();
      return this.#say(`Picket filled in ${this.#filled.section.title}. Check it, and save again.`);
    }
    if (troubled.length === 0) return this.#save();
    this.#say(summary(troubled), { canSaveAnyway: true });
    troubled[0].focusOutcome();
  }

  async #save() {
    this.#submit.focus();
    this.#say("Saving…");
    /** @type {{ objection: Objection | null }} */
    const { objection } = await post("setup/save", { answers: this.#answers.values });
    if (objection && this.#object(objection)) return this.#say(MEND);
    if (objection) return this.#say(alarm(objection), { canSaveAnyway: true });
    this.hasUnsavedAnswers = false;
    this.#say("Saved. Picket is starting…");
    await started();
    location.replace("../");
  }
}

/** @param {Objection} objection */
function alarm(objection) {
  return el("span", { class: "toned bad" }, words(objection));
}

/** @param {Card[]} troubled */
function summary(troubled) {
  if (troubled[0].trial?.host_key) return "Confirm the host key, to test the rest.";
  const failed = troubled.filter((card) => !card.hasPassed);
  const titles = (/** @type {Card[]} */ cards) => new Intl.ListFormat("en").format(cards.map((it) => it.section.title));
  return failed.length > 0 ? `${titles(failed)} did not pass.` : `See the warning under ${titles(troubled)}.`;
}

async function started() {
  for (let tries = 0; tries < START_TRIES; tries++) {
    if (await get("status").catch(() => null)) return;
    await new Promise((resolve) => setTimeout(resolve, START_PAUSE_MS));
  }
  throw new ApiError("the config is saved, but Picket has not started; see what `picket run` printed", 0);
}
