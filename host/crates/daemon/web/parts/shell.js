// What surrounds every view.

import { signOut } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { hasRole, hasRoleEverywhere } from "../lib/rights.js";
import { chatButton, chatPane } from "./chat.js";
import { icon } from "./icons.js";
import { signInAgain } from "./sign-in.js";
import { brand } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Board } from "../lib/page.js" */
/** @import { Icon } from "./icons.js" */

/** @type {[section: string, name: string, picture: Icon][]} */
const SECTIONS = [
  ["", "Overview", "overview"],
  ["live", "Live log", "live"],
  ["incidents", "Incidents", "alert"],
  ["approvals", "Approvals", "shield"],
  ["unexplained", "Unexplained", "question"],
  ["processes", "Processes", "terminal"],
  ["packs", "Packs", "box"],
  ["audit", "Audit", "list"],
];
const OF_NO_TARGET = ["unexplained", "processes", "packs"];

function switchTheme() {
  const { dataset } = document.documentElement;
  const isLight = dataset.theme ? dataset.theme === "light" : matchMedia("(prefers-color-scheme: light)").matches;
  dataset.theme = isLight ? "dark" : "light";
  localStorage.setItem("picket.theme", dataset.theme);
}

/**
 * @param {Icon} picture
 * @param {string} name
 * @param {() => void} onclick
 */
function tool(picture, name, onclick) {
  return el("button", { class: "quiet", title: name, onclick }, icon(picture), el("span", {}, name));
}

/**
 * @param {string} here
 * @param {number} waiting
 * @param {boolean} isLimited
 */
function navigation(here, waiting, isLimited) {
  const links = SECTIONS.filter(([section]) => !isLimited || !OF_NO_TARGET.includes(section)).map(([section, name, picture]) => {
    const isHere = section === (here === "actions" ? "audit" : here);
    const count = section === "approvals" && waiting > 0 && el("span", { class: "count" }, waiting);
    return el("a", { href: `#/${section}`, "aria-current": isHere && "page" }, icon(picture), el("span", {}, name), count);
  });
  return el("nav", { "aria-label": "Views" }, links);
}

/** @param {Board["status"] | undefined} status */
function pulse(status) {
  const unread = status?.sources.filter(({ state }) => state === "waiting" || state === "failing").length;
  if (unread) return ["warn", `${counted(unread, "log")} not read`];
  return status?.ready ? ["good", "Watching"] : ["info", "Starting"];
}

/**
 * @param {string} section
 * @param {Board | undefined} board
 * @param {string} problem Why what is shown may be out of date.
 * @param {Child} view
 */
export function shell(section, board, problem, view) {
  const [status, waiting] = [board?.status, board?.approvals.length ?? 0];
  const [tone, state] = problem ? ["bad", "Offline"] : pulse(status);
  const me = board?.me;
  const mayAsk = me && hasRoleEverywhere(me, "staff");
  const side = el(
    "header",
    { class: "side" },
    brand(),
    navigation(section, waiting, Boolean(me?.targets)),
    el("div", { class: "tools" }, mayAsk && chatButton(), tool("theme", "Switch theme", switchTheme), tool("leave", "Sign out", signOut)),
    me && me.name !== "operator" && el("p", { key: "me", class: "me small muted" }, `${me.name}, ${me.role}`),
    el("p", { class: `pulse ${tone}` }, el("span", { class: "dot" }), state, el("span", { class: "muted" }, status?.version)),
  );
  const main = el(
    "main",
    { tabindex: -1, class: problem && "stale" },
    el(
      "div",
      { class: "notices", key: "notices" },
      status?.banner && el("p", { key: "banner", class: "banner" }, status.banner),
      me?.read_only && hasRole(me, "staff") && el("p", { key: "read-only", class: "note info row" }, signInAgain()),
      problem && el("p", { key: "problem", class: "note bad", role: "alert" }, `${problem} What you see may be out of date. Trying again…`),
    ),
    view,
  );
  const skip = el("button", { class: "skip", onclick: () => document.querySelector("main")?.focus() }, "Skip to the content");
  const news = el("p", { class: "offscreen", "aria-live": "polite" }, waiting > 0 && `Approvals waiting: ${waiting}`);
  return el("div", { class: "shell", key: "shell" }, skip, side, main, status && mayAsk && chatPane(status), news);
}
