// What has been typed, and which questions that leads to. It is kept in memory alone.

import { sentence } from "./format.js";

/** @import { SetupCondition, SetupObjection, SetupSection } from "picket-api" */

export class Answers {
  /** @type {Record<string, string>} */
  values = {};
  /** @type {Map<string, SetupCondition[]>} */
  #conditions = new Map();

  /** @param {Pick<SetupSection, "when" | "questions">[]} sections */
  constructor(sections) {
    for (const section of sections) {
      for (const question of section.questions) {
        this.values[question.key] = question.default;
        this.#conditions.set(question.key, [...section.when, ...question.when]);
      }
    }
  }

  /**
   * @param {SetupCondition[]} conditions
   * @returns {boolean}
   */
  meet(conditions) {
    return conditions.every(({ question, answers }) => this.isAsked(question) && answers.includes(this.values[question]));
  }

  /** @param {string} key */
  isAsked(key) {
    return this.meet(this.#conditions.get(key) ?? []);
  }

  /** @param {SetupSection} section */
  canTest({ when, tested_when }) {
    return tested_when !== null && this.meet([...when, ...tested_when]);
  }
}

/** @param {SetupObjection} objection */
export function wordsOf({ message, hint }) {
  return `${sentence(message)} ${sentence(hint)}`.trim();
}
