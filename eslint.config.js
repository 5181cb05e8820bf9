import js from "@eslint/js";
import globals from "globals";

/** Every way of turning a string into markup. */
const MARKUP = `/^(${[
  "innerHTML",
  "dangerouslySetInnerHTML",
  "outerHTML",
  "insertAdjacentHTML",
  "srcdoc",
  "DOMParser",
  "createContextualFragment",
  "setHTML(Unsafe)?",
  "parseHTML(Unsafe)?",
  "execCommand",
  "trustedTypes",
].join("|")})$/`;
const message = "Text reaches the page only as text: use `h` from lib/preact.js.";

export default [
  { ignores: ["target/", "host/crates/daemon/web/vendor/"] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  { ignores: ["host/crates/daemon/web/**"], languageOptions: { globals: globals.nodeBuiltin } },
  // Browser tests send some of their functions to the page.
  { files: ["host/crates/daemon/web/**/*.js", "tests/js/browser/**/*.js"], languageOptions: { globals: globals.browser } },
  {
    files: ["host/crates/daemon/web/**/*.js"],
    linterOptions: { noInlineConfig: true },
    rules: {
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-script-url": "error",
      "no-restricted-syntax": [
        "error",
        { selector: `Identifier[name=${MARKUP}]`, message },
        { selector: `Literal[value=${MARKUP}]`, message },
        { selector: `TemplateElement[value.cooked=${MARKUP}]`, message },
        { selector: "MemberExpression[property.name=/^write(ln)?$/]", message },
        { selector: "MemberExpression[property.value=/^write(ln)?$/]", message },
      ],
    },
  },
];
