// All that can be changed in the config, each with the way to its form.

import { get } from "../lib/api.js";
import { sentence } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { hrefOf } from "../lib/names.js";
import { h } from "../lib/preact.js";
import { Entry } from "../parts/entry.js";
import { FoldedList, Heading, List, Panel } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { Badge, Meta, Prose, When } from "../parts/text.js";

/** @import { Edit, Settings as Config, SettingsItem } from "picket-api" */
/** @import { Children } from "../lib/preact.js" */

const EDITS_SHOWN = 5;

/**
 * @param {SettingsItem} item
 * @param {Children} [end]
 */
function itemRow({ name, form, summary }, end) {
  return h(Entry, { key: form, to: hrefOf("settings", form), title: name, detail: h(Meta, { of: [summary] }), end });
}

/** @param {Edit} edit */
function editRow({ time, actor, summary }, /** @type {number} */ key) {
  return h(Entry, { key, title: h(Prose, { text: `${actor} ${summary}` }), detail: h(Meta, { of: [h(When, { time })] }) });
}

/** @param {{ config: Config }} props */
function Panels({ config: { path, read_only, targets, channels, model, packs, dry_run, edits } }) {
  /** @type {(form: string, label: string) => Children} */
  const way = (form, label) => !read_only && h("a", { class: "button", href: hrefOf("settings", form) }, label);
  const muted = (/** @type {string} */ text) => h("p", { class: "muted" }, text);
  const targetRows = targets.map((target) => itemRow(target, dry_run.includes(target.name) && h(Badge, { word: "dry run", tone: "warn" })));
  const dryRun = dry_run.length
    ? `On ${new Intl.ListFormat("en").format(dry_run)}, Picket only records what it would do.`
    : "No target is in a dry run. Picket mends what is safe to mend, and asks before anything else.";
  const main = [
    h(Panel, { title: "Targets", aside: way("target", "Add a target") }, h(List, { items: targetRows, empty: muted("Picket watches no server yet.") })),
    h(Panel, { title: "Dry run", aside: way("dry-run", dry_run.length ? "Leave dry run" : "Start a dry run") }, muted(dryRun)),
    h(
      Panel,
      { title: "Channels", aside: way("channel", "Add a channel") },
      h(List, { items: channels.map((channel) => itemRow(channel)), empty: muted("Nobody is told of incidents. Add Discord, e-mail or another channel.") }),
    ),
    h(
      Panel,
      { title: "Model", aside: !model && way("model", "Add a model") },
      h(List, { items: model ? [itemRow(model)] : [], empty: muted("A model answers your questions, and looks at unknown failures. Rules work without one.") }),
    ),
    h(Panel, { title: "Latest changes" }, h(FoldedList, { items: edits.map(editRow), first: EDITS_SHOWN, empty: muted("Nothing has been changed from here yet.") })),
  ];
  const rules = h(Panel, { title: "Rules" }, muted("Switch a pack's rules and change its settings, for all targets or for one."), h(List, { items: packs.map((pack) => itemRow(pack)) }));
  return [
    read_only && h("p", { class: "note warn" }, h(Prose, { text: `Nothing can be saved. ${sentence(read_only)}` })),
    h("div", { class: "columns" }, h("div", { class: "stack" }, main), h("div", { class: "stack" }, rules)),
    h("p", { class: "muted small" }, "These are kept in ", h("code", {}, path), ", which you can also edit by hand."),
  ];
}

export function Settings() {
  const load = useLoad(() => get("settings"), []);
  return [h(Heading, { title: "Settings", about: "Each change is tested before it is saved, and needs no restart." }), whenLoaded(load, (config) => h(Panels, { config }))];
}
