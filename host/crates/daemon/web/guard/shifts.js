// A button that changes something, or a row of a list, takes no click just after it has moved or has taken
// another's place. Nobody can have aimed at it yet. Meanwhile it has `data-held`, which lets a click fall through.

/** About as long as it takes to notice a change and to stop a finger. */
export const SETTLE_MS = 500;
const SMALLEST_MOVE_PX = 8;

export const CHANGING = "[data-change]";
const WATCHED = `${CHANGING}, [data-row]`;

/**
 * `meaning` tells what a press would do, and `since` is when that was last different.
 * @typedef {{ box: DOMRect, meaning: string, since: number, heldUntil: number }} Spot
 */

/** @type {Map<Element, Spot>} */
let spots = new Map();
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/** @param {Element} control */
function meaningOf(control) {
  return control.matches(CHANGING) ? [control.getAttribute("data-change"), control.textContent, control.ariaBusy].join() : "";
}

/** @type {(a: DOMRect, b: DOMRect) => boolean} */
function areApart(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y) >= SMALLEST_MOVE_PX;
}

/** @type {(a: DOMRect, b: DOMRect) => boolean} */
function overlap(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

function review() {
  const now = performance.now();
  const boxes = new Map([...document.querySelectorAll(WATCHED)].map((control) => [control, control.getBoundingClientRect()]));
  const vacated = [...spots].flatMap(([control, { box }]) => {
    const fresh = boxes.get(control);
    return !fresh || areApart(box, fresh) ? [box] : [];
  });
  const before = spots;
  spots = new Map();
  for (const [control, box] of boxes) {
    const old = before.get(control);
    const meaning = meaningOf(control);
    const isNew = meaning !== (old?.meaning ?? "");
    const hasShifted = (old && areApart(old.box, box)) || vacated.some((other) => overlap(other, box));
    const heldUntil = isNew || hasShifted ? now + SETTLE_MS : (old?.heldUntil ?? 0);
    spots.set(control, { box, meaning, since: isNew ? now : (old?.since ?? 0), heldUntil });
  }
  markHeld();
}

function markHeld() {
  const now = performance.now();
  let next = Infinity;
  for (const [control, { heldUntil }] of spots) {
    if (control.toggleAttribute("data-held", heldUntil > now)) next = Math.min(next, heldUntil);
  }
  clearTimeout(timer);
  if (next < Infinity) timer = setTimeout(markHeld, next - now);
}

/** Whoever scrolls or resizes the page expects it to move. */
function acceptPlaces() {
  for (const [control, spot] of spots) spot.box = control.getBoundingClientRect();
}

/** @param {MouseEvent} event */
export function controlsUnder({ clientX, clientY }) {
  const point = new DOMRect(clientX, clientY, 1, 1);
  return [...spots].filter(([, { box }]) => overlap(box, point)).map(([control]) => control);
}

/**
 * When it appeared, took another name, or finished its work.
 * @param {Element} control
 */
export function lastChangeOf(control) {
  return spots.get(control)?.since ?? 0;
}

/** @param {() => void} onMiss Called for a click that fell through. */
export function guardAgainstShifts(onMiss) {
  const attributeFilter = ["aria-busy", "class", "hidden", "open"];
  new MutationObserver(review).observe(document.body, { subtree: true, childList: true, characterData: true, attributeFilter });
  for (const type of ["scroll", "resize"]) addEventListener(type, acceptPlaces, { capture: true, passive: true });
  /** @param {MouseEvent} event */
  function notice(event) {
    const target = /** @type {Element} */ (event.target);
    if (event.detail && controlsUnder(event).some((control) => control.hasAttribute("data-held") && target.contains(control))) onMiss();
  }
  // This listens first, since a click that is taken changes its own button.
  addEventListener("click", notice, true);
}
