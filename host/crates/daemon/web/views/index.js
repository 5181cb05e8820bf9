import { el } from "../lib/dom.js";
import { empty } from "../parts/widgets.js";
import { actionView, approvalsView, auditView } from "./actions.js";
import { incidentsView, incidentView } from "./incidents.js";
import { liveView } from "./live.js";
import { overview } from "./overview.js";
import { packsView } from "./packs.js";
import { processesView } from "./processes.js";
import { clustersView, clusterView } from "./unexplained.js";

/** @import { Route, View } from "../lib/page.js" */

/** @type {Record<string, (route: Route) => View<any>>} */
const VIEWS = {
  "/": overview,
  "/live": liveView,
  "/incidents": incidentsView,
  "/incidents/ID": incidentView,
  "/approvals": approvalsView,
  "/unexplained": clustersView,
  "/unexplained/ID": clusterView,
  "/processes": processesView,
  "/packs": packsView,
  "/audit": auditView,
  "/actions/ID": actionView,
};

/** @returns {View<void>} */
function notFound() {
  const back = () => el("a", { class: "button", href: "#/" }, "Go to the overview");
  return { title: "Not found", load: async () => {}, render: () => empty("question", "There is no such page", "Check the address.", back()) };
}

/** @param {Route} route */
export function viewOf(route) {
  if (route.id && !/^\d+$/.test(route.id)) return notFound();
  return (VIEWS[`/${route.section}${route.id ? "/ID" : ""}`] ?? notFound)(route);
}
