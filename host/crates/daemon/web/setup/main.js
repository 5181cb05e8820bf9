// Signs in, and then shows the form. A session that ends leaves the form as it is.

import { get, isSignedIn, messageOf, session, signIn, takeSecret } from "../lib/api.js";
import { el, patch } from "../lib/dom.js";
import { Form } from "./form.js";
import { sentence } from "./outcome.js";

const notice = /** @type {Element} */ (document.getElementById("notice"));
const place = /** @type {Element} */ (document.getElementById("form"));
const HOW = "run `picket dashboard` as the user that runs Picket, and open the link that it prints";

/** @type {Form | undefined} */
let form;

/** @param {string} why */
function askToSignIn(why) {
  const where = form ? " in another tab; what you typed stays here" : "";
  patch(notice, el("div", { class: "card stack tight" }, el("h2", {}, why), el("p", {}, sentence(HOW + where))));
}

async function show() {
  if (!isSignedIn()) return askToSignIn("Sign in first");
  patch(notice);
  try {
    const questions = await get("setup");
    form ??= new Form(place, questions);
  } catch (error) {
    if (isSignedIn()) patch(notice, el("p", { class: "note bad" }, sentence(messageOf(error))));
  }
}

addEventListener("beforeunload", (event) => {
  if (form?.hasUnsavedAnswers) event.preventDefault();
});

const ticket = takeSecret("ticket");
const isSpent = ticket !== null && (await signIn(ticket).then(() => false, () => true));
session.addEventListener("change", show);
if (isSpent && !isSignedIn()) askToSignIn("That link has been used, or is too old");
else await show();
