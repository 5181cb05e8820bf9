import { h } from "../lib/preact.js";
import { Icon } from "./icons.js";

/** @import { Children } from "../lib/preact.js" */
/** @import { IconName } from "./icons.js" */

/**
 * Every button that changes something is one of these. `change` names it for the guards, and for its row in
 * the tests. Without `onPress`, it submits its form.
 * @param {{
 *   change: string, onPress?: () => unknown, isBusy?: boolean, isOff?: boolean, style?: string, title?: string, children?: Children,
 * }} props
 */
export function ChangeButton({ change, onPress, isBusy = false, isOff = false, style, title, children }) {
  /** @param {MouseEvent} event */
  function onClick(event) {
    if (isBusy || isOff) event.preventDefault();
    else onPress?.();
  }
  // A disabled button would lose the focus.
  const state = { "aria-busy": isBusy, "aria-disabled": isBusy || isOff };
  return h("button", { type: onPress ? "button" : "submit", class: style, title, "data-change": change, ...state, onClick }, children);
}

/** @param {{ icon: IconName, label: string, onPress: () => unknown }} props */
export function IconButton({ icon, label, onPress }) {
  return h("button", { type: "button", class: "quiet", "aria-label": label, onClick: onPress }, h(Icon, { name: icon }));
}
