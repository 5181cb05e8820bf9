import assert from "node:assert/strict";
import { test } from "node:test";

import { LogBuffer, MAX_LINE_LENGTH, MAX_ROWS } from "../../../host/crates/daemon/web/live/buffer.js";

const place = { target: "rp", source: "fx.log", stream: null };
const lines = (time, first_line, ...lines) => ({ ...place, type: "lines", time: new Date(time).toISOString(), first_line, lines });
const match = (line, first_line, last_line, severity) => ({ ...place, type: "match", line, first_line, last_line, severity });

function after(...events) {
  const buffer = new LogBuffer();
  for (const event of events) event === "reconnect" ? buffer.expectReplay() : buffer.take(event);
  return buffer.rows;
}

const texts = (...events) => after(...events).map((row) => row.text);

test("it keeps the latest lines, and the start of each", () => {
  const rows = after(...Array.from({ length: 3 * MAX_ROWS }, (_, at) => lines(at, at + 1, `${at + 1}`)));
  assert.ok(rows.length >= MAX_ROWS && rows.length < 1.1 * MAX_ROWS, `${rows.length}`);
  assert.equal(rows.at(-1).text, `${3 * MAX_ROWS}`);
  assert.deepEqual(texts(lines(1, 1, "x".repeat(50_000))), [`${"x".repeat(MAX_LINE_LENGTH)}…`]);
});

test("a replay adds only what is new, also where the numbers start again", () => {
  const old = [lines(1, 1, "a"), lines(2, 2, "b")];
  assert.deepEqual(texts(...old, "reconnect", ...old, lines(2, 3, "c")), ["a", "b", "c"]);
  assert.deepEqual(texts(...old, "reconnect", lines(3, 1, "a")), ["a", "b", "a"]);
});

test("lines that were missed are counted", () => {
  assert.match(texts(lines(1, 1, "a"), "reconnect", lines(2, 9, "i"))[1], /^7 lines of rp came while/);
  assert.match(texts({ type: "skipped", target: "rp", lines: 40 })[0], /^40 lines of rp not shown/);
});

test("a match marks the lines that it covers in its own stream, and the worst one wins", () => {
  const other = { ...lines(1, 2, "other"), stream: "stderr" };
  const rows = after(lines(1, 1, "a", "b", "c", "d"), other, match(2, 2, 3, "error"), match(2, 1, 2, "warning"));
  assert.deepEqual(rows.map((row) => row.covered?.severity), ["warning", "error", "error", undefined, undefined]);
  assert.deepEqual(rows.map((row) => row.match?.severity), [undefined, "error", undefined, undefined, undefined]);
});
