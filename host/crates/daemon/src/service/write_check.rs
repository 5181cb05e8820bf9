//! Tries a write to the state folder now and then.
//!
//! Otherwise a quiet daemon would learn of a full disk only when it had a failure to save, and an
//! executor whose audit was refused would not learn that there is room again.

use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use picket_executor::Event;

use super::{ExecutorHandle, Shared};

const EVERY: Duration = Duration::from_secs(5);
const EVERY_WHILE_FAILING: Duration = Duration::from_secs(1);
const TRIAL_BYTES: usize = 64 << 10;
/// The trial is larger while writes fail, so that a few freed bytes do not count as a recovery.
const TRIAL_BYTES_WHILE_FAILING: usize = 1 << 20;

pub struct WriteCheck {
    executor: ExecutorHandle,
    tried_at: Instant,
}

impl WriteCheck {
    pub fn new(executor: ExecutorHandle) -> Self {
        Self { executor, tried_at: Instant::now() }
    }

    pub fn run_if_due(&mut self, shared: &Shared) {
        let is_failing = shared.status().write_error().is_some();
        if self.tried_at.elapsed() < if is_failing { EVERY_WHILE_FAILING } else { EVERY } {
            return;
        }
        let config = shared.config();
        let bytes = if is_failing { TRIAL_BYTES_WHILE_FAILING } else { TRIAL_BYTES };
        let error = try_write(&config.state_dir, bytes).err().map(|error| error.to_string());
        self.tried_at = Instant::now();

        let before = shared
            .update_status(|status| std::mem::replace(&mut status.folder_error, error.clone()));
        match (before, &error) {
            (None, Some(error)) => {
                tracing::error!("cannot write to {}: {error}", config.state_dir.display());
            }
            (Some(_), None) => {
                tracing::info!("{} can be written again", config.state_dir.display())
            }
            _ => {}
        }
        if error.is_none() && shared.status().audit_error.is_some() {
            self.executor.tell_unless_busy(Event::Tick);
        }
    }
}

/// The file has no name, so not even a crash leaves it behind.
fn try_write(folder: &Path, bytes: usize) -> io::Result<()> {
    tempfile::tempfile_in(folder)?.write_all(&vec![1; bytes])
}
