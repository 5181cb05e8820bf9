// The API's types, made from what the daemon says of itself. They are kept here, as all of `web` is served.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import openapiTS, { astToString } from "openapi-typescript";

import { eventually } from "../support/eventually.js";
import { PICKET } from "../support/picket.js";

const HEADER = "// `npm run generate` writes this file from the daemon's OpenAPI document.\n\n";

/** The document of a daemon with this config. Without one, it serves the routes of the setup screen. */
async function describe(config) {
  const home = fs.mkdtempSync(join(tmpdir(), "picket-"));
  if (config !== undefined) {
    fs.mkdirSync(join(home, ".config/picket"), { recursive: true });
    fs.writeFileSync(join(home, ".config/picket/config.toml"), config);
  }
  // With a cache of its own, it would first compile every built-in pack.
  const env = { HOME: home, XDG_CACHE_HOME: process.env.XDG_CACHE_HOME };
  const daemon = spawn(PICKET, ["run", "--listen", "127.0.0.1:0"], { env, stdio: "ignore" });
  const state = (name) => fs.readFileSync(join(home, ".local/share/picket", name), "utf8").trim();
  async function ask() {
    const headers = { authorization: `Bearer ${state("token")}` };
    const response = await fetch(`http://${state("address")}/api/v1/openapi.json`, { headers });
    return response.ok && response.json();
  }
  try {
    return await eventually("the daemon describes its API", () => ask().catch(() => false));
  } finally {
    if (daemon.kill()) await once(daemon, "exit");
    fs.rmSync(home, { recursive: true, maxRetries: 5 });
  }
}

/** The file's text, by its path in the repository. */
export async function typeFiles() {
  const [daemon, setup] = await Promise.all([describe(""), describe()]);
  const schemas = { ...setup.components.schemas, ...daemon.components.schemas };
  const document = { ...daemon, paths: { ...setup.paths, ...daemon.paths }, components: { schemas } };
  // A key that has a default may be left out of a request.
  const types = await openapiTS(document, { alphabetize: true, defaultNonNullable: false, rootTypes: true, rootTypesNoSchemaPrefix: true });
  return { "tests/js/generated/api.d.ts": HEADER + astToString(types) };
}
