import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { test } from "node:test";

import { eventually } from "../support/eventually.js";
import { goTo, openDashboard, refreshed } from "./support/dashboard.js";

const needsYou = (page) => page.getByRole("region", { name: "Needs you" });
const rule = (id, severity) => `[[rule]]\nid = "${id}"\npattern = '^${id} (?<n>\\d+)'\nkey = "{n}"\nseverity = "${severity}"\nsummary = "${id} {n}"\n`;

test("no number of milder incidents hides a worse one", async (t) => {
  const { site, page } = await openDashboard(t, "Overview");
  const rules = rule("fire", "critical") + rule("leak", "error") + rule("drip", "info");
  fs.writeFileSync(site.path("packs/house.toml"), `[pack]\nname = "house"\nversion = "1"\n${rules}`);
  await eventually("the pack runs", async () => (await site.ask("status"))[0].packs.some(({ name }) => name === "house"));
  const many = (word) => Array.from({ length: 105 }, (_, n) => `${word} ${n}`);
  site.log("fire 1", ...many("leak"), ...many("drip"));
  await page.getByText("100 or more").waitFor();
  await refreshed(page);
  assert.deepEqual(await needsYou(page).locator(".item-title").allTextContents(), ["fire 1", "leak 104", "leak 103"]);
});

test("a log that is missing needs a person, until it is there", async (t) => {
  const top = '[[target]]\nname = "typo"\n[[target.log]]\npath = "late.log"';
  const { site, page } = await openDashboard(t, "Overview", { top });
  assert.match(await needsYou(page).textContent(), /typo: .*late\.log.*Check its path/);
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
  await page.getByText("Open incidents: 1").waitFor();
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
  assert.equal(await page.getByText("Open incidents").count(), 0);
  site.log("", "", failure);
  await needsYou(page).getByText("bank did not start").waitFor();
});

test("a consequence is shown with its cause, which says how it ended and can be searched for", async (t) => {
  const { site, page } = await openDashboard(t, "Overview");
  const ending = `[[rule.ending]]\npattern = '^dry (?<n>\\d+)$'\nall_clear = "The floor is dry"\n`;
  const rules = `${rule("flood", "error")}about = "water"\n${ending}${rule("short", "error")}caused_by = ["water"]\n`;
  fs.writeFileSync(site.path("packs/house.toml"), `[pack]\nname = "house"\nversion = "1"\n${rules}`);
  await eventually("the pack runs", async () => (await site.ask("status"))[0].packs.some(({ name }) => name === "house"));
  site.log("flood 1", "short 2");
  await eventually("both are there", async () => (await site.ask("alerts")).some(({ caused_by }) => caused_by));
  await refreshed(page);
  await page.getByText("Open incidents: 1").waitFor();
  assert.deepEqual(await needsYou(page).locator(".item-title").allTextContents(), ["flood 1"]);

  await needsYou(page).getByText("flood 1").click();
  await page.getByRole("region", { name: "What it led to" }).getByText("short 2").click();
  await page.getByRole("region", { name: "Caused by" }).getByText("flood 1").click();
  await page.getByRole("heading", { name: "flood 1" }).waitFor();
  site.log("dry 1");
  await page.getByRole("region", { name: "How it ended" }).getByText(/It recovered\..*The floor is dry/).waitFor();

  await goTo(page, "Incidents");
  await page.getByLabel("Search the incidents").fill("SHORT");
  await page.keyboard.press("Enter");
  await page.locator(".item-title", { hasText: "flood 1" }).waitFor({ state: "detached" });
  assert.deepEqual(await page.locator(".item-title").allTextContents(), ["short 2"]);
});
