// The latest lines of the live log, each with what the rules made of it.

import { counted } from "../lib/format.js";

/** @import { LiveEvent } from "picket-api" */
/** @typedef {Extract<LiveEvent, { type: "lines" }>} Lines */
/** @typedef {Extract<LiveEvent, { type: "match" }>} Match */
/** @typedef {Pick<Lines, "target" | "source" | "stream">} Place */

/**
 * A row with no `source` is a remark of the viewer's own. `match` is set on the line that a rule
 * hit, and `covered` on all that its finding covers.
 * @typedef {{
 *   id: number, text: string, time?: string, source?: Source, number?: number, match?: Match, covered?: Match,
 * }} Row
 * @typedef {{ place: Place, rows: Map<number, Row>, last: number, time: number, isReplaying: boolean }} Source
 */

export const MAX_ROWS = 20_000;
export const MAX_LINE_LENGTH = 2000;
/** Rows leave this many at a time, since each removal moves all that stay. */
const SLACK = 1000;
const SEVERITIES = ["info", "warning", "error", "critical"];

/** @param {Place} place */
function keyOf({ target, source, stream }) {
  return JSON.stringify([target, source, stream]);
}

/** @param {string} text */
function clipped(text) {
  // A slice alone would keep the whole line in memory.
  return text.length > MAX_LINE_LENGTH ? structuredClone(`${text.slice(0, MAX_LINE_LENGTH)}…`) : text;
}

/** @type {(old: Match | undefined, fresh: Match) => Match} */
function worse(old, fresh) {
  return old && SEVERITIES.indexOf(old.severity) >= SEVERITIES.indexOf(fresh.severity) ? old : fresh;
}

export class LogBuffer {
  /** @type {Row[]} */
  rows = [];
  /** How many lines have come, with those that have left again. */
  received = 0;
  /** The length of the longest name of a target that has had a line. */
  longestTarget = 0;
  #nextId = 0;
  /** @type {Map<string, Source>} */
  #sources = new Map();

  /** A new connection starts with recent lines, of which some are here already. */
  expectReplay() {
    for (const source of this.#sources.values()) source.isReplaying = true;
  }

  /** @param {LiveEvent} event */
  take(event) {
    if (event.type === "lines") this.#addLines(event);
    if (event.type === "match") this.#mark(event);
    if (event.type === "skipped") this.#remark(`${counted(event.lines, "line")} of ${event.target} not shown, as this page fell behind. The rules saw every line.`);
    if (this.rows.length > MAX_ROWS + SLACK) this.#trim();
  }

  /** @param {string} text */
  #remark(text) {
    this.rows.push({ id: this.#nextId++, text });
  }

  /** @param {Lines} event */
  #addLines({ lines, first_line, time, ...place }) {
    const source = this.#sources.get(keyOf(place)) ?? { place, rows: new Map(), last: 0, time: 0, isReplaying: false };
    this.#sources.set(keyOf(place), source);
    this.longestTarget = Math.max(this.longestTarget, place.target.length);
    const arrival = Date.parse(time);
    for (const [at, line] of lines.entries()) {
      const number = first_line + at;
      if (source.isReplaying) {
        // Numbers alone will not do: they start again with a process, or a rotated file.
        if (arrival < source.time || (arrival === source.time && number <= source.last)) continue;
        source.isReplaying = false;
        const missed = number - source.last - 1;
        if (missed > 0) this.#remark(`${counted(missed, "line")} of ${place.target} came while this page was away.`);
      }
      const row = { id: this.#nextId++, text: clipped(line), time, source, number };
      this.rows.push(row);
      source.rows.set(number, row);
      [source.last, source.time] = [number, arrival];
      this.received++;
    }
  }

  /** @param {Match} match */
  #mark(match) {
    const rows = this.#sources.get(keyOf(match))?.rows;
    if (!rows || !match.line) return;
    const hit = rows.get(match.line);
    if (hit) hit.match = worse(hit.match, match);
    for (let number = Math.max(match.first_line, match.last_line - MAX_ROWS); number <= match.last_line; number++) {
      const row = rows.get(number);
      if (row) row.covered = worse(row.covered, match);
    }
  }

  #trim() {
    for (const row of this.rows.splice(0, this.rows.length - MAX_ROWS)) {
      const { source, number = 0 } = row;
      // After a rotation, a newer row may have the number.
      if (source?.rows.get(number) !== row) continue;
      source.rows.delete(number);
      if (!source.rows.size) this.#sources.delete(keyOf(source.place));
    }
  }
}
