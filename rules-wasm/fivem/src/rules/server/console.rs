//! txAdmin's own console, which comes as a signal. It says how the process ended, and why a start
//! was refused. Neither is in `fxserver.log`, and it may come before that log's lines or after.

use picket_rule_sdk::{Finding, Instant, Lookup, Millis, Severity, state};
use serde::{Deserialize, Serialize};

use super::exit::{abnormal_status, is_usual_on_stop};
use super::trouble::{self, Account, ranked};
use super::{SERVER, crash};
use crate::line::Line;
use crate::rules::phase::{self, Harm, boot};
use crate::text::shorten;

pub const SIGNAL: &str = "txadmin-console";
/// The key of the last exit, and of the wake-up at which the log has failed to explain it.
pub const STATUS: &str = "exit-status";
const EXPLAINED: &str = "exit-explained";
const CRASH: &str = "crash-without-status";
/// txAdmin writes its log every 5 seconds, and the log may give a better reason than the status.
const WAIT_FOR_LOG: Millis = 15_000;
const STATUS_KEPT_FOR: Millis = 2 * WAIT_FOR_LOG;
/// The console is read about once a minute when nothing prompts it.
const EXPLAINED_FOR: Millis = 90_000;
const REFUSED_START: &str = "Unable to start the server due to error";

#[derive(Serialize, Deserialize)]
struct Exit {
    status: String,
    time: Instant,
    /// The console shows another start after it.
    is_replaced: bool,
}

/// When the log last told of an end.
#[derive(Serialize, Deserialize)]
struct Explained {
    time: Instant,
    /// It said more than that the server crashed, so a status would add nothing.
    has_cause: bool,
}

/// A crash that has been reported, and lacks its status.
#[derive(Serialize, Deserialize)]
struct Crash {
    reason: Option<String>,
    dump: Option<String>,
}

pub fn read(text: &str, now: Instant) -> Vec<Finding> {
    let lines: Vec<Line> = text.split('\n').map(Line::parse).collect();
    exit(&lines, now).into_iter().chain(refusal(&lines, now)).collect()
}

/// An exit amends the log's crash or is only remembered, so that one crash is counted once.
fn exit(lines: &[Line], now: Instant) -> Option<Finding> {
    let own = || lines.iter().rev().filter(|line| is_txadmins(line));
    let status = shorten(own().find_map(abnormal_status)?, 20);
    let explained = explained(now);
    if explained.is_none() && is_usual_on_stop(&status) && phase::was_stopped_lately(now) {
        return None;
    }
    if let Some(crash) = state::get::<Crash>(CRASH).filter(|_| explained.is_some()) {
        forget_crash();
        let finding = crash::exited(&status, crash.reason.is_some())
            .field("status", status)
            .optional_field("reason", crash.reason)
            .optional_field("dump", crash.dump);
        return Some(finding.about(SERVER).until_recovered().amends());
    }
    let mut later = own().take_while(|line| abnormal_status(line).is_none());
    let is_replaced = later.any(|line| line.message().starts_with("FXServer Started"));
    state::set(STATUS, &Exit { status, time: now, is_replaced });
    if explained.is_none() {
        state::wake_at(STATUS, now + WAIT_FOR_LOG);
    }
    None
}

fn refusal(lines: &[Line], now: Instant) -> Option<Finding> {
    let refusal = lines.iter().rposition(|line| {
        is_txadmins(line) && line.message().trim_start_matches('*').starts_with(REFUSED_START)
    })?;
    let rest = &lines[refusal + 1..];
    let reasons = rest.iter().take_while(|line| !is_txadmins(line));
    let reasons: Vec<&str> = reasons.map(|line| line.body.trim_start_matches("- ")).collect();
    let reason = shorten(reasons.join(" ").replace("**", "").trim(), 300);
    let summary = "The server is down, as txAdmin has refused its config";
    let finding = Finding::new(crash::RULE, Severity::Critical, summary)
        .cause(format!("txAdmin checks server.cfg before each start, and says: {reason}"))
        .advice("Mend server.cfg, then start the server. txAdmin will not try again by itself.")
        .field("reason", reason)
        .key("config");
    let is_replaced = rest.iter().any(|line| line.message().starts_with("FXServer Started"));
    Some(ended(ranked(finding, Account::Cause), is_replaced, now))
}

/// The console can be a minute behind the log, which may have shown the next boot already.
fn ended(finding: Finding, is_replaced: bool, now: Instant) -> Finding {
    let finding = finding.about(SERVER);
    if boot::is_under_way() {
        finding.until_recovered()
    } else if is_replaced {
        finding.quiet_after(trouble::PASSES_AFTER)
    } else {
        phase::note_failure(Harm::Ends, now);
        finding.until_recovered()
    }
}

/// How the process ended, if that was a moment ago.
pub fn recent_status(now: Instant) -> Option<String> {
    let exit: Exit = state::get(STATUS)?;
    (exit.time.abs_diff(now) <= STATUS_KEPT_FOR).then_some(exit.status)
}

/// Once the log has reported that the server ended, the console can add only the status.
pub fn note_end(finding: &Finding, now: Instant) {
    let is_crash = finding.rule == crash::RULE && finding.key == crash::CRASH;
    let has_cause = !is_crash || explained(now).is_some_and(|earlier| earlier.has_cause);
    state::set(EXPLAINED, &Explained { time: now, has_cause });
    state::cancel_wake(STATUS);
    let field = |name| finding.fields.value(name).map(str::to_owned);
    if has_cause || field("status").is_some() {
        forget_crash();
    } else {
        let dump = field("dump").or_else(|| state::get::<Crash>(CRASH)?.dump);
        let reason = field("reason").filter(|_| finding.summary.starts_with("txAdmin"));
        state::set(CRASH, &Crash { reason, dump });
    }
}

/// A status that the log's crash has taken up is not that of the new process.
pub fn note_boot(now: Instant) {
    if explained(now).is_some() {
        state::delete(STATUS);
    }
}

/// Nothing may amend a crash that is over.
pub fn forget_crash() {
    state::delete(CRASH);
}

/// Reports the end when the log has not explained it in time.
pub fn unexplained_exit(now: Instant) -> Option<Finding> {
    let Exit { status, is_replaced, .. } = state::get(STATUS)?;
    if is_usual_on_stop(&status) && phase::was_stopped_lately(now) {
        return None;
    }
    Some(ended(crash::exited(&status, false).field("status", status), is_replaced, now))
}

fn explained(now: Instant) -> Option<Explained> {
    state::get(EXPLAINED).filter(|end: &Explained| end.time.abs_diff(now) <= EXPLAINED_FOR)
}

fn is_txadmins(line: &Line) -> bool {
    line.tags.first().is_some_and(|tag| tag.starts_with("tx"))
}
