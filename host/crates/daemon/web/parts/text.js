// Small pieces of text.

import { moment, relative } from "../lib/format.js";
import { h } from "../lib/preact.js";

/** @import { Children } from "../lib/preact.js" */

/** The API's words for states and severities, by the colour that they get. */
const TONES = Object.entries({
  good: "up reading done verified completed ok learned approved safe run hit",
  accent: "running queued verifying intent asking",
  ask: "pending ask",
  warn: "warning waiting unverified scheduled risky dry-run shadow interrupted slow",
  bad: "error critical down failing failed unknown escalated quarantined abandoned timeout stalled refuse",
  info: "info acknowledged connecting starting",
});

/** @param {string} word */
export function toneOf(word) {
  return TONES.find(([, words]) => words.split(" ").includes(word))?.[0] ?? "idle";
}

/** @param {{ word: string, tone?: string }} props */
export function Badge({ word, tone = toneOf(word) }) {
  return h("span", { class: `badge ${tone}${word === "critical" ? " solid" : ""}` }, word);
}

/** @param {{ time: string }} props */
export function When({ time }) {
  return h("time", { dateTime: time, title: moment(time) }, relative(time));
}

/**
 * Text in which `this` is code.
 * @param {{ text: string }} props
 */
export function Prose({ text }) {
  const pieces = text.split(/(?<!`)`([^`\n]+)`(?!`)/);
  return h("span", { class: "prose" }, pieces.map((piece, at) => (at % 2 ? h("code", {}, piece) : piece)));
}

/**
 * Small facts on one line. Each is isolated, so that right-to-left text cannot reorder its neighbours.
 * @param {{ of: Children[] }} props
 */
export function Meta({ of: facts }) {
  return h("span", { class: "meta" }, facts.filter(Boolean).map((fact) => h("span", {}, typeof fact === "string" ? h(Prose, { text: fact }) : fact)));
}

/** @param {{ of: [name: string, value: Children][] }} props Those with no value are left out. */
export function Facts({ of: pairs }) {
  return h("dl", { class: "facts" }, pairs.map(([name, value]) => Boolean(value) && [h("dt", {}, name), h("dd", {}, value)]));
}

/** @param {{ text: string | undefined }} props Without text, nothing is shown. */
export function Problem({ text }) {
  return text ? h("p", { class: "note bad", role: "alert" }, h(Prose, { text })) : null;
}

/** @param {string} text */
export function literally(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * A log's line, in which `search` is marked, or else the values that a rule took from it.
 * @param {{ text: string, fields?: Record<string, string>, search?: string }} props
 */
export function Highlighted({ text, fields = {}, search = "" }) {
  const values = Object.values(fields).filter((value) => value && value !== text);
  // A value such as `1` must not light up inside other numbers.
  const whole = values.sort((a, b) => b.length - a.length).map((value) => `(?<!\\w)${literally(value)}(?!\\w)`);
  if (!search && !whole.length) return text;
  const pattern = search ? new RegExp(`(${literally(search)})`, "i") : new RegExp(`(${whole.join("|")})`);
  return text.split(pattern).map((piece, at) => (at % 2 ? h("mark", { class: search && "found" }, piece) : piece));
}
