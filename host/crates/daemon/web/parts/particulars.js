// An action as a person must see it to judge it, with nothing hidden.

import { codePoint, el } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { proposer } from "./rows.js";
import { facts, prose, when } from "./widgets.js";

/** @import { Action, Approval } from "../lib/shapes.js" */

/** What takes no room, breaks the line, or passes for a plain space. */
const UNSEEN = /((?![ \t])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
const LONG_COMMAND = 200;
const FEWEST_FOLDED = 3;

/** @param {string} text */
function mark(text) {
  return el("mark", { class: "bad" }, text);
}

/**
 * One line on which every character shows.
 * @param {string} text
 */
function marked(text) {
  return text.split(UNSEEN).map((piece, at) => (at % 2 ? mark(codePoint(piece)) : piece));
}

/** @param {string} text */
function literal(text) {
  return el("span", { class: "literal" }, marked(text));
}

/**
 * Blank space could push the end of a command out of sight, or pass for its end.
 * @param {string[]} lines
 */
function folded(lines) {
  /** @type {{ isBlank: boolean, lines: string[] }[]} */
  const runs = [];
  for (const line of lines) {
    const [isBlank, last] = [/^[ \t]*$/.test(line), runs.at(-1)];
    if (last?.isBlank === isBlank) last.lines.push(line);
    else runs.push({ isBlank, lines: [line] });
  }
  return runs.map(({ isBlank, lines }, at) => [
    at > 0 && "\n",
    isBlank && lines.length >= FEWEST_FOLDED
      ? mark(`<${counted(lines.length, "blank line")}>`)
      : lines.map((line, at) => [at > 0 && "\n", marked(line)]),
  ]);
}

/** @param {string} command */
function exactly(command) {
  const lines = command.split("\n");
  const size = `It has ${counted(command.length, "character")} on ${counted(lines.length, "line")}. Read to its end.`;
  const isLong = lines.length > 1 || command.length > LONG_COMMAND;
  const text = el("pre", { key: "command", class: "command" }, folded(lines), el("span", { key: "end", class: "command-end" }));
  return [isLong && el("p", { key: "size", class: "warn toned" }, size), text];
}

/** @param {Approval["players"]} players */
function online(players) {
  if (!players) return "Not known";
  const names = players.names.map((name) => el("bdi", { class: "badge" }, marked(name)));
  const count = el("span", {}, el("strong", {}, counted(players.count, "player")), ", ", when(players.as_of));
  return el("div", { class: "stack tight" }, count, names.length > 0 && el("div", { class: "names" }, names));
}

/**
 * Where it goes and who asks come first, where no long command can push them out of sight.
 * @param {Action | Approval} action
 */
export function particulars(action) {
  const approval = "expires" in action ? action : undefined;
  return [
    facts([
      ["Target", [el("strong", {}, action.target), action.via && [", through ", literal(action.via)]]],
      ["Asked by", [literal(proposer(action)), ", ", when(action.created), action.repeats > 0 && ` (${counted(action.repeats, "repeat")})`]],
      ["Player", action.player && literal(action.player)],
    ]),
    approval?.dry_run && el("p", { key: "dry", class: "note info" }, el("strong", {}, "This is a dry run. "), "Approving it sends nothing."),
    approval?.caution && el("p", { key: "caution", class: "note warn" }, approval.caution),
    exactly(action.command || action.kind),
    facts([
      ["Why", action.reason && prose(action.reason)],
      ["Waits because", approval?.note && prose(approval.note)],
      ["Incident", action.incident && el("a", { href: `#/incidents/${action.incident}` }, `Incident ${action.incident}`)],
      ["Online", approval && action.target !== "@local" && online(approval.players)],
      ["Evidence", action.evidence.length > 0 && el("pre", {}, action.evidence.join("\n"))],
    ]),
  ];
}
