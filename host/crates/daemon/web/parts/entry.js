import { h } from "../lib/preact.js";

/** @import { Children } from "../lib/preact.js" */

/**
 * A row of a list of things that can be changed. It is a link if it has somewhere to go. Its children go below it.
 * @param {{ to?: string, title: Children, detail?: Children, end?: Children, children?: Children }} props
 */
export function Entry({ to, title, detail, end, children }) {
  const parts = [h("span", { class: "item-body" }, h("span", { class: "item-title" }, title), detail), end && h("span", { class: "row" }, end)];
  const onward = h("span", { class: "onward", "aria-hidden": true }, "›");
  return h("li", {}, to ? h("a", { class: "entry", href: to, "data-row": true }, parts, onward) : h("div", { class: "entry" }, parts), children);
}
