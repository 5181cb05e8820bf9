//! Hands what txAdmin prints on its own console to the packs, as a signal.

use std::sync::Arc;
use std::time::Duration;

use picket_connectors::{Connectors, tells_of_restart};
use picket_core::redact::{Level, Redactor};
use tokio::sync::mpsc;

use crate::service::pipeline::{Message, Signal};

const SIGNAL: &str = "txadmin-console";
const MAX_SIGNAL_BYTES: usize = 16 << 10;
/// How long the lines that tell of a restart wait for the console.
const HOLD_LINES_FOR: Duration = Duration::from_secs(4);

pub async fn relay(
    target: &str,
    connectors: &Connectors,
    redactor: &Redactor,
    pipeline: &mpsc::Sender<Message>,
) {
    let tell = async |lines: String| {
        let lines = redactor.redact(&lines, Level::Secrets);
        let newest =
            &lines[lines.ceil_char_boundary(lines.len().saturating_sub(MAX_SIGNAL_BYTES))..];
        let signal = Signal::new(target, SIGNAL, [("lines", newest.to_owned())]);
        // This fails only when the daemon is stopping.
        let _ = pipeline.send(Message::Signal(signal)).await;
    };
    // The health probe tells of a panel that is down, and `doctor` of a missing permission.
    if let Err(failure) = connectors.read_console(tell).await {
        tracing::debug!("{target}: {}", failure.message);
    }
}

/// Passes a log's updates on. Where txAdmin says that it restarts the server, its console goes
/// first, so that the first message about a crash can already say how the process ended.
pub async fn put_before_restarts(
    mut updates: mpsc::Receiver<Message>,
    connectors: Arc<Connectors>,
    redactor: Redactor,
    pipeline: mpsc::Sender<Message>,
) {
    while let Some(message) = updates.recv().await {
        if let Message::Source(id, update) = &message
            && tells_of_restart(&update.block.text)
        {
            let relayed = relay(&id.target, &connectors, &redactor, &pipeline);
            let _too_slow = tokio::time::timeout(HOLD_LINES_FOR, relayed).await;
        }
        if pipeline.send(message).await.is_err() {
            return;
        }
    }
}
