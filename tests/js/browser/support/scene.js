// What a row of the tables in `rows` is given, to bring a page into the state that it tests.

import assert from "node:assert/strict";

import { eventually } from "../../support/eventually.js";
import { button } from "./dashboard.js";
import { firstRun } from "./setup.js";

export class Scene {
  #test;
  #setup;
  #count = 0;

  constructor(test, site, page) {
    this.#test = test;
    this.site = site;
    this.page = page;
  }

  /** A name that nothing on this daemon has had. */
  unique(word) {
    return `${word}${++this.#count}`;
  }

  /** Asks the daemon as the operator. With a body, it posts. */
  async api(route, body, token = this.site.read("state/token").trim()) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(`${this.site.url}api/v1/${route}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
    assert.ok(response.ok, `${route}: ${response.ok || (await response.text())}`);
    return response.json();
  }

  /** Shows a view afresh. A new session clears the page, much sooner than loading it again would. */
  async open(path, { isSignedIn = true } = {}) {
    const { page, site } = this;
    const { token } = isSignedIn ? await this.api("sessions", {}) : {};
    if (!page.url().startsWith(site.url)) await page.goto(site.url);
    await page.evaluate(
      ([path, token]) => {
        localStorage.clear();
        if (token) localStorage.setItem("picket.session", token);
        history.pushState(null, "", `#${path}`);
        for (const type of ["hashchange", "storage"]) dispatchEvent(new Event(type));
      },
      [path, token],
    );
  }

  /** Shows the setup screen of a second daemon, which has no config. */
  async openSetup() {
    const isFirst = !this.#setup;
    this.#setup ??= await firstRun(this.#test);
    await this.page.goto(isFirst ? this.#setup.link : `${this.#setup.site}setup/`);
  }

  button(name) {
    return button(this.page, name);
  }

  /** Gives the page this answer in place of the daemon's. */
  answer(route, json, status = 200) {
    return this.page.route(`**/api/v1/${route}`, (request) => request.fulfill({ status, json }));
  }

  async incident(order = this.unique("no")) {
    this.site.log(`payment ${order} timed out`);
    return this.#find("incidents", ({ fields }) => fields.order === order);
  }

  /** Lines are clustered by their first words, so each call needs others. */
  cluster(words) {
    this.site.log(`error: ${words}`, "a quiet line");
    return this.#find("clusters", ({ examples }) => examples[0].includes(words.split(" ")[0]));
  }

  approval(args = { path: this.site.path(this.unique("old")) }, kind = "file.delete") {
    return this.api("actions", { target: "rp", kind, args });
  }

  async watch(...argv) {
    const id = this.unique("dev");
    await this.api("watches", { id, argv: argv.length ? argv : ["sleep", "600"], cwd: this.site.folder });
    return this.#find("watches", (watch) => watch.id === id && watch.state !== "pending");
  }

  async task(state, request) {
    const { id } = await this.api("tasks", { cwd: this.site.folder, ...request });
    return this.#find("tasks", (task) => task.id === id && task.state === state);
  }

  #find(list, fits) {
    return eventually(`it is among the ${list}`, async () => (await this.api(list))[list].find(fits));
  }
}
