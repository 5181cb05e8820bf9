//! Waits for lines, while keeping a diagnoser's deadlines.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use picket_engine::diagnosis::Diagnoser;
use picket_engine::packs::PackSet;
use picket_platform::clock;

/// Reads that may wait between a reader's thread and the diagnoser.
pub const QUEUE_LENGTH: usize = 16;

pub enum Next<T> {
    Item(T),
    /// Nothing came, and the diagnoser wants a tick.
    Deadline,
    End,
}

pub fn next<T>(queue: &Receiver<T>, diagnoser: &Diagnoser, packs: &PackSet) -> Next<T> {
    let wait = diagnoser.next_deadline(packs).map(|deadline| deadline.saturating_sub(clock::now()));
    match queue.recv_timeout(wait.map_or(Duration::MAX, Duration::from_millis)) {
        Ok(item) => Next::Item(item),
        Err(RecvTimeoutError::Timeout) => Next::Deadline,
        Err(RecvTimeoutError::Disconnected) => Next::End,
    }
}
