import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { assertMarkupIsText, button, goTo, MARKUP, openDashboard, refreshed, SHOP } from "./support/dashboard.js";

test("an incident is explained, acknowledged, silenced and resolved", async (t) => {
  const { site, page } = await openDashboard(t, "Overview");
  await page.getByText("Nothing needs you.").waitFor();
  site.log("payment 12 timed out", "payment 12 timed out");
  await page.getByRole("region", { name: "Needs you" }).getByText("Order 12 timed out").click();
  await page.getByRole("img", { name: "2 findings" }).waitFor();
  assert.match(await page.getByRole("region", { name: "Diagnosis" }).textContent(), /The bank is slow.*Run retry later/);

  await page.getByText("The bank is slow.").selectText();
  site.log("payment 12 timed out");
  await page.locator(".heading").getByText("3 times").waitFor();
  assert.equal(await page.evaluate(() => String(getSelection())), "The bank is slow.");

  const press = async (name, state) => {
    await button(page, name).click();
    await page.locator(".heading").getByText(state, { exact: true }).waitFor();
    const [incident] = await site.ask("alerts", /\d+$/.exec(page.url())[0]);
    assert.equal(incident.state, state);
    return incident;
  };
  await press("Acknowledge", "acknowledged");
  await page.getByLabel("Length of the silence").selectOption("1 day");
  await refreshed(page);
  const { silenced_until } = await press("Silence", "silenced");
  assert.equal(Math.round((Date.parse(silenced_until) - Date.now()) / 3_600_000), 24);
  await press("Resolve", "resolved");

  await goTo(page, "Incidents");
  await page.getByText("Order 12 timed out").waitFor();
  await page.getByLabel("Filter by state").selectOption("Open");
  await page.getByText("Order 12 timed out").waitFor({ state: "detached" });
});

test("a line can be tried, and a pack's name, file and mistakes are text", async (t) => {
  const { site, page } = await openDashboard(t, "Packs");
  await page.getByLabel("Lines to try").fill(`payment ${MARKUP} timed out`);
  await button(page, "Try it").click();
  await page.getByText(`Order ${MARKUP} timed out`).waitFor();
  await assertMarkupIsText(page.getByRole("region", { name: "Try a line" }));
  assert.match(await page.getByRole("region", { name: "Try a line" }).textContent(), /1 finding in 1 line.*shop\/payment-timeout.*What to doRun retry later/);
  assert.deepEqual((await site.ask("alerts")).filter(({ pack }) => pack === "shop"), []);

  fs.writeFileSync(site.path("packs/<b>.toml"), SHOP.replace('"shop"', '"till"'));
  await page.locator(".pack", { hasText: "till" }).getByText("<b>.toml").waitFor();
  fs.writeFileSync(site.path("packs/odd.toml"), SHOP.replace('"shop"', `"${MARKUP}"`));
  await assertMarkupIsText(page.getByRole("region", { name: "Errors" }));
});

test("a task shows its attempts, and can be cancelled", async (t) => {
  const { site, page } = await openDashboard(t, "Processes");
  site.run("task", "run", "--retries", "1", "--delay", "1h", "--", "sh", "-c", "echo out of $((6 * 7)); exit 3");
  await page.getByText("scheduled", { exact: true }).waitFor();
  await page.getByText("1 attempt of 2").click();
  await refreshed(page);
  assert.ok(await page.locator("details pre", { hasText: "out of 42" }).isVisible());
  await button(page, "Cancel").click();
  await site.awaitTask("killed");
});

test("a process that has failed says why", async (t) => {
  const { site, page } = await openDashboard(t, "Processes");
  site.run("process", "watch", "dev", "--", "sh", "-c", 'echo "TypeError: cart$((6 * 7)) is not a function"; exit 3');
  await page.getByRole("listitem").filter({ hasText: "exited with code 3" }).getByText("cart42 is not a function").waitFor();
});

test("Stop keeps a watch, Start runs it again, and only Remove forgets it", async (t) => {
  const { site, page } = await openDashboard(t, "Processes");
  site.run("process", "watch", "dev", "--", "sleep", "600");
  async function confirm(name) {
    await button(page, name).click();
    await button(page.getByRole("dialog"), name).click();
  }
  const badge = (word) => page.locator(".item-lead").getByText(word).waitFor();
  await confirm("Stop");
  await badge("stopped");
  await button(page, "Start").click();
  await badge("running");
  assert.equal(await button(page, "Remove").count(), 0);
  await confirm("Stop");
  await confirm("Remove");
  await page.getByText("No process is being watched").waitFor();
});

test("no view is wider than a phone, and a wrong address says so", async (t) => {
  const options = { viewport: { width: 360, height: 740 }, expected: /404.*\/incidents\/999\/story$/ };
  const { site, page } = await openDashboard(t, "Overview", options);
  site.log(`payment ${"9".repeat(300)} timed out`, `error: ${"w".repeat(300)}`);
  await site.ask("act", "rp", "file.delete", `path=${site.path("x".repeat(200))}`);
  await page.getByText("Order 999").first().waitFor();
  for (const view of ["Live log", "Incidents", "Approvals", "Unexplained", "Processes", "Packs", "Audit", "Overview"]) {
    await goTo(page, view);
    await page.getByRole("heading", { name: view, level: 1 }).waitFor();
    await page.getByText("Loading…").waitFor({ state: "detached" });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, view);
  }
  await page.goto(`${site.url}#/incidents/999`);
  await page.getByText("This cannot be shown").waitFor();
  await page.goto(`${site.url}#/nowhere`);
  await page.getByText("There is no such page").waitFor();
});

test("going back keeps a list's filters, page and scroll position", async (t) => {
  const { site, page } = await openDashboard(t, "Incidents");
  site.log(...Array.from({ length: 95 }, (_, order) => `payment ${order} timed out`));
  await page.getByLabel("Filter by state").selectOption("Open");
  await page.getByText("Order 94 timed out").waitFor();
  await page.getByRole("link", { name: "Older" }).click();
  const row = page.getByText("Order 20 timed out");
  await row.waitFor();
  assert.equal(await page.evaluate(() => scrollY), 0);
  await row.scrollIntoViewIfNeeded();
  const address = page.url();
  for (const goBack of [() => page.goBack(), () => page.getByRole("link", { name: "← Incidents" }).click()]) {
    await page.evaluate(() => addEventListener("click", () => (window.leftAt = scrollY), { once: true }));
    await row.click();
    await page.getByText("The bank is slow.").waitFor();
    await goBack();
    await page.waitForFunction(() => window.leftAt > 500 && scrollY === window.leftAt);
    assert.equal(page.url(), address);
  }
});
