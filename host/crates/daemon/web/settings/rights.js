// The fields that say what a user may do, and where.

import { useBoard } from "../lib/board.js";
import { h } from "../lib/preact.js";
import { ChoiceField, SwitchField } from "../parts/fields.js";

/** @import { UserRole } from "picket-api" */
/** @typedef {{ role: UserRole, targets: string[] | null }} Rights */

const ROLES = {
  viewer: "Can only read, with secrets and players' identifiers masked.",
  staff: "Can also approve actions, acknowledge and silence incidents, and start maintenance.",
  admin: "Can also change settings and users, and run commands on Picket's machine. Trust an admin as you would yourself.",
};

/** @param {Rights} rights */
export function checked(rights) {
  if (rights.targets?.length === 0) throw new Error("Choose at least one target, or all of them.");
  return rights;
}

/** @param {{ rights: Rights, onChange: (rights: Rights) => void }} props */
export function RightsFields({ rights: { role, targets }, onChange }) {
  const known = useBoard().status.targets;
  const switches = targets && [...new Set([...known, ...targets])].map((name) =>
    h(SwitchField, {
      key: name,
      name: `target.${name}`,
      label: name,
      value: targets.includes(name),
      onChange: (isOn) => onChange({ role, targets: isOn ? [...targets, name] : targets.filter((other) => other !== name) }),
    }),
  );
  return [
    h(ChoiceField, {
      name: "role",
      label: "Role",
      hint: ROLES[role],
      options: [["viewer", "Viewer"], ["staff", "Staff"], ["admin", "Admin"]],
      value: role,
      onChange: (chosen) => onChange({ role: /** @type {UserRole} */ (chosen), targets }),
    }),
    h(ChoiceField, {
      name: "scope",
      label: "Targets",
      hint: targets ? "They see nothing of other targets, packs, processes, settings or users." : undefined,
      options: [["all", "All"], ["some", "Only some"]],
      value: targets ? "some" : "all",
      onChange: (scope) => onChange({ role, targets: scope === "all" ? null : [] }),
    }),
    switches && h("div", { class: "stack tight" }, switches),
  ];
}
