// Draws the live log. Only the rows in sight are on the page.

import { clock } from "../lib/format.js";
import { h, render, useLayoutEffect, useRef } from "../lib/preact.js";
import { Highlighted, toneOf } from "../parts/text.js";

/** @import { Row } from "./buffer.js" */

const ROWS_OUT_OF_SIGHT = 8;

/** @param {{ row: Row, search: string }} props */
function Line({ row: { source, time, text, match, covered = match }, search }) {
  if (!source) return h("div", { class: "line remark" }, h("span", {}, text));
  const finding = match ?? covered;
  const to = finding && `#/incidents/${finding.incident}`;
  /** @param {MouseEvent} event */
  function open({ target }) {
    // The row is no link, as the text of a link cannot be selected. Its tag is one, for the keyboard.
    if (to && getSelection()?.isCollapsed && !(target instanceof HTMLAnchorElement)) location.hash = to;
  }
  return h(
    "div",
    covered ? { class: `line covered ${toneOf(covered.severity)}`, "data-opens": true, onClick: open } : { class: "line" },
    h("time", {}, time && clock(time)),
    h("span", { class: "origin", title: source.place.source }, source.place.target),
    h("span", { class: "text" }, h(Highlighted, { text, fields: finding?.fields, search })),
    match && h("a", { class: "tag", title: match.summary, href: to }, match.fallback ? "unexplained" : match.rule),
  );
}

/** @param {HTMLElement} log */
function rowHeightOf(log) {
  return parseFloat(getComputedStyle(log).getPropertyValue("--row"));
}

/**
 * What to draw depends on the log's size and scroll position at that moment, so it is drawn outside the page's tree.
 * @param {HTMLElement} log
 * @param {Row[]} rows
 * @param {string} search
 * @param {boolean} toEnd
 */
function draw(log, rows, search, toEnd) {
  const rowHeight = rowHeightOf(log);
  const { clientHeight, clientWidth, scrollTop, scrollLeft } = log;
  const end = Math.max(0, rows.length * rowHeight - clientHeight);
  const top = toEnd ? end : Math.min(scrollTop, end);
  const first = Math.max(0, Math.floor(top / rowHeight) - ROWS_OUT_OF_SIGHT);
  const last = Math.ceil((top + clientHeight) / rowHeight) + ROWS_OUT_OF_SIGHT;
  const lines = rows.slice(first, last).map((row) => h(Line, { key: row.id, row, search }));
  // A reader who has scrolled sideways stays there when the long line has gone.
  const drawn = h("div", { class: "drawn", style: { top: `${first * rowHeight}px`, minWidth: `${scrollLeft + clientWidth}px` } }, lines);
  render(h("div", { style: { height: `${rows.length * rowHeight}px` } }, drawn), log);
  if (toEnd) log.scrollTop = log.scrollHeight;
  // In a narrow window a long line scrolls by itself, which a keyboard can do only if the line takes the focus.
  const long = [...log.querySelectorAll(".text, .origin")].filter((part) => part.scrollWidth > part.clientWidth);
  for (const part of long) part.setAttribute("tabindex", "0");
}

/**
 * Follows the end of the rows unless `isPaused`, and goes there when the `filter` changes.
 * @param {{ rows: Row[], search: string, filter: string, isPaused: boolean, onPause: () => void }} props
 */
export function Rows({ rows, search, filter, isPaused, onPause }) {
  const element = useRef(/** @type {HTMLDivElement | null} */ (null));
  const drawn = useRef({ top: 0, filter, isPaused });

  function update() {
    const log = element.current;
    if (!log) return;
    const isFollowing = !isPaused && !drawn.current.isPaused;
    const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < rowHeightOf(log);
    // This is not left to the scroll event, which may still be on its way.
    const hasScrolledBack = isFollowing && log.scrollTop < drawn.current.top && !isAtEnd;
    if (hasScrolledBack) onPause();
    draw(log, rows, search, filter !== drawn.current.filter || !(isPaused || hasScrolledBack));
    drawn.current = { top: log.scrollTop, filter, isPaused };
  }

  const latest = useRef({ update, onPause });
  latest.current = { update, onPause };
  useLayoutEffect(update);
  useLayoutEffect(() => {
    const log = /** @type {HTMLDivElement} */ (element.current);
    function holdSelection() {
      const selection = getSelection();
      if (selection && !selection.isCollapsed && log.contains(selection.anchorNode)) latest.current.onPause();
    }
    const resizes = new ResizeObserver(() => requestAnimationFrame(() => latest.current.update()));
    resizes.observe(log);
    document.addEventListener("selectionchange", holdSelection);
    return () => {
      resizes.disconnect();
      document.removeEventListener("selectionchange", holdSelection);
    };
  }, []);

  return h("div", {
    ref: element,
    class: "log mono",
    role: "log",
    // Screen readers are not told of each line: there may be thousands a second.
    "aria-live": "off",
    "aria-label": "Log lines",
    tabIndex: 0,
    onScroll: ({ currentTarget }) => currentTarget.scrollTop !== drawn.current.top && update(),
    // Tabbing to a link and pressing a highlight both need the lines to hold still.
    onFocusIn: ({ target, currentTarget }) => target !== currentTarget && onPause(),
    onPointerDown: ({ target }) => target instanceof Element && target.closest(".covered") && onPause(),
  });
}
