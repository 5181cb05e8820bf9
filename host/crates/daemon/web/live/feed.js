import { getStream, messageOf } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { useLayoutEffect, useMemo, useState } from "../lib/preact.js";
import { LogBuffer } from "./buffer.js";

const RETRY_MS = 1500;
/** The daemon says something at least every 3 seconds. */
const QUIET_MS = 4500;
/** Faster than this, nobody could read it anyway. */
const DRAW_MS = 50;

/**
 * Keeps the stream open until `signal`.
 * @param {string} target
 * @param {LogBuffer} buffer
 * @param {AbortSignal} signal
 * @param {(trouble: string) => void} report Called after each change of the buffer too.
 */
async function read(target, buffer, signal, report) {
  while (!signal.aborted) {
    const listen = () => setTimeout(() => signal.aborted || report("The daemon has gone quiet, so lines may be missing. Waiting…"), QUIET_MS);
    let timer = listen();
    let why = "The daemon ended the stream.";
    try {
      buffer.expectReplay();
      for await (const events of getStream("live", { query: { target }, signal })) {
        for (const event of events) buffer.take(event);
        report("");
        clearTimeout(timer);
        timer = listen();
      }
    } catch (error) {
      why = sentence(messageOf(error));
    }
    clearTimeout(timer);
    if (!signal.aborted) report(`${why} Reconnecting…`);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/**
 * Follows a target's lines, or all. `trouble` is undefined until the first answer, and empty while the stream is
 * live. A hidden tab lets go of the stream, since a browser has only six connections to a host for all of its tabs.
 * @param {string} target
 */
export function useFeed(target) {
  const buffer = useMemo(() => new LogBuffer(), [target]);
  const [{ trouble }, setState] = useState(/** @type {{ trouble?: string }} */ ({}));
  useLayoutEffect(() => {
    let connection = new AbortController();
    let latest = "";
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let timer;

    /** @param {string} news */
    function report(news) {
      latest = news;
      timer ??= setTimeout(() => {
        timer = undefined;
        setState({ trouble: latest });
      }, DRAW_MS);
    }

    function disconnect() {
      connection.abort();
      clearTimeout(timer);
      timer = undefined;
    }

    function restart() {
      disconnect();
      connection = new AbortController();
      setState({});
      if (!document.hidden) read(target, buffer, connection.signal, report);
    }

    document.addEventListener("visibilitychange", restart);
    restart();
    return () => {
      document.removeEventListener("visibilitychange", restart);
      disconnect();
    };
  }, [buffer]);
  return { buffer, trouble };
}
