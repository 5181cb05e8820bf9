import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import { test } from "node:test";

import { eventually } from "../support/eventually.js";
import { openPage } from "./support/browser.js";
import { button, goTo, refreshed, Site } from "./support/dashboard.js";

const PHONE = { viewport: { width: 390, height: 760 }, isMobile: true, hasTouch: true, ignoreHTTPSErrors: true };
const PASSWORD = "café at five ☕";

const heading = (page, name) => page.getByRole("heading", { name, level: 1 }).waitFor();

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A daemon that serves HTTPS, under a name that the browser finds on loopback. */
async function secureSite(t) {
  const port = await freePort();
  const url = `https://picket.test:${port}/`;
  const tls = `tls = { listen = "127.0.0.1:${port}", certificate = "cert.pem", key = "key.pem" }`;
  const site = new Site(t, `public_url = "${url}"\n${tls}\nsafety.separate_approver = true`);
  const words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=picket.test -out cert.pem -keyout key.pem";
  execFileSync("openssl", words.split(" "), { cwd: site.folder, stdio: "ignore" });
  await site.start();
  await eventually("HTTPS is served", () => once(net.connect(port, "127.0.0.1").end().resume(), "close").catch(() => false));
  return { site, url };
}

async function choose(page, password, repeated = password) {
  await page.getByLabel("New password").fill(password);
  await page.getByLabel("The same again").fill(repeated);
  await button(page, "Save and sign in").click();
}

test("staff join by a link, sign in again after a restart, and approve", async (t) => {
  const page = await openPage(t, { ...PHONE, expected: /Failed to load resource: (net::|.* (400|401|503))/ });
  const { site, url } = await secureSite(t);
  const [{ link }] = await site.ask("user", "add", "ana", "--role", "staff", "--target", "rp");
  await page.goto(link);
  await page.getByText("You are invited as staff on rp.").waitFor();
  assert.equal(page.url(), url);
  await choose(page, PASSWORD, "something else again");
  await page.getByText("The two passwords differ.").waitFor();
  await choose(page, "aaaaaaaaaaaa");
  await page.getByText("too easy to guess").waitFor();
  await choose(page, PASSWORD);
  await heading(page, "Overview");

  await site.stop();
  await site.start();
  await page.getByText("a session can only read").waitFor();
  const [{ id }] = await site.ask("act", "rp", "resource.stop", "resource=shop");
  await assert.rejects(site.ask("approve", String(id)), /someone else must approve it/);
  await page.goto(`${url}#/approvals/${id}`);
  await button(page.getByRole("dialog"), "Sign in again").tap();
  await page.getByLabel("Name").fill("Ana");
  await page.getByLabel("Password").fill("not the password");
  await button(page, "Sign in with password").tap();
  await page.getByText("The name or the password is wrong.").waitFor();
  await page.getByLabel("Password").fill(PASSWORD.normalize("NFD"));
  await button(page, "Sign in with password").tap();

  const sent = page.waitForRequest(/\/approve$/);
  const [{ digest }] = await site.ask("approvals");
  await button(page, "Approve and run").tap();
  assert.deepEqual((await sent).postDataJSON(), { digest });
  await page.getByRole("dialog").getByText("It ran").waitFor();
  await page.getByText("See it in the audit").tap();
  await page.getByRole("region", { name: "Steps" }).getByText("ana, by dashboard").waitFor();

  await site.ask("user", "remove", "ana");
  await heading(page, "Sign in");
  await page.goto(link);
  await page.getByText("That invitation has been used").waitFor();
});

test("a limited viewer is offered only what works, and no page of theirs fails", async (t) => {
  const page = await openPage(t);
  const site = await new Site(t).start();
  const [{ link }] = await site.ask("user", "add", "vi", "--role", "viewer", "--target", "rp");
  site.log("payment 12 timed out", "login password=hunter2-xK9q");
  await site.ask("act", "rp", "server.stop");
  await page.goto(link);
  await choose(page, PASSWORD);
  await page.getByText("vi, viewer").waitFor();
  const views = await page.getByRole("navigation", { name: "Views" }).locator("a > span:not(.count)").allTextContents();
  assert.deepEqual(views, ["Overview", "Live log", "Incidents", "Approvals", "Audit"]);
  for (const view of views) {
    await goTo(page, view);
    await refreshed(page);
  }
  await goTo(page, "Live log");
  await page.getByText("password=[secret]").waitFor();
  await goTo(page, "Incidents");
  await page.getByText("Order 12 timed out").click();
  await page.getByText("The bank is slow.").waitFor();
  assert.equal(await page.locator("main").getByRole("button").count(), 0);
  await goTo(page, "Approvals");
  await page.getByText("Review").click();
  await page.getByText("A viewer cannot answer.").waitFor();
});

test("over plain HTTP from elsewhere, the page asks for no password", async (t) => {
  const page = await openPage(t, { expected: /Cross-Origin-Opener-Policy/ });
  const site = await new Site(t, 'public_url = "http://picket.test"').start();
  const url = site.url.replace("127.0.0.1", "picket.test");
  const [{ invitation }] = await site.ask("user", "add", "ana", "--role", "staff");
  for (const [fragment, title] of [["", "Sign in"], [`#invitation=${invitation}`, "Choose a password"]]) {
    await page.goto(url + fragment);
    await heading(page, title);
    await page.getByText("This address is plain HTTP").waitFor();
    assert.equal(await page.locator("input[name=password]").count(), 0);
  }
});
