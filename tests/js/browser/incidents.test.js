import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { eventually } from "../support/eventually.js";
import { goTo, openDashboard, refreshed, rule } from "./support/dashboard.js";
import { Scene } from "./support/scene.js";

const titles = (page) => page.locator(".item-title").allTextContents();
const listIs = (page, ...expected) => eventually(`the list is ${expected}`, async () => (await titles(page)).join() === expected.join());
const link = (page, name) => page.getByRole("link", { name, exact: true });

test("each filter narrows the list, and is kept in the address", async (t) => {
  const { site, page } = await openDashboard(t, "Incidents", { top: '[[target]]\nname = "far"\n[[target.log]]\npath = "far.log"' });
  const choose = (name, option) => page.getByLabel(`Filter by ${name}`).selectOption(option);
  await site.addPack("house", rule("fire", "critical") + rule("leak", "error") + rule("drip", "info"));
  site.log("fire 1", "leak 1", "leak 2", "leak 3", "drip 1");
  await page.getByText("drip 1").waitFor();
  fs.writeFileSync(site.path("far.log"), "leak 4\n");
  await page.getByText("leak 4").waitFor();
  const idOf = async (words) => String((await site.ask("alerts")).find(({ summary }) => summary === words).id);
  await site.ask("ack", await idOf("leak 1"));
  await site.ask("resolve", await idOf("leak 2"));

  await choose("severity", "Error or worse");
  await listIs(page, "leak 4", "leak 3", "leak 2", "leak 1", "fire 1");
  await choose("target", "rp");
  await listIs(page, "leak 3", "leak 2", "leak 1", "fire 1");
  await choose("rule", "house/leak");
  await listIs(page, "leak 3", "leak 2", "leak 1");
  await choose("state", "Not ended");
  await listIs(page, "leak 3", "leak 1");
  await page.reload();
  await listIs(page, "leak 3", "leak 1");
  assert.equal(await page.locator(".total").textContent(), "2 incidents");
  await choose("state", "Acknowledged");
  await listIs(page, "leak 1");
  await link(page, "Clear the filters").click();
  await page.getByText("drip 1").waitFor();
});

test("of 10,000, the latest to fire is first, and no page waits for the total", async (t) => {
  const { site, page } = await openDashboard(t, "Audit");
  const scene = new Scene(t, site, page);
  const names = Array.from({ length: 10 }, (_, at) => `leak${"abcdefghij"[at]}`);
  await site.addPack("house", names.map((name) => rule(name, "info")).join(""));
  const count = async () => (await scene.api("incidents?limit=0&total=true")).total;
  for (const [at, name] of names.entries()) {
    site.log(...Array.from({ length: 1000 }, (_, n) => `${name} ${n}`));
    await eventually("they are stored", async () => (await count()) === (at + 1) * 1000);
  }
  site.log("leaka 0");
  await goTo(page, "Incidents");
  await page.getByText("10,000 incidents").waitFor();
  await eventually("the oldest leads", async () => (await titles(page))[0] === "leaka 0");

  const pages = [await titles(page)];
  for (const number of [2, 3]) {
    await link(page, "Older").click();
    await page.getByText(`page ${number}`).waitFor();
    pages.push(await titles(page));
  }
  assert.equal(new Set(pages.flat()).size, 150);
  await page.reload();
  await listIs(page, ...pages[2]);
  await link(page, "Newer").click();
  await listIs(page, ...pages[1]);

  const counts = [];
  await page.route(/q=leakc.*total=true/, (route) => counts.push(route));
  await page.getByLabel("Search the incidents").fill("leakc");
  await page.getByText("leakc 999").waitFor();
  assert.equal(await page.locator(".total").textContent(), "Counting…page 1");
  await eventually("the total is asked for", () => counts.length);
  await counts[0].continue();
  await page.getByText("1,000 incidents").waitFor();
  await link(page, "Older").click();
  await page.getByText("page 2").waitFor();
  await refreshed(page);
  assert.equal(counts.length, 1);
});
