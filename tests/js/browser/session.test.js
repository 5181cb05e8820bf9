import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { openPage } from "./support/browser.js";
import { button, goTo, openDashboard, Site } from "./support/dashboard.js";

/** A request can be on its way when its session ends. */
const ENDED = /status of 401/;

const heading = (page, name) => page.getByRole("heading", { name, level: 1 }).waitFor();
const sessionOf = (page) => page.evaluate(() => localStorage.getItem("picket.session"));
const signedOut = (page) => page.waitForResponse((it) => it.request().method() === "DELETE");

test("a link signs in once, and a token leads on to the page that was asked for", async (t) => {
  const [page, stranger] = [await openPage(t, { expected: ENDED }), await openPage(t, { expected: /401.*\/sessions$/ })];
  const site = await new Site(t, 'banner = "Only a drill"').start();
  const link = site.link();
  await page.goto(link);
  await heading(page, "Overview");
  await page.getByText("Only a drill").waitFor();
  assert.equal(page.url(), site.url);
  await page.reload();
  await heading(page, "Overview");

  await stranger.goto(link);
  await stranger.getByText("was not accepted").waitFor();
  await stranger.goto(`${site.url}#/packs`);
  const token = site.read("state/token").trim();
  await stranger.getByLabel("your token").fill(` ${token} `);
  await stranger.keyboard.press("Enter");
  await heading(stranger, "Packs");
  assert.ok(!(await stranger.evaluate(() => JSON.stringify(localStorage))).includes(token));

  const tab = await page.context().newPage();
  const copies = [await sessionOf(page)];
  await Promise.all([signedOut(tab), tab.goto(site.link())]);
  copies.push(await sessionOf(tab));
  await Promise.all([signedOut(tab), button(tab, "Sign out").click()]);
  await heading(page, "Sign in");
  assert.equal(await page.evaluate(() => localStorage.length), 0);
  assert.notEqual(copies[0], copies[1]);
  for (const copy of copies) {
    const answer = await fetch(`${site.url}api/v1/status`, { headers: { authorization: `Bearer ${copy}` } });
    assert.equal(answer.status, 401);
  }
});

test("signing in again or out says so when the daemon cannot be told", async (t) => {
  const { site, page } = await openDashboard(t, "Packs", { expected: /Failed to load resource: (net::|.* 503)/ });
  const warning = page.getByRole("alert").getByText("a copy of it may still work");
  await page.route(/\/sessions$/, (route) => (route.request().method() === "DELETE" ? route.abort() : route.continue()));
  await page.goto(site.link());
  await warning.waitFor();
  await goTo(page, "Processes");
  await warning.waitFor({ state: "detached" });

  await site.stop();
  await button(page, "Sign out").click();
  await warning.waitFor();
  assert.equal(await sessionOf(page), null);
});

test("a view that is still loading asks for nothing after signing out", async (t) => {
  const { page } = await openDashboard(t, "Packs", { expected: ENDED });
  await heading(page, "Packs");
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await page.route(/\/history$/, hold);
  await goTo(page, "Overview");
  const history = await held;
  const response = await history.fetch();
  await Promise.all([signedOut(page), button(page, "Sign out").click()]);
  await heading(page, "Sign in");

  // The overview goes on to ask for each target's activity, once it has the history.
  await page.evaluate(() => {
    window.asked = [];
    window.fetch = async (url) => window.asked.push(url.pathname);
    const { json } = Response.prototype;
    window.historyRead = new Promise((resolve) => {
      Response.prototype.json = function () {
        return json.call(this).finally(() => this.url.endsWith("/history") && setTimeout(resolve));
      };
    });
  });
  await history.fulfill({ response });
  assert.deepEqual(await page.evaluate(() => window.historyRead.then(() => window.asked)), []);
});

test("the page finds its way back after a restart, until the token is replaced", async (t) => {
  const { site, page } = await openDashboard(t, "Live log", { expected: /Failed to load resource: (net::|.* (401|503))/ });
  site.log("before the restart");
  await page.getByText("before the restart").waitFor();
  site.keepPort();
  await site.stop();
  await page.getByRole("alert").getByText("out of date").waitFor();

  await site.start();
  site.log("after the restart");
  await page.getByText("after the restart").waitFor();
  await page.getByRole("alert").waitFor({ state: "detached" });
  assert.deepEqual(await page.locator(".line .text").allTextContents(), ["before the restart", "after the restart"]);

  await site.stop();
  fs.rmSync(site.path("state/token"));
  await site.start();
  await heading(page, "Sign in");
  await page.getByText("Picket no longer knows your session.").waitFor();
  await page.getByLabel("your token").fill(site.link());
  await button(page, "Sign in").click();
  await heading(page, "Live log");
});

test("a link leads on to the approval that was opened before it, in another tab too", async (t) => {
  const page = await openPage(t);
  const site = await new Site(t).start();
  const [{ id }] = await site.ask("act", "rp", "file.delete", `path=${site.path("old")}`);
  await page.goto(`${site.url}#/approvals/${id}`);
  assert.equal(await page.locator("pre").textContent(), "picket dashboard");
  const tab = await page.context().newPage();
  await tab.goto(site.link());
  await button(tab, "Deny").waitFor();
  assert.equal(tab.url(), `${site.url}#/approvals/${id}`);
});

test("behind a proxy, the form names the command whose link leads there", async (t) => {
  const page = await openPage(t);
  const site = await new Site(t).start();
  await page.route("https://ops.example/**", async (route) => {
    const response = await fetch(route.request().url().replace("https://ops.example/", site.url));
    await route.fulfill({ contentType: response.headers.get("content-type"), body: await response.text() });
  });
  await page.goto("https://ops.example/");
  assert.equal(await page.locator("pre").textContent(), "picket dashboard --public");
});
