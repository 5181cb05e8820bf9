// A target's card: its connectors, its logs, and a tile for each measure that it has.

import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { clock, counted, fileName, mebibytes, number } from "../lib/format.js";
import { href } from "../lib/page.js";
import { bars, sparkline, total } from "./charts.js";
import { badge, panel, prose, toneOf } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Activity, Incident, Part, Series, Status } from "../lib/shapes.js" */
/** @typedef {{ series: Series[], hitches: Map<string, Activity> }} Health */
/** @typedef {Record<string, number>} Metrics */

const HITCH_RULE = "thread-hitch";

/** @type {{ name: string, metric: string, unit?: string, beside: string, note: (value: number, all: Metrics) => string }[]} */
const MEASURES = [
  { name: "Players", metric: "players", beside: "resources", note: (count) => counted(count, "resource") },
  { name: "CPU", metric: "cpu_percent", unit: "%", beside: "load", note: (load) => `load ${number(load)}` },
  { name: "Memory", metric: "memory_percent", unit: "%", beside: "memory_available_mib", note: (mib) => `${mebibytes(mib)} free` },
  { name: "Disk", metric: "disk_percent", unit: "%", beside: "disk_free_mib", note: (mib) => `${mebibytes(mib)} free` },
  { name: "Database", metric: "db_ping_ms", unit: "ms", beside: "db_connections", note: databaseNote },
];

/** @type {(connections: number, all: Metrics) => string} */
function databaseNote(connections, { db_slow_queries: slow = 0, db_blocked_queries: blocked = 0 }) {
  return slow || blocked ? `${slow} slow, ${blocked} blocked` : counted(connections, "connection");
}

/** @returns {Promise<Health>} */
export async function loadHealth() {
  /** @type {[{ series: Series[] }, Status]} */
  const [{ series }, { targets }] = await Promise.all([get("history"), get("status")]);
  const hitches = await Promise.all(targets.map((target) => get("activity", { target, rule: HITCH_RULE })));
  return { series, hitches: new Map(targets.map((target, at) => [target, hitches[at]])) };
}

/** @param {{ name: string, tone: string, value: string, unit?: string, note: string, chart: Child }} measure */
function tile({ name, tone, value, unit, note, chart }) {
  const reading = el("p", { class: "reading" }, value, unit && el("small", {}, unit));
  return el("li", { key: name, class: `tile ${tone}` }, el("h3", {}, name), reading, el("p", { class: "small muted" }, note), chart);
}

/**
 * @param {Metrics} metrics
 * @param {Series[]} history
 */
function measureTiles(metrics, history) {
  return MEASURES.flatMap(({ name, metric, unit, beside, note }) => {
    const points = history.find((series) => series.metric === metric)?.points ?? [];
    const isPercent = unit === "%";
    const chart = sparkline(points, isPercent ? 100 : undefined);
    // An old sample is history, and never the reading.
    if (!(metric in metrics)) return points.length ? [tile({ name, tone: "idle", value: "–", note: "no reading", chart })] : [];
    const value = metrics[metric];
    const strain = isPercent ? value : metric === "db_ping_ms" ? metrics.db_connections_percent : 0;
    const tone = strain >= 92 ? "bad" : strain >= 80 ? "warn" : "accent";
    const shown = number(isPercent ? Math.round(value) : value);
    return [tile({ name, tone, value: shown, unit, note: beside in metrics ? note(metrics[beside], metrics) : "", chart })];
  });
}

/**
 * @param {Activity} hitches
 * @param {Incident | undefined} latest
 */
function hitchTile(hitches, latest) {
  const count = total(hitches);
  const note = count && latest?.fields.ms ? `latest ${latest.fields.ms} ms` : "in the last hour";
  return tile({ name: "Hitches", tone: count ? "warn" : "accent", value: number(count), unit: "/h", note, chart: bars(hitches) });
}

/** @param {Part} part */
function chip({ name, state, error }) {
  const props = { key: name, class: `chip ${toneOf(state)}`, title: error ?? name };
  return el("li", props, el("span", { class: "dot" }), fileName(name), el("span", { class: "muted" }, state));
}

/**
 * @param {string} name
 * @param {Status} status
 * @param {Health} health
 * @param {Incident[]} open
 */
export function targetCard(name, status, health, open) {
  const isOwn = (/** @type {{ target: string }} */ { target }) => target === name;
  const connectors = status.connectors.filter(isOwn);
  /** @type {Metrics} */
  const metrics = Object.assign({}, ...connectors.map((connector) => connector.metrics));
  const tiles = measureTiles(metrics, health.series.filter(isOwn));
  const hitches = health.hitches.get(name);
  if (hitches && ("players" in metrics || total(hitches))) {
    const ofHitches = open.filter((it) => isOwn(it) && it.rule === HITCH_RULE);
    tiles.push(hitchTile(hitches, ofHitches.sort((a, b) => Date.parse(b.last_seen) - Date.parse(a.last_seen))[0]));
  }
  const stopped = status.stopped.filter(isOwn).map(({ subject }) => subject);
  const { phase, maintenance } = status.target_states.find(isOwn) ?? {};
  const links = [
    maintenance && badge(`maintenance until ${clock(maintenance.until)}`, "warn"),
    phase && phase.name !== "running" && badge(phase.name, "info"),
    status.dry_run.includes(name) && badge("dry-run"),
    el("a", { href: href("live", { target: name }), "aria-label": `Log of ${name}` }, "Log"),
    el("a", { href: href("incidents", { target: name }), "aria-label": `Incidents of ${name}` }, "Incidents"),
  ];
  const noTiles = el("p", { class: "muted" }, prose("No health samples yet. They come from `[target.ssh]`, `[target.rcon]` and `[target.mariadb]`."));
  const card = panel(
    name,
    links,
    el("ul", { key: "parts", class: "chips" }, [...connectors, ...status.sources.filter(isOwn)].map(chip)),
    tiles.length ? el("ul", { class: "tiles" }, tiles) : noTiles,
    stopped.length > 0 && el("p", { key: "stopped", class: "small muted" }, `Stopped on purpose, and left alone: ${stopped.join(", ")}`),
  );
  return el("div", { key: `target ${name}` }, card);
}
