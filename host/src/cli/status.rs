//! `picket status`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use indicatif::HumanCount;
use picket_api::wire::{
    Condition, Connector, IncidentOverview, Maintenance, Need, NeedKind, Pack, Phase, Source,
    Status, Stopped, TargetCondition, TargetState, Watch,
};
use picket_core::finding::Severity;
use picket_core::text::{counted, printable};

use super::args::Query;
use super::style::{BOLD, DIM, GOOD, local};
use super::{alerts, style, write_json};

const MEMBERS_SHOWN: usize = 5;

pub fn run(args: &Query) -> Result<ExitCode> {
    let client = args.client()?;
    let status = client.status()?;
    let written = if args.json {
        write_json(&mut io::stdout(), &status)
    } else {
        write(&mut anstream::stdout().lock(), &status, &client.watches())
    };
    let is_well = status.ready && status.packs.iter().all(|pack| pack.quarantined_on.is_empty());
    if is_well { Ok(written.map(|()| ExitCode::SUCCESS)?) } else { Ok(ExitCode::FAILURE) }
}

fn write(out: &mut impl Write, status: &Status, watches: &Result<Vec<Watch>>) -> io::Result<()> {
    let bad = style::of(Severity::Error);
    let is_open = |source: &Source| matches!(source.state.as_str(), "reading" | "waiting");
    let doing = if status.ready {
        "is watching"
    } else if !status.sources.is_empty() && status.sources.iter().all(is_open) {
        "cannot save its state"
    } else {
        "is not reading all of its logs"
    };
    writeln!(out, "{BOLD}Picket {} {doing}.{BOLD:#}", printable(&status.version))?;

    write_open(out, status)?;
    write_attention(out, status)?;
    write_needs(out, &status.needs)?;
    if !status.incidents.ended.is_empty() {
        writeln!(out, "\n{BOLD}Ended lately{BOLD:#}")?;
        alerts::list::write(out, &status.incidents.ended)?;
    }
    write_targets(out, status)?;

    writeln!(out, "\n{BOLD}Logs{BOLD:#}")?;
    if status.sources.is_empty() {
        writeln!(out, "  None yet. Each needs a [[target]] and a [[target.log]] in the config.")?;
    }
    let width = status.sources.iter().map(|source| source.target.len()).max().unwrap_or(0);
    for source in &status.sources {
        let detail = match &source.error {
            Some(error) => format!("{bad}{}{bad:#}", printable(error)),
            None if source.state == "waiting" => {
                printable(source.note.as_deref().unwrap_or("the file is not there yet")).into()
            }
            None => {
                let note = source.note.as_ref().map(|note| format!("; {}", printable(note)));
                format!("{DIM}{}{}{DIM:#}", counted(source.lines, "line"), note.unwrap_or_default())
            }
        };
        let gaps = match source.gaps {
            0 => String::new(),
            gaps => format!(", {bad}{} where lines may be lost{bad:#}", counted(gaps, "gap")),
        };
        writeln!(
            out,
            "  {:width$}  {:8}  {}  {detail}{gaps}",
            source.target,
            source.state,
            printable(&source.name)
        )?;
        for member in source.members.iter().take(MEMBERS_SHOWN) {
            writeln!(out, "  {:width$}  {:8}    {DIM}{}{DIM:#}", "", "", printable(member))?;
        }
        if let Some(more @ 1..) = source.members.len().checked_sub(MEMBERS_SHOWN) {
            writeln!(out, "  {:width$}  {:8}    {DIM}and {more} more{DIM:#}", "", "")?;
        }
    }

    super::process::write_status(out, watches)?;
    write_connectors(out, &status.connectors)?;
    super::notify::write_channels(out, &status.channels)?;
    super::notify::write_heartbeat(out, status.heartbeat.as_ref())?;
    super::model::write_status(out, status.model.as_ref())?;

    if !status.packs.is_empty() || !status.loading.is_empty() {
        writeln!(out, "\n{BOLD}Packs{BOLD:#}")?;
    }
    let title = |pack: &Pack| format!("{} {}", pack.name, printable(&pack.version));
    let width = status.packs.iter().map(|pack| title(pack).len()).max().unwrap_or(0);
    for pack in &status.packs {
        let rules = counted(pack.rules as u64, "rule");
        let events = counted(pack.events, "hit");
        writeln!(
            out,
            "  {:width$}  {rules:>10}  {events:>12}  {DIM}{}{DIM:#}",
            title(pack),
            origin(pack)
        )?;
        if let Some(fault) = &pack.last_fault {
            let state = match &pack.quarantined_on[..] {
                [] => String::new(),
                targets => {
                    format!("quarantined on {} until its next try, after ", targets.join(", "))
                }
            };
            writeln!(
                out,
                "    {bad}{state}{}{bad:#}; the last time, it {}",
                counted(pack.faults, "fault"),
                printable(fault)
            )?;
        }
        if let Some(how) = &pack.how_to_grant {
            writeln!(out, "    has probes that are not granted: {}", printable(how))?;
        }
        if pack.shed > 0 {
            writeln!(
                out,
                "    met a limit {} times, so it may have missed something",
                HumanCount(pack.shed)
            )?;
        }
    }
    for file in &status.loading {
        writeln!(out, "  loading {}", printable(file))?;
    }

    if !status.errors.is_empty() {
        writeln!(
            out,
            "\n{bad}Errors{bad:#} {DIM}(where there is a last good version, it is still running){DIM:#}"
        )?;
    }
    for error in &status.errors {
        writeln!(out, "  {error}")?;
    }
    Ok(())
}

