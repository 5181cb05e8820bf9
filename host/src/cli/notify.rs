//! `picket notify`, and what `status` and `doctor` say of channels.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use futures_util::future::join_all;
use picket_api::wire::Channel;
use picket_config::Config;
use picket_connectors::{CONNECTORS, Check};
use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::finding::Severity;
use picket_core::text::printable;
use picket_daemon::notify;
use picket_daemon::notify::Sender;
use picket_platform::clock;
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
}

pub fn run(Notify::Test { name, query }: &Notify) -> Result<ExitCode> {
    let config = Config::load(&query.config.path()?, CONNECTORS)?;
    let chosen = config
        .channels
        .iter()
        .filter(|channel| name.as_ref().is_none_or(|name| *name == channel.name));
    let senders: Vec<Sender> = chosen.cloned().map(Sender::new).collect();
    if config.channels.is_empty() {
        bail!(Diagnostic::new("there is no channel", "add a [[notify]] to the config"));
    } else if let Some(name) = name
        && senders.is_empty()
    {
        let hint = suggest(name, config.channels.iter().map(|channel| channel.name.as_str()));
        bail!(Diagnostic::new(format!("there is no channel `{name}`"), hint));
    }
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
