// What needs a person, and then how each target is doing.

import { get } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { atMostEvery } from "../lib/page.js";
import { timeline, total } from "../parts/charts.js";
import { loadHealth, targetCard } from "../parts/health.js";
import { icon } from "../parts/icons.js";
import { actionItem, approvalItem, incidentItem } from "../parts/rows.js";
import { badge, empty, heading, item, list, meta, mistakeItem, panel } from "../parts/widgets.js";

/** @import { Board, View } from "../lib/page.js" */
/** @import { Action, Activity, Incident, Part, Severity, Status } from "../lib/shapes.js" */
/** @import { Health } from "../parts/health.js" */

const HISTORY_MS = 5000;
const INCIDENTS_SHOWN = 3;
const ACTIONS_SHOWN = 4;
const OPEN_INCIDENTS_READ = 100;
const MISSING_LOG = "The file is not there, so no failure in it is seen. Check its `path` in the config, or start what writes it.";

/** @param {Part} part */
function isBroken({ state }) {
  return state === "down" || state === "failing";
}

/**
 * Whether the incident only repeats one of the `troubles`.
 * @param {Incident} incident
 * @param {Board} board
 */
function isRepeat({ target, pack, rule, fields }, { status }) {
  /** @type {(parts: Part[], name: string) => boolean} */
  const isListed = (parts, name) => parts.some((it) => isBroken(it) && it.target === target && it.name === name);
  if (pack !== "health") return false;
  if (rule === "log-unreadable") return isListed(status.sources, fields.source);
  return rule === "gave-up" && status.escalations.some(({ id }) => String(id) === fields.action);
}

/**
 * A connector that is down is no news while its target is stopped on purpose, or has an incident that says more.
 * @param {Part} connector
 * @param {Status} status
 * @param {Incident[]} news
 */
function isExplained({ target }, status, news) {
  const { phase, maintenance } = status.target_states.find((state) => state.target === target) ?? {};
  return Boolean(maintenance) || (phase?.name ?? "running") !== "running" || news.some((incident) => incident.target === target);
}

/**
 * @param {Board} board
 * @param {Incident[]} news
 */
function troubles({ status, approvals }, news) {
  /** @type {(state: string, title: string, why: string | null, to?: string) => HTMLElement} */
  const broken = (state, title, why, to) => item({ key: title, to, lead: badge(state, "bad"), title, detail: meta(why) });
  const connectors = status.connectors.filter((connector) => !isExplained(connector, status, news));
  const parts = [...connectors, ...status.sources].filter(isBroken);
  const missing = status.sources.filter(({ state }) => state === "waiting");
  return [
    ...approvals.map(approvalItem),
    ...status.escalations.map(actionItem),
    ...status.errors.map(mistakeItem),
    ...parts.map(({ state, target, name, error }) => broken(state, `${target}: ${name}`, error)),
    ...missing.map(({ target, name, note }) => broken("missing", `${target}: ${name}`, note ? `Nothing is read, as ${note}.` : MISSING_LOG)),
    ...status.packs
      .filter(({ state }) => state === "quarantined")
      .map(({ name, last_fault, quarantined_on }) => broken("stopped", `The pack ${name} is quarantined on ${quarantined_on.join(", ")}`, last_fault, "#/packs")),
    ...status.packs
      .filter(({ slow_on }) => slow_on.length)
      .map(({ name, slow_on }) => broken("slow", `The pack ${name} is in the slow lane on ${slow_on.join(", ")}`, "Its findings come late.", "#/packs")),
    ...status.channels
      .filter(({ last_error, waiting }) => last_error && waiting)
      .map(({ name, waiting, last_error }) => broken("failing", `${counted(waiting, "notice")} cannot reach ${name}`, last_error)),
  ];
}

/**
 * @param {Board} board
 * @param {Incident[]} open
 * @param {Incident[]} serious The worst first.
 */
function attention(board, open, serious) {
  const news = serious.filter((incident) => !isRepeat(incident, board)).slice(0, INCIDENTS_SHOWN);
  const critical = news.filter(({ severity }) => severity === "critical");
  const items = [...critical.map(incidentItem), ...troubles(board, news), ...news.slice(critical.length).map(incidentItem)];
  const count = `${open.length}${open.length === OPEN_INCIDENTS_READ ? " or more" : ""}`;
  const all = open.length > 0 && el("a", { href: "#/incidents?state=open" }, `Open incidents: ${count}`);
  if (items.length) return el("div", { key: "urgent", class: "urgent" }, panel("Needs you", all, list(items)));
  const words = el("p", { class: "grow" }, el("strong", {}, "Nothing needs you. "), el("span", { class: "muted" }, "No approval is waiting, and no error is left to mend."));
  return el("div", { key: "calm", class: "calm note good row" }, icon("check"), words, all);
}

/**
 * Each severity is asked for apart, so that many mild incidents cannot hide a worse one.
 * @param {Severity} min_severity
 * @returns {Promise<Incident[]>}
 */
async function openIncidents(min_severity) {
  return (await get("incidents", { state: "open", consequences: "false", min_severity, limit: OPEN_INCIDENTS_READ })).incidents;
}

/** @returns {View<{ open: Incident[], serious: Incident[], actions: Action[], activity: Activity, health: Health }>} */
export function overview() {
  const history = atMostEvery(HISTORY_MS, () => Promise.all([get("activity"), loadHealth()]));
  return {
    title: "Overview",
    async load() {
      const [open, errors, critical, { actions }, [activity, health]] = await Promise.all([
        openIncidents("info"),
        openIncidents("error"),
        openIncidents("critical"),
        get("actions", { limit: ACTIONS_SHOWN }),
        history(),
      ]);
      const serious = [...critical, ...errors.filter(({ id }) => !critical.some((it) => it.id === id))];
      return { open, serious, actions, activity, health };
    },
    render({ open, serious, actions, activity, health }, board) {
      const { targets, packs, sources } = board.status;
      const rules = packs.reduce((sum, pack) => sum + pack.rules, 0);
      const lines = sources.reduce((sum, source) => sum + source.lines, 0);
      const noTarget = empty("overview", "No server is being watched", "Add a `[[target]]` to the config. It is picked up as you save.");
      const noAction = el("p", { class: "muted" }, "Nothing has been tried yet. Each fix appears here, with whether it worked.");
      return [
        heading("Overview", meta(counted(targets.length, "target"), !board.me.targets && counted(rules, "rule"), `${counted(lines, "line")} read`)),
        attention(board, open, serious),
        targets.length ? targets.map((name) => targetCard(name, board.status, health, open)) : el("div", { class: "card" }, noTarget),
        el(
          "div",
          { class: "columns", key: "recent" },
          panel("Latest actions", el("a", { href: "#/audit" }, "Audit"), list(actions.map(actionItem), noAction)),
          panel("Findings", el("span", { class: "muted" }, `${total(activity).toLocaleString()} in the last hour`), timeline(activity, "accent")),
        ),
      ];
    },
  };
}
