import { get, post } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { counted, duration, moment } from "../lib/format.js";
import { href, refresh } from "../lib/page.js";
import { hasRole } from "../lib/rights.js";
import { timeline } from "../parts/charts.js";
import { suggestQuestion } from "../parts/chat.js";
import { commandButton } from "../parts/commands.js";
import { actionItem, incidentItem, stateBadge } from "../parts/rows.js";
import * as ui from "../parts/widgets.js";

/** @import { Route, View } from "../lib/page.js" */
/** @import { Action, Activity, Incident } from "../lib/shapes.js" */

/** @type {[string, string][]} */
const STATES = [["", "Any state"], ["open", "Open"], ["acknowledged", "Acknowledged"], ["silenced", "Silenced"], ["resolved", "Resolved"]];
/** @type {[hours: string, name: string][]} */
const SPANS = [["1h", "1 hour"], ["8h", "8 hours"], ["24h", "1 day"], ["168h", "7 days"]];
const HOUR_MS = 3_600_000;
const ENDINGS = { recovery: "It recovered", action: "Picket mended it", quiet: "It stopped happening", person: "A person resolved it" };

/**
 * The words live in the address, as the other filters do.
 * @param {Route} route
 */
function searchBox({ section, query }) {
  /** @param {{ target: HTMLInputElement }} event */
  const search = ({ target }) => {
    location.hash = href(section, { ...Object.fromEntries(query), before: null, q: target.value.trim() });
  };
  const words = query.get("q") ?? "";
  return el("input", { key: "search", type: "search", placeholder: "Search", "aria-label": "Search the incidents", value: words, onchange: search, onsearch: search });
}

/**
 * @param {Route} route
 * @returns {View<{ incidents: Incident[] }>}
 */
export function incidentsView(route) {
  const [target, state, q, before] = ["target", "state", "q", "before"].map((name) => route.query.get(name));
  const none = () =>
    route.query.size
      ? ui.empty("alert", "No incident fits", "Try other words, or another target or state.")
      : ui.empty("check", "No incidents", "When a rule finds a failure, it appears here with its cause and what to do.");
  return {
    title: "Incidents",
    load: () => get("incidents", { target, state, q, before, limit: ui.PAGE_SIZE }),
    render: ({ incidents }, { status }) => [
      ui.heading(
        "Incidents",
        "Each failure once, however often it repeats.",
        searchBox(route),
        ui.filter(route, "target", ui.targetOptions([...new Set([...status.targets, ...incidents.map((it) => it.target)])])),
        ui.filter(route, "state", STATES),
      ),
      el("div", { class: "card flush" }, ui.list(incidents.map(incidentItem), none())),
      ui.pager(route, incidents),
    ],
  };
}

/**
 * @param {Incident} incident
 * @param {{ silence: string }} choices
 */
function controls({ id, state, muted }, choices) {
  if (state === "resolved") return [];
  /** @type {(label: string, verb: string, done: string, body?: () => unknown) => HTMLElement} */
  const button = (label, verb, done, body) =>
    commandButton(label, { subject: `incident ${id}`, done, run: () => post(`incidents/${id}/${verb}`, body?.()) });
  const silence = el(
    "span",
    { class: "joined" },
    button("Silence", "silence", "Silenced. It is still counted.", () => ({ duration: choices.silence })),
    ui.select("Length of the silence", SPANS, choices.silence, (hours) => (choices.silence = hours)),
  );
  return [
    state === "open" && button("Acknowledge", "ack", "Acknowledged. No reminders, until it gets worse or returns."),
    !muted && (state === "silenced" ? button("End the silence", "silence", "Notices are on again.", () => ({ duration: "0s" })) : silence),
    button("Resolve", "resolve", "Resolved. If it happens again, that is a new incident."),
  ];
}

/**
 * How it ended, or why no notice is sent of it.
 * @param {Incident} incident
 */
function outcome({ resolved_by, resolved_at, duration_ms, all_clear, muted, flapping }) {
  const sentences = resolved_by
    ? [`${ENDINGS[resolved_by]}.`, !!duration_ms && `It lasted ${duration(duration_ms)}.`, all_clear]
    : [muted && "A mute covers it, so no notice is sent. `picket mute` lists and undoes mutes.", flapping && "It keeps coming back, so it stays open until it has stayed well."];
  const text = sentences.filter(Boolean).join(" ");
  return text && ui.panel(resolved_by ? "How it ended" : "Notices", resolved_at && ui.when(resolved_at), el("p", {}, ui.prose(text)));
}

/**
 * @param {string} title
 * @param {Incident[]} incidents
 */
function related(title, incidents) {
  const more = incidents.length === ui.PAGE_SIZE && el("span", { class: "muted" }, `The latest ${ui.PAGE_SIZE}`);
  return incidents.length > 0 && ui.panel(title, more, ui.list(incidents.map(incidentItem)));
}

