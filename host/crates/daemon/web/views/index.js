import { h } from "../lib/preact.js";
import { Empty } from "../parts/layout.js";
import { ActionPage, Approvals, Audit } from "./actions.js";
import { IncidentPage } from "./incident.js";
import { Incidents } from "./incidents.js";
import { LiveLog } from "./live.js";
import { Overview } from "./overview.js";
import { Packs } from "./packs.js";
import { Processes } from "./processes.js";
import { TargetPage } from "./target.js";
import { ClusterPage, Clusters } from "./unexplained.js";

/**
 * A view with an `icon` is in the sidebar, and any other is `under` one that is. The sidebar leaves out a view
 * that `isOfAllTargets` for a user who is limited to some. `ID` is a number, unless the view `isNamed`.
 * @typedef {{
 *   path: string, title: string, Page: (props: { id: number, name: string }) => import("../lib/preact.js").Children,
 *   icon?: import("../parts/icons.js").IconName, under?: string, isOfAllTargets?: boolean, isNamed?: boolean,
 * }} View
 */

/** @type {View[]} */
export const VIEWS = [
  { path: "", title: "Overview", Page: Overview, icon: "overview" },
  { path: "targets/ID", title: "Target", Page: TargetPage, under: "", isNamed: true },
  { path: "live", title: "Live log", Page: LiveLog, icon: "live" },
  { path: "incidents", title: "Incidents", Page: Incidents, icon: "alert" },
  { path: "incidents/ID", title: "Incident", Page: IncidentPage, under: "incidents" },
  { path: "approvals", title: "Approvals", Page: Approvals, icon: "shield" },
  { path: "unexplained", title: "Unexplained", Page: Clusters, icon: "question", isOfAllTargets: true },
  { path: "unexplained/ID", title: "Cluster", Page: ClusterPage, under: "unexplained" },
  { path: "processes", title: "Processes", Page: Processes, icon: "terminal", isOfAllTargets: true },
  { path: "packs", title: "Packs", Page: Packs, icon: "box", isOfAllTargets: true },
  { path: "audit", title: "Audit", Page: Audit, icon: "list" },
  { path: "actions/ID", title: "Action", Page: ActionPage, under: "audit" },
];

function NotFound() {
  return h(Empty, { icon: "question", title: "There is no such page", text: "Check the address." }, h("a", { class: "button", href: "#/" }, "Go to the overview"));
}

/**
 * @param {import("../lib/route.js").Route} route
 * @returns {Omit<View, "path">}
 */
export function viewOf({ section, id }) {
  const view = VIEWS.find(({ path, isNamed }) => (id ? path === `${section}/ID` && (isNamed || /^\d+$/.test(id)) : path === section));
  return view ? { under: view.path, ...view, title: id ? `${view.title} ${id}` : view.title } : { title: "Not found", Page: NotFound };
}
