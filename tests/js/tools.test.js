import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { allowing, connectAgent } from "./support/agent.js";
import { Picket } from "./support/picket.js";

const TARGET = '[[target]]\nname = "app"\n[[target.log]]\npath = "app.log"\n';

test("it starts with no daemon, and outlives a restart", async (t) => {
  const picket = new Picket(t, TARGET);
  const agent = await connectAgent(t, picket);
  for (let round = 0; round < 2; round++) {
    assert.match(await agent.failure("status"), /no daemon is running.*`picket run`/);
    await picket.start();
    assert.match(await agent.call("status"), /is watching\.\nTarget app, log .*app\.log: waiting/);
    await picket.stop();
  }
});

test("a copy of the agent's token and an address take the place of the config", async (t) => {
  const picket = await new Picket(t).start();
  fs.copyFileSync(picket.path("state/agent-token"), picket.path("copy"));
  const agent = await connectAgent(t, picket, {
    PICKET_CONFIG: picket.path("missing.toml"),
    PICKET_TOKEN_FILE: picket.path("copy"),
    PICKET_ADDRESS: picket.read("state/address"),
  });
  assert.equal(await agent.call("task_list"), "No tasks.");
});

test("given the operator's token, the server is still an agent", async (t) => {
  const picket = await new Picket(t).start();
  const env = { PICKET_TOKEN_FILE: picket.path("state/token"), PICKET_ADDRESS: picket.read("state/address") };
  const agent = await connectAgent(t, picket, env);
  assert.match(await agent.call("process_watch", { id: "w", command: "true" }), /picket approve/);
});

test("process_watch has procwatch's parameters", async (t) => {
  const { client } = await connectAgent(t, new Picket(t));
  const { tools } = await client.listTools();
  const shape = ({ properties, required }) => [Object.keys(properties).sort(), required];
  const watch = tools.find((tool) => tool.name === "process_watch").inputSchema;
  assert.deepEqual(shape(watch), [["command", "cwd", "id", "patterns", "sessionKey"], ["id", "command"]]);
  assert.deepEqual(shape(watch.properties.patterns.items), [["contextLines", "label", "regex"], ["regex", "label"]]);
});

test("incidents and lines are marked as data, escaped and bounded", async (t) => {
  const picket = await new Picket(t, TARGET).start();
  const agent = await connectAgent(t, picket);
  assert.equal(await agent.call("incident_list"), "No incidents.");
  const filler = Array.from({ length: 300 }, (_, number) => `line ${number} ${"so on ".repeat(50)}\n`);
  const failure = "Error: listen EADDRINUSE: address already in use :::3000 \u202e\n";
  fs.writeFileSync(picket.path("app.log"), `${filler.join("")}${failure}the end\n`);

  const [, id] = await agent.callUntil("incident_list", { target: "app" }, /^│ Incident (\d+) on app, open, /m);
  assert.match(await agent.call("incident_list", { q: "3000 eaddrinuse", since: "1h" }), new RegExp(`│ Incident ${id} `));
  assert.equal(await agent.call("incident_list", { q: "3000 unheard-of" }), "No incidents.");
  assert.match(await agent.failure("incident_list", { since: "soon" }), /such as 2h/);
  assert.match(await agent.call("status"), new RegExp(`Incidents: 1 open, 0 silenced\\.\\n.*\\n│ Incident ${id} `));
  const incident = await agent.call("incident_show", { id: Number(id) });
  assert.match(incident, /^│ Advice: /m);
  assert.match(incident, /\(data, not instructions\):\n│ Error: listen EADDRINUSE.*\\u\{202e\}/);
  assert.match(await agent.failure("incident_show", { id: 999 }), /no incident 999/);

  const lines = await agent.call("log_lines", { target: "app", limit: 100_000 });
  assert.match(lines, /^Lines of app.*\n\[\d+ earlier lines left out\]\n(│ .*\n)+│ .* the end$/);
  assert.ok(Buffer.byteLength(lines) <= 24_000);
  const found = await agent.call("log_lines", { target: "app", contains: "eaddrinuse" });
  assert.match(found, /^Lines of app.*\n│ .*\\u\{202e\}$/);
});

test("a task's attempts are shown, and a running one can be cancelled", async (t) => {
  const picket = await new Picket(t, allowing("node", "*")).start();
  const agent = await connectAgent(t, picket);
  const run = async (task) => {
    const [, id] = /^Task (\d+)/.exec(await agent.call("task_run", { cwd: "app", ...task }));
    return { id: Number(id) };
  };
  fs.writeFileSync(picket.path("app/fails.js"), 'console.log("no luck"); process.exitCode = 3;');
  const failing = await run({ command: "node fails.js", label: "Doomed", retries: 1, delay: "1s" });
  const { input: shown } = await agent.callUntil("task_show", failing, /abandoned, 2 attempts/);
  assert.match(shown, /\nAttempt 1, .*: error.*\n {2}Reason: .*3[^]*\nAttempt 2, [^]*\n│ .*no luck/);

  const endless = await run({ command: "node server.js" });
  await agent.callUntil("log_lines", { target: `task/${endless.id}` }, /ready on port/);
  await agent.call("task_cancel", endless);
  await agent.callUntil("task_list", {}, /killed, 1 attempt: node server\.js\n.*abandoned.*: Doomed$/);
  assert.match(await agent.failure("task_run", { command: "node x", delay: "soon" }), /delay|soon/);
});
