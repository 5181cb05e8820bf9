import { messageOf, stream } from "../lib/api.js";

/** @import { LiveEvent } from "../lib/shapes.js" */

const RETRY_MS = 1500;

/**
 * Keeps the live stream open until `signal`. A hidden tab lets go of it, since a browser has only six
 * connections to a host for all of its tabs.
 * @param {string} target
 * @param {AbortSignal} signal
 * @param {{ onConnect: () => void, onEvents: (events: LiveEvent[]) => void, onLoss: (why: string) => void }} listener
 */
export function follow(target, signal, { onConnect, onEvents, onLoss }) {
  let connection = new AbortController();

  /** @param {AbortSignal} ended */
  async function read(ended) {
    while (!ended.aborted) {
      let why = "The daemon ended the stream.";
      try {
        onConnect();
        for await (const events of stream("live", { query: { target }, signal: ended })) onEvents(events);
      } catch (error) {
        why = messageOf(error);
      }
      if (!ended.aborted) onLoss(why);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  function restart() {
    connection.abort();
    connection = new AbortController();
    if (!document.hidden) read(AbortSignal.any([signal, connection.signal]));
  }

  document.addEventListener("visibilitychange", restart, { signal });
  restart();
}
