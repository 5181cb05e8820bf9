//! `picket notify`, and what `status` and `doctor` say of channels.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use futures_util::future::join_all;
use picket_api::wire::Channel;
use picket_config::Config;
use picket_connectors::{CONNECTORS, Check};
use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::finding::Severity;
use picket_core::text::printable;
use picket_core::time::DAY;
use picket_daemon::notify;
use picket_daemon::notify::Sender;
use picket_daemon::service::StateDir;
use picket_platform::clock;
use picket_store::Store;
use serde_json::json;

use super::args::Query;
use super::style::{BOLD, DIM, GOOD};
use super::{style, write_json};

#[derive(clap::Subcommand)]
pub enum Notify {
    /// Send a test message to each channel; exits with 1 if one does not take it
    Test {
        /// Send only to this channel
        name: Option<String>,
        #[command(flatten)]
        query: Query,
    },
    /// Print the digest of the last 24 hours, and send nothing
    Digest {
        /// Cover only this channel's targets
        name: Option<String>,
        #[command(flatten)]
        query: Query,
    },
}

pub fn run(command: &Notify) -> Result<ExitCode> {
    match command {
        Notify::Test { name, query } => test(name.as_deref(), query),
        Notify::Digest { name, query } => print_digest(name.as_deref(), query),
    }
}

fn channel_named<'a>(config: &'a Config, name: &str) -> Result<&'a picket_config::Channel> {
    config.channels.iter().find(|channel| channel.name == name).ok_or_else(|| {
        let hint = suggest(name, config.channels.iter().map(|channel| channel.name.as_str()));
        Diagnostic::new(format!("there is no channel `{name}`"), hint).into()
    })
}

fn print_digest(name: Option<&str>, query: &Query) -> Result<ExitCode> {
    let config = Config::load(&query.config.path()?, CONNECTORS)?;
    let channel = name.map(|name| channel_named(&config, name)).transpose()?;
    let database = StateDir::database_in(&config.state_dir);
    if !database.exists() {
        bail!(Diagnostic::new("Picket has not watched anything yet", "start it with `picket run`"));
    }
    let store = Store::open_reader(&database)
        .with_context(|| format!("cannot read {}", database.display()))?;
    let now = clock::now();
    let digest = notify::digest(&store, &config, channel, now.saturating_sub(DAY)..now)?;
    let out = &mut anstream::stdout();
    if query.json {
        let line =
            json!({ "target": digest.target, "title": digest.title, "details": digest.details });
        write_json(out, &line)?;
    } else {
        writeln!(out, "{BOLD}{}{BOLD:#}", digest.title)?;
        for detail in &digest.details {
            writeln!(out, "{detail}")?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn test(name: Option<&str>, query: &Query) -> Result<ExitCode> {
    let config = Config::load(&query.config.path()?, CONNECTORS)?;
    if config.channels.is_empty() {
        bail!(Diagnostic::new("there is no channel", "add a [[notify]] to the config"));
    }
    let chosen = match name {
        Some(name) => vec![channel_named(&config, name)?.clone()],
        None => config.channels.clone(),
    };
    let senders: Vec<Sender> = chosen.into_iter().map(Sender::new).collect();
    let message = notify::trial(clock::now())?;
    let sending = senders.iter().map(|sender| sender.send(&message, &config.redactor));
    let outcomes = super::runtime()?.block_on(join_all(sending));
    for (Sender { channel, .. }, outcome) in senders.iter().zip(&outcomes) {
        let name = &channel.name;
        let error = outcome.error();
        if query.json {
            let line = json!({ "name": name, "delivered": error.is_none(), "error": error });
            write_json(&mut io::stdout(), &line)?;
        } else {
            writeln!(io::stdout(), "{name}: {}", error.unwrap_or("delivered"))?;
        }
    }
    Ok(u8::from(outcomes.iter().any(|outcome| outcome.error().is_some())).into())
}

pub fn check(config: &Config) -> io::Result<Vec<(&'static str, Check)>> {
    let checks = super::runtime()?.block_on(join_all(config.channels.iter().map(notify::check)));
    Ok(checks.into_iter().flatten().map(|check| ("notify", check)).collect())
}

pub fn write_channels(out: &mut impl Write, channels: &[Channel]) -> io::Result<()> {
    let Some(width) = channels.iter().map(|channel| channel.name.len()).max() else {
        return Ok(());
    };
    writeln!(out, "\n{BOLD}Channels{BOLD:#}")?;
    for Channel { name, state, waiting, rejected, shed, last_error, .. } in channels {
        let colour = match state.as_str() {
            "ok" => GOOD,
            "untried" => DIM,
            _ => style::of(Severity::Error),
        };
        write!(out, "  {name:width$}  {colour}{state:9}{colour:#}  {waiting} waiting")?;
        for (count, what) in [(u64::from(*rejected), "rejected"), (*shed, "shed")] {
            if count > 0 {
                write!(out, ", {count} {what}")?;
            }
        }
        writeln!(out)?;
        if let Some(error) = last_error {
            writeln!(out, "    {DIM}last error:{DIM:#} {}", printable(error))?;
        }
    }
    Ok(())
}
