import { guardAgainstRepeats } from "../guard/repeats.js";
import { guardAgainstShifts } from "../guard/shifts.js";
import { h, render } from "../lib/preact.js";
import { toast, Toasts } from "./toasts.js";

/**
 * Shows a page in `#app`, with what every page needs.
 * @param {() => import("../lib/preact.js").Children} Page
 */
export function mount(Page) {
  guardAgainstRepeats();
  guardAgainstShifts(() => toast({ tone: "info", text: "The page changed just as you pressed, so nothing was done." }));
  render([h(Page), h(Toasts)], /** @type {Element} */ (document.getElementById("app")));
}
