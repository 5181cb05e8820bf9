// What each screen shows in each of its states.

import fs from "node:fs";

import { eventually } from "../../support/eventually.js";
import { MARKUP, SHOP } from "../support/dashboard.js";

/** Markup, a mark that reverses text, two right-to-left scripts, stacked accents, and a word wider than any screen. */
export const HOSTILE = `${MARKUP} \u202Egnp.exe محمد علي שלום Z${"\u0301".repeat(20)} ${"w".repeat(160)}`;

/** Puts hostile text wherever a view takes its text from, and gives the ids that rows name. */
export async function fillWithHostileText(scene) {
  const { site } = scene;
  fs.writeFileSync(site.path("packs/odd.toml"), SHOP.replace('"shop"', JSON.stringify(HOSTILE)));
  const { id: incident } = await scene.incident(HOSTILE);
  const { id: cluster } = await scene.cluster(`ledger ${HOSTILE}`);
  const propose = (name) => scene.api("actions", { target: "rp", kind: "file.delete", args: { path: site.path(name) }, reason: HOSTILE });
  const { id: action } = await propose(`a ${MARKUP}`);
  await scene.api(`approvals/${action}/deny`, {});
  const { id: approval } = await propose(`b ${MARKUP} محمد ${"w".repeat(120)}`);
  await scene.watch("sh", "-c", "sleep 600", HOSTILE);
  await scene.task("scheduled", { label: MARKUP, argv: ["sh", "-c", 'echo "$0"; false', HOSTILE], retries: 1, delay: "1h" });
  await eventually("the pack's mistake is known", async () => (await scene.api("status")).errors.length);
  return { incident, cluster, action, approval, target: "rp" };
}

/**
 * A row for each view. `loads` fits the requests that it cannot do without, and `empty` is what it says on a new
 * daemon. `id` names what `fillWithHostileText` made for its `ID`. `use` brings more hostile text into view.
 */
export const VIEWS = [
  { path: "", loads: /\/(actions|history)\b/, empty: "Nothing has been tried yet." },
  { path: "targets/ID", id: "target", loads: /\/timeline\b/, empty: "There is no target" },
  { path: "live", loads: /\/live\b/, empty: "Waiting for lines" },
  { path: "incidents", loads: /\/incidents\b/, empty: "No incidents" },
  { path: "incidents/ID", id: "incident", loads: /\/incidents\b/, empty: "There is no incident" },
  { path: "approvals", loads: /\/actions\b/, empty: "Nothing is waiting" },
  { path: "approvals/ID", id: "approval", loads: /\/actions\/\d/, empty: "There is no action" },
  { path: "unexplained", loads: /\/clusters\b/, empty: "Nothing is unexplained" },
  { path: "unexplained/ID", id: "cluster", loads: /\/clusters\b/, empty: "There is no cluster", use: (scene) => scene.button("Ask again").waitFor() },
  { path: "processes", loads: /\/watches\b/, empty: "No process is being watched", use: (scene) => scene.page.getByText("1 attempt of 2").click() },
  {
    path: "packs",
    loads: /\/status\b/,
    empty: "It only diagnoses.",
    async use({ page }) {
      await page.getByLabel("Lines to try").fill(`payment ${HOSTILE} timed out\n[ citizen-server-impl] Couldn't start resource bank.`);
      await page.getByRole("button", { name: "Try it" }).click();
      await page.getByText("2 findings").waitFor();
    },
  },
  { path: "audit", loads: /\/audit\b/, empty: "Nothing is recorded" },
  { path: "actions/ID", id: "action", loads: /\/actions\b/, empty: "There is no action" },
];

/** The screens that are no view. Each is shown on the daemon that has the hostile text. */
export const OTHER_SCREENS = {
  async "not found"(scene) {
    await scene.open("/nowhere");
    await scene.page.getByText("There is no such page").waitFor();
  },
  async "a whole story"(scene, { incident, action }) {
    const story = await scene.api(`incidents/${incident}/story`);
    const offer = { kind: "resource.restart", args: {}, class: "safe", command: `ensure ${HOSTILE}`, caution: HOSTILE };
    await scene.answer("incidents/*/story", {
      ...story,
      cause: story.incident,
      consequences: [story.incident],
      consequence_count: 30,
      before: [{ kind: "maintenance", time: story.incident.first_seen, summary: HOSTILE }],
      source_lines: [{ file: HOSTILE, line: 7, text: HOSTILE }],
      actions: [{ ...(await scene.api(`actions/${action}`)), undo: offer }],
      fixes: [{ ...offer, reason: HOSTILE, digest: "abc" }, { ...offer, command: "ensure shop", digest: null, objection: HOSTILE }],
    });
    await scene.open(`/incidents/${incident}`);
    await scene.button("Run it").waitFor();
  },
  async "a folder's faults"(scene, { incident }) {
    const finding = await scene.api(`incidents/${incident}`);
    const latest = { began: finding.first_seen, duration_ms: 5, findings: [finding], count: 300, gaps: [HOSTILE] };
    await scene.answer("folder-check?*", { target: "rp", root: HOSTILE, running: false, latest });
    await scene.open("/targets/rp");
    await scene.page.getByText("300 faults found.").waitFor();
  },
  async chat(scene) {
    await scene.open("/audit");
    await scene.button("Ask").click();
    await scene.page.getByLabel("Your question").fill(HOSTILE);
    await scene.button("Send").click();
    await scene.page.locator("article[aria-busy=false]").waitFor();
    await scene.page.route("**/api/v1/ask", () => {});
    await scene.page.getByLabel("Your question").fill("And before?");
    await scene.button("Send").click();
    await scene.page.getByText("Waiting for the model…").waitFor();
  },
  async confirmation(scene) {
    await scene.open("/processes");
    await scene.button("Stop").click();
    await scene.button("Go back").waitFor();
  },
  async toasts(scene, { incident }) {
    await scene.answer("incidents/*/ack", { error: HOSTILE }, 500);
    await scene.open(`/incidents/${incident}`);
    await scene.button("Acknowledge").click();
    await scene.button("Silence").click();
    await scene.button("Undo").focus();
  },
  async "sign-in"(scene) {
    await scene.answer("sessions", { error: HOSTILE }, 500);
    await scene.open("/", { isSignedIn: false });
    await scene.page.getByText("I have a name and a password").click();
    await scene.page.getByLabel("your token").fill("wrong");
    await scene.button("Sign in").click();
    await scene.page.getByRole("alert").waitFor();
  },
  async invitation(scene) {
    const { invitation } = await scene.api("users", { name: "ana", role: "staff", targets: ["rp"] });
    await scene.open(`invitation=${invitation}`, { isSignedIn: false });
    await scene.button("Save and sign in").waitFor();
  },
  async setup(scene) {
    await scene.openSetup();
    await scene.page.locator('[name="logs.paths"]').fill(`/${MARKUP}/${"w".repeat(160)}`);
    await scene.button("Test and save").click();
    await scene.button("Save anyway").waitFor();
  },
};
