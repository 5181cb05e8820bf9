import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

import { eventually } from "./eventually.js";

export const PICKET = process.env.PICKET;
assert.ok(PICKET, "set PICKET to the binary's absolute path");

/** The real daemon, in a scratch folder that has a copy of the dev server in `app`. */
export class Picket {
  folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "picket-")));
  config = this.path("picket.toml");
  #daemon;
  #said = "";

  constructor(test, config = "") {
    fs.cpSync(new URL("../fixtures/app", import.meta.url), this.path("app"), { recursive: true });
    this.configure(config);
    test.after(async () => {
      await this.stop();
      if (!test.passed) test.diagnostic(`the daemon ended with:\n${this.#said.slice(-2000)}`);
      fs.rmSync(this.folder, { recursive: true, maxRetries: 5 });
    });
  }

  path(name) {
    return join(this.folder, name);
  }

  /** Empty if the file is not there. */
  read(name) {
    return fs.existsSync(this.path(name)) ? fs.readFileSync(this.path(name), "utf8") : "";
  }

  configure(config) {
    fs.writeFileSync(this.config, `state_dir = "state"\nlisten = "127.0.0.1:0"\n${config}`);
  }

  async start(env = {}) {
    const options = { env: { ...process.env, ...env }, stdio: ["ignore", "ignore", "pipe"] };
    this.#daemon = spawn(PICKET, ["run", "--config", this.config], options);
    this.#daemon.stderr.on("data", (chunk) => (this.#said += chunk));
    await eventually("the daemon is ready", () => {
      assert.equal(this.#daemon.exitCode, null, this.#said);
      return this.ask("status").catch(() => false);
    });
    return this;
  }

  async stop() {
    if (this.#daemon?.kill()) await once(this.#daemon, "exit");
  }

  /** Freezes the daemon while `work` runs. Its connections stay open. */
  async whileHung(work) {
    this.#daemon.kill("SIGSTOP");
    await work().finally(() => this.#daemon.kill("SIGCONT"));
  }

  /** Runs a command as the operator, and gives the objects that it prints. */
  async ask(...args) {
    const { stdout } = await promisify(execFile)(PICKET, [...args, "--json", "--config", this.config]);
    return stdout.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  }

  awaitTask(state, seconds) {
    const find = async () => (await this.ask("task", "list")).find((task) => task.state === state);
    return eventually(`a task is ${state}`, find, seconds);
  }
}
