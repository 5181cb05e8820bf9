// A tile for each measure that a target has.

import { get } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted, mebibytes, number } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { Bars, Sparkline, total } from "./charts.js";
import { Panel } from "./layout.js";

/** @import { Activity, Series } from "picket-api" */
/** @import { Children } from "../lib/preact.js" */
/** @typedef {{ activity: Activity, latestMs: string | undefined }} Hitches */
/** @typedef {{ series: Series[], hitches: Map<string, Hitches> }} Health */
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
 * @param {string} target
 * @returns {Promise<Hitches>}
 */
async function loadHitches(target) {
  const query = { target, rule: HITCH_RULE };
  const activity = await get("activity", { query });
  const latest = total(activity) ? await get("incidents", { query: { ...query, order: "last-seen", limit: 1 } }) : undefined;
  return { activity, latestMs: latest?.incidents.at(0)?.fields.ms };
}

/**
 * @param {string[]} targets
 * @returns {Promise<Health>}
 */
export async function loadHealth(targets) {
  const { series } = await get("history");
  const hitches = await Promise.all(targets.map(loadHitches));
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

/** @param {Hitches} props */
function HitchTile({ activity, latestMs }) {
  const count = total(activity);
  const note = latestMs ? `latest ${latestMs} ms` : "in the last hour";
  return h(Tile, { name: "Hitches", tone: count ? "warn" : "accent", value: number(count), unit: "/h", note }, h(Bars, { activity }));
}

/** @param {{ name: string, health: Health, title: string, aside?: Children }} props With no measure, nothing is shown. */
export function Readings({ name, health, title, aside }) {
  const { status } = useBoard();
  const isOwn = (/** @type {{ target: string }} */ { target }) => target === name;
  /** @type {Metrics} */
  const metrics = Object.assign({}, ...status.connectors.filter(isOwn).map((connector) => connector.metrics));
  const tiles = measureTiles(metrics, health.series.filter(isOwn));
  const hitches = health.hitches.get(name);
  if (hitches && ("players" in metrics || total(hitches.activity))) tiles.push(h(HitchTile, { key: "hitches", ...hitches }));
  return tiles.length > 0 && h(Panel, { title, aside }, h("ul", { class: "tiles" }, tiles));
}
