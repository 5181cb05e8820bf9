// Testing the answers, and saving them.

import { Answers, wordsOf } from "../lib/answers.js";
import { get, hasStatus, messageOf, post } from "../lib/api.js";
import { Store } from "../lib/store.js";

/** @import { SetupObjection, SetupSection, SetupTrial } from "picket-api" */

/**
 * `trials` and `testing` go by a section's id. `objection` is to one question, and each new `focus` leads to a section.
 * @typedef {{ text: string, isAlarm?: boolean, canSaveAnyway?: boolean }} Word
 * @typedef {{
 *   trials: Record<string, SetupTrial | undefined>, testing: Record<string, Promise<void> | undefined>,
 *   objection?: SetupObjection, focus?: { section: string }, word: Word, isBusy: boolean,
 * }} State
 */

/** The tests that an edit makes stale, beside that of its own section. */
const DEPENDENTS = new Map([
  ["target.place", ["txadmin", "logs", "root", "game", "mariadb"]],
  ["ssh", ["txadmin", "logs", "root", "game", "mariadb"]],
  ["txadmin.use", ["logs"]],
]);
const IDLE = { text: "Picket starts watching once you save." };
const MEND = { text: "An answer needs mending first." };
const START_TRIES = 240;
const START_PAUSE_MS = 250;

/**
 * The worst that a test found, if there has been one.
 * @param {SetupTrial | undefined} trial
 */
export function gradeOf(trial) {
  if (!trial) return undefined;
  if (trial.objection) return "failed";
  return /** @type {const} */ (["failed", "warning"]).find((grade) => trial.checks.some((check) => check.grade === grade)) ?? "ok";
}

/**
 * @param {unknown} error
 * @returns {SetupObjection}
 */
function objectionOf(error) {
  return hasStatus(error, 404)
    ? { question: null, message: "Picket has been given a config meanwhile", hint: "reload this page for the dashboard" }
    : { question: null, message: messageOf(error), hint: "" };
}

/** @param {string} key */
function sectionOf(key) {
  return key.split(".")[0];
}

async function started() {
  for (let tries = 0; tries < START_TRIES; tries++) {
    if (await get("status").catch(() => null)) return;
    await new Promise((resolve) => setTimeout(resolve, START_PAUSE_MS));
  }
  throw new Error("the config is saved, but Picket has not started; see what `picket run` printed");
}

/** @extends {Store<State>} */
export class Flow extends Store {
  hasUnsavedAnswers = false;
  /** The keys of the questions that have had an answer, which no test may then replace. */
  #answered = new Set();
  /** @type {Map<string, number>} Counts each section's edits, so that a slow test cannot vouch for answers that have changed since. */
  #editions = new Map();
  /** @type {SetupSection | undefined} The last in which a test has filled in an answer. */
  #filled;
  #sections;

  /** @param {SetupSection[]} sections */
  constructor(sections) {
    super({ trials: {}, testing: {}, word: IDLE, isBusy: false });
    this.#sections = sections;
    this.answers = new Answers(sections);
  }

  /**
   * @param {string} key
   * @param {string} value
   */
  answer(key, value) {
    this.answers.values[key] = value;
    this.#answered.add(key);
    this.hasUnsavedAnswers = true;
    const section = sectionOf(key);
    for (const stale of [section, ...(DEPENDENTS.get(key) ?? DEPENDENTS.get(section) ?? [])]) this.#forget(stale);
  }

  /** @param {string} section */
  test(section) {
    return this.#run(section, (answers) => post("setup/test", { body: { section, answers } }));
  }

  /**
   * @param {string} section
   * @param {string} fingerprint
   */
  trust(section, fingerprint) {
    return this.#run(section, (answers) => post("setup/trust", { body: { fingerprint, answers } }));
  }

  testAndSave() {
    return this.#work(() => this.#testAndSave());
  }

  saveAnyway() {
    return this.#work(() => this.#save());
  }

