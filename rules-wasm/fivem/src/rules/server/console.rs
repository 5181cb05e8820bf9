//! txAdmin's own console, which comes as a signal. It says how the process ended, and why a start
//! was refused. Neither is in `fxserver.log`.

use picket_rule_sdk::{Finding, Instant, Millis, Severity, state};
use serde::{Deserialize, Serialize};

use super::exit::abnormal_status;
use super::{crash, license, memory, port};
use crate::line::Line;
use crate::text::shorten;

pub const SIGNAL: &str = "txadmin-console";
const STATUS: &str = "exit-status";
const EXPLAINED: &str = "exit-explained";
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
}

/// An exit is only remembered here, so that one crash gives one finding.
pub fn read(text: &str, now: Instant) -> Option<Finding> {
    let lines: Vec<Line> = text.split('\n').map(Line::parse).collect();
    let mut exits = lines.iter().filter(|line| is_txadmins(line)).filter_map(abnormal_status);
    if let Some(status) = exits.next_back() {
        state::set(STATUS, &Exit { status: shorten(status, 20), time: now });
        if state::get::<Instant>(EXPLAINED).is_none_or(|time| time.abs_diff(now) > EXPLAINED_FOR) {
            state::wake_at(STATUS, now + WAIT_FOR_LOG);
        }
    }
    let refusal = lines.iter().rposition(|line| {
        is_txadmins(line) && line.message().trim_start_matches('*').starts_with(REFUSED_START)
    })?;
    let reasons = lines[refusal + 1..].iter().take_while(|line| !is_txadmins(line));
    let reasons: Vec<&str> = reasons.map(|line| line.body.trim_start_matches("- ")).collect();
    let reason = shorten(reasons.join(" ").replace("**", "").trim(), 300);
    let summary = "The server is down, as txAdmin has refused its config";
    let finding = Finding::new(crash::RULE, Severity::Critical, summary)
        .cause(format!("txAdmin checks server.cfg before each start, and says: {reason}"))
        .advice("Mend server.cfg, then start the server. txAdmin will not try again by itself.")
        .field("reason", reason);
    Some(finding.key("config"))
}

/// How the process ended, if that was a moment ago.
pub fn recent_status(now: Instant) -> Option<String> {
    let exit: Exit = state::get(STATUS)?;
    (exit.time.abs_diff(now) <= STATUS_KEPT_FOR).then_some(exit.status)
}

/// Once the log has reported that the server ended, the console's signal adds nothing.
pub fn note_finding(finding: &Finding, now: Instant) {
    let is_an_end =
        [crash::RULE, memory::RULE, port::RULE, license::RULE].contains(&&*finding.rule);
    if is_an_end && finding.key != "hang" {
        state::set(EXPLAINED, &now);
        state::cancel_wake(STATUS);
    }
}

/// Reports the end when the log has not explained it in time.
pub fn unexplained_exit() -> Option<Finding> {
    let Exit { status, .. } = state::get(STATUS)?;
    let summary = format!("The server exited with {status}");
    Some(crash::crashed(summary, Some(&status)).field("status", status))
}

fn is_txadmins(line: &Line) -> bool {
    line.tags.first().is_some_and(|tag| tag.starts_with("tx"))
}
