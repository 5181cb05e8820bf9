// What a test found.

import { wordsOf } from "../lib/answers.js";
import { h } from "../lib/preact.js";
import { Checks, GRADE_TONES, HostKey } from "../parts/checks.js";
import { Badge, Prose } from "../parts/text.js";
import { gradeOf } from "./flow.js";

/** @import { SetupTrial } from "picket-api" */

const VERDICTS = { ok: "Passed", warning: "Has a warning", failed: "Failed" };

/** @param {{ trial: SetupTrial }} props */
export function Verdict({ trial }) {
  const grade = gradeOf(trial);
  return grade && !trial.host_key && !trial.objection && h(Badge, { word: VERDICTS[grade], tone: GRADE_TONES[grade] });
}

/** @param {{ trial: SetupTrial, onTrust: (fingerprint: string) => unknown }} props */
export function Outcome({ trial: { checks, host_key, objection }, onTrust }) {
  return [
    objection && !objection.question && h("p", { class: "note bad" }, h(Prose, { text: wordsOf(objection) })),
    host_key && h(HostKey, { key: host_key.fingerprint, hostKey: host_key, onTrust }),
    !host_key && h(Checks, { checks }),
  ];
}