/** @param {Incident} incident */
function diagnosis({ cause, advice, fallback, cluster, title }) {
  return ui.panel(
    "Diagnosis",
    null,
    fallback && el("p", {}, "This line looks bad, but no rule explains it."),
    cause && el("div", { key: "cause" }, el("h3", { class: "label" }, "Cause"), ui.prose(cause)),
    advice && el("div", { key: "advice", class: "note accent" }, el("h3", { class: "label" }, "What to do"), ui.prose(advice)),
    !fallback && !cause && !advice && el("p", { class: "muted" }, `${title}. Its rule gives no cause or advice.`),
    cluster && el("p", { key: "cluster" }, el("a", { href: `#/unexplained/${cluster}` }, "See lines like it, and make a rule")),
  );
}

/**
 * A line of a file under the target's root needs that file's name, since it is not the log's.
 * @param {string} source
 * @param {number | null} line
 */
function place(source, line) {
  return [source.match(/^root:(.*)/)?.[1], line].filter(Boolean).join(":");
}

/** @param {Incident} incident */
function evidence({ evidence, target }) {
  const lines = evidence.map(({ source, line, text }) =>
    el("li", {}, el("span", { class: "muted", title: source }, place(source, line)), el("span", { class: "prose" }, text)),
  );
  const log = el("a", { href: href("live", { target }) }, "Live log");
  return lines.length > 0 && ui.panel("Evidence", log, el("ol", { class: "evidence mono" }, lines));
}

/** @param {Incident} incident */
function details(incident) {
  const fields = Object.entries(incident.fields).map(([name, value]) => [el("dt", { class: "mono" }, name), el("dd", { class: "mono" }, value)]);
  return ui.panel(
    "Details",
    null,
    ui.facts([
      ["Rule", `${incident.pack}/${incident.rule}`],
      ["Source", incident.source],
      ["First seen", moment(incident.first_seen)],
      ["Last seen", moment(incident.last_seen)],
      ["Resources", incident.resources.length > 1 && incident.resources.join(", ")],
      ["Players", incident.players > 0 && incident.players],
      ["First finding", incident.first?.summary],
      ["Latest finding", incident.latest?.summary],
      ["Silenced until", incident.state === "silenced" && incident.silenced_until && moment(incident.silenced_until)],
    ]),
    fields.length > 0 && el("dl", { class: "facts fields", key: "fields" }, fields),
  );
}

/**
 * @param {Route} route
 * @returns {View<[Incident, { actions: Action[] }, Activity, Incident | null, { incidents: Incident[] }]>}
 */
export function incidentView({ id }) {
  const choices = { silence: SPANS[0][0], span: "" };
  /** @param {string} hours */
  const chooseSpan = (hours) => {
    choices.span = hours;
    refresh();
  };
  return {
    title: `Incident ${id}`,
    async load() {
      /** @type {Incident} */
      const incident = await get(`incidents/${id}`);
      const age = (Date.now() - Date.parse(incident.first_seen)) / HOUR_MS;
      choices.span ||= (SPANS.find(([hours]) => age < Number.parseInt(hours)) ?? SPANS[SPANS.length - 1])[0];
      return Promise.all([
        incident,
        get("actions", { incident: id, limit: 20 }),
        get("activity", { incident: id, within: choices.span }),
        incident.caused_by === null ? null : get(`incidents/${incident.caused_by}`),
        get("incidents", { caused_by: id, limit: ui.PAGE_SIZE }),
      ]);
    },
    render([incident, { actions }, activity, cause, { incidents: consequences }], { status, me }) {
      const isStaff = hasRole(me, "staff");
      const { summary, severity, target, count, last_seen } = incident;
      const about = [ui.badge(severity), stateBadge(incident), ui.meta(target, count === 1 ? "once" : counted(count, "time"), ["last ", ui.when(last_seen)])];
      const ask = isStaff && status.model && el("button", { key: "ask", class: "quiet", onclick: () => suggestQuestion(`What caused incident ${id}, and what should I do?`) }, "Ask the model");
      const untried = el("p", { class: "muted" }, "No action was proposed for this incident.");
      const span = ui.select("Time span", SPANS, choices.span, chooseSpan);
      return [
        ui.backLink("incidents", "Incidents"),
        ui.heading(summary, el("span", { class: "row" }, about), isStaff && controls(incident, choices), ask),
        el(
          "div",
          { class: "columns" },
          el(
            "div",
            { class: "stack" },
            outcome(incident),
            related("Caused by", cause ? [cause] : []),
            diagnosis(incident),
            related("What it led to", consequences),
            evidence(incident),
            ui.panel("What was tried", null, ui.list(actions.map(actionItem), untried)),
          ),
          el("div", { class: "stack" }, ui.panel("Over time", span, timeline(activity, ui.toneOf(severity))), details(incident)),
        ),
      ];
    },
  };
}
