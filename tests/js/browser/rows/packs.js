// The rows of the packs' editor and review, as in `changes.js` and `screens.js`.

import fs from "node:fs";

import { eventually } from "../../support/eventually.js";
import { rule, SHOP } from "../support/dashboard.js";
import { addGrantedPack, resultSays } from "../support/settings.js";
import { HOSTILE } from "./screens.js";
import { confirming } from "./settings.js";

async function onDraft(scene, name, file = `${scene.unique("mine")}.toml`) {
  await scene.open(`/pack-files/${file}`);
  const box = scene.page.getByLabel("The pack's text");
  await box.fill(`${(await box.inputValue()).replaceAll("payment", "refund")}# Mine.\n`);
  return scene.button(name);
}

async function onGrant(scene) {
  const name = scene.unique("ops");
  await addGrantedPack(scene, name);
  await scene.open(`/packs/${name}`);
  return scene.button("Revoke").first();
}

export const CHANGES = [
  {
    change: "packs.folder",
    request: "POST packs-folder",
    async show(scene) {
      await scene.answer("packs", { folder: { path: "packs", exists: false }, files: [], packs: [] });
      await scene.open("/packs");
      return scene.button("Create the folder");
    },
  },
  { change: "pack.test", request: "POST packs/{id}/try", show: (scene) => onDraft(scene, "Try it") },
  { change: "pack.save", request: "POST packs/{id}/save", show: (scene) => onDraft(scene, "Test and save") },
  { change: "pack.discard", show: (scene) => confirming(scene, "Discard the draft", onDraft(scene, "Discard the draft")) },
  {
    change: "pack.keep-draft",
    async show(scene) {
      const name = scene.unique("ours");
      const save = await onDraft(scene, "Test and save", `${name}.toml`);
      await scene.site.addPack(name, rule(name, "info"));
      await save.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
      return scene.button("Keep my draft");
    },
  },
  { change: "pack.revoke", request: "POST packs/{id}/revoke", show: (scene) => confirming(scene, "Revoke", onGrant(scene)) },
];

export const VIEWS = [
  {
    path: "packs/ID",
    name: "ops",
    loads: /\/packs$/,
    empty: "There is no pack",
    async prepare(scene) {
      await addGrantedPack(scene, "ops");
      const all = await scene.api("packs");
      const { probes } = all.packs.find(({ name }) => name === "fivem");
      const use = { probe: "files", subject: HOSTILE, target: "rp", outcome: "answered", count: 2, last: new Date().toISOString(), why: "" };
      const ops = { ...all.packs.find(({ name }) => name === "ops"), description: HOSTILE, probes: [{ ...probes[0], does: HOSTILE }, probes[1]], probe_uses: [use] };
      await scene.answer("packs", { ...all, packs: [ops] });
    },
  },
  {
    path: "pack-files/ID",
    name: "till.toml",
    loads: /\/packs\//,
    empty: "This cannot be shown",
    async prepare(scene) {
      await scene.answer("packs/till.toml", { ...(await scene.api("packs/till.toml")), read_only: HOSTILE });
    },
    async use(scene) {
      await scene.page.getByLabel("The pack's text").fill(`${SHOP.replace('"shop"', '"till"')}must_fire = [${JSON.stringify(HOSTILE)}]\n`);
      await scene.button("Try it").click();
      await resultSays(scene.page, "1 test failed");
    },
  },
];

export const OTHER_SCREENS = {
  async "a pack's effect"(scene) {
    fs.rmSync(scene.site.path("packs/odd.toml"));
    await eventually("the broken pack has gone", async () => !(await scene.api("status")).errors.length);
    await scene.open("/pack-files/shop.toml");
    await scene.page.getByLabel("The pack's text").fill(SHOP.replace("payment-timeout", "late"));
    await scene.button("Try it").click();
    await resultSays(scene.page, "No longer found");
  },
  async "the packs folder"(scene) {
    await scene.open("/packs");
    await scene.page.getByRole("link", { name: "shop.toml" }).waitFor();
  },
};
