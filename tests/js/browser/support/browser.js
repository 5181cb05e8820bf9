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

export function launch() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const paths = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const executablePath = paths.find((path) => fs.existsSync(path));
  assert.ok(executablePath, "these tests need Chromium on the PATH");
  return chromium.launch({ executablePath, args: [...QUIET, ...ELSEWHERE] });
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
 */
export async function openPage(test, { expected, ...options } = {}) {
  browser ??= launch();
  const context = await (await browser).newContext({ viewport: { width: 1360, height: 860 }, ...options });
  // The limit only turns a hang into a failure.
  context.setDefaultTimeout(90_000);
  const report = (fault) => faults.push(`${test.name}: ${fault}`);
  context.on("weberror", (fault) => report(fault.error().stack));
  context.on("dialog", (dialog) => report(`a dialog opened: ${dialog.message()}`));
  context.on("console", (message) => {
    const text = `${message.text()} ${message.location().url}`;
    if (message.type() === "error" && !expected?.test(text)) report(text);
  });
  test.after(() => context.close());
  return context.newPage();
}
