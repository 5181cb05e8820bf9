// One incident: its diagnosis, its evidence, and what was tried.

import { get } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted, duration, moment } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h, useContext } from "../lib/preact.js";
import { hasRole, hasRoleEverywhere } from "../lib/rights.js";
import { href, useQuery } from "../lib/route.js";
import { Timeline } from "../parts/charts.js";
import { SuggestQuestion } from "../parts/chat.js";
import { Select } from "../parts/fields.js";
import { PAGE_SIZE } from "../parts/filters.js";
import { Handling, SPANS } from "../parts/handling.js";
import { BackLink, Heading, List, Panel } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { actionRow, incidentRow, StateBadge } from "../parts/rows.js";
import { Badge, Facts, Meta, Prose, toneOf, When } from "../parts/text.js";

/** @import { Incident } from "picket-api" */

const HOUR_MS = 3_600_000;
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
  const facts = [target, count === 1 ? "once" : counted(count, "time"), ["last seen ", h(When, { time: last_seen })]];
  const about = h("span", { class: "row" }, h(Badge, { word: severity }), h(StateBadge, { incident }), h(Meta, { of: facts }));
  const ask = () => suggestQuestion(`What caused incident ${id}, and what should I do?`);
  return h(
    Heading,
    { title: summary, about },
    hasRole(me, "staff") && h(Handling, { incident }),
    hasRoleEverywhere(me, "staff") && status.model && h("button", { class: "quiet", onClick: ask }, "Ask the model"),
  );
}

/**
 * How it ended, or why no notice is sent of it.
 * @param {{ incident: Incident }} props
 */
function Outcome({ incident: { resolved_by, resolved_at, duration_ms, all_clear, muted, flapping } }) {
  const sentences = resolved_by
    ? [ENDINGS.get(resolved_by) ?? "It ended.", duration_ms && `It lasted ${duration(duration_ms)}.`, all_clear]
    : [muted && "A mute covers it, so no notice is sent. `picket mute` lists and undoes mutes.", flapping && "It keeps coming back, so it stays open until it has stayed well."];
  const text = sentences.filter(Boolean).join(" ");
  if (!text) return null;
  return h(Panel, { title: resolved_by ? "How it ended" : "Notices", aside: resolved_at && h(When, { time: resolved_at }) }, h("p", {}, h(Prose, { text })));
}

/** @param {{ title: string, incidents: Incident[] }} props */
function Related({ title, incidents }) {
  const aside = incidents.length === PAGE_SIZE && h("span", { class: "muted" }, `The latest ${PAGE_SIZE}`);
  return incidents.length > 0 && h(Panel, { title, aside }, h(List, { items: incidents.map(incidentRow) }));
}

/** @param {{ incident: Incident }} props */
function Diagnosis({ incident: { cause, advice, fallback, cluster, title } }) {
  return h(
    Panel,
    { title: "Diagnosis" },
    fallback && h("p", {}, "This line looks bad, but no rule explains it."),
    cause && h("div", {}, h("h3", { class: "label" }, "Cause"), h(Prose, { text: cause })),
    advice && h("div", { class: "note accent" }, h("h3", { class: "label" }, "What to do"), h(Prose, { text: advice })),
    !fallback && !cause && !advice && h("p", { class: "muted" }, `${title}. Its rule gives no cause or advice.`),
    cluster !== null && h("p", {}, h("a", { href: `#/unexplained/${cluster}` }, "See lines like it, and make a rule")),
  );
}

/** @param {{ incident: Incident }} props */
function Evidence({ incident: { evidence, target } }) {
  const lines = evidence.map(({ source, line, text }) => {
    // A line of a file under the target's root needs that file's name, since it is not the log's.
    const place = [source.match(/^root:(.*)/)?.[1], line].filter(Boolean).join(":");
    return h("li", {}, h("span", { class: "muted", title: source }, place), h("span", { class: "prose" }, text));
  });
  const aside = h("a", { href: href("live", { target }) }, "Live log");
  return lines.length > 0 && h(Panel, { title: "Evidence", aside }, h("ol", { class: "evidence mono" }, lines));
}

/** @param {{ incident: Incident }} props */
function Details({ incident }) {
  const fields = Object.entries(incident.fields).map(([name, value]) => [h("dt", { class: "mono" }, name), h("dd", { class: "mono" }, value)]);
  return h(
    Panel,
    { title: "Details" },
    h(Facts, {
      of: [
        ["Rule", `${incident.pack}/${incident.rule}`],
        ["Source", incident.source],
        ["First seen", moment(incident.first_seen)],
        ["Last seen", moment(incident.last_seen)],
        ["Resources", incident.resources.length > 1 && incident.resources.join(", ")],
        ["Players", incident.players],
        ["First finding", incident.first?.summary],
        ["Latest finding", incident.latest?.summary],
        ["Silenced until", incident.state === "silenced" && incident.silenced_until && moment(incident.silenced_until)],
      ],
    }),
    fields.length > 0 && h("dl", { class: "facts fields" }, fields),
  );
}

/**
 * @param {number} id
 * @param {string} chosenSpan If it is empty, the chart covers the incident's whole life.
 */
async function loadIncident(id, chosenSpan) {
  const incident = await get("incidents/{id}", { path: { id } });
  const age = (Date.now() - Date.parse(incident.first_seen)) / HOUR_MS;
  const span = chosenSpan || (SPANS.find(([hours]) => age < Number.parseInt(hours)) ?? SPANS[SPANS.length - 1])[0];
  const [{ actions }, activity, causes, { incidents: consequences }] = await Promise.all([
    get("actions", { query: { incident: id, limit: 20 } }),
    get("activity", { query: { incident: id, within: span } }),
    incident.caused_by === null ? [] : get("incidents/{id}", { path: { id: incident.caused_by } }).then((cause) => [cause]),
    get("incidents", { query: { caused_by: id, limit: PAGE_SIZE } }),
  ]);
  return { incident, span, actions, activity, causes, consequences };
}

/** @param {{ id: number }} props */
export function IncidentPage({ id }) {
  const [chosenSpan, chooseSpan] = useQuery("span");
  const story = useLoad(() => loadIncident(id, chosenSpan), [id, chosenSpan]);
  const untried = h("p", { class: "muted" }, "No action was proposed for this incident.");
  return [
    h(BackLink, { section: "incidents", name: "Incidents" }),
    whenLoaded(story, ({ incident, span, actions, activity, causes, consequences }) => [
      h(Summary, { incident }),
      h(
        "div",
        { class: "columns" },
        h(
          "div",
          { class: "stack" },
          h(Outcome, { incident }),
          h(Related, { title: "Caused by", incidents: causes }),
          h(Diagnosis, { incident }),
          h(Related, { title: "What it led to", incidents: consequences }),
          h(Evidence, { incident }),
          h(Panel, { title: "What was tried" }, h(List, { items: actions.map(actionRow), empty: untried })),
        ),
        h(
          "div",
          { class: "stack" },
          h(
            Panel,
            { title: "Over time", aside: h(Select, { label: "Time span", options: SPANS, value: chosenSpan || span, onChange: chooseSpan }) },
            h(Timeline, { activity, tone: toneOf(incident.severity) }),
          ),
          h(Details, { incident }),
        ),
      ),
    ]),
  ];
}
