// The check of a target's folder, which a person can ask for.

import { get, post } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted, number, sentence } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h } from "../lib/preact.js";
import { hasRole } from "../lib/rights.js";
import { actionButton } from "./actions.js";
import { fileOf, SourceLines } from "./evidence.js";
import { FoldedList, Item, Panel } from "./layout.js";
import { whenLoaded } from "./loaded.js";
import { Badge, Meta, Prose, When } from "./text.js";

/** @import { Finding, FolderReport } from "picket-api" */

const FAULTS_SHOWN = 5;
const NO_ROOT = "Give this target the folder that has `server.cfg`, and Picket can find faults in it before you restart. An admin can do that in Settings.";

/** @type {(finding: Finding, key: number) => import("../lib/preact.js").Children} */
function faultRow({ severity, summary, cause, advice, evidence }, key) {
  const lines = evidence.map((quote) => ({ ...quote, file: fileOf(quote) ?? quote.source }));
  return h(Item, { key, lead: h(Badge, { word: severity }), title: summary, detail: [h(Meta, { of: [advice ?? cause] }), h(SourceLines, { lines })] });
}

/** @param {{ report: FolderReport }} props */
function Report({ report: { began, findings, count, gaps } }) {
  const isClean = !count && !gaps.length;
  const verdict = isClean ? "No faults were found." : count ? `${counted(count, "fault")} found.` : "The check is not complete.";
  const rest = count > findings.length && ` The worst ${number(findings.length)} are listed.`;
  return [
    h("p", { class: isClean ? "note good" : "" }, h("strong", {}, verdict), rest, " Checked ", h(When, { time: began }), "."),
    gaps.map((gap) => h("p", { class: "note warn" }, h(Prose, { text: sentence(gap) }))),
    h(FoldedList, { items: findings.map(faultRow), first: FAULTS_SHOWN }),
  ];
}

/** @param {{ target: string }} props */
export function FolderCheck({ target }) {
  const { me } = useBoard();
  const check = useLoad(() => get("folder-check", { query: { target } }), [target]);
  const run = () => post("folder-check", { body: { target } });
  const aside = check.data?.running
    ? h("span", { class: "muted", role: "status" }, "Checking…")
    : check.data?.root && hasRole(me, "staff") && actionButton({ change: "folder.check", label: "Check now", run });
  const unasked = h("p", {}, "Nobody has asked for a full check yet. What Picket finds by itself at a boot is among the incidents.");
  return h(
    Panel,
    { title: "Folder check", aside },
    whenLoaded(check, ({ root, latest }) =>
      root ? [h("p", { class: "mono muted" }, root), latest ? h(Report, { report: latest }) : unasked] : h("p", { class: "muted" }, h(Prose, { text: NO_ROOT })),
    ),
  );
}
