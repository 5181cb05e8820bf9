import assert from "node:assert/strict";
import { test } from "node:test";

import { eventually } from "../support/eventually.js";
import { assertMarkupIsText, button, goTo, MARKUP, openDashboard } from "./support/dashboard.js";

test("a reply is text, and the conversation goes on from view to view", async (t) => {
  const { page } = await openDashboard(t, "Overview");
  await button(page, "Ask").click();
  const chat = page.getByRole("complementary", { name: "Chat" });
  await chat.getByLabel("Your question").fill("What broke?");
  await page.keyboard.press("Enter");
  await chat.locator("[aria-busy=false]").getByText(`Turn 1: ${MARKUP}`).waitFor();
  await assertMarkupIsText(chat);

  await chat.getByLabel("Your question").fill("And before?");
  await goTo(page, "Audit");
  await button(page, "Send").click();
  await chat.getByText("Turn 3:").waitFor();
  await button(page, "New conversation").click();
  await button(page, "What needs my attention?").click();
  await chat.getByText("Turn 1:").waitFor();
  assert.equal(await chat.getByRole("article").count(), 1);
});

test("a reply shows as it comes, and can be stopped", async (t) => {
  const { page } = await openDashboard(t, "Overview");
  // The stand-in answers all at once, so the page is made to wait for the event that ends the answer.
  await page.evaluate(() => {
    const real = fetch;
    window.fetch = async (url, options) => {
      const response = await real(url, options);
      if (!url.pathname.endsWith("/ask")) return response;
      const pieces = (await response.text()).replace(/\{"type":"answer".*\n/, "");
      const start = (body) => {
        body.enqueue(new TextEncoder().encode(pieces));
        options.signal.onabort = () => body.error(options.signal.reason);
      };
      return new Response(new ReadableStream({ start }));
    };
  });
  await button(page, "Ask").click();
  await button(page, "What needs my attention?").click();
  await page.locator("[aria-busy=true]").getByText(`Turn 1: ${MARKUP}`).waitFor();
  await page.getByRole("status").getByText("The model is answering…").waitFor();
  await button(page, "Stop").click();
  await page.getByText("Stopped.").waitFor();
});

test("an unexplained line becomes a rule", async (t) => {
  const { site, page } = await openDashboard(t, "Incidents");
  const failure = (number) => `[   script:vault] error: ledger ${number} is out of balance`;
  site.log(failure(1), "a quiet line", failure(2));
  await page.getByRole("link", { name: "out of balance" }).first().click();
  await page.getByRole("link", { name: "make a rule" }).click();
  await assertMarkupIsText(page.getByRole("region", { name: "The model's guess" }));
  await page.getByText("2 lines").waitFor();

  await button(page, "Draft a rule").click();
  await page.getByText("It matches 2 of 3 retained lines.").waitFor();
  assert.equal(site.read("packs/learned.toml"), "");
  await button(page, "Accept the rule").click();
  await page.getByText("This rule is live.").waitFor();
  await eventually("the rule finds the next one", async () => {
    site.log(failure(3));
    return (await site.ask("alerts")).some(({ pack }) => pack === "learned");
  });
});
