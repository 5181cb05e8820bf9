// Draws the live log. Only the rows in sight are on the page.

import { el, patch } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { toneOf } from "../parts/widgets.js";

/** @import { Row } from "./buffer.js" */

const ROWS_OUT_OF_SIGHT = 8;

/** @param {string} text */
export function literally(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/**
 * Marks what is searched for, or else the values that the rule took from the line.
 * @param {Row} row
 * @param {string} search
 */
function marked({ text, covered, match }, search) {
  const values = Object.values((match ?? covered)?.fields ?? {}).filter((value) => value && value !== text);
  // A value such as `1` must not light up inside other numbers.
  const whole = values.sort((a, b) => b.length - a.length).map((value) => `(?<!\\w)${literally(value)}(?!\\w)`);
  if (!search && !whole.length) return text;
  const pattern = search ? new RegExp(`(${literally(search)})`, "i") : new RegExp(`(${whole.join("|")})`);
  return text.split(pattern).map((piece, at) => (at % 2 ? el("mark", { class: search && "found" }, piece) : piece));
}

/**
 * @param {Row} row
 * @param {string} search
 */
function rowOf(row, search) {
  const { id: key, source, time, match, covered = match } = row;
  if (!source) return el("div", { key, class: "line remark" }, el("span", {}, row.text));
  return el(
    "div",
    { key, class: covered ? `line covered ${toneOf(covered.severity)}` : "line" },
    el("time", {}, time && clock(time)),
    el("span", { class: "origin", title: source.place.source }, source.place.target),
    el("span", { class: "text" }, marked(row, search)),
    match && el("a", { class: "tag", title: match.summary, href: `#/incidents/${match.incident}` }, match.fallback ? "unexplained" : match.rule),
  );
}

export class Rows {
  #drawn = el("div", { class: "drawn" });
  #space = el("div", {}, this.#drawn);
  /** Screen readers are not told of each line: there may be thousands a second. */
  element = el("div", { class: "log mono", role: "log", "aria-live": "off", "aria-label": "Log lines", tabindex: 0 }, this.#space);

  get #rowHeight() {
    return parseFloat(getComputedStyle(this.element).getPropertyValue("--row"));
  }

  get isAtEnd() {
    const { scrollHeight, scrollTop, clientHeight } = this.element;
    return scrollHeight - scrollTop - clientHeight < this.#rowHeight;
  }

  /**
   * @param {Row[]} rows
   * @param {string} search
   * @param {boolean} toEnd
   */
  draw(rows, search, toEnd) {
    const [element, rowHeight] = [this.element, this.#rowHeight];
    if (!element.isConnected) return;
    this.#space.style.height = `${rows.length * rowHeight}px`;
    const height = element.clientHeight;
    const end = Math.max(0, rows.length * rowHeight - height);
    const top = toEnd ? end : Math.min(element.scrollTop, end);
    const first = Math.max(0, Math.floor(top / rowHeight) - ROWS_OUT_OF_SIGHT);
    const last = Math.ceil((top + height) / rowHeight) + ROWS_OUT_OF_SIGHT;
    this.#drawn.style.top = `${first * rowHeight}px`;
    // A reader who has scrolled sideways stays there when the long line has gone.
    this.#drawn.style.minWidth = `${element.scrollLeft + element.clientWidth}px`;
    patch(this.#drawn, rows.slice(first, last).map((row) => rowOf(row, search)));
    if (toEnd) element.scrollTop = element.scrollHeight;
  }
}
