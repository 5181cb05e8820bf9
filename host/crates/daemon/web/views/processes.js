// Watched processes, and tasks with their attempts.

import { get, post, remove } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted, duration, number } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h } from "../lib/preact.js";
import { hasRole } from "../lib/rights.js";
import { href, useBefore } from "../lib/route.js";
import { actionButton } from "../parts/actions.js";
import { PAGE_SIZE, Pager } from "../parts/filters.js";
import { Empty, Heading, Item, List, Panel } from "../parts/layout.js";
import { Command } from "../parts/literal.js";
import { whenLoaded } from "../parts/loaded.js";
import { Badge, Meta, Prose, When } from "../parts/text.js";

/** @import { Attempt, Task, Watch } from "picket-api" */
/** @import { Toast } from "../parts/toasts.js" */

/** @param {{ job: Watch | Task }} props */
function Links({ job: { action, target } }) {
  const { approvals } = useBoard();
  return [
    approvals.some(({ id }) => id === action) && h("a", { key: "review", class: "button review", href: `#/approvals/${action}` }, "Review"),
    h("a", { key: "log", class: "button quiet", href: href("live", { target }) }, "Log"),
  ];
}

/** @type {(watch: Watch) => Toast} */
function reportRestart({ id, state, note }) {
  return state === "running" ? { text: `${id} has started again.` } : { tone: "warn", text: `${id} is not running: ${note}` };
}

/** @type {(watch: Watch) => Toast} */
function reportStop({ id, state, note }) {
  return state === "exited" ? { text: `${id} has stopped.` } : { tone: "warn", text: `${id} has not stopped: ${note}` };
}

/** @type {(watch: Watch) => Toast} */
function reportRemoval({ id, state, note }) {
  return state === "exited" ? { text: `${id} is no longer watched.` } : { tone: "warn", text: `${id}: ${note}` };
}

/** @type {(task: Task) => Toast} */
function reportTask({ id, state, note }) {
  return { tone: "info", text: `Task ${id} is ${state}${note ? `: ${note}` : "."}` };
}

/** @param {{ watch: Watch }} props */
function WatchButtons({ watch: { id, state, stopped, origin } }) {
  const { me } = useBoard();
  const isRunning = state === "running";
  const request = { path: { id } };
  const start = actionButton({ change: "watch.restart", label: stopped ? "Start" : "Restart", run: () => post("watches/{id}/restart", request), report: reportRestart });
  const stop = actionButton({
    change: "watch.stop",
    label: isRunning ? "Stop" : "Leave it stopped",
    style: isRunning ? "danger" : undefined,
    confirm: isRunning ? { title: `Stop ${id}?`, text: "This ends the process. Picket keeps its command, so an admin can start it again." } : undefined,
    run: () => post("watches/{id}/stop", request),
    report: reportStop,
  });
  const forget = actionButton({
    change: "watch.remove",
    label: "Remove",
    style: "danger",
    confirm: { title: `Remove ${id}?`, text: "Picket forgets its command, so it cannot be started from here again." },
    run: () => remove("watches/{id}", request),
    report: reportRemoval,
  });
  // One from the config cannot be removed, so stopping is the only way to accept that it has ended.
  const ending = isRunning ? stop : origin !== "config" ? forget : state === "exited" && !stopped && stop;
  return [hasRole(me, "admin") && state !== "pending" && start, hasRole(me, "staff") && ending];
}

/** @param {{ watch: Watch }} props */
function WatchRow({ watch }) {
  const { id, state, stopped, command, cwd, pid, started, matches, note, diagnosis } = watch;
  return h(Item, {
    lead: h(Badge, { word: stopped && state === "exited" ? "stopped" : state }),
    title: id,
    detail: [
      h(Command, { text: command }),
      h(Meta, { of: [cwd, pid && `pid ${pid}`, started && ["started ", h(When, { time: started })], matches > 0 && counted(matches, "finding"), note] }),
      diagnosis && h(Prose, { text: diagnosis }),
    ],
    end: [h(Links, { job: watch }), h(WatchButtons, { watch })],
  });
}

/** @param {{ attempt: Attempt }} props */
function AttemptRow({ attempt: { number: at, outcome, started, duration_ms, reason, diagnosis, last_lines } }) {
  const facts = [h(When, { time: started }), duration_ms !== null && `took ${duration(duration_ms)}`, reason];
  return h(
    "li",
    { class: "stack tight" },
    h("span", { class: "row" }, h("strong", {}, `Attempt ${at}`), h(Badge, { word: outcome ?? "running" }), h(Meta, { of: facts })),
    diagnosis && h(Prose, { text: diagnosis }),
    last_lines.length > 0 && h("pre", {}, last_lines.join("\n")),
  );
}

/** @param {{ task: Task }} props */
function TaskRow({ task }) {
  const { me } = useBoard();
  const { id, state, open, label, command, attempts, max_attempts, next_attempt, updated, note, history } = task;
  const retry = actionButton({ change: "task.retry", label: open ? "Retry now" : "Run again", run: () => post("tasks/{id}/retry", { path: { id } }), report: reportTask });
  const cancel = actionButton({ change: "task.cancel", label: "Cancel", style: "danger", run: () => post("tasks/{id}/cancel", { path: { id } }), report: reportTask });
  const summary = h("summary", {}, `${counted(attempts, "attempt")}${open ? ` of ${number(max_attempts)}` : ""}`);
  return h(
    Item,
    {
      lead: h(Badge, { word: state }),
      title: label || command,
      detail: [
        label && label !== command && h(Command, { text: command }),
        h(Meta, { of: [`task ${id}`, [next_attempt && "next attempt ", h(When, { time: next_attempt ?? updated })], note] }),
      ],
      end: [h(Links, { job: task }), hasRole(me, "admin") && command && (state === "scheduled" || !open) && retry, hasRole(me, "staff") && open && cancel],
    },
    history.length > 0 && h("details", { class: "attempts" }, summary, h("ol", { class: "stack" }, history.map((attempt) => h(AttemptRow, { key: attempt.number, attempt })))),
  );
}

export function Processes() {
  const before = useBefore();
  const jobs = useLoad(() => Promise.all([get("watches"), get("tasks", { query: { before, limit: PAGE_SIZE } })]), [before]);
  const noWatch = h(Empty, { icon: "terminal", title: "No process is being watched", text: "Add a `[[watch]]` to the config, or let an agent start one." });
  const noTask = h(Empty, { icon: "list", title: "No tasks", text: "`picket task run -- COMMAND` runs a command until it works." });
  return [
    h(Heading, { title: "Processes and tasks", about: "What the daemon runs on this machine." }),
    whenLoaded(jobs, ([{ watches }, { tasks }]) => [
      h(Panel, { title: "Processes" }, h(List, { items: watches.map((watch) => h(WatchRow, { key: watch.id, watch })), empty: noWatch })),
      h(Panel, { title: "Tasks" }, h(List, { items: tasks.map((task) => h(TaskRow, { key: task.id, task })), empty: noTask })),
      h(Pager, { shown: tasks }),
    ]),
  ];
}
