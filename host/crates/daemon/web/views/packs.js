import { el } from "../lib/dom.js";
import { duration, number } from "../lib/format.js";
import { hasRole } from "../lib/rights.js";
import { trialBox } from "../parts/trial.js";
import * as ui from "../parts/widgets.js";

/** @import { View } from "../lib/page.js" */
/** @import { Pack } from "../lib/shapes.js" */

/** @param {Pack} pack */
function permissions({ requests, grants }) {
  if (!requests.length) return el("p", { class: "small muted" }, "It only diagnoses.");
  /** @type {(kinds: string[], tone: string) => HTMLElement | false} */
  const badges = (kinds, tone) => kinds.length > 0 && el("span", { class: "names" }, kinds.map((kind) => ui.badge(kind, tone)));
  return ui.facts([
    ["Runs unasked", badges(grants, "good")],
    ["Has to ask", badges(requests.filter((kind) => !grants.includes(kind)), "ask")],
  ]);
}

/** @param {Pack} pack */
function packCard(pack) {
  const { name, version, file, replaces, state, shadow, faults, last_fault, shed } = pack;
  const figures = Object.entries({ Rules: number(pack.rules), Hits: number(pack.events), "Time spent": duration(pack.busy_ms), Faults: number(faults) });
  return el(
    "li",
    { key: `${name} ${file}`, class: "card pack" },
    el("header", { class: "row" }, el("h2", {}, name), el("span", { class: "muted grow" }, version), shadow && ui.badge("shadow"), ui.badge(state)),
    ui.meta(file ?? "built in", file && pack.trusted && "trusted", replaces && `replaces ${replaces}`, shed > 0 && `${number(shed)} hits shed`),
    el("dl", { class: "figures" }, figures.map(([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value)))),
    permissions(pack),
    last_fault && el("p", { key: "fault", class: "note bad small" }, `Last fault: ${last_fault}`),
  );
}

/** @returns {View<void>} */
export function packsView() {
  const trial = trialBox();
  return {
    title: "Packs",
    load: async () => {},
    render(_, { status, me }) {
      const errors = status.errors.filter(({ file }) => file);
      const kept = el("span", { class: "muted" }, "The last good version keeps running.");
      return [
        ui.heading("Packs", "The rules in force, each in a sandbox of its own."),
        errors.length > 0 && ui.panel("Errors", kept, ui.list(errors.map(ui.mistakeItem))),
        status.loading.length > 0 && el("p", { class: "note info" }, `Loading ${status.loading.join(", ")}…`),
        hasRole(me, "staff") && trial(status.targets),
        el("ul", { class: "packs" }, status.packs.map(packCard)),
      ];
    },
  };
}
