// What every view is told.

import { get } from "./api.js";
import { createContext, useContext } from "./preact.js";

/** @import { Approval, Identity, Status } from "picket-api" */
/** @typedef {{ status: Status, approvals: Approval[], me: Identity, isOffline: boolean }} Board */

export const BoardContext = createContext(/** @type {Board | undefined} */ (undefined));

export async function loadBoard() {
  const [status, { approvals }, me] = await Promise.all([get("status"), get("approvals"), get("me")]);
  return { status, approvals, me };
}

/** No view is shown before there is a board. */
export function useBoard() {
  return /** @type {Board} */ (useContext(BoardContext));
}
