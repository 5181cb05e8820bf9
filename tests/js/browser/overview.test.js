import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { test } from "node:test";

import { eventually } from "../support/eventually.js";
import { button, goTo, openDashboard, refreshed, region, rule } from "./support/dashboard.js";
import { Scene } from "./support/scene.js";

const needsYou = (page) => region(page, "Needs you");
const allWell = (page) => page.getByText("All is well.");
const target = (name) => `[[target]]\nname = "${name}"\n[[target.log]]\npath = "${name}.log"\n`;

/** Waits until the targets are listed as these, each as its condition and its name. */
function conditionsAre(page, ...expected) {
  const read = (rows) => rows.map((row) => [".badge", ".item-title"].map((part) => row.querySelector(part).textContent).join(" "));
  return eventually(`the targets are ${expected}`, async () => (await region(page, "Targets").locator(".item").evaluateAll(read)).join() === expected.join());
}

test("no number of milder incidents hides a worse one", async (t) => {
  const { site, page } = await openDashboard(t, "Overview");
  await site.addPack("house", rule("fire", "critical") + rule("leak", "error") + rule("drip", "info"));
  const many = (word) => Array.from({ length: 105 }, (_, n) => `${word} ${n}`);
  site.log("fire 1", ...many("leak"), ...many("drip"));
  await page.getByText("56 more are not listed").waitFor();
  assert.deepEqual(await needsYou(page).locator(".item-title").allTextContents(), ["fire 1", "leak 104", "leak 103", "leak 102", "leak 101"]);
  await button(page, "Show all 50").click();
  await needsYou(page).getByText("leak 56").waitFor();
});

test("a failing target is never green, however many newer incidents another has", async (t) => {
  const names = ["calm", "quiet", "still", "busy"];
  const { site, page } = await openDashboard(t, "Overview", { top: names.map(target).join("") });
  for (const name of names) fs.writeFileSync(site.path(`${name}.log`), "");
  await allWell(page).waitFor();
  await site.addPack("house", rule("fire", "critical"));
  site.log("payment 1 timed out");
  await conditionsAre(page, "failing rp", "well calm", "well quiet");
  fs.appendFileSync(site.path("busy.log"), [1, 2, 3, 4, 5, 6, 7].map((n) => `fire ${n}\n`).join(""));
  await conditionsAre(page, "critical busy", "failing rp", "well calm");
  await region(page, "Targets").getByText("Order 1 timed out").waitFor();
  assert.equal(await allWell(page).count(), 0);
});

test("all is not well while an acknowledged error fires, or while the daemon is silent", async (t) => {
  const { site, page } = await openDashboard(t, "Overview");
  site.log("payment 1 timed out");
  await needsYou(page).waitFor();
  await site.ask("ack", "1");
  site.log("payment 1 timed out");
  await page.getByText("Even so, 1 target is failing.").waitFor();
  assert.match(await region(page, "Targets").textContent(), /failingrpOrder 1 timed outacknowledged/);
  assert.equal(await needsYou(page).or(allWell(page)).or(page.locator("main .good")).count(), 0);

  await site.ask("resolve", "1");
  await allWell(page).waitFor();
  await site.whileHung(async () => {
    await page.getByText("The daemon has stopped answering.").waitFor();
    assert.equal(await allWell(page).or(page.locator("main .good")).count(), 0);
  });
});

test("an action whose outcome is unknown needs a person, until it is dismissed", async (t) => {
  const top = `${target("far")}[[target.action]]\nname = "hang"\nargv = ["sleep", "60"]\ntimeout = "1s"`;
  const { site, page } = await openDashboard(t, "Overview", { top });
  fs.writeFileSync(site.path("far.log"), "");
  await site.ask("act", "far", "hang");
  await needsYou(page).getByText("Review").click();
  await button(page, "Approve and run").click();
  await button(page, "Close").click();
  await needsYou(page).getByText("may or may not have happened").waitFor();
  await conditionsAre(page, "unknown far", "well rp");
  await button(needsYou(page), "Dismiss").click();
  await allWell(page).waitFor();
});

