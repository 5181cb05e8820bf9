// An invitation's link, which is shown only once.

import { moment } from "../lib/format.js";
import { h, useRef, useState } from "../lib/preact.js";
import { Dialog } from "../parts/dialog.js";
import { TextField } from "../parts/fields.js";
import { Prose } from "../parts/text.js";

/** @import { Invitation } from "picket-api" */

const NO_ADDRESS = "The config has no `public_url`, so this link has the address that you are using. It works only for someone who can reach that.";

/** @param {{ invitation: Invitation, onClose: () => void }} props */
export function InvitationDialog({ invitation: { name, link, invitation, invited_until }, onClose }) {
  const address = link ?? new URL(`#invitation=${invitation}`, location.href).href;
  const [word, setWord] = useState("");
  const body = useRef(/** @type {HTMLDivElement | null} */ (null));
  async function copy() {
    try {
      await navigator.clipboard.writeText(address);
      setWord("Copied.");
    } catch {
      body.current?.querySelector("textarea")?.select();
      setWord("This browser will not copy it. It is selected, so that you can.");
    }
  }
  const footer = [
    h("span", { class: "grow", role: "status" }, word),
    h("button", { type: "button", onClick: onClose }, "Done"),
    h("button", { type: "button", class: "default primary", onClick: copy }, "Copy the link"),
  ];
  const hint = `It works once${invited_until ? `, until ${moment(invited_until)}` : ""}. It is not shown again.`;
  return h(
    Dialog,
    { title: `Send this link to ${name}`, footer, style: "invitation", onClose },
    h(
      "div",
      { ref: body, class: "stack" },
      h("p", {}, "Whoever opens it chooses the password, so send it privately."),
      h(TextField, { name: "link", label: "Invitation link", hint, rows: 4, value: address, onChange: () => {}, input: { readOnly: true } }),
      !link && h("p", { class: "note warn" }, h(Prose, { text: NO_ADDRESS })),
    ),
  );
}
