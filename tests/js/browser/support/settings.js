// What the tests of the settings share.

import fs from "node:fs";

import { eventually } from "../../support/eventually.js";
import { region, rule } from "./dashboard.js";

export const PASSWORD = "café at five ☕";

export function field(page, name) {
  return page.locator(`[name="${name}"]`);
}

/** Waits until the result of a test or a save says this. */
export function resultSays(page, text) {
  return region(page, "Result").getByText(text).first().waitFor();
}

export async function confirm(page, name) {
  await page.getByRole("dialog").getByRole("button", { name }).click();
}

/** Adds a user who has a password, and shows them this view. */
export async function openAs(scene, path, rights) {
  const { name, invitation } = await scene.api("users", { name: scene.unique("cy"), ...rights });
  const { token } = await scene.api("invitation", { password: PASSWORD }, invitation);
  await scene.open(path, { isSignedIn: false });
  await scene.page.evaluate((token) => {
    localStorage.setItem("picket.session", token);
    dispatchEvent(new Event("storage"));
  }, token);
  return name;
}

/** Adds a trusted pack that may restart a resource unasked. */
export async function addGrantedPack(scene, name) {
  const action = '[[rule.action]]\nkind = "resource.restart"\nargs = { resource = "shop" }\nreason = "It is stuck."\n';
  await scene.site.addPack(name, rule(name, "error") + action);
  fs.appendFileSync(scene.site.config, `\n[[grant]]\npath = "packs/${name}.toml"\nactions = ["resource.restart"]\ntrust = true\n`);
  await eventually("it is granted", async () => (await scene.api("status")).packs.some((pack) => pack.name === name && pack.grants.length));
}
