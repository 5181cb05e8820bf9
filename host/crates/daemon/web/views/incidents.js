import { get } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { useLoad } from "../lib/load.js";
import { h } from "../lib/preact.js";
import { useBefore, useQuery } from "../lib/route.js";
import { Filter, PAGE_SIZE, Pager, SearchBox, targetOptions } from "../parts/filters.js";
import { Empty, Heading, List } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { incidentRow } from "../parts/rows.js";

/** @type {import("../parts/fields.js").Option[]} */
const STATES = [["", "Any state"], ["open", "Open"], ["acknowledged", "Acknowledged"], ["silenced", "Silenced"], ["resolved", "Resolved"]];

export function Incidents() {
  const { status } = useBoard();
  const [target] = useQuery("target");
  // The daemon refuses a state that it does not know, and says so.
  const state = /** @type {import("picket-api").IncidentState} */ (useQuery("state")[0]);
  const [q] = useQuery("q");
  const before = useBefore();
  const page = useLoad(() => get("incidents", { query: { target, state, q: q.trim(), before, limit: PAGE_SIZE } }), [target, state, q, before]);
  const listed = page.data?.incidents.map((incident) => incident.target) ?? [];
  const empty =
    target || state || q || before
      ? h(Empty, { icon: "alert", title: "No incident fits", text: "Try other words, or another target or state." })
      : h(Empty, { icon: "check", title: "No incidents", text: "When a rule finds a failure, it appears here with its cause and what to do." });
  return [
    h(
      Heading,
      { title: "Incidents", about: "Each failure once, however often it repeats." },
      h(SearchBox, { label: "Search the incidents" }),
      h(Filter, { name: "target", options: targetOptions([...status.targets, ...listed]) }),
      h(Filter, { name: "state", options: STATES }),
    ),
    whenLoaded(page, ({ incidents }) => [
      h("div", { class: "card flush" }, h(List, { items: incidents.map(incidentRow), empty })),
      h(Pager, { shown: incidents }),
    ]),
  ];
}
