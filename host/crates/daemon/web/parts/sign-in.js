import { el } from "../lib/dom.js";
import { brand } from "./shell.js";
import { prose } from "./widgets.js";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/**
 * @param {string} problem
 * @param {(secret: string) => unknown} enter
 */
export function signInForm(problem, enter) {
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  function onsubmit(event) {
    event.preventDefault();
    const typed = String(new FormData(event.target).get("secret")).trim();
    // Through a tunnel the link has the wrong address, but its ticket is good.
    enter(typed.replace(/^.*#ticket=/, ""));
  }
  const input = { name: "secret", type: "password", required: true, autocomplete: "off", pattern: "\\s*[!-~]+\\s*" };
  const form = el(
    "form",
    { class: "card stack", onsubmit },
    el("h1", {}, "Sign in"),
    el("p", { class: "muted" }, "Run this where the daemon runs, and open the link that it prints."),
    el("pre", {}, LOOPBACK.test(location.hostname) ? "picket dashboard" : "picket dashboard --public"),
    el(
      "label",
      { class: "field" },
      "Or paste the link, or your token",
      el("input", { ...input, "aria-invalid": String(Boolean(problem)) }),
      el("small", {}, prose("The token is in the file `token`, in Picket's state folder.")),
    ),
    problem && el("p", { key: "problem", class: "note bad", role: "alert" }, problem),
    el("button", { class: "primary" }, "Sign in"),
  );
  return el("main", { class: "gate" }, brand(), form);
}
