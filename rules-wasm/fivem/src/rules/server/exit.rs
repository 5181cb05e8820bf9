//! What FXServer and txAdmin print once the process is going down, whatever the cause.

use crate::line::Line;
use crate::registry::containing;
use crate::text::{between, contains_any, starts_with_any, strip_any};

const AFTERMATH: [&str; 20] = [
    "FXServer crashed",
    "A dump can be found at ",
    "A minidump can be found at ",
    "Failed to automatically report the crash",
    "Crash report ID",
    "a fatal error in the mono runtime",
    "used by your application.",
    "Managed Stacktrace:",
    "FXServer Exited",
    "FXServer Closed",
    "FXServer didn't start",
    "txaEvent \"serverShuttingDown\"",
    "-> Quitting: ",
    "quit \"",
    "Aborted",
    "what():",
    "Please set the sv_licenseKey",
    "(for example, `set sv_licenseKey",
    "Maybe you already have another txAdmin",
    "=========",
];

/// Matches at least the lines that [`is_aftermath`] does, and those that repeat a cause.
pub fn aftermath_regex() -> String {
    let others = ["Restarting server", "watchdog stack", "V8 error at"];
    containing(AFTERMATH.into_iter().chain(others)) + r"|[\]║] *$"
}

/// Whether the line only tells of an end whose cause was printed before it.
pub fn is_aftermath(line: &Line) -> bool {
    !line.is_from_script()
        && (starts_with_any(line.message(), &AFTERMATH) || forced_restart(line).is_some())
}

/// The reason in txAdmin's `Restarting server` line, which may be empty.
pub fn restart_reason(line: &Line) -> Option<&str> {
    let rest = without_counters(line.message()).strip_prefix("Restarting server")?;
    let bracketed = || Some(rest.strip_prefix(" (")?.rsplit_once(')')?.0);
    match rest.strip_prefix(": ") {
        Some(reason) => reason.split(" (HB:").next(),
        None => Some(bracketed().unwrap_or_default()),
    }
}

/// Why txAdmin restarted the server, unless a schedule or an admin asked for it.
pub fn forced_restart(line: &Line) -> Option<&str> {
    restart_reason(line).filter(|reason| {
        is_closure(reason)
            || is_boot_failure(reason)
            || contains_any(reason, &["hang detected", "is not responding"])
    })
}

/// Whether txAdmin only found that the process had gone, as it does after `quit` too.
pub fn is_closure(reason: &str) -> bool {
    contains_any(reason, &["crash detected", "close detected"])
}

/// FXServer exits with 1 after `quit`, and whatever stops it may lose patience and kill it.
pub fn is_usual_on_stop(status: &str) -> bool {
    matches!(status, "1" | "0x1" | "SIGKILL" | "137")
}

pub fn is_boot_failure(reason: &str) -> bool {
    contains_any(reason, &["failed to start", "boot timed out"])
}

/// Skips txAdmin's `(HB:16|HC:1) ` or `(3/35) `.
pub fn without_counters(message: &str) -> &str {
    let counted = message.strip_prefix('(').and_then(|rest| rest.split_once(") "));
    counted.map_or(message, |(_, rest)| rest)
}

/// The exit code or signal in txAdmin's `FXServer Closed (...)`, unless the stop was asked for.
pub fn abnormal_status(line: &Line) -> Option<&str> {
    // Among them are the codes of Ctrl+C on Windows, and of SIGINT and SIGTERM in a shell.
    const ORDERLY: [&str; 12] = [
        "0",
        "0x0",
        "null",
        "unknown",
        "undefined",
        "SIGTERM",
        "SIGINT",
        "SIGHUP",
        "130",
        "143",
        "0xC000013A",
        "3221225786",
    ];
    let rest = strip_any(line.message(), &["FXServer Closed", "FXServer Exited"])?;
    between(rest, "(", ")")?
        .split([' ', ',', ':', '/'])
        .filter(|word| !matches!(*word, "" | "code" | "signal"))
        .find(|word| !ORDERLY.iter().any(|orderly| orderly.eq_ignore_ascii_case(word)))
}
