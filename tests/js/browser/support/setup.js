import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

import { eventually } from "../../support/eventually.js";
import { PICKET } from "../../support/picket.js";

/** Runs Picket for a user with an empty home. */
export async function firstRun(t) {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "picket-")));
  const env = { ...process.env, HOME: home };
  const daemon = spawn(PICKET, ["run", "-v", "--listen", "127.0.0.1:0"], { env, stdio: ["ignore", "ignore", "pipe"] });
  const run = { home, said: "", config: join(home, ".config/picket/config.toml") };
  daemon.stderr.on("data", (chunk) => (run.said += chunk));
  t.after(async () => {
    if (daemon.kill()) await once(daemon, "exit");
    fs.rmSync(home, { recursive: true, maxRetries: 5 });
  });
  run.picket = async (...args) => (await promisify(execFile)(PICKET, args, { env })).stdout.trim();
  await eventually("setup is served", () => run.said.includes("picket dashboard"));
  run.link = await run.picket("dashboard");
  run.site = new URL("/", run.link).href;
  return run;
}
