import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { button, openDashboard, region, rule } from "./support/dashboard.js";
import { Scene } from "./support/scene.js";

const HOUR_MS = 3_600_000;

async function openTarget(t) {
  const { site, page } = await openDashboard(t, "Overview");
  await region(page, "Targets").getByRole("link").click();
  await page.getByRole("heading", { name: "rp", level: 1 }).waitFor();
  return { site, page };
}

test("an outage is drawn and listed over the players, for the span that is chosen", async (t) => {
  const { site, page } = await openTarget(t);
  await page.getByRole("img", { name: "Players: at most 0" }).waitFor();
  assert.match(await region(page, "Connectors and logs").textContent(), /uprcon.*readingfx\.log/);
  await site.addPack("house", rule("fire", "critical"));
  site.log("fire 1");
  const outage = region(page, "What happened").getByRole("link", { name: "fire 1" });
  await outage.getByText("still going on").waitFor();
  assert.equal(await page.locator(".outages rect").count(), 1);
  await page.locator(".heading").getByText("critical").waitFor();

  const asked = ["timeline", "history"].map((route) => page.waitForRequest(new RegExp(`${route}.*within=168h`)));
  await page.getByLabel("Time span").selectOption("7 days");
  await Promise.all(asked);
  assert.match(page.url(), /#\/targets\/rp\?span=168h$/);
  await outage.click();
  await button(page, "Resolve").click();
  await page.locator(".heading").getByRole("link", { name: "rp" }).click();
  await outage.getByText("lasted").waitFor();
});

test("the chart puts each thing at its time, and draws nothing where there was no reading", async (t) => {
  const { site, page } = await openDashboard(t, "Audit");
  const scene = new Scene(t, site, page);
  const at = (hours) => new Date(Date.UTC(2026, 0, 1) + hours * HOUR_MS).toISOString();
  const outage = (time, ended) => ({ target: "rp", kind: "outage", summary: "down", time, ended, severity: "critical", incident: 1, action: null });
  const points = [[0, 10], [1, 20], [5, 40], [6, 30]].map(([hours, value]) => ({ time: at(hours), value }));
  await scene.answer("timeline?*", { start: at(0), end: at(10), cut: false, entries: [outage(at(8), null), outage(at(2), at(5)), outage(at(-9), at(1))] });
  await scene.answer("history?*", { step_ms: HOUR_MS, series: [{ target: "rp", metric: "players", points }] });
  await scene.open("/targets/rp");
  await page.getByRole("img", { name: "Tick time: no readings" }).waitFor();
  const spansOf = (selector) => page.locator(selector).evaluateAll((shapes) => shapes.map((shape) => {
    const { x, width } = shape.getBBox();
    const whole = shape.ownerSVGElement.viewBox.baseVal.width || shape.ownerSVGElement.clientWidth;
    return [x, x + width].map((place) => Math.round((place / whole) * 10));
  }));
  assert.deepEqual(await spansOf(".outages rect"), [[8, 10], [2, 5], [0, 1]]);
  assert.deepEqual(await spansOf(".lane .trace"), [[0, 1], [5, 6]]);

  const { width } = await page.locator(".plot").boundingBox();
  for (const [share, reading] of [[0.55, "Players 40 at"], [0.35, "Players no reading at"]]) {
    await page.locator(".plot").hover({ position: { x: width * share, y: 60 } });
    await page.getByText(reading).waitFor();
  }
});

test("the folder is called clean only when all of it was checked", async (t) => {
  const { site, page } = await openTarget(t);
  const folder = region(page, "Folder check");
  await folder.getByText("Give this target the folder").waitFor();
  assert.equal(await button(folder, "Check now").count(), 0);
  site.setRoot("data");
  await button(folder, "Check now").click();
  await folder.getByText("The check is not complete.").waitFor();

  fs.mkdirSync(site.path("data/resources/till"), { recursive: true });
  fs.writeFileSync(site.path("data/resources/till/fxmanifest.lua"), "fx_version 'cerulean'\ngame 'gta5'\n");
  for (const [cfg, verdict] of [["ensure ghost", /1 fault found.*ghost.*server\.cfg/], ["ensure till", /No faults were found/]]) {
    fs.writeFileSync(site.path("data/server.cfg"), `${cfg}\n`);
    await page.locator(":root:not([data-shield])").waitFor();
    await button(folder, "Check now").click();
    await folder.filter({ hasText: verdict }).waitFor();
  }
});
