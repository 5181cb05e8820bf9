// Manages users from the page, and checks what each can then do.

import assert from "node:assert/strict";
import { test } from "node:test";

import { openPage, PHONE } from "./support/browser.js";
import { button, openDashboard } from "./support/dashboard.js";
import { Scene } from "./support/scene.js";
import { confirm, field, PASSWORD } from "./support/settings.js";

test("a user is invited, changes their password, gets other rights and a new link, and is removed", async (t) => {
  const phone = await openPage(t, { ...PHONE, expected: /status of 40[13]/ });
  const { site, page } = await openDashboard(t, "Users", { permissions: ["clipboard-read", "clipboard-write"] });
  const scene = new Scene(t, site, page);
  const rights = async () => (await scene.api("users")).users.map(({ name, role, targets }) => [name, role, targets]);
  async function signsInWith(password) {
    const headers = { authorization: `Basic ${Buffer.from(`ana:${password}`).toString("base64")}` };
    return (await fetch(`${site.url}api/v1/sessions`, { method: "POST", headers })).ok;
  }
  async function copyLink() {
    await button(page, "Copy the link").click();
    await page.getByText("Copied.").waitFor();
    await button(page, "Done").click();
    return page.evaluate(() => navigator.clipboard.readText());
  }
  async function choose(password, label) {
    for (const name of ["password", "repeated"]) await field(phone, name).fill(password);
    await button(phone, label).click();
  }

  await field(page, "name").fill("ana");
  await page.getByLabel("Only some").check();
  await button(page, "Add and invite").click();
  await page.getByText("Choose at least one target").waitFor();
  await field(page, "target.rp").check();
  await button(page, "Add and invite").click();
  const link = await copyLink();
  assert.deepEqual(await rights(), [["ana", "viewer", ["rp"]]]);

  await phone.goto(link);
  await choose(PASSWORD, "Save and sign in");
  await phone.getByRole("link", { name: "Your password" }).click();
  await field(phone, "old").fill("not the one");
  await choose(`new ${PASSWORD}`, "Change password");
  await phone.getByRole("alert").waitFor();
  await field(phone, "old").fill(PASSWORD);
  await button(phone, "Change password").click();
  await phone.getByText("Your password is changed.").waitFor();
  assert.deepEqual([await signsInWith(PASSWORD), await signsInWith(`new ${PASSWORD}`)], [false, true]);

  await button(page, "Change rights").click();
  const row = page.getByRole("listitem");
  await row.getByLabel("Staff", { exact: true }).check();
  await row.getByLabel("All", { exact: true }).check();
  await button(page, "Save rights").click();
  await page.getByText("ana now has the role staff on all targets.").waitFor();
  assert.deepEqual(await rights(), [["ana", "staff", null]]);

  await button(page, "Invite again").click();
  await confirm(page, "Invite again");
  assert.notEqual(await copyLink(), link);
  assert.equal(await signsInWith(`new ${PASSWORD}`), false);

  await button(page, "Remove").click();
  await confirm(page, "Remove");
  await page.getByText("Nobody else can sign in").waitFor();
  assert.deepEqual(await rights(), []);

  await scene.answer("users", { users: [], needs_sign_in: true });
  await button(page, "Sign in again").waitFor();
  assert.equal(await button(page, "Add and invite").count(), 0);
});

test("a form whose answer is lost does not claim that nothing happened", async (t) => {
  const { site, page } = await openDashboard(t, "Users", { expected: /status of 504/ });
  const lose = (route) => route.fetch().then(() => route.fulfill({ status: 504, body: "<h1>Gateway Time-out</h1>" }));
  await page.route("**/api/v1/users", (route) => (route.request().method() === "POST" ? lose(route) : route.continue()));
  await field(page, "name").fill("ana");
  await button(page, "Add and invite").click();
  await page.getByText("may or may not have happened").waitFor();
  assert.equal((await new Scene(t, site, page).api("users")).users.length, 1);
});
