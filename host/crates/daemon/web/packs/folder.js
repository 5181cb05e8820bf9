// The packs folder: where it is, the files in it, and the way to start another.

import { get, post } from "../lib/api.js";
import { useLoad } from "../lib/load.js";
import { hrefOf } from "../lib/names.js";
import { h, useState } from "../lib/preact.js";
import { actionButton } from "../parts/actions.js";
import { Entry } from "../parts/entry.js";
import { TextField } from "../parts/fields.js";
import { List, Panel } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { Badge, Meta } from "../parts/text.js";
import { useDrafts } from "./drafts.js";

/** @import { Packs } from "picket-api" */

function NewPack() {
  const [name, setName] = useState("");
  /** @param {Event} event */
  function onSubmit(event) {
    event.preventDefault();
    location.hash = hrefOf("pack-files", `${name.trim().replace(/\.toml$/, "")}.toml`);
  }
  const field = h(TextField, { name: "pack", label: "A new pack's name", value: name, onChange: setName, input: { required: true, placeholder: "my-server" } });
  return h("form", { class: "row new-pack", onSubmit }, field, h("button", {}, "Start a pack"));
}

/** @param {{ packs: Packs }} props */
function Files({ packs: { folder, files } }) {
  const { byFile } = useDrafts();
  const draftBadge = h(Badge, { word: "unsaved draft", tone: "warn" });
  const saved = files.map(({ file, pack, readable, read_only, error }) =>
    h(Entry, {
      key: file,
      to: readable ? hrefOf("pack-files", file) : undefined,
      title: file,
      detail: h(Meta, { of: [pack && `the pack ${pack}`, read_only && "read-only here"] }),
      end: byFile.has(file) ? draftBadge : error && h(Badge, { word: "does not load", tone: "bad" }),
    }),
  );
  const unsaved = [...byFile.keys()].filter((name) => !files.some(({ file }) => file === name));
  const begun = unsaved.map((file) => h(Entry, { key: file, to: hrefOf("pack-files", file), title: file, end: h(Badge, { word: "unsaved draft", tone: "warn" }) }));
  const create = actionButton({ change: "packs.folder", label: "Create the folder", run: () => post("packs-folder"), report: () => ({ text: `Created ${folder.path}.` }) });
  const where = ["Picket loads each pack in ", h("code", {}, folder.path), folder.exists ? "." : ", which does not exist yet."];
  return [h("p", { class: "row" }, h("span", { class: "muted advice" }, where), !folder.exists && create), h(List, { items: [...saved, ...begun] }), h(NewPack)];
}

export function PacksFolder() {
  const load = useLoad(() => get("packs"), []);
  return h(Panel, { title: "Your own packs" }, whenLoaded(load, (packs) => h(Files, { packs })));
}
