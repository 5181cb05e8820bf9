//! Text for people. Whatever came from a log or a pack goes through `printable`.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use picket_api::wire::{Diagnosis, Evidence};
use picket_core::finding::Severity;
use picket_core::probe::quoted_path;
use picket_core::text::{clipped, printable};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

pub const GOOD: Style = AnsiColor::Green.on_default().bold();

const WIDTH: usize = 100;
const EVIDENCE_BYTES: usize = 200;
/// A long trace shows its start and its end, as either may hold the cause.
const EVIDENCE_HEAD: usize = 6;
const EVIDENCE_TAIL: usize = 3;

pub fn of(severity: Severity) -> Style {
    let colour = match severity {
        Severity::Info => AnsiColor::Cyan,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Error => AnsiColor::Red,
        Severity::Critical => AnsiColor::Magenta,
    };
    colour.on_default().bold()
}

/// Returns the style for an action's state, or for an event in the audit.
pub fn of_state(state: &str) -> Style {
    match state {
        "done" | "verified" | "completed" => GOOD,
        "failed" | "unknown" | "escalated" | "refused" | "abandoned" | "timeout" => {
            of(Severity::Error)
        }
        "pending" | "unverified" | "dry-run" | "scheduled" | "exited" => of(Severity::Warning),
        _ => Style::new(),
    }
}

/// Writes text whole and unwrapped under a label. Its own lines get a bar, so that none of them
/// can pass for a label.
pub fn labelled(out: &mut impl Write, mut label: &str, text: &str) -> io::Result<()> {
    let bar = if text.contains('\n') { "│ " } else { "" };
    for line in text.split('\n').filter(|_| !text.is_empty()) {
        writeln!(out, "  {BOLD}{label:<8}{BOLD:#}  {DIM}{bar}{DIM:#}{}", printable(line))?;
        label = "";
    }
    Ok(())
}

pub fn warn(message: impl Display) {
    // There is nowhere left to report a failure to write this.
    let _ = writeln!(io::stderr(), "picket: {}", printable(&message.to_string()));
}

/// Writes the cause, the advice and the proposals, each line after `margin`.
pub fn explanation(out: &mut impl Write, margin: &str, diagnosis: &Diagnosis) -> io::Result<()> {
    let suggested = diagnosis.actions.iter().map(|proposal| {
        let arguments = proposal.args.iter().map(|(name, value)| format!(" {name}={value}"));
        ("Try", format!("{}{}", proposal.kind, arguments.collect::<String>()))
    });
    let prose = [("Cause", &diagnosis.cause), ("Advice", &diagnosis.advice)].into_iter();
    for (mut label, text) in
        prose.filter_map(|(label, text)| Some((label, text.clone()?))).chain(suggested)
    {
        for paragraph in text.lines() {
            for line in textwrap::wrap(&printable(paragraph), WIDTH - 10) {
                writeln!(out, "{margin}{BOLD}{label:<6}{BOLD:#}  {line}")?;
                label = "";
            }
        }
    }
    Ok(())
}

pub fn evidence(out: &mut impl Write, lines: &[Evidence]) -> io::Result<()> {
    let lines: Vec<(String, &str)> =
        lines.iter().map(|evidence| (gutter(evidence), evidence.text.as_str())).collect();
    let width = lines.iter().map(|(gutter, _)| gutter.chars().count()).max().unwrap_or(0);
    let skipped = EVIDENCE_HEAD..lines.len().saturating_sub(EVIDENCE_TAIL);
    for (position, (gutter, text)) in lines.iter().enumerate() {
        if skipped.len() < 2 || !skipped.contains(&position) {
            let text = clipped(*text, EVIDENCE_BYTES);
            writeln!(out, "  {DIM}{gutter:>width$} │{DIM:#} {}", printable(&text))?;
        } else if position == skipped.start {
            writeln!(out, "  {DIM}{:>width$} ┆ {} more lines{DIM:#}", "", skipped.len())?;
        }
    }
    Ok(())
}

/// A line of a file under the root needs that file's name, since it is not the log's.
fn gutter(evidence: &Evidence) -> String {
    let path = quoted_path(&evidence.source).map(|path| printable(path).to_string());
    Vec::from_iter(path.into_iter().chain(evidence.line.map(|line| line.to_string()))).join(":")
}

pub fn local(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%b %e %H:%M:%S").to_string()
}
