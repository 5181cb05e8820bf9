// One question of the setup screen or of a settings form, as the field that suits it.

import { h } from "../lib/preact.js";
import { ChoiceField, SwitchField, TextField } from "./fields.js";

/** @import { SettingsQuestion, SetupQuestion } from "picket-api" */

/** With more help than this, a question takes the whole width. */
const SHORT_HELP = 45;

/**
 * `isCompact` lets a switch share its line with another.
 * @param {{
 *   question: SetupQuestion & Partial<SettingsQuestion>, value: string, error: string | undefined, onChange: (value: string) => void,
 *   isCompact?: boolean,
 * }} props
 */
export function Question({ question: { key, kind, label, help, optional, choices, is_set, locked }, value, error, onChange, isCompact }) {
  const isShort = isCompact || (["text", "secret"].includes(kind) && help.length < SHORT_HELP);
  const hint = [help, locked ? `This cannot be changed here, as ${locked}.` : is_set && "One is saved. Leave this empty to keep it."].filter(Boolean).join(" ");
  const field = { name: key, label, hint, error, isLocked: Boolean(locked), style: isShort ? "" : "wide" };
  if (kind === "switch") return h(SwitchField, { ...field, value: value === "yes", onChange: (isOn) => onChange(isOn ? "yes" : "no") });
  /** @type {import("./fields.js").Option[]} */
  const options = choices.map((choice) => [choice.value, choice.label]);
  if (kind === "choice") return h(ChoiceField, { ...field, value, onChange, options });
  return h(TextField, {
    ...field,
    label: [label, optional && h("span", { class: "muted small" }, " (optional)")],
    value,
    onChange,
    rows: kind === "lines" ? Math.max(2, value.split("\n").length) : undefined,
    isSecret: kind === "secret",
    // The browser would otherwise fill in a password that it keeps for this address.
    input: kind === "secret" ? { autocomplete: "new-password", placeholder: is_set ? "Saved, and hidden" : undefined } : {},
  });
}
