// Text that a person must judge: every character shows, and none can change the order of its neighbours.

import { codePoint } from "../lib/characters.js";
import { h } from "../lib/preact.js";

/** @import { Action } from "picket-api" */

/** What takes no room, breaks the line, or passes for a plain space. */
const UNSEEN = /((?![ \t])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
/** The blocks of the scripts that are written from right to left. */
const LETTER = String.raw`[\u0590-\u08FF\uFB1D-\uFDFF\uFE70-\uFEFC\u{10800}-\u{10FFF}\u{1E800}-\u{1EFFF}]\p{M}*`;
const RIGHT_TO_LEFT = new RegExp(`((?:${LETTER})+(?: (?:${LETTER})+)*)`, "u");

/**
 * What people wrote for people within a command. Its other words may be arguments, which must keep their order.
 * @param {{ args: Action["args"], player?: string | null }} request
 */
export function phrasesOf({ args, player }) {
  return [args.message, args.reason, player].flatMap((phrase) => phrase || []);
}

/**
 * The style sheet forces the text to run from left to right, and each `bdi` lets a word or a phrase run its own way.
 * @param {string} text
 * @param {string[]} phrases
 */
function readable(text, phrases) {
  return text.split(RIGHT_TO_LEFT).map((run, at) => {
    if (at % 2 === 0) return run;
    const words = phrases.some((phrase) => phrase.includes(run)) ? [run] : run.split(" ");
    return words.map((word, place) => [place > 0 && " ", h("bdi", {}, word)]);
  });
}

/** @param {{ text: string, phrases?: string[] }} props By default, all of the text is one phrase, as a name is. */
export function Literal({ text, phrases = [text] }) {
  const pieces = text.split(UNSEEN).map((piece, at) => (at % 2 ? h("mark", { class: "bad" }, codePoint(piece)) : readable(piece, phrases)));
  return h("span", { class: "literal" }, pieces);
}

/**
 * A command in a list, where its lines run together.
 * @param {{ text: string, phrases?: string[] }} props
 */
export function Command({ text, phrases = [] }) {
  return h("span", { class: "mono literal" }, readable(text, phrases));
}
