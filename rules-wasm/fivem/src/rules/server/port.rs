//! `port-in-use`: FXServer or txAdmin could not listen.

use picket_rule_sdk::{Finding, Instant, Millis, PatternId, Rule, Severity, state};

use super::exit::is_aftermath;
use super::trouble::{self, Account, ranked};
use crate::line::Line;
use crate::registry::{Registry, containing};
use crate::rules::phase::Harm;
use crate::sighting::Sighting;
use crate::text::{contains_any, split_digits, starts_with_any, strip_any};

pub const RULE: &str = "port-in-use";
const UDP: &str = "Could not bind on ";
const TCP: &str = "Could not bind MultiplexTcpServer to ";
const TXADMIN: &str = "Failed to start HTTP server, port ";
/// Printed before the TCP error, the second with no line break.
const TCP_PRELUDE: [&str; 2] = ["Listening on socket failed", "net-tcp-server failed"];
/// One start fails on TCP and UDP at once. A repeat that comes later than this is another start.
const SAME_START: Millis = 5000;

pub fn declare(registry: &mut Registry, aftermath: PatternId) {
    registry.rule(Rule::new(RULE, "The server's port is taken"));
    let lines = registry.lines(containing([UDP, TCP, TXADMIN])).for_rule(RULE);
    registry.read(lines.context(3, 0).trace(aftermath), read);
}

/// The host, which txAdmin leaves out, and the port that could not be bound.
pub fn address(line: &Line) -> Option<(Option<&str>, &str)> {
    let message = line.message();
    if let Some(rest) = message.strip_prefix(TXADMIN) {
        return Some((None, split_digits(rest)?.0)).filter(|_| rest.contains("in use"));
    }
    let rest = match strip_any(message, &TCP_PRELUDE) {
        Some(rest) => rest.split_once(TCP)?.1,
        None => strip_any(message, &[UDP, TCP])?,
    };
    let (host, port) = rest.split(' ').next()?.rsplit_once(':')?;
    Some((Some(host), split_digits(port)?.0))
}

fn read(sighting: &Sighting) -> Option<Finding> {
    let (host, port) = address(&sighting.line)?;
    let port = port.get(..5).unwrap_or(port);
    let (program, setting) = match host {
        Some(_) => ("The server", "both endpoint_add lines in server.cfg"),
        None => ("txAdmin", "TXHOST_TXA_PORT (txAdminPort before version 8)"),
    };
    let mut cause =
        "Another process holds the port: usually an earlier copy that has not exited.".to_owned();
    if host.is_some_and(|host| !matches!(host, "0.0.0.0" | "[::]")) {
        cause.push_str(" Or the address is not one of this machine's; 0.0.0.0 always is.");
    }
    // Only a hit has a time, so a repeat reaches back and the host merges the two.
    let is_repeat = repeats_last_failure(sighting.hit.time, port);
    let before = sighting.count_before(|earlier| match address(earlier) {
        Some((_, other)) => is_repeat && other == port,
        None => {
            starts_with_any(earlier.message(), &TCP_PRELUDE)
                || contains_any(earlier.message(), &["=========", "- FATAL ERROR"])
        }
    });
    let finding =
        Finding::new(RULE, Severity::Critical, format!("{program} cannot listen on port {port}"))
            .cause(cause)
            .advice(format!(
                "Find it with `ss -tulpn | grep :{port}` or, on Windows, `netstat -ano | findstr \
                 :{port}`, and stop it. To run both, change the port in {setting}."
            ))
            .field("port", port)
            .optional_field("address", host)
            .key(port);
    let finding = trouble::from_log(sighting, ranked(finding, Account::Cause), Harm::LacksPort);
    Some(finding.covers(before, sighting.count_after(is_aftermath)))
}

/// Notes this failure, and tells whether the same start has failed on the port already.
fn repeats_last_failure(now: Instant, port: &str) -> bool {
    let key = format!("bind:{port}");
    let last = state::get::<Instant>(&key);
    state::set_until(&key, &now, now.saturating_add(SAME_START));
    last.is_some_and(|last| now.abs_diff(last) <= SAME_START)
}
