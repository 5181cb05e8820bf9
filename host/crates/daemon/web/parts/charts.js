// Small charts. Each stretches to its box, and says in words what it draws.

import { el, svg } from "../lib/dom.js";
import { counted, duration, moment, number, relative } from "../lib/format.js";

/** @import { Activity, Point } from "../lib/shapes.js" */

const SIZE = 100;

/**
 * @param {string} label
 * @param {SVGElement[]} shapes
 */
function chart(label, shapes) {
  const box = { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none" };
  return svg("svg", { class: "chart", role: "img", "aria-label": label, ...box }, shapes);
}

/**
 * @param {Point[]} points
 * @param {number} [ceiling] The top of the scale, if it has one.
 */
export function sparkline(points, ceiling) {
  if (points.length < 2) return chart("No history yet", []);
  const values = points.map(({ value }) => value);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const [start, end] = [points[0], points[points.length - 1]].map(({ time }) => Date.parse(time));
  const top = ceiling ?? Math.max(most * 1.25, 1);
  const places = points.map(({ time, value }) => [(Date.parse(time) - start) / (end - start || 1), 0.97 - (0.94 * value) / top]);
  const line = `M${places.map((place) => place.map((share) => (share * SIZE).toFixed(1))).join("L")}`;
  const label = `From ${number(least)} to ${number(most)} in the last ${duration(end - start)}`;
  return chart(label, [
    svg("title", {}, label),
    svg("path", { class: "area", d: `${line}V${SIZE}H0z` }),
    svg("path", { class: "trace", d: line }),
  ]);
}

/** @param {Activity} activity */
export function total({ counts }) {
  return counts.reduce((sum, count) => sum + count, 0);
}

/** @param {Activity} activity */
export function bars(activity) {
  const { start, step_ms, counts } = activity;
  const [width, most] = [SIZE / counts.length, Math.max(...counts, 1)];
  const shapes = counts.map((count, at) => {
    const height = count ? Math.max((count / most) * SIZE, 8) : 3;
    const box = { x: (at + 0.15) * width, y: SIZE - height, width: width * 0.7, height };
    const tip = count > 0 && svg("title", {}, `${number(count)} from ${moment(Date.parse(start) + at * step_ms)}`);
    return svg("rect", { class: count ? "bar" : "bar none", ...box }, tip);
  });
  return chart(counted(total(activity), "finding"), shapes);
}

/**
 * Bars, with their scales.
 * @param {Activity} activity
 * @param {string} tone
 */
export function timeline(activity, tone) {
  const most = Math.max(...activity.counts, 0);
  const scale = most ? `at most ${number(most)} in ${duration(activity.step_ms)}` : "none";
  const labels = [relative(activity.start), scale, "now"].map((text) => el("span", {}, text));
  return el("figure", { class: `timeline ${tone}` }, bars(activity), el("figcaption", {}, labels));
}
