// What a view is, and what it may ask of the page around it.

/** @import { Child } from "./dom.js" */
/** @import { Approval, Identity, Status } from "./shapes.js" */

/**
 * @typedef {{ section: string, id: string | undefined, query: URLSearchParams }} Route
 * @typedef {{ status: Status, approvals: Approval[], me: Identity }} Board What every view is told.
 */

/**
 * `load` runs at each refresh, and `render` is patched over what it gave before.
 * @template Data
 * @typedef {{
 *   title: string, load: () => Promise<Data>, render: (data: Data, board: Board) => Child,
 *   drawn?: () => void, close?: () => void,
 * }} View
 */

const WANTED = "picket.wanted";
const WANTED_FOR_MS = 15 * 60_000;

export const page = new EventTarget();

/** Renders again, from the data at hand. */
export function redraw() {
  page.dispatchEvent(new Event("redraw"));
}

/** Loads again, now. */
export function refresh() {
  page.dispatchEvent(new Event("refresh"));
}

/** @returns {Route} */
export function currentRoute() {
  const [path, query] = location.hash.split("?");
  const [, section = "", id] = path.split("/");
  return { section, id: id || undefined, query: new URLSearchParams(query) };
}

/** For a sign-in link, which has no route of its own and may open in another tab. */
export function rememberRoute() {
  if (currentRoute().section) localStorage.setItem(WANTED, JSON.stringify({ hash: location.hash, time: Date.now() }));
}

/** Goes to the remembered route, unless the address has one. */
export function recallRoute() {
  const wanted = JSON.parse(localStorage.getItem(WANTED) ?? "null");
  localStorage.removeItem(WANTED);
  if (wanted && !location.hash && Date.now() - wanted.time < WANTED_FOR_MS) history.replaceState(null, "", wanted.hash);
}

/**
 * @param {string} path
 * @param {Record<string, string | number | null>} query Empty values are left out.
 */
export function href(path, query) {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return pairs.length ? `#/${path}?${new URLSearchParams(pairs)}` : `#/${path}`;
}

/**
 * For data that changes more slowly than the page refreshes.
 * @template T
 * @param {number} ms
 * @param {() => Promise<T>} load
 */
export function atMostEvery(ms, load) {
  /** @type {{ time: number, value: T } | undefined} */
  let last;
  return async () => {
    if (!last || performance.now() - last.time >= ms) last = { value: await load(), time: performance.now() };
    return last.value;
  };
}
