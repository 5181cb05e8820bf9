// What the guards drop, and what they let through. changes.test.js presses each button twice.

import assert from "node:assert/strict";
import { test } from "node:test";

import { eventually } from "../support/eventually.js";
import { openPage } from "./support/browser.js";
import { addClock, calm, centreOf, pass, startClock } from "./support/clock.js";
import { refreshed, Site } from "./support/dashboard.js";
import { Scene } from "./support/scene.js";

test("presses that nobody meant are dropped, and those that are meant are not slowed", async (t) => {
  const page = await openPage(t);
  await addClock(page);
  const scene = new Scene(t, await new Site(t).start(), page);
  const posts = [];
  page.on("request", (request) => request.method() === "POST" && posts.push(request.url().split("/v1/")[1]));
  const sent = (count) => eventually("the request is sent", () => posts.length >= count);
  const sleeper = () => scene.task("running", { argv: ["sleep", "600"] });

  async function step(name, work) {
    await t.test(name, work);
    await calm(page);
    await startClock(page);
    posts.length = 0;
  }

  async function openIncident() {
    const { id } = await scene.incident();
    await scene.open(`/incidents/${id}`);
    await scene.button("Acknowledge").waitFor();
    await calm(page);
    return id;
  }

  await step("a list that has just changed takes no click, and says so", async () => {
    await sleeper();
    await scene.open("/processes");
    const aim = await centreOf(scene.button("Cancel"));
    await calm(page);
    const { id } = await sleeper();
    await page.getByText(`task ${id}`).waitFor();
    await page.mouse.click(...aim);
    await page.getByText("The page changed just as you pressed").waitFor();
    assert.deepEqual(posts, []);

    await pass(page, 600);
    await page.mouse.click(...aim);
    await sent(1);
    assert.deepEqual(posts, [`tasks/${id}/cancel`]);
  });

  await step("a row that another has pushed aside opens nothing", async () => {
    await scene.incident("early");
    await scene.open("/incidents");
    const aim = await centreOf(page.getByText("Order early"));
    await calm(page);
    await scene.incident("late");
    await page.getByText("Order late").waitFor();
    await page.mouse.click(...aim);
    await page.getByText("The page changed just as you pressed").waitFor();
    assert.match(page.url(), /#\/incidents$/);
  });

  await step("a click on another button works at once, as does one after scrolling", async () => {
    const ids = [];
    for (let count = 0; count < 2; count++) ids.unshift((await sleeper()).id);
    await page.route("**/cancel", () => {});
    await page.setViewportSize({ width: 1360, height: 500 });
    await scene.open("/processes");
    await scene.button("Cancel").first().waitFor();
    await calm(page);
    await page.evaluate(() => scrollTo(0, 60));
    await refreshed(page);
    for (const at of [0, 1]) await page.mouse.click(...(await centreOf(scene.button("Cancel").nth(at))));
    await sent(2);
    assert.deepEqual(posts, ids.map((id) => `tasks/${id}/cancel`));
    assert.equal(await page.locator(".toast").count(), 0);
    await page.unrouteAll();
  });

  await step("Enter works at once after Tab", async () => {
    const id = await openIncident();
    await page.route("**/ack", () => {});
    await scene.button("Acknowledge").focus();
    for (const key of ["Enter", "Tab", "Enter"]) await page.keyboard.press(key);
    await sent(2);
    assert.deepEqual(posts, [`incidents/${id}/ack`, `incidents/${id}/silence`]);
    await page.unrouteAll();
  });

  await step("a key that is held, or drummed, denies nothing", async () => {
    await scene.approval();
    await scene.open("/approvals");
    await page.getByRole("link", { name: "Review" }).focus();
    await calm(page);
    await page.keyboard.down("Enter");
    await scene.button("Deny").waitFor();
    await pass(page, 5000);
    await page.keyboard.down("Enter");
    await page.keyboard.up("Enter");
    for (const key of ["Enter", "Space", "Enter"]) {
      await pass(page, 600);
      await page.keyboard.press(key);
    }
    await refreshed(page);
    assert.deepEqual(posts, []);
    await pass(page, 1000);
    await page.keyboard.press("Space");
    await page.getByText("It did not run.").waitFor();
  });

  await step("a button that was slow to finish ignores the click that was meant to hurry it", async () => {
    await scene.watch();
    let release;
    const held = new Promise((resolve) => (release = resolve));
    await page.route("**/restart", (route) => held.then(() => route.continue()));
    await scene.open("/processes");
    const aim = await centreOf(scene.button("Restart"));
    for (let count = 0; count < 2; count++) {
      await calm(page);
      await page.mouse.click(...aim);
    }
    await calm(page);
    release();
    await page.getByText("has started again").waitFor();
    await page.locator("button[aria-busy=true]").waitFor({ state: "detached" });
    await page.mouse.click(...aim);
    await page.getByText("The page changed just as you pressed").waitFor();
    assert.equal(posts.length, 1);
  });

  await step("blank lines can be typed", async () => {
    await scene.open("/packs");
    await page.getByLabel("Lines to try").focus();
    await calm(page);
    await page.keyboard.type("a\n\n\nb  c");
    assert.equal(await page.getByLabel("Lines to try").inputValue(), "a\n\n\nb  c");
  });
});
