// Presses each button that changes something twice, in each way that a person does.

import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, test } from "node:test";

import * as main from "./rows/changes.js";
import * as packs from "./rows/packs.js";
import * as settings from "./rows/settings.js";
import { openPage, PHONE } from "./support/browser.js";
import { addClock, calm, centreOf, pass, startClock } from "./support/clock.js";
import { Site } from "./support/dashboard.js";
import { Scene } from "./support/scene.js";

const CHANGES = [main, settings, packs].flatMap((rows) => rows.CHANGES);
const WEB = new URL("../../../host/crates/daemon/web/", import.meta.url);
/** By then the page has changed, and what has moved takes presses again. */
const SLOWLY_MS = 600;

/** Each has a quick second press where the device can make one, and a slow one that comes after `pause`. */
const GESTURES = {
  async "a double click"(page, control, pause) {
    await page.mouse.dblclick(...(await centreOf(control)));
    await pause();
    await page.mouse.down();
    await page.mouse.up();
  },
  async "a slow double tap"(page, control, pause) {
    const [x, y] = await centreOf(control);
    await page.touchscreen.tap(x, y);
    await pause();
    await page.touchscreen.tap(x - 9, y + 9);
  },
  async "a second Enter"(page, control, pause) {
    await control.press("Enter");
    await page.keyboard.press("Enter");
    await pause();
    await page.keyboard.press("Enter");
  },
};

/** Notes each press that reaches a control, and each changing request. */
function record(page) {
  return page.addInitScript(() => {
    const send = fetch;
    const seen = (window.seen = { presses: [], requests: [], underWay: 0 });
    window.fetch = (url, options) => {
      if (options.method !== "GET") seen.requests.push(`${options.method} ${url.pathname.replace("/api/v1/", "")}`);
      seen.underWay++;
      return send(url, options).finally(() => setTimeout(() => seen.underWay--, 20));
    };
    function note({ target }) {
      const control = target.closest("a, button, summary");
      if (control) seen.presses.push(control.dataset.change ?? "a harmless one");
    }
    document.addEventListener("click", note, true);
  });
}

const quiet = (page) => page.waitForFunction(() => !window.seen.underWay && !document.querySelector("button[aria-busy=true]"));

async function pressTwice(scene, { change = "a harmless one", request, times = 1, show }, gesture) {
  const { page } = scene;
  const control = await show(scene);
  await control.and(page.locator(":not([aria-disabled=true])")).evaluate((element) => element.scrollIntoView({ block: "center" }));
  await quiet(page);
  await calm(page);
  await page.evaluate(() => Object.assign(window.seen, { presses: [], requests: [] }));
  await gesture(page, control, () => quiet(page).then(() => pass(page, SLOWLY_MS)));
  await quiet(page);

  const { presses, requests } = await page.evaluate(() => window.seen);
  assert.deepEqual(presses, [change]);
  assert.equal(requests.length, request ? times : 0, requests.join());
  for (const sent of requests) assert.match(sent, new RegExp(`^${request.replace(/\{\w+\}/g, "[^/]+")}$`));
}

/** The text of each match's first group, in the dashboard's own scripts. */
function inSource(pattern) {
  const names = fs.readdirSync(WEB, { recursive: true }).filter((name) => name.endsWith(".js") && !/^vendor|^lib.api\.js$/.test(name));
  const code = names.map((name) => fs.readFileSync(new URL(name, WEB), "utf8").replace(/\/\*[^]*?\*\/|^\s*\/\/.*/gm, ""));
  return new Set([...code.join("\n").matchAll(pattern)].map((match) => match.slice(1).join(" ")));
}

test("each changing button, and each changing request, has a row", () => {
  // tsc makes each such button give a `change`. One that is not a plain string fits no row.
  assert.deepEqual(inSource(/\bchange: ([^,}]*[^,} ])/g), new Set(CHANGES.flatMap(({ change }) => (change ? `"${change}"` : []))));
  const calls = [...inSource(/(?<![.\w])(post|postStream|remove|fetch)\(\s*"?([^",)]*)/g)];
  const requests = calls.map((call) => call.replace(/^post\w*/, "POST").replace(/^remove/, "DELETE"));
  assert.deepEqual(new Set(requests), new Set(CHANGES.flatMap(({ request }) => request ?? [])));
});

describe("one gesture does one thing", { concurrency: true }, () => {
  for (const [name, gesture] of Object.entries(GESTURES)) {
    test(name, { concurrency: false }, async (t) => {
      // A request can be on its way when its session ends, and a row can leave a form unsaved.
      const page = await openPage(t, { expected: /status of 401/, mayLeave: true, ...(name.endsWith("tap") && PHONE) });
      await Promise.all([addClock(page), record(page)]);
      const scene = new Scene(t, await new Site(t).start(), page);
      for (const row of CHANGES) {
        await t.test(row.name ?? row.change, () => pressTwice(scene, row, gesture));
        await page.unrouteAll();
        await calm(page);
        await startClock(page);
      }
    });
  }
});
