//! `picket process`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use picket_api::wire::{Watch, WatchPattern, WatchRequest};
use picket_core::text::{length_of_time, printable};
use picket_platform::clock;

use super::args::Query;
use super::job_args::{AddWatch, ProcessCommand, WatchId};
use super::style::{BOLD, DIM};
use super::{style, write_json};

pub fn run(command: &ProcessCommand) -> Result<ExitCode> {
    let (watches, query) = match command {
        ProcessCommand::Watch(args) => {
            (vec![args.query.client()?.watch(&request(args)?)?], &args.query)
        }
        ProcessCommand::Unwatch(WatchId { id, query }) => {
            (vec![query.client()?.unwatch(id)?], query)
        }
        ProcessCommand::Stop(WatchId { id, query }) => {
            (vec![query.client()?.stop_watch(id)?], query)
        }
        ProcessCommand::Restart(WatchId { id, query }) => {
            (vec![query.client()?.restart_watch(id)?], query)
        }
        ProcessCommand::List(query) => (query.client()?.watches()?, query),
    };
    write(&watches, query)?;
    let was_to_start = matches!(command, ProcessCommand::Watch(_) | ProcessCommand::Restart(_));
    Ok(u8::from(
        was_to_start && watches.iter().any(|watch| watch.note.starts_with("was not started")),
    )
    .into())
}

fn request(args: &AddWatch) -> Result<WatchRequest> {
    let pattern = |given: &String| {
        let (label, regex) = given.split_once('=').context("write --pattern as LABEL=REGEX")?;
        anyhow::Ok(WatchPattern {
            regex: regex.into(),
            label: label.into(),
            context_lines: args.context_lines,
        })
    };
    let (cwd, env) = args.place.resolve()?;
    Ok(WatchRequest {
        id: args.id.clone(),
        argv: Some(args.command.clone()),
        cwd,
        env,
        patterns: args.patterns.iter().map(pattern).collect::<Result<_>>()?,
        notify: args.place.notify.clone(),
        ..WatchRequest::default()
    })
}

fn write(watches: &[Watch], query: &Query) -> io::Result<()> {
    if query.json {
        for watch in watches {
            write_json(&mut io::stdout(), watch)?;
        }
        return Ok(());
    }
    let out = &mut anstream::stdout().lock();
    if watches.is_empty() {
        writeln!(out, "No watches. `picket process watch ID -- COMMAND` starts one.")?;
    }
    for watch @ Watch { id, state, diagnosis, command, cwd, origin, .. } in watches {
        let colour = style::of_state(state);
        writeln!(out, "{BOLD}{id}{BOLD:#}  {colour}{state}{colour:#}  {}", detail(watch))?;
        writeln!(
            out,
            "  {} {DIM}(in {}, from the {origin}){DIM:#}",
            printable(command),
            printable(cwd)
        )?;
        style::labelled(out, "Why", diagnosis.as_deref().unwrap_or_default())?;
    }
    Ok(())
}

/// The part of `picket status` that is about watches.
pub fn write_status(out: &mut impl Write, watches: &Result<Vec<Watch>>) -> io::Result<()> {
    let watches = match watches {
        Ok(watches) => watches,
        Err(error) => {
            return writeln!(out, "\nWatches cannot be listed: {}", printable(&error.to_string()));
        }
    };
    let Some(width) = watches.iter().map(|watch| watch.id.len()).max() else { return Ok(()) };
    writeln!(out, "\n{BOLD}Watches{BOLD:#}")?;
    for watch @ Watch { id, state, .. } in watches {
        let colour = style::of_state(state);
        writeln!(out, "  {id:width$}  {colour}{state:8}{colour:#}  {}", detail(watch))?;
    }
    Ok(())
}

fn detail(Watch { note, pid, started, matches, .. }: &Watch) -> String {
    let up = started
        .map(|time| length_of_time(clock::now().saturating_sub(time.as_millisecond() as u64)));
    match pid.zip(up).filter(|_| note.is_empty()) {
        Some((pid, up)) => format!("process {pid}, up {up}, matches: {matches}"),
        None => printable(note).into_owned(),
    }
}
