// The address, as state: `#/SECTION/ID?QUERY`.

import { Store, useStore } from "./store.js";

/** @typedef {{ hash: string, section: string, id: string | undefined, query: URLSearchParams }} Route */

/**
 * An approval lies over the view that it was opened from. `arrival` is new each time that a link or
 * the history leads to another address, and says where that was scrolled to.
 * @typedef {{ view: Route, approval?: number, arrival: { scroll: number } }} Place
 */

const WANTED = "picket.wanted";
const WANTED_FOR_MS = 15 * 60_000;
const SCROLLS_KEPT = 100;
/** The state of each entry of the history that has been shown. A new entry has none. */
const SEEN = "seen";

/**
 * How far each address was scrolled when it was left, with the latest last.
 * @type {Map<string, number>}
 */
const scrolls = new Map();
let isReturning = false;

export const place = new Store(/** @type {Place} */ ({ view: parse("#/approvals"), arrival: { scroll: 0 } }));

/**
 * @param {string} hash
 * @returns {Route}
 */
function parse(hash) {
  const [path, ...query] = hash.split("?");
  const [, section = "", id] = path.split("/");
  return { hash: hash || "#/", section, id: id || undefined, query: new URLSearchParams(query.join("?")) };
}

export function followAddress() {
  const route = parse(location.hash);
  const left = place.state.view;
  const hasBeenHere = isReturning || history.state === SEEN;
  isReturning = false;
  history.replaceState(SEEN, "");
  if (route.section === "approvals" && /^\d+$/.test(route.id ?? "")) return place.update({ approval: Number(route.id) });
  if (route.hash === left.hash) return place.update({ approval: undefined });

  scrolls.delete(left.hash);
  scrolls.set(left.hash, scrollY);
  if (scrolls.size > SCROLLS_KEPT) scrolls.delete([...scrolls.keys()][0]);
  place.update({ view: route, approval: undefined, arrival: { scroll: hasBeenHere ? (scrolls.get(route.hash) ?? 0) : 0 } });
}

/** @param {string} hash */
function replace(hash) {
  place.update({ view: parse(hash), approval: undefined });
  try {
    history.replaceState(SEEN, "", hash);
  } catch {
    // Safari refuses this many times in a row, as when a key is held in a search box. The page is right even so.
  }
}

/** @param {number} id */
export function openApproval(id) {
  location.hash = `#/approvals/${id}`;
}

export function closeApproval() {
  replace(place.state.view.hash);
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
 * The address of this view, with these values in its query.
 * @param {Record<string, string | number | null>} changes
 */
export function hrefWith(changes) {
  const { section, id, query } = place.state.view;
  return href(id ? `${section}/${id}` : section, { ...Object.fromEntries(query), ...changes });
}

/**
 * One value of the query, which is empty if it is not there. Setting it leads back to a list's first page.
 * @param {string} name
 * @returns {[string, (value: string) => void]}
 */
export function useQuery(name) {
  const { query } = useStore(place).view;
  return [query.get(name) ?? "", (value) => replace(hrefWith({ before: null, after: null, [name]: value }))];
}

/** The id below which a list's page starts. */
export function useBefore() {
  return Number(useQuery("before")[0]) || undefined;
}

/** The cursors that led to a list's page, for a list that is not in the order of its ids. The last is this page's. */
export function useCursors() {
  return useQuery("after")[0].split(" ").filter(Boolean);
}

/**
 * A link's props, which lead to a list as it was left: with its filters, page and scroll position.
 * @param {string} section
 */
export function wayBack(section) {
  const last = [...scrolls.keys()].map(parse).findLast((route) => route.section === section && !route.id);
  return { href: last?.hash ?? `#/${section}`, onClick: () => (isReturning = true) };
}

/** For a sign-in link, which has no route of its own and may open in another tab. */
export function rememberRoute() {
  if (parse(location.hash).section) localStorage.setItem(WANTED, JSON.stringify({ hash: location.hash, time: Date.now() }));
}

/** Puts the remembered route in the address, unless that has one. */
export function recallRoute() {
  const wanted = JSON.parse(localStorage.getItem(WANTED) ?? "null");
  localStorage.removeItem(WANTED);
  if (wanted && !location.hash && Date.now() - wanted.time < WANTED_FOR_MS) history.replaceState(null, "", wanted.hash);
}
