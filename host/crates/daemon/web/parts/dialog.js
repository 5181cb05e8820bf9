// Modal dialogs. One is open for as long as it is rendered.

import { h, useId, useLayoutEffect, useRef } from "../lib/preact.js";
import { ChangeButton, IconButton } from "./buttons.js";
import { Prose } from "./text.js";

/** @import { Children } from "../lib/preact.js" */

/**
 * The button of class `default` takes the focus when it appears, so it must be the harmless one.
 * @param {{ title: string, aside?: Children, footer: Children, style?: string, onClose: () => void, children?: Children }} props
 */
export function Dialog({ title, aside, footer, style = "", onClose, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const focused = useRef(/** @type {Element | null} */ (null));
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it gives the focus back to what opened it.
    return () => element?.close();
  }, []);
  useLayoutEffect(() => {
    const harmless = dialog.current?.querySelector("button.default");
    if (!(harmless instanceof HTMLElement) || harmless === focused.current) return;
    focused.current = harmless;
    harmless.focus();
  });
  return h(
    "dialog",
    { ref: dialog, class: style, "aria-labelledby": titleId, onClose: () => dialog.current && onClose() },
    h(
      "header",
      { class: "row" },
      h("h2", { id: titleId }, title),
      h("span", { class: "row grow" }, aside),
      h(IconButton, { icon: "close", label: "Dismiss", onPress: onClose }),
    ),
    children,
    h("footer", { class: "row" }, footer),
  );
}

/**
 * Asks before something that cannot be undone.
 * @param {{ change: string, title: string, text: string, label: string, onConfirm: () => void, onClose: () => void }} props
 */
export function Confirmation({ change, title, text, label, onConfirm, onClose }) {
  function confirm() {
    onClose();
    onConfirm();
  }
  const footer = [
    h("button", { type: "button", class: "default", onClick: onClose }, "Go back"),
    h(ChangeButton, { change, style: "danger", onPress: confirm }, label),
  ];
  return h(Dialog, { title, footer, style: "confirmation", onClose }, h("div", { class: "stack" }, h(Prose, { text })));
}
