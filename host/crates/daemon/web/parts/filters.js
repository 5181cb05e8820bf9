// Controls whose values live in the address, so that they can be linked to and outlast a step back.

import { h, useLayoutEffect, useState } from "../lib/preact.js";
import { hrefWith, useBefore, useQuery } from "../lib/route.js";
import { Select } from "./fields.js";

/** @import { Option } from "./fields.js" */

export const PAGE_SIZE = 50;
const TYPING_PAUSE_MS = 250;

/**
 * @param {string[]} names
 * @returns {Option[]}
 */
export function targetOptions(names, all = "All targets") {
  return [["", all], ...[...new Set(names)].map((name) => /** @type {Option} */ ([name, name]))];
}

/** @param {{ name: string, options: Option[] }} props */
export function Filter({ name, options }) {
  const [value, onChange] = useQuery(name);
  return h(Select, { label: `Filter by ${name}`, options, value, onChange });
}

/**
 * Sets `q`: at each key if `isInstant`, or else once the typing pauses.
 * @param {{ label: string, isInstant?: boolean }} props
 */
export function SearchBox({ label, isInstant }) {
  const [words, setWords] = useQuery("q");
  const [draft, setDraft] = useState(/** @type {string | undefined} */ (undefined));
  function commit() {
    if (draft !== undefined) setWords(draft);
    setDraft(undefined);
  }
  useLayoutEffect(() => {
    const timer = draft === undefined ? undefined : setTimeout(commit, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  return h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": label,
    value: draft ?? words,
    onInput: (event) => (isInstant ? setWords : setDraft)(event.currentTarget.value),
    onChange: commit,
  });
}

/** @param {{ cursors: string[], next: string | null }} props `cursors` led to the page that is shown. */
export function CursorPager({ cursors, next }) {
  if (!cursors.length && !next) return null;
  const link = (/** @type {string} */ name, /** @type {string[]} */ to) => h("a", { key: name, class: "button", href: hrefWith({ after: to.join(" ") }) }, name);
  return h(
    "nav",
    { class: "row", "aria-label": "Pages" },
    cursors.length > 1 && link("Newest", []),
    cursors.length > 0 && link("Newer", cursors.slice(0, -1)),
    next && link("Older", [...cursors, next]),
  );
}

/** @param {{ shown: { id: number }[] }} props */
export function Pager({ shown }) {
  const isFirst = !useBefore();
  const last = shown.at(PAGE_SIZE - 1);
  if (isFirst && !last) return null;
  return h(
    "nav",
    { class: "row", "aria-label": "Pages" },
    !isFirst && h("a", { key: "newest", class: "button", href: hrefWith({ before: null }) }, "Newest"),
    last && h("a", { key: "older", class: "button", href: hrefWith({ before: last.id }) }, "Older"),
  );
}
