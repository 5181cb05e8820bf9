// The session that this browser keeps, which all of its tabs share.

import { Store } from "./store.js";

const TOKEN = "picket.session";
const ENDING = "picket.session-ending";
const UNKNOWN = "Picket no longer knows your session. It may be over 7 days old, or the operator's token may have changed.";

export function sessionToken() {
  return localStorage.getItem(TOKEN);
}

function stored() {
  return { token: sessionToken(), ending: localStorage.getItem(ENDING) ?? "" };
}

/** `ending` says why the last session ended, unless its owner signed out. */
export const session = new Store(stored());

addEventListener("storage", () => session.update(stored()));

/** @param {import("picket-api").Session} fresh */
export function keepSession({ token }) {
  localStorage.removeItem(ENDING);
  localStorage.setItem(TOKEN, token);
  session.update(stored());
}

export function forgetSession() {
  localStorage.removeItem(TOKEN);
  session.update(stored());
}

/**
 * For when the daemon refuses the session.
 * @param {string} [why]
 */
export function loseSession(why = UNKNOWN) {
  localStorage.setItem(ENDING, why);
  forgetSession();
}
