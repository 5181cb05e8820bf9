// Word of how something went.

import { hasStatus, messageOf } from "../lib/api.js";
import { reloadAll } from "../lib/load.js";
import { h, useEffect, useState } from "../lib/preact.js";
import { Store, useStore } from "../lib/store.js";
import { ChangeButton, IconButton } from "./buttons.js";
import { Prose } from "./text.js";

/**
 * A warning or a failure stays until it is dismissed. `undo` gives the toast that follows it.
 * @typedef {{ text: string, tone?: "good" | "info" | "warn" | "bad", undo?: () => Promise<Toast> }} Toast
 */

const SHOWN_MS = 4000;
const UNDO_MS = 12_000;
const MOST_SHOWN = 4;

const toasts = new Store({ shown: /** @type {(Toast & { id: number })[]} */ ([]) });
let nextId = 0;

/** @param {Toast} toast */
function isLasting({ tone }) {
  return tone === "warn" || tone === "bad";
}

/** @param {Toast} fresh */
export function toast(fresh) {
  const kept = toasts.state.shown.filter((old) => isLasting(old) && old.text !== fresh.text);
  toasts.update({ shown: [...kept, { ...fresh, id: nextId++ }].slice(-MOST_SHOWN) });
}

/**
 * @param {string} what The name of the button that was pressed.
 * @param {unknown} error
 */
export function toastFailure(what, error) {
  const unknown = `The daemon did not answer, so “${what}” may or may not have happened.`;
  toast({ tone: "bad", text: hasStatus(error, 0) ? unknown : `“${what}” failed: ${messageOf(error)}` });
}

export function clearToasts() {
  toasts.update({ shown: [] });
}

/** @param {{ toast: Toast }} props */
function Note({ toast: shown }) {
  const { text, tone = "good", undo } = shown;
  const [isPointedAt, setPointedAt] = useState(false);
  const [hasFocus, setHasFocus] = useState(false);
  const [isUndoing, setUndoing] = useState(false);
  const dismiss = () => toasts.update({ shown: toasts.state.shown.filter((other) => other !== shown) });
  const stays = isLasting(shown) || Boolean(undo && (isPointedAt || hasFocus || isUndoing));
  useEffect(() => {
    const timer = stays ? undefined : setTimeout(dismiss, undo ? UNDO_MS : SHOWN_MS);
    return () => clearTimeout(timer);
  }, [stays]);

  async function takeBack() {
    setUndoing(true);
    await undo?.().then(toast, (error) => toastFailure("Undo", error));
    dismiss();
    reloadAll();
  }

  return h(
    "div",
    {
      class: `note toast ${tone}`,
      onPointerEnter: () => setPointedAt(true),
      onPointerLeave: () => setPointedAt(false),
      onFocusIn: () => setHasFocus(true),
      onFocusOut: () => setHasFocus(false),
    },
    h("p", { class: "grow" }, h(Prose, { text })),
    undo && h(ChangeButton, { change: "undo", isBusy: isUndoing, onPress: takeBack }, "Undo"),
    isLasting(shown) && h(IconButton, { icon: "close", label: "Dismiss the message", onPress: dismiss }),
  );
}

export function Toasts() {
  const { shown } = useStore(toasts);
  return h("div", { id: "toasts", "aria-live": "polite" }, shown.map((toast) => h(Note, { key: toast.id, toast })));
}
