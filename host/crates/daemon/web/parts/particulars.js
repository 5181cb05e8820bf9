// An action as a person must see it to judge it, with nothing hidden.

import { counted } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { Literal, phrasesOf } from "./literal.js";
import { proposer } from "./rows.js";
import { Facts, Prose, toneOf, When } from "./text.js";

/** @import { Action, Approval, Offer } from "picket-api" */
/** @typedef {(end: Element | null) => void} EndRef */

const LONG_COMMAND = 200;
const FEWEST_FOLDED = 3;

const OUTCOMES = new Map([
  ["pending", "It is no longer waiting."],
  ["queued", "It is on its way."],
  ["running", "It is running."],
  ["verifying", "It was sent, and its effect is being checked."],
  ["done", "It ran."],
  ["verified", "It ran, and its effect was seen."],
  ["unverified", "It was sent, but its effect could not be seen."],
  ["failed", "It failed."],
  ["unknown", "Nobody knows whether it ran. Check before you try again."],
  ["refused", "It did not run."],
  ["skipped", "It was not needed."],
  ["escalated", "Picket has given up, and needs a person."],
  ["dry-run", "This was a dry run, so nothing was sent."],
]);

/**
 * @param {Action | Approval | undefined} action
 * @returns {Approval | undefined}
 */
export function ifWaiting(action) {
  return action && "expires" in action ? action : undefined;
}

/** @param {Action["state"]} state */
export function outcomeOf(state) {
  return OUTCOMES.get(state) ?? state;
}

/** @param {{ action: Action }} props */
export function Outcome({ action: { state, note } }) {
  return h("p", { class: `note stack tight ${toneOf(state)}`, role: "status" }, h("strong", {}, outcomeOf(state)), note && h(Prose, { text: note }));
}

/**
 * Blank space could push the end of a command out of sight, or pass for its end.
 * @param {string[]} lines
 * @param {string[]} phrases
 */
function folded(lines, phrases) {
  /** @type {{ isBlank: boolean, lines: string[] }[]} */
  const runs = [];
  for (const line of lines) {
    const isBlank = /^[ \t]*$/.test(line);
    const last = runs.at(-1);
    if (last?.isBlank === isBlank) last.lines.push(line);
    else runs.push({ isBlank, lines: [line] });
  }
  return runs.map(({ isBlank, lines }, at) => [
    at > 0 && "\n",
    isBlank && lines.length >= FEWEST_FOLDED
      ? h("mark", { class: "bad" }, `<${counted(lines.length, "blank line")}>`)
      : lines.map((text, at) => [at > 0 && "\n", h(Literal, { text, phrases })]),
  ]);
}

/** @param {{ action: Action | Offer, endRef?: EndRef }} props */
export function ExactCommand({ action, endRef }) {
  const command = action.command || action.kind;
  const lines = command.split("\n");
  const size = `It has ${counted(command.length, "character")} on ${counted(lines.length, "line")}. Read to its end.`;
  const isLong = lines.length > 1 || command.length > LONG_COMMAND;
  return [isLong && h("p", { class: "warn toned" }, size), h("pre", { class: "command" }, folded(lines, phrasesOf(action)), h("span", { ref: endRef }))];
}

/** @param {{ players: Approval["players"] }} props */
function Online({ players }) {
  if (!players) return "Not known";
  const names = players.names.map((text) => h("span", { class: "badge" }, h(Literal, { text })));
  const count = h("span", {}, h("strong", {}, counted(players.count, "player")), ", ", h(When, { time: players.as_of }));
  return h("div", { class: "stack tight" }, count, names.length > 0 && h("div", { class: "names" }, names));
}

/**
 * Where it goes and who asks come first, where no long command can push them out of sight.
 * @param {{ action: Action | Approval, endRef?: EndRef }} props `endRef` is given an element at the end of the command.
 */
export function Particulars({ action, endRef }) {
  const { target, via, created, repeats, player, reason, incident, evidence } = action;
  const approval = ifWaiting(action);
  return [
    h(Facts, {
      of: [
        ["Target", [h("strong", {}, target), via && [", through ", h(Literal, { text: via })]]],
        ["Asked by", [h(Literal, { text: proposer(action) }), ", ", h(When, { time: created }), repeats > 0 && ` (${counted(repeats, "repeat")})`]],
        ["Player", player && h(Literal, { text: player })],
      ],
    }),
    approval?.dry_run && h("p", { class: "note info" }, h("strong", {}, "This is a dry run. "), "Approving it sends nothing."),
    approval?.caution && h("p", { class: "note warn" }, approval.caution),
    h(ExactCommand, { action, endRef }),
    h(Facts, {
      of: [
        ["Why", reason && h(Prose, { text: reason })],
        ["Waits because", approval?.note && h(Prose, { text: approval.note })],
        ["Incident", incident && h("a", { href: `#/incidents/${incident}` }, `Incident ${incident}`)],
        ["Online", approval && target !== "@local" && h(Online, { players: approval.players })],
        ["Evidence", evidence.length > 0 && h("pre", {}, evidence.join("\n"))],
      ],
    }),
  ];
}
