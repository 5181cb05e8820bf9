// One question's control. It is made once and only ever hidden, so that nothing typed is lost.

import { el, patch } from "../lib/dom.js";
import { words } from "./outcome.js";

/** @import { Objection, Question } from "./answers.js" */

export class Field {
  #control;
  #objection;

  /**
   * @param {Question} question
   * @param {(value: string) => void} answer
   */
  constructor(question, answer) {
    const { key, kind, help } = question;
    this.key = key;
    this.#control = control(question, answer);
    this.#control.setAttribute("aria-describedby", `${key}-objection ${key}-help`);
    this.#objection = el("p", { id: `${key}-objection`, class: "objection", hidden: true });
    const isShort = ["text", "secret"].includes(kind) && help.length < 45;
    this.element = el(
      "div",
      { class: isShort ? "question" : "question wide" },
      labelled(question, this.#control),
      this.#objection,
      help && el("small", { id: `${key}-help` }, help),
    );
  }

  /** @param {string} text */
  fill(text) {
    /** @type {HTMLInputElement} */ (this.#control).value = text;
  }

  /** @param {Objection | null} objection */
  object(objection) {
    patch(this.#objection, objection && words(objection));
    this.#objection.hidden = !objection;
    this.#control.setAttribute("aria-invalid", String(Boolean(objection)));
    if (objection) this.#control.focus();
  }
}

/**
 * @param {Question} question
 * @param {(value: string) => void} answer
 */
function control(question, answer) {
  const { key: name, kind, label, choices } = question;
  /** @param {{ target: HTMLInputElement }} event */
  const oninput = ({ target }) => answer(kind === "switch" ? (target.checked ? "yes" : "no") : target.value);
  const plain = { name, oninput, autocapitalize: "none", autocomplete: "off", spellcheck: "false" };
  switch (kind) {
    case "switch":
      return el("input", { name, oninput, type: "checkbox", checked: question.default === "yes" });
    case "choice": {
      const options = choices.map(({ value, label }) =>
        el("label", { class: "choice" }, el("input", { name, value, type: "radio", checked: value === question.default }), label),
      );
      return el("fieldset", { oninput }, el("legend", {}, label), el("div", { class: "row" }, options));
    }
    case "lines":
      return el("textarea", { ...plain, rows: 2 });
    // Or the browser would fill in a password that it keeps for this address.
    case "secret":
      return el("input", { ...plain, type: "password", autocomplete: "new-password" });
    default:
      return el("input", { ...plain, value: question.default });
  }
}

/**
 * @param {Question} question
 * @param {HTMLElement} control
 */
function labelled({ kind, label, optional }, control) {
  if (kind === "choice") return control;
  if (kind === "switch") return el("label", { class: "check" }, control, label);
  const name = el("span", {}, label, optional && el("span", { class: "muted small" }, " (optional)"));
  return el("label", { class: "field" }, name, control);
}
