//! Interrupts running guests, so that their deadlines can be checked.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;
use std::{io, thread};

use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(5);

/// Ticks only while a guest runs, so an idle daemon stays idle.
pub struct Ticker {
    activity: Arc<Activity>,
    wake: Sender<()>,
}

#[derive(Default)]
struct Activity {
    running: AtomicUsize,
    /// Whoever sets this must see to it that the thread ticks.
    is_ticking: AtomicBool,
}

impl Ticker {
    pub fn start(engine: &Engine) -> io::Result<Arc<Self>> {
        let (wake, woken) = channel();
        let ticker = Self { activity: Arc::default(), wake };
        let engine = engine.clone();
        let activity = ticker.activity.clone();
        thread::Builder::new().name("ticker".into()).spawn(move || {
            for () in woken {
                loop {
                    thread::sleep(TICK);
                    engine.increment_epoch();
                    if activity.try_to_rest() {
                        break;
                    }
                }
            }
        })?;
        Ok(Arc::new(ticker))
    }

    pub fn during<T>(&self, call: impl FnOnce() -> T) -> T {
        let Activity { running, is_ticking } = &*self.activity;
        running.fetch_add(1, SeqCst);
        if !is_ticking.load(SeqCst) && !is_ticking.swap(true, SeqCst) {
            // The thread outlives this sender.
            let _ = self.wake.send(());
        }
        let result = call();
        running.fetch_sub(1, SeqCst);
        result
    }
}

impl Activity {
    /// True if no guest runs, or if a wake-up is already on its way.
    fn try_to_rest(&self) -> bool {
        // The flag is cleared first, so a call that begins now either is counted or sends a wake-up.
        self.is_ticking.store(false, SeqCst);
        self.running.load(SeqCst) == 0 || self.is_ticking.swap(true, SeqCst)
    }
}
