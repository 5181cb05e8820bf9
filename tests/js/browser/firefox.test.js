// A short tour in Firefox. Playwright drives only its own build of that, so this uses WebDriver BiDi.

import assert from "node:assert/strict";
import { test } from "node:test";

import puppeteer from "puppeteer-core";

import { eventually } from "../support/eventually.js";
import { findProgram, PATIENCE_MS } from "./support/browser.js";
import { MARKUP, Site } from "./support/dashboard.js";

test("Firefox signs in, shows each view, follows a highlight, and takes a double click once", async (t) => {
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: findProgram("firefox-esr", "firefox"), timeout: PATIENCE_MS });
  t.after(() => browser.close());
  const site = await new Site(t).start();
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.setDefaultTimeout(PATIENCE_MS);
  await page.setViewport({ width: 1360, height: 860 });
  const shows = (selector, text) =>
    eventually(`${selector} shows ${text}`, () => page.evaluate((selector, text) => document.querySelector(selector)?.textContent.includes(text), selector, text));
  const ready = (selector) => page.waitForSelector(`:root:not([data-shield]) ${selector}:not([data-held], [aria-disabled=true])`);

  await page.goto(site.link());
  await shows("main", "Nothing needs you.");
  for (const link of await page.$$(".side nav a")) {
    await link.click();
    await shows("h1", await link.evaluate((element) => element.textContent));
    await page.waitForFunction(() => !document.querySelector(".loading, .failed"));
  }

  await page.click('.side a[href="#/live"]');
  site.log(`payment ${MARKUP} timed out`);
  await (await ready(".line.covered .text")).click();
  await shows("h1", `Order ${MARKUP} timed out`);
  await (await ready('[data-change="incident.acknowledge"]')).click({ count: 2, delay: 30 });
  await shows(".heading", "acknowledged");

  const [{ id }] = await site.ask("act", "rp", "file.delete", `path=${site.path("old")}`);
  await page.evaluate((id) => (location.hash = `#/approvals/${id}`), id);
  await ready('[data-change="approval.deny"]');
  await page.keyboard.press("Enter");
  await shows("dialog", "It did not run.");
  assert.deepEqual((await site.ask("alerts")).map(({ state }) => state), ["acknowledged"]);
  assert.equal(await page.$("b, img[src=x]"), null);
  assert.deepEqual(faults, []);
});
