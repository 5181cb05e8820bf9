//! `picket approvals`, `approve` and `deny`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use picket_api::wire::{Approval, Players};
use picket_core::text::{counted, length_of_time, printable};
use picket_platform::clock;

use super::args::{Approve, Decision, Query};
use super::style::{DIM, labelled};
use super::{act, audit, write_json};

const NAMES_SHOWN: usize = 8;
const LONG_COMMAND: usize = 200;

pub fn list(args: &Query) -> Result<ExitCode> {
    let approvals = args.client()?.approvals()?;
    let out = &mut anstream::stdout().lock();
    if args.json {
        for approval in &approvals {
            write_json(&mut io::stdout(), approval)?;
        }
    } else if approvals.is_empty() {
        writeln!(out, "Nothing waits for approval.")?;
    } else {
        for approval in &approvals {
            write(out, approval)?;
        }
        writeln!(out, "{DIM}Answer with `picket approve ID` or `picket deny ID`.{DIM:#}")?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn approve(Approve { decision, wait }: &Approve) -> Result<ExitCode> {
    let client = decision.query.client()?;
    let action = client.decide(decision.id, true, decision.digest.clone())?;
    act::report(&client, action, *wait, decision.query.json)
}

pub fn deny(args: &Decision) -> Result<ExitCode> {
    let action = args.query.client()?.decide(args.id, false, args.digest.clone())?;
    if args.query.json {
        write_json(&mut io::stdout(), &action)?;
    } else {
        act::write_heading(&mut anstream::stdout().lock(), &action)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn write(
    out: &mut impl Write,
    Approval { action, expires, dry_run, players, objection, .. }: &Approval,
) -> io::Result<()> {
    audit::write_request(out, action)?;
    labelled(out, "Size", &size_if_long(&action.what.command).unwrap_or_default())?;
    labelled(out, "Asks as", &action.note)?;
    if *dry_run {
        labelled(out, "Dry run", "Approving it sends nothing.")?;
    }
    labelled(out, "Caution", action.caution.as_deref().unwrap_or_default())?;
    labelled(out, "Online", &players.as_ref().map_or("not known".to_owned(), online))?;
    let left = (expires.as_millisecond() as u64).saturating_sub(clock::now());
    labelled(out, "Expires", &format!("in {}", length_of_time(left)))?;
    labelled(out, "Blocked", objection.as_deref().unwrap_or_default())?;
    writeln!(out)
}

/// Describes the size of a long command. This is printed after the command, whose start may have
/// scrolled away.
fn size_if_long(command: &str) -> Option<String> {
    let characters = command.chars().count();
    let lines = command.split('\n').count();
    (characters > LONG_COMMAND || lines > 1).then(|| {
        let characters = counted(characters as u64, "character");
        let lines = counted(lines as u64, "line");
        format!("The command has {characters} on {lines}. Read all of it.")
    })
}

fn online(Players { count, names, as_of }: &Players) -> String {
    let age = length_of_time(clock::now().saturating_sub(as_of.as_millisecond() as u64));
    let shown: Vec<_> = names.iter().take(NAMES_SHOWN).map(|name| printable(name)).collect();
    let more = if names.len() > NAMES_SHOWN { ", …" } else { "" };
    let names =
        if names.is_empty() { String::new() } else { format!(": {}{more}", shown.join(", ")) };
    format!("{count}, as of {age} ago{names}")
}
