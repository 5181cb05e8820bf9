// When Approve works: once the command's end has been seen, in a page that has had a person's eye for a moment.

/** A click that was meant for what lay here before, or to raise the window, must not approve. */
const ARMING_MS = 800;

export class Arming {
  isArmed = false;
  #hasSeenEnd = false;
  /** @type {boolean | undefined} Undefined until the page has been laid out. */
  #isEndInView;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #observer = new IntersectionObserver((entries) => {
    this.#isEndInView = Boolean(entries.at(-1)?.isIntersecting);
    if (!this.#hasSeenEnd) this.#restart();
  });
  #onChange;

  /**
   * @param {() => void} onChange
   * @param {AbortSignal} signal Ends it.
   */
  constructor(onChange, signal) {
    this.#onChange = onChange;
    for (const type of ["blur", "focus", "visibilitychange"]) addEventListener(type, () => this.#restart(), { signal });
    signal.addEventListener("abort", () => this.#observer.disconnect());
  }

  /** @param {Element} end */
  watch(end) {
    this.#observer.observe(end);
  }

  #restart() {
    clearTimeout(this.#timer);
    const isAttended = document.hasFocus() && !document.hidden;
    this.#hasSeenEnd ||= isAttended && this.#isEndInView === true;
    if (isAttended && this.#hasSeenEnd) this.#timer = setTimeout(() => this.#set(true), ARMING_MS);
    this.#set(false);
  }

  /** @param {boolean} isArmed */
  #set(isArmed) {
    this.isArmed = isArmed;
    this.#onChange();
  }

  get needsScrolling() {
    return !this.#hasSeenEnd && this.#isEndInView === false;
  }
}
