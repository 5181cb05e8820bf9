import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { preactFiles } from "./preact.js";
import { typeFiles } from "./types.js";

function assertFresh(files) {
  for (const [path, text] of Object.entries(files)) {
    const kept = fs.readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");
    assert.ok(kept === text, `${path} is stale; run \`npm run generate\``);
  }
}

test("the dashboard's Preact is the one that package.json pins", () => assertFresh(preactFiles()));

test("the API's types are those of this daemon", async () => assertFresh(await typeFiles()));
