// `npm run generate` runs this.

import fs from "node:fs";

import { preactFiles } from "./preact.js";
import { typeFiles } from "./types.js";

for (const [path, text] of Object.entries({ ...preactFiles(), ...(await typeFiles()) })) {
  fs.writeFileSync(new URL(`../../../${path}`, import.meta.url), text);
}
