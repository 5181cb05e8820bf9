// One gesture does one thing: a second click, tap or Enter that soon follows the first is dropped, whatever it
// lands on. A click elsewhere, or an Enter after any other key, is meant, and works at once.

import { CHANGING, controlsUnder, lastChangeOf, SETTLE_MS } from "./shifts.js";

/** Longer than any system's usual double click, since a tired thumb is slower. */
const REPEAT_MS = 800;
const REACH_PX = { mouse: 12, finger: 32 };
const TICK = '[type="checkbox"], [type="radio"]';
const CONTROL = `a, button, summary, [data-opens], ${TICK}, label:has(${TICK})`;

/** @param {Event} event */
function drop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** @param {Event} event */
function targetOf(event) {
  return event.target instanceof Element ? event.target : document.body;
}

/** The place of the last click is covered by a shield, which the style sheet draws. */
function guardPointer() {
  const root = document.documentElement;
  let shield = { x: 0, y: 0, reach: 0, until: 0 };
  let isFinger = false;
  let isRepeat = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;

  function showShield() {
    const left = shield.until - performance.now();
    clearTimeout(timer);
    if (root.toggleAttribute("data-shield", left > 0)) timer = setTimeout(showShield, left);
  }

  /** @param {PointerEvent} event */
  function press(event) {
    const distance = Math.max(Math.abs(event.clientX - shield.x), Math.abs(event.clientY - shield.y));
    isFinger = event.pointerType !== "mouse";
    isRepeat = root.hasAttribute("data-shield") && distance < shield.reach - 1;
    // However long someone drums, it changes nothing more. Drumming on a link may turn pages.
    if (isRepeat && controlsUnder(event).some((control) => control.matches(CHANGING))) shield.until = performance.now() + REPEAT_MS;
  }

  /** @param {MouseEvent} event */
  function click(event) {
    const control = targetOf(event).closest(CONTROL);
    if (!event.detail) return;
    if (isRepeat || (event.detail > 1 && control?.matches(CHANGING))) return drop(event);
    if (!control) return;
    shield = { x: event.clientX, y: event.clientY, reach: isFinger ? REACH_PX.finger : REACH_PX.mouse, until: performance.now() + REPEAT_MS };
    for (const name of /** @type {const} */ (["x", "y", "reach"])) root.style.setProperty(`--shield-${name}`, `${shield[name]}px`);
    showShield();
  }

  addEventListener("pointerdown", press, true);
  // A press on the shield would move the focus, and select a word.
  addEventListener("mousedown", (event) => isRepeat && drop(event), true);
  addEventListener("click", click, true);
}

function guardKeys() {
  /** @type {{ target: Element, time: number } | undefined} The last Enter or Space, unless something else has followed it. */
  let last;
  /** @type {typeof last} The same for a click that no pointer made, such as a screen reader's. */
  let lastClick;
  let lastIntent = 0;
  let isSpaceDropped = false;

  function noteIntent() {
    last = lastClick = undefined;
    lastIntent = performance.now();
  }

  /** @param {KeyboardEvent} event */
  function isUnmeant(event) {
    const now = performance.now();
    const target = targetOf(event);
    // These are blank lines.
    if (target.matches("textarea") && (!last || last.target === target)) return false;
    if (event.repeat || (last && now - last.time < REPEAT_MS)) return true;
    // The page put this button under the focus, as a dialog does.
    return lastChangeOf(target) > Math.max(lastIntent, now - SETTLE_MS);
  }

  /** @param {KeyboardEvent} event */
  function press(event) {
    const target = targetOf(event);
    const isSpace = event.key === " " && target.matches(CONTROL);
    if (event.key !== "Enter" && !isSpace) return noteIntent();
    const isDropped = isUnmeant(event);
    if (!event.repeat) isSpaceDropped = isSpace && isDropped;
    if (isDropped) drop(event);
    else last = { target, time: performance.now() };
    if (last && target.matches(`${CHANGING}, input, textarea`)) last.time = performance.now();
  }

  /** @param {MouseEvent} event */
  function click(event) {
    const target = targetOf(event).closest(CHANGING);
    if (event.detail || !target) return;
    if (lastClick?.target === target && performance.now() - lastClick.time < REPEAT_MS) drop(event);
    lastClick = { target, time: performance.now() };
  }

  addEventListener("keydown", press, true);
  // Space presses a button as it is let go.
  addEventListener("keyup", (event) => event.key === " " && isSpaceDropped && drop(event), true);
  addEventListener("click", click, true);
  for (const type of ["input", "pointerdown"]) addEventListener(type, noteIntent, true);
}

export function guardAgainstRepeats() {
  guardPointer();
  guardKeys();
}
