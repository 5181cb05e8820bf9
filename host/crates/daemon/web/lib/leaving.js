import { useLayoutEffect } from "./preact.js";

/**
 * Makes the browser ask before the tab is closed or loaded again.
 * @param {() => boolean} wouldLoseWork
 */
export function useLeavingWarning(wouldLoseWork) {
  useLayoutEffect(() => {
    const warn = (/** @type {Event} */ event) => void (wouldLoseWork() && event.preventDefault());
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  });
}
