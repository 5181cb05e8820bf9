// Signs in, and then shows the form. A session that ends leaves the form as it is.

import { get, messageOf } from "../lib/api.js";
import { entrance, openTicket, takeSecret } from "../lib/entrance.js";
import { useLeavingWarning } from "../lib/leaving.js";
import { h, useLayoutEffect, useMemo, useState } from "../lib/preact.js";
import { session } from "../lib/session.js";
import { useStore } from "../lib/store.js";
import { ChangeButton } from "../parts/buttons.js";
import { Failed, Loading } from "../parts/loaded.js";
import { mount } from "../parts/mount.js";
import { Problem, Prose } from "../parts/text.js";
import { Card } from "./card.js";
import { Flow } from "./flow.js";

/** @import { SetupForm } from "picket-api" */

const HOW = "Run `picket dashboard` as the user that runs Picket, and open the link that it prints";

/** @param {{ form: SetupForm }} props */
function Form({ form: { path, sections } }) {
  const flow = useMemo(() => new Flow(sections), [sections]);
  const { word, isBusy } = useStore(flow);
  useLeavingWarning(() => flow.hasUnsavedAnswers);
  return [
    h("p", { class: "muted" }, "Your answers go into ", h("code", {}, path), ", which only you can read. You can edit it at any time."),
    sections.filter(({ when }) => flow.answers.meet(when)).map((section) => h(Card, { key: section.id, section, flow })),
    h(
      "div",
      { class: "card row save-bar" },
      h("p", { role: "status", class: word.isAlarm ? "toned bad" : "" }, h(Prose, { text: word.text })),
      word.canSaveAnyway && h(ChangeButton, { key: "anyway", change: "setup.save-anyway", onPress: () => flow.saveAnyway() }, "Save anyway"),
      h(ChangeButton, { key: "save", change: "setup.save", style: "primary", isBusy, onPress: () => flow.testAndSave() }, "Test and save"),
    ),
  ];
}

/** @param {{ hasForm: boolean }} props */
function SignInFirst({ hasForm }) {
  const { problem } = useStore(entrance);
  const text = hasForm ? `${HOW} in another tab. What you typed stays here.` : `${HOW}.`;
  return h("div", { class: "card stack tight", role: "alert" }, h("h2", {}, "Sign in first"), h(Problem, { text: problem }), h("p", {}, h(Prose, { text })));
}

function Setup() {
  const { token } = useStore(session);
  const { isOpeningLink } = useStore(entrance);
  const [{ form, error }, setLoad] = useState(/** @type {{ form?: SetupForm, error?: string }} */ ({}));
  // The questions are asked for only until they are here, since their route goes once there is a config.
  useLayoutEffect(() => {
    if (token === null || isOpeningLink || form) return;
    get("setup").then(
      (fresh) => setLoad((load) => ({ form: load.form ?? fresh })),
      (failure) => setLoad((load) => ({ ...load, error: messageOf(failure) })),
    );
  }, [token, isOpeningLink]);
  const isSignedOut = token === null && !isOpeningLink;
  return [isSignedOut && h(SignInFirst, { hasForm: Boolean(form) }), form ? h(Form, { form }) : !isSignedOut && (error ? h(Failed, { why: error }) : h(Loading))];
}

const ticket = takeSecret("ticket");
if (ticket !== null) openTicket(ticket);
mount(Setup);
