// The page claims only what the daemon's answers show, and shows each failure.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { openPage } from "./support/browser.js";
import { openDashboard, Site } from "./support/dashboard.js";
import { Scene } from "./support/scene.js";

test("what the page says follows the daemon's answer", async (t) => {
  const page = await openPage(t, { expected: /status of (401|409)|net::ERR_FAILED/ });
  const scene = new Scene(t, await new Site(t).start(), page);
  const toast = (text) => page.locator(".toast").getByText(text).waitFor();
  const step = (name, work) => t.test(name, work).then(() => page.unrouteAll());

  await step("a failure stays in view, and a lost answer is not called one", async () => {
    const { id } = await scene.incident();
    await scene.open(`/incidents/${id}`);
    await scene.answer("incidents/*/resolve", { error: "it is locked" }, 409);
    await page.route("**/silence", (route) => route.abort());
    for (const name of ["Resolve", "Silence", "Acknowledge"]) await scene.button(name).click();
    await toast("Acknowledged.");
    assert.deepEqual((await page.locator(".toast.bad p").allTextContents()).sort(), [
      "The daemon did not answer, so “Silence” may or may not have happened.",
      "“Resolve” failed: it is locked",
    ]);
  });

  await step("undoing a silence gives back the acknowledgement", async () => {
    const { id } = await scene.incident();
    await scene.api(`incidents/${id}/ack`, {});
    await scene.open(`/incidents/${id}`);
    await scene.button("Silence").click();
    await toast("Silenced until");
    await scene.button("Undo").click();
    await toast("Acknowledged.");
    assert.equal((await scene.api(`incidents/${id}`)).state, "acknowledged");
  });

  await step("going back from a confirmation does nothing", async () => {
    await scene.watch();
    await scene.open("/processes");
    await scene.button("Stop").click();
    await scene.button("Go back").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    assert.equal(await page.evaluate(() => document.activeElement.textContent), "Stop");
    assert.deepEqual((await scene.api("watches")).watches.map(({ state }) => state), ["running"]);
  });

  await step("noise with no rule, and a model that fails when asked again", async () => {
    const cluster = await scene.cluster("gate will not close");
    const answer = { model: "m", call: 1, title: "An old guess", cause: "", advice: "", evidence: [], actions: [] };
    await scene.answer("clusters/*", { ...cluster, answer, inquiry: "unanswered", note: "the model is down" });
    await scene.answer("clusters/*/noise", { ...cluster, state: "noise", why_no_rule: "it fits every line" });
    await scene.open(`/unexplained/${cluster.id}`);
    await page.getByRole("alert").getByText("Asking again failed: the model is down").waitFor();
    await scene.button("Mark as noise").click();
    await toast("still raise incidents: it fits every line");
  });

  await step("a rule is live only while it runs", async () => {
    const { id } = await scene.cluster("pump has run dry again after one hour");
    for (const verb of ["draft", "accept"]) await scene.api(`clusters/${id}/${verb}`, {});
    await scene.open(`/unexplained/${id}`);
    await page.getByText("This rule is live.").waitFor();
    fs.rmSync(scene.site.path("packs/learned.toml"));
    await page.getByText("This rule is saved, but is not running").waitFor();
    assert.equal(await page.getByText("This rule is live.").count(), 0);
  });

  await step("right-to-left names read their own way, and arguments keep their order", async () => {
    const { id } = await scene.approval();
    const waiting = (await scene.api("approvals")).approvals.find((approval) => approval.id === id);
    const shown = { command: "say אב גד; mv הו זח 1 2 \u202Ex", args: { message: "אב גד" }, player: "لي\u200F مو" };
    await scene.answer("approvals", { approvals: [{ ...waiting, ...shown }] });
    await scene.open(`/approvals/${id}`);
    const fromLeft = (place) =>
      place.evaluate((element) => {
        const characters = [];
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
        while (walker.nextNode()) {
          for (const [at, character] of [...walker.currentNode.data].entries()) {
            const range = new Range();
            range.setStart(walker.currentNode, at);
            range.setEnd(walker.currentNode, at + 1);
            characters.push({ character, x: range.getBoundingClientRect().x });
          }
        }
        return characters.sort((a, b) => a.x - b.x).map(({ character }) => character).join("");
      });
    const backwards = (text) => [...text].reverse().join("");
    assert.equal(await fromLeft(page.locator("dialog .command")), `say ${backwards("אב גד")}; mv ${backwards("הו")} ${backwards("זח")} 1 2 <U+202E>x`);
    assert.equal(await fromLeft(page.locator("dialog dd").nth(2)), `${backwards("لي")}<U+200F> ${backwards("مو")}`);
  });

  await step("a session that has ended says why, also after a reload", async () => {
    await scene.open("/audit");
    const token = await page.evaluate(() => localStorage.getItem("picket.session"));
    const ask = (method, route) => fetch(`${scene.site.url}api/v1/${route}`, { method, headers: { authorization: `Bearer ${token}` } });
    await ask("DELETE", "sessions");
    const { error, session } = await (await ask("GET", "me")).json();
    assert.equal(session, "signed-out");
    const reason = page.getByRole("status").getByText(error.replaceAll("`", ""));
    await reason.waitFor();
    await page.reload();
    await reason.waitFor();
  });
});

test("a daemon that hangs is not called live, long before its requests time out", async (t) => {
  const { site, page } = await openDashboard(t, "Live log");
  site.log("the last line");
  await page.getByText("the last line").waitFor();
  await site.whileHung(async () => {
    // A request that had timed out would give other words.
    await page.locator(".console footer").getByText("The daemon has gone quiet").waitFor();
    await page.getByRole("alert").getByText("The daemon has stopped answering.").waitFor();
    assert.match(await page.locator(".pulse").textContent(), /Offline/);
  });
  await page.getByText("Live", { exact: true }).waitFor();
  await page.locator(".pulse").getByText("Watching").waitFor();
});

test("a proxy that gives up is not taken for the daemon's refusal", async (t) => {
  const { site, page } = await openDashboard(t, "Incidents", { expected: /status of 504/ });
  const scene = new Scene(t, site, page);
  const { id } = await scene.incident();
  await page.route("**/resolve", (route) => route.fetch().then(() => route.fulfill({ status: 504, body: "<h1>Gateway Time-out</h1>" })));
  await scene.open(`/incidents/${id}`);
  await scene.button("Resolve").click();
  assert.equal(await page.locator(".toast.bad p").textContent(), "The daemon did not answer, so “Resolve” may or may not have happened.");
  assert.equal((await scene.api(`incidents/${id}`)).state, "resolved");
});

test("a list whose answer is overdue says so, though the rest of the page is live", async (t) => {
  const { site, page } = await openDashboard(t, "Incidents");
  site.log("payment 1 timed out");
  await page.getByText("Order 1 timed out").waitFor();
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(/state=resolved/, (route) => released.then(() => route.continue()));
  await page.getByLabel("Filter by state").selectOption("resolved");
  const warning = page.getByRole("alert").getByText("The daemon is slow to answer. What you see may be out of date.");
  await warning.waitFor();
  release();
  await page.getByText("No incident fits").waitFor();
  assert.equal(await warning.count(), 0);
});
