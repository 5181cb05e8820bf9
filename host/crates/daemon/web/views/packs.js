import { useBoard } from "../lib/board.js";
import { duration, number } from "../lib/format.js";
import { hrefOf } from "../lib/names.js";
import { h } from "../lib/preact.js";
import { hasRole, hasRoleEverywhere } from "../lib/rights.js";
import { PacksFolder } from "../packs/folder.js";
import { Heading, List, Panel } from "../parts/layout.js";
import { mistakeRow } from "../parts/rows.js";
import { Badge, Facts, Meta } from "../parts/text.js";
import { Trial } from "../parts/trial.js";

/** @import { Pack } from "picket-api" */

/** @param {{ pack: Pack }} props */
function Permissions({ pack: { requests, grants } }) {
  if (!requests.length) return h("p", { class: "small muted" }, "It only diagnoses.");
  const badges = (/** @type {string[]} */ kinds, /** @type {string} */ tone) =>
    kinds.length > 0 && h("span", { class: "names" }, kinds.map((word) => h(Badge, { word, tone })));
  return h(Facts, {
    of: [
      ["Runs unasked", badges(grants, "good")],
      ["Has to ask", badges(requests.filter((kind) => !grants.includes(kind)), "ask")],
    ],
  });
}

/** @param {{ pack: Pack, isAdmin: boolean }} props */
function PackCard({ pack, isAdmin }) {
  const { name, version, file, replaces, state, shadow, faults, last_fault, shed } = pack;
  const figures = Object.entries({ Rules: number(pack.rules), Hits: number(pack.events), "Time spent": duration(pack.busy_ms), Faults: number(faults) });
  return h(
    "li",
    { class: "card pack" },
    h("header", { class: "row" }, h("h2", {}, name), h("span", { class: "muted grow" }, version), shadow && h(Badge, { word: "shadow" }), h(Badge, { word: state })),
    h(Meta, { of: [file ?? "built in", file && pack.trusted && "trusted", replaces && `replaces ${replaces}`, shed > 0 && `${number(shed)} hits shed`] }),
    h("dl", { class: "figures" }, figures.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value)))),
    h(Permissions, { pack }),
    last_fault && h("p", { class: "note bad small" }, `Last fault: ${last_fault}`),
    isAdmin && h("div", { class: "row ways" }, h("a", { href: hrefOf("settings", `pack:${name}`) }, "Rules and settings"), h("a", { href: hrefOf("packs", name) }, "Grants and probes")),
  );
}

export function Packs() {
  const { status, me } = useBoard();
  const isAdmin = hasRoleEverywhere(me, "admin");
  const errors = status.errors.filter(({ file }) => file);
  const kept = h("span", { class: "muted" }, "If an earlier version loaded, it keeps running.");
  return [
    h(Heading, { title: "Packs", about: "The rules in force, each in a sandbox of its own." }),
    errors.length > 0 && h(Panel, { title: "Errors", aside: kept }, h(List, { items: errors.map(mistakeRow) })),
    status.loading.length > 0 && h("p", { class: "note info" }, `Loading ${status.loading.join(", ")}…`),
    hasRole(me, "staff") && h(Trial),
    isAdmin && h(PacksFolder),
    h("ul", { class: "packs" }, status.packs.map((pack) => h(PackCard, { key: `${pack.name} ${pack.file}`, pack, isAdmin }))),
  ];
}
