import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { eventually } from "../support/eventually.js";
import { button, goTo, openDashboard, refreshed, region, rule } from "./support/dashboard.js";
import { Scene } from "./support/scene.js";

const RESTART = '[[rule.action]]\nkind = "resource.restart"\nargs = { resource = "bank" }\nreason = "That clears it."\nask_first = true';

async function openStory(page, summary) {
  await goTo(page, "Incidents");
  await page.getByText(summary).click();
  await page.getByRole("heading", { name: summary }).waitFor();
}

test("a fix shows its command, waits for approval, and can be undone", async (t) => {
  const { site, page } = await openDashboard(t, "Incidents");
  await site.addPack("house", rule("jam", "error") + RESTART);
  site.log("jam 1", "jam 1");
  await openStory(page, "jam 1");
  assert.match(await region(page, "What happened").textContent(), /has happened 2 times/);
  assert.match(await region(page, "What changed before it").textContent(), /house.*before/);

  const fix = region(page, "The fix");
  assert.equal(await fix.locator(".command").textContent(), "ensure bank");
  await fix.getByRole("link", { name: "Review" }).click();
  await button(page, "Deny").click();
  await button(page, "Close").click();
  await button(fix, "Run it").click();
  await button(page, "Approve and run").click();
  await page.getByRole("dialog").getByText("It ran").waitFor();
  await button(page, "Close").click();

  const deeds = region(page, "What Picket did");
  assert.equal(await deeds.locator(".command").textContent(), "stop bank");
  await deeds.getByRole("button", { name: "Undo action" }).click();
  await button(page, "Approve and run").click();
  await page.getByRole("dialog").getByText("It ran").waitFor();
  await page.getByText("See it in the audit").click();
  await page.getByRole("link", { name: "to undo action" }).click();
  await region(page, "Request").getByText("ensure bank").waitFor();
  await refreshed(page);
  assert.equal(await page.getByRole("button", { name: "Undo action" }).count(), 0);
});

test("a script's error quotes its line of source", async (t) => {
  const { site, page } = await openDashboard(t, "Incidents");
  fs.mkdirSync(site.path("data/resources/till"), { recursive: true });
  fs.writeFileSync(site.path("data/server.cfg"), "ensure till\n");
  fs.writeFileSync(site.path("data/resources/till/fxmanifest.lua"), "fx_version 'cerulean'\ngame 'gta5'\nserver_script 'main.lua'\n");
  fs.writeFileSync(site.path("data/resources/till/main.lua"), "local buyer\nprint(buyer.cash)\n");
  site.setRoot("data");
  await eventually("the folder is known", async () => (await new Scene(t, site, page).api("folder-check?target=rp")).root);
  site.log("[         script:till] SCRIPT ERROR: @till/main.lua:2: attempt to index a nil value (local 'buyer')", "a quiet line");
  await openStory(page, "attempt to index a nil value");
  assert.match(await region(page, "In the source").textContent(), /resources\/till\/main\.lua.*2print\(buyer\.cash\)/);
  assert.doesNotMatch(await region(page, "Evidence").textContent(), /buyer\.cash/);
});

test("an acknowledgement says whose it is, and can be undone", async (t) => {
  const { site, page } = await openDashboard(t, "Incidents");
  site.log("payment 12 timed out");
  await openStory(page, "Order 12 timed out");
  await button(page, "Acknowledge").click();
  await region(page, "What happened").getByText("It was acknowledged by operator.").waitFor();
  await button(page, "Undo").click();
  await page.getByText(/Incident \d+ is open, and notices are on\./).waitFor();
  assert.equal((await site.ask("alerts")).find(({ pack }) => pack === "shop").state, "open");
});

test("a story leads to unexplained lines only for those who can see them", async (t) => {
  const { site, page } = await openDashboard(t, "Incidents");
  const scene = new Scene(t, site, page);
  await scene.cluster("gate will not close");
  await openStory(page, "gate will not close");
  const link = region(page, "Diagnosis").getByRole("link");
  await link.getByText("make a rule").waitFor();
  const me = await scene.api("me");
  await scene.answer("me", { ...me, role: "viewer" });
  await link.getByText("See lines like it", { exact: true }).waitFor();
  await scene.answer("me", { ...me, targets: ["rp"] });
  await link.waitFor({ state: "detached" });
});

test("the question for the model is about the incident that is shown, unless a person wrote it", async (t) => {
  const { site, page } = await openDashboard(t, "Incidents");
  const scene = new Scene(t, site, page);
  const [first, second] = [await scene.incident(), await scene.incident()];
  await scene.answer("status", { ...(await scene.api("status")), model: { model: "m", hour: { calls: 0, max_calls: 9 } } });
  const box = page.getByLabel("Your question");
  async function questionAbout({ summary }) {
    await openStory(page, summary);
    await button(page, "Ask the model").click();
    await refreshed(page);
    return box.inputValue();
  }
  for (const incident of [first, second]) assert.match(await questionAbout(incident), new RegExp(`incident ${incident.id},`));
  await box.fill("Is the bank up?");
  assert.equal(await questionAbout(first), "Is the bank up?");
});
