// A target's boots, outages and changes, drawn over its players and its tick time.

import { day, minute, number, shortMoment } from "../lib/format.js";
import { h, useState } from "../lib/preact.js";
import { Chart, SIZE } from "./charts.js";
import { EVENT_KINDS } from "./events.js";

/** @import { History, Point, Timeline, TimelineEntry } from "picket-api" */
/** @typedef {(time: string) => number} Scale Gives a time's place, from 0 to `SIZE`. */

const LANES = [
  { metric: "players", name: "Players", unit: "", tone: "accent" },
  { metric: "tick_ms", name: "Tick time", unit: " ms", tone: "info" },
];
const LEGEND = [["good", "Boot"], ["warn", "Stop or maintenance"], ["bad", "Outage"], ["ask", "Action"], ["info", "Change"]];
const AXIS_STEPS = 4;
const DAYS_FROM_MS = 48 * 3_600_000;
/** A short outage must still show in a week's chart. */
const NARROWEST_BAND = 0.4;

/**
 * A step with no reading breaks the line, since nobody knows what happened in it.
 * @param {Point[]} points
 * @param {number} stepMs
 */
function unbrokenRuns(points, stepMs) {
  /** @type {Point[][]} */
  const runs = [];
  for (const [at, point] of points.entries()) {
    if (at === 0 || Date.parse(point.time) - Date.parse(points[at - 1].time) > stepMs * 1.5) runs.push([]);
    runs[runs.length - 1].push(point);
  }
  return runs;
}

/** @param {{ lane: (typeof LANES)[number], points: Point[], stepMs: number, scale: Scale, pointedAt: number | undefined }} props */
function Lane({ lane: { name, unit, tone }, points, stepMs, scale, pointedAt }) {
  const most = Math.max(...points.map(({ value }) => value), 0);
  const top = Math.max(most * 1.45, 1);
  const shapes = unbrokenRuns(points, stepMs).map((run) => {
    // The last stroke has no length, and makes a dot of a lone reading.
    const line = `M${run.map(({ time, value }) => [scale(time), (0.97 - value / top) * SIZE].map((place) => place.toFixed(2))).join("L")}h0`;
    return [h("path", { class: "area", d: `${line}V${SIZE}H${scale(run[0].time).toFixed(2)}z` }), h("path", { class: "trace", d: line })];
  });
  const peak = points.length ? `at most ${number(most)}${unit}` : "no readings";
  const point = pointedAt && points.findLast(({ time }) => Date.parse(time) <= pointedAt && pointedAt < Date.parse(time) + stepMs);
  const reading = pointedAt ? `${point ? `${number(point.value)}${unit}` : "no reading"} at ${shortMoment(pointedAt)}` : peak;
  return h("div", { class: `lane ${points.length ? tone : "idle"}` }, h(Chart, { label: `${name}: ${peak}` }, shapes), h("p", { class: "small" }, h("strong", { class: "toned" }, name), ` ${reading}`));
}

/** @param {{ entries: TimelineEntry[], end: string, scale: Scale }} props The list beside the chart says the same in words. */
function Marks({ entries, end, scale }) {
  const bands = entries
    .filter(({ kind }) => kind === "outage")
    .map(({ time, ended }) => {
      const width = Math.max(scale(ended ?? end) - scale(time), NARROWEST_BAND);
      return h("rect", { x: `${Math.min(scale(time), SIZE - width)}%`, width: `${width}%`, height: "100%" });
    });
  const pins = entries.filter(({ kind }) => kind !== "outage").toReversed().map(({ kind, time, summary }) => {
    const x = `${scale(time)}%`;
    const pin = h("circle", { cx: x, cy: 6, r: 5 }, h("title", {}, `${shortMoment(time)}: ${summary}`));
    return h("g", { class: `pin ${EVENT_KINDS[kind].tone}` }, h("line", { x1: x, x2: x, y1: 6, y2: "100%" }), pin);
  });
  return h("svg", { class: "marks", "aria-hidden": true }, h("g", { class: "outages" }, bands), pins);
}

/** @param {{ timeline: Timeline, history: History }} props */
export function TimelineChart({ timeline: { start, end, entries }, history: { series, step_ms } }) {
  const [pointedAt, pointAt] = useState(/** @type {number | undefined} */ (undefined));
  const from = Date.parse(start);
  const length = Date.parse(end) - from;
  /** @type {Scale} */
  const scale = (time) => Math.min(Math.max((Date.parse(time) - from) / length, 0), 1) * SIZE;

  /** @param {{ clientX: number, currentTarget: Element }} event */
  function follow({ clientX, currentTarget }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    pointAt(from + ((clientX - left) / width) * length);
  }

  const lanes = LANES.map((lane) => {
    const points = series.find(({ metric }) => metric === lane.metric)?.points ?? [];
    return h(Lane, { key: lane.metric, lane, points, stepMs: step_ms ?? 0, scale, pointedAt });
  });
  const axis = Array.from({ length: AXIS_STEPS }, (_, at) => (length > DAYS_FROM_MS ? day : minute)(from + (at * length) / AXIS_STEPS));
  // A finger leaves as it lifts, and its reading should stay.
  const onPointerLeave = (/** @type {PointerEvent} */ { pointerType }) => pointerType === "mouse" && pointAt(undefined);
  return h(
    "figure",
    { class: "timeline" },
    h("div", { class: "plot", onPointerDown: follow, onPointerMove: follow, onPointerLeave }, h(Marks, { entries, end, scale }), lanes),
    h("div", { class: "axis small muted" }, [...axis, "now"].map((text) => h("span", {}, text))),
    h("figcaption", { class: "legend small muted" }, LEGEND.map(([tone, name]) => h("span", { class: tone }, h("span", { class: "dot" }), name))),
  );
}
