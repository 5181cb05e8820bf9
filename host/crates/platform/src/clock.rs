//! The machine's clocks.

use std::mem::replace;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use rustix::time::{ClockId, clock_gettime};

/// In milliseconds since 1970.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// Notices when the machine's clock is set, or the machine has slept.
pub struct StepWatch {
    wall: u64,
    monotonic: Instant,
}

impl StepWatch {
    /// Less than this may be drift, or a pause between reading the two clocks.
    const SMALLEST_STEP: i64 = 1000;

    pub fn start() -> Self {
        Self { wall: now(), monotonic: Instant::now() }
    }

    /// How far the clock has been set ahead since the last call, or back if that is negative.
    pub fn check(&mut self) -> Option<i64> {
        let before = replace(self, Self::start());
        let passed = (self.monotonic - before.monotonic).as_millis() as i64;
        let step = self.wall as i64 - before.wall as i64 - passed;
        (step.abs() >= Self::SMALLEST_STEP).then_some(step)
    }
}

/// The processor time that this thread has used. Packs are timed by it, so that a busy or
/// paused machine is never taken for a faulty pack.
pub fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Gives laps of [`thread_time`] too short and many for a system call each. A lap may be too long
/// by [`Self::GRAIN`].
pub struct Stopwatch {
    lap_started: Instant,
    checked: Instant,
    thread_time: Duration,
}

impl Stopwatch {
    const GRAIN: Duration = Duration::from_micros(200);

    pub fn start() -> Self {
        let now = Instant::now();
        Self { lap_started: now, checked: now, thread_time: thread_time() }
    }

    pub fn lap(&mut self) -> Duration {
        let now = Instant::now();
        let by_the_wall = now - replace(&mut self.lap_started, now);
        if now - self.checked < Self::GRAIN {
            return by_the_wall;
        }
        self.checked = now;
        let before = replace(&mut self.thread_time, thread_time());
        by_the_wall.min(self.thread_time.saturating_sub(before))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lap_counts_its_own_work_but_no_pause_and_no_earlier_work() {
        let mut stopwatch = Stopwatch::start();
        let work = Duration::from_millis(100);
        let until = thread_time() + work;
        while thread_time() < until {}
        assert!(stopwatch.lap() > work * 9 / 10);
        std::thread::sleep(work);
        assert!(stopwatch.lap() < work / 2);
    }
}
