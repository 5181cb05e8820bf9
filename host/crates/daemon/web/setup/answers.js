// The questions as the daemon sends them, and what has been typed. It is kept in memory alone.

/**
 * @typedef {{ question: string, answers: string[] }} Condition
 * @typedef {{
 *   key: string, label: string, help: string, default: string, optional: boolean,
 *   kind: "text" | "lines" | "secret" | "switch" | "choice",
 *   choices: { value: string, label: string }[], when: Condition[],
 * }} Question
 * @typedef {{
 *   id: string, title: string, about: string,
 *   when: Condition[], tested_when: Condition[] | null, questions: Question[],
 * }} Section
 * @typedef {{ question: string | null, message: string, hint: string }} Objection
 * @typedef {{ grade: "ok" | "warning" | "failed", message: string, hint: string | null }} Check
 * @typedef {{
 *   address: string, algorithm: string, fingerprint: string, known_hosts: string, command: string,
 * }} HostKey
 * @typedef {{
 *   checks: Check[], host_key?: HostKey | null, found?: Record<string, string>, objection?: Objection | null,
 * }} Trial
 */

export class Answers {
  /** @type {Record<string, string>} */
  values = {};
  /** @type {Map<string, Condition[]>} */
  #conditions = new Map();

  /** @param {Section[]} sections */
  constructor(sections) {
    for (const section of sections) {
      for (const question of section.questions) {
        this.values[question.key] = question.default;
        this.#conditions.set(question.key, [...section.when, ...question.when]);
      }
    }
  }

  /**
   * @param {Condition[]} conditions
   * @returns {boolean}
   */
  meet(conditions) {
    return conditions.every(({ question, answers }) => this.isAsked(question) && answers.includes(this.values[question]));
  }

  /** @param {string} key */
  isAsked(key) {
    return this.meet(this.#conditions.get(key) ?? []);
  }
}
