// Changing one's own password.

import { post } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted } from "../lib/format.js";
import { h, useState } from "../lib/preact.js";
import { ActionForm } from "../parts/actions.js";
import { TextField } from "../parts/fields.js";
import { Empty, Heading } from "../parts/layout.js";
import { NewPassword, NotPrivate } from "../parts/password.js";
import { toast } from "../parts/toasts.js";

/** @param {{ name: string }} props */
function PasswordForm({ name }) {
  const [old, setOld] = useState("");
  const [choice, setChoice] = useState({ password: "", repeated: "" });
  async function run() {
    if (choice.password !== choice.repeated) throw new Error("The two passwords differ.");
    const { sessions_ended } = await post("password", { body: { old: old.normalize(), new: choice.password.normalize() } });
    setOld("");
    setChoice({ password: "", repeated: "" });
    toast({ text: `Your password is changed.${sessions_ended ? ` That ended ${counted(sessions_ended, "other session")}.` : ""}` });
  }
  return h(
    ActionForm,
    { change: "password.change", label: "Change password", run },
    h(TextField, { name: "name", label: "Name", value: name, onChange: () => {}, input: { readOnly: true, autocomplete: "username" } }),
    h(TextField, { name: "old", label: "Current password", value: old, onChange: setOld, isSecret: true, input: { required: true, autocomplete: "current-password" } }),
    h(NewPassword, { choice, onChange: setChoice }),
  );
}

export function Account() {
  const { name } = useBoard().me;
  if (name === "operator") return h(Empty, { icon: "key", title: "The operator has no password", text: "You sign in by the link that `picket dashboard` prints." });
  return [
    h(Heading, { title: "Your password", about: `Changing it signs ${name} out of every other browser.` }),
    h("div", { class: "card password" }, isSecureContext ? h(PasswordForm, { name }) : h(NotPrivate)),
  ];
}
