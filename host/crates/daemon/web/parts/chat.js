// The pane for questions to the model. It stays open from view to view.

import { messageOf, stream } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { redraw } from "../lib/page.js";
import { icon } from "./icons.js";
import { empty, prose } from "./widgets.js";

/** @import { AskEvent, Status } from "../lib/shapes.js" */
/** @typedef {{ question: string, answer: string, reads: string[], error: string }} Turn */

const SUGGESTIONS = ["What needs my attention?", "What went wrong in the last hour?", "Did the last automatic fix work?"];

let isOpen = false;
/** @type {Turn[]} */
let turns = [];
/** @type {number | undefined} */
let conversation;
/** @type {AbortController | undefined} Set while an answer is coming. */
let answering;

function questionBox() {
  return /** @type {HTMLTextAreaElement | null} */ (document.querySelector(".chat textarea"));
}

function startAfresh() {
  answering?.abort();
  [turns, conversation] = [[], undefined];
}

export function forgetChat() {
  startAfresh();
  isOpen = false;
}

/** @param {boolean} open */
function setOpen(open) {
  isOpen = open;
  redraw();
  const first = open ? (questionBox() ?? document.querySelector(".chat button")) : document.getElementById("ask");
  if (first instanceof HTMLElement) first.focus();
}

/**
 * Opens the pane with a question ready to send.
 * @param {string} question
 */
export function suggestQuestion(question) {
  setOpen(true);
  const box = questionBox();
  if (box) box.value ||= question;
}

/** Follows the answer, unless the reader has scrolled back. */
function drawFollowing(always = false) {
  const log = document.querySelector(".turns");
  const wasAtEnd = log && log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  redraw();
  if (always || wasAtEnd) log?.scrollTo(0, log.scrollHeight);
}

/**
 * @param {Turn} turn
 * @param {AskEvent} event
 * @returns {boolean} Whether that was the last.
 */
function hear(turn, event) {
  if (event.type === "text") turn.answer += event.text;
  if (event.type === "tool") turn.reads.push(event.name);
  if (event.type === "error") turn.error = event.error;
  if (event.type === "answer") [turn.answer, conversation] = [event.answer, event.conversation];
  return event.type === "answer" || event.type === "error";
}

/** @param {string} question */
async function ask(question) {
  /** @type {Turn} */
  const turn = { question, answer: "", reads: [], error: "" };
  turns.push(turn);
  const { signal } = (answering = new AbortController());
  drawFollowing(true);
  questionBox()?.focus();
  try {
    let hasEnded = false;
    for await (const events of stream("ask", { body: { question, conversation }, signal })) {
      for (const event of events) hasEnded = hear(turn, event) || hasEnded;
      drawFollowing();
    }
    if (!hasEnded) turn.error = "The answer broke off.";
  } catch (error) {
    turn.error = signal.aborted ? "Stopped." : messageOf(error);
  }
  answering = undefined;
  drawFollowing();
}

/** @param {Event} event */
function submit(event) {
  event.preventDefault();
  const box = questionBox();
  const question = box?.value.trim();
  if (!box || !question || answering) return;
  box.value = "";
  ask(question);
}

/** @type {(turn: Turn, at: number) => HTMLElement} */
function turnOf({ question, answer, reads, error }, at) {
  const isComing = Boolean(answering) && at === turns.length - 1;
  return el(
    "article",
    { key: at, class: "stack tight", "aria-busy": String(isComing) },
    el("p", { class: "question prose" }, question),
    reads.length > 0 && el("p", { key: "reads", class: "small muted" }, `Read: ${[...new Set(reads)].join(", ")}`),
    el("p", { key: "answer", class: isComing ? "answer coming" : "answer" }, prose(answer)),
    error && el("p", { key: "error", class: "note bad" }, error),
  );
}

/** @param {NonNullable<Status["model"]>} model */
function dialogue({ model, hour }) {
  const suggestions = SUGGESTIONS.map((question) => el("button", { onclick: () => ask(question) }, question));
  const welcome = empty("chat", "Ask about your servers", "The model reads the status, incidents, logs and audit. It cannot change anything.", suggestions);
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => void (event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event));
  const button = answering
    ? el("button", { type: "button", key: "stop", onclick: () => answering?.abort() }, "Stop")
    : el("button", { class: "primary", key: "send" }, "Send");
  return [
    el("div", { class: "turns stack", role: "log" }, turns.length ? turns.map(turnOf) : welcome),
    el("form", { onsubmit: submit }, el("textarea", { rows: 2, "aria-label": "Your question", placeholder: "Ask a question", onkeydown }), button),
    el("p", { class: "small muted" }, `${model} · ${hour.calls} of ${hour.max_calls} calls this hour. A log line can mislead it, so check before you act.`),
  ];
}

export function chatButton() {
  const props = { key: "ask", id: "ask", class: "quiet", title: "Ask", "aria-expanded": String(isOpen), onclick: () => setOpen(!isOpen) };
  return el("button", props, icon("chat"), el("span", {}, "Ask"));
}

/** @param {Status} status */
export function chatPane({ model }) {
  const reset = () => {
    startAfresh();
    setOpen(true);
  };
  const head = el(
    "header",
    { class: "row" },
    el("h2", { class: "grow" }, "Ask"),
    turns.length > 0 && el("button", { key: "new", class: "quiet", onclick: reset }, "New conversation"),
    el("button", { class: "quiet", "aria-label": "Close the chat", onclick: () => setOpen(false) }, icon("close")),
  );
  const absent = empty("chat", "No model is set up", "Add an `[llm]` table to the config to ask questions here. Everything else works without one.");
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => void (event.key === "Escape" && setOpen(false));
  return el("aside", { class: "chat", "aria-label": "Chat", hidden: !isOpen, onkeydown }, head, model ? dialogue(model) : absent);
}
