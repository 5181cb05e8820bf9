// What has been typed into one settings form, and what the daemon said of it.

import { Answers } from "../lib/answers.js";
import { get, hasStatus, messageOf, post } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { reloadAll } from "../lib/load.js";
import { Store } from "../lib/store.js";

/** @import { SettingsForm, SettingsQuestion, SettingsRequest, SettingsResult } from "picket-api" */

/**
 * `edits` has the answers that differ from the form's, where null removes a secret. `overtaken` has the questions
 * that someone else has answered anew meanwhile. A `report` has either the daemon's `result` or a `failure`.
 * @typedef {keyof typeof STEPS} Step
 * @typedef {{ step: Step, result?: SettingsResult, failure?: string }} Report
 * @typedef {{ form: SettingsForm, edits: Record<string, string | null>, overtaken: string[], report?: Report, busyWith?: Step }} State
 */

/** @satisfies {Record<string, (options: { path: { id: string }, body: SettingsRequest }) => Promise<SettingsResult>>} */
const STEPS = {
  test: (options) => post("settings/{id}/test", options),
  save: (options) => post("settings/{id}/save", options),
  trust: (options) => post("settings/{id}/trust", options),
  remove: (options) => post("settings/{id}/remove", options),
};
const OVERTAKEN = "Someone has changed the config since you opened this form, so nothing was done. The form now has their changes, and still has yours. Check it, and try again.";
const UNANSWERED = "The daemon did not answer, so this may or may not have happened. What you typed is still here.";

/** @param {SettingsForm} form */
export function questionsOf(form) {
  return form.sections.flatMap(({ questions }) => questions);
}

/** @extends {Store<State>} */
export class Editor extends Store {
  /**
   * @param {string} id
   * @param {SettingsForm} form
   */
  constructor(id, form) {
    super({ form, edits: {}, overtaken: [] });
    this.id = id;
  }

  get answers() {
    const answers = new Answers(this.state.form.sections);
    for (const [key, value] of Object.entries(this.state.edits)) answers.values[key] = value ?? "";
    return answers;
  }

  /** The edited questions that are still asked. */
  get changed() {
    const { answers } = this;
    return questionsOf(this.state.form).filter(({ key }) => key in this.state.edits && answers.isAsked(key));
  }

  /**
   * @param {SettingsQuestion} question
   * @param {string | null} value
   */
  answer({ key, default: saved }, value) {
    const edits = { ...this.state.edits, [key]: value };
    if (value === saved) delete edits[key];
    this.update({ edits, report: undefined });
  }

  discard() {
    this.update({ edits: {}, overtaken: [], report: undefined });
  }

  /**
   * Lays what has been typed over the form as it now is.
   * @param {SettingsForm} form
   */
  follow(form) {
    const { edits, overtaken } = this.state;
    const before = new Map(questionsOf(this.state.form).map((question) => [question.key, question]));
    const questions = questionsOf(form);
    const differing = questions.filter(({ key, default: saved, is_set }) => before.get(key)?.default !== saved || before.get(key)?.is_set !== is_set);
    const kept = questions.filter(({ key, default: saved }) => key in edits && edits[key] !== saved);
    this.update({
      form,
      edits: Object.fromEntries(kept.map(({ key }) => [key, edits[key]])),
      overtaken: kept.length ? [...new Set([...overtaken, ...differing.map(({ key }) => key)])] : [],
    });
  }

  /**
   * Gives the daemon's result, if there is one.
   * @param {Step} step
   * @param {Pick<SettingsRequest, "anyway" | "fingerprint">} [more]
   */
  async take(step, more) {
    if (this.state.busyWith) return undefined;
    const { form, edits } = this.state;
    const { answers } = this;
    const asked = questionsOf(form).filter(({ key }) => answers.isAsked(key));
    const given = step === "remove" ? {} : Object.fromEntries(asked.map(({ key, default: saved }) => [key, key in edits ? edits[key] : saved]));
    this.update({ busyWith: step, report: undefined });
    /** @type {Report} */
    const report = await STEPS[step]({ path: { id: this.id }, body: { revision: form.revision, answers: given, ...more } }).then(
      (result) => ({ step, result }),
      async (error) => ({ step, failure: await this.#explain(error, form.revision) }),
    );
    if (report.result?.outcome === "saved") {
      const typedSince = Object.entries(this.state.edits).filter(([key, value]) => edits[key] !== value);
      // The form is fetched first, so that its fields never show the old answers again.
      const fresh = step === "remove" ? form : await this.#current();
      this.update({ form: fresh ?? form, edits: Object.fromEntries(typedSince), overtaken: [] });
      if (step !== "remove") reloadAll();
    }
    // A test cannot vouch for answers that have changed since.
    const isOutdated = report.result && report.result.outcome !== "saved" && !areSame(edits, this.state.edits);
    this.update({ busyWith: undefined, report: isOutdated ? { step, failure: "An answer changed during the test, so nothing was saved." } : report });
    return report.result;
  }

  #current() {
    return get("settings/{id}", { path: { id: this.id } }).catch(() => undefined);
  }

  /**
   * @param {unknown} error
   * @param {string} revision The one that was sent.
   */
  async #explain(error, revision) {
    if (hasStatus(error, 0)) return UNANSWERED;
    const fresh = hasStatus(error, 409) ? await this.#current() : undefined;
    if (fresh) this.follow(fresh);
    return fresh && fresh.revision !== revision ? OVERTAKEN : sentence(messageOf(error));
  }
}

/** @type {(a: State["edits"], b: State["edits"]) => boolean} */
function areSame(a, b) {
  return Object.keys({ ...a, ...b }).every((key) => a[key] === b[key]);
}

/** @type {Map<string, Editor>} It is in memory alone, as what is typed may be secret. */
const editors = new Map();

/**
 * What a person has typed outlasts a visit to another view, and signing in again.
 * @param {string} user
 * @param {string} id
 * @param {SettingsForm} form
 */
export function editorOf(user, id, form) {
  const key = `${user} ${id}`;
  const editor = editors.get(key) ?? new Editor(id, form);
  editors.set(key, editor);
  editor.update({ report: undefined });
  return editor;
}
