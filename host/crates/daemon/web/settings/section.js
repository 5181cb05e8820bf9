// One card of a settings form.

import { wordsOf } from "../lib/answers.js";
import { h, useId, useState } from "../lib/preact.js";
import { SwitchField } from "../parts/fields.js";
import { Question } from "../parts/question.js";

/** @import { SettingsQuestion, SettingsSection } from "picket-api" */
/** @import { Answers } from "../lib/answers.js" */
/** @import { Editor } from "./editor.js" */

/** A section with more rules than this can be searched. */
const MANY = 10;

/** @param {{ question: SettingsQuestion, editor: Editor, value: string }} props */
function Field({ question, editor, value }) {
  const { key, label, optional, is_set, locked } = question;
  const { form, edits, report } = editor.state;
  const objection = report?.result?.objection;
  const isRemoved = edits[key] === null;
  const field = h(Question, {
    question: { ...question, is_set: is_set && !isRemoved },
    value,
    error: objection?.question === key ? wordsOf(objection) : undefined,
    onChange: (typed) => editor.answer(question, typed),
    isCompact: key.startsWith("rule."),
  });
  if (!is_set || !optional || locked || form.read_only) return field;
  const removal = h(SwitchField, {
    name: `${key}.remove`,
    label: ["Remove the saved one", h("span", { class: "offscreen" }, `: ${label}`)],
    value: isRemoved,
    onChange: (isOn) => editor.answer(question, isOn ? null : ""),
  });
  return h("div", { class: "stack tight" }, field, removal);
}

/** @param {{ section: SettingsSection, editor: Editor, answers: Answers }} props */
export function Section({ section, editor, answers }) {
  const titleId = useId();
  const [search, setSearch] = useState("");
  const asked = section.questions.filter(({ key }) => answers.isAsked(key));
  const faulty = editor.state.report?.result?.objection?.question;
  const shown = asked.filter(({ key, label, help }) => key === faulty || `${label} ${help}`.toLowerCase().includes(search.trim().toLowerCase()));
  const searchBox = h("input", {
    type: "search",
    placeholder: "Find a rule",
    "aria-label": "Find a rule",
    value: search,
    onInput: (event) => setSearch(event.currentTarget.value),
    // Enter would otherwise save the form.
    onKeyDown: (event) => void (event.key === "Enter" && event.preventDefault()),
  });
  const fields = shown.map((question) => h(Field, { key: question.key, question, editor, value: answers.values[question.key] }));
  return h(
    "section",
    { class: "card section", "aria-labelledby": titleId },
    h(
      "div",
      { class: "stack tight" },
      h("h2", { id: titleId }, section.title),
      section.about && h("p", { class: "muted" }, section.about),
      section.id === "rules" && asked.length > MANY && searchBox,
    ),
    shown.length
      ? h("fieldset", { class: "questions", disabled: Boolean(editor.state.form.read_only) }, fields)
      : h("p", { class: "muted" }, "No rule has these words."),
  );
}
