// Watched processes, and tasks with their attempts.

import { get, post, remove } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { counted, duration, number } from "../lib/format.js";
import { href } from "../lib/page.js";
import { hasRole } from "../lib/rights.js";
import { commandButton } from "../parts/commands.js";
import * as ui from "../parts/widgets.js";

/** @import { Board, Route, View } from "../lib/page.js" */
/** @import { Attempt, Task, Watch } from "../lib/shapes.js" */

/**
 * @param {Watch | Task} job
 * @param {Board} board
 */
function links({ action, target }, { approvals }) {
  return [
    approvals.some(({ id }) => id === action) && el("a", { key: "review", class: "button review", href: `#/approvals/${action}` }, "Review"),
    el("a", { class: "button quiet", href: href("live", { target }) }, "Log"),
  ];
}

/**
 * @param {Watch} watch
 * @param {Board} board
 */
function watchItem(watch, board) {
  const { id, state, command, cwd, pid, started, matches, note, diagnosis, origin, target: subject } = watch;
  const isStaff = hasRole(board.me, "staff");
  const path = `watches/${encodeURIComponent(id)}`;
  return ui.item({
    key: id,
    lead: ui.badge(state),
    title: id,
    detail: [
      el("span", { class: "mono literal" }, command),
      ui.meta(cwd, pid && `pid ${pid}`, started && ["started ", ui.when(started)], matches > 0 && counted(matches, "finding"), note),
      diagnosis && ui.prose(diagnosis),
    ],
    end: [
      links(watch, board),
      hasRole(board.me, "admin") && state !== "pending" && commandButton("Restart", { subject, run: () => post(`${path}/restart`), done: `${id} is restarting.` }),
      isStaff && origin !== "config" && commandButton(state === "running" ? "Stop" : "Remove", { subject, style: "danger", run: () => remove(path), done: `${id} is gone.` }),
    ],
  });
}

/** @param {Attempt} attempt */
function attemptItem({ number: at, outcome, started, duration_ms, reason, diagnosis, last_lines }) {
  return el(
    "li",
    { key: at, class: "stack tight" },
    el("span", { class: "row" }, el("strong", {}, `Attempt ${at}`), ui.badge(outcome ?? "running"), ui.meta(ui.when(started), duration_ms !== null && `took ${duration(duration_ms)}`, reason)),
    diagnosis && ui.prose(diagnosis),
    last_lines.length > 0 && el("pre", {}, last_lines.join("\n")),
  );
}

/**
 * @param {Task} task
 * @param {Board} board
 */
function taskItem(task, board) {
  const { id, state, open, label, command, attempts, retries, next_attempt, updated, note, history, target: subject } = task;
  const isStaff = hasRole(board.me, "staff");
  const canRetry = hasRole(board.me, "admin") && command && (state === "scheduled" || !open);
  const row = ui.item({
    key: id,
    lead: ui.badge(state),
    title: label || command,
    detail: [
      label && label !== command && el("span", { class: "mono literal" }, command),
      ui.meta(`task ${id}`, next_attempt ? ["next attempt ", ui.when(next_attempt)] : ui.when(updated), note),
    ],
    end: [
      links(task, board),
      canRetry && commandButton(open ? "Retry now" : "Run again", { subject, run: () => post(`tasks/${id}/retry`), done: `Task ${id} will run.` }),
      isStaff && open && commandButton("Cancel", { subject, style: "danger", run: () => post(`tasks/${id}/cancel`), done: `Task ${id} is cancelled.` }),
    ],
  });
  const summary = el("summary", {}, `${counted(attempts, "attempt")}${open ? ` of ${number(retries + 1)}` : ""}`);
  if (history.length) row.append(el("details", { class: "attempts" }, summary, el("ol", { class: "stack" }, history.map(attemptItem))));
  return row;
}

/**
 * @param {Route} route
 * @returns {View<[{ watches: Watch[] }, { tasks: Task[] }]>}
 */
export function processesView(route) {
  return {
    title: "Processes",
    load: () => Promise.all([get("watches"), get("tasks", { before: route.query.get("before"), limit: ui.PAGE_SIZE })]),
    render([{ watches }, { tasks }], board) {
      const noWatch = ui.empty("terminal", "No process is being watched", "Add a `[[watch]]` to the config, or let an agent start one.");
      const noTask = ui.empty("list", "No tasks", "`picket task run -- COMMAND` runs a command until it works.");
      return [
        ui.heading("Processes and tasks", "What the daemon runs on this machine."),
        ui.panel("Processes", null, ui.list(watches.map((watch) => watchItem(watch, board)), noWatch)),
        ui.panel("Tasks", null, ui.list(tasks.map((task) => taskItem(task, board)), noTask)),
        ui.pager(route, tasks),
      ];
    },
  };
}
