// The forms by which people come in.

import { acceptInvitation, entrance, signIn, signInAs, signOut } from "../lib/entrance.js";
import { sentence } from "../lib/format.js";
import { h, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { session } from "../lib/session.js";
import { useStore } from "../lib/store.js";
import { ActionForm } from "./actions.js";
import { ChangeButton } from "./buttons.js";
import { TextField } from "./fields.js";
import { Brand } from "./layout.js";
import { Problem, Prose } from "./text.js";

/** @import { Invitation } from "../lib/entrance.js" */
/** @import { Children } from "../lib/preact.js" */

const IS_LOCAL = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(location.hostname);
const SHORTEST_PASSWORD = 12;
const ROLES = { viewer: "a viewer", staff: "staff", admin: "an admin" };

/** @param {{ title: string, children?: Children }} props */
function Gate({ title, children }) {
  const { problem } = useStore(entrance);
  const card = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => {
    document.title = `${title} · Picket`;
    /** @type {HTMLElement | null | undefined} */ (card.current?.querySelector("input:not([readonly])"))?.focus();
  }, [title]);
  return h("main", { class: "gate" }, h(Brand), h("div", { ref: card, class: "card stack" }, h("h1", {}, title), h(Problem, { text: problem }), children));
}

/** The daemon would refuse the password, but by then it would have crossed the network. */
function NotPrivate() {
  return h("p", { class: "note warn" }, "This address is plain HTTP, where others could read a password. Ask whoever runs Picket for an https address.");
}

function OperatorForm() {
  const [secret, setSecret] = useState("");
  function run() {
    entrance.update({ problem: "" });
    // Through a tunnel the link has the wrong address, but its ticket is good.
    return signIn(secret.trim().replace(/^.*#ticket=/, ""));
  }
  return h(
    ActionForm,
    { change: "session.token", label: "Sign in", run },
    h("p", { class: "muted" }, "Run this where the daemon runs, and open the link that it prints."),
    h("pre", {}, IS_LOCAL ? "picket dashboard" : "picket dashboard --public"),
    h(TextField, {
      name: "secret",
      label: "Or paste the link, or your token",
      hint: "The token is in the file `token`, in Picket's state folder.",
      value: secret,
      onChange: setSecret,
      isSecret: true,
      input: { required: true, pattern: "\\s*[!-~]+\\s*" },
    }),
  );
}

function UserForm() {
  const [name, setName] = useState("");
  const [password, setPassword] = useState("");
  if (!isSecureContext) return h(NotPrivate);
  return h(
    ActionForm,
    { change: "session.password", label: "Sign in with password", run: () => signInAs(name, password) },
    h(TextField, { name: "name", label: "Name", value: name, onChange: setName, input: { required: true, autocomplete: "username" } }),
    h(TextField, {
      name: "password",
      label: "Password",
      hint: "Forgotten? Ask an admin for a new invitation.",
      value: password,
      onChange: setPassword,
      isSecret: true,
      input: { required: true, autocomplete: "current-password" },
    }),
  );
}

export function SignIn() {
  const { ending } = useStore(session);
  return h(
    Gate,
    { title: "Sign in" },
    ending && h("p", { class: "note info", role: "status" }, h(Prose, { text: sentence(ending) })),
    h(IS_LOCAL ? OperatorForm : UserForm),
    h("details", {}, h("summary", {}, IS_LOCAL ? "I have a name and a password" : "I run this Picket"), h(IS_LOCAL ? UserForm : OperatorForm)),
  );
}

/** @param {{ invitation: Invitation }} props */
export function ChoosePassword({ invitation }) {
  const { name, role, targets } = invitation.who;
  const [password, setPassword] = useState("");
  const [repeated, setRepeated] = useState("");
  async function run() {
    if (password !== repeated) throw new Error("The two passwords differ.");
    await acceptInvitation(invitation, password);
  }
  const secret = { isSecret: true, input: { required: true, autocomplete: "new-password", minLength: SHORTEST_PASSWORD } };
  const hint = `${SHORTEST_PASSWORD} characters or more. A few unrelated words will do.`;
  const form = h(
    ActionForm,
    { change: "session.invitation", label: "Save and sign in", run },
    h("p", { class: "muted" }, `You are invited as ${ROLES[role]} on ${targets?.join(", ") ?? "all targets"}.`),
    h(TextField, { name: "name", label: "Name", value: name, onChange: () => {}, input: { readOnly: true, autocomplete: "username" } }),
    h(TextField, { ...secret, name: "password", label: "New password", hint, value: password, onChange: setPassword }),
    h(TextField, { ...secret, name: "repeated", label: "The same again", value: repeated, onChange: setRepeated }),
  );
  return h(Gate, { title: "Choose a password" }, isSecureContext ? form : h(NotPrivate));
}

/** Signing out keeps the address, so signing in leads back to the same page. */
export function SignInAgain() {
  return [
    h("span", { class: "grow" }, "After 12 hours, or a restart of Picket, a session can only read."),
    h(ChangeButton, { change: "session.renew", style: "primary", onPress: signOut }, "Sign in again"),
  ];
}
