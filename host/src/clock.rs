//! Time. Decisions take it as an argument; only the edges of the program read it.

use std::mem::replace;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use rustix::time::{ClockId, clock_gettime};

/// Milliseconds: since 1970 for a moment, or else a length of time.
pub type Millis = u64;

pub const MINUTE: Millis = 60_000;
pub const DAY: Millis = 24 * 60 * MINUTE;

pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as Millis
}

/// Notices when the machine's clock is set, or the machine has slept.
pub struct StepWatch {
    wall: Millis,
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

#[derive(Debug, thiserror::Error)]
#[error("write a number and a unit, such as 30s, 5m or 14d")]
pub struct NotALength;

/// From text such as "30s" or "1h 30m". The config, the flags and the API all take this form.
pub fn parse_length(text: &str) -> Result<Millis, NotALength> {
    // Far above any real use, and far below overflow.
    const CENTURY: Millis = 100 * 365 * DAY;
    let length = humantime::parse_duration(&text.to_lowercase()).ok();
    // A capital M is months to some and minutes to others.
    let length = length.filter(|_| !text.ends_with('M')).ok_or(NotALength)?;
    Ok(length.as_millis().min(CENTURY.into()) as Millis)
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
        let (mut stopwatch, work) = (Stopwatch::start(), Duration::from_millis(100));
        let until = thread_time() + work;
        while thread_time() < until {}
        assert!(stopwatch.lap() > work * 9 / 10);
        std::thread::sleep(work);
        assert!(stopwatch.lap() < work / 2);
    }
}
