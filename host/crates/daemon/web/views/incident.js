// One incident's story: what happened, why, what to do, and what was done.

import { get } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted, duration, moment, number, shortMoment } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h, useContext } from "../lib/preact.js";
import { hasRole, hasRoleEverywhere } from "../lib/rights.js";
import { href, useQuery } from "../lib/route.js";
import { Histogram } from "../parts/charts.js";
import { SuggestQuestion } from "../parts/chat.js";
import { eventRow } from "../parts/events.js";
import { fileOf, Quoted, SourceLines } from "../parts/evidence.js";
import { Select } from "../parts/fields.js";
import { Handling, SPANS } from "../parts/handling.js";
import { BackLink, FoldedList, Heading, List, Panel } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { FixOffer, UndoOffer } from "../parts/offers.js";
import { actionRow, incidentRow, StateBadge } from "../parts/rows.js";
import { Badge, Facts, Meta, Prose, toneOf, When } from "../parts/text.js";

/** @import { Incident, Story } from "picket-api" */

const ROWS_SHOWN = 4;
const ENDINGS = new Map([
  ["recovery", "It recovered."],
  ["action", "Picket mended it."],
  ["quiet", "It stopped happening."],
  ["person", "A person resolved it."],
]);

/** @param {{ incident: Incident }} props */
function Summary({ incident }) {
  const { status, me } = useBoard();
  const suggestQuestion = useContext(SuggestQuestion);
  const { id, summary, severity, target, count, last_seen } = incident;
  const place = status.targets.includes(target) ? h("a", { href: `#/targets/${target}` }, target) : target;
  const facts = [place, count === 1 ? "once" : counted(count, "time"), ["last seen ", h(When, { time: last_seen })]];
  const about = h("span", { class: "row" }, h(Badge, { word: severity }), h(StateBadge, { incident }), h(Meta, { of: facts }));
  const ask = () => suggestQuestion(`What caused incident ${id}, and what should I do?`);
  return h(
    Heading,
    { title: summary, about },
    hasRole(me, "staff") && h(Handling, { incident }),
    hasRoleEverywhere(me, "staff") && status.model && h("button", { class: "quiet", onClick: ask }, "Ask the model"),
  );
}

/** @param {{ story: Story }} props */
function Ending({ story: { incident, closed_by } }) {
  const { resolved_by, resolved_at, duration_ms, all_clear } = incident;
  if (!resolved_by) return null;
  const how = closed_by ? `It was resolved by ${closed_by.actor}.` : (ENDINGS.get(resolved_by) ?? "It ended.");
  const text = [how, duration_ms && `It lasted ${duration(duration_ms)}.`, all_clear].filter(Boolean).join(" ");
  return h(Panel, { title: "How it ended", aside: resolved_at && h(When, { time: resolved_at }) }, h("p", {}, h(Prose, { text })));
}

/**
 * How much of it there was, and why no notice is sent of it.
 * @param {{ story: Story }} props
 */
function Extent({ story: { incident, consequence_count, acknowledged_by, silenced_by } }) {
  const { state, count, first_seen, last_seen, players, resources, muted, flapping, silenced_until } = incident;
  const length = Date.parse(last_seen) - Date.parse(first_seen);
  const began = shortMoment(first_seen);
  const sentences = [
    count === 1 ? `It happened once, at ${began}.` : `It began at ${began}, and has happened ${number(count)} times${length >= 1000 ? ` in ${duration(length)}` : ""}.`,
    players > 0 && `It named ${counted(players, "player")}.`,
    resources.length > 1 && `It named ${counted(resources.length, "resource")}.`,
    consequence_count > 0 && `It led to ${counted(consequence_count, "other incident")}.`,
    state !== "resolved" && flapping && "It keeps coming back, so it stays open until it has stayed well.",
    state === "acknowledged" && acknowledged_by && `It was acknowledged by ${acknowledged_by.actor}.`,
    state === "silenced" && silenced_by && silenced_until && `It was silenced by ${silenced_by.actor}, until ${shortMoment(silenced_until)}.`,
    state !== "resolved" && muted && "A mute covers it, so no notice is sent. `picket mute` lists and undoes mutes.",
  ];
  return h(Panel, { title: "What happened" }, h("p", {}, h(Prose, { text: sentences.filter(Boolean).join(" ") })));
}

/** @param {{ story: Story }} props */
function Consequences({ story: { consequences, consequence_count } }) {
  const aside = consequence_count > consequences.length && h("span", { class: "muted" }, `The worst ${consequences.length} of ${number(consequence_count)}`);
  return consequences.length > 0 && h(Panel, { title: "What it led to", aside }, h(FoldedList, { items: consequences.map(incidentRow), first: ROWS_SHOWN }));
}

