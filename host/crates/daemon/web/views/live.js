import { get } from "../lib/api.js";
import { useBoard } from "../lib/board.js";
import { counted, number } from "../lib/format.js";
import { useLoad } from "../lib/load.js";
import { h, useLayoutEffect, useMemo, useState } from "../lib/preact.js";
import { useQuery } from "../lib/route.js";
import { useFeed } from "../live/feed.js";
import { Rows } from "../live/rows.js";
import { Filter, SearchBox, targetOptions } from "../parts/filters.js";
import { Icon } from "../parts/icons.js";
import { Empty, Heading } from "../parts/layout.js";
import { Failed, Loading, Stale } from "../parts/loaded.js";
import { literally } from "../parts/text.js";

/** @import { Row } from "../live/buffer.js" */

const JOBS_MS = 10_000;
const TASKS_OFFERED = 20;

/**
 * @param {Row[]} rows
 * @param {string} search
 * @param {boolean} onlyFindings
 */
function narrowed(rows, search, onlyFindings) {
  if (!search && !onlyFindings) return rows;
  const pattern = new RegExp(literally(search), "i");
  return rows.filter((row) => !row.source || ((!onlyFindings || row.covered || row.match) && pattern.test(row.text)));
}

/** @param {{ hasLines: boolean, trouble: string | undefined }} props */
function NoRows({ hasLines, trouble }) {
  if (hasLines) return h(Empty, { icon: "live", title: "No line fits", text: "Change the search or the filter." });
  if (trouble) return h(Failed, { why: trouble });
  if (trouble === undefined) return h(Loading);
  return h(Empty, { icon: "live", title: "Waiting for lines", text: "They appear as they are written. What a rule finds is highlighted." });
}

/**
 * This is apart from the controls, as it is drawn many times a second.
 * @param {{ target: string, search: string, onlyFindings: boolean, isPaused: boolean, onPause: () => void }} props
 */
function Console({ target, search, onlyFindings, isPaused, onPause }) {
  const { buffer, trouble } = useFeed(target);
  const paused = useMemo(() => (isPaused ? { rows: [...buffer.rows], received: buffer.received } : undefined), [isPaused, buffer]);
  const all = paused?.rows ?? buffer.rows;
  const rows = narrowed(all, search, onlyFindings);

  function state() {
    // With no lines, the reason fills the log itself.
    if (trouble) return ["bad", all.length ? trouble : "Not connected"];
    if (paused) return ["warn", `Paused, with ${counted(buffer.received - paused.received, "new line")}`];
    return trouble === undefined ? ["info", "Connecting…"] : ["good", "Live"];
  }

  const [tone, words] = state();
  const count = `${rows === all ? "" : `${number(rows.length)} of `}${counted(all.length, "line")}`;
  return h(
    "div",
    { class: `card console${target ? "" : " of-all"}`, style: { "--origin": `${buffer.longestTarget}ch` } },
    h(Rows, { rows, search, filter: `${onlyFindings} ${search}`, isPaused, onPause }),
    !rows.length && h("div", { class: "log-overlay" }, h(NoRows, { hasLines: all.length > 0, trouble })),
    h("footer", { class: "row small" }, h("span", { class: `dot ${tone}` }), h("span", { class: "grow" }, words), h("span", { class: "muted" }, count)),
  );
}

/** The targets under which watches and tasks keep their lines. */
async function jobTargets() {
  const [{ watches }, { tasks }] = await Promise.all([get("watches"), get("tasks", { query: { limit: TASKS_OFFERED } })]);
  return [...watches, ...tasks].map(({ target }) => target);
}

export function LiveLog() {
  const { status, me } = useBoard();
  const [target] = useQuery("target");
  const [search] = useQuery("q");
  const [findings, setFindings] = useQuery("findings");
  const [isPaused, setPaused] = useState(false);
  const jobs = useLoad(async () => (me.targets ? [] : jobTargets()), [Boolean(me.targets)], { everyMs: JOBS_MS });
  const onlyFindings = Boolean(findings);
  useLayoutEffect(() => setPaused(false), [target]);
  return [
    h(
      Heading,
      { title: "Live log" },
      h(Filter, { name: "target", options: targetOptions([...status.targets, ...(jobs.data ?? [])]) }),
      h(SearchBox, { label: "Search the log", isInstant: true }),
      h("button", { "aria-pressed": onlyFindings, onClick: () => setFindings(onlyFindings ? "" : "only") }, "Findings only"),
      h("button", { class: isPaused ? "pause primary" : "pause", onClick: () => setPaused(!isPaused) }, h(Icon, { name: isPaused ? "play" : "pause" }), isPaused ? "Resume" : "Pause"),
    ),
    h(Stale, { why: jobs.error && `The processes cannot be listed: ${jobs.error}` }),
    h("div", { id: "console" }, h(Console, { key: target, target, search, onlyFindings, isPaused, onPause: () => setPaused(true) })),
  ];
}
