// Lines that a finding quotes, from a log or from a file.

import { h } from "../lib/preact.js";

/** @import { Evidence, SourceLine } from "picket-api" */

/**
 * The file under the target's root that a line is from, if it is not from a log.
 * @param {Evidence} quote
 */
export function fileOf({ source }) {
  return source.match(/^root:(.*)/s)?.[1];
}

/** @param {{ lines: { line: number | null, text: string, source?: string }[] }} props */
export function Quoted({ lines }) {
  const rows = lines.map(({ line, text, source }) => h("li", {}, line !== null && h("span", { class: "muted", title: source }, line), h("span", { class: "prose" }, text)));
  return h("ol", { class: "evidence mono" }, rows);
}

/**
 * A pack puts a remark on a whole file in parentheses, and gives it the first line's number.
 * @param {SourceLine} quote
 */
function isRemark({ line, text }) {
  return (line ?? 1) === 1 && /^\([^()]*\)$/.test(text);
}

/** @param {{ lines: SourceLine[] }} props */
export function SourceLines({ lines }) {
  return [...new Set(lines.map(({ file }) => file))].map((file) => {
    const quotes = lines.filter((quote) => quote.file === file);
    const code = quotes.filter((quote) => !isRemark(quote));
    const remarks = quotes.filter(isRemark).map(({ text }) => h("span", { class: "muted" }, ` ${text}`));
    return h("div", { key: file, class: "stack tight" }, h("p", {}, h("bdi", { class: "mono" }, file), remarks), code.length > 0 && h(Quoted, { lines: code }));
  });
}
