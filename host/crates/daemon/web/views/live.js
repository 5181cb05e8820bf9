import { get } from "../lib/api.js";
import { el, patch } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { atMostEvery, redraw } from "../lib/page.js";
import { LogBuffer } from "../live/buffer.js";
import { follow } from "../live/feed.js";
import { literally, Rows } from "../live/rows.js";
import { icon } from "../parts/icons.js";
import * as ui from "../parts/widgets.js";

/** @import { Route, View } from "../lib/page.js" */
/** @import { Row } from "../live/buffer.js" */

/** Faster than this, nobody could read it anyway. */
const DRAW_MS = 50;

class LiveLog {
  #buffer = new LogBuffer();
  #rows = new Rows();
  #overlay = el("div", { class: "log-overlay" });
  #footer = el("footer", { class: "row small" });
  /** @type {{ rows: Row[], received: number } | undefined} What was here when the reader paused. */
  #paused;
  /** @type {string | undefined} Why there is no stream; empty while there is one. */
  #loss;
  #isDue = false;
  #drawnTop = 0;
  search = "";
  onlyFindings = false;
  element = el("div", { class: "card console" }, this.#rows.element, this.#overlay, this.#footer);

  /**
   * @param {string} target
   * @param {AbortSignal} signal
   */
  constructor(target, signal) {
    follow(target, signal, {
      onConnect: () => this.#buffer.expectReplay(),
      onEvents: (events) => {
        for (const event of events) this.#buffer.take(event);
        this.#loss = "";
        this.#drawSoon();
      },
      onLoss: (why) => {
        this.#loss = why;
        this.#drawSoon();
      },
    });

    // Scrolling back, selecting text and tabbing to a link all need the lines to hold still.
    const log = this.#rows.element;
    log.onscroll = () => {
      if (this.#hasScrolledBack()) this.setPaused(true);
      else if (this.#paused) this.draw();
    };
    log.addEventListener("focusin", (event) => event.target !== log && this.setPaused(true));
    const holdSelection = () => {
      const selection = getSelection();
      if (selection && !selection.isCollapsed && log.contains(selection.anchorNode)) this.setPaused(true);
    };
    document.addEventListener("selectionchange", holdSelection, { signal });
    const resizes = new ResizeObserver(() => this.#drawSoon());
    resizes.observe(log);
    signal.addEventListener("abort", () => resizes.disconnect());
  }

  get isPaused() {
    return Boolean(this.#paused);
  }

  /** @param {boolean} isPaused */
  setPaused(isPaused) {
    if (isPaused === this.isPaused) return;
    this.#paused = isPaused ? { rows: [...this.#buffer.rows], received: this.#buffer.received } : undefined;
    this.draw();
    redraw();
  }

  #hasScrolledBack() {
    return !this.#paused && this.#rows.element.scrollTop < this.#drawnTop && !this.#rows.isAtEnd;
  }

  #drawSoon() {
    if (this.#isDue) return;
    this.#isDue = true;
    setTimeout(() => {
      this.#isDue = false;
      // The scroll event may still be on its way.
      if (this.#hasScrolledBack()) this.setPaused(true);
      else this.draw();
    }, DRAW_MS);
  }

  draw(toEnd = !this.#paused) {
    const all = this.#paused?.rows ?? this.#buffer.rows;
    const pattern = new RegExp(literally(this.search), "i");
    /** @param {Row} row */
    const fits = (row) => !row.source || ((!this.onlyFindings || row.covered || row.match) && pattern.test(row.text));
    const shown = this.search || this.onlyFindings ? all.filter(fits) : all;
    this.#rows.draw(shown, this.search, toEnd);
    this.#drawnTop = this.#rows.element.scrollTop;

    const none = all.length
      ? ui.empty("live", "No line fits", "Change the search or the filter.")
      : ui.empty("live", "Waiting for lines", "They appear as they are written. What a rule finds is highlighted.");
    patch(this.#overlay, !shown.length && none);
    const [tone, state] = this.#state();
    const count = shown === all ? counted(all.length, "line") : `${shown.length.toLocaleString()} of ${counted(all.length, "line")}`;
    patch(this.#footer, el("span", { class: `dot ${tone}` }), el("span", { class: "grow" }, state), el("span", { class: "muted" }, count));
  }

  #state() {
    if (this.#loss) return ["bad", `${this.#loss} Reconnecting…`];
    if (this.#paused) return ["warn", `Paused, with ${counted(this.#buffer.received - this.#paused.received, "new line")}`];
    return this.#loss === undefined ? ["info", "Connecting…"] : ["good", "Live"];
  }
}

/** The targets under which watches and tasks keep their lines. */
async function jobTargets() {
  if ((await get("me")).targets) return [];
  const [{ watches }, { tasks }] = await Promise.all([get("watches"), get("tasks", { limit: 20 })]);
  return [...watches, ...tasks].map(({ target }) => String(target));
}

/**
 * @param {Route} route
 * @returns {View<string[]>}
 */
export function liveView(route) {
  const closing = new AbortController();
  const log = new LiveLog(route.query.get("target") ?? "", closing.signal);

  /** @param {{ target: HTMLInputElement }} event */
  function oninput({ target }) {
    log.search = target.value;
    log.draw(true);
  }
  function toggleFindings() {
    log.onlyFindings = !log.onlyFindings;
    log.draw(true);
    redraw();
  }
  return {
    title: "Live log",
    load: atMostEvery(10_000, jobTargets),
    close: () => closing.abort(),
    drawn() {
      if (log.element.isConnected) return;
      document.getElementById("console")?.replaceChildren(log.element);
      // The search outlasts a change of target.
      log.search = document.querySelector("input")?.value ?? "";
    },
    render: (jobs, { status }) => [
      el(
        "header",
        { class: "heading" },
        el("h1", {}, "Live log"),
        el(
          "div",
          { class: "row" },
          ui.filter(route, "target", ui.targetOptions([...status.targets, ...jobs])),
          el("input", { type: "search", placeholder: "Search", "aria-label": "Search the log", oninput }),
          el("button", { "aria-pressed": String(log.onlyFindings), onclick: toggleFindings }, "Findings only"),
          el("button", { class: log.isPaused ? "pause primary" : "pause", onclick: () => log.setPaused(!log.isPaused) }, icon(log.isPaused ? "play" : "pause"), log.isPaused ? "Resume" : "Pause"),
        ),
      ),
      el("div", { id: "console", "data-own": true }),
    ],
  };
}
