//! `picket notify`, and what `status` and `doctor` say of channels and the heartbeat.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use futures_util::future::{join, join_all, try_join_all};
use picket_api::wire::{Channel, Heartbeat};
use picket_config::{Config, Service};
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
use super::style::{BOLD, DIM, GOOD, local};
use super::{style, write_json};

#[derive(clap::Subcommand)]
pub enum Notify {
    /// Send a test message to each channel; exits with 1 if one does not take it
    Test {
        /// Send only to this channel
        name: Option<String>,
        /// Send it as a critical notice, which pings the Discord role and pages whoever is on call
        #[arg(long)]
        critical: bool,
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
        Notify::Test { name, critical, query } => test(name.as_deref(), *critical, query),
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

fn test(name: Option<&str>, is_critical: bool, query: &Query) -> Result<ExitCode> {
    let config = Config::load(&query.config.path()?, CONNECTORS)?;
    if config.channels.is_empty() {
        bail!(Diagnostic::new("there is no channel", "add a [[notify]] to the config"));
    }
    let chosen = match name {
        Some(name) => vec![channel_named(&config, name)?.clone()],
        None => config.channels.clone(),
    };
    let senders: Vec<Sender> = chosen.into_iter().map(Sender::new).collect();
    let sending = senders.iter().map(async |sender| {
        for message in notify::trial(&sender.channel, is_critical, clock::now())? {
            if let Some(error) = sender.send(&message, &config.redactor).await.error() {
                return Ok(Some(error.to_owned()));
            }
        }
        anyhow::Ok(None)
    });
    let errors = super::runtime()?.block_on(try_join_all(sending))?;
    for (Sender { channel, .. }, error) in senders.iter().zip(&errors) {
        let name = &channel.name;
        let done = match channel.service {
            Service::PagerDuty if is_critical => "opened an alert; resolve it in PagerDuty",
            Service::PagerDuty => "opened an alert and resolved it",
            _ => "delivered",
        };
        if query.json {
            let line = json!({ "name": name, "delivered": error.is_none(), "error": error });
            write_json(&mut io::stdout(), &line)?;
        } else {
            writeln!(io::stdout(), "{name}: {}", error.as_deref().unwrap_or(done))?;
        }
    }
    Ok(u8::from(errors.iter().any(Option::is_some)).into())
}

pub fn check(config: &Config) -> io::Result<Vec<(&'static str, Check)>> {
    let (channels, heartbeat) = super::runtime()?.block_on(join(
        join_all(config.channels.iter().map(notify::check)),
        join_all(config.heartbeat.iter().map(notify::check_heartbeat)),
    ));
    let channels = channels.into_iter().flatten().map(|check| ("notify", check));
    Ok(channels.chain(heartbeat.into_iter().flatten().map(|check| ("monitor", check))).collect())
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

pub fn write_heartbeat(out: &mut impl Write, heartbeat: Option<&Heartbeat>) -> io::Result<()> {
    let Some(Heartbeat { state, error, last_delivery }) = heartbeat else { return Ok(()) };
    let colour = match state.as_str() {
        "ok" => GOOD,
        "starting" => DIM,
        _ => style::of(Severity::Error),
    };
    let last = match last_delivery {
        Some(time) => format!("last taken at {}", local(*time)),
        None => "none taken yet".to_owned(),
    };
    writeln!(out, "\n{BOLD}Heartbeat{BOLD:#}\n  {colour}{state}{colour:#}  {DIM}{last}{DIM:#}")?;
    if let Some(error) = error {
        writeln!(out, "    {}", printable(error))?;
    }
    Ok(())
}
