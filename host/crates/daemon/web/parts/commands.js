// Buttons that change something, and word of how it went.

import { messageOf } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { redraw, refresh } from "../lib/page.js";

const TOAST_MS = { good: 4000, bad: 12_000 };

/** @type {Set<string>} */
const underWay = new Set();

/**
 * @param {keyof typeof TOAST_MS} tone
 * @param {string} text
 */
function toast(tone, text) {
  const note = el("p", { class: `note ${tone}` }, text);
  document.getElementById("toasts")?.replaceChildren(note);
  setTimeout(() => note.remove(), TOAST_MS[tone]);
}

/**
 * @param {string} label
 * @param {{ subject: string, run: () => Promise<unknown>, done?: string, style?: string }} command
 *   Only one command at a time runs on a `subject`.
 */
export function commandButton(label, { subject, run, done, style }) {
  async function onclick() {
    if (underWay.has(subject)) return;
    underWay.add(subject);
    redraw();
    try {
      await run();
      if (done) toast("good", done);
    } catch (error) {
      toast("bad", messageOf(error));
    }
    underWay.delete(subject);
    refresh();
  }
  // A disabled button would lose the focus.
  return el("button", { key: label, class: style, "aria-disabled": String(underWay.has(subject)), onclick }, label);
}
