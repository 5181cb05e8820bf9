// Small charts. Each stretches to its box, and says in words what it draws.

import { counted, duration, moment, number, relative } from "../lib/format.js";
import { h } from "../lib/preact.js";

/** @import { Activity, Point } from "picket-api" */
/** @import { Children } from "../lib/preact.js" */

export const SIZE = 100;

/** @param {{ label: string, children?: Children }} props */
export function Chart({ label, children }) {
  return h("svg", { class: "chart", role: "img", "aria-label": label, viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none" }, children);
}

/** @param {{ points: Point[], ceiling?: number }} props `ceiling` is the top of the scale, if it has one. */
export function Sparkline({ points, ceiling }) {
  if (points.length < 2) return h(Chart, { label: "No history yet" });
  const values = points.map(({ value }) => value);
  const least = Math.min(...values);
  const most = Math.max(...values);
  const [start, end] = [points[0], points[points.length - 1]].map(({ time }) => Date.parse(time));
  const top = ceiling ?? Math.max(most * 1.25, 1);
  const places = points.map(({ time, value }) => [(Date.parse(time) - start) / (end - start || 1), 0.97 - (0.94 * value) / top]);
  const line = `M${places.map((place) => place.map((share) => (share * SIZE).toFixed(1))).join("L")}`;
  const label = `From ${number(least)} to ${number(most)} in the last ${duration(end - start)}`;
  return h(Chart, { label }, h("title", {}, label), h("path", { class: "area", d: `${line}V${SIZE}H0z` }), h("path", { class: "trace", d: line }));
}

/** @param {Activity} activity */
export function total({ counts }) {
  return counts.reduce((sum, count) => sum + count, 0);
}

/** @param {{ activity: Activity }} props */
export function Bars({ activity }) {
  const { start, step_ms, counts } = activity;
  const width = SIZE / counts.length;
  const most = Math.max(...counts, 1);
  const shapes = counts.map((count, at) => {
    const height = count ? Math.max((count / most) * SIZE, 8) : 3;
    const box = { x: (at + 0.15) * width, y: SIZE - height, width: width * 0.7, height };
    const tip = count > 0 && h("title", {}, `${number(count)} from ${moment(Date.parse(start) + at * step_ms)}`);
    return h("rect", { class: count ? "bar" : "bar none", ...box }, tip);
  });
  return h(Chart, { label: counted(total(activity), "finding") }, shapes);
}

/**
 * Bars, with their scales.
 * @param {{ activity: Activity, tone: string }} props
 */
export function Histogram({ activity, tone }) {
  const most = Math.max(...activity.counts, 0);
  const scale = most ? `at most ${number(most)} in ${duration(activity.step_ms)}` : "none";
  const labels = [relative(activity.start), scale, "now"].map((text) => h("span", {}, text));
  return h("figure", { class: `histogram ${tone}` }, h(Bars, { activity }), h("figcaption", {}, labels));
}
