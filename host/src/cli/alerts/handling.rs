//! `picket ack`, `silence` and `resolve`, for one incident or many.

use std::collections::HashSet;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use picket_api::Client;
use picket_api::wire::{Incident, IncidentsQuery, Progress};
use picket_core::time;

use super::Filter;
use crate::cli::args::Query;
use crate::cli::style::local;
use crate::cli::{TROUBLE, warn, write_json};

#[derive(clap::Args)]
pub struct Chosen {
    /// As `picket alerts` shows them
    #[arg(value_name = "ID")]
    ids: Vec<i64>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args)]
pub struct Ack {
    #[command(flatten)]
    chosen: Chosen,
    /// Take an acknowledgement back, so that the reminders go on
    #[arg(long)]
    undo: bool,
}

#[derive(clap::Args)]
#[command(
    override_usage = "picket silence [OPTIONS] <ID>... <TIME>\n       picket silence [OPTIONS] --all <TIME>"
)]
pub struct Silence {
    /// Ids as `picket alerts` shows them, and then a time such as 30m, 2h or 7d; 0s ends a silence
    #[arg(value_name = "ID|TIME", required = true)]
    words: Vec<String>,
    #[command(flatten)]
    selection: Selection,
}

#[derive(clap::Args)]
struct Selection {
    /// In place of ids: all that have not ended, or those of them that the flags below choose
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    query: Query,
}

pub fn acknowledge(Ack { chosen: Chosen { ids, selection }, undo }: &Ack) -> Result<ExitCode> {
    if *undo {
        return selection.handle(ids, Some("acknowledged"), Client::unacknowledge);
    }
    // There are no reminders to stop for one that is silenced, or acknowledged already.
    selection.handle(ids, Some("open"), Client::acknowledge)
}

pub fn silence(Silence { words, selection }: &Silence) -> Result<ExitCode> {
    let (length, ids) = words.split_last().context("say how long")?;
    let length = time::parse_length(length).with_context(|| {
        format!("the last word says how long, and `{length}` is no length of time")
    })?;
    let parse =
        |id: &String| id.parse().ok().with_context(|| format!("`{id}` is not an incident's id"));
    let ids = ids.iter().map(parse).collect::<Result<Vec<i64>>>()?;
    selection.handle(&ids, None, |client, id| client.silence(id, length))
}

pub fn resolve(Chosen { ids, selection }: &Chosen) -> Result<ExitCode> {
    selection.handle(ids, None, Client::resolve)
}

impl Selection {
    fn handle(
        &self,
        ids: &[i64],
        only_state: Option<&str>,
        change: impl Fn(&Client, i64) -> Result<Incident>,
    ) -> Result<ExitCode> {
        let Filter { target, search, since } = &self.filter;
        let is_narrowed = target.is_some() || search.is_some() || since.is_some();
        ensure!(
            self.all || !is_narrowed,
            "--target, --search and --since go with --all, in place of ids"
        );
        ensure!(
            self.all == ids.is_empty(),
            "give either ids, as `picket alerts` shows them, or --all"
        );
        let client = self.query.client()?;
        let mut ids = if self.all { self.find(&client, only_state)? } else { ids.to_vec() };
        let mut seen = HashSet::new();
        ids.retain(|id| seen.insert(*id));
        let mut status = ExitCode::SUCCESS;
        // A reader that has gone, as with `| head`, must not leave the rest undone.
        let mut written = Ok(());
        for id in ids {
            match change(&client, id) {
                Ok(incident) => written = written.and_then(|()| self.report(&incident)),
                Err(error) => {
                    let error = format!("{error:#}");
                    let name = format!("incident {id}");
                    warn(if error.contains(&name) { error } else { format!("{name}: {error}") });
                    status = TROUBLE.into();
                }
            }
        }
        if status == ExitCode::SUCCESS {
            written?;
        }
        Ok(status)
    }

    /// Oldest first.
    fn find(&self, client: &Client, only_state: Option<&str>) -> Result<Vec<i64>> {
        let state = only_state.map(str::to_owned);
        let query = IncidentsQuery { state, resolved: Some(false), ..self.filter.query() };
        let found = client.find_incidents(query)?;
        if found.is_empty() {
            self.filter.check_target(client)?;
            if !self.query.json {
                writeln!(io::stdout(), "No open incident fits, so nothing was changed.")?;
            }
        }
        Ok(found.iter().rev().map(|incident| incident.id).collect())
    }

    fn report(&self, incident: &Incident) -> io::Result<()> {
        if self.query.json {
            write_json(&mut io::stdout(), incident)
        } else {
            writeln!(io::stdout(), "Incident {} is {}.", incident.id, state(&incident.progress))
        }
    }
}

pub fn state(progress: &Progress) -> String {
    match progress.silenced_until {
        _ if progress.muted => "muted".to_owned(),
        Some(time) => format!("{} until {}", progress.state, local(time)),
        None => progress.state.clone(),
    }
}
