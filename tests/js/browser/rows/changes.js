// A row for each button that changes something. `show` is given a Scene, and gives the button. `request` is the
// one changing request that a press must send, if any. A row with no `change` is a harmless button that once
// uncovered a harmful one.

import { eventually } from "../../support/eventually.js";
import { rule } from "../support/dashboard.js";

const PASSWORD = "café at five ☕";
const HOST_KEY = { address: "far:22", algorithm: "ssh-ed25519", fingerprint: "SHA256:abc", known_hosts: "known_hosts", command: "ssh-keygen -l" };
const trial = (more) => ({ checks: [], found: {}, host_key: null, objection: null, ...more });
const WARNING = trial({ checks: [{ grade: "warning", message: "the log is empty", hint: null }] });

async function onIncident(scene, name, { isSilenced } = {}) {
  const { id } = await scene.incident();
  if (isSilenced) await scene.api(`incidents/${id}/silence`, { duration: "1h" });
  await scene.open(`/incidents/${id}`);
  return scene.button(name);
}

/** Its pack may not run the fix unasked, so it is denied first. */
async function onFix(scene, name) {
  const id = scene.unique("full");
  const action = `[[rule.action]]\nkind = "file.delete"\nargs = { path = "${scene.site.path(id)}" }\nreason = "It is large."`;
  await scene.site.addPack(id, rule(id, "error") + action);
  scene.site.log(`${id} 1`);
  const waiting = await eventually("its fix waits", async () => (await scene.api("approvals")).approvals.find(({ origin }) => origin.includes(id)));
  await scene.api(`approvals/${waiting.id}/deny`, {});
  await scene.open(`/incidents/${waiting.incident}`);
  return scene.button(name);
}

async function onApproval(scene, name) {
  await scene.open(`/approvals/${(await scene.approval()).id}`);
  return scene.button(name);
}

async function onJob(scene, text, name) {
  await scene.open("/processes");
  return scene.page.getByRole("listitem").filter({ has: scene.page.getByText(text, { exact: true }) }).getByRole("button", { name });
}

/** Another watch follows it, to slide into its place. */
async function onWatch(scene, name, { isStopped } = {}) {
  const { id } = await scene.watch();
  if (isStopped) await scene.api(`watches/${id}/stop`, {});
  await scene.watch();
  return onJob(scene, id, name);
}

async function confirming(scene, name, asking) {
  await (await asking).click();
  return scene.page.getByRole("dialog").getByRole("button", { name });
}

async function onTask(scene, state, argv, name) {
  const { id } = await scene.task(state, { argv, retries: 1, delay: "1h" });
  return onJob(scene, `task ${id}`, name);
}

async function onCluster(scene, words, name, { isDrafted } = {}) {
  const { id } = await scene.cluster(words);
  if (isDrafted) await scene.api(`clusters/${id}/draft`, {});
  await scene.open(`/unexplained/${id}`);
  return scene.button(name);
}

async function inChat(scene, name, question) {
  await scene.open("/audit");
  await scene.button("Ask").click();
  if (question) await scene.page.getByLabel("Your question").fill(question);
  return scene.button(name);
}

async function fill(scene, name, values) {
  for (const [field, value] of Object.entries(values)) await scene.page.locator(`[name=${field}]`).fill(value);
  return scene.button(name);
}

/** The tests and the saving are answered here, so that one daemon with no config serves every row. */
async function inSetup(scene, name, tested, first) {
  await scene.answer("setup/test", tested);
  await scene.answer("setup/trust", trial());
  await scene.answer("setup/save", { saved: false, objection: { question: null, message: "the disk is full", hint: "" } });
  await scene.openSetup();
  if (first) await scene.button(first).click();
  return scene.button(name);
}

