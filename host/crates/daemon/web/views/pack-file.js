// The editor of one TOML pack.

import { get, post } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { useLeavingWarning } from "../lib/leaving.js";
import { reloadAll, useLoad } from "../lib/load.js";
import { h, useRef, useState } from "../lib/preact.js";
import { CodeBox, goToLine } from "../packs/code.js";
import { useDrafts } from "../packs/drafts.js";
import { ResultCard } from "../packs/result.js";
import { actionButton, useAction } from "../parts/actions.js";
import { ChangeButton } from "../parts/buttons.js";
import { BackLink, Heading } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { Problem, Prose } from "../parts/text.js";

/** @import { PackText } from "picket-api" */
/** @import { Result } from "../packs/result.js" */

const EVERY_MS = 10_000;
const GUIDE = [
  "Each `[[rule]]` finds one kind of line. Its `pattern` is a regular expression, and its `summary` is what you are told.",
  "Paste a real line into `must_fire`. That is the rule's test, and a pack is saved only if its tests pass.",
  "“Try it” saves nothing. It shows the errors, the tests, and what this text would find in the recent log.",
];

/** @param {{ text: string, onKeep: () => void }} props */
function Overtaken({ text, onKeep }) {
  return h(
    "div",
    { class: "note warn stack tight", role: "alert" },
    h("strong", {}, "The file has changed since you began this draft"),
    h("p", {}, "Copy what you need from it, and then keep your draft. Or discard your draft."),
    h("details", {}, h("summary", {}, "The file as it is now"), h("pre", {}, text)),
    h("div", {}, h(ChangeButton, { change: "pack.keep-draft", onPress: onKeep }, "Keep my draft")),
  );
}

/** @param {{ saved: PackText }} props */
function Workbench({ saved }) {
  const { file, exists, read_only } = saved;
  const { byFile, isStored, revise } = useDrafts();
  const { isBusy, error, perform } = useAction();
  const [result, setResult] = useState(/** @type {Result | undefined} */ (undefined));
  const box = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  // A text box knows only one line ending, so the file's own is put back when it is sent.
  const original = saved.text.replaceAll("\r\n", "\n");
  const { text, revision } = byFile.get(file) ?? { text: original, revision: saved.revision };
  const sent = saved.text.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
  const isDraft = text !== original;
  const isOvertaken = isDraft && revision !== saved.revision;
  useLeavingWarning(() => isDraft && !isStored);

  async function tryOut() {
    setResult(undefined);
    setResult({ text, trial: await post("packs/{id}/try", { path: { id: file }, body: { text: sent } }) });
  }

  async function save() {
    setResult(undefined);
    const saving = await post("packs/{id}/save", { path: { id: file }, body: { text: sent, revision: isDraft ? revision : saved.revision } });
    if (saving.saved) {
      await reloadAll();
      revise(file, (draft) => (draft && draft.text !== text ? { ...draft, revision: saving.revision } : undefined));
    }
    setResult({ text, trial: saving.trial, saving });
  }

  const onChange = (/** @type {string} */ typed) => revise(file, () => (typed === original ? undefined : { text: typed, revision: isDraft ? revision : saved.revision }));
  const isOutdated = result?.text !== text;
  const mistakes = result && !isOutdated ? [...result.trial.problems, ...result.trial.tests.flatMap(({ failures }) => failures)] : [];
  const discard = actionButton({
    change: "pack.discard",
    label: "Discard the draft",
    confirm: { title: "Discard the draft?", text: "What you have typed since the last save is lost." },
    run: async () => revise(file, () => undefined),
  });
  const draftState = isStored ? "Unsaved. This browser keeps your draft." : "Unsaved, and this browser has no room to keep it. Leave this tab open.";
  const state = isDraft ? draftState : exists ? "No unsaved changes" : "Not saved yet";
  const guide = h("div", { class: "card stack" }, h("h2", {}, "How a pack works"), GUIDE.map((words) => h("p", { class: "muted" }, h(Prose, { text: words }))));
  const onLine = (/** @type {number} */ line) => void (box.current && goToLine(box.current, line));
  return [
    h(Heading, { title: file, about: !exists && "A new pack. Change this example to fit your log." }, isDraft && discard),
    read_only && h("p", { class: "note warn" }, h(Prose, { text: `You can try changes, but not save them here. ${sentence(read_only)}` })),
    isOvertaken && h(Overtaken, { text: saved.text, onKeep: () => revise(file, () => ({ text, revision: saved.revision })) }),
    h(
      "div",
      { key: "workbench", class: "workbench" },
      h(CodeBox, { text, faulty: mistakes.map(({ line }) => line), onChange, box }),
      result ? h(ResultCard, { result, isOutdated, onLine }) : guide,
    ),
    h(
      "div",
      { key: "bar", class: "card row save-bar" },
      error ? h(Problem, { text: error }) : h("p", { role: "status", class: isDraft ? "" : "muted" }, isBusy ? "Testing…" : state),
      h(ChangeButton, { key: "try", change: "pack.test", isBusy, onPress: () => perform(tryOut) }, "Try it"),
      !read_only && h(ChangeButton, { key: "save", change: "pack.save", style: "primary", isBusy, onPress: () => perform(save) }, "Test and save"),
    ),
  ];
}

/** @param {{ name: string }} props */
export function PackFilePage({ name }) {
  const load = useLoad(() => get("packs/{id}", { path: { id: name } }), [name], { everyMs: EVERY_MS });
  return [h(BackLink, { section: "packs", name: "Packs" }), whenLoaded(load, (saved) => h(Workbench, { saved }))];
}
