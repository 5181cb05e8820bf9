// A target's card: its connectors, its logs, and a tile for each measure that it has.

import { get } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { clock, counted, fileName, mebibytes, number } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { href } from "../lib/route.js";
import { Bars, Sparkline, total } from "./charts.js";
import { Panel } from "./layout.js";
import { Badge, Prose, toneOf } from "./text.js";

/** @import { Activity, Connector, Incident, Series, Source } from "picket-api" */
/** @import { Children } from "../lib/preact.js" */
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

/**
 * @param {string[]} targets
 * @returns {Promise<Health>}
 */
export async function loadHealth(targets) {
  const { series } = await get("history");
  const hitches = await Promise.all(targets.map((target) => get("activity", { query: { target, rule: HITCH_RULE } })));
  return { series, hitches: new Map(targets.map((target, at) => [target, hitches[at]])) };
}

/** @param {{ name: string, tone: string, value: string, unit?: string, note: string, children?: Children }} props */
function Tile({ name, tone, value, unit, note, children }) {
  const reading = h("p", { class: "reading" }, value, unit && h("small", {}, unit));
  return h("li", { class: `tile ${tone}` }, h("h3", {}, name), reading, h("p", { class: "small muted" }, note), children);
}

/**
 * @param {Metrics} metrics
 * @param {Series[]} history
 */
function measureTiles(metrics, history) {
  return MEASURES.flatMap(({ name, metric, unit, beside, note }) => {
    const points = history.find((series) => series.metric === metric)?.points ?? [];
    const isPercent = unit === "%";
    const chart = h(Sparkline, { points, ceiling: isPercent ? 100 : undefined });
    // An old sample is history, and never the reading.
    if (!(metric in metrics)) return points.length ? h(Tile, { key: name, name, tone: "idle", value: "–", note: "no reading" }, chart) : [];
    const value = metrics[metric];
    const strain = isPercent ? value : metric === "db_ping_ms" ? metrics.db_connections_percent : 0;
    const tone = strain >= 92 ? "bad" : strain >= 80 ? "warn" : "accent";
    const shown = number(isPercent ? Math.round(value) : value);
    return h(Tile, { key: name, name, tone, value: shown, unit, note: beside in metrics ? note(metrics[beside], metrics) : "" }, chart);
  });
}

/** @param {{ hitches: Activity, open: Incident[] }} props */
function HitchTile({ hitches, open }) {
  const count = total(hitches);
  const latest = open.filter(({ rule }) => rule === HITCH_RULE).sort((a, b) => Date.parse(b.last_seen) - Date.parse(a.last_seen)).at(0);
  const note = count && latest?.fields.ms ? `latest ${latest.fields.ms} ms` : "in the last hour";
  return h(Tile, { name: "Hitches", tone: count ? "warn" : "accent", value: number(count), unit: "/h", note }, h(Bars, { activity: hitches }));
}

/** @param {{ part: Connector | Source }} props */
function Chip({ part: { name, state, error } }) {
  return h("li", { class: `chip ${toneOf(state)}`, title: error ?? name }, h("span", { class: "dot" }), fileName(name), h("span", { class: "muted" }, state));
}

/** @param {{ name: string, health: Health, open: Incident[] }} props */
export function TargetCard({ name, health, open }) {
  const { status } = useBoard();
  const isOwn = (/** @type {{ target: string }} */ { target }) => target === name;
  const connectors = status.connectors.filter(isOwn);
  /** @type {Metrics} */
  const metrics = Object.assign({}, ...connectors.map((connector) => connector.metrics));
  const tiles = measureTiles(metrics, health.series.filter(isOwn));
  const hitches = health.hitches.get(name);
  if (hitches && ("players" in metrics || total(hitches))) tiles.push(h(HitchTile, { key: "hitches", hitches, open: open.filter(isOwn) }));
  const stopped = status.stopped.filter(isOwn).map(({ subject }) => subject);
  const { phase, maintenance } = status.target_states.find(isOwn) ?? {};
  const aside = [
    maintenance && h(Badge, { word: `maintenance until ${clock(maintenance.until)}`, tone: "warn" }),
    phase && phase.name !== "running" && h(Badge, { word: phase.name, tone: "info" }),
    status.dry_run.includes(name) && h(Badge, { word: "dry-run" }),
    h("a", { href: href("live", { target: name }), "aria-label": `Log of ${name}` }, "Log"),
    h("a", { href: href("incidents", { target: name }), "aria-label": `Incidents of ${name}` }, "Incidents"),
  ];
  const noSamples = "No health samples yet. They come from `[target.ssh]`, `[target.rcon]` and `[target.mariadb]`.";
  return h(
    Panel,
    { title: name, aside },
    h("ul", { class: "chips" }, [...connectors, ...status.sources.filter(isOwn)].map((part) => h(Chip, { key: part.name, part }))),
    tiles.length ? h("ul", { class: "tiles" }, tiles) : h("p", { class: "muted" }, h(Prose, { text: noSamples })),
    stopped.length > 0 && h("p", { class: "small muted" }, `Stopped on purpose, and left alone: ${stopped.join(", ")}`),
  );
}
