// A target's condition, as the daemon judges it.

import { useBoard } from "../lib/board.js";
import { counted, shortMoment } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { Badge } from "./text.js";

/** @import { Condition, Status, TargetCondition } from "picket-api" */

/** @type {Record<Condition, string>} */
const TONES = { critical: "bad", failing: "bad", unknown: "warn", warning: "warn", stopped: "idle", starting: "info", maintenance: "info", well: "good" };

/** @type {Record<Exclude<Condition, "well">, string>} Worst first. */
const PHRASES = {
  critical: "critical",
  failing: "failing",
  unknown: "in an unknown state",
  warning: "showing a warning",
  stopped: "stopped",
  starting: "starting",
  maintenance: "in maintenance",
};

/**
 * Such as "1 target is failing, and 2 targets are stopped". It is empty if all are well.
 * @param {TargetCondition[]} conditions
 */
export function unwellInWords(conditions) {
  const clauses = Object.entries(PHRASES).flatMap(([name, phrase]) => {
    const count = conditions.filter(({ condition }) => condition === name).length;
    return count ? `${counted(count, "target")} ${count === 1 ? "is" : "are"} ${phrase}` : [];
  });
  return clauses.join(", and ");
}

/** @param {{ condition: Condition }} props Nothing is green while the daemon cannot be asked. */
export function ConditionBadge({ condition }) {
  const { isOffline } = useBoard();
  return h(Badge, { word: condition, tone: isOffline && condition === "well" ? "idle" : TONES[condition] });
}

/**
 * What else a person should know of it, for a `Meta`.
 * @param {TargetCondition} judged
 * @param {Status} status
 */
export function remarksOn({ target, incident, open }, { target_states, dry_run }) {
  const maintenance = target_states.find((state) => state.target === target)?.maintenance;
  return [
    incident && incident.state !== "open" && (incident.muted ? "muted" : incident.state),
    open > (incident ? 1 : 0) && counted(open, "open incident"),
    maintenance && `maintenance until ${shortMoment(maintenance.until)}`,
    dry_run.includes(target) && "dry run",
  ];
}
