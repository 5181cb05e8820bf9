//! `thread-hitch`: one of the server's loops ran late.

use picket_rule_sdk::{Finding, Rule, Severity};

use super::{SERVER, trouble};
use crate::registry::Registry;
use crate::rules::phase::boot;
use crate::settings::{HITCH_ERROR_MS, HITCH_WARNING_MS};
use crate::sighting::Sighting;
use crate::text::{duration, split_digits, whole_part};

const RULE: &str = "thread-hitch";

pub fn declare(registry: &mut Registry) {
    registry.rule(Rule::new(RULE, "A server thread stalled"));
    let lines = registry.lines("hitch warning: ").for_rule(RULE);
    registry.read(lines, read);
}

fn read(sighting: &Sighting) -> Option<Finding> {
    let (subject, rest) = sighting.line.message().split_once("hitch warning: ")?;
    let (measure, rest) = rest.split_once(" of ")?;
    let (ms, _) = split_digits(rest)?;
    // Old builds name no thread, and say `frame time` or `net frame time`.
    let thread = match (subject, measure) {
        ("network thread ", _) | ("", "net frame time") => "network",
        ("sync thread ", _) | ("", "sync frame time") => "sync",
        ("server thread " | "", _) => "server",
        _ => return None,
    };
    let time = whole_part(ms)?;
    let error_from = HITCH_ERROR_MS.get(sighting);
    let severity = match time {
        _ if time < HITCH_WARNING_MS.get(sighting) => Severity::Info,
        _ if time >= error_from * 10 => Severity::Critical,
        _ if boot::surrounds(sighting) => Severity::Info,
        _ if time >= error_from => Severity::Error,
        _ => Severity::Warning,
    };
    trouble::note_hitch(sighting, thread);
    let (cause, advice) = match thread {
        "server" => (
            "A script held the main thread, so every other script waited. One hitch while \
             resources start is normal.",
            "If it repeats, run `profiler record 500` while it happens and then `profiler view` \
             to find the resource. Look for slow queries at the same time.",
        ),
        "sync" => (
            "OneSync fell behind: there are too many entities, or the CPU is overloaded. Players \
             see rubber-banding.",
            "Look for a resource or a cheater that spawns vehicles, peds or props, and check \
             the machine's CPU load.",
        ),
        _ => (
            "The network thread fell behind: a flood of packets, very large events, or an \
             overloaded CPU. Players may time out.",
            "Check incoming traffic and CPU load, and look for a script that sends big events \
             to every player.",
        ),
    };
    let summary = format!("The {thread} thread stalled for {}", duration(time));
    let finding = Finding::new(RULE, severity, summary).cause(cause).advice(advice);
    Some(finding.field("ms", ms).field("thread", thread).key(thread).rank(time).caused_by(SERVER))
}