  /** @param {string} section */
  #forget(section) {
    const { trials, objection, word, isBusy } = this.state;
    this.#editions.set(section, (this.#editions.get(section) ?? 0) + 1);
    this.update({
      trials: { ...trials, [section]: undefined },
      objection: sectionOf(objection?.question ?? "") === section ? undefined : objection,
      word: isBusy ? word : IDLE,
    });
  }

  /**
   * @param {string} section
   * @param {(answers: Record<string, string>) => Promise<SetupTrial>} ask
   */
  #run(section, ask) {
    const underWay = this.state.testing[section];
    if (underWay) return underWay;
    this.#forget(section);
    const edition = this.#editions.get(section);
    const testing = ask(this.answers.values)
      .catch((error) => ({ checks: [], found: {}, host_key: null, objection: objectionOf(error) }))
      .then((trial) => {
        this.update({ testing: { ...this.state.testing, [section]: undefined } });
        if (edition === this.#editions.get(section)) this.#take(section, trial);
      });
    this.update({ testing: { ...this.state.testing, [section]: testing } });
    return testing;
  }

  /**
   * @param {string} section
   * @param {SetupTrial} trial
   */
  #take(section, trial) {
    this.update({ trials: { ...this.state.trials, [section]: trial } });
    for (const [key, value] of Object.entries(trial.found)) {
      if (this.#answered.has(key)) continue;
      this.#filled = this.#sections.find(({ id }) => id === sectionOf(key));
      this.answer(key, value);
    }
    // The question at fault may be in another section.
    if (trial.objection?.question) this.update({ objection: trial.objection });
  }

  /** @param {() => Promise<Word>} work */
  async #work(work) {
    if (this.state.isBusy) return;
    this.update({ isBusy: true, objection: undefined });
    const word = await work().catch((error) => ({ text: wordsOf(objectionOf(error)), isAlarm: true }));
    this.update({ isBusy: false, word });
  }

  /**
   * Stops at a failure or a warning, however often it is asked, and at an answer that a test has just found.
   * @returns {Promise<Word>}
   */
  async #testAndSave() {
    const trialOf = (/** @type {SetupSection} */ { id }) => this.state.trials[id];
    const troubled = [];
    const filledBefore = this.#filled;
    for (const section of this.#sections) {
      if (!this.answers.canTest(section)) continue;
      // A test that has logged in is not repeated, as txAdmin blocks an address after ten logins.
      if ((gradeOf(trialOf(section)) ?? "failed") === "failed") {
        this.update({ word: { text: `Testing ${section.title}…` } });
        await this.test(section.id);
      }
      if (trialOf(section)?.objection?.question) return MEND;
      if (gradeOf(trialOf(section)) !== "ok") troubled.push(section);
      if (trialOf(section)?.host_key) break;
    }
    const [first] = troubled;
    if (first && trialOf(first)?.host_key) return this.#leadTo(first, { text: "Confirm the host key, to test the rest.", canSaveAnyway: true });
    if (this.#sections.some((section) => this.answers.canTest(section) && !trialOf(section))) {
      return { text: "An answer changed during the tests, so nothing was saved." };
    }
    if (first) {
      const failed = troubled.filter((section) => gradeOf(trialOf(section)) === "failed");
      const titles = new Intl.ListFormat("en").format((failed.length ? failed : troubled).map(({ title }) => title));
      return this.#leadTo(first, { text: failed.length ? `${titles} did not pass.` : `See the warning under ${titles}.`, canSaveAnyway: true });
    }
    const filled = this.#filled;
    if (filled && filled !== filledBefore) return this.#leadTo(filled, { text: `Picket filled in ${filled.title}. Check it, and save again.` });
    return this.#save();
  }

  /**
   * @param {SetupSection} section
   * @param {Word} word
   */
  #leadTo({ id }, word) {
    this.update({ focus: { section: id } });
    return word;
  }

  /** @returns {Promise<Word>} */
  async #save() {
    this.update({ word: { text: "Saving…" } });
    const { objection } = await post("setup/save", { body: { answers: this.answers.values } });
    if (objection?.question) {
      this.update({ objection });
      return MEND;
    }
    if (objection) return { text: wordsOf(objection), isAlarm: true, canSaveAnyway: true };
    this.hasUnsavedAnswers = false;
    this.update({ word: { text: "Saved. Picket is starting…" } });
    await started();
    location.replace("../");
    // The buttons stay busy until the page has gone.
    return new Promise(() => {});
  }
}
