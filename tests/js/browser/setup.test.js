// tests/setup/screen.rs starts the servers, and runs this.

import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { eventually } from "../support/eventually.js";
import { openPage } from "./support/browser.js";
import { firstRun } from "./support/setup.js";

const { ssh, txadmin, rcon, mariadb, webhook } = JSON.parse(process.env.SERVERS);
/** The page asks for the status until the daemon has taken over. */
const STARTING = /Failed to load resource.*api\/v1\/status/;

const card = (page, name) => page.getByRole("form", { name, exact: true });
const button = (within, name) => within.getByRole("button", { name });
const field = (page, key) => page.locator(`[name="${key}"]`);

async function fill(page, section, answers) {
  for (const [key, value] of Object.entries(answers)) await field(page, `${section}.${key}`).fill(value);
}

/** This needs the page's session. */
const statusIn = (page) => page.evaluate(async () => (await import("./lib/api.js")).get("status"));

async function reachDashboard(page, run) {
  await page.waitForURL((url) => url.origin + url.pathname === run.site);
  assert.ok((await statusIn(page)).packs);
}

test("a remote server is set up, mended where a test fails, and then watched", async (t) => {
  const [page, run] = [await openPage(t, { expected: STARTING }), await firstRun(t)];
  const replies = [];
  await page.route("**/api/v1/setup/**", async (route) => {
    const response = await route.fetch({ timeout: 0 });
    replies.push(await response.text());
    await route.fulfill({ response });
  });
  await page.goto(run.link);
  await page.getByLabel("A server reached by SSH").check();
  assert.equal(page.url(), `${run.site}setup/`);
  await fill(page, "target", { name: "rp" });
  await fill(page, "ssh", { address: ssh.address, key: ssh.key });
  for (const name of ["Use txAdmin", "Use RCON", "Use MariaDB", "Discord"]) await page.getByLabel(name).check();
  await fill(page, "txadmin", txadmin);
  await fill(page, "logs", { txadmin: ssh.home });
  await fill(page, "rcon", { ...rcon, password: "n0t-this-one" });
  await fill(page, "mariadb", mariadb);
  await fill(page, "notify", { url: webhook });

  await button(page, "Test and save").click();
  await card(page, "SSH").getByText("This needs an answer").waitFor();
  await page.keyboard.type(ssh.user);
  await page.keyboard.press("Enter");
  await page.getByText(ssh.fingerprint, { exact: true }).waitFor();
  assert.ok(!fs.existsSync(join(run.home, ".ssh")));
  await button(page, "trust this key").click();
  await card(page, "SSH").getByText("Passed").waitFor();

  await button(page, "Test and save").click();
  await page.getByText("RCON did not pass.").waitFor();
  for (const name of ["txAdmin", "Logs", "MariaDB", "Notifications"]) await card(page, name).getByText("Passed").waitFor();
  assert.match(await card(page, "RCON").getByRole("status").innerText(), /rcon_password/);
  assert.equal(await field(page, "mariadb.password").inputValue(), mariadb.password);
  assert.ok(!fs.existsSync(run.config));

  await fill(page, "rcon", { password: rcon.password });
  await button(page, "Test and save").click();
  await reachDashboard(page, run);
  assert.equal(fs.statSync(run.config).mode & 0o777, 0o600);
  await eventually("it reads the logs", () => run.picket("status").catch(() => false));
  fs.appendFileSync(join(ssh.home, "fxserver.log"), "[ citizen-server-impl] Couldn't start resource shop.\n");
  await eventually("the mend is a dry run", async () => (await run.picket("audit", "--json")).includes('"dry-run"'));

  const stored = await page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));
  assert.ok(replies.length > 8);
  for (const secret of [txadmin.password, rcon.password, mariadb.password, "n0t-this-one", webhook]) {
    assert.ok(![...replies, run.said, stored].join().includes(secret), secret);
  }
  await page.goto(`${run.site}setup/`);
  await reachDashboard(page, run);
});

test("on a phone, markup stays text, and only Save anyway saves past a warning or a failure", async (t) => {
  const [page, run] = [await openPage(t, { expected: STARTING, viewport: { width: 360, height: 740 } }), await firstRun(t)];
  const path = join(run.home, '<img src=x onerror="alert(1)"> ${HOME}.log');
  await page.goto(run.link);
  await fill(page, "logs", { paths: path });
  for (let tries = 0; tries < 2; tries++) {
    await button(page, "Test and save").click();
    await page.getByText("See the warning under Logs.").waitFor();
  }
  await page.getByLabel("Use RCON").check();
  await fill(page, "rcon", { ...rcon, password: "n0t-this-one" });
  await button(page, "Test and save").click();
  await page.getByText("RCON did not pass.").waitFor();
  await page.getByText(`${path} is not there`).waitFor();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

  await button(page, "Save anyway").click();
  await reachDashboard(page, run);
  const source = await eventually("the log is followed", async () => (await statusIn(page)).sources[0]);
  assert.ok(Object.values(source).includes(path), JSON.stringify(source));
});

test("the server's folder is found, and shown before it is saved", async (t) => {
  const [page, run] = [await openPage(t, { expected: STARTING }), await firstRun(t)];
  const folder = join(run.home, "fx");
  fs.mkdirSync(folder);
  for (const name of ["server.cfg", "console.log"]) fs.writeFileSync(join(folder, name), "");
  await page.goto(run.link);
  await fill(page, "logs", { paths: join(folder, "console.log") });
  await button(page, "Test and save").click();
  await page.getByText("Picket filled in Server folder.").waitFor();
  assert.equal(await field(page, "root.path").inputValue(), folder);
  assert.ok(!fs.existsSync(run.config));

  await button(page, "Test and save").click();
  await reachDashboard(page, run);
  assert.ok(fs.readFileSync(run.config, "utf8").includes(`root = "${folder}"`));
});

test("a visitor must sign in, and can then set up for dev processes by keyboard alone", async (t) => {
  const [page, run] = [await openPage(t, { expected: STARTING }), await firstRun(t)];
  await page.goto(run.site);
  await page.getByText("Sign in first").waitFor();
  assert.equal(await page.getByRole("form").count(), 0);

  await page.goto(run.link);
  await card(page, "Target").waitFor();
  for (const key of ["Tab", "ArrowDown", "ArrowDown", "Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await reachDashboard(page, run);
  assert.doesNotMatch(fs.readFileSync(run.config, "utf8"), /^\[/m);
  await run.picket("task", "run", "--wait", "--", "true");
});
