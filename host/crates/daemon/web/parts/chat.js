// The pane for questions to the model. It stays open from view to view.

import { useBoard } from "../lib/board.js";
import { duration, sentence } from "../lib/format.js";
import { createContext, h, useEffect, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { ChangeButton, IconButton } from "./buttons.js";
import { useConversation } from "./conversation.js";
import { Empty } from "./layout.js";
import { Problem, Prose } from "./text.js";

/** @import { Turn } from "./conversation.js" */

const SUGGESTIONS = ["What needs my attention?", "What went wrong in the last hour?", "Did the last automatic fix work?"];
const NEAR_END_PX = 40;

/** Opens the pane with a question ready to send. */
export const SuggestQuestion = createContext(/** @type {(question: string) => void} */ (() => {}));

/** @param {{ turn: Turn }} props */
function Exchange({ turn: { question, answer, reads, error, isComing } }) {
  return h(
    "article",
    { class: "stack tight", "aria-busy": isComing },
    h("p", { class: "question prose" }, question),
    reads.length > 0 && h("p", { class: "small muted" }, `Read: ${[...new Set(reads)].join(", ")}`),
    h("p", { class: isComing ? "answer coming" : "answer" }, h(Prose, { text: answer })),
    h(Problem, { text: sentence(error) }),
  );
}

/**
 * Follows the answer, unless the reader has scrolled back.
 * @param {{ turns: Turn[] }} props
 */
function Transcript({ turns }) {
  const log = useRef(/** @type {HTMLDivElement | null} */ (null));
  const isAtEnd = useRef(true);
  useLayoutEffect(() => void (isAtEnd.current = true), [turns.length]);
  useLayoutEffect(() => void (isAtEnd.current && log.current?.scrollTo(0, log.current.scrollHeight)), [turns]);
  /** @param {{ currentTarget: Element }} event */
  function onScroll({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) {
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
  }
  const props = { ref: log, class: "turns stack", "aria-label": "The conversation", tabIndex: 0, onScroll };
  return h("div", { ...props, role: "log" }, turns.map((turn) => h(Exchange, { turn })));
}

/** @param {{ turn: Turn, onStop: () => void }} props */
function Waiting({ turn, onStop }) {
  const [now, setNow] = useState(turn.asked);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return h(
    "div",
    { class: "waiting row accent" },
    h("span", { class: "dot" }),
    h("span", { role: "status" }, turn.answer ? "The model is answering…" : "Waiting for the model…"),
    h("span", { class: "grow muted" }, now > turn.asked && duration(now - turn.asked)),
    h("button", { onClick: onStop }, "Stop"),
  );
}

/** @param {{ opening: { question: string } | undefined, onClose: () => void }} props Each new `opening` takes the focus. */
export function Chat({ opening, onClose }) {
  const { model } = useBoard().status;
  const { turns, ask, stop, startAfresh } = useConversation();
  const [draft, setDraft] = useState("");
  const suggested = useRef("");
  const pane = useRef(/** @type {HTMLElement | null} */ (null));
  const coming = turns.find((turn) => turn.isComing);
  const focus = () => (pane.current?.querySelector("textarea") ?? pane.current?.querySelector("button"))?.focus({ preventScroll: true });
  useLayoutEffect(() => {
    if (!opening) return;
    // What a person typed is kept, but an untouched suggestion would ask about the wrong incident.
    if (opening.question && (!draft || draft === suggested.current)) setDraft((suggested.current = opening.question));
    focus();
  }, [opening]);

  /** @param {string} question */
  function send(question) {
    ask(question);
    focus();
  }

  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    if (coming || !draft.trim()) return;
    setDraft("");
    send(draft.trim());
  }

  function reset() {
    startAfresh();
    focus();
  }

  const welcome = h(
    Empty,
    { icon: "chat", title: "Ask about your servers", text: "The model reads the status, incidents, logs and audit. It cannot change anything." },
    SUGGESTIONS.map((question) => h(ChangeButton, { change: "chat.suggestion", onPress: () => send(question) }, question)),
  );
  const box = h("textarea", {
    rows: 2,
    "aria-label": "Your question",
    placeholder: "Ask a question",
    value: draft,
    onInput: (event) => setDraft(event.currentTarget.value),
    onKeyDown: (event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event),
  });
  const dialogue = model && [
    turns.length ? h(Transcript, { turns }) : h("div", { class: "turns stack" }, welcome),
    coming && h(Waiting, { turn: coming, onStop: stop }),
    h("form", { onSubmit: submit }, box, h(ChangeButton, { change: "chat.send", style: "primary", isOff: Boolean(coming) }, "Send")),
    h("p", { class: "small muted" }, `${model.model} · ${model.hour.calls} of ${model.hour.max_calls} calls this hour. A log line can mislead it, so check before you act.`),
  ];
  return h(
    "aside",
    { ref: pane, class: "chat", "aria-label": "Chat", hidden: !opening, onKeyDown: (event) => event.key === "Escape" && onClose() },
    h(
      "header",
      { class: "row" },
      h("h2", { class: "grow" }, "Ask"),
      turns.length > 0 && h(ChangeButton, { change: "chat.new", style: "quiet", onPress: reset }, "New conversation"),
      h(IconButton, { icon: "close", label: "Close the chat", onPress: onClose }),
    ),
    dialogue ?? h(Empty, { icon: "chat", title: "No model is set up", text: "An admin can add one in Settings. Everything else works without one." }),
  );
}
