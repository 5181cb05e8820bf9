//! `server-crash`: FXServer died, hung or never came up, and the log gives no better reason.

use picket_rule_sdk::{Finding, PatternId, Rule, Severity};

use super::exit::{
    abnormal_status, forced_restart, is_aftermath, is_boot_failure, without_counters,
};
use super::{console, license, memory, port};
use crate::line::Line;
use crate::registry::{Registry, containing};
use crate::sighting::Sighting;
use crate::text::{between, contains_any, shorten, split_digits, starts_with_any, strip_any};

pub const RULE: &str = "server-crash";
const DUMP: [&str; 2] = ["A dump can be found at ", "A minidump can be found at "];
/// Mono hosts C# resources, and its handler reports a crash anywhere in the process.
const IN_NATIVE_CODE: &str = " while executing native code";
/// What Node.js and V8 print as they abort the process.
const ABORTS: [&str; 3] = ["Assertion failed: ", "Check failed: ", "Fatal error in "];
const WATCHDOG: &str = " watchdog stack: ";

pub fn declare(registry: &mut Registry, aftermath: PatternId) {
    registry.rule(
        Rule::new(RULE, "The server crashed or hung")
            .yields_to(memory::RULE)
            .yields_to(port::RULE)
            .yields_to(license::RULE),
    );
    let texts = [
        "FXServer crashed",
        "dump can be found at ",
        "FXServer Closed",
        "FXServer Exited",
        "FXServer didn't start",
        "erver is not responding",
        "Restarting server",
        " seems hung",
        " is hung for over",
        IN_NATIVE_CODE,
        WATCHDOG,
    ];
    let lines = registry.lines(containing(texts)).for_rule(RULE);
    registry.read(lines.context(16, 0).trace(aftermath), read);

    let report = registry.manifest.pattern("STDERR");
    let aborts = registry.lines(containing(ABORTS)).for_rule(RULE);
    registry.read(aborts.context(4, 0).trace(report), read_abort);
}

/// Any program can print these, so they count only on txAdmin's channel for FXServer's stderr.
fn read_abort(sighting: &Sighting) -> Option<Finding> {
    let on_stderr =
        |line: &Line| line.channel.as_ref().is_some_and(|channel| channel.name() == "STDERR");
    let reason = sighting.line.body.strip_prefix('#')?.trim_start();
    if !on_stderr(&sighting.line) || !starts_with_any(reason, &ABORTS) {
        return None;
    }
    let is_report = |line: &Line| {
        let is_frame = split_digits(&line.body).is_some_and(|(_, rest)| rest.starts_with(": "));
        on_stderr(line) && (is_frame || starts_with_any(&line.body, &["#", "-----"]))
    };
    let reason = shorten(reason, 160);
    let finding = crashed(format!("The server aborted: {reason}"), None).field("reason", reason);
    Some(finding.covers(sighting.count_before(is_report), sighting.count_after(is_report)))
}

fn read(sighting: &Sighting) -> Option<Finding> {
    let line = &sighting.line;
    // txAdmin runs as the resource `monitor`. No other has reason to say these things.
    if line.script().is_some_and(|resource| resource != "monitor") {
        return None;
    }
    if let Some(finding) = hung_loop(sighting) {
        return Some(finding);
    }
    if let Some(finding) = not_responding(line) {
        return Some(finding);
    }
    let length = sighting.count_after(is_aftermath);
    let rest: Vec<Line> = sighting.following().take(length as usize).collect();
    let lines = || [line].into_iter().chain(&rest);
    let status =
        lines().find_map(abnormal_status).or(mono_signal(line)).map(|status| shorten(status, 20));
    let status = status.or_else(|| console::recent_status(sighting.hit.time));
    let never_started = lines().any(|line| line.message().starts_with("FXServer didn't start"));
    let message = line.message();

    let finding = if let Some(reason) = forced_restart(line) {
        restarted(reason, status.as_deref())
    } else if message.starts_with("FXServer crashed")
        || starts_with_any(message, &DUMP)
        || mono_signal(line).is_some()
    {
        let how = status.as_ref().map(|status| format!(" with {status}")).unwrap_or_default();
        crashed(format!("The server crashed{how}"), status.as_deref())
    } else if never_started && message.starts_with("FXServer ") {
        boot_failed("The server exited as soon as it was started".to_owned())
    } else {
        abnormal_status(line)?;
        let status = status.as_deref()?;
        crashed(format!("The server exited with {status}"), Some(status))
    };
    let dump = lines().find_map(|line| strip_any(line.message(), &DUMP));
    // Reaching back to the cause lets the host hide this finding behind that one.
    let lead_up = sighting.count_before(|earlier| is_aftermath(earlier) || is_last_words(earlier));
    let finding = finding
        .optional_field("status", status)
        .optional_field("dump", dump.map(|path| path.trim_end_matches('.')));
    Some(finding.covers(lead_up, length).shows(10, 0))
}

/// The signal in `Got a SIGSEGV while executing native code`.
fn mono_signal(line: &Line) -> Option<&str> {
    let (signal, _) = line.message().strip_prefix("Got a ")?.split_once(IN_NATIVE_CODE)?;
    (!signal.contains(' ')).then_some(signal)
}

