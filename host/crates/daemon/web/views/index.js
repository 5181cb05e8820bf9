import { decoded } from "../lib/names.js";
import { h } from "../lib/preact.js";
import { Empty } from "../parts/layout.js";
import { Account } from "./account.js";
import { ActionPage, Approvals, Audit } from "./actions.js";
import { IncidentPage } from "./incident.js";
import { Incidents } from "./incidents.js";
import { LiveLog } from "./live.js";
import { Overview } from "./overview.js";
import { PackFilePage } from "./pack-file.js";
import { PackPage } from "./pack.js";
import { Packs } from "./packs.js";
import { Processes } from "./processes.js";
import { SettingsFormPage } from "./settings-form.js";
import { Settings } from "./settings.js";
import { TargetPage } from "./target.js";
import { ClusterPage, Clusters } from "./unexplained.js";
import { Users } from "./users.js";

/**
 * A view with an `icon` is in the sidebar, and any other is `under` one that is. The sidebar leaves out a view
 * that `isOfAllTargets` for a user who is limited to some, and one that `isForAdmins` for all but admins of all targets.
 * `ID` is a number, unless the view `isNamed`.
 * @typedef {{
 *   path: string, title: string, Page: (props: { id: number, name: string }) => import("../lib/preact.js").Children,
 *   icon?: import("../parts/icons.js").IconName, under?: string, isOfAllTargets?: boolean, isForAdmins?: boolean, isNamed?: boolean,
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
  { path: "packs/ID", title: "Pack", Page: PackPage, under: "packs", isNamed: true },
  { path: "pack-files/ID", title: "Edit", Page: PackFilePage, under: "packs", isNamed: true },
  { path: "audit", title: "Audit", Page: Audit, icon: "list" },
  { path: "actions/ID", title: "Action", Page: ActionPage, under: "audit" },
  { path: "settings", title: "Settings", Page: Settings, icon: "sliders", isForAdmins: true },
  { path: "settings/ID", title: "Settings of", Page: SettingsFormPage, under: "settings", isNamed: true },
  { path: "users", title: "Users", Page: Users, icon: "people", isForAdmins: true },
  { path: "account", title: "Your password", Page: Account },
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
  return view ? { under: view.path, ...view, title: id ? `${view.title} ${decoded(id)}` : view.title } : { title: "Not found", Page: NotFound };
}
