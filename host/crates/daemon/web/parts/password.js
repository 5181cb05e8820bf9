// The parts of a form in which a password is chosen.

import { h } from "../lib/preact.js";
import { TextField } from "./fields.js";

/** @typedef {{ password: string, repeated: string }} Choice */

const SHORTEST = 12;

/** The daemon would refuse the password, but by then it would have crossed the network. */
export function NotPrivate() {
  return h("p", { class: "note warn" }, "This address is plain HTTP, where others could read a password. Ask whoever runs Picket for an https address.");
}

/** @param {{ choice: Choice, onChange: (choice: Choice) => void }} props */
export function NewPassword({ choice, onChange }) {
  const secret = { isSecret: true, input: { required: true, autocomplete: "new-password", minLength: SHORTEST } };
  const hint = `${SHORTEST} characters or more. A few unrelated words will do.`;
  return [
    h(TextField, { ...secret, name: "password", label: "New password", hint, value: choice.password, onChange: (password) => onChange({ ...choice, password }) }),
    h(TextField, { ...secret, name: "repeated", label: "The same again", value: choice.repeated, onChange: (repeated) => onChange({ ...choice, repeated }) }),
  ];
}
