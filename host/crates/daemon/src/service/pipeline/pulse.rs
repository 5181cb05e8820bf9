//! Notices when the whole process was paused, or the clock was set. An idle pipeline sleeps, and so
//! could not.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use picket_core::time::Millis;
use picket_platform::clock;
use picket_platform::clock::StepWatch;
use tokio::sync::watch;

const BEAT: Millis = 1000;
/// A turn or a beat this late means that Picket was paused, or was waiting for the database.
pub const STALL: Millis = 250;
/// After this long, the whole machine may have been paused.
pub const LONG_STALL: Millis = 5000;

pub struct Pulse {
    last_look: Mutex<Look>,
    disturbances: watch::Sender<Disturbances>,
}

struct Look {
    time: Millis,
    clock: StepWatch,
}

/// Since the daemon started.
#[derive(Clone, Copy, Default)]
pub struct Disturbances {
    pub clock_steps: u64,
    pub long_stalls: u64,
    /// Of the latest stall, long or not.
    pub stall_ended: Millis,
}

impl Pulse {
    /// Call this inside a Tokio runtime. It beats until it is dropped.
    pub fn start() -> Arc<Self> {
        let look = Look { time: clock::now(), clock: StepWatch::start() };
        let pulse =
            Arc::new(Self { last_look: look.into(), disturbances: watch::Sender::default() });
        let beating = Arc::downgrade(&pulse);
        tokio::spawn(async move {
            while beating.upgrade().map(|pulse| pulse.look()).is_some() {
                tokio::time::sleep(Duration::from_millis(BEAT)).await;
            }
        });
        pulse
    }

    /// Whoever wakes first after a pause notices it, so nobody acts as if there had been none.
    pub fn look(&self) -> Disturbances {
        let mut last = self.last_look.lock().unwrap();
        let now = clock::now();
        let late = now.saturating_sub(std::mem::replace(&mut last.time, now) + BEAT);
        let has_stepped = last.clock.check().is_some();
        self.disturbances.send_if_modified(|all| {
            all.clock_steps += u64::from(has_stepped);
            all.long_stalls += u64::from(late >= LONG_STALL);
            if late >= STALL {
                all.stall_ended = now;
            }
            // The rest can wait for a pipeline's next turn, but a step moves its deadlines.
            has_stepped
        });
        *self.disturbances.borrow()
    }

    pub fn clock_steps(&self) -> watch::Receiver<Disturbances> {
        self.disturbances.subscribe()
    }
}
