// When Approve works: once the command's end has been seen, in a page that has had a person's eye for a moment.

import { useLayoutEffect, useState } from "../lib/preact.js";

/** A click that was meant for what lay here before, or to raise the window, must not approve. */
const ARMING_MS = 800;

/** `endRef` must be given the element at the end of the command. */
export function useArming() {
  const [end, endRef] = useState(/** @type {Element | null} */ (null));
  const [state, setState] = useState({ isArmed: false, needsScrolling: false });
  useLayoutEffect(() => {
    if (!end) return;
    let hasSeenEnd = false;
    /** @type {boolean | undefined} Undefined until the page has been laid out. */
    let isEndInView;
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let timer;

    function restart() {
      clearTimeout(timer);
      const isAttended = document.hasFocus() && !document.hidden;
      hasSeenEnd ||= isAttended && isEndInView === true;
      if (isAttended && hasSeenEnd) timer = setTimeout(() => setState({ isArmed: true, needsScrolling: false }), ARMING_MS);
      setState({ isArmed: false, needsScrolling: !hasSeenEnd && isEndInView === false });
    }

    const observer = new IntersectionObserver((entries) => {
      isEndInView = Boolean(entries.at(-1)?.isIntersecting);
      if (!hasSeenEnd) restart();
    });
    observer.observe(end);
    const ended = new AbortController();
    for (const type of ["blur", "focus", "visibilitychange"]) addEventListener(type, restart, { signal: ended.signal });
    return () => {
      ended.abort();
      observer.disconnect();
      clearTimeout(timer);
      setState({ isArmed: false, needsScrolling: false });
    };
  }, [end]);
  return { ...state, endRef };
}
