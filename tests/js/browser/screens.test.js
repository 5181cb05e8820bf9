// Checks each screen in each state, in both themes and at both sizes. With SCREENSHOTS set to a folder, it also
// saves a picture of each.

import assert from "node:assert/strict";
import { describe, test } from "node:test";

import axe from "axe-core";

import * as main from "./rows/screens.js";
import * as packs from "./rows/packs.js";
import * as settings from "./rows/settings.js";
import { openPage, PHONE } from "./support/browser.js";
import { MARKUP, Site } from "./support/dashboard.js";
import { Scene } from "./support/scene.js";

const { fillWithHostileText, HOSTILE } = main;
const TABLES = [main, settings, packs];
const VIEWS = TABLES.flatMap((rows) => rows.VIEWS);
const OTHER_SCREENS = TABLES.flatMap((rows) => Object.entries(rows.OTHER_SCREENS));
const DESKTOP = { width: 1360, height: 860 };
/** Each differs from the last in one way, so that the page has the least to do. */
const LOOKS = [["dark", DESKTOP], ["light", DESKTOP], ["light", PHONE.viewport], ["dark", PHONE.viewport]];
const NO_SUCH_ID = 999;

async function faultsOfPage() {
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  const { violations } = await window.axe.run(document, { resultTypes: ["violations"], preload: false });
  const grave = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  const frames = [...document.querySelectorAll("html, dialog, dialog > *, .chat, .turns, .toast")];
  return [
    ...grave.flatMap(({ id, nodes }) => nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`)),
    ...frames.filter((frame) => frame.scrollWidth > frame.clientWidth).map((frame) => `${frame.tagName}.${frame.className} overflows sideways`),
    ...(document.querySelector("b, img[src=x]") ? ["text became markup"] : []),
    ...(document.body.textContent.includes("\u202E") ? ["a mark can reverse the text"] : []),
  ];
}

async function check(page, name) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const faults = [];
  for (const [colorScheme, size] of LOOKS) {
    const look = `${colorScheme} ${size.width}`;
    await Promise.all([page.emulateMedia({ colorScheme }), page.setViewportSize(size)]);
    faults.push(...(await page.evaluate(faultsOfPage)).map((fault) => `${look}: ${fault}`));
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${`${name} ${look}`.replace(/\W+/g, "-")}.png` });
  }
  await page.setViewportSize(DESKTOP);
  assert.deepEqual(faults, []);
}

/** Gives a scene, and a function that checks what its `show` puts on the page. */
async function start(t, top) {
  const page = await openPage(t, { expected: /status of (404|500)/, mayLeave: true, reducedMotion: "reduce" });
  const scene = new Scene(t, await new Site(t, top).start(), page);
  async function screen(name, show) {
    await t.test(name, () => show().then(() => check(page, name)));
    await page.unrouteAll();
  }
  return { scene, page, screen };
}

/** A dialog is the screen, whatever lies behind it. */
const front = (page, { path }) => page.locator(path === "approvals/ID" ? "dialog" : "main");
const nameOf = ({ path }, state) => `${path || "overview"}, ${state}`;
const inApi = (pattern) => (url) => url.pathname.startsWith("/api/") && pattern.test(url.pathname);

describe("each screen is whole, fits, and can be used by all", { concurrency: true }, () => {
  test("on a new daemon", { concurrency: false }, async (t) => {
    const { scene, page, screen } = await start(t);
    await scene.open("/");
    const paths = await page.evaluate(async () => (await import("./views/index.js")).VIEWS.map(({ path }) => path));
    assert.deepEqual(paths.filter((path) => !VIEWS.some((row) => row.path === path)), [], "these views have no row");
    for (const view of VIEWS) {
      async function show(text, handler) {
        if (handler) await page.route(inApi(view.loads), handler);
        await scene.open(`/${view.path.replace("ID", NO_SUCH_ID)}`);
        await front(page, view).locator(text).first().waitFor();
      }
      await screen(nameOf(view, "empty"), () => show(`:text("${view.empty}")`));
      await screen(nameOf(view, "loading"), () => show("[role=status]:text('Loading…')", () => {}));
      await screen(nameOf(view, "failed"), () => show(`[role=alert]:has-text("${MARKUP}")`, (route) => route.fulfill({ status: 500, json: { error: HOSTILE } })));
    }
  });

  test("with hostile text", { concurrency: false }, async (t) => {
    const { scene, page, screen } = await start(t, `banner = "Only a drill"\n[[target]]\nname = "${"long-name-".repeat(6)}1"`);
    const ids = await fillWithHostileText(scene);
    for (const view of VIEWS) {
      await screen(nameOf(view, "hostile"), async () => {
        await view.prepare?.(scene);
        await scene.open(`/${view.path.replace("ID", view.name ?? ids[view.id])}`);
        await front(page, view).getByText(MARKUP).first().waitFor();
        await page.getByText("Loading…").first().waitFor({ state: "detached" });
        await view.use?.(scene);
      });
    }
    for (const [name, show] of OTHER_SCREENS) await screen(name, () => show(scene, ids));
  });
});
