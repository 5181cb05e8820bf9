// Preact, with its types. Text only ever becomes a text node, in which controls show as their codes.

import * as core from "../vendor/preact.js";
import * as hooks from "../vendor/preact-hooks.js";
import { printable } from "./characters.js";

/** @import { ComponentChildren, JSX, VNode } from "preact" */

/** @typedef {ComponentChildren} Children */

/**
 * Preact's own type for `h` lets a misspelt prop through.
 * @typedef {{
 *   <Tag extends keyof JSX.IntrinsicElements>(
 *     tag: Tag, props?: JSX.IntrinsicElements[Tag] & { [name: `data-${string}`]: unknown }, ...children: Children[]
 *   ): VNode,
 *   (component: () => Children): VNode,
 *   <Props>(component: (props: Props) => Children, props: NoInfer<Props> & { key?: string | number }, ...children: Children[]): VNode,
 * }} CreateElement
 */

const preact = /** @type {typeof import("preact")} */ (/** @type {unknown} */ (core));

export const h = /** @type {CreateElement} */ (preact.h);
export const { createContext, render } = preact;
export const { useContext, useEffect, useErrorBoundary, useId, useLayoutEffect, useMemo, useRef, useState } =
  /** @type {typeof import("preact/hooks")} */ (/** @type {unknown} */ (hooks));

const SPOKEN_PROPS = ["title", "aria-label"];

// Preact makes a node for each piece of text, whose `props` is that text.
preact.options.vnode = (/** @type {{ type: unknown, props: any }} */ node) => {
  if (typeof node.props === "string") node.props = printable(node.props);
  if (typeof node.type !== "string") return;
  for (const name of SPOKEN_PROPS) {
    if (typeof node.props[name] === "string") node.props[name] = printable(node.props[name]);
  }
};
