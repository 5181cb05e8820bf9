// State that outlives any one component, or that changes outside them.

import { useLayoutEffect, useState } from "./preact.js";

/** @template {object} State */
export class Store extends EventTarget {
  /** @param {State} state */
  constructor(state) {
    super();
    this.state = state;
  }

  /** @param {Partial<State>} changes */
  update(changes) {
    this.state = { ...this.state, ...changes };
    this.dispatchEvent(new Event("change"));
  }
}

/**
 * @template {object} State
 * @param {Store<State>} store
 */
export function useStore(store) {
  const [, setSeen] = useState(store.state);
  useLayoutEffect(() => {
    const follow = () => setSeen(store.state);
    follow();
    store.addEventListener("change", follow);
    return () => store.removeEventListener("change", follow);
  }, [store]);
  return store.state;
}
