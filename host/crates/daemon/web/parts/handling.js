// The buttons by which a person handles an incident.

import { post, remove } from "../lib/api.js";
import { moment } from "../lib/format.js";
import { h, useState } from "../lib/preact.js";
import { actionButton } from "./actions.js";
import { Select } from "./fields.js";

/** @import { Incident } from "picket-api" */
/** @import { Toast } from "./toasts.js" */

/** @type {import("./fields.js").Option[]} */
export const SPANS = [["1h", "1 hour"], ["8h", "8 hours"], ["24h", "1 day"], ["168h", "7 days"]];

/**
 * @param {Incident} incident
 * @returns {Toast}
 */
function report({ id, state, silenced_until, muted }) {
  if (state === "resolved") return { text: "Resolved. If it happens again, that is a new incident." };
  if (state === "acknowledged") return { text: "Acknowledged. No reminders, until it gets worse or returns." };
  if (state === "silenced" && silenced_until) return { text: `Silenced until ${moment(silenced_until)}. It is still counted.` };
  return { text: `Incident ${id} is ${state}, and ${muted ? "a mute still covers it" : "notices are on"}.` };
}

/** @param {{ incident: Incident }} props */
export function Handling({ incident: { id, state, muted } }) {
  const [length, setLength] = useState(SPANS[0][0]);
  if (state === "resolved") return null;
  const acknowledge = () => post("incidents/{id}/ack", { path: { id } });
  const reopen = () => remove("incidents/{id}/ack", { path: { id } }).then(report);
  const silence = (/** @type {string} */ duration) => post("incidents/{id}/silence", { path: { id }, body: { duration } });

  /** A silence takes an acknowledgement away, so undoing it gives that back. */
  async function undo() {
    const unsilenced = await silence("0s");
    return report(state === "acknowledged" ? await acknowledge() : unsilenced);
  }

  const start = h(
    "span",
    { class: "joined" },
    actionButton({ change: "incident.silence", label: "Silence", run: () => silence(length), report: (answer) => ({ ...report(answer), undo }) }),
    h(Select, { label: "Length of the silence", options: SPANS, value: length, onChange: setLength }),
  );
  return [
    state === "open" && actionButton({ change: "incident.acknowledge", label: "Acknowledge", run: acknowledge, report: (answer) => ({ ...report(answer), undo: reopen }) }),
    !muted && (state === "silenced" ? actionButton({ change: "incident.unsilence", label: "End the silence", run: () => silence("0s"), report }) : start),
    actionButton({ change: "incident.resolve", label: "Resolve", run: () => post("incidents/{id}/resolve", { path: { id } }), report }),
  ];
}