test("a log that is missing needs a person, until it is there", async (t) => {
  const top = '[[target]]\nname = "typo"\n[[target.log]]\npath = "late.log"';
  const { site, page } = await openDashboard(t, "Overview", { top });
  assert.match(await needsYou(page).textContent(), /late\.log is not there.*typo.*Check its entry/);
  assert.match(await page.locator(".pulse").textContent(), /1 log not read/);
  fs.writeFileSync(site.path("late.log"), "");
  await page.getByText("Nothing needs you.").waitFor();
  await page.locator(".pulse").getByText("Watching").waitFor();
});

test("a connector that is down is listed once", async (t) => {
  const server = net.createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close());
  const top = `[[target]]\nname = "far"\nhealth.every = "1s"\ngame.address = "127.0.0.1:${server.address().port}"`;
  const { site, page } = await openDashboard(t, "Overview", { top });
  await eventually("its incident", async () => (await site.ask("alerts")).some(({ rule }) => rule === "connector-down"));
  const told = (await site.ask("alerts")).filter(({ caused_by }) => !caused_by).map(({ summary }) => summary);
  await refreshed(page);
  assert.deepEqual(await needsYou(page).locator(".item-title").allTextContents(), told);
});

test("a failure that was mended needs nobody, until it comes again", async (t) => {
  const { site, page } = await openDashboard(t, "Overview");
  const failure = "[ citizen-server-impl] Couldn't start resource bank.";
  site.log(failure);
  await eventually("it is mended", async () => (await site.ask("alerts")).some(({ resolved_by }) => resolved_by === "action"));
  await refreshed(page);
  await page.getByText("Nothing needs you.").waitFor();
  await conditionsAre(page, "well rp");
  site.log("", "", failure);
  await needsYou(page).getByText("bank did not start").waitFor();
});

test("a consequence is shown with its cause, which says how it ended and can be searched for", async (t) => {
  const { site, page } = await openDashboard(t, "Overview");
  const ending = `[[rule.ending]]\npattern = '^dry (?<n>\\d+)$'\nall_clear = "The floor is dry"\n`;
  const rules = `${rule("flood", "error")}about = "water"\n${ending}${rule("short", "error")}caused_by = ["water"]\n`;
  await site.addPack("house", rules);
  site.log("flood 1", "short 2");
  await eventually("both are there", async () => (await site.ask("alerts")).some(({ caused_by }) => caused_by));
  await refreshed(page);
  assert.deepEqual(await needsYou(page).locator(".item-title").allTextContents(), ["flood 1"]);

  await needsYou(page).getByText("flood 1").click();
  await page.getByRole("region", { name: "What it led to" }).getByText("short 2").click();
  await page.getByRole("region", { name: "Caused by" }).getByText("flood 1").click();
  await page.getByRole("heading", { name: "flood 1" }).waitFor();
  site.log("dry 1");
  await page.getByRole("region", { name: "How it ended" }).getByText(/It recovered\..*The floor is dry/).waitFor();
  await goTo(page, "Overview");
  await refreshed(page);
  assert.equal(await page.getByText("flood 1").count(), 0);

  await goTo(page, "Incidents");
  await page.getByLabel("Search the incidents").fill("SHORT");
  await page.keyboard.press("Enter");
  await page.locator(".item-title", { hasText: "flood 1" }).waitFor({ state: "detached" });
  assert.deepEqual(await page.locator(".item-title").allTextContents(), ["short 2"]);
});

test("with no target, only an admin of all targets is sent to the settings", async (t) => {
  const { site, page } = await openDashboard(t, "Overview");
  fs.writeFileSync(site.config, site.read("picket.toml").split("[[target]]")[0]);
  const link = region(page, "Targets").getByRole("link");
  await page.getByText("No server is being watched").waitFor();
  assert.equal(await link.getAttribute("href"), "#/settings");

  const scene = new Scene(t, site, page);
  const me = await scene.api("me");
  for (const [rights, title] of [[{ targets: ["gone"] }, "None of your servers"], [{ role: "staff" }, "No server"]]) {
    await scene.answer("me", { ...me, ...rights });
    await page.getByText(title).waitFor();
    await page.getByText("Ask an admin of all targets").waitFor();
    assert.equal(await link.count(), 0);
  }
});
