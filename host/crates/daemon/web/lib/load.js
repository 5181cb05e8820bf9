// Data from the daemon, kept fresh while a component shows it.

import { messageOf } from "./api.js";
import { useLayoutEffect, useState } from "./preact.js";

/**
 * With both `data` and `error`, the data is from before the failure. `isLate` is set while an answer is overdue.
 * @template Data
 * @typedef {{ data?: Data, error?: string, isLate?: boolean }} Load
 */

const EVERY_MS = 2000;
const LATE_MS = 2500;

/** @type {Set<{ start: () => void, latest?: Promise<void> }>} */
const loaders = new Set();

/** Resolves once each load that is under way has ended. */
export async function loadsEnded() {
  await Promise.all([...loaders].map(({ latest }) => latest));
}

/** Loads everything on the page again, now. */
export function reloadAll() {
  for (const loader of loaders) loader.start();
  return loadsEnded();
}

/**
 * When `inputs` change, the old data stays until the new is here, so that a list does not blink as it is filtered.
 * @template Data
 * @param {() => Promise<Data>} load
 * @param {unknown[]} inputs Every value that `load` reads from its component.
 * @param {{ everyMs?: number, whileHiddenMs?: number }} [pace] With 0, it is not repeated, which is a hidden tab's default.
 * @returns {Load<Data>}
 */
export function useLoad(load, inputs, { everyMs = EVERY_MS, whileHiddenMs } = {}) {
  const [state, setState] = useState(/** @type {Load<Data>} */ ({}));
  useLayoutEffect(() => {
    /** @type {Data | undefined} */
    let data;
    let latestTurn = 0;
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let timer;
    /** @type {{ start: () => void, latest?: Promise<void> }} */
    const loader = { start: () => void (loader.latest = takeTurn()) };

    async function takeTurn() {
      const turn = ++latestTurn;
      clearTimeout(timer);
      timer = setTimeout(() => setState((shown) => ({ ...shown, isLate: true })), LATE_MS);
      /** @type {Load<Data>} */
      const outcome = await load().then((fresh) => ({ data: fresh }), (error) => ({ data, error: messageOf(error) }));
      if (turn !== latestTurn) return loader.latest;

      data = outcome.data;
      setState(outcome);
      clearTimeout(timer);
      const wait = document.hidden ? whileHiddenMs : Math.min(everyMs, outcome.error ? EVERY_MS : Infinity);
      if (wait) timer = setTimeout(loader.start, wait);
    }

    const catchUp = () => void (document.hidden || loader.start());
    document.addEventListener("visibilitychange", catchUp);
    loaders.add(loader);
    loader.start();
    return () => {
      document.removeEventListener("visibilitychange", catchUp);
      loaders.delete(loader);
      clearTimeout(timer);
      latestTurn++;
      loader.latest = undefined;
    };
  }, inputs);
  return state;
}
