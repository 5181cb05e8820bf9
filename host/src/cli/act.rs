//! `picket act`, and telling how an action went.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use picket_api::wire::{Action, ActionRequest, Kind};
use picket_api::{Client, Role};
use picket_core::action::Class;
use picket_core::text::printable;

use super::args::Act;
use super::style::{BOLD, DIM};
use super::{style, write_json};

const POLL: Duration = Duration::from_millis(100);

pub fn run(args: &Act) -> Result<ExitCode> {
    let role = if args.agent { Role::Agent } else { Role::Operator };
    let client = args.query.config.client(role)?;
    let Some(kind) = args.kind.clone() else {
        write_kinds(&client.kinds(&args.target)?, args.query.json)?;
        return Ok(ExitCode::SUCCESS);
    };
    let target = args.target.clone();
    let reason = args.reason.clone();
    let action =
        client.act(&ActionRequest { target, kind, args: pairs(&args.arguments)?, reason })?;
    // A read-only action is only useful for its output, so the command waits for it.
    let is_read = action.state != "pending" && picket_connectors::is_safe_read(&action.what.kind);
    report(&client, action, args.wait || is_read, args.query.json)
}

/// A refusal is returned as an error. Any other known bad outcome gives exit status 1.
pub fn report(client: &Client, mut action: Action, wait: bool, json: bool) -> Result<ExitCode> {
    if wait && action.state == "pending" {
        style::warn(format_args!("waiting for `picket approve {}`, as {}", action.id, action.note));
    }
    while wait && action.open {
        std::thread::sleep(POLL);
        action = client.action(action.id)?;
    }
    if json {
        write_json(&mut io::stdout(), &action)?;
    }
    if action.state == "refused" {
        bail!("action {} was refused: {}", action.id, action.note);
    }
    if !json {
        write_state(&mut anstream::stdout().lock(), &action)?;
    }
    let worked = matches!(action.state.as_str(), "done" | "verified" | "unverified" | "dry-run");
    Ok(if worked || action.open { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

pub fn write_heading(out: &mut impl Write, action: &Action) -> io::Result<()> {
    let Action { id, state, what, .. } = action;
    let colour = style::of_state(state);
    let kind = printable(&what.kind);
    writeln!(out, "{BOLD}Action {id}{BOLD:#}, {kind} on {}: {colour}{state}{colour:#}", what.target)
}

fn write_state(out: &mut impl Write, action: &Action) -> io::Result<()> {
    write_heading(out, action)?;
    style::labelled(out, "Command", &action.what.command)?;
    style::labelled(out, "Note", &action.note)?;
    style::labelled(out, "Output", action.output.trim_end())?;
    let id = action.id;
    match action.state.as_str() {
        "pending" => writeln!(
            out,
            "{DIM}See `picket approvals`, then `picket approve {id}` or `picket deny {id}`.{DIM:#}"
        ),
        _ if action.open => writeln!(out, "{DIM}`picket audit {id}` shows how it goes.{DIM:#}"),
        _ => Ok(()),
    }
}

fn pairs(words: &[String]) -> Result<BTreeMap<String, String>> {
    let mut pairs = BTreeMap::new();
    for (position, word) in (1..).zip(words) {
        let (key, value) = word.split_once('=').with_context(|| {
            format!("argument {position} is not KEY=VALUE; write resource=NAME, and quote a value that has spaces")
        })?;
        ensure!(pairs.insert(key.to_owned(), value.to_owned()).is_none(), "`{key}` is given twice");
    }
    Ok(pairs)
}

fn write_kinds(kinds: &[Kind], json: bool) -> io::Result<()> {
    if json {
        for kind in kinds {
            write_json(&mut io::stdout(), kind)?;
        }
        return Ok(());
    }
    let out = &mut anstream::stdout().lock();
    let width = kinds.iter().map(|action| action.kind.len()).max().unwrap_or(0);
    for Kind { kind, class, args, .. } in kinds {
        let usage = args.iter().map(|arg| match arg.default {
            Some(_) => format!(" [{}=…]", arg.name),
            None => format!(" {}=…", arg.name),
        });
        let class = if *class == Class::Safe { "SAFE " } else { "RISKY" };
        writeln!(
            out,
            "{}",
            format!("{class}  {kind:width$} {}", usage.collect::<String>()).trim_end()
        )?;
    }
    Ok(())
}
