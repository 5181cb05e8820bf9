//! `picket alerts ID`.

use std::io::{self, Write};

use anyhow::Result;
use picket_api::Client;
use picket_api::wire::{Action, Headline, Incident, Occurrence};
use picket_core::text::{clipped, counted, printable};

use super::list::SUMMARY_BYTES;
use super::{handling, words};
use crate::cli::style::{self, BOLD, DIM, local};
use crate::cli::unexplained;

const ACTIONS_SHOWN: u32 = 5;

pub fn write(out: &mut impl Write, client: &Client, incident: &Incident) -> Result<()> {
    let diagnosis = &incident.diagnosis;
    write_heading(out, incident)?;
    style::evidence(out, &diagnosis.evidence)?;
    if diagnosis.fallback {
        let id = incident.cluster.map(|id| format!(" {id}")).unwrap_or_default();
        writeln!(out, "  {DIM}No rule explains this; see `picket unexplained{id}`.{DIM:#}")?;
    }
    write_course(out, incident)?;
    if let Some(cause) = incident.progress.caused_by {
        write_related(out, "Due to", &Headline::from(&client.incident(cause)?))?;
    }
    style::explanation(out, "  ", diagnosis)?;
    for (position, consequence) in client.consequences(incident.id)?.iter().enumerate() {
        write_related(out, if position == 0 { "Led to" } else { "" }, consequence)?;
    }
    write_occurrence(out, "First", incident.first.as_ref())?;
    write_occurrence(out, "Latest", incident.latest.as_ref())?;
    for action in client.actions_on(incident.id, ACTIONS_SHOWN)?.iter().rev() {
        write_action(out, action)?;
    }
    if let Some(answer) = client.guess_at(incident) {
        unexplained::write_guess(out, &answer)?;
    }
    Ok(())
}

fn write_heading(out: &mut impl Write, incident: &Incident) -> io::Result<()> {
    let Incident { target, count, first_seen, last_seen, diagnosis, .. } = incident;
    let colour = style::of(diagnosis.severity);
    let label = diagnosis.severity.name().to_uppercase();
    writeln!(out, "{colour}{label}{colour:#} {BOLD}{}{BOLD:#}", printable(&diagnosis.summary))?;
    let source = match diagnosis.source.as_str() {
        "" => String::new(),
        source => format!(", in {}", printable(source)),
    };
    writeln!(out, "  {DIM}{}/{} on {target}{source}{DIM:#}", diagnosis.pack, diagnosis.rule)?;
    let when = if *count == 1 {
        format!("once, at {}", local(*first_seen))
    } else {
        format!("{}, from {} to {}", counted(*count, "time"), local(*first_seen), local(*last_seen))
    };
    writeln!(out, "  {DIM}{when}; {}{DIM:#}", handling::state(&incident.progress))
}

fn write_course(out: &mut impl Write, incident: &Incident) -> io::Result<()> {
    let progress = &incident.progress;
    if let Some(affected) = words::affected(incident) {
        write_fact(out, "Hit", &affected)?;
    }
    if let Some(ending) = words::ending(progress) {
        let time = progress.resolved_at.map(|time| format!("{}. ", local(time)));
        write_fact(out, "Ended", &(time.unwrap_or_default() + &ending))?;
    }
    if let Some(all_clear) = &incident.all_clear {
        write_fact(out, "", all_clear)?;
    }
    if progress.flapping && progress.has_ended() {
        write_fact(out, "Note", "It was flapping: it kept recovering and coming back.")?;
    } else if progress.flapping {
        let text =
            "It is flapping: it keeps coming back, so it stays open until it has stayed well.";
        write_fact(out, "Note", text)?;
    }
    if progress.muted {
        write_fact(out, "Note", "A mute covers it, so no notice is sent. See `picket mute`.")?;
    }
    Ok(())
}

fn write_related(out: &mut impl Write, label: &str, other: &Headline) -> io::Result<()> {
    let summary = clipped(&other.summary, SUMMARY_BYTES);
    let state = words::state(&other.progress);
    write_fact(out, label, &format!("{summary} (incident {}, {state})", other.id))
}

fn write_occurrence(
    out: &mut impl Write,
    label: &str,
    found: Option<&Occurrence>,
) -> io::Result<()> {
    let Some(Occurrence { severity, summary, evidence }) = found else { return Ok(()) };
    write_fact(out, label, &format!("{severity}: {summary}"))?;
    style::evidence(out, evidence)
}

fn write_fact(out: &mut impl Write, label: &str, text: &str) -> io::Result<()> {
    writeln!(out, "  {BOLD}{label:<6}{BOLD:#}  {}", printable(text))
}

fn write_action(out: &mut impl Write, action: &Action) -> io::Result<()> {
    let Action { id, state, what, updated, .. } = action;
    let command = clipped(what.command_or_kind(), SUMMARY_BYTES);
    let time = local(*updated);
    let more = format!("{DIM}({time}; `picket audit {id}`){DIM:#}");
    writeln!(out, "  {BOLD}Action{BOLD:#}  {}: {state} {more}", printable(&command))
}
