// How a test, a save or a removal went, and the one step that may follow it.

import { wordsOf } from "../lib/answers.js";
import { sentence } from "../lib/format.js";
import { h, useLayoutEffect, useRef } from "../lib/preact.js";
import { useArming } from "../parts/arming.js";
import { ChangeButton } from "../parts/buttons.js";
import { Checks, HostKey } from "../parts/checks.js";
import { Prose } from "../parts/text.js";
import { questionsOf } from "./editor.js";

/** @import { Editor, Report, Step } from "./editor.js" */

/**
 * @param {Report} report
 * @returns {{ tone: string, title: string, text?: string }}
 */
function verdictOf({ step, result, failure }) {
  const nothing = step === "remove" ? "Not removed" : "Not saved";
  if (!result) return { tone: "bad", title: "That did not go through", text: failure };
  const { outcome, objection, checks, host_key, running, problem } = result;
  if (outcome === "refused") return { tone: "bad", title: nothing, text: objection ? wordsOf(objection) : undefined };
  if (outcome === "unchanged") return { tone: "info", title: "Nothing has changed", text: "The config already has these answers." };
  if (outcome === "passed") return { tone: "good", title: checks.length ? "The test passed" : "The answers are valid", text: "Nothing is saved yet." };
  if (outcome === "saved") return running ? { tone: "good", title: "Saved, and running" } : { tone: "warn", title: "Saved, but not running", text: sentence(problem ?? "") };
  if (host_key) return { tone: "ask", title: `${nothing}: confirm the host key first` };
  return checks.some(({ grade }) => grade === "failed") ? { tone: "bad", title: `${nothing}: a test failed` } : { tone: "warn", title: `${nothing}: there is a warning` };
}

/**
 * It works only once the end of the warnings above it has been in view for a moment.
 * @param {{ isRemoval: boolean, onPress: () => unknown }} props
 */
function Anyway({ isRemoval, onPress }) {
  const { isArmed, endRef } = useArming();
  return h(
    "div",
    { ref: endRef, class: "row" },
    h("p", { class: "muted advice" }, isRemoval ? "This cannot be undone here." : "Mend the answers and try again, or keep them as they are."),
    h(ChangeButton, { change: "settings.anyway", style: "danger", isOff: !isArmed, onPress }, isRemoval ? "Remove anyway" : "Save anyway"),
  );
}

/** @param {{ editor: Editor, found: Record<string, string> }} props */
function Suggestions({ editor, found }) {
  const { values } = editor.answers;
  const fresh = questionsOf(editor.state.form).filter(({ key, locked }) => key in found && !locked && found[key] !== values[key]);
  return fresh.map((question) =>
    h(
      "p",
      { key: question.key, class: "note info row" },
      h("span", { class: "advice" }, `The test found this for “${question.label}”: `, h("code", {}, found[question.key])),
      h("button", { type: "button", onClick: () => editor.answer(question, found[question.key]) }, "Fill it in"),
    ),
  );
}

/** @param {{ editor: Editor, report: Report, take: (step: Step, more: { anyway?: string, fingerprint?: string }) => unknown }} props */
export function ReportCard({ editor, report, take }) {
  const { step, result } = report;
  const { tone, title, text } = verdictOf(report);
  const card = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    // A field that is objected to has taken the focus itself.
    if (card.current?.closest("form")?.querySelector("[aria-invalid=true]:enabled")) return;
    card.current?.scrollIntoView({ block: "nearest" });
    card.current?.focus({ preventScroll: true });
  }, [report]);
  const { host_key: hostKey, anyway } = result ?? {};
  return h(
    "section",
    { ref: card, class: `card stack report ${tone}`, "aria-label": "Result", tabIndex: -1 },
    h("div", { class: "stack tight", role: "status" }, h("h2", { class: "toned" }, title), text && h("p", {}, h(Prose, { text }))),
    hostKey ? h(HostKey, { hostKey, onTrust: (fingerprint) => take("trust", { fingerprint }) }) : h(Checks, { checks: result?.checks ?? [] }),
    result && result.outcome !== "saved" && h(Suggestions, { editor, found: result.found }),
    anyway && h(Anyway, { key: anyway, isRemoval: step === "remove", onPress: () => take(step === "remove" ? step : "save", { anyway }) }),
  );
}
