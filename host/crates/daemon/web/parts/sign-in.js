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
import { NewPassword, NotPrivate } from "./password.js";
import { Problem, Prose } from "./text.js";

/** @import { Invitation } from "../lib/entrance.js" */
/** @import { Children } from "../lib/preact.js" */

const IS_LOCAL = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(location.hostname);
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
  const [choice, setChoice] = useState({ password: "", repeated: "" });
  async function run() {
    if (choice.password !== choice.repeated) throw new Error("The two passwords differ.");
    await acceptInvitation(invitation, choice.password);
  }
  const form = h(
    ActionForm,
    { change: "session.invitation", label: "Save and sign in", run },
    h("p", { class: "muted" }, `You are invited as ${ROLES[role]} on ${targets?.join(", ") ?? "all targets"}.`),
    h(TextField, { name: "name", label: "Name", value: name, onChange: () => {}, input: { readOnly: true, autocomplete: "username" } }),
    h(NewPassword, { choice, onChange: setChoice }),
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
