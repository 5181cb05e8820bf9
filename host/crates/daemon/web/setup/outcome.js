// What a test found.

import { ApiError, messageOf } from "../lib/api.js";
import { el } from "../lib/dom.js";

/** @import { Check, HostKey, Objection } from "./answers.js" */

export const TONES = { ok: "good", warning: "warn", failed: "bad" };

/**
 * The daemon puts commands and keys in backticks.
 * @param {string} text
 */
function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, place) => (place % 2 ? el("code", {}, part) : part));
}

/** @param {string} text */
export function sentence(text) {
  const capitalised = text.replace(/^[a-z]+(?=[ ,])/, (word) => word[0].toUpperCase() + word.slice(1));
  return text ? withCode(/[.?]$/.test(text) ? capitalised : `${capitalised}.`) : [];
}

/**
 * @param {unknown} error
 * @returns {Objection}
 */
export function objectionOf(error) {
  const isOver = error instanceof ApiError && error.status === 404;
  return isOver
    ? { question: null, message: "Picket has been given a config meanwhile", hint: "reload this page for the dashboard" }
    : { question: null, message: messageOf(error), hint: "" };
}

/** @param {Objection} objection */
export function words({ message, hint }) {
  return [sentence(message), " ", sentence(hint)];
}

/** @param {Objection} objection */
export function objectionNote(objection) {
  return el("p", { class: "note bad" }, words(objection));
}

/** @param {Check[]} checks */
export function checkList(checks) {
  const row = (/** @type {Check} */ { grade, message, hint }) =>
    el(
      "li",
      {},
      el("span", { class: `badge ${TONES[grade]}` }, grade),
      el("div", {}, el("p", {}, withCode(message)), hint && el("p", { class: "muted" }, sentence(hint))),
    );
  return checks.length > 0 && el("ul", { class: "checks" }, checks.map(row));
}

/**
 * @param {HostKey} key
 * @param {(fingerprint: string) => unknown} trust
 */
export function hostKeyPrompt({ address, algorithm, fingerprint, known_hosts, command }, trust) {
  return el(
    "div",
    { class: "note ask stack host-key", key: fingerprint },
    el("h3", {}, "Is this your server?"),
    el("p", {}, `${address} offers this ${algorithm} key:`),
    el("pre", { class: "fingerprint" }, fingerprint),
    el("p", {}, "Compare it with what this prints on the server itself:"),
    el("pre", {}, command),
    el("p", { class: "muted small" }, `No login has been sent. Trusting the key adds it to ${known_hosts}.`),
    el("div", {}, el("button", { type: "button", onclick: () => trust(fingerprint) }, "It matches: trust this key")),
  );
}
