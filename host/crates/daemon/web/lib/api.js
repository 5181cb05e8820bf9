// The daemon's API. A route is written as in its OpenAPI document, less `/api/v1/`, and tsc checks each call against that.

import { loseSession, sessionToken } from "./session.js";

/** @import { paths, Refusal } from "picket-api" */

/**
 * @template Method
 * @typedef {{
 *   [Path in keyof paths as Path extends `/api/v1/${infer Route}` ? (paths[Path][Method & keyof paths[Path]] extends object ? Route : never) : never]:
 *     paths[Path][Method & keyof paths[Path]]
 * }} Routes
 */

/**
 * A query's empty values are left out. `token` stands in for the session's.
 * @template Operation
 * @typedef {(Operation extends { parameters: { path: infer Path } } ? { path: Path } : { path?: never })
 *   & (Operation extends { parameters: { query: infer Query } } ? { query: Query }
 *     : Operation extends { parameters: { query?: infer Query } } ? { query?: Query } : never)
 *   & (Operation extends { requestBody: { content: { "application/json": infer Body } } } ? { body: Body }
 *     : Operation extends { requestBody?: never } ? { body?: never }
 *     : Operation extends { requestBody?: { content: { "application/json": infer Body } } } ? { body?: Body } : never)
 *   & { signal?: AbortSignal, scheme?: "Basic", token?: string | null }} Options
 */

/**
 * @template Operation
 * @typedef {{} extends Options<Operation> ? [options?: Options<Operation>] : [options: Options<Operation>]} Arguments
 */

/**
 * @template Operation
 * @typedef {Operation extends { responses: { 200: { content: infer Content } } } ? Content[keyof Content] : never} Answer
 */

const API = new URL("../api/v1/", import.meta.url);
/** A stream says something every few seconds, so this much silence is a dead connection. */
export const SILENCE_MS = 20_000;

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

/**
 * @param {unknown} error
 * @param {number} status
 */
export function hasStatus(error, status) {
  return error instanceof ApiError && error.status === status;
}

/**
 * @param {string} method
 * @param {string} route
 * @param {{ path?: any, query?: any, body?: unknown, signal?: AbortSignal, scheme?: string, token?: string | null }} [options]
 */
async function send(method, route, { path, query = {}, body, signal, scheme = "Bearer", token = sessionToken() } = {}) {
  // A view that loads in steps can outlast its session.
  if (token === null) throw new ApiError("You are signed out.", 401);
  const url = new URL(route.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(path[name])), API);
  for (const [name, value] of Object.entries(query)) {
    if ((value ?? "") !== "") url.searchParams.set(name, String(value));
  }
  const headers = new Headers({ authorization: `${scheme} ${token}` });
  if (body !== undefined) headers.set("content-type", "application/json");
  const response = await fetch(url, { method, headers, signal, body: JSON.stringify(body), cache: "no-store" }).catch(() => {
    throw new ApiError("The daemon does not answer.", 0);
  });
  if (response.ok) return response;

  /** @type {Partial<Refusal>} A proxy's error page is not JSON. */
  const { error, session } = await response.json().catch(() => ({}));
  if (response.status === 401 && token === sessionToken()) loseSession(session ? error : undefined);
  // A proxy that gives up waiting cannot know what the daemon went on to do.
  const isLost = error === undefined && response.status >= 500;
  throw new ApiError(error ?? `The daemon's address answered with HTTP ${response.status}.`, isLost ? 0 : response.status);
}

/** @param {Response} response */
function read(response) {
  return response.json().catch(() => {
    throw new ApiError("The daemon's answer could not be read.", 0);
  });
}

/**
 * @template {keyof Routes<"get">} Route
 * @param {Route} route
 * @param {Arguments<Routes<"get">[Route]>} options
 * @returns {Promise<Answer<Routes<"get">[Route]>>}
 */
export function get(route, ...options) {
  return send("GET", route, { signal: AbortSignal.timeout(SILENCE_MS), ...options[0] }).then(read);
}

/**
 * @template {keyof Routes<"post">} Route
 * @param {Route} route
 * @param {Arguments<Routes<"post">[Route]>} options
 * @returns {Promise<Answer<Routes<"post">[Route]>>}
 */
export function post(route, ...options) {
  return send("POST", route, options[0]).then(read);
}

/**
 * @template {keyof Routes<"delete">} Route
 * @param {Route} route
 * @param {Arguments<Routes<"delete">[Route]>} options
 * @returns {Promise<Answer<Routes<"delete">[Route]>>}
 */
export function remove(route, ...options) {
  return send("DELETE", route, options[0]).then(read);
}

/**
 * @template {keyof Routes<"get">} Route
 * @param {Route} route
 * @param {Options<Routes<"get">[Route]> & { signal: AbortSignal }} options
 * @returns {AsyncGenerator<Answer<Routes<"get">[Route]>[]>}
 */
export function getStream(route, options) {
  return stream("GET", route, options);
}

/**
 * @template {keyof Routes<"post">} Route
 * @param {Route} route
 * @param {Options<Routes<"post">[Route]> & { signal: AbortSignal }} options
 * @returns {AsyncGenerator<Answer<Routes<"post">[Route]>[]>}
 */
export function postStream(route, options) {
  return stream("POST", route, options);
}

/**
 * Reads a line of JSON for each event, and yields those that arrived together.
 * @param {string} method
 * @param {string} route
 * @param {{ signal: AbortSignal }} options
 * @returns {AsyncGenerator<any[]>}
 */
async function* stream(method, route, options) {
  const end = new AbortController();
  const watch = () => setTimeout(() => end.abort(), SILENCE_MS);
  let timer = watch();
  try {
    const { body } = await send(method, route, { ...options, signal: AbortSignal.any([options.signal, end.signal]) });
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
