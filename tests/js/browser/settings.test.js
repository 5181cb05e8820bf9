// Changes the config from the pages alone, and looks at the file and the daemon afterwards.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";

import { eventually } from "../support/eventually.js";
import { PHONE } from "./support/browser.js";
import { button, goTo, openDashboard, region } from "./support/dashboard.js";
import { Scene } from "./support/scene.js";
import { confirm, field, resultSays } from "./support/settings.js";

const SECRET = "hunter2-hunter2";

async function start(t, options) {
  const { site, page } = await openDashboard(t, "Settings", { top: "# Ours.", ...options });
  fs.chmodSync(site.config, 0o600);
  const follow = (name) => page.getByRole("main").getByRole("link", { name }).click();
  return { site, page, follow, scene: new Scene(t, site, page), config: () => site.read("picket.toml") };
}

test("on a phone, a target is added past a warning, leaves its dry run, and is removed", async (t) => {
  const { site, page, follow, scene, config } = await start(t, PHONE);
  const before = config();
  await follow("Add a target");
  await field(page, "target.name").fill("rp");
  await field(page, "logs.paths").fill(site.path("eu.log"));
  await button(page, "Test and save").click();
  await page.locator('[name="target.name"][aria-invalid=true]:focus').waitFor();

  await field(page, "target.name").fill("eu");
  for (let tries = 0; tries < 2; tries++) {
    await Promise.all([page.waitForResponse(/\/save$/), button(page, "Test and save").click()]);
    await resultSays(page, "eu.log");
    assert.equal(config(), before);
  }
  await field(page, "root.path").fill("x");
  await button(page, "Save anyway").waitFor({ state: "detached" });
  await field(page, "root.path").fill("");
  await button(page, "Test and save").click();
  await button(page, "Save anyway").click();
  await resultSays(page, "Saved, and running");
  assert.deepEqual((await scene.api("status")).targets, ["rp", "eu"]);
  assert.deepEqual((await scene.api("settings")).dry_run, ["eu"]);

  await follow("Back to the settings");
  await follow("Leave dry run");
  await field(page, "target.eu").uncheck();
  await button(page, "Save").click();
  await resultSays(page, "Saved, and running");
  assert.deepEqual((await scene.api("settings")).dry_run, []);

  fs.writeFileSync(site.config, config().replace("[target.health]\n", '[target.health]\nevery = "5s"\n'));
  await goTo(page, "Settings");
  await follow(/^eu/);
  await button(page, "Remove").click();
  await confirm(page, "Remove");
  await resultSays(page, "health.every");
  assert.match(config(), /eu\.log/);
  await button(page, "Remove anyway").click();
  await region(page, "Latest changes").getByText("removed the target eu").waitFor();
  assert.deepEqual((await scene.api("status")).targets, ["rp"]);
  assert.match(config(), /# Ours\./);
  assert.doesNotMatch(config(), /eu\.log/);
});

test("a channel gets notices, and its secrets are kept or removed without being shown", async (t) => {
  const { site, page, follow, config } = await start(t);
  const notices = [];
  const hook = http.createServer((request, response) => response.end(void notices.push(request.headers.authorization))).listen(0, "127.0.0.1");
  t.after(() => hook.close().closeAllConnections());
  await once(hook, "listening");
  await follow("Add a channel");
  await page.getByLabel("Another webhook").check();
  await field(page, "notify.url").fill(`http://127.0.0.1:${hook.address().port}/in`);
  await field(page, "notify.token").fill(SECRET);
  await button(page, "Test").click();
  await resultSays(page, "The test passed");
  assert.doesNotMatch(config(), /notify/);
  await button(page, "Test and save").click();
  await resultSays(page, "Saved, and running");
  site.log("payment 7 timed out");
  await eventually("the channel is told", () => notices.includes(`Bearer ${SECRET}`));

  await follow("Back to the settings");
  await follow(/^webhook/);
  assert.equal(await field(page, "notify.token").inputValue(), "");
  assert.ok(await field(page, "notify.name").isDisabled());
  assert.ok(!(await page.content()).includes(SECRET));
  await page.getByLabel("Error", { exact: true }).check();
  await button(page, "Test and save").click();
  await resultSays(page, "Saved, and running");
  assert.match(config(), new RegExp(`${SECRET}[^]*min_severity = "error"`));
  await field(page, "notify.token.remove").check();
  await button(page, "Test and save").click();
  await resultSays(page, "Saved, and running");
  assert.ok(!config().includes(SECRET));
});

test("a model that does not answer fails its test, and can be saved anyway and removed", async (t) => {
  const { page, follow, config } = await start(t);
  const dead = http.createServer().listen(0, "127.0.0.1");
  await once(dead, "listening");
  const address = `http://127.0.0.1:${dead.address().port}/v1`;
  await once(dead.close(), "close");
  await follow("Add a model");
  await page.locator("[value=openai-compatible]").check();
  await field(page, "model.base_url").fill(address);
  await button(page, "Test and save").click();
  await resultSays(page, "Not saved: a test failed");
  await button(page, "Save anyway").click();
  await resultSays(page, "Saved, and running");
  assert.ok(config().includes(address));
  await button(page, "Remove").click();
  await confirm(page, "Remove");
  await page.getByText("Removed the model.").waitFor();
  assert.ok(!config().includes(address));
});

test("a rule and a setting change for one target, and a newer edit loses nothing", async (t) => {
  const { site, page, follow, scene, config } = await start(t, { expected: /status of 409/ });
  await follow(/^fivem/);
  await page.getByLabel("For which targets").selectOption("rp");
  await page.getByRole("heading", { name: "fivem on rp" }).waitFor();
  await page.getByLabel("Find a rule").fill("was slow");
  await field(page, "rule.script-error").waitFor({ state: "detached" });
  await field(page, "rule.slow-query").uncheck();
  await field(page, "setting.hitch_warning_ms").fill("900");
  await goTo(page, "Audit");
  await page.getByRole("heading", { name: "Audit" }).waitFor();
  await page.goBack();
  await page.getByText("2 unsaved changes").waitFor();

  fs.appendFileSync(site.config, "[target.pack.fivem]\nsettings = { hitch_warning_ms = 300, slow_query_ms = 77 }\n");
  const newer = config();
  await button(page, "Save").click();
  await resultSays(page, "Someone has changed the config");
  await page.getByText("hitch_warning_ms is now 300. Saving puts your answer in its place.").waitFor();
  assert.equal(config(), newer);
  await button(page, "Save").click();
  await resultSays(page, "Saved, and running");
  await page.getByText("No unsaved changes").waitFor();
  assert.match(config(), /\[target\.pack\.fivem\][^]*hitch_warning_ms = 900, slow_query_ms = 77[^]*disabled_rules = \["slow-query"\]/);

  await page.getByLabel("For which targets").selectOption("");
  await page.getByRole("heading", { name: /fivem$/ }).waitFor();
  assert.ok(await field(page, "rule.slow-query").isChecked());
  await scene.answer("settings/*/save", { outcome: "saved", running: false, problem: "the daemon is busy", checks: [], found: {} });
  await field(page, "rule.slow-query").uncheck();
  await button(page, "Save").click();
  await resultSays(page, "Saved, but not running");
});
