// The ways in and out: the operator's link or token, a user's password, and an invitation.

import { get, hasStatus, messageOf, post, remove, SILENCE_MS } from "./api.js";
import { sentence } from "./format.js";
import { forgetSession, keepSession, sessionToken } from "./session.js";
import { Store } from "./store.js";

/** @import { Identity, Session } from "picket-api" */
/** @typedef {{ secret: string, who: Identity }} Invitation */
/** @typedef {{ isOpeningLink: boolean, invitation?: Invitation, problem: string }} Entrance */

const SPENT_LINK = "That link or token was not accepted. A link works once, within 15 minutes.";
const SPENT_INVITATION = "That invitation has been used, or is too old. If you have chosen a password, sign in with it. If not, ask for a new link.";

export const entrance = new Store(/** @type {Entrance} */ ({ isOpeningLink: false, problem: "" }));

/**
 * Gives a handler that says `why` if the daemon does not know the credential.
 * @param {string} why
 * @returns {(error: unknown) => never}
 */
function refusedAs(why) {
  return (error) => {
    throw hasStatus(error, 401) ? new Error(why) : error;
  };
}

/** @param {Session} fresh */
async function enter(fresh) {
  const earlier = sessionToken();
  keepSession(fresh);
  entrance.update({ invitation: undefined, problem: "" });
  // A copy of the earlier session would otherwise outlast signing out.
  if (earlier !== null) await endSession(earlier);
}

/** @param {string} secret A ticket, or the operator's token. */
export async function signIn(secret) {
  await enter(await post("sessions", { token: secret }).catch(refusedAs(SPENT_LINK)));
}

/**
 * @param {string} name
 * @param {string} password Keyboards differ in how they spell an accent, so it is normalised.
 */
export async function signInAs(name, password) {
  const token = btoa(String.fromCharCode(...new TextEncoder().encode(`${name}:${password.normalize()}`)));
  await enter(await post("sessions", { scheme: "Basic", token }).catch(refusedAs("The name or the password is wrong.")));
}

/**
 * @param {Invitation} invitation
 * @param {string} password
 */
export async function acceptInvitation({ secret }, password) {
  try {
    await enter(await post("invitation", { token: secret, body: { password: password.normalize() } }));
  } catch (error) {
    if (!hasStatus(error, 401)) throw error;
    entrance.update({ invitation: undefined, problem: SPENT_INVITATION });
  }
}

/** The browser forgets the session at once, whether or not the daemon can be told. */
export async function signOut() {
  const token = sessionToken();
  forgetSession();
  await endSession(token);
}

/** @param {string | null} token */
async function endSession(token) {
  await remove("sessions", { token, signal: AbortSignal.timeout(SILENCE_MS) }).catch((error) => {
    const problem = `This browser has forgotten its last session, but a copy of it may still work. ${sentence(messageOf(error))}`;
    if (!hasStatus(error, 401)) entrance.update({ problem });
  });
}

/**
 * Takes the secret out of a link such as `#ticket=...`, and so out of the address bar and the history.
 * @param {"ticket" | "invitation"} kind
 */
export function takeSecret(kind) {
  const secret = new URLSearchParams(location.hash.slice(1)).get(kind);
  if (secret !== null) history.replaceState(null, "", location.pathname);
  return secret;
}

/** @param {() => Promise<void>} open */
async function openLink(open) {
  entrance.update({ isOpeningLink: true, problem: "" });
  await open().catch((error) => entrance.update({ problem: sentence(messageOf(error)) }));
  entrance.update({ isOpeningLink: false });
}

/** @param {string} ticket */
export function openTicket(ticket) {
  return openLink(() => signIn(ticket));
}

/** @param {string} secret */
export function openInvitation(secret) {
  return openLink(async () => {
    const who = await get("invitation", { token: secret }).catch(refusedAs(SPENT_INVITATION));
    entrance.update({ invitation: { secret, who } });
  });
}
