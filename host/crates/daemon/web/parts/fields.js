// The controls of a form. Each shows the value that it is given, and reports a new one as it is entered.

import { h, useId, useLayoutEffect, useRef } from "../lib/preact.js";
import { Prose } from "./text.js";

/** @import { Children } from "../lib/preact.js" */

/**
 * A field takes the focus when it is given an `error`.
 * @template Value
 * @typedef {{
 *   name: string, label: Children, value: Value, onChange: (value: Value) => void, hint?: string, error?: string, style?: string,
 *   isLocked?: boolean,
 * }} FieldProps
 */

/** @typedef {[value: string, name: string]} Option */

/**
 * Gives the props that tie a control to its hint and error, and a function that puts those around it.
 * @param {{ name: string, hint?: string, error?: string, style?: string, isLocked?: boolean }} props
 */
function useField({ name, hint, error, style = "", isLocked }) {
  const id = useId();
  const field = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => {
    const control = field.current?.querySelector("input:checked") ?? field.current?.querySelector("input, textarea");
    if (error && control instanceof HTMLElement) control.focus();
  }, [error]);
  const notes = [error && `${id}-error`, hint && `${id}-hint`].filter(Boolean);
  return {
    control: { name, disabled: isLocked, "aria-invalid": Boolean(error), "aria-describedby": notes.join(" ") || undefined },
    frame: (/** @type {Children} */ labelled) =>
      h(
        "div",
        { ref: field, class: `field ${style}` },
        labelled,
        error && h("p", { id: `${id}-error`, class: "objection" }, h(Prose, { text: error })),
        hint && h("small", { id: `${id}-hint` }, h(Prose, { text: hint })),
      ),
  };
}

/**
 * With `rows`, it takes several lines.
 * @param {FieldProps<string> & {
 *   rows?: number, isSecret?: boolean,
 *   input?: { autocomplete?: string, required?: boolean, readOnly?: boolean, minLength?: number, pattern?: string, placeholder?: string },
 * }} props
 */
export function TextField({ label, value, onChange, rows, isSecret, input, ...rest }) {
  const { control, frame } = useField(rest);
  const onInput = (/** @type {{ currentTarget: { value: string } }} */ event) => onChange(event.currentTarget.value);
  const props = { ...control, value, onInput, autocapitalize: /** @type {const} */ ("none"), autocomplete: "off", spellcheck: false, ...input };
  const box = rows ? h("textarea", { ...props, rows }) : h("input", isSecret ? { ...props, type: "password" } : { ...props, type: "text" });
  return frame(h("label", {}, h("span", {}, label), box));
}

/** @param {FieldProps<boolean>} props */
export function SwitchField({ label, value, onChange, ...rest }) {
  const { control, frame } = useField(rest);
  const box = h("input", { ...control, type: "checkbox", checked: value, onChange: (event) => onChange(event.currentTarget.checked) });
  return frame(h("label", { class: "check" }, box, label));
}

/** @param {FieldProps<string> & { options: Option[] }} props */
export function ChoiceField({ label, value, onChange, options, ...rest }) {
  const { control, frame } = useField(rest);
  const choices = options.map(([option, name]) =>
    h("label", { class: "choice" }, h("input", { ...control, type: "radio", value: option, checked: option === value, onChange: () => onChange(option) }), name),
  );
  return frame(h("fieldset", {}, h("legend", {}, label), h("div", { class: "row" }, choices)));
}

/**
 * A choice whose label is only spoken, for beside a button or in a heading. A value that is no option is added.
 * @param {{ label: string, options: Option[], value: string, onChange: (value: string) => void }} props
 */
export function Select({ label, options, value, onChange }) {
  const all = options.some(([option]) => option === value) ? options : [...options, [value, value]];
  return h(
    "select",
    { "aria-label": label, value, onChange: (event) => onChange(event.currentTarget.value) },
    all.map(([option, name]) => h("option", { key: option, value: option }, name)),
  );
}
