//! What Picket must remember so as not to undo a stop, or race a restart.

use std::cell::Cell;

use anyhow::Result;
use picket_core::ledger::Ledger;
use picket_core::time::{MINUTE, Millis};

use super::gate::History;
use super::plan::Intent;

const SERVER_STOPPED: &str = "server-stopped";
const SERVER_STARTED: &str = "server-started";
const RESOURCE_STOPPED: &str = "stopped:";

/// How long a server is left alone once it has begun to start or stop.
const SETTLING: Millis = MINUTE;

pub fn history(ledger: &dyn Ledger, target: &str, intent: &Intent) -> Result<History> {
    let resource_stopped = match intent {
        Intent::RestartResource(name) => ledger.mark(target, &stopped(name))?.is_some(),
        _ => false,
    };
    Ok(History {
        resource_stopped,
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

/// Before it is sent, since its outcome may never be known. Gives what to put back if it fails.
pub fn sending(
    ledger: &dyn Ledger,
    target: &str,
    intent: &Intent,
    now: Millis,
) -> Result<Vec<(String, Option<Millis>)>> {
    let changes = match intent {
        Intent::StopResource(name) => vec![(stopped(name), Some(now))],
        Intent::StopServer => vec![(SERVER_STOPPED.into(), Some(now))],
        Intent::StartServer => {
            vec![(SERVER_STOPPED.into(), None), (SERVER_STARTED.into(), Some(now))]
        }
        // Only a person gets this far past the marks, and they now want it running.
        Intent::RestartResource(name) => vec![(stopped(name), None), (SERVER_STOPPED.into(), None)],
        _ => Vec::new(),
    };
    let change = |(name, time): (String, Option<Millis>)| {
        let before = ledger.mark(target, &name)?;
        ledger.set_mark(target, &name, time).map(|()| (name, before))
    };
    changes.into_iter().map(change).collect()
}

/// What a mark says that Picket was told to stop, if anything.
pub fn stopped_by(mark: &str) -> Option<&str> {
    mark.strip_prefix(RESOURCE_STOPPED).or((mark == SERVER_STOPPED).then_some("the server"))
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

fn stopped(resource: &str) -> String {
    format!("{RESOURCE_STOPPED}{}", resource.to_lowercase())
}
