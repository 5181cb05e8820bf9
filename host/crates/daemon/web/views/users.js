// Who may sign in, and what each may do.

import { get, post, remove } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { signOut } from "../lib/entrance.js";
import { counted, moment } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h, useState } from "../lib/preact.js";
import { actionButton, ActionForm } from "../parts/actions.js";
import { ChangeButton } from "../parts/buttons.js";
import { Entry } from "../parts/entry.js";
import { TextField } from "../parts/fields.js";
import { Empty, Heading, List, Panel } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { Badge, Meta, Prose } from "../parts/text.js";
import { toast } from "../parts/toasts.js";
import { InvitationDialog } from "../settings/invitation.js";
import { checked, RightsFields } from "../settings/rights.js";

/** @import { Invitation, User } from "picket-api" */
/** @import { Rights } from "../settings/rights.js" */
/** @typedef {(invitation: Invitation) => void} OnInvited */

/** @param {User} user */
function reachOf({ targets }) {
  return targets?.join(", ") ?? "all targets";
}

/** @param {User} user */
function standingOf({ has_password, invited_until, sessions }) {
  if (has_password) return sessions ? `signed in on ${counted(sessions, "browser")}` : "not signed in";
  return invited_until ? `invited until ${moment(invited_until)}` : "has no password, and no invitation that works";
}

/** @param {{ user: User, onDone: () => void }} props */
function RightsForm({ user, onDone }) {
  const [rights, onChange] = useState(/** @type {Rights} */ ({ role: user.role, targets: user.targets }));
  async function run() {
    const saved = await post("users/{id}/rights", { path: { id: user.name }, body: checked(rights) });
    toast({ text: `${saved.name} now has the role ${saved.role} on ${reachOf(saved)}.` });
    onDone();
  }
  const beside = h("button", { type: "button", onClick: onDone }, "Cancel");
  return h("div", { class: "inset" }, h(ActionForm, { change: "user.rights", label: "Save rights", run, beside }, h(RightsFields, { rights, onChange })));
}

/** @param {{ user: User, mayChange: boolean, onInvited: OnInvited }} props */
function UserRow({ user, mayChange, onInvited }) {
  const { name, role, has_token } = user;
  const isMe = useBoard().me.name === name;
  const [isEditing, setEditing] = useState(false);
  const path = { id: name };
  const invite = actionButton({
    change: "user.invite",
    label: "Invite again",
    confirm: { title: `Invite ${name} again?`, text: "Their password, sessions and last invitation stop working, and you get a new link for them." },
    run: () => post("users/{id}/invitation", { path }).then(onInvited),
  });
  const controls = [
    h("button", { key: "rights", "aria-expanded": isEditing, onClick: () => setEditing(!isEditing) }, "Change rights"),
    // One's own session would end before the new link could be copied.
    !isMe && invite,
    actionButton({
      change: "user.remove",
      label: "Remove",
      style: "danger",
      confirm: { title: `Remove ${name}?`, text: isMe ? "That is you. You will be signed out, and cannot sign in again." : "Their sessions and their token stop working at once." },
      run: () => remove("users/{id}", { path }),
      report: () => ({ text: `Removed ${name}.` }),
    }),
  ];
  const title = h("span", { class: "row" }, name, h(Badge, { word: role, tone: role === "viewer" ? "idle" : "info" }), isMe && h(Badge, { word: "you", tone: "accent" }));
  const detail = h(Meta, { of: [reachOf(user), standingOf(user), has_token && "has a token"] });
  return h(Entry, { title, detail, end: mayChange && controls }, mayChange && isEditing && h(RightsForm, { user, onDone: () => setEditing(false) }));
}

/** @param {{ onInvited: OnInvited }} props */
function NewUser({ onInvited }) {
  const [name, setName] = useState("");
  const [rights, onChange] = useState(/** @type {Rights} */ ({ role: "viewer", targets: null }));
  async function run() {
    onInvited(await post("users", { body: { name: name.trim(), ...checked(rights) } }));
    setName("");
  }
  const nameField = h(TextField, { name: "name", label: "Name", hint: "They sign in with it.", value: name, onChange: setName, input: { required: true } });
  return h(Panel, { title: "Add a user" }, h(ActionForm, { change: "user.add", label: "Add and invite", run }, nameField, h(RightsFields, { rights, onChange })));
}

function SignInFirst() {
  const how = useBoard().me.name === "operator" ? " Run `picket dashboard` for a new link." : "";
  const text = `Users can be changed only in the first 10 minutes after signing in.${how}`;
  const again = h(ChangeButton, { change: "session.renew", style: "primary", onPress: signOut }, "Sign in again");
  return h("p", { class: "note info row" }, h("span", { class: "advice" }, h(Prose, { text })), again);
}

export function Users() {
  const load = useLoad(() => get("users"), []);
  const [invitation, onInvited] = useState(/** @type {Invitation | undefined} */ (undefined));
  const empty = h(Empty, { icon: "people", title: "Nobody else can sign in", text: "Add your staff, so that they can see incidents and approve fixes from their phones." });
  return [
    h(Heading, { title: "Users", about: "Who may sign in, and what each may do." }),
    whenLoaded(load, ({ users, needs_sign_in }) => {
      const items = users.map((user) => h(UserRow, { key: user.name, user, mayChange: !needs_sign_in, onInvited }));
      const team = h(Panel, { title: "Team" }, h(List, { items, empty }));
      return needs_sign_in ? [h(SignInFirst), team] : h("div", { class: "columns" }, h("div", { class: "stack" }, team), h("div", { class: "stack" }, h(NewUser, { onInvited })));
    }),
    invitation && h(InvitationDialog, { invitation, onClose: () => onInvited(undefined) }),
  ];
}
