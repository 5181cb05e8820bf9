import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { eventually } from "../support/eventually.js";
import { button, openDashboard, refreshed } from "./support/dashboard.js";

const approve = (page, isArmed) => page.locator(`dialog .danger[aria-disabled=${!isArmed}]`);

/** Opens the approval for an agent's task. */
async function review(t, argv, { folder = "site", top } = {}) {
  const { site, page } = await openDashboard(t, "Overview", { top });
  fs.mkdirSync(site.path(folder));
  const headers = { authorization: `Bearer ${site.read("state/agent-token").trim()}`, "content-type": "application/json" };
  await fetch(`${site.url}api/v1/tasks`, { method: "POST", headers, body: JSON.stringify({ argv, cwd: site.path(folder) }) });
  const approval = await eventually("it waits", async () => (await site.ask("approvals"))[0]);
  await page.goto(`${site.url}#/approvals/${approval.id}`);
  await button(page, "Deny").waitFor();
  return { site, page, approval };
}

async function assertClickDoesNothing(site, page) {
  await refreshed(page);
  await approve(page, false).dispatchEvent("click");
  await refreshed(page);
  assert.equal((await site.ask("approvals")).length, 1);
}

test("blank lines are folded, and what is invisible in the folder is marked", async (t) => {
  const { page } = await review(t, ["sh", "-c", `echo hello${"\n \t".repeat(80)}\ntouch hid`], { folder: "site\u200B\nb" });
  assert.equal(await page.locator("dialog .command").textContent(), "sh -c 'echo hello\n<80 blank lines>\ntouch hid'");
  assert.match(await page.locator("dialog dd").first().textContent(), /site<U\+200B><U\+000A>b$/);
  await approve(page, true).waitFor();
});

test("a long command hides no caution, and must be scrolled to its end", async (t) => {
  const { site, page } = await review(t, ["sh", "-c", `${":\n".repeat(80)}touch ran`]);
  for (const text of ["@local", "an agent", "Picket's own user", "scroll to the end"]) {
    const { y, height } = await page.getByRole("dialog").getByText(text).boundingBox();
    assert.ok(y > 0 && y + height < page.viewportSize().height, text);
  }
  await assertClickDoesNothing(site, page);
  await page.getByRole("group", { name: "The action" }).press("End");
  await approve(page, true).click();
  await eventually("it runs", () => fs.existsSync(site.path("site/ran")));
});

test("Approve is off while the page is hidden or has no focus", async (t) => {
  const { site, page } = await review(t, ["true"]);
  // Under test, a browser says that every page is in front.
  const pretend = (hasFocus, hidden, type) =>
    page.evaluate(
      async ([hasFocus, hidden, type]) => {
        Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.hasFocus = () => hasFocus;
        document.dispatchEvent(new Event(type, { bubbles: true }));
        // The page is drawn in a microtask, and so before any other event.
        await Promise.resolve();
        return document.querySelector("dialog .danger").ariaDisabled;
      },
      [hasFocus, hidden, type],
    );
  await approve(page, true).waitFor();
  assert.equal(await pretend(false, false, "blur"), "true");
  await assertClickDoesNothing(site, page);
  assert.equal(await pretend(true, false, "focus"), "true");
  await approve(page, true).waitFor();
  assert.equal(await pretend(true, true, "visibilitychange"), "true");
});

test("an action that changes under its id takes no answer", async (t) => {
  const { page, approval } = await review(t, ["true"]);
  for (const change of [{ created: "2001-01-01T00:00:00Z" }, { command: "false" }, { via: "elsewhere" }]) {
    await approve(page, true).waitFor();
    await page.route("**/api/v1/approvals", (route) => route.fulfill({ json: { approvals: [{ ...approval, ...change }] } }));
    await page.getByText("no longer the action that was shown").waitFor();
    assert.equal(await page.locator("dialog .danger").count(), 0);
    await page.unrouteAll();
    await page.reload();
  }
});

test("a dry run says that it is one", async (t) => {
  const { page } = await review(t, ["true"], { top: "safety.dry_run = true" });
  await page.getByText("This is a dry run.").waitFor();
  await button(page, "Approve the dry run").click();
  await page.getByText("nothing was sent").waitFor();
});
