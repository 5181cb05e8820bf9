//! The flags of `task`, `process` and `logs`.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};

use super::args::{ConfigChoice, Query};

#[derive(Subcommand)]
pub enum TaskCommand {
    /// Have the daemon run a command, and retry it if it fails
    Run(Box<RunTask>),
    /// List the latest tasks
    List {
        /// List them all; --json always does
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        query: Query,
    },
    /// Show a task with each of its attempts
    Show(TaskId),
    /// Stop a task for good
    Cancel(TaskId),
    /// Run a scheduled task now, or one that has ended afresh
    Retry(TaskId),
    /// For cron: run the retries that are due, unless the daemon is running
    Sweep(ConfigChoice),
}

#[derive(Args)]
pub struct RunTask {
    /// Further attempts after the first [default: 2]
    #[arg(long, value_name = "N")]
    pub retries: Option<u32>,
    /// The wait before the first retry [default: 30s]
    #[arg(long, value_name = "TIME")]
    pub delay: Option<String>,
    /// How many times longer each later wait is [default: 2]
    #[arg(long, value_name = "FACTOR")]
    pub backoff: Option<f64>,
    /// How long an attempt may run, or 0s for ever [default: 1h]
    #[arg(long, value_name = "TIME")]
    pub timeout: Option<String>,
    /// End an attempt that prints nothing for this long
    #[arg(long, value_name = "TIME")]
    pub stall: Option<String>,
    /// A name for lists and notices
    #[arg(long)]
    pub label: Option<String>,
    /// Wait until it has ended, and exit with 1 unless it completed
    #[arg(long)]
    pub wait: bool,
    #[command(flatten)]
    pub place: Place,
    #[command(flatten)]
    pub query: Query,
    /// The program and its arguments; no shell reads them
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<String>,
}

#[derive(Args)]
pub struct TaskId {
    pub id: i64,
    #[command(flatten)]
    pub query: Query,
}

#[derive(Subcommand)]
pub enum ProcessCommand {
    /// Have the daemon run a command, and tell of its matches and its exit
    Watch(Box<AddWatch>),
    /// End a watch and all of its processes
    Unwatch(WatchId),
    /// End a watch's processes, and keep it for `restart`
    Stop(WatchId),
    /// Start a watch's command afresh
    Restart(WatchId),
    /// List the watches
    List(Query),
}

#[derive(Args)]
pub struct AddWatch {
    /// A name for it
    pub id: String,
    /// Tell of lines that match this, in place of what the packs find
    #[arg(long = "pattern", value_name = "LABEL=REGEX")]
    pub patterns: Vec<String>,
    /// Lines to show up to a pattern's match [default: 10]
    #[arg(long, value_name = "N", requires = "patterns")]
    pub context_lines: Option<u32>,
    #[command(flatten)]
    pub place: Place,
    #[command(flatten)]
    pub query: Query,
    /// The program and its arguments; no shell reads them
    #[arg(required = true, last = true)]
    pub command: Vec<String>,
}

#[derive(Args)]
pub struct WatchId {
    pub id: String,
    #[command(flatten)]
    pub query: Query,
}

/// Where a job runs, and who hears of it.
#[derive(Args)]
pub struct Place {
    /// The folder to run it in [default: this one]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Give it a variable; with no value, this shell's own
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// Tell only this [[notify]] channel
    #[arg(long, value_name = "NAME")]
    pub notify: Vec<String>,
}

#[derive(Args)]
pub struct Logs {
    /// A target's name, watch/ID or task/ID
    pub target: String,
    /// How many, up to 5000
    #[arg(long, short = 'n', default_value_t = 100)]
    pub limit: u32,
    /// Only those with this text, in any letter case
    #[arg(long, value_name = "TEXT")]
    pub contains: Option<String>,
    /// Only from a source with this in its name
    #[arg(long, value_name = "TEXT")]
    pub source: Option<String>,
    #[command(flatten)]
    pub query: Query,
}

impl Place {
    /// The folder and the variables. PATH always goes along, so that it finds what this shell would.
    pub fn resolve(&self) -> Result<(String, BTreeMap<String, String>)> {
        let cwd = std::path::absolute(self.cwd.clone().unwrap_or_else(|| ".".into()))?;
        let variable = |given: &String| match given.split_once('=') {
            Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
            None => env::var(given)
                .map(|value| (given.clone(), value))
                .with_context(|| format!("--env {given}")),
        };
        let path = env::var("PATH").ok().map(|path| Ok(("PATH".to_owned(), path)));
        Ok((
            cwd.to_string_lossy().into(),
            path.into_iter().chain(self.env.iter().map(variable)).collect::<Result<_>>()?,
        ))
    }
}
