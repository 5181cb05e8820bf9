// The pieces that views are made of.

import { el } from "../lib/dom.js";
import { moment, relative } from "../lib/format.js";
import { href } from "../lib/page.js";
import { icon } from "./icons.js";

/** @import { Child, Children } from "../lib/dom.js" */
/** @import { Route } from "../lib/page.js" */
/** @import { Icon } from "./icons.js" */

export const PAGE_SIZE = 50;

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

/** @param {string} word */
export function badge(word, tone = toneOf(word)) {
  return el("span", { class: `badge ${tone}${word === "critical" ? " solid" : ""}` }, word);
}

export function brand() {
  return el("a", { class: "brand", href: "#/" }, el("img", { src: "icon.svg", alt: "" }), "Picket");
}

/** @param {string} time */
export function when(time) {
  return el("time", { datetime: time, title: moment(time) }, relative(time));
}

/**
 * Text in which `this` is code.
 * @param {string} text
 */
export function prose(text) {
  const pieces = text.split(/(?<!`)`([^`\n]+)`(?!`)/);
  return el("span", { class: "prose" }, pieces.map((piece, at) => (at % 2 ? el("code", {}, piece) : piece)));
}

/**
 * Small facts on one line. Each is isolated, so that right-to-left text cannot reorder its neighbours.
 * @param {Children} facts
 */
export function meta(...facts) {
  return el("span", { class: "meta" }, facts.filter(Boolean).map((fact) => el("span", {}, typeof fact === "string" ? prose(fact) : fact)));
}

/** @param {[string, Child][]} pairs Those with no value are left out. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value);
  return el("dl", { class: "facts" }, given.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

/**
 * @param {Child} title
 * @param {Child} subtitle
 * @param {Children} controls
 */
export function heading(title, subtitle, ...controls) {
  const words = el("div", { class: "stack tight" }, el("h1", {}, title), el("p", { class: "muted" }, subtitle));
  return el("header", { class: "heading" }, words, controls.length > 0 && el("div", { class: "row" }, controls));
}

/**
 * @param {string} path
 * @param {string} name
 */
export function backLink(path, name) {
  return el("a", { class: "back", href: `#/${path}` }, `← ${name}`);
}

/**
 * @param {string} title
 * @param {Child} aside Shown across from the title.
 * @param {Children} body
 */
export function panel(title, aside, ...body) {
  const head = el("header", { class: "row" }, el("h2", { class: "grow" }, title), aside);
  return el("section", { class: "card panel", key: title, "aria-label": title }, head, body);
}

/**
 * @param {Icon} picture
 * @param {string} title
 * @param {string} text
 * @param {Children} more
 */
export function empty(picture, title, text, ...more) {
  const words = [el("strong", {}, title), el("p", { class: "muted" }, prose(text))];
  return el("div", { class: "empty", key: "empty" }, icon(picture), words, more);
}

/**
 * A row of a list, which is a link if it has somewhere to go.
 * @param {{ key: string | number, to?: string, lead: Child, title: Child, detail?: Child, end?: Child }} row
 */
export function item({ key, to, lead, title, detail, end }) {
  const parts = [
    el("span", { class: "item-lead" }, lead),
    el("span", { class: "item-body" }, el("span", { class: "item-title" }, title), detail),
    el("span", { class: "item-end" }, end),
  ];
  return el("li", { key }, el(to ? "a" : "div", { class: "item", href: to }, parts));
}

/**
 * @param {Child[]} items
 * @param {Child} [otherwise]
 */
export function list(items, otherwise) {
  return items.length ? el("ul", { class: "list" }, items) : otherwise;
}

/**
 * @param {string} label
 * @param {[value: string, name: string][]} options
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
export function select(label, options, chosen, choose) {
  /** @param {{ target: HTMLSelectElement }} event */
  const onchange = (event) => choose(event.target.value);
  const all = options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];
  const option = (/** @type {string[]} */ [value, name]) => el("option", { key: value, value, selected: value === chosen }, name);
  return el("select", { key: label, "aria-label": label, onchange }, all.map(option));
}

/**
 * @param {string[]} names
 * @returns {[string, string][]}
 */
export function targetOptions(names, all = "All targets") {
  return [["", all], ...names.map((name) => /** @type {[string, string]} */ ([name, name]))];
}

/**
 * A choice that lives in the address, so that it can be linked to.
 * @param {Route} route
 * @param {string} name
 * @param {[string, string][]} options
 */
export function filter({ section, query }, name, options) {
  return select(`Filter by ${name}`, options, query.get(name) ?? "", (value) => {
    location.hash = href(section, { ...Object.fromEntries(query), before: null, [name]: value });
  });
}

/**
 * @param {Route} route
 * @param {{ id: number }[]} shown
 */
export function pager({ section, query }, shown) {
  /** @type {(name: string, before: number | null) => Child} */
  const link = (name, before) =>
    el("a", { key: name, class: "button", href: href(section, { ...Object.fromEntries(query), before }) }, name);
  const links = [query.has("before") && link("Newest", null), shown.length === PAGE_SIZE && link("Older", shown[PAGE_SIZE - 1].id)];
  return links.some(Boolean) && el("nav", { class: "row", "aria-label": "Pages" }, links);
}

/** @param {import("../lib/shapes.js").Mistake} mistake */
export function mistakeItem({ file, line, message, hint }) {
  const place = file && (line ? `${file}:${line}` : file);
  return item({ key: `${place} ${message}`, lead: badge("error"), title: prose(message), detail: meta(place, hint) });
}
