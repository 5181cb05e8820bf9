// The way to each view, the tools, and whether Picket is watching. On a phone it is a top bar.

import { BoardContext } from "../lib/board.js";
import { signOut } from "../lib/entrance.js";
import { counted } from "../lib/format.js";
import { h, useContext } from "../lib/preact.js";
import { hasRoleEverywhere } from "../lib/rights.js";
import { VIEWS } from "../views/index.js";
import { ChangeButton } from "./buttons.js";
import { Icon } from "./icons.js";
import { Brand } from "./layout.js";

/** @import { Status } from "picket-api" */
/** @import { Children } from "../lib/preact.js" */

function switchTheme() {
  const { dataset } = document.documentElement;
  const isLight = dataset.theme ? dataset.theme === "light" : matchMedia("(prefers-color-scheme: light)").matches;
  dataset.theme = isLight ? "dark" : "light";
  localStorage.setItem("picket.theme", dataset.theme);
}

/** @param {{ here: string | undefined }} props */
function Navigation({ here }) {
  const board = useContext(BoardContext);
  const waiting = board?.approvals.length ?? 0;
  const isAdmin = board && hasRoleEverywhere(board.me, "admin");
  const links = VIEWS.map(({ path, title, icon, isOfAllTargets, isForAdmins }) => {
    if (!icon || (isOfAllTargets && board?.me.targets) || (isForAdmins && !isAdmin)) return null;
    const count = path === "approvals" && waiting > 0 && h("span", { class: "count" }, waiting);
    return h("a", { key: path, href: `#/${path}`, "aria-current": path === here ? "page" : undefined }, h(Icon, { name: icon }), h("span", {}, title), count);
  });
  return h("nav", { "aria-label": "Views" }, links);
}

/** @param {Status | undefined} status */
function pulseOf(status) {
  if (!status) return ["info", "Connecting"];
  const unread = status.sources.filter(({ state }) => state === "waiting" || state === "failing").length;
  if (unread) return ["warn", `${counted(unread, "log")} not read`];
  return status.ready ? ["good", "Watching"] : ["info", "Starting"];
}

/** @param {{ here: string | undefined, isOffline: boolean, children?: Children }} props Its children are more tools. */
export function Sidebar({ here, isOffline, children }) {
  const { status, me } = useContext(BoardContext) ?? {};
  const [tone, state] = isOffline ? ["bad", "Offline"] : pulseOf(status);
  const isUser = me && me.name !== "operator";
  return h(
    "header",
    { class: "side" },
    h(Brand),
    h(Navigation, { here }),
    h(
      "div",
      { class: "tools" },
      children,
      h("button", { class: "quiet", title: "Switch theme", onClick: switchTheme }, h(Icon, { name: "theme" }), h("span", {}, "Switch theme")),
      isUser && h("a", { class: "button quiet", href: "#/account", title: "Your password" }, h(Icon, { name: "key" }), h("span", {}, "Your password")),
      h(ChangeButton, { change: "session.end", style: "quiet", title: "Sign out", onPress: signOut }, h(Icon, { name: "leave" }), h("span", {}, "Sign out")),
    ),
    isUser && h("p", { class: "me small muted" }, `${me.name}, ${me.role}`),
    h("p", { class: `pulse ${tone}` }, h("span", { class: "dot" }), state, h("span", { class: "muted" }, status?.version)),
  );
}
