// Packs' unsaved text, which this browser keeps for each user until it is saved or discarded.

import { useBoard } from "../lib/board.js";
import { Store, useStore } from "../lib/store.js";

/** @typedef {{ text: string, revision: string }} Draft `revision` is that of the file which it began from. */

const KEY = "picket.drafts";

/** @returns {Record<string, Record<string, Draft> | undefined>} By user, and then by file. */
function stored() {
  return JSON.parse(localStorage.getItem(KEY) ?? "{}");
}

/** Without `isStored`, the browser's storage is full, and the drafts last only as long as this tab. */
const drafts = new Store({ all: stored(), isStored: true });

addEventListener("storage", () => void (drafts.state.isStored && drafts.update({ all: stored() })));

export function useDrafts() {
  const { name } = useBoard().me;
  const { all, isStored } = useStore(drafts);

  /**
   * @param {string} file
   * @param {(draft: Draft | undefined) => Draft | undefined} change
   */
  function revise(file, change) {
    const own = { ...drafts.state.all[name] };
    const draft = change(own[file]);
    if (draft) own[file] = draft;
    else delete own[file];
    const fresh = { ...drafts.state.all, [name]: own };
    try {
      localStorage.setItem(KEY, JSON.stringify(fresh));
      drafts.update({ all: fresh, isStored: true });
    } catch {
      drafts.update({ all: fresh, isStored: false });
    }
  }
  return { byFile: new Map(Object.entries(all[name] ?? {})), isStored, revise };
}
