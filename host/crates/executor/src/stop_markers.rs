//! What Picket must remember so as not to undo a stop, or race a restart.

use std::cell::Cell;

use anyhow::Result;
use picket_core::ledger::Ledger;
use picket_core::time::{MINUTE, Millis};

use super::gate::History;
use super::plan::LifecycleChange;

/// The subject of an action that starts or stops the whole server.
pub const THE_SERVER: &str = "the server";

const SERVER_STOPPED: &str = "server-stopped";
const SERVER_STARTED: &str = "server-started";
const PART_STOPPED: &str = "stopped:";

/// How long a server is left alone once it has begun to start or stop.
const SETTLING: Millis = MINUTE;

pub fn history(
    ledger: &dyn Ledger,
    target: &str,
    change: Option<&LifecycleChange>,
) -> Result<History> {
    let part_stopped = match change {
        Some(LifecycleChange::StartPart(part)) => {
            ledger.mark(target, &stopped(&part.name))?.map(|_| part.noun)
        }
        _ => None,
    };
    Ok(History {
        part_stopped,
        server_stopped: ledger.mark(target, SERVER_STOPPED)?.is_some(),
        server_started: ledger.mark(target, SERVER_STARTED)?,
        ..History::default()
    })
}

pub fn is_starting(ledger: &dyn Ledger, target: &str, now: Millis) -> Result<bool> {
    Ok(ledger.mark(target, SERVER_STARTED)?.is_some_and(|at| at.abs_diff(now) < SETTLING))
}

/// When the server's latest start stops holding actions back.
pub fn settled_at(ledger: &dyn Ledger, target: &str) -> Result<Option<Millis>> {
    Ok(ledger.mark(target, SERVER_STARTED)?.map(|at| at + SETTLING))
}

/// Call this before the action is sent, since its outcome may never be known. It gives the markers
/// to put back if the action fails.
pub fn sending(
    ledger: &dyn Ledger,
    target: &str,
    change: Option<&LifecycleChange>,
    now: Millis,
) -> Result<Vec<(String, Option<Millis>)>> {
    let changes = match change {
        Some(LifecycleChange::StopPart(part)) => vec![(stopped(&part.name), Some(now))],
        Some(LifecycleChange::StopServer) => vec![(SERVER_STOPPED.into(), Some(now))],
        Some(LifecycleChange::StartServer) => {
            vec![(SERVER_STOPPED.into(), None), (SERVER_STARTED.into(), Some(now))]
        }
        // Only a person gets this far past the stop markers, and they now want it running.
        Some(LifecycleChange::StartPart(part)) => {
            vec![(stopped(&part.name), None), (SERVER_STOPPED.into(), None)]
        }
        None => Vec::new(),
    };
    let mut before = Vec::new();
    for (name, time) in changes {
        let earlier = ledger.mark(target, &name)?;
        ledger.set_mark(target, &name, time)?;
        before.push((name, earlier));
    }
    Ok(before)
}

/// What a mark says that Picket was told to stop, if anything.
pub fn stopped_by(mark: &str) -> Option<&str> {
    mark.strip_prefix(PART_STOPPED).or((mark == SERVER_STOPPED).then_some(THE_SERVER))
}

pub fn server_starting(ledger: &dyn Ledger, target: &str, now: Millis) -> Result<()> {
    ledger.set_mark(target, SERVER_STOPPED, None)?;
    ledger.set_mark(target, SERVER_STARTED, Some(now))
}

/// What is running well after it was stopped has been started by someone else. True if
/// this was news.
pub fn server_up(
    ledger: &dyn Ledger,
    target: &str,
    running: &[String],
    now: Millis,
) -> Result<bool> {
    let is_news = Cell::new(false);
    ledger.close_escalations(target, &|subject| {
        let is_over = running.iter().any(|name| name.eq_ignore_ascii_case(subject));
        is_news.update(|so_far| so_far || is_over);
        is_over
    })?;
    for mark in ledger.marks(target, now.saturating_sub(SETTLING))? {
        if mark == SERVER_STOPPED || running.iter().any(|name| stopped(name) == mark) {
            ledger.set_mark(target, &mark, None)?;
            is_news.set(true);
        }
    }
    Ok(is_news.get())
}

fn stopped(part: &str) -> String {
    format!("{PART_STOPPED}{}", part.to_lowercase())
}
