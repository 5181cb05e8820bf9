// Signs in, routes, and keeps the current view fresh.

import { acceptInvitation, ApiError, get, invitee, isSignedIn, messageOf, session, signIn, signInAs, takeSecret } from "./lib/api.js";
import { el, patch } from "./lib/dom.js";
import { currentRoute, page, recallRoute, rememberRoute } from "./lib/page.js";
import { closeApproval, openApproval } from "./parts/approval.js";
import { forgetChat } from "./parts/chat.js";
import { shell } from "./parts/shell.js";
import { invitationForm, signInForm } from "./parts/sign-in.js";
import { empty } from "./parts/widgets.js";
import { viewOf } from "./views/index.js";

/** @import { Board, Route, View } from "./lib/page.js" */
/** @import { Identity } from "./lib/shapes.js" */

const SPENT_INVITATION = "That invitation has been used, or is too old. If you have chosen a password, sign in with it. If not, ask for a new link.";
const REFRESH_MS = 2000;
/** A hidden tab only keeps the count in its title right. */
const HIDDEN_REFRESH_MS = 15_000;

const root = /** @type {HTMLElement} */ (document.getElementById("app"));

/** @type {{ hash: string, route: Route, view: View<any>, data?: { value: unknown }, error?: string } | undefined} */
let current;
/** @type {Board | undefined} */
let board;
/** Why the daemon cannot be heard. */
let outage = "";
let signInProblem = "";
/** @type {{ secret: string, who: Identity } | undefined} */
let invitation;
let latestRefresh = 0;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

function content() {
  const back = el("a", { class: "button", href: "#/" }, "Go to the overview");
  if (current?.data && board) return current.view.render(current.data.value, board);
  if (current?.error) return empty("alert", "This cannot be shown", current.error, back);
  return el("p", { class: "loading muted" }, "Loading…");
}

function draw() {
  if (!current) {
    document.title = "Sign in · Picket";
    return patch(root, invitation ? invitationForm(invitation.who, signInProblem, accept) : signInForm(signInProblem, enter, enterAs));
  }
  const waiting = board?.approvals.length;
  document.title = `${waiting ? `(${waiting}) ` : ""}${current.view.title} · Picket`;
  const { section, id } = current.route;
  const problem = outage || (current.data && current.error) || signInProblem;
  patch(root, shell(section, board, problem, el("div", { class: "view", key: `${section}/${id}` }, content())));
  current.view.drawn?.();
}

async function refresh() {
  clearTimeout(timer);
  const [turn, shown] = [++latestRefresh, current];
  if (!shown) return;
  const [common, own] = await Promise.allSettled([
    Promise.all([get("status"), get("approvals"), get("me")]),
    document.hidden && shown.data ? shown.data.value : shown.view.load(),
  ]);
  if (turn !== latestRefresh) return;
  timer = setTimeout(refresh, document.hidden ? HIDDEN_REFRESH_MS : REFRESH_MS);

  if (common.status === "fulfilled") board = { status: common.value[0], approvals: common.value[1].approvals, me: common.value[2] };
  outage = common.status === "rejected" ? messageOf(common.reason) : "";
  if (own.status === "fulfilled") shown.data = { value: own.value };
  shown.error = own.status === "rejected" ? messageOf(own.reason) : undefined;
  draw();
}

/**
 * @param {string} hash
 * @param {Route} route
 */
function show(hash, route) {
  if (current?.hash === hash) return;
  const before = current?.route;
  current?.view.close?.();
  current = { hash, route, view: viewOf(route) };
  // A change of filter leaves the old rows, and the focus, until the new ones are here.
  if (before?.section !== route.section || before.id !== route.id) {
    draw();
    scrollTo(0, 0);
    if (before) document.querySelector("main")?.focus({ preventScroll: true });
  }
  refresh();
}

function leave() {
  current?.view.close?.();
  current = board = undefined;
  latestRefresh++;
  forgetChat();
  rememberRoute();
  draw();
  if (!root.querySelector("form:focus-within")) /** @type {HTMLElement | null} */ (root.querySelector("input:not([readonly])"))?.focus();
}

/**
 * @param {() => Promise<void>} attempt
 * @param {string} refusal What to say if the daemon does not know the credential.
 */
async function tryToEnter(attempt, refusal) {
  try {
    signInProblem = "";
    await attempt();
  } catch (error) {
    const isRefused = error instanceof ApiError && error.status === 401;
    const why = messageOf(error);
    signInProblem = isRefused ? refusal : why.charAt(0).toUpperCase() + why.slice(1);
    if (isRefused) invitation = undefined;
    navigate();
  }
}

/** @param {string} secret */
function enter(secret) {
  return tryToEnter(() => signIn(secret), "That link or token was not accepted. A link works once, within 15 minutes.");
}

/**
 * @param {string} name
 * @param {string} password
 */
function enterAs(name, password) {
  return tryToEnter(() => signInAs(name, password), "The name or the password is wrong.");
}

/** @param {string} secret */
function openInvitation(secret) {
  return tryToEnter(async () => {
    invitation = { secret, who: await invitee(secret) };
    navigate();
  }, SPENT_INVITATION);
}

/**
 * @param {string} password
 * @param {string} repeated
 */
function accept(password, repeated) {
  return tryToEnter(async () => {
    if (password !== repeated) throw new Error("The two passwords differ.");
    await acceptInvitation(invitation?.secret ?? "", password);
  }, SPENT_INVITATION);
}

function navigate() {
  const ticket = takeSecret("ticket");
  if (ticket) {
    recallRoute();
    return void enter(ticket);
  }
  const secret = takeSecret("invitation");
  if (secret) return void openInvitation(secret);
  closeApproval();
  if (invitation || !isSignedIn()) return leave();

  signInProblem = "";
  const route = currentRoute();
  if (route.section !== "approvals" || !route.id) return show(location.hash, route);
  // The modal lies over the view that it was opened from.
  if (!current) show("#/approvals", { ...route, id: undefined });
  openApproval(route.id, () => history.replaceState(null, "", current?.hash || "#/"));
}

page.addEventListener("redraw", draw);
page.addEventListener("refresh", refresh);
session.addEventListener("change", () => {
  invitation = undefined;
  navigate();
});
session.addEventListener("unended", (event) => {
  const why = /** @type {CustomEvent<string>} */ (event).detail;
  signInProblem = `This browser has forgotten its last session, but a copy of it may still work. ${why}`;
  draw();
});
addEventListener("hashchange", navigate);
document.addEventListener("visibilitychange", refresh);
navigate();
