import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { assertMarkupIsText, button, MARKUP, openDashboard, refreshed } from "./support/dashboard.js";

const shown = (page) => page.locator(".line .text").allTextContents();

test("a match is marked, stays text, and leads to its incident", async (t) => {
  const { site, page } = await openDashboard(t, "Live log");
  await page.getByText("Waiting for lines").waitFor();
  site.log("all is well \u202Egnp.exe", `payment ${MARKUP} timed out`);
  const tag = page.getByRole("link", { name: "payment-timeout" });
  await tag.waitFor();
  await assertMarkupIsText(page.getByRole("log"));
  assert.deepEqual(await page.locator(".line.covered.bad mark").allTextContents(), [MARKUP]);
  assert.deepEqual(await page.locator(".line:not(.covered) .text").allTextContents(), ["all is well <U+202E>gnp.exe"]);

  await tag.click();
  await page.getByRole("heading", { name: `Order ${MARKUP} timed out` }).waitFor();
  await assertMarkupIsText(page.getByRole("region", { name: "Evidence" }));
});

test("search and filter narrow the lines, and a pause loses none", async (t) => {
  const { site, page } = await openDashboard(t, "Live log");
  const lines = ["Ada (7) joined", "Bo joined", "payment 12 timed out"];
  site.log(...lines);
  await page.getByRole("link", { name: "payment-timeout" }).waitFor();
  const search = page.getByRole("searchbox");
  await search.fill("ada (");
  await refreshed(page);
  await page.keyboard.type("7");
  assert.deepEqual(await shown(page), [lines[0]]);
  assert.equal(await page.locator("mark").textContent(), "Ada (7");
  await search.fill("");
  await button(page, "Findings only").click();
  assert.deepEqual(await shown(page), [lines[2]]);
  await button(page, "Findings only").click();

  await button(page, "Pause").click();
  site.log("Cy joined");
  await page.getByText("Paused, with 1 new line").waitFor();
  assert.deepEqual(await shown(page), lines);
  await button(page, "Resume").click();
  assert.deepEqual(await shown(page), [...lines, "Cy joined"]);
});

test("only the rows in sight are drawn, and scrolling back holds them still", async (t) => {
  const { site, page } = await openDashboard(t, "Live log");
  await page.getByText("Live", { exact: true }).waitFor();
  site.log(...Array.from({ length: 900 }, (_, at) => `tick ${at}.`));
  await page.getByText("tick 899.").waitFor();
  assert.ok((await shown(page)).length < 100);

  await page.getByRole("log").evaluate((log) => log.scrollTo(0, 0));
  await page.getByText("tick 0.").waitFor();
  site.log("one more");
  await page.getByText("Paused, with 1 new line").waitFor();
  await refreshed(page);
  assert.equal((await shown(page))[0], "tick 0.");
});

test("a hidden tab lets go of the stream, and catches up without repeats", async (t) => {
  const { site, page } = await openDashboard(t, "Live log");
  // A headless browser never hides a tab by itself.
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  site.log("seen");
  await page.getByText("seen", { exact: true }).waitFor();
  await Promise.all([page.waitForEvent("requestfailed", (request) => request.url().endsWith("/live")), setHidden(true)]);
  site.log("while away");
  await setHidden(false);
  await page.getByText("while away").waitFor();
  assert.deepEqual(await shown(page), ["seen", "while away"]);
});

test("the lines from before a restart are there after it", async (t) => {
  const { site, page } = await openDashboard(t, "Live log", { expected: /net::ERR_|status of 503/ });
  site.log("before the restart");
  await page.getByText("before the restart").waitFor();
  site.keepPort();
  await site.stop();
  await site.start();
  await page.reload();
  await page.getByText("before the restart").waitFor();
  site.log("after it");
  await page.getByText("after it").waitFor();
  assert.deepEqual(await shown(page), ["before the restart", "after it"]);
});

test("targets are told apart, filters are kept, and all of a highlight leads to its incident", async (t) => {
  const names = ["roleplay-europe-1", "roleplay-europe-2"];
  const top = names.map((name) => `[[target]]\nname = "${name}"\n[[target.log]]\npath = "${name}.log"`).join("\n");
  const { site, page } = await openDashboard(t, "Live log", { top });
  await page.getByText("Live", { exact: true }).waitFor();
  for (const name of names) fs.writeFileSync(site.path(`${name}.log`), `joined\npayment ${name.at(-1)} timed out\n`);
  await page.locator(".line.covered").nth(1).waitFor();
  for (const width of [1360, 360]) {
    await page.setViewportSize({ width, height: 740 });
    const whole = (origins) => origins.filter((origin) => origin.clientWidth && origin.scrollWidth <= origin.clientWidth).map((origin) => origin.textContent);
    assert.deepEqual((await page.locator(".covered .origin").evaluateAll(whole)).sort(), names);
  }

  await button(page, "Findings only").click();
  await page.getByRole("searchbox").fill("2");
  await page.getByLabel("Filter by target").selectOption(names[1]);
  await page.getByText("1 of 2 lines").waitFor();
  await page.locator(".line .text").click();
  await page.getByRole("heading", { name: "Order 2 timed out" }).waitFor();
  await page.goBack();
  await page.getByText("1 of 2 lines").waitFor();
  assert.equal(await button(page, "Findings only").getAttribute("aria-pressed"), "true");
  assert.equal(await page.getByRole("searchbox").inputValue(), "2");
});
