// The session that this browser keeps, which all of its tabs share.

import { moment } from "./format.js";
import { Store } from "./store.js";

const TOKEN = "picket.session";
const EXPIRES = "picket.session-expires";
const ENDING = "picket.session-ending";
const REVOKED = "Picket has ended your session. That happens when your account or the operator's token changes, or you are signed out everywhere.";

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
export function keepSession({ token, expires }) {
  localStorage.removeItem(ENDING);
  localStorage.setItem(EXPIRES, expires);
  localStorage.setItem(TOKEN, token);
  session.update(stored());
}

export function forgetSession() {
  localStorage.removeItem(TOKEN);
  localStorage.removeItem(EXPIRES);
  session.update(stored());
}

/** For when the daemon refuses the session. It does not say why. */
export function loseSession() {
  const expires = Date.parse(localStorage.getItem(EXPIRES) ?? "");
  localStorage.setItem(ENDING, expires <= Date.now() ? `Your session expired on ${moment(expires)}. Sign in again.` : REVOKED);
  forgetSession();
}
