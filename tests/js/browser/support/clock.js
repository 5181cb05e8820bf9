// The guards go by `performance.now`. A test that holds it still presses twice "within 600 ms" on a machine of any speed.

/** Call this before the page loads. */
export function addClock(page) {
  return page.addInitScript(() => {
    const real = performance.now.bind(performance);
    let ahead = 0;
    let stoppedAt;
    performance.now = () => (stoppedAt ?? real()) + ahead;
    window.clock = {
      stop: () => (stoppedAt ??= real()),
      start: () => (stoppedAt = undefined),
      advance(ms) {
        ahead += ms;
        // A change to the page makes the guard look at its time.
        document.body.appendChild(new Comment()).remove();
      },
    };
  });
}

/** Stops the clock, and then moves it on. */
export function pass(page, ms) {
  return page.evaluate((ms) => {
    window.clock.stop();
    window.clock.advance(ms);
  }, ms);
}

export function startClock(page) {
  return page.evaluate(() => window.clock.start());
}

/** Stops the clock once the guards have forgotten every press and shift so far. */
export async function calm(page) {
  // A scroll is reported with the next frame, and until then passes for a shift.
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  await pass(page, 2000);
  await page.locator(":root:not([data-shield])").waitFor({ state: "attached" });
}

export async function centreOf(control) {
  const { x, y, width, height } = await control.boundingBox();
  return [x + width / 2, y + height / 2];
}
