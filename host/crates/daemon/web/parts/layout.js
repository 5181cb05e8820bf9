// Headings, panels and lists.

import { number } from "../lib/format.js";
import { h, useState } from "../lib/preact.js";
import { wayBack } from "../lib/route.js";
import { Icon } from "./icons.js";
import { Prose } from "./text.js";

/** @import { Children } from "../lib/preact.js" */
/** @import { IconName } from "./icons.js" */

export function Brand() {
  return h("a", { class: "brand", href: "#/" }, h("img", { src: "icon.svg", alt: "" }), "Picket");
}

/** @param {{ title: Children, about?: Children, children?: Children }} props Its children are the view's controls. */
export function Heading({ title, about, children }) {
  const words = h("div", { class: "stack tight" }, h("h1", {}, title), about && h("p", { class: "muted" }, about));
  return h("header", { class: "heading" }, words, h("div", { class: "row" }, children));
}

/** @param {{ section: string, name: string }} props */
export function BackLink({ section, name }) {
  return h("a", { class: "back", ...wayBack(section) }, `← ${name}`);
}

/** @param {{ title: string, aside?: Children, style?: string, children?: Children }} props `aside` is shown across from the title. */
export function Panel({ title, aside, style = "", children }) {
  const head = h("header", { class: "row" }, h("h2", { class: "grow" }, title), aside);
  return h("section", { class: `card panel ${style}`, "aria-label": title }, head, children);
}

/** @param {{ icon: IconName, title: string, text: string, children?: Children }} props */
export function Empty({ icon, title, text, children }) {
  return h("div", { class: "empty" }, h(Icon, { name: icon }), h("strong", {}, title), h("p", { class: "muted" }, h(Prose, { text })), children);
}

/**
 * A row of a list, which is a link if it has somewhere to go. Its children go below it.
 * @param {{ to?: string, lead: Children, title: Children, detail?: Children, end?: Children, children?: Children }} props
 */
export function Item({ to, lead, title, detail, end, children }) {
  const parts = [
    h("span", { class: "item-lead" }, lead),
    h("span", { class: "item-body" }, h("span", { class: "item-title" }, title), detail),
    h("div", { class: "item-end" }, end),
  ];
  return h("li", {}, to ? h("a", { class: "item", href: to, "data-row": true }, parts) : h("div", { class: "item" }, parts), children);
}

/** @param {{ items: Children[], empty?: Children }} props Each item needs a key. */
export function List({ items, empty }) {
  return items.length ? h("ul", { class: "list" }, items) : empty;
}

/**
 * A list that shows only its `first` items until it is asked for the rest.
 * @param {{ items: Children[], first: number, empty?: Children }} props
 */
export function FoldedList({ items, first, empty }) {
  const [isOpen, setOpen] = useState(false);
  // The button would take the room of one more item.
  const folds = items.length > first + 1;
  return [
    h(List, { items: folds && !isOpen ? items.slice(0, first) : items, empty }),
    folds && h("button", { class: "quiet unfold", "aria-expanded": isOpen, onClick: () => setOpen(!isOpen) }, isOpen ? "Show fewer" : `Show all ${number(items.length)}`),
  ];
}
