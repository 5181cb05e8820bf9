// The rows of the settings, the users and the password, as in `changes.js` and `screens.js`.

import { field, openAs, PASSWORD, resultSays } from "../support/settings.js";
import { HOSTILE } from "./screens.js";

const HOST_KEY = { address: "far:22", algorithm: "ssh-ed25519", fingerprint: "SHA256:abc", known_hosts: "known_hosts", command: "ssh-keygen -l" };
const warned = (more) => ({ outcome: "warned", anyway: "a", checks: [], found: {}, host_key: null, objection: null, problem: null, revision: "r", running: false, ...more });

/** Its log is not there, so its test warns. */
async function onNewTarget(scene, name, first) {
  await scene.open("/settings/target");
  const target = scene.unique("extra");
  await field(scene.page, "target.name").fill(target);
  await field(scene.page, "logs.paths").fill(scene.site.path(`${target}.log`));
  if (first) await scene.button(first).click();
  return scene.button(name);
}

async function onChannel(scene) {
  const name = scene.unique("hook");
  const { revision } = await scene.api("settings/channel");
  const request = { revision, answers: { "notify.kind": "webhook", "notify.name": name, "notify.url": scene.site.url, "notify.targets": "rp", "notify.min_severity": "critical" } };
  const { anyway } = await scene.api("settings/channel/test", request);
  await scene.api("settings/channel/save", { ...request, anyway });
  await scene.open(`/settings/channel:${name}`);
  return scene.button("Remove");
}

/** Another user follows, to slide into this one's place. */
async function onUser(scene, label) {
  const { name } = await scene.api("users", { name: scene.unique("di"), role: "staff" });
  await scene.api("users", { name: `${name}x`, role: "staff" });
  await scene.open("/users");
  return scene.page.getByRole("listitem").filter({ hasText: new RegExp(`^${name}staff`) }).getByRole("button", { name: label });
}

export async function confirming(scene, name, asking) {
  await (await asking).click();
  return scene.page.getByRole("dialog").getByRole("button", { name });
}

export const CHANGES = [
  { change: "settings.test", request: "POST settings/{id}/test", show: (scene) => onNewTarget(scene, "Test") },
  { name: "settings.save, with a warning", change: "settings.save", request: "POST settings/{id}/save", show: (scene) => onNewTarget(scene, "Test and save") },
  { change: "settings.anyway", request: "POST settings/{id}/save", show: (scene) => onNewTarget(scene, "Save anyway", "Test and save") },
  {
    name: "settings.trust",
    change: "setup.trust",
    request: "POST settings/{id}/trust",
    async show(scene) {
      await scene.answer("settings/target/test", warned({ host_key: HOST_KEY }));
      await scene.answer("settings/target/trust", warned());
      return onNewTarget(scene, "It matches: trust this key", "Test");
    },
  },
  { name: "settings.remove, asking", change: "settings.remove", show: onChannel },
  { change: "settings.remove", request: "POST settings/{id}/remove", show: (scene) => confirming(scene, "Remove", onChannel(scene)) },
  {
    change: "user.add",
    request: "POST users",
    async show(scene) {
      await scene.open("/users");
      await field(scene.page, "name").fill(scene.unique("ed"));
      return scene.button("Add and invite");
    },
  },
  {
    change: "user.rights",
    request: "POST users/{id}/rights",
    async show(scene) {
      await (await onUser(scene, "Change rights")).click();
      return scene.button("Save rights");
    },
  },
  { change: "user.invite", request: "POST users/{id}/invitation", show: (scene) => confirming(scene, "Invite again", onUser(scene, "Invite again")) },
  { change: "user.remove", request: "DELETE users/{id}", show: (scene) => confirming(scene, "Remove", onUser(scene, "Remove")) },
  {
    change: "password.change",
    request: "POST password",
    async show(scene) {
      await openAs(scene, "/account", { role: "viewer" });
      for (const [name, value] of [["old", PASSWORD], ["password", `new ${PASSWORD}`], ["repeated", `new ${PASSWORD}`]]) await field(scene.page, name).fill(value);
      return scene.button("Change password");
    },
  },
];

const USER = { name: HOSTILE, role: "staff", targets: [HOSTILE], has_password: true, has_token: true, sessions: 2, invited_until: null };

/** The daemon refuses such names, so `prepare` gives the page answers that have them. */
export const VIEWS = [
  {
    path: "settings",
    loads: /\/settings$/,
    empty: "Nobody is told of incidents",
    async prepare(scene) {
      const settings = await scene.api("settings");
      const channels = [{ name: HOSTILE, form: `channel:${HOSTILE}`, summary: HOSTILE }];
      const edits = [{ time: new Date().toISOString(), actor: "ana", via: "dashboard", summary: HOSTILE }];
      await scene.answer("settings", { ...settings, channels, edits, dry_run: ["rp"] });
    },
  },
  {
    path: "settings/ID",
    name: "target:rp",
    loads: /\/settings\//,
    empty: "There is no such form",
    async prepare(scene) {
      await scene.answer("settings/target*", { ...(await scene.api("settings/target:rp")), kept: [HOSTILE] });
      const checks = ["ok", "warning", "failed"].map((grade) => ({ part: "log", grade, message: HOSTILE, hint: grade === "ok" ? null : "look at it" }));
      await scene.answer("settings/*/save", warned({ checks, found: { "root.path": "/srv/fivem" } }));
    },
    async use(scene) {
      await scene.button("Test and save").click();
      await scene.button("Save anyway").and(scene.page.locator("[aria-disabled=false]")).waitFor();
    },
  },
  {
    path: "users",
    loads: /\/users$/,
    empty: "Nobody else can sign in",
    prepare: (scene) => scene.answer("users", { users: [{ ...USER, name: "ana", targets: null }, USER], needs_sign_in: false }),
    use: (scene) => scene.button("Change rights").last().click(),
  },
  { path: "account", loads: /\/me$/, empty: "The operator has no password", prepare: async (scene) => scene.answer("me", { ...(await scene.api("me")), name: HOSTILE }) },
];

export const OTHER_SCREENS = {
  async "a new channel"(scene) {
    await scene.open("/settings/channel");
    await scene.button("Test and save").click();
    await scene.page.locator(".objection").waitFor();
  },
  async "a pack's rules"(scene) {
    await scene.open("/settings/pack:fivem:rp");
    await field(scene.page, "rule.slow-query").uncheck();
  },
  async "a saved form"(scene) {
    await scene.open("/settings/dry-run");
    await field(scene.page, "elsewhere").check();
    await scene.button("Save").click();
    await resultSays(scene.page, "Saved, and running");
  },
  async "an invitation's link"(scene) {
    await scene.open("/users");
    await field(scene.page, "name").fill("bo");
    await scene.button("Add and invite").click();
    await scene.button("Copy the link").waitFor();
  },
};
