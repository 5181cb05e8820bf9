import { h } from "../lib/preact.js";

/** @import { Evidence } from "picket-api" */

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

/** @param {{ lines: { file: string, line: number | null, text: string }[] }} props */
export function SourceLines({ lines }) {
  return [...new Set(lines.map(({ file }) => file))].map((name) =>
    h("div", { key: name, class: "stack tight" }, h("p", { class: "mono muted" }, name), h(Quoted, { lines: lines.filter(({ file }) => file === name) })),
  );
}
