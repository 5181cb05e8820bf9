// Writes and reviews packs in the page, and looks at their files and the daemon afterwards.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { eventually } from "../support/eventually.js";
import { button, goTo, openDashboard, region, SHOP } from "./support/dashboard.js";
import { Scene } from "./support/scene.js";
import { addGrantedPack, confirm, resultSays } from "./support/settings.js";

async function start(t, options) {
  const { site, page } = await openDashboard(t, "Packs", options);
  return { site, page, scene: new Scene(t, site, page), box: page.getByLabel("The pack's text") };
}

test("the folder is named and made, and a new pack is mended, tried and saved live", async (t) => {
  const { site, page, scene, box } = await start(t);
  site.log("garage 4 is jammed");
  await scene.incident();
  fs.rmSync(site.path("packs"), { recursive: true });
  await region(page, "Your own packs").getByText(site.path("packs")).waitFor();
  await button(page, "Create the folder").click();
  await button(page, "Create the folder").waitFor({ state: "detached" });
  assert.ok(fs.existsSync(site.path("packs")));

  await page.getByLabel("A new pack's name").fill("garage");
  await button(page, "Start a pack").click();
  const text = `[pack]\nname = "garage"\nversion = "1"\n[[rule]]\nid = "jam"\npattern = 'garage (?<n>\\d+) is jammed'\nseverity = "error"\nsummary = "Door {n}"\nmust_fire = ["garage 1 is jammed"]\n`;
  await box.fill(text.replace('"error"', '"awful"'));
  await button(page, "Try it").click();
  await page.getByRole("button", { name: "Go to line 7" }).click();
  assert.equal(await box.evaluate(({ value, selectionStart, selectionEnd }) => value.slice(selectionStart, selectionEnd)), 'severity = "awful"');
  await box.fill(text.replace("1 is jammed", "1 is fine"));
  await resultSays(page, "The text has changed");
  await button(page, "Test and save").click();
  await resultSays(page, "1 test failed");

  await box.fill(text);
  await goTo(page, "Packs");
  await page.reload();
  await page.getByRole("link", { name: "garage.toml unsaved draft" }).click();
  assert.equal(await box.inputValue(), text);
  await button(page, "Try it").click();
  await resultSays(page, "Door 4");
  assert.equal(site.read("packs/garage.toml"), "");
  await button(page, "Test and save").click();
  await resultSays(page, "Saved, and live");
  assert.equal(site.read("packs/garage.toml"), text);
  site.log("garage 9 is jammed");
  await eventually("the rule fires", async () => (await site.ask("alerts")).some(({ summary }) => summary === "Door 9"));
});

test("a newer file loses nothing, line endings stay, and only a running pack is called live", async (t) => {
  const { site, page, scene, box } = await start(t, { expected: /status of 409/ });
  await page.getByRole("link", { name: "shop.toml" }).click();
  await box.fill(`${SHOP}# Mine.\n`);
  const theirs = `${SHOP}# Theirs.\n`.replaceAll("\n", "\r\n");
  fs.writeFileSync(site.path("packs/shop.toml"), theirs);
  await button(page, "Test and save").click();
  await button(page, "Keep my draft").click();
  assert.equal(site.read("packs/shop.toml"), theirs);
  await button(page, "Test and save").click();
  await resultSays(page, "Saved, and live");
  assert.equal(site.read("packs/shop.toml"), theirs.replace("Theirs", "Mine"));

  const trial = { passed: true, pack: "shop", problems: [], tests: [], untested: [], effect: null };
  await scene.answer("packs/*/save", { saved: true, running: false, problem: "the daemon is busy", revision: "r", trial });
  await button(page, "Test and save").click();
  await resultSays(page, "Saved, but not running");
  await scene.answer("packs/*/try", { ...trial, effect: { lines: 5, gaps: ["time ran out"], newly_found: [], no_longer_found: [], left_out: 0 } });
  await button(page, "Try it").click();
  await resultSays(page, "Time ran out.");
  assert.doesNotMatch(await region(page, "Result").textContent(), /no difference/);
});

test("a pack's grants are revoked, and it can then be edited", async (t) => {
  const { site, page, scene } = await start(t);
  await addGrantedPack(scene, "ops");
  await page.getByRole("link", { name: "ops.toml" }).click();
  await page.getByText("but not save them here").waitFor();
  await goTo(page, "Packs");
  await page.locator(".pack", { hasText: "ops.toml" }).getByRole("link", { name: "Grants and probes" }).click();
  for (const [panel, right] of [["What it may do", "resource.restart"], ["Its other grants", "trust"]]) {
    await region(page, panel).getByRole("button", { name: "Revoke" }).click();
    await confirm(page, "Revoke");
    await page.getByText(`Revoked ${right}.`).waitFor();
  }
  const { grants, trusted } = (await scene.api("status")).packs.find(({ name }) => name === "ops");
  assert.deepEqual([grants, trusted], [[], false]);
  assert.doesNotMatch(site.read("picket.toml"), /^actions.*resource\.restart/m);
  await page.getByRole("link", { name: "Open its text" }).click();
  await button(page, "Test and save").waitFor();
});
