// Any one form of the settings: a target, a channel, the model, the dry run or a pack.

import { get } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted, sentence } from "../lib/format.js";
import { useLeavingWarning } from "../lib/leaving.js";
import { useLoad } from "../lib/load.js";
import { hrefOf } from "../lib/names.js";
import { h, useLayoutEffect, useMemo, useState } from "../lib/preact.js";
import { useStore } from "../lib/store.js";
import { ChangeButton } from "../parts/buttons.js";
import { Confirmation } from "../parts/dialog.js";
import { Select } from "../parts/fields.js";
import { targetOptions } from "../parts/filters.js";
import { BackLink, Heading } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { Prose } from "../parts/text.js";
import { toast } from "../parts/toasts.js";
import { editorOf, questionsOf } from "../settings/editor.js";
import { ReportCard } from "../settings/report.js";
import { Section } from "../settings/section.js";

/** @import { SettingsForm, SettingsQuestion } from "picket-api" */
/** @import { Editor, Step } from "../settings/editor.js" */

const EVERY_MS = 60_000;
const WAITING = { test: "Testing…", trust: "Testing…", save: "Testing, and then saving…", remove: "Removing…" };
/** @type {Record<string, string | undefined>} */
const AFTER_REMOVAL = {
  target: "Picket stops watching it. Its address and logins leave the config.",
  channel: "It gets no more notices. Its address and login leave the config.",
  model: "Ask stops working, and unknown failures are no longer explained. Its key leaves the config.",
};

/** @param {SettingsQuestion} question */
function savedAnswer({ kind, default: saved, choices, is_set }) {
  if (kind === "secret") return is_set ? "set" : "not set";
  if (kind === "switch") return saved === "yes" ? "on" : "off";
  return choices.find(({ value }) => value === saved)?.label ?? (saved || "empty");
}

/** @param {{ editor: Editor }} props */
function Overtaken({ editor }) {
  const { form, edits, overtaken } = editor.state;
  const rows = questionsOf(form)
    .filter(({ key }) => overtaken.includes(key))
    .map((question) => h("li", {}, `${question.label} is now `, h("code", {}, savedAnswer(question)), question.key in edits && ". Saving puts your answer in its place."));
  return rows.length > 0 && h("div", { class: "note warn stack tight", role: "alert" }, h("strong", {}, "Changed by someone else while you were typing"), h("ul", {}, rows));
}

/** @param {{ kept: string[] }} props */
function Kept({ kept }) {
  const about = h("div", { class: "stack tight" }, h("h2", {}, "Only in the config's file"), h("p", { class: "muted" }, "Saving leaves these as they are."));
  return kept.length > 0 && h("div", { class: "card section" }, about, h("ul", {}, kept.map((text) => h("li", {}, h(Prose, { text })))));
}

/** @param {{ label: string, title: string, text: string, isBusy: boolean, onConfirm: () => void }} props */
function Removal({ label, title, text, isBusy, onConfirm }) {
  const [isAsking, setAsking] = useState(false);
  return [
    h(ChangeButton, { change: "settings.remove", style: "danger", isBusy, onPress: () => setAsking(true) }, label),
    isAsking && h(Confirmation, { change: "settings.remove", title, text, label, onConfirm, onClose: () => setAsking(false) }),
  ];
}

/** @param {{ editor: Editor, hasTests: boolean }} props */
function SaveBar({ editor, hasTests }) {
  const { busyWith } = editor.state;
  const count = editor.changed.length;
  const waiting = busyWith && (hasTests ? WAITING[busyWith] : "Saving…");
  const isBusy = Boolean(busyWith);
  const discard = h("button", { type: "button", class: "quiet", onClick: () => editor.discard() }, "Discard");
  return h(
    "div",
    { class: "card row save-bar" },
    h("p", { class: "row" }, h("span", { role: "status", class: count || isBusy ? "" : "muted" }, waiting ?? (count ? counted(count, "unsaved change") : "No unsaved changes")), count > 0 && !isBusy && discard),
    hasTests && h(ChangeButton, { key: "test", change: "settings.test", isBusy, onPress: () => editor.take("test") }, "Test"),
    h(ChangeButton, { key: "save", change: "settings.save", style: "primary", isBusy }, hasTests ? "Test and save" : "Save"),
  );
}

/** @param {{ id: string, loaded: SettingsForm }} props */
function Form({ id, loaded }) {
  const { me, status } = useBoard();
  const editor = useMemo(() => editorOf(me.name, id, loaded), [id]);
  const { form, report, busyWith } = useStore(editor);
  useLayoutEffect(() => editor.follow(loaded), [loaded]);
  useLeavingWarning(() => editor.changed.length > 0);
  const [kind, name, target = ""] = id.split(":");
  const subject = name ? id.slice(kind.length + 1) : "the model";
  const { answers } = editor;

  /**
   * @param {Step} step
   * @param {{ anyway?: string, fingerprint?: string }} [more]
   */
  async function take(step, more) {
    const here = location.hash;
    const result = await editor.take(step, more);
    if (step !== "remove" || result?.outcome !== "saved") return;
    toast(result.running ? { text: `Removed ${subject}.` } : { tone: "warn", text: `Removed ${subject} from the config, but that is not in force: ${result.problem}` });
    if (location.hash === here) location.replace("#/settings");
  }

  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault();
    take("save");
  }

  const reportCard = report && h(ReportCard, { key: "report", editor, report, take });
  if (["target", "channel"].includes(id) && report?.result?.outcome === "saved") {
    const again = h("button", { onClick: () => editor.discard() }, "Add another");
    return [h(Heading, { title: form.title }), reportCard, h("div", { class: "row" }, h("a", { class: "button primary", href: "#/settings" }, "Back to the settings"), again)];
  }
  const onScope = (/** @type {string} */ scope) => location.replace(hrefOf("settings", scope ? `pack:${name}:${scope}` : `pack:${name}`));
  const scope = kind === "pack" && h(Select, { label: "For which targets", options: targetOptions(status.targets, "For all targets"), value: target, onChange: onScope });
  const removal = { label: "Remove", title: `Remove ${subject}?`, text: AFTER_REMOVAL[kind] ?? "", isBusy: Boolean(busyWith), onConfirm: () => take("remove") };
  return [
    h(Heading, { title: form.title }, scope, form.removable && !form.read_only && h(Removal, removal)),
    form.read_only && h("p", { class: "note warn" }, h(Prose, { text: `Nothing can be saved. ${sentence(form.read_only)}` })),
    h(
      "form",
      { class: "stack", onSubmit },
      form.sections.filter(({ when }) => answers.meet(when)).map((section) => h(Section, { key: section.id, section, editor, answers })),
      h(Kept, { kept: form.kept }),
      h(Overtaken, { editor }),
      reportCard,
      !form.read_only && h(SaveBar, { key: "bar", editor, hasTests: !["pack", "dry-run"].includes(kind) }),
    ),
  ];
}

/** @param {{ name: string }} props */
export function SettingsFormPage({ name: id }) {
  const load = useLoad(() => get("settings/{id}", { path: { id } }), [id], { everyMs: EVERY_MS });
  return h("div", { class: "narrow" }, h(BackLink, { section: "settings", name: "Settings" }), whenLoaded(load, (loaded) => h(Form, { id, loaded })));
}