/** @param {{ incident: Incident }} props */
function Diagnosis({ incident: { cause, advice, fallback, cluster, title } }) {
  const { me } = useBoard();
  const invitation = hasRole(me, "staff") ? "See lines like it, and make a rule" : "See lines like it";
  return h(
    Panel,
    { title: "Diagnosis" },
    fallback && h("p", {}, "This line looks bad, but no rule explains it."),
    cause && h("div", {}, h("h3", { class: "label" }, "Cause"), h(Prose, { text: cause })),
    advice && h("div", { class: "note accent" }, h("h3", { class: "label" }, "What to do"), h(Prose, { text: advice })),
    !fallback && !cause && !advice && h("p", { class: "muted" }, `${title}. Its rule gives no cause or advice.`),
    cluster !== null && hasRoleEverywhere(me, "viewer") && h("p", {}, h("a", { href: `#/unexplained/${cluster}` }, invitation)),
  );
}

/** @param {{ story: Story }} props */
function Fixes({ story: { incident, fixes, actions } }) {
  const offers = fixes.map((fix) => h(FixOffer, { key: `${fix.kind} ${fix.command}`, fix, incident, actions }));
  return offers.length > 0 && h(Panel, { title: offers.length === 1 ? "The fix" : "Fixes" }, offers);
}

/** @param {{ story: Story }} props */
function Before({ story: { incident, before } }) {
  const { targets } = useBoard().status;
  if (!targets.includes(incident.target) && !before.length) return null;
  const empty = h("p", { class: "muted" }, "Picket saw no change in the 30 minutes before it began.");
  const items = before.map((entry) => eventRow(entry, incident.first_seen));
  const aside = targets.includes(incident.target) && h("a", { href: `#/targets/${incident.target}` }, "Timeline");
  return h(Panel, { title: "What changed before it", aside, style: "compact" }, h(FoldedList, { items, first: ROWS_SHOWN, empty }));
}

/** @param {{ story: Story }} props */
function Deeds({ story: { actions } }) {
  const empty = h("p", { class: "muted" }, "Nothing has been run for this incident.");
  const undos = actions.map((action) => h(UndoOffer, { key: action.id, action }));
  return h(Panel, { title: "What Picket did" }, h(FoldedList, { items: actions.map(actionRow), first: ROWS_SHOWN, empty }), undos);
}

/** @param {{ incident: Incident }} props */
function Evidence({ incident: { evidence, target } }) {
  const lines = evidence.filter((quote) => fileOf(quote) === undefined);
  const aside = h("a", { href: href("live", { target }) }, "Live log");
  return lines.length > 0 && h(Panel, { title: "Evidence", aside }, h(Quoted, { lines }));
}

/** @param {{ incident: Incident }} props */
function Details({ incident }) {
  const rule = `${incident.pack}/${incident.rule}`;
  const fields = Object.entries(incident.fields).map(([name, value]) => [h("dt", { class: "mono" }, name), h("dd", { class: "mono" }, value)]);
  return h(
    Panel,
    { title: "Details" },
    h(Facts, {
      of: [
        ["Rule", h("a", { href: href("incidents", { rule }) }, rule)],
        ["Source", incident.source],
        ["First seen", moment(incident.first_seen)],
        ["Last seen", moment(incident.last_seen)],
        ["Resources", incident.resources.length > 1 && incident.resources.join(", ")],
        ["First finding", incident.first?.summary],
        ["Latest finding", incident.latest?.summary],
      ],
    }),
    fields.length > 0 && h("dl", { class: "facts fields" }, fields),
  );
}

/**
 * @param {number} id
 * @param {string} within If it is empty, the chart covers the incident's whole life.
 */
async function loadStory(id, within) {
  const story = await get("incidents/{id}/story", { path: { id } });
  return within ? { ...story, activity: await get("activity", { query: { incident: id, within } }) } : story;
}

/** @param {{ story: Story }} props */
function Chapters({ story }) {
  const { incident, cause, source_lines, activity } = story;
  const [span, chooseSpan] = useQuery("span");
  const spans = h(Select, { label: "Time span", options: [["", "Since it began"], ...SPANS], value: span, onChange: chooseSpan });
  return h(
    "div",
    { class: "columns" },
    h(
      "div",
      { class: "stack" },
      h(Ending, { story }),
      h(Extent, { story }),
      cause && h(Panel, { title: "Caused by" }, h(List, { items: [incidentRow(cause)] })),
      h(Diagnosis, { incident }),
      h(Fixes, { story }),
      source_lines.length > 0 && h(Panel, { title: "In the source" }, h(SourceLines, { lines: source_lines })),
      h(Evidence, { incident }),
      h(Consequences, { story }),
    ),
    h(
      "div",
      { class: "stack" },
      h(Before, { story }),
      h(Deeds, { story }),
      h(Panel, { title: "Over time", aside: spans }, h(Histogram, { activity, tone: toneOf(incident.severity) })),
      h(Details, { incident }),
    ),
  );
}

/** @param {{ id: number }} props */
export function IncidentPage({ id }) {
  const [span] = useQuery("span");
  const load = useLoad(() => loadStory(id, span), [id, span]);
  return [h(BackLink, { section: "incidents", name: "Incidents" }), whenLoaded(load, (story) => [h(Summary, { incident: story.incident }), h(Chapters, { story })])];
}
