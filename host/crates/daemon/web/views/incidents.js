// Every incident, the one that fired last first.

import { get } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h, useRef } from "../lib/preact.js";
import { useCursors, useQuery } from "../lib/route.js";
import { CursorPager, Filter, PAGE_SIZE, SearchBox, targetOptions } from "../parts/filters.js";
import { Empty, Heading, List } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { incidentRow } from "../parts/rows.js";
import { Meta } from "../parts/text.js";

/** @import { IncidentState, Severity } from "picket-api" */
/** @import { Option } from "../parts/fields.js" */
/** @typedef {ReturnType<typeof useFilters>} Filters */

const SLOW_POLL_MS = 10_000;

/** @type {Option[]} */
const STATES = [["", "Any state"], ["ongoing", "Not ended"], ["open", "Open"], ["acknowledged", "Acknowledged"], ["silenced", "Silenced"], ["resolved", "Resolved"]];
/** @type {Option[]} */
const SEVERITIES = [["", "Any severity"], ["warning", "Warning or worse"], ["error", "Error or worse"], ["critical", "Critical"]];

/** The daemon refuses a state or a severity that it does not know, and says so. */
function useFilters() {
  const [state] = useQuery("state");
  return {
    q: useQuery("q")[0].trim(),
    target: useQuery("target")[0],
    rule: useQuery("rule")[0],
    min_severity: /** @type {Severity} */ (useQuery("severity")[0]),
    state: state === "ongoing" ? undefined : /** @type {IncidentState} */ (state),
    resolved: state === "ongoing" ? false : undefined,
  };
}

/**
 * Counting a search reads every incident, so no page waits for it, and it is not repeated.
 * @param {{ filters: Filters }} props
 */
function Total({ filters }) {
  const { data, error } = useLoad(() => get("incidents", { query: { ...filters, limit: 0, total: true } }), [], { everyMs: filters.q ? 0 : SLOW_POLL_MS });
  return error ? "They could not be counted" : data ? counted(data.total ?? 0, "incident") : "Counting…";
}

/**
 * The answer says what it is for, since it stays on the page while the next one loads.
 * @param {Filters} filters
 * @param {string[]} cursors
 */
async function loadPage(filters, cursors) {
  const page = await get("incidents", { query: { ...filters, order: "last-seen", cursor: cursors.at(-1), limit: PAGE_SIZE } });
  return { ...page, filters, cursors };
}

/** @param {{ page: Awaited<ReturnType<typeof loadPage>> }} props */
function Results({ page: { incidents, next, filters, cursors } }) {
  const isFiltered = Object.values(filters).some((value) => (value ?? "") !== "");
  const isWhole = !cursors.length && !next;
  const count = isWhole ? counted(incidents.length, "incident") : h(Total, { key: JSON.stringify(filters), filters });
  const empty =
    isFiltered || cursors.length
      ? h(Empty, { icon: "alert", title: "No incident fits", text: "Try other words, or fewer filters." })
      : h(Empty, { icon: "check", title: "No incidents", text: "When a rule finds a failure, it appears here with its cause and what to do." });
  return [
    (isFiltered || incidents.length > 0) &&
      h(
        "div",
        { class: "row" },
        h("p", { class: "grow total", "aria-live": "polite" }, h(Meta, { of: [count, !isWhole && `page ${cursors.length + 1}`] })),
        isFiltered && h("a", { class: "small", href: "#/incidents" }, "Clear the filters"),
      ),
    h("div", { class: "card flush" }, h(List, { items: incidents.map(incidentRow), empty })),
    h(CursorPager, { cursors, next }),
  ];
}

export function Incidents() {
  const { status } = useBoard();
  const filters = useFilters();
  const cursors = useCursors();
  const page = useLoad(() => loadPage(filters, cursors), [JSON.stringify([filters, cursors])], filters.q ? { everyMs: SLOW_POLL_MS } : {});
  // What was once listed stays on offer, so that one filter does not empty the others.
  const seen = useRef({ targets: new Set(), rules: new Set() }).current;
  for (const { target, pack, rule } of page.data?.incidents ?? []) {
    seen.targets.add(target);
    seen.rules.add(`${pack}/${rule}`);
  }
  return [
    h(Heading, { title: "Incidents", about: "Each failure once, however often it repeats. The latest to fire is first." }),
    h(
      "div",
      { class: "filters", role: "search" },
      h(SearchBox, { label: "Search the incidents" }),
      h(Filter, { name: "target", options: targetOptions([...status.targets, ...seen.targets]) }),
      h(Filter, { name: "severity", options: SEVERITIES }),
      h(Filter, { name: "state", options: STATES }),
      h(Filter, { name: "rule", options: targetOptions([...seen.rules].sort(), "Any rule") }),
    ),
    whenLoaded(page, (data) => h(Results, { page: data })),
  ];
}
