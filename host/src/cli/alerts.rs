//! `picket alerts`, `ack`, `silence` and `resolve`.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use indicatif::HumanCount;
use picket_api::wire::{Action, Incident};
use picket_core::text::{clipped, counted, printable};
use picket_core::time;
use picket_core::time::Millis;

use super::args::{Alerts, Query};
use super::style::{BOLD, DIM, local};
use super::{style, write_json};

const SHOWN: usize = 30;
const SHOWN_ACTIONS: u32 = 5;
const SUMMARY_BYTES: usize = 120;

#[derive(clap::Args)]
pub struct Chosen {
    /// As `picket alerts` shows it
    id: i64,
    #[command(flatten)]
    query: Query,
}

#[derive(clap::Args)]
pub struct Silence {
    #[command(flatten)]
    incident: Chosen,
    /// Such as 30m, 2h or 7d; 0s ends a silence
    #[arg(value_name = "TIME", value_parser = time::parse_length)]
    length: Millis,
}

pub fn run(args: &Alerts) -> Result<ExitCode> {
    let client = args.query.client()?;
    let mut incidents = match args.id {
        Some(id) => vec![client.incident(id)?],
        None => client.incidents(args.target.clone())?,
    };
    incidents.sort_by_key(|incident| Reverse(incident.last_seen));
    let out = &mut anstream::stdout().lock();
    if args.query.json {
        for incident in &incidents {
            write_json(&mut io::stdout(), incident)?;
        }
    } else if args.id.is_some() {
        write_in_full(out, &incidents[0])?;
        for action in client.actions_on(incidents[0].id, SHOWN_ACTIONS)?.iter().rev() {
            write_action(out, action)?;
        }
        if let Some(answer) = client.guess_at(&incidents[0]) {
            super::unexplained::write_guess(out, &answer)?;
        }
    } else {
        write_list(out, &incidents, if args.all { usize::MAX } else { SHOWN })?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn acknowledge(Chosen { id, query }: &Chosen) -> Result<ExitCode> {
    report(&query.client()?.acknowledge(*id)?, query)
}

pub fn silence(Silence { incident: Chosen { id, query }, length }: &Silence) -> Result<ExitCode> {
    report(&query.client()?.silence(*id, *length)?, query)
}

pub fn resolve(Chosen { id, query }: &Chosen) -> Result<ExitCode> {
    report(&query.client()?.resolve(*id)?, query)
}

fn report(incident: &Incident, query: &Query) -> Result<ExitCode> {
    if query.json {
        write_json(&mut io::stdout(), incident)?;
    } else {
        writeln!(io::stdout(), "Incident {} is {}.", incident.id, state(incident))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn state(incident: &Incident) -> String {
    let until = incident.silenced_until.map(|time| format!(" until {}", local(time)));
    incident.state.clone() + &until.unwrap_or_default()
}

fn write_list(out: &mut impl Write, incidents: &[Incident], limit: usize) -> io::Result<()> {
    if incidents.is_empty() {
        return writeln!(out, "No incidents.");
    }
    let (shown, rest) = incidents.split_at(limit.min(incidents.len()));
    let width = shown.iter().map(|incident| incident.target.len()).fold("TARGET".len(), usize::max);
    writeln!(
        out,
        "{DIM}   ID  LAST SEEN        {:width$}  SEVERITY   COUNT  STATE         SUMMARY{DIM:#}",
        "TARGET"
    )?;
    for Incident { id, last_seen, target, count, state, diagnosis, .. } in shown {
        let severity = diagnosis.severity;
        let colour = style::of(diagnosis.severity);
        let time = local(*last_seen);
        let count = HumanCount(*count).to_string();
        let summary = clipped(&diagnosis.summary, SUMMARY_BYTES);
        let rule = if diagnosis.fallback { "unexplained" } else { &diagnosis.rule };
        write!(
            out,
            "{id:>5}  {time}  {target:width$}  {colour}{severity:8}{colour:#}  {count:>6}  {state:12}  "
        )?;
        writeln!(out, "{} {DIM}({rule}){DIM:#}", printable(&summary))?;
    }
    if !rest.is_empty() {
        writeln!(
            out,
            "{DIM}and {}; --all lists them{DIM:#}",
            counted(rest.len() as u64, "older one")
        )?;
    }
    writeln!(out, "\n{DIM}`picket alerts ID` shows the evidence and the advice.{DIM:#}")
}

fn write_in_full(out: &mut impl Write, incident: &Incident) -> io::Result<()> {
    let Incident { target, count, first_seen, last_seen, diagnosis, .. } = incident;
    let colour = style::of(diagnosis.severity);
    let label = diagnosis.severity.name().to_uppercase();
    writeln!(out, "{colour}{label}{colour:#} {BOLD}{}{BOLD:#}", printable(&diagnosis.summary))?;
    writeln!(
        out,
        "  {DIM}{}/{} on {target}, in {}{DIM:#}",
        diagnosis.pack,
        diagnosis.rule,
        printable(&diagnosis.source)
    )?;
    writeln!(
        out,
        "  {DIM}{}, from {} to {}; {}{DIM:#}",
        counted(*count, "time"),
        local(*first_seen),
        local(*last_seen),
        state(incident)
    )?;
    style::evidence(out, &diagnosis.evidence)?;
    if diagnosis.fallback {
        let id = incident.cluster.map(|id| format!(" {id}")).unwrap_or_default();
        writeln!(out, "  {DIM}No rule explains this; see `picket unexplained{id}`.{DIM:#}")?;
    }
    style::explanation(out, "  ", diagnosis)
}

fn write_action(out: &mut impl Write, action: &Action) -> io::Result<()> {
    let Action { id, state, what, updated, .. } = action;
    let command = clipped(what.command_or_kind(), SUMMARY_BYTES);
    let time = local(*updated);
    let more = format!("{DIM}({time}; `picket audit {id}`){DIM:#}");
    writeln!(out, "  {BOLD}Action{BOLD:#}  {}: {state} {more}", printable(&command))
}