fn write_open(out: &mut impl Write, status: &Status) -> io::Result<()> {
    let IncidentOverview { open, silenced, worst, .. } = &status.incidents;
    if *open > 0 {
        writeln!(out, "\n{BOLD}{}{BOLD:#}", counted(*open, "open incident"))?;
        alerts::list::write(out, worst)?;
        let rest = open.saturating_sub(worst.len() as u64);
        let more = if rest > 0 { format!("and {rest} more. ") } else { String::new() };
        writeln!(out, "{DIM}{more}`picket alerts ID` shows the evidence and the advice.{DIM:#}")?;
    } else if *silenced > 0 {
        writeln!(out, "No incident is open, apart from what is silenced.")?;
    } else if status.all_well {
        writeln!(out, "{GOOD}All is well.{GOOD:#} No incident is open.")?;
    } else {
        writeln!(out, "No incident is open.")?;
    }
    if *silenced > 0 {
        writeln!(
            out,
            "{} silenced or muted: see `picket alerts`.",
            counted(*silenced, "incident")
        )?;
    }
    if status.mutes > 0 {
        writeln!(out, "{} in force: see `picket mute`.", counted(status.mutes as u64, "mute"))?;
    }
    Ok(())
}

/// Incidents and errors have sections of their own.
fn write_needs(out: &mut impl Write, needs: &[Need]) -> io::Result<()> {
    let has_section = |need: &&Need| matches!(need.kind, NeedKind::Incident | NeedKind::Error);
    for (position, need) in needs.iter().filter(|need| !has_section(need)).enumerate() {
        if position == 0 {
            writeln!(out, "\n{BOLD}Needs you{BOLD:#}")?;
        }
        let colour = style::of(need.severity);
        let place = need.target.as_ref().filter(|_| need.kind != NeedKind::Escalation);
        let place = place.map(|target| format!("{target}: ")).unwrap_or_default();
        writeln!(out, "  {place}{colour}{}{colour:#}", printable(&need.title))?;
        let next = need.action.map(|id| match need.kind {
            NeedKind::Approval => "See `picket approvals`.".to_owned(),
            NeedKind::UnknownOutcome => {
                format!("Look at the server, and then run `picket audit {id} --dismiss`.")
            }
            _ => format!("See `picket audit {id}`."),
        });
        if let Some(detail) = next.as_ref().or(need.detail.as_ref()) {
            writeln!(out, "    {DIM}{}{DIM:#}", printable(detail))?;
        }
    }
    Ok(())
}

