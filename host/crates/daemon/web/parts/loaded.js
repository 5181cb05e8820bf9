// What is shown until data is here, and when it cannot be had.

import { BoardContext } from "../lib/board.js";
import { sentence } from "../lib/format.js";
import { h, useContext } from "../lib/preact.js";
import { Empty } from "./layout.js";
import { Problem } from "./text.js";

/** @import { Load } from "../lib/load.js" */
/** @import { Children } from "../lib/preact.js" */

const SLOW = "The daemon is slow to answer.";

export function Loading() {
  return h("p", { class: "loading muted", role: "status" }, "Loading…");
}

/** @param {{ why: string }} props */
export function Failed({ why }) {
  return h("div", { class: "failed", role: "alert" }, h(Empty, { icon: "alert", title: "This cannot be shown", text: sentence(why) }));
}

/** @param {string} why */
export function outOfDate(why) {
  return `${sentence(why)} What you see may be out of date. Trying again…`;
}

/** @param {{ why: string | undefined }} props */
export function Stale({ why }) {
  // The shell says so once, when all that is on the page is stale.
  const isSaid = useContext(BoardContext)?.isOffline;
  return h(Problem, { text: isSaid ? undefined : why && outOfDate(why) });
}

/**
 * This is a function, since `h` cannot carry the data's type to `show`.
 * @template Data
 * @param {Load<Data>} load
 * @param {(data: Data) => Children} show It cannot use hooks.
 */
export function whenLoaded({ data, error, isLate }, show) {
  if (data !== undefined) return [h(Stale, { why: error ?? (isLate ? SLOW : undefined) }), show(data)];
  return error ? h(Failed, { why: error }) : h(Loading);
}
