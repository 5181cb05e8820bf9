//! Interrupts running guests, so that their deadlines can be checked.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;
use std::{io, thread};

use wasmtime::Engine;

const TICK: Duration = Duration::from_millis(5);

/// Ticks only while a guest runs, so an idle daemon stays idle.
pub struct Ticker {
    running: Arc<AtomicUsize>,
    wake: SyncSender<()>,
}

impl Ticker {
    pub fn start(engine: &Engine) -> io::Result<Arc<Self>> {
        let (wake, woken) = sync_channel(1);
        let running = Arc::new(AtomicUsize::new(0));
        let engine = engine.clone();
        let guests = running.clone();
        thread::Builder::new().name("ticker".into()).spawn(move || {
            for () in woken {
                loop {
                    thread::sleep(TICK);
                    engine.increment_epoch();
                    if guests.load(SeqCst) == 0 {
                        break;
                    }
                }
            }
        })?;
        Ok(Arc::new(Self { running, wake }))
    }

    pub fn during<T>(&self, call: impl FnOnce() -> T) -> T {
        self.running.fetch_add(1, SeqCst);
        // If the channel is full, a wake-up is already waiting.
        let _ = self.wake.try_send(());
        let result = call();
        self.running.fetch_sub(1, SeqCst);
        result
    }
}
