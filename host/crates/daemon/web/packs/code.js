// A box for a pack's text, with its lines numbered.

import { h } from "../lib/preact.js";

/**
 * Selects a line, and brings it into view.
 * @param {HTMLTextAreaElement} box
 * @param {number} line From 1.
 */
export function goToLine(box, line) {
  const lines = box.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  box.focus({ preventScroll: true });
  box.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  box.previousElementSibling?.children[line - 1]?.scrollIntoView({ block: "center" });
}

/** @param {{ text: string, faulty: (number | null)[], onChange: (text: string) => void, box: { current: HTMLTextAreaElement | null } }} props */
export function CodeBox({ text, faulty, onChange, box }) {
  const numbers = text.split("\n").map((_, at) => h("div", { class: faulty.includes(at + 1) ? "bad" : undefined }, at + 1));
  return h(
    "div",
    { class: "code" },
    h("div", { class: "gutter", "aria-hidden": true }, numbers),
    h("textarea", {
      ref: box,
      "aria-label": "The pack's text",
      // The spare row leaves room for a scroll bar.
      rows: numbers.length + 1,
      wrap: "off",
      autocapitalize: "none",
      autocomplete: "off",
      spellcheck: false,
      value: text,
      onInput: (event) => onChange(event.currentTarget.value),
    }),
  );
}
