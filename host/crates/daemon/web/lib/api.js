// The daemon's API, and the session that opens it.

const API = new URL("../api/v1/", import.meta.url);
const SESSION = "picket.session";
/** A stream says something every few seconds, so this much silence is a dead connection. */
const SILENCE_MS = 20_000;

/** @typedef {Record<string, string | number | null | undefined>} Query */

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if the daemon did not answer.
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** Fires `change` on signing in or out, in this tab or another, and `unended` if the daemon may still admit it. */
export const session = new EventTarget();

addEventListener("storage", ({ key }) => {
  if (key === SESSION || key === null) session.dispatchEvent(new Event("change"));
});

export function isSignedIn() {
  return localStorage.getItem(SESSION) !== null;
}

/** @param {string} secret A ticket, or the operator's token. */
export async function signIn(secret) {
  await keepSession(await send("POST", "sessions", { token: secret }));
}

/**
 * @param {string} name
 * @param {string} password Keyboards differ in how they spell an accent, so it is normalised.
 */
export async function signInAs(name, password) {
  const token = btoa(String.fromCharCode(...new TextEncoder().encode(`${name}:${password.normalize()}`)));
  await keepSession(await send("POST", "sessions", { scheme: "Basic", token }));
}

/**
 * @param {string} invitation
 * @returns {Promise<import("./shapes.js").Identity>}
 */
export async function invitee(invitation) {
  return (await send("GET", "invitation", { token: invitation })).json();
}

/**
 * @param {string} invitation
 * @param {string} password
 */
export async function acceptInvitation(invitation, password) {
  await keepSession(await send("POST", "invitation", { token: invitation, body: { password: password.normalize() } }));
}

/** @param {Response} response */
async function keepSession(response) {
  const { token } = await response.json();
  const earlier = localStorage.getItem(SESSION);
  localStorage.setItem(SESSION, token);
  session.dispatchEvent(new Event("change"));
  // Or a copy of it would outlast signing out.
  if (earlier !== null) await endSession(earlier);
}

/** The browser forgets the session at once, whether or not the daemon can be told. */
export async function signOut() {
  const token = localStorage.getItem(SESSION);
  forgetSession();
  await endSession(token);
}

/** @param {string | null} token */
async function endSession(token) {
  await send("DELETE", "sessions", { token, signal: AbortSignal.timeout(SILENCE_MS) }).catch((error) => {
    if (error.status !== 401) session.dispatchEvent(new CustomEvent("unended", { detail: messageOf(error) }));
  });
}

function forgetSession() {
  localStorage.removeItem(SESSION);
  session.dispatchEvent(new Event("change"));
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

/**
 * @param {string} method
 * @param {string} path Under `/api/v1/`, with no slash in front.
 * @param {{ query?: Query, body?: unknown, signal?: AbortSignal, scheme?: string, token?: string | null }} options
 */
async function send(method, path, { query = {}, body, signal, scheme = "Bearer", token = localStorage.getItem(SESSION) }) {
  // A view that loads in steps can outlast its session.
  if (token === null) throw new ApiError("You are signed out.", 401);
  const url = new URL(path, API);
  for (const [name, value] of Object.entries(query)) {
    if (value || value === 0) url.searchParams.set(name, String(value));
  }
  const headers = new Headers({ authorization: `${scheme} ${token}` });
  if (body !== undefined) headers.set("content-type", "application/json");
  const request = { method, headers, signal, body: JSON.stringify(body) };
  const response = await fetch(url, { ...request, cache: "no-store" }).catch(() => {
    throw new ApiError("The daemon does not answer.", 0);
  });
  if (response.ok) return response;

  if (response.status === 401 && token === localStorage.getItem(SESSION)) forgetSession();
  // A proxy's error page is not JSON.
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(error ?? `The daemon's address answered with HTTP ${response.status}.`, response.status);
}

/**
 * @param {string} path
 * @param {Query} [query]
 * @returns {Promise<any>}
 */
export async function get(path, query) {
  return (await send("GET", path, { query, signal: AbortSignal.timeout(SILENCE_MS) })).json();
}

/**
 * @param {string} path
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
export async function post(path, body) {
  return (await send("POST", path, { body })).json();
}

/** @param {string} path */
export async function remove(path) {
  await send("DELETE", path, {});
}

/**
 * Reads a line of JSON for each event, and yields those that arrived together. With a body, it posts.
 * @param {string} path
 * @param {{ query?: Query, body?: unknown, signal: AbortSignal }} options
 * @returns {AsyncGenerator<any[]>}
 */
export async function* stream(path, options) {
  const end = new AbortController();
  const watch = () => setTimeout(() => end.abort(), SILENCE_MS);
  let timer = watch();
  try {
    const signal = AbortSignal.any([options.signal, end.signal]);
    const { body } = await send(options.body ? "POST" : "GET", path, { ...options, signal });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let partial = "";
    while (reader) {
      const { done, value } = await reader.read().catch(() => {
        throw new ApiError("The connection to the daemon broke.", 0);
      });
      if (done) return;
      clearTimeout(timer);
      timer = watch();
      const lines = (partial + value).split("\n");
      partial = lines.pop() ?? "";
      yield lines.filter(Boolean).map((line) => JSON.parse(line));
    }
  } finally {
    clearTimeout(timer);
    end.abort();
  }
}
