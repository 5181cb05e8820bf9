import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";

import { eventually } from "../../support/eventually.js";
import { PICKET, Picket } from "../../support/picket.js";
import { openPage } from "./browser.js";

export const MARKUP = process.env.MARKUP;
assert.ok(MARKUP, "these tests are run by tests/dashboard.rs");

export const SHOP = `[pack]
name = "shop"
version = "1.0.0"

[[rule]]
id = "payment-timeout"
pattern = 'payment (?<order>\\S.*) timed out'
key = "{order}"
severity = "error"
summary = "Order {order} timed out"
cause = "The bank is slow."
advice = "Run \`retry\` later."
`;

/** A rule that fires on its own id and a number, with one incident for each number. */
export const rule = (id, severity) => `[[rule]]\nid = "${id}"\npattern = '^${id} (?<n>\\d+)'\nkey = "{n}"\nseverity = "${severity}"\nsummary = "${id} {n}"\n`;

/** A daemon whose target `rp` follows `fx.log`, with the pack `shop`. */
export class Site extends Picket {
  constructor(test, top = "") {
    const target = `[[target]]\nname = "rp"\nhealth.every = "1s"\n[[target.log]]\npath = "fx.log"`;
    super(test, `packs_dir = "packs"\n${top}\n${target}\n${process.env.TABLES}\n`);
    fs.mkdirSync(this.path("packs"));
    fs.writeFileSync(this.path("packs/shop.toml"), SHOP);
    this.log();
  }

  get url() {
    return `http://${this.read("state/address").trim()}/`;
  }

  /** For commands that print no JSON, or that end with a command of their own. */
  run(...args) {
    return execFileSync(PICKET, args, { env: { ...process.env, PICKET_CONFIG: this.config }, encoding: "utf8" });
  }

  link() {
    return this.run("dashboard").trim();
  }

  log(...lines) {
    fs.appendFileSync(this.path("fx.log"), lines.map((line) => `${line}\n`).join(""));
  }

  /** Adds a pack with these rules, and waits until it runs. */
  async addPack(name, rules) {
    fs.writeFileSync(this.path(`packs/${name}.toml`), `[pack]\nname = "${name}"\nversion = "1"\n${rules}`);
    await eventually("the pack runs", async () => (await this.ask("status"))[0].packs.some((pack) => pack.name === name));
  }

  /** Gives `rp` a folder. */
  setRoot(name) {
    fs.mkdirSync(this.path(name), { recursive: true });
    fs.writeFileSync(this.config, this.read("picket.toml").replace(/^name = "rp"\n(root = .*\n)?/m, `name = "rp"\nroot = "${this.path(name)}"\n`));
  }

  /** Makes the next start take the port that this one has. */
  keepPort() {
    fs.writeFileSync(this.config, this.read("picket.toml").replace("127.0.0.1:0", new URL(this.url).host));
  }
}

/** Starts a daemon, signs a page in, and follows the link to `view`. */
export async function openDashboard(test, view, { top, ...options } = {}) {
  // The page closes first, so that it never sees the daemon go.
  const page = await openPage(test, options);
  const site = await new Site(test, top).start();
  await page.goto(site.link());
  await goTo(page, view);
  return { site, page };
}

export function goTo(page, view) {
  return page.getByRole("navigation", { name: "Views" }).getByRole("link", { name: view }).click();
}

export function button(page, name) {
  return page.getByRole("button", { name, exact: true });
}

/** Waits until the page has been drawn from an answer that was asked for after this call. */
export async function refreshed(page) {
  for (let round = 0; round < 2; round++) await page.waitForRequest(/\/status$/);
}

/** Waits until a button that has just appeared takes a press. Playwright's own `click` waits by itself. */
export function settled(control) {
  return control.and(control.page().locator(":not([data-held])")).waitFor();
}

export function region(page, name) {
  return page.getByRole("region", { name, exact: true });
}

export async function assertMarkupIsText(place) {
  await place.getByText(MARKUP).first().waitFor();
  assert.equal(await place.page().locator("b, img[src=x]").count(), 0);
}