export const CHANGES = [
  { change: "incident.acknowledge", request: "POST incidents/{id}/ack", show: (scene) => onIncident(scene, "Acknowledge") },
  { change: "incident.silence", request: "POST incidents/{id}/silence", show: (scene) => onIncident(scene, "Silence") },
  { change: "incident.unsilence", request: "POST incidents/{id}/silence", show: (scene) => onIncident(scene, "End the silence", { isSilenced: true }) },
  { change: "incident.resolve", request: "POST incidents/{id}/resolve", show: (scene) => onIncident(scene, "Resolve") },
  {
    change: "undo",
    request: "POST incidents/{id}/silence",
    async show(scene) {
      await (await onIncident(scene, "Silence")).click();
      return scene.button("Undo");
    },
  },
  {
    change: "undo",
    name: "undo of an acknowledgement",
    request: "DELETE incidents/{id}/ack",
    async show(scene) {
      await (await onIncident(scene, "Acknowledge")).click();
      return scene.button("Undo");
    },
  },
  { change: "incident.fix", request: "POST incidents/{id}/fix", show: (scene) => onFix(scene, "Ask to run it") },
  // These three need a game server, or a wait, so their answers are given here.
  {
    change: "incident.fix",
    name: "a fix that has run, which asks first",
    async show(scene) {
      const { id } = await scene.incident();
      const action = await scene.api(`approvals/${(await scene.approval()).id}/deny`, {});
      const fixes = [{ kind: "resource.restart", args: {}, class: "safe", command: "ensure shop", reason: "", digest: "abc", action: action.id }];
      // The latest try was refused, and the one before it ran.
      const refused = { ...action, kind: "resource.restart", command: "ensure shop" };
      const actions = [refused, { ...refused, id: action.id - 1, state: "done" }];
      await scene.answer("incidents/*/story", { ...(await scene.api(`incidents/${id}/story`)), fixes, actions });
      await scene.open(`/incidents/${id}`);
      return scene.button("Run it again");
    },
  },
  {
    change: "action.undo",
    request: "POST actions/{id}/undo",
    async show(scene) {
      const { id } = await scene.approval();
      const action = await scene.api(`approvals/${id}/deny`, {});
      const undo = { kind: "resource.restart", args: {}, class: "safe", command: "ensure shop", caution: null };
      await scene.answer(`actions/${id}`, { ...action, state: "verified", undo });
      await scene.answer(`actions/${id}/undo`, { ...action, state: "queued", open: true });
      await scene.open(`/actions/${id}`);
      return scene.button(`Undo action ${id}`);
    },
  },
  {
    change: "action.dismiss",
    request: "POST actions/{id}/dismiss",
    async show(scene) {
      const status = await scene.api("status");
      const needs = [1, 2].map((action) => ({ key: `action ${action}`, kind: "unknown-outcome", severity: "warning", title: "It may have happened", action }));
      await scene.page.route("**/api/v1/status", (route) => route.fulfill({ json: { ...status, needs } }));
      await scene.page.route("**/dismiss", (route) => route.fulfill({ json: needs.shift() }));
      await scene.open("/");
      return scene.button("Dismiss").first();
    },
  },
  {
    change: "folder.check",
    request: "POST folder-check",
    async show(scene) {
      scene.site.setRoot("data");
      await scene.open("/targets/rp");
      return scene.button("Check now");
    },
  },

  { change: "approval.approve", request: "POST approvals/{id}/approve", show: (scene) => onApproval(scene, "Approve and run") },
  { change: "approval.deny", request: "POST approvals/{id}/deny", show: (scene) => onApproval(scene, "Deny") },
  {
    name: "Review",
    async show(scene) {
      await scene.approval();
      await scene.open("/approvals");
      return scene.page.getByRole("link", { name: "Review" }).last();
    },
  },

  { change: "task.cancel", request: "POST tasks/{id}/cancel", show: (scene) => onTask(scene, "running", ["sleep", "600"], "Cancel") },
  { change: "task.retry", request: "POST tasks/{id}/retry", show: (scene) => onTask(scene, "scheduled", ["false"], "Retry now") },
  { change: "watch.restart", request: "POST watches/{id}/restart", show: (scene) => onWatch(scene, "Restart") },
  { change: "watch.restart", name: "Start", request: "POST watches/{id}/restart", show: (scene) => onWatch(scene, "Start", { isStopped: true }) },
  { change: "watch.stop", name: "Stop, which asks first", show: (scene) => onWatch(scene, "Stop") },
  { change: "watch.stop", request: "POST watches/{id}/stop", show: (scene) => confirming(scene, "Stop", onWatch(scene, "Stop")) },
  { change: "watch.remove", name: "Remove, which asks first", show: (scene) => onWatch(scene, "Remove", { isStopped: true }) },
  { change: "watch.remove", request: "DELETE watches/{id}", show: (scene) => confirming(scene, "Remove", onWatch(scene, "Remove", { isStopped: true })) },

  { change: "cluster.explain", request: "POST clusters/{id}/explain", show: (scene) => onCluster(scene, "ledger is out of balance", "Ask again") },
  { change: "cluster.draft", request: "POST clusters/{id}/draft", show: (scene) => onCluster(scene, "gate will not close for the night", "Draft a rule") },
  {
    change: "cluster.accept",
    request: "POST clusters/{id}/accept",
    show: (scene) => onCluster(scene, "pump has run dry again after only one hour", "Accept the rule", { isDrafted: true }),
  },
  { change: "cluster.noise", request: "POST clusters/{id}/noise", show: (scene) => onCluster(scene, "weather report arrived late", "Mark as noise") },
  {
    change: "pack.try",
    request: "POST explain",
    async show(scene) {
      await scene.open("/packs");
      return fill(scene, "Try it", { text: "payment 1 timed out" });
    },
  },

  { change: "chat.send", request: "POST ask", show: (scene) => inChat(scene, "Send", "What broke?") },
  { change: "chat.suggestion", request: "POST ask", show: (scene) => inChat(scene, "What needs my attention?") },
  {
    change: "chat.new",
    async show(scene) {
      await (await inChat(scene, "Send", "What broke?")).click();
      await scene.page.locator("article[aria-busy=false]").waitFor();
      return scene.button("New conversation");
    },
  },
  { name: "Close the chat", show: (scene) => inChat(scene, "Close the chat") },

  {
    change: "session.end",
    request: "DELETE sessions",
    async show(scene) {
      await scene.open("/audit");
      await scene.button("Ask").waitFor();
      return scene.button("Sign out");
    },
  },
  {
    change: "session.renew",
    request: "DELETE sessions",
    async show(scene) {
      await scene.answer("me", { ...(await scene.api("me")), read_only: true });
      await scene.open("/audit");
      return scene.button("Sign in again");
    },
  },
  {
    change: "session.token",
    request: "POST sessions",
    async show(scene) {
      await scene.open("/processes", { isSignedIn: false });
      return fill(scene, "Sign in", { secret: scene.site.read("state/token").trim() });
    },
  },
  {
    change: "session.password",
    request: "POST sessions",
    async show(scene) {
      const { name, invitation } = await scene.api("users", { name: scene.unique("ana"), role: "admin" });
      await scene.api("invitation", { password: PASSWORD }, invitation);
      await scene.open("/processes", { isSignedIn: false });
      await scene.page.getByText("I have a name and a password").click();
      return fill(scene, "Sign in with password", { name, password: PASSWORD });
    },
  },
  {
    change: "session.invitation",
    request: "POST invitation",
    async show(scene) {
      const { invitation } = await scene.api("users", { name: scene.unique("bo"), role: "admin" });
      await scene.open(`invitation=${invitation}`, { isSignedIn: false });
      await scene.button("Save and sign in").waitFor();
      return fill(scene, "Save and sign in", { password: PASSWORD, repeated: PASSWORD });
    },
  },

  { change: "setup.test", request: "POST setup/test", show: (scene) => inSetup(scene, "Test Logs", WARNING) },
  { change: "setup.trust", request: "POST setup/trust", show: (scene) => inSetup(scene, "It matches: trust this key", trial({ host_key: HOST_KEY }), "Test Logs") },
  // One press tests two sections.
  { change: "setup.save", request: "POST setup/test", times: 2, show: (scene) => inSetup(scene, "Test and save", WARNING) },
  { change: "setup.save-anyway", request: "POST setup/save", show: (scene) => inSetup(scene, "Save anyway", WARNING, "Test and save") },
];
