//! Follows txAdmin's own console. Only there does it say how the server's process ended.

use anstream::adapter::strip_str;

use super::{TxAdmin, routes};
use crate::Failure;

/// So many of the last lines read mark the place to go on from. Each has a time stamp.
const PLACE_LINES: usize = 3;

impl TxAdmin {
    /// Hands `tell` the lines that are new since the last call. The first call only finds the end.
    /// A second caller waits until the first one's lines have been told.
    pub async fn read_console(&self, tell: impl AsyncFnOnce(String)) -> Result<(), Failure> {
        let mut before = self.console.lock().await;
        let reply = self.read(routes::CONSOLE).await?;
        let console = reply.json["data"].as_str().ok_or_else(|| {
            let said = reply.text("error").unwrap_or_else(|| reply.status.to_string());
            Failure::rejected(format!("txAdmin does not show its console: {said}"))
        })?;
        let console = strip_str(console).to_string();
        let new = before.as_deref().map_or("", |before| added(before, &console));
        if !new.trim().is_empty() {
            tell(new.to_owned()).await;
        }
        *before = Some(console);
        Ok(())
    }
}

/// txAdmin cuts the middle out of a long console, and starts an empty one when it restarts.
fn added<'a>(before: &str, now: &'a str) -> &'a str {
    if let Some(new) = now.strip_prefix(before) {
        return new;
    }
    let place =
        before.rmatch_indices('\n').nth(PLACE_LINES).map_or(before, |(at, _)| &before[at..]);
    now.rfind(place).map_or(now, |at| &now[at + place.len()..])
}

#[test]
fn only_new_lines_are_given_through_cuts_and_restarts() {
    let before = "head\n1\n2\n3\n4\n5\n";
    assert_eq!(added(before, before), "");
    assert_eq!(added(before, "head\n1\n2\n3\n4\n5\n6\n"), "6\n");
    assert_eq!(added(before, "head\n[sliced]\n3\n4\n5\n6\n7\n"), "6\n7\n");
    assert_eq!(added(before, "another head\n"), "another head\n");
}
