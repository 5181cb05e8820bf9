// The dashboard's copy of Preact, made from the package that package.json pins.

import fs from "node:fs";

const VENDOR = "host/crates/daemon/web/vendor";

const packaged = (path) => fs.readFileSync(new URL(`../../../node_modules/preact/${path}`, import.meta.url), "utf8");

function vendored(path) {
  const { version } = JSON.parse(packaged("package.json"));
  const header = `// Preact ${version}, under the licence in preact-LICENSE.txt. \`npm run generate\` writes this file.\n// @ts-nocheck\n`;
  // A browser finds a package by name only through an inline script, which the page's policy forbids.
  const code = packaged(path).replace('from"preact"', 'from"./preact.js"');
  return header + code.replace(/^\/\/# sourceMappingURL=.*\n?/m, "");
}

/** Each file's text, by its path in the repository. */
export function preactFiles() {
  return {
    [`${VENDOR}/preact.js`]: vendored("dist/preact.mjs"),
    [`${VENDOR}/preact-hooks.js`]: vendored("hooks/dist/hooks.mjs"),
    [`${VENDOR}/preact-LICENSE.txt`]: packaged("LICENSE"),
  };
}
