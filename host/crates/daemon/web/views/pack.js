// What one pack may do and look at, and the way to take that away.

import { get, post } from "../lib/api.js";
import { counted, duration, sentence } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { hrefOf } from "../lib/names.js";
import { h } from "../lib/preact.js";
import { actionButton } from "../parts/actions.js";
import { Entry } from "../parts/entry.js";
import { BackLink, FoldedList, Heading, List, Panel } from "../parts/layout.js";
import { Literal } from "../parts/literal.js";
import { Failed, whenLoaded } from "../parts/loaded.js";
import { Badge, Meta, Prose, When } from "../parts/text.js";

/** @import { PackReview, ProbeUse } from "picket-api" */

const USES_SHOWN = 5;

/** @param {string} text */
function muted(text) {
  return h("p", { class: "muted" }, h(Prose, { text }));
}

/**
 * @param {PackReview} pack
 * @param {string} right
 * @param {string} what The right, in words.
 */
function revokeButton({ name, file, revocable }, right, what) {
  if (!file || !revocable.includes(right)) return null;
  return actionButton({
    change: "pack.revoke",
    label: "Revoke",
    style: "danger",
    confirm: { title: `Revoke ${what}?`, text: `The pack ${name} loses it at once. It can be given back only in the config's file.` },
    run: () => post("packs/{id}/revoke", { path: { id: file }, body: { right } }),
    report: ({ running, problem }) => (running ? { text: `Revoked ${what}.` } : { tone: "warn", text: `The config no longer grants ${what}, but that is not in force: ${problem}` }),
  });
}

/** @param {ProbeUse} use */
function probeUseRow({ probe, subject, target, outcome, count, last, why }, /** @type {number} */ key) {
  const detail = h(Meta, { of: [probe, target, outcome, why, counted(count, "time"), h(When, { time: last })] });
  return h(Entry, { key, title: h(Literal, { text: subject || probe }), detail });
}

/** @param {{ pack: PackReview, isReadable: boolean }} props */
function Review({ pack, isReadable }) {
  const { name, version, description, file, form, enabled, shadow, installed, trusted, replaces, actions, probes, probe_uses, revocable, how_to_grant, how_to_revoke } = pack;
  const actionRows = actions.map(({ kind, granted, class: risk }) =>
    h(Entry, {
      key: kind,
      title: h(Literal, { text: kind }),
      detail: h(Meta, { of: [risk ?? "no target has this action"] }),
      end: [h(Badge, granted ? { word: "runs unasked", tone: "good" } : { word: "has to ask", tone: "ask" }), revokeButton(pack, kind, kind)],
    }),
  );
  const probeRows = probes.map(({ name: probe, description: purpose, does, every_ms, granted }) =>
    h(Entry, {
      key: probe,
      title: probe,
      detail: [h("span", { class: "mono" }, h(Literal, { text: does })), h(Meta, { of: [purpose, every_ms !== null && `every ${duration(every_ms)}`] })],
      end: [h(Badge, granted ? { word: "granted", tone: "good" } : { word: "not granted", tone: "idle" }), revokeButton(pack, `probe:${probe}`, `the probe ${probe}`)],
    }),
  );
  const shown = [...actions.map(({ kind }) => kind), ...probes.map((probe) => `probe:${probe.name}`)];
  const otherRows = revocable.filter((right) => !shown.includes(right)).map((right) => {
    const detail = h(Meta, { of: [right === "trust" ? "The config trusts it as it does a built-in pack." : "The pack does not ask for this now."] });
    return h(Entry, { key: right, title: h(Literal, { text: right }), detail, end: revokeButton(pack, right, right) });
  });
  const about = h(Meta, { of: [`version ${version}`, file ?? "built in", installed && "installed", file && trusted && "trusted", replaces && `replaces ${replaces}`, shadow && "in shadow mode", !enabled && "switched off"] });
  const ways = [...how_to_grant, ...(how_to_revoke ? [`To revoke what was granted when it was installed: ${how_to_revoke}`] : [])];
  return [
    h(
      Heading,
      { title: name, about },
      file && isReadable && h("a", { class: "button", href: hrefOf("pack-files", file) }, "Open its text"),
      h("a", { class: "button", href: hrefOf("settings", form) }, "Rules and settings"),
    ),
    description && h("p", {}, description),
    h(Panel, { title: "What it may do" }, h(List, { items: actionRows, empty: muted("It only diagnoses.") })),
    h(Panel, { title: "What it may look at" }, h(List, { items: probeRows, empty: muted("It has no probes.") })),
    otherRows.length > 0 && h(Panel, { title: "Its other grants" }, h(List, { items: otherRows })),
    probes.length > 0 && h(Panel, { title: "What it has looked at" }, h(FoldedList, { items: probe_uses.map(probeUseRow), first: USES_SHOWN, empty: muted("No use of a probe is recorded.") })),
    ways.length > 0 && h(Panel, { title: "Only in a terminal" }, ways.map((way) => muted(sentence(way)))),
  ];
}

/** @param {{ name: string }} props */
export function PackPage({ name }) {
  const load = useLoad(() => get("packs"), []);
  const review = whenLoaded(load, ({ packs, files }) => {
    const pack = packs.find((other) => other.name === name);
    if (!pack) return h(Failed, { why: `There is no pack \`${name}\`` });
    return h(Review, { pack, isReadable: files.some(({ file, readable }) => readable && file === pack.file) });
  });
  return h("div", { class: "narrow" }, h(BackLink, { section: "packs", name: "Packs" }), review);
}
