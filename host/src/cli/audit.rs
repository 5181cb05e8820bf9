//! `picket audit`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use picket_api::wire::{Action, AuditEntry, ProbeUsesQuery};
use picket_core::text::{clipped, counted, printable, with_nothing_hidden};

use super::args::Audit;
use super::style::{DIM, labelled, local};
use super::{act, probes, style, write_json};

const SHOWN: usize = 40;
const COMMAND_BYTES: usize = 60;
const NOTE_BYTES: usize = 160;

pub fn run(args: &Audit) -> Result<ExitCode> {
    let client = args.query.client()?;
    if args.probes {
        let limit = if args.all || args.query.json { u32::MAX } else { SHOWN as u32 };
        let query = ProbeUsesQuery { target: args.target.clone(), limit: Some(limit) };
        probes::write_uses(&mut anstream::stdout(), &client.probe_uses(&query)?, args.query.json)?;
        return Ok(ExitCode::SUCCESS);
    }
    let fetch = |id| if args.dismiss { client.dismiss(id) } else { client.action(id) };
    let action = args.id.map(fetch).transpose()?;
    let wanted = if args.all || args.query.json { usize::MAX } else { SHOWN };
    let entries = client.audit(args.target.clone(), args.id, wanted)?;
    let out = &mut anstream::stdout().lock();
    match action {
        _ if args.query.json => {
            for entry in &entries {
                write_json(&mut io::stdout(), entry)?;
            }
        }
        Some(action) => write_in_full(out, &action, &entries)?,
        None if entries.is_empty() => writeln!(out, "No action has been asked for.")?,
        None => write_list(out, &entries)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Writes what was asked for, by whom and why.
pub fn write_request(out: &mut impl Write, action: &Action) -> io::Result<()> {
    let what = &action.what;
    act::write_heading(out, action)?;
    labelled(out, "Command", &with_nothing_hidden(&what.command))?;
    labelled(out, "Sent to", &with_nothing_hidden(&what.via))?;
    labelled(out, "Player", &printable(what.player.as_deref().unwrap_or_default()))?;
    let details = [
        Some(what.origin.clone()),
        what.pack_file.as_ref().map(|file| format!("the pack in {file}")),
        what.incident.map(|id| format!("incident {id}")),
        (what.repeats > 0).then(|| format!("asked {}", counted(what.repeats + 1, "time"))),
    ];
    labelled(out, "From", &details.into_iter().flatten().collect::<Vec<_>>().join(", "))?;
    // This is kept to one line, or it could scroll the command out of view.
    labelled(out, "Reason", &with_nothing_hidden(&printable(&what.reason)))?;
    labelled(out, "Evidence", &with_nothing_hidden(&action.evidence.join("\n")))
}

fn write_in_full(out: &mut impl Write, action: &Action, entries: &[AuditEntry]) -> io::Result<()> {
    write_request(out, action)?;
    labelled(out, "Output", action.output.trim_end())?;
    writeln!(out)?;
    for AuditEntry { time, event, note, actor, actor_via, .. } in entries {
        let colour = style::of_state(event);
        write!(out, "  {}  {colour}{event:10}{colour:#}  {}", local(*time), printable(note))?;
        if matches!(actor_via.as_str(), "daemon" | "unknown") {
            writeln!(out)?;
        } else {
            writeln!(out, " {DIM}({actor}, by {actor_via}){DIM:#}")?;
        }
    }
    Ok(())
}

fn write_list(out: &mut impl Write, entries: &[AuditEntry]) -> io::Result<()> {
    let width =
        entries.iter().map(|entry| entry.what.target.len()).fold("TARGET".len(), usize::max);
    writeln!(out, "{DIM}TIME             ACTION  {:width$}  EVENT       WHAT{DIM:#}", "TARGET")?;
    for AuditEntry { time, action, event, note, what, .. } in entries {
        let colour = style::of_state(event);
        let target = &what.target;
        let command = what.command_or_kind();
        let command = clipped(command, COMMAND_BYTES);
        let note = clipped(note, NOTE_BYTES);
        write!(
            out,
            "{}  {action:>6}  {target:width$}  {colour}{event:10}{colour:#}  ",
            local(*time)
        )?;
        let colon = if note.is_empty() { "" } else { ": " };
        writeln!(
            out,
            "{} {DIM}({}){colon}{}{DIM:#}",
            printable(&command),
            what.origin,
            printable(&note)
        )?;
    }
    writeln!(out, "\n{DIM}`picket audit ID` shows one action in full, with its output.{DIM:#}")
}
