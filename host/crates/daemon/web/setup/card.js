// One section: its questions, its test, and what that found.

import { wordsOf } from "../lib/answers.js";
import { h, useId, useLayoutEffect, useRef } from "../lib/preact.js";
import { useStore } from "../lib/store.js";
import { ChangeButton } from "../parts/buttons.js";
import { Question } from "../parts/question.js";
import { Outcome, Verdict } from "./outcome.js";

/** @import { SetupSection } from "picket-api" */
/** @import { Flow } from "./flow.js" */

/** @param {{ section: SetupSection, flow: Flow }} props */
export function Card({ section, flow }) {
  const { trials, testing, objection, focus } = useStore(flow);
  const { answers } = flow;
  const trial = trials[section.id];
  const isTesting = Boolean(testing[section.id]);
  const titleId = useId();
  const form = useRef(/** @type {HTMLFormElement | null} */ (null));
  const outcome = useRef(/** @type {HTMLDivElement | null} */ (null));
  useLayoutEffect(() => {
    if (focus?.section !== section.id) return;
    form.current?.scrollIntoView();
    outcome.current?.scrollIntoView({ block: "nearest" });
    outcome.current?.focus({ preventScroll: true });
  }, [focus]);

  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault();
    if (answers.canTest(section)) flow.test(section.id);
  }

  /** @param {string} fingerprint */
  function onTrust(fingerprint) {
    // The button that has the focus is about to go.
    /** @type {HTMLElement | null | undefined} */ (form.current?.querySelector("[type=submit]"))?.focus();
    flow.trust(section.id, fingerprint);
  }

  const questions = section.questions.filter(({ key }) => answers.isAsked(key)).map((question) => {
    const { key } = question;
    const error = objection?.question === key ? wordsOf(objection) : undefined;
    return h(Question, { key, question, value: answers.values[key], error, onChange: (value) => flow.answer(key, value) });
  });
  const title = h("div", { class: "row" }, h("h2", { id: titleId }, section.title), trial && h(Verdict, { trial }));
  return h(
    "form",
    { ref: form, class: "card section", "aria-labelledby": titleId, onSubmit },
    h("div", { class: "stack tight" }, title, h("p", { class: "muted" }, section.about)),
    h(
      "div",
      { class: "stack" },
      h("div", { class: "questions" }, questions),
      answers.canTest(section) && h(ChangeButton, { change: "setup.test", isBusy: isTesting }, isTesting ? "Testing…" : `Test ${section.title}`),
      h("div", { ref: outcome, class: "outcome stack", role: "status", tabIndex: -1 }, trial && h(Outcome, { trial, onTrust })),
    ),
  );
}
