// The entries of a target's timeline, as rows.

import { duration, moment, shortMoment } from "../lib/format.js";
import { h } from "../lib/preact.js";
import { Item } from "./layout.js";
import { Badge, Meta, Prose } from "./text.js";

/** @import { TimelineEntry, TimelineKind } from "picket-api" */

/** @type {Record<TimelineKind, { word: string, tone: string }>} */
export const EVENT_KINDS = {
  starting: { word: "boot", tone: "good" },
  running: { word: "up", tone: "good" },
  stopping: { word: "stop", tone: "warn" },
  outage: { word: "outage", tone: "bad" },
  maintenance: { word: "maintenance", tone: "warn" },
  action: { word: "action", tone: "ask" },
  resources: { word: "resources", tone: "info" },
  note: { word: "note", tone: "info" },
  config: { word: "config", tone: "info" },
  pack: { word: "pack", tone: "info" },
  picket: { word: "Picket", tone: "info" },
};

/**
 * @param {string} time
 * @param {string} began
 */
function distance(time, began) {
  const ms = Date.parse(began) - Date.parse(time);
  return ms < 0 ? `noted ${duration(-ms)} after it began` : `${duration(ms)} before`;
}

/**
 * @param {TimelineEntry} entry
 * @param {string} [began] When the incident began that the entry is shown for.
 */
export function eventRow({ time, kind, summary, ended, incident, action }, began) {
  const length = kind === "outage" && (ended ? `lasted ${duration(Date.parse(ended) - Date.parse(time))}` : "still going on");
  return h(Item, {
    key: [time, kind, incident, action, summary].join(),
    to: action ? `#/actions/${action}` : incident ? `#/incidents/${incident}` : undefined,
    lead: h(Badge, EVENT_KINDS[kind]),
    title: h(Prose, { text: summary }),
    detail: h(Meta, { of: [h("time", { dateTime: time, title: moment(time) }, shortMoment(time)), length, began && distance(time, began)] }),
  });
}
