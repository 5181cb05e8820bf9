// One target: its condition, its timeline, what Picket watches it by, and its folder.

import { get } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted, fileName, number } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h } from "../lib/preact.js";
import { href, useQuery } from "../lib/route.js";
import { ConditionBadge, remarksOn } from "../parts/condition.js";
import { eventRow } from "../parts/events.js";
import { Select } from "../parts/fields.js";
import { FolderCheck } from "../parts/folder.js";
import { SPANS } from "../parts/handling.js";
import { loadHealth, Readings } from "../parts/health.js";
import { BackLink, FoldedList, Heading, Item, List, Panel } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { Badge, Meta, Prose } from "../parts/text.js";
import { TimelineChart } from "../parts/timeline.js";

/** @import { Connector, Source, Timeline } from "picket-api" */

const POLL_MS = 5000;
const USUAL_SPAN = "24h";
const EVENTS_SHOWN = 6;

/** @param {{ name: string }} props */
function Summary({ name }) {
  const { status } = useBoard();
  const judged = status.conditions.find(({ target }) => target === name);
  if (!judged) return h(Heading, { title: name });
  const { condition, reason, incident } = judged;
  const why = incident ? h("a", { href: `#/incidents/${incident.id}` }, reason) : h(Prose, { text: reason });
  return h(
    Heading,
    { title: name, about: h("span", { class: "row" }, h(ConditionBadge, { condition }), why, h(Meta, { of: remarksOn(judged, status) })) },
    h("a", { class: "button", href: href("incidents", { target: name }) }, "Incidents"),
    h("a", { class: "button", href: href("live", { target: name }) }, "Live log"),
  );
}

/** @param {{ timeline: Timeline }} props */
function Events({ timeline: { entries, cut } }) {
  const empty = h("p", { class: "muted" }, "No boot, outage or change was seen in this time.");
  const aside = cut && h("span", { class: "muted" }, `Only the latest ${number(entries.length)} are listed and drawn`);
  return h(Panel, { title: "What happened", aside, style: "compact" }, h(FoldedList, { items: entries.map((entry) => eventRow(entry)), first: EVENTS_SHOWN, empty }));
}

/** @param {Connector} connector */
function connectorRow({ name, state, error }) {
  return h(Item, { key: `connector ${name}`, lead: h(Badge, { word: state }), title: name, detail: h(Meta, { of: [error] }) });
}

/** @param {Source} source */
function logRow({ name, state, error, note, lines, gaps }) {
  const facts = [name !== fileName(name) && name, `${counted(lines, "line")} read`, gaps > 0 && `lines may have been lost ${counted(gaps, "time")}`, note, error];
  return h(Item, { key: `log ${name}`, lead: h(Badge, { word: state }), title: fileName(name), detail: h(Meta, { of: facts }) });
}

/** @param {{ name: string }} props */
function Connections({ name }) {
  const { connectors, sources, stopped } = useBoard().status;
  const isOwn = (/** @type {{ target: string }} */ { target }) => target === name;
  const items = [...connectors.filter(isOwn).map(connectorRow), ...sources.filter(isOwn).map(logRow)];
  const leftAlone = stopped.filter(isOwn).map(({ subject }) => subject);
  return h(
    Panel,
    { title: "Connectors and logs", style: "compact" },
    h(List, { items, empty: h("p", { class: "muted" }, "It has none, so Picket cannot tell how it is doing.") }),
    leftAlone.length > 0 && h("p", { class: "small muted" }, `Stopped on purpose, and left alone: ${leftAlone.join(", ")}`),
  );
}

/** @param {{ target: string, within: string }} query */
async function loadPast(query) {
  // This comes first, as it is what says that there is no such target.
  const timeline = await get("timeline", { query });
  const [history, health] = await Promise.all([get("history", { query }), loadHealth([query.target])]);
  return { timeline, history, health };
}

/** @param {{ name: string }} props */
export function TargetPage({ name }) {
  const [chosenSpan, chooseSpan] = useQuery("span");
  const query = { target: name, within: chosenSpan || USUAL_SPAN };
  const past = useLoad(() => loadPast(query), [name, chosenSpan], { everyMs: POLL_MS });
  const spans = h(Select, { label: "Time span", options: SPANS, value: query.within, onChange: chooseSpan });
  return [
    h(BackLink, { section: "", name: "Overview" }),
    h(Summary, { name }),
    whenLoaded(past, ({ timeline, history, health }) => [
      h(Panel, { title: "Timeline", aside: spans }, h(TimelineChart, { timeline, history })),
      h(
        "div",
        { class: "columns" },
        h("div", { class: "stack" }, h(Events, { timeline }), h(FolderCheck, { target: name })),
        h("div", { class: "stack" }, h(Connections, { name }), h(Readings, { name, health, title: "Readings" })),
      ),
    ]),
  ];
}
