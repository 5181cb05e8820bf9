//! `picket alerts`, and the commands that quiet or close incidents.

mod detail;
pub mod handling;
pub mod list;
pub mod maintenance;
pub mod mute;
pub mod since;
pub mod words;

use std::cmp::Reverse;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;
use picket_api::Client;
use picket_api::wire::{IncidentsQuery, Trouble};
use picket_core::diagnostic::{Diagnostic, suggest};

use super::args::Alerts;
use super::style::DIM;
use super::{warn, write_json};

const SHOWN: usize = 30;
const CONSEQUENCES_SHOWN: usize = 5;

/// Which incidents a command is about.
#[derive(clap::Args)]
#[group(id = "filter", multiple = true)]
pub struct Filter {
    /// Only this target's
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    /// Only those with all of these words, in any letter case
    #[arg(long, short, value_name = "WORDS", value_parser = some_words)]
    search: Option<String>,
    /// Only those seen or still open since then, such as 2h, 21:00, yesterday or "2026-03-04 21:00"
    #[arg(long, value_name = "WHEN", value_parser = since::parse)]
    since: Option<Timestamp>,
}

impl Filter {
    fn query(&self) -> IncidentsQuery {
        IncidentsQuery {
            target: self.target.clone(),
            q: self.search.clone(),
            since: self.since.map(|time| time.to_string()),
            ..IncidentsQuery::default()
        }
    }

    /// For when nothing was found, which a mistyped target would make look like good news.
    fn check_target(&self, client: &Client) -> Result<()> {
        // A watch's name has a slash, and is not among the targets.
        let Some(name) = self.target.as_ref().filter(|name| !name.contains('/')) else {
            return Ok(());
        };
        let targets = client.status()?.targets;
        if targets.contains(name) {
            return Ok(());
        }
        let hint = suggest(name, targets.iter().map(String::as_str));
        Err(Diagnostic::new(format!("the config has no target `{name}`"), hint).into())
    }
}

/// An empty search, as from an unset variable, would choose everything.
fn some_words(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("give a word to look for") } else { Ok(text.to_owned()) }
}

pub fn run(args: &Alerts) -> Result<ExitCode> {
    let client = args.query.client()?;
    match args.id {
        Some(id) if args.query.json => write_json(&mut io::stdout(), &client.incident(id)?)?,
        Some(id) => detail::write(&mut anstream::stdout().lock(), &client, &client.incident(id)?)?,
        None => list_found(&client, args)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn list_found(client: &Client, args: &Alerts) -> Result<()> {
    let Alerts { filter, all, .. } = args;
    let mut incidents = client.find_incidents(filter.query())?;
    if args.query.json {
        // Scripts rely on this order.
        incidents.sort_by_key(|incident| Reverse(incident.last_seen));
        for incident in &incidents {
            write_json(&mut io::stdout(), incident)?;
        }
        return Ok(());
    }
    let out = &mut anstream::stdout().lock();
    let is_narrowed = filter.search.is_some() || filter.since.is_some();
    if incidents.is_empty() {
        if let Err(error) = filter.check_target(client) {
            warn(error);
        }
        return Ok(writeln!(
            out,
            "{}",
            if is_narrowed { "No incident fits." } else { "No incidents." }
        )?);
    }
    let mut troubles = Trouble::arrange(&incidents);
    if troubles[0].headline.progress.has_ended() {
        writeln!(
            out,
            "{}\n",
            if is_narrowed { "None of these is open." } else { "No incident is open." }
        )?;
    }
    let mut left_out = 0;
    if !all {
        left_out = troubles.len().saturating_sub(SHOWN);
        troubles.truncate(SHOWN);
        for trouble in &mut troubles {
            trouble.consequences.truncate(CONSEQUENCES_SHOWN);
        }
    }
    list::write(out, &troubles)?;
    if left_out > 0 {
        writeln!(out, "{DIM}and {left_out} more; --all lists them{DIM:#}")?;
    }
    Ok(writeln!(out, "\n{DIM}`picket alerts ID` shows the evidence and the advice.{DIM:#}")?)
}
