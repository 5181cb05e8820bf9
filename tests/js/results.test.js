import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { allowing, connectAgent } from "./support/agent.js";
import { eventually } from "./support/eventually.js";
import { startWebhook } from "./support/http.js";
import { Picket } from "./support/picket.js";

const MODULES = fileURLToPath(new URL("tools/node_modules", import.meta.url));
const BROKEN = "const sum = {;\n";

/** Watches a real tool, in a folder that has these files. */
async function watching(t, command, files) {
  const webhook = await startWebhook(t);
  const picket = new Picket(t, webhook.config + allowing(...command.split(" ")));
  const write = (name, text) => fs.writeFileSync(picket.path(`app/${name}`), text);
  fs.symlinkSync(MODULES, picket.path("app/node_modules"));
  for (const [name, text] of Object.entries(files)) write(name, text);
  const agent = await connectAgent(t, await picket.start());
  await agent.call("process_watch", { id: "dev", command, cwd: "app" });

  const wait = (timeout = 50) => agent.call("process_wait", { id: "dev", timeout });
  // On a busy machine a tool can be slow to notice an edit, or to fail, so results may come between.
  const reaches = (...errors) =>
    eventually(`the errors are ${errors.join(", ") || "gone"}`, async () => {
      const [heading, ...rest] = (await wait(5)).split("\n");
      const rows = rest.filter((row) => row.startsWith("│"));
      const isResult = heading.includes(", as of ");
      return isResult && rows.length === errors.length && errors.every((error) => rows.some((row) => error.test(row)));
    }, 120);
  const hasOpen = (count) => agent.callUntil("incident_list", {}, new RegExp(`, ${count} not ended`));
  return { picket, agent, webhook, write, wait, reaches, hasOpen };
}

const TSC = "node_modules/.bin/tsc --watch --noEmit --typeRoots none --lib es5 a.ts";

test("each wait gives tsc's current errors, and a mended one ends", async (t) => {
  const { write, wait, hasOpen } = await watching(t, TSC, { "a.ts": "one();\ntwo();\nthree();\n" });
  const first = await wait();
  assert.match(first, /^Watch dev: 3 errors, as of /);
  assert.match(first, /a\.ts:1: .*'one'.*\n.*a\.ts:2: .*'two'.*\n.*a\.ts:3: .*'three'/);
  await hasOpen(3);
  assert.match(await wait(1), /^Watch dev has no new result after 1s, and has 3 errors\./);

  write("a.ts", "three();\n");
  assert.match(await wait(), /^Watch dev: 1 error, .*\n.*\n│ Build failed at a\.ts:1: .*'three'\. \(TS2304\)$/);
  await hasOpen(1);

  // The same error comes and goes often enough to count as flapping on a server.
  for (const text of ["let a;\n", "three();\n", "let b;\n", "three();\n", "let c;\n"]) {
    write("a.ts", text);
    const isBroken = text.startsWith("three");
    assert.match(await wait(), isBroken ? /^Watch dev: 1 error/ : /^Watch dev: no errors/);
    await hasOpen(isBroken ? 1 : 0);
  }
});

test("a restarted watch ends what its last process left open", async (t) => {
  const { agent, write, wait, hasOpen } = await watching(t, TSC, { "a.ts": "one();\n" });
  await wait();
  await hasOpen(1);
  for (const tool of ["process_wait", "process_unwatch"]) {
    assert.match(await agent.failure(tool, { id: "types" }), /no watch `types`; the watches are: dev$/);
  }
  await agent.call("process_unwatch", { id: "dev" });
  assert.match(await agent.failure("process_wait", { id: "dev" }), /no watch `dev`, nor any other/);
  write("a.ts", "let one;\n");
  await agent.call("process_watch", { id: "dev", command: TSC, cwd: "app" });
  assert.match(await wait(), /^Watch dev: no errors/);
  await hasOpen(0);
});

test("an exit is a result", async (t) => {
  const { wait } = await watching(t, "node a.js", { "a.js": "\nnull.total;\n" });
  assert.match(await wait(), /^Watch dev has exited, with 1 error\.\n.*code 1\n[^]*a\.js:2: Cannot read/);
});

for (const command of ["node_modules/.bin/nodemon a.js", "node --watch a.js"]) {
  test(`a restart that works ends the crash: ${command}`, async (t) => {
    const { write, reaches, hasOpen } = await watching(t, command, { "a.js": "\nnull.total;\n" });
    await reaches(/TypeError at .*a\.js:2/);
    write("a.js", "setInterval(() => {}, 1000);\n");
    await reaches();
    await hasOpen(0);
  });
}

test("a crash that prints nothing is no pass", async (t) => {
  const { write, reaches, hasOpen } = await watching(t, "node_modules/.bin/nodemon a.js", { "a.js": "process.exit(3);\n" });
  await reaches(/ended with a failure/);
  write("a.js", "setInterval(() => {}, 1000);\n");
  await reaches();
  await hasOpen(0);
});

for (const command of ["node_modules/.bin/webpack --watch --mode none ./a.mjs", "node_modules/.bin/vite build --watch"]) {
  test(`a bundle that builds again ends its error: ${command}`, async (t) => {
    const files = { "a.mjs": "console.log(1);\n", "index.html": '<script type="module" src="/a.mjs"></script>' };
    const { write, reaches, hasOpen } = await watching(t, command, files);
    await reaches();
    write("a.mjs", `\n${BROKEN}`);
    await reaches(/a\.mjs:2: Unexpected token/);
    write("a.mjs", "console.log(2);\n");
    await reaches();
    await hasOpen(0);
  });
}

for (const command of ["node_modules/.bin/jest --watchAll -i", "node_modules/.bin/vitest --watch --globals"]) {
  test(`two suites with one test name fail and pass apart: ${command}`, async (t) => {
    const suite = (sum) => `test("adds", () => {\n  expect(1 + 1).toBe(${sum});\n});\n`;
    const { write, reaches, hasOpen } = await watching(t, command, { "a.test.js": suite(3), "b.test.js": suite(4) });
    await reaches(/a\.test\.js:2: adds/, /b\.test\.js:2: adds/);
    write("a.test.js", suite(2));
    await reaches(/b\.test\.js:2: adds/);
    write("b.test.js", suite(2));
    await reaches();
    await hasOpen(0);
  });
}