fn write_targets(out: &mut impl Write, status: &Status) -> io::Result<()> {
    let Some(width) = status.targets.iter().map(String::len).max() else { return Ok(()) };
    let odd = style::of(Severity::Warning);
    writeln!(out, "\n{BOLD}Targets{BOLD:#}")?;
    for TargetCondition { target, condition, reason, incident, .. } in &status.conditions {
        let colour = match condition {
            Condition::Well => GOOD,
            Condition::Critical => style::of(Severity::Critical),
            Condition::Failing => style::of(Severity::Error),
            _ => odd,
        };
        let source = incident.as_ref().map(|incident| {
            format!(" (incident {}, {})", incident.id, alerts::handling::state(&incident.progress))
        });
        writeln!(
            out,
            "  {target:width$}  {colour}{}{colour:#}: {}{DIM}{}{DIM:#}",
            condition.name(),
            printable(reason),
            source.unwrap_or_default()
        )?;
        let state = status.target_states.iter().find(|state| state.target == *target);
        let Some(TargetState { phase, maintenance, .. }) = state else { continue };
        if let Some(Maintenance { until, by, .. }) = maintenance {
            let until = local(*until);
            let article = if by.actor == "operator" { "the " } else { "" };
            writeln!(
                out,
                "  {target:width$}  {odd}in maintenance{odd:#} until {until} {DIM}(set by {article}{}){DIM:#}",
                by.actor
            )?;
        }
        if let Some(Phase { name, note, since }) = phase {
            let colour = if name == "running" { GOOD } else { odd };
            let note =
                if note.is_empty() { String::new() } else { format!(": {}", printable(note)) };
            writeln!(
                out,
                "  {target:width$}  {colour}{name}{colour:#} since {}{note}",
                local(*since)
            )?;
        }
    }
    Ok(())
}

fn write_attention(out: &mut impl Write, status: &Status) -> io::Result<()> {
    let bad = style::of(Severity::Error);
    let odd = style::of(Severity::Warning);
    if !status.can_act {
        writeln!(out, "{bad}No action can run{bad:#}, as the audit cannot be written.")?;
    }
    for Stopped { target, subject } in &status.stopped {
        writeln!(
            out,
            "{odd}Left alone{odd:#} on {target}: {subject}, which Picket was told to stop."
        )?;
    }
    if !status.dry_run.is_empty() {
        writeln!(
            out,
            "{odd}Dry run{odd:#} on {}: nothing there is changed.",
            status.dry_run.join(", ")
        )?;
    }
    if status.unclustered > 0 {
        writeln!(
            out,
            "{} came too fast to be clustered.",
            counted(status.unclustered, "unexplained line")
        )?;
    }
    if status.refused_records > 0 {
        writeln!(out, "Picket {}.", picket_core::records::refusal(status.refused_records))?;
    }
    if status.shed_proposals > 0 {
        writeln!(
            out,
            "{} dropped, as packs made too many at once.",
            counted(status.shed_proposals, "proposal")
        )?;
    }
    Ok(())
}

fn write_connectors(out: &mut impl Write, connectors: &[Connector]) -> io::Result<()> {
    let Some(width) = connectors.iter().map(|connector| connector.target.len()).max() else {
        return Ok(());
    };
    let names = connectors.iter().map(|connector| connector.name.chars().count());
    let name_width = names.fold("txadmin".len(), usize::max);
    writeln!(out, "\n{BOLD}Connectors{BOLD:#}")?;
    for Connector { target, name, state, error, metrics } in connectors {
        let colour = match state.as_str() {
            "up" => GOOD,
            "down" => style::of(Severity::Error),
            _ => DIM,
        };
        let metrics: Vec<String> =
            metrics.iter().map(|(name, value)| format!("{name} {value}")).collect();
        let detail = match error {
            Some(_) if state == "absent" => {
                "no HTTP at RCON's address, so Picket asks before each restart".into()
            }
            Some(error) => printable(error).into_owned(),
            None => format!("{DIM}{}{DIM:#}", metrics.join(", ")),
        };
        writeln!(
            out,
            "  {target:width$}  {colour}{state:10}{colour:#}  {name:name_width$}  {detail}"
        )?;
    }
    Ok(())
}

fn origin(pack: &Pack) -> String {
    let Some(file) = pack.file.as_deref().map(printable) else { return "built in".to_owned() };
    match &pack.replaces {
        Some(builtin) => format!("{file}, in place of the built-in {builtin}"),
        None if pack.trusted => format!("{file}, trusted"),
        None if !pack.grants.is_empty() => format!("{file}, with a grant"),
        None => file.into_owned(),
    }
}
