// Questions to the model, and its answers as they come.

import { messageOf, postStream } from "../lib/api.js";
import { useLayoutEffect, useRef, useState } from "../lib/preact.js";

/** @import { AskEvent } from "picket-api" */
/** @typedef {{ question: string, asked: number, answer: string, reads: string[], error: string, isComing: boolean }} Turn */

/** @type {(turn: Turn, event: AskEvent) => Turn} */
function hear(turn, event) {
  if (event.type === "text") return { ...turn, answer: turn.answer + event.text };
  if (event.type === "tool") return { ...turn, reads: [...turn.reads, event.name] };
  if (event.type === "answer") return { ...turn, answer: event.answer, isComing: false };
  if (event.type === "error") return { ...turn, error: event.error, isComing: false };
  return turn;
}

export function useConversation() {
  const [turns, setTurns] = useState(/** @type {Turn[]} */ ([]));
  const conversation = useRef(/** @type {number | undefined} */ (undefined));
  const answering = useRef(/** @type {AbortController | undefined} */ (undefined));
  const stop = () => answering.current?.abort();
  useLayoutEffect(() => stop, []);

  /** @param {string} question */
  async function ask(question) {
    /** @type {Turn} */
    let turn = { question, asked: Date.now(), answer: "", reads: [], error: "", isComing: true };
    /** A turn of a conversation that has been left is in no list, so it changes nothing. */
    function show(/** @type {Turn} */ fresh) {
      const old = turn;
      turn = fresh;
      setTurns((all) => all.map((other) => (other === old ? fresh : other)));
    }
    setTurns((all) => [...all, turn]);
    answering.current = new AbortController();
    const { signal } = answering.current;
    let why = "The answer broke off.";
    try {
      for await (const events of postStream("ask", { body: { question, conversation: conversation.current }, signal })) {
        conversation.current = events.find((event) => event.type === "answer")?.conversation ?? conversation.current;
        show(events.reduce(hear, turn));
      }
    } catch (error) {
      why = signal.aborted ? "Stopped." : messageOf(error);
    }
    if (turn.isComing) show({ ...turn, error: why, isComing: false });
  }

  function startAfresh() {
    stop();
    conversation.current = undefined;
    setTurns([]);
  }
  return { turns, ask, stop, startAfresh };
}
