import assert from "node:assert/strict";
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { after } from "node:test";

import { chromium } from "playwright-core";

const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
/** A name that the browser takes for another machine's. */
const ELSEWHERE = ["--no-proxy-server", "--host-resolver-rules=MAP picket.test 127.0.0.1"];

/** The limit only turns a hang into a failure. */
export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 90_000);
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

export function findProgram(...names) {
  const paths = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const found = paths.find((path) => fs.existsSync(path));
  assert.ok(found, `these tests need ${names[0]} on the PATH`);
  return found;
}

export function launch() {
  return chromium.launch({ executablePath: findProgram("chromium", "chromium-browser", "google-chrome"), args: [...QUIET, ...ELSEWHERE] });
}

let browser;
const faults = [];
// A test's own hook that failed would skip those after it, and leave the daemon running.
after(async () => {
  await (await browser)?.close();
  assert.deepEqual(faults, []);
});

/**
 * A page with storage of its own. An exception, a CSP violation, a dialog or an error on the console
 * fails the file, unless it matches `expected`. Chromium logs every failed request as an error.
 * With `mayLeave`, a form that asks whether it may be left is told yes.
 */
export async function openPage(test, { expected, mayLeave, ...options } = {}) {
  browser ??= launch();
  const context = await (await browser).newContext({ viewport: { width: 1360, height: 860 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const report = (fault) => faults.push(`${test.name}: ${fault}`);
  context.on("weberror", (fault) => report(fault.error().stack));
  context.on("dialog", (dialog) => (mayLeave && dialog.type() === "beforeunload" ? dialog.accept() : report(`a dialog opened: ${dialog.message()}`)));
  context.on("console", (message) => {
    const text = `${message.text()} ${message.location().url}`;
    if (message.type() === "error" && !expected?.test(text)) report(text);
  });
  test.after(() => context.close());
  return context.newPage();
}
