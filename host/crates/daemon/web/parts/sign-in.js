// The ways in: the operator's link or token, a user's password, and an invitation.

import { signOut } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { brand, prose } from "./widgets.js";

/** @import { Child, Props } from "../lib/dom.js" */
/** @import { Identity } from "../lib/shapes.js" */

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const SHORTEST_PASSWORD = 12;
const NAME = { name: "name", autocomplete: "username", autocapitalize: "none", spellcheck: "false" };

/**
 * @param {string} key
 * @param {(value: (name: string) => string) => unknown} submit
 * @param {Child[]} children
 */
function form(key, submit, ...children) {
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  function onsubmit(event) {
    event.preventDefault();
    const values = new FormData(event.target);
    submit((name) => String(values.get(name)));
  }
  return el("form", { key, class: "stack", onsubmit }, children);
}

/**
 * @param {string} label
 * @param {Props} input
 * @param {Child} [hint]
 */
function field(label, input, hint) {
  return el("label", { class: "field" }, label, el("input", { required: true, ...input }), hint && el("small", {}, hint));
}

/**
 * @param {string} title
 * @param {string} problem
 * @param {Child[]} children
 */
function gate(title, problem, ...children) {
  const alert = problem && el("p", { key: "problem", class: "note bad", role: "alert" }, problem);
  return el("main", { class: "gate" }, brand(), el("div", { class: "card stack" }, el("h1", {}, title), alert, children));
}

/** The daemon would refuse the password, but by then it would have crossed the network. */
function notPrivate() {
  return el("p", { class: "note warn" }, "This address is plain HTTP, where others could read a password. Ask whoever runs Picket for an https address.");
}

/**
 * @param {string} problem
 * @param {(secret: string) => unknown} withSecret
 * @param {(name: string, password: string) => unknown} withPassword
 */
export function signInForm(problem, withSecret, withPassword) {
  const isLocal = LOOPBACK.test(location.hostname);
  const secret = { name: "secret", type: "password", autocomplete: "off", pattern: "\\s*[!-~]+\\s*" };
  const operator = form(
    "operator",
    // Through a tunnel the link has the wrong address, but its ticket is good.
    (value) => withSecret(value("secret").trim().replace(/^.*#ticket=/, "")),
    el("p", { class: "muted" }, "Run this where the daemon runs, and open the link that it prints."),
    el("pre", {}, isLocal ? "picket dashboard" : "picket dashboard --public"),
    field("Or paste the link, or your token", secret, prose("The token is in the file `token`, in Picket's state folder.")),
    el("button", { class: "primary" }, "Sign in"),
  );
  const user = form(
    "user",
    (value) => withPassword(value("name"), value("password")),
    field("Name", NAME),
    field("Password", { name: "password", type: "password", autocomplete: "current-password" }, "Forgotten? Ask an admin for a new invitation."),
    el("button", { class: "primary" }, "Sign in with password"),
  );
  const users = isSecureContext ? user : notPrivate();
  const other = el("details", {}, el("summary", {}, isLocal ? "I have a name and a password" : "I run this Picket"), isLocal ? users : operator);
  return gate("Sign in", problem, isLocal ? operator : users, other);
}

/**
 * @param {Identity} invitee
 * @param {string} problem
 * @param {(password: string, repeated: string) => unknown} accept
 */
export function invitationForm({ name, role, targets }, problem, accept) {
  const password = { type: "password", autocomplete: "new-password", minlength: SHORTEST_PASSWORD };
  const roles = { viewer: "a viewer", staff: "staff", admin: "an admin" };
  const choice = form(
    "invitation",
    (value) => accept(value("password"), value("repeated")),
    el("p", { class: "muted" }, `You are invited as ${roles[role]} on ${targets?.join(", ") ?? "all targets"}.`),
    field("Name", { ...NAME, value: name, readonly: true }),
    field("New password", { ...password, name: "password" }, `${SHORTEST_PASSWORD} characters or more. A few unrelated words will do.`),
    field("The same again", { ...password, name: "repeated" }),
    el("button", { class: "primary" }, "Save and sign in"),
  );
  return gate("Choose a password", problem, isSecureContext ? choice : notPrivate());
}

/** Signing out keeps the address, so signing in leads back to the same page. */
export function signInAgain() {
  return [
    el("span", { class: "grow" }, "After 12 hours, or a restart of Picket, a session can only read."),
    el("button", { key: "again", class: "primary", onclick: signOut }, "Sign in again"),
  ];
}