/// A fatal error, or the report that Mono prints on a native crash.
fn is_last_words(line: &Line) -> bool {
    let mono = ["Native Crash Reporting", "Got a SIG", "Stacktrace:"];
    contains_any(line.message(), &mono)
        || memory::is_exhausted(line)
        || port::address(line).is_some()
        || license::is_refusal(line)
}

/// `Loop svMain seems hung! (last checkin 47 seconds ago)`, then the watchdog's stack.
fn hung_loop(sighting: &Sighting) -> Option<Finding> {
    fn stack_of(line: &Line) -> Option<(&str, &str)> {
        line.message().split_once(WATCHDOG).filter(|(thread, _)| !thread.contains(' '))
    }
    fn warning_of(line: &Line) -> Option<(&str, &str)> {
        let (thread, rest) = line.message().strip_prefix("Loop ")?.split_once(' ')?;
        starts_with_any(rest, &["seems hung", "STILL seems hung", "is hung"])
            .then_some((thread, rest))
    }
    let line = &sighting.line;
    let (thread, rest) = warning_of(line).or_else(|| stack_of(line))?;
    let next = sighting
        .following()
        .next()
        .filter(|next| stack_of(next).is_some_and(|(other, _)| other == thread));
    let follows_warning = stack_of(line).is_some()
        && sighting.preceding().next().is_some_and(|previous| warning_of(&previous).is_some());
    // The innermost entry comes first, as in `garage: tick <- root`.
    let stack = stack_of(next.as_ref().unwrap_or(line));
    let resource = stack.and_then(|(_, stack)| Some(shorten(stack.split_once(": ")?.0, 80)));
    let thread = shorten(thread, 40);
    let summary = match &resource {
        Some(resource) => format!("The server's {thread} loop is stuck in {resource}"),
        None => format!("The server's {thread} loop is stuck"),
    };
    let finding = hung(Severity::Critical, summary)
        .field("thread", thread)
        .optional_field("seconds", between(rest, "last checkin ", " seconds"))
        .optional_field("resource", resource);
    Some(finding.covers(follows_warning.into(), next.is_some().into()))
}

fn not_responding(line: &Line) -> Option<Finding> {
    let message = without_counters(line.message());
    let from_txadmin = line.tags.iter().any(|tag| tag.starts_with("tx"));
    let is_warning = message.starts_with("FXServer is not responding")
        || (from_txadmin && message.starts_with("Server is not responding"));
    // txAdmin says this of a slow boot too, so the server is not yet known to be down.
    is_warning.then(|| hung(Severity::Error, "The server is not answering txAdmin".to_owned()))
}

fn restarted(reason: &str, status: Option<&str>) -> Finding {
    let reason = shorten(reason, 160);
    let summary = format!("txAdmin restarted the server: {reason}");
    let finding = if is_boot_failure(&reason) {
        boot_failed(summary).optional_field("resource", between(&reason, "esource \"", "\""))
    } else if contains_any(&reason, &["hang", "not responding"]) {
        hung(Severity::Critical, summary)
    } else if let Some(status) = status {
        crashed(format!("The server exited with {status}, and txAdmin restarted it"), Some(status))
    } else {
        crashed(summary, None)
    };
    finding.field("reason", reason)
}

pub fn crashed(summary: String, status: Option<&str>) -> Finding {
    let cause = match status.unwrap_or_default() {
        "0xC0000005" | "3221225477" | "SIGSEGV" | "139" => {
            "FXServer touched memory that is not its own. That is a bug in the server build, \
             often set off by a resource."
        }
        "0xC00000FD" | "3221225725" => "FXServer overflowed its stack, as endless recursion does.",
        "SIGKILL" | "137" => {
            "Something killed FXServer: most often the kernel, when memory has run out."
        }
        _ => "The FXServer process ended without being asked to, and every player was dropped.",
    };
    Finding::new(RULE, Severity::Critical, summary)
        .cause(cause)
        .advice(
            "Check that it came back, and read the lines before the crash. If it repeats, move \
             to the recommended server build, stop the resources changed last, and keep the \
             dump from the crashes folder for Cfx.re.",
        )
        .key("crash")
}

fn hung(severity: Severity, summary: String) -> Finding {
    Finding::new(RULE, severity, summary)
        .cause(
            "A server thread is not running: usually a script that loops without Wait or blocks \
             on a call, or a machine that is out of CPU or memory.",
        )
        .advice(
            "Restart the server if txAdmin has not. Then fix or stop the resource in the \
             watchdog stack or, without one, the last to print before the hang.",
        )
        .key("hang")
}

fn boot_failed(summary: String) -> Finding {
    Finding::new(RULE, Severity::Critical, summary)
        .cause("The server did not get through its start-up, so restarting alone will not help.")
        .advice(
            "Read the last lines that it printed. Look for a resource that stalls as it starts, \
             a mistake in server.cfg, or damaged server files.",
        )
        .key("boot")
}
