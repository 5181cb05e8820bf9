//! `out-of-memory`: V8, the engine or a script's runtime could not allocate.

use picket_rule_sdk::{Finding, PatternId, Rule, Severity};

use super::exit::is_aftermath;
use super::trouble::{self, Account, ranked};
use crate::line::Line;
use crate::registry::Registry;
use crate::rules::phase::{self, Harm};
use crate::sighting::Sighting;
use crate::text::{contains_any, shorten, starts_with_any};

pub const RULE: &str = "out-of-memory";

pub fn declare(registry: &mut Registry, aftermath: PatternId) {
    registry.rule(Rule::new(RULE, "The server ran out of memory"));
    let lines = registry.lines("Allocation failed - |bad_alloc").for_rule(RULE);
    registry.read(lines.context(16, 0).trace(aftermath), read);
}

pub fn is_exhausted(line: &Line) -> bool {
    is_v8(line) || is_native(line)
}

fn is_v8(line: &Line) -> bool {
    let message = line.message();
    // Plain Node.js says `FATAL ERROR` too. Only a channel makes that FXServer's.
    let opens = message.starts_with("V8 error at ")
        || (message.starts_with("FATAL ERROR: ") && line.channel.is_some());
    opens && message.contains("Allocation failed - ")
}

fn is_native(line: &Line) -> bool {
    let openings = ["terminate called ", "terminating ", "libc++abi", "what():", "std::bad_alloc"];
    starts_with_any(line.message(), &openings) && line.message().contains("bad_alloc")
}

/// The account of its last collections that V8 prints first.
fn is_collector_report(line: &Line) -> bool {
    line.body.starts_with("<--- ") || contains_any(&line.body, &[" ms: Scavenge", " ms: Mark-"])
}

fn read(sighting: &Sighting) -> Option<Finding> {
    let finding = if is_v8(&sighting.line) {
        Finding::new(RULE, Severity::Critical, "The server's JavaScript heap ran out of memory")
            .cause(
                "A JavaScript resource kept data until V8 could get no more, which ends the \
                 server. A leak or a huge query result does this, even with RAM to spare.",
            )
            .advice(
                "Check that the server came back. Look for queries that return whole tables, \
                 turn off mysql_debug and mysql_ui, and update the JavaScript resources. A \
                 scheduled restart buys time.",
            )
            .key("javascript")
    } else if is_native(&sighting.line) {
        Finding::new(RULE, Severity::Critical, "The process ran out of memory (std::bad_alloc)")
            .cause(
                "An allocation failed: memory or its limit was used up, or a single request was \
                 absurdly large.",
            )
            .advice(
                "Check that it came back, then watch its memory. Steady growth is a leak; on \
                 FXServer, stop resources in turn to find it. Otherwise raise the limit.",
            )
            .key("native")
    } else {
        return None;
    };
    let before =
        sighting.count_before(|earlier| is_collector_report(earlier) || is_exhausted(earlier));
    let after = sighting.count_after(|next| is_aftermath(next) || is_exhausted(next));
    let finding = ranked(finding, Account::Cause).covers(before, after);
    // Any program can print this, and only an FXServer will be seen to run again.
    let is_fxserver = is_v8(&sighting.line) || sighting.line.channel.is_some() || phase::is_known();
    Some(if is_fxserver { trouble::from_log(sighting, finding, Harm::Ends) } else { finding })
}

/// Lua and C# raise an error in the script, and the server lives on.
pub fn script_out_of_memory(resource: Option<&str>) -> Finding {
    let subject = shorten(resource.unwrap_or("A script"), 80);
    Finding::new(RULE, Severity::Error, format!("{subject} ran out of memory"))
        .cause("The script asked for more memory than there is, as a table that only grows does.")
        .advice("Restart the resource to free its memory, and check how much the machine has left.")
        .key(subject)
}
