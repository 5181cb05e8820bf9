// What needs a person, and then how each target is doing.

import { get } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted, number } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h } from "../lib/preact.js";
import { Timeline, total } from "../parts/charts.js";
import { loadHealth, TargetCard } from "../parts/health.js";
import { Icon } from "../parts/icons.js";
import { Empty, Heading, Item, List, Panel } from "../parts/layout.js";
import { whenLoaded } from "../parts/loaded.js";
import { actionRow, approvalRow, incidentRow, mistakeRow } from "../parts/rows.js";
import { Badge, Meta } from "../parts/text.js";

/** @import { Action, Activity, Connector, Incident, Severity, Source, Status } from "picket-api" */
/** @import { Board } from "../lib/board.js" */

const HISTORY_MS = 5000;
const INCIDENTS_SHOWN = 3;
const ACTIONS_SHOWN = 4;
const OPEN_INCIDENTS_READ = 100;
const MISSING_LOG = "The file is not there, so no failure in it is seen. Check its `path` in the config, or start what writes it.";

/** @param {Connector | Source} part */
function isBroken({ state }) {
  return state === "down" || state === "failing";
}

/**
 * Whether the incident only repeats one of the `troubles`.
 * @param {Incident} incident
 * @param {Status} status
 */
function isRepeat({ target, pack, rule, fields }, { sources, escalations }) {
  if (pack !== "health") return false;
  if (rule === "log-unreadable") return sources.some((source) => isBroken(source) && source.target === target && source.name === fields.source);
  return rule === "gave-up" && escalations.some(({ id }) => String(id) === fields.action);
}

/**
 * A connector that is down is no news while its target is stopped on purpose, or has an incident that says more.
 * @param {Connector} connector
 * @param {Status} status
 * @param {Incident[]} news
 */
function isExplained({ target }, status, news) {
  const { phase, maintenance } = status.target_states.find((state) => state.target === target) ?? {};
  return Boolean(maintenance) || (phase?.name ?? "running") !== "running" || news.some((incident) => incident.target === target);
}

/**
 * @param {string} word
 * @param {string} title
 * @param {string | null} why
 * @param {string} [to]
 */
function brokenRow(word, title, why, to) {
  return h(Item, { key: title, to, lead: h(Badge, { word, tone: "bad" }), title, detail: h(Meta, { of: [why] }) });
}

/**
 * @param {Board} board
 * @param {Incident[]} news
 */
function troubles({ status, approvals }, news) {
  const connectors = status.connectors.filter((connector) => !isExplained(connector, status, news));
  const parts = [...connectors, ...status.sources].filter(isBroken);
  const missing = status.sources.filter(({ state }) => state === "waiting");
  return [
    ...approvals.map(approvalRow),
    ...status.escalations.map(actionRow),
    ...status.errors.map(mistakeRow),
    ...parts.map(({ state, target, name, error }) => brokenRow(state, `${target}: ${name}`, error)),
    ...missing.map(({ target, name, note }) => brokenRow("missing", `${target}: ${name}`, note ? `Nothing is read, as ${note}.` : MISSING_LOG)),
    ...status.packs
      .filter(({ state }) => state === "quarantined")
      .map(({ name, last_fault, quarantined_on }) => brokenRow("stopped", `The pack ${name} is quarantined on ${quarantined_on.join(", ")}`, last_fault, "#/packs")),
    ...status.packs
      .filter(({ slow_on }) => slow_on.length)
      .map(({ name, slow_on }) => brokenRow("slow", `The pack ${name} is in the slow lane on ${slow_on.join(", ")}`, "Its findings come late.", "#/packs")),
    ...status.channels
      .filter(({ last_error, waiting }) => last_error && waiting)
      .map(({ name, waiting, last_error }) => brokenRow("failing", `${counted(waiting, "notice")} cannot reach ${name}`, last_error)),
  ];
}

/** @param {{ open: Incident[], serious: Incident[] }} props `serious` has the worst first. */
function NeedsYou({ open, serious }) {
  const board = useBoard();
  const news = serious.filter((incident) => !isRepeat(incident, board.status)).slice(0, INCIDENTS_SHOWN);
  const critical = news.filter(({ severity }) => severity === "critical");
  const items = [...critical.map(incidentRow), ...troubles(board, news), ...news.slice(critical.length).map(incidentRow)];
  const count = `${open.length}${open.length === OPEN_INCIDENTS_READ ? " or more" : ""}`;
  const all = open.length > 0 && h("a", { href: "#/incidents?state=open" }, `Open incidents: ${count}`);
  if (items.length) return h("div", { class: "urgent" }, h(Panel, { title: "Needs you", aside: all }, h(List, { items })));
  const words = h("p", { class: "grow" }, h("strong", {}, "Nothing needs you. "), h("span", { class: "muted" }, "No approval is waiting, and no error is left to mend."));
  return h("div", { class: "calm note good row" }, h(Icon, { name: "check" }), words, all);
}

/** @param {{ actions: Action[], activity: Activity }} props */
function Recent({ actions, activity }) {
  const empty = h("p", { class: "muted" }, "Nothing has been tried yet. Each fix appears here, with whether it worked.");
  return h(
    "div",
    { class: "columns" },
    h(Panel, { title: "Latest actions", aside: h("a", { href: "#/audit" }, "Audit") }, h(List, { items: actions.map(actionRow), empty })),
    h(Panel, { title: "Findings", aside: h("span", { class: "muted" }, `${number(total(activity))} in the last hour`) }, h(Timeline, { activity, tone: "accent" })),
  );
}

/**
 * Each severity is asked for apart, so that many mild incidents cannot hide a worse one.
 * @param {Severity} min_severity
 */
async function openIncidents(min_severity) {
  return (await get("incidents", { query: { state: "open", consequences: false, min_severity, limit: OPEN_INCIDENTS_READ } })).incidents;
}

async function loadNews() {
  const [open, errors, critical, { actions }] = await Promise.all([
    openIncidents("info"),
    openIncidents("error"),
    openIncidents("critical"),
    get("actions", { query: { limit: ACTIONS_SHOWN } }),
  ]);
  return { open, serious: [...critical, ...errors.filter(({ id }) => !critical.some((worse) => worse.id === id))], actions };
}

export function Overview() {
  const { status, me } = useBoard();
  const { targets, packs, sources } = status;
  const news = useLoad(loadNews, []);
  const history = useLoad(() => Promise.all([get("activity"), loadHealth(targets)]), [targets.join()], { everyMs: HISTORY_MS });
  const rules = packs.reduce((sum, pack) => sum + pack.rules, 0);
  const lines = sources.reduce((sum, source) => sum + source.lines, 0);
  const about = h(Meta, { of: [counted(targets.length, "target"), !me.targets && counted(rules, "rule"), `${counted(lines, "line")} read`] });
  const noTarget = h(Empty, { icon: "overview", title: "No server is being watched", text: "Add a `[[target]]` to the config. It is picked up as you save." });
  return [
    h(Heading, { title: "Overview", about }),
    whenLoaded(news, ({ open, serious, actions }) => [
      h(NeedsYou, { open, serious }),
      whenLoaded(history, ([activity, health]) => [
        targets.length ? targets.map((name) => h(TargetCard, { key: name, name, health, open })) : h("div", { class: "card" }, noTarget),
        h(Recent, { actions, activity }),
      ]),
    ]),
  ];
}
