import assert from "node:assert/strict";
import { test } from "node:test";

import { eventually } from "../support/eventually.js";
import { assertMarkupIsText, button, MARKUP, openDashboard, refreshed, settled } from "./support/dashboard.js";

const propose = async (site, ...words) => (await site.ask("act", "--agent", "rp", ...words))[0].id;
const waiting = async (site) => (await site.ask("approvals")).map(({ id }) => id);
const focused = (page) => page.evaluate(() => document.activeElement.textContent);

test("the modal shows the command, who asked and who is online, and Approve runs it", async (t) => {
  const { site, page } = await openDashboard(t, "Overview");
  await page.locator(".tile", { hasText: "Players" }).getByText("1", { exact: true }).waitFor();
  await propose(site, "resource.stop", "resource=shop", "--reason", "it leaks");
  await page.getByRole("region", { name: "Needs you" }).getByText("Review").click();
  const modal = page.getByRole("dialog");
  await assertMarkupIsText(modal);
  assert.equal(await modal.locator(".command").textContent(), "stop shop");
  assert.match(await modal.textContent(), /an agent.*it leaks.*1 player.*Refused by itself in \d+:\d\d/);

  await button(page, "Approve and run").click();
  await modal.getByText("It ran").waitFor();
  await button(page, "Close").click();
  await page.getByRole("region", { name: "Latest actions" }).getByText("stop shop").click();
  await page.getByRole("region", { name: "Steps" }).getByText("approved", { exact: true }).waitFor();
});

test("a notification's link opens it with the focus on Deny, and later says how it ended", async (t) => {
  const { site, page } = await openDashboard(t, "Overview");
  const id = await propose(site, "file.delete", `path=${site.path("a\u200Bb\u00A0c")}`);
  await page.goto(`${site.url}#/approvals/${id}`);
  await page.reload();
  await button(page, "Deny").waitFor();
  assert.equal(await focused(page), "Deny");
  assert.match(await page.locator("dialog .command").textContent(), /a<U\+200B>b<U\+00A0>c/);
  await settled(button(page, "Deny"));
  await page.keyboard.press("Enter");
  await page.getByText("It did not run.").waitFor();
  assert.deepEqual(await waiting(site), []);

  await page.reload();
  await page.getByText("It did not run.").waitFor();
  await page.keyboard.press("Escape");
  await eventually("the address leaves the modal", () => page.url().endsWith("#/approvals"));
});

test("a modal never opens by itself, and never turns to another action", async (t) => {
  const { site, page } = await openDashboard(t, "Packs");
  await page.getByLabel("Lines to try").fill("half a li");
  const first = await propose(site, "server.announce", "message=first");
  await page.getByRole("link", { name: "Approvals 1" }).waitFor();
  await page.keyboard.type("ne");
  assert.equal(await page.getByLabel("Lines to try").inputValue(), "half a line");
  assert.equal(await page.getByRole("dialog").count(), 0);

  await page.goto(`${site.url}#/approvals/${first}`);
  await button(page, "Approve and run").hover();
  const second = await propose(site, "rcon.raw", `command=say ${MARKUP}`);
  await site.ask("deny", String(first));
  await page.getByText("It did not run.").waitFor();
  await refreshed(page);
  assert.match(await page.locator("dialog .command").textContent(), /first/);
  assert.equal(await button(page, "Approve and run").count(), 0);
  assert.deepEqual(await waiting(site), [second]);
  await button(page, "Close").click();
  assert.equal(await page.getByLabel("Lines to try").inputValue(), "half a line");
});

test("a click that lands on Approve just as it appears does nothing", async (t) => {
  const { site, page } = await openDashboard(t, "Overview");
  const id = await propose(site, "server.announce", "message=early");
  await page.evaluate(async (id) => {
    location.hash = `#/approvals/${id}`;
    await new Promise((resolve) => {
      const observer = new MutationObserver(() => {
        const approve = document.querySelector("dialog .danger");
        if (!approve) return;
        observer.disconnect();
        resolve(approve.click());
      });
      observer.observe(document.body, { childList: true, subtree: true });
    });
  }, id);
  await refreshed(page);
  assert.deepEqual(await waiting(site), [id]);
});
