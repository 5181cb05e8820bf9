//! The commands and their flags.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};
use picket_api::{Client, DaemonEndpoint, Role};
use picket_core::finding::Severity;
use picket_core::records::Format;
use picket_engine::sandbox::COMPILE_SUBCOMMAND;

use super::job_args::{Logs, ProcessCommand, TaskCommand};

/// Watches servers and processes, and names known failures with sandboxed rules.
#[derive(Parser)]
#[command(version)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
    /// Also log details, and what packs print
    #[arg(long, short, global = true)]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// See Picket at work on a simulated game server, with nothing to set up
    Demo(super::demo::Demo),
    /// Check a server's folder, or diagnose logs that are already written
    Scan(Scan),
    /// List the kinds of line in logs, commonest first
    Templates(super::templates::Templates),
    /// Run a command, and diagnose its output as it comes
    Watch(Watch),
    /// Write a first config, testing each connection as you go
    Init(super::init::Init),
    /// Run the daemon and its dashboard; with no config, set one up first
    Run(super::run::Run),
    /// Open the dashboard, with a link that signs a browser in
    Dashboard(super::dashboard::Dashboard),
    /// Invite people to the dashboard, each with a role
    #[command(subcommand)]
    User(super::user::User),
    /// Show what is open, and the daemon's logs and packs; exits with 0 only once it is reading
    Status(Query),
    /// List incidents, open and worst first, or show one in full
    Alerts(Alerts),
    /// Stop the reminders of incidents
    Ack(super::alerts::handling::Ack),
    /// Send no notice of incidents for a time
    Silence(super::alerts::handling::Silence),
    /// Close incidents, so that their next findings open new ones
    Resolve(super::alerts::handling::Chosen),
    /// Never hear of a rule or a resource on a target again; alone, list what is muted
    Mute(super::alerts::mute::Mute),
    /// Work on a target for a time, with no alarms for its stops and no automatic actions
    Maintenance(super::alerts::maintenance::Maintenance),
    /// Write an incident up in Markdown, redacted, for pasting into a forum
    Report(super::report::Report),
    /// Try the channels that notices go to
    #[command(subcommand)]
    Notify(super::notify::Notify),
    /// Ask the daemon to do something to a target, or list what it can do
    Act(Act),
    /// Show the actions that wait for a person
    Approvals(Query),
    /// Let a waiting action run, once
    Approve(Approve),
    /// Refuse a waiting action
    Deny(Decision),
    /// Show what was asked for, decided and done
    Audit(Audit),
    /// Trace a line through the rules, to what would be done about it
    Explain(super::explain::Explain),
    /// Show what the daemon would have done about a log, and do none of it
    Replay(super::replay::Replay),
    /// Write, test, share and install packs
    #[command(subcommand)]
    Pack(super::pack::Pack),
    /// Print the JSON Schema of a pack or the config, for an editor
    Schema(super::schema::Schema),
    /// Ask the model about your incidents and logs; it can only read
    Ask(super::ask::Ask),
    /// List the calls to the model, or show exactly what one sent
    Model(super::model::Model),
    /// Check the config and each connection, and say how to mend what fails
    Doctor(Doctor),
    /// Check and record a target's SSH host key, before the first connection
    Trust(Trust),
    /// Have the daemon run and watch a process
    #[command(subcommand)]
    Process(ProcessCommand),
    /// Have the daemon run a command until it works
    #[command(subcommand)]
    Task(TaskCommand),
    /// List the kinds of failure that no rule explains, and make rules of them
    Unexplained(super::unexplained::Unexplained),
    /// Show the latest lines of a target, a watch or a task
    Logs(Logs),
    /// Serve an agent the daemon's tools, by MCP on standard input and output
    Mcp(ConfigChoice),
    /// Print a script that completes these commands in a shell
    Completions(super::help_files::Completions),
    /// Write a man page for each command
    Man(super::help_files::Man),
    #[command(name = COMPILE_SUBCOMMAND, hide = true)]
    InternalCompile,
}

#[derive(clap::Args)]
pub struct Scan {
    /// Logs, plain or gzipped, or a server's folder; `-` or none for standard input
    #[arg(value_name = "FILE|FOLDER")]
    pub files: Vec<PathBuf>,
    /// Read this target's root and logs from the config, remote ones too
    #[arg(long, value_name = "NAME", conflicts_with = "files")]
    pub target: Option<String>,
    /// With --target, read each log's rotated files first
    #[arg(long, requires = "target")]
    pub rotated: bool,
    #[command(flatten)]
    pub encoding: super::scan::EncodingChoice,
    #[command(flatten)]
    pub format: FormatChoice,
    #[command(flatten)]
    pub packs: PackChoice,
    /// Print every finding as a line of JSON
    #[arg(long)]
    pub json: bool,
    /// Exit with 1 if a finding is this bad or worse: info, warning, error or critical
    #[arg(long, value_name = "SEVERITY")]
    pub fail_on: Option<Severity>,
    /// List every kind of finding, not only the worst
    #[arg(long, conflicts_with = "json")]
    pub all: bool,
}

#[derive(clap::Args)]
pub struct FormatChoice {
    /// What the lines are wrapped in, such as docker, cri, syslog, json or docker+json; plain for nothing [default: guessed]
    #[arg(id = "format", long, value_name = "NAME")]
    pub named: Option<Format>,
}

#[derive(clap::Args)]
pub struct Watch {
    #[command(flatten)]
    pub format: FormatChoice,
    #[command(flatten)]
    pub packs: PackChoice,
    /// Print every finding as a line of JSON; the command's own output goes to standard error
    #[arg(long)]
    pub json: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct Alerts {
    /// The incident to show in full
    #[arg(conflicts_with = "filter")]
    pub id: Option<i64>,
    #[command(flatten)]
    pub filter: super::alerts::Filter,
    /// List what packs in shadow have found, and would have proposed
    #[arg(long, conflicts_with_all = ["id", "search", "since"])]
    pub shadow: bool,
    /// List them all, not only the first 30
    #[arg(long, conflicts_with = "id")]
    pub all: bool,
    #[command(flatten)]
    pub query: Query,
}

#[derive(clap::Args)]
pub struct Act {
    pub target: String,
    /// Such as resource.restart; leave it out to list them
    pub kind: Option<String>,
    #[arg(value_name = "KEY=VALUE")]
    pub arguments: Vec<String>,
    /// Why, for the approval and the audit
    #[arg(long)]
    pub reason: Option<String>,
    /// Wait for the outcome, and exit with 1 if it did not work
    #[arg(long)]
    pub wait: bool,
    /// Use the agent's token, which can propose but never approve
    #[arg(long)]
    pub agent: bool,
    #[command(flatten)]
    pub query: Query,
}

#[derive(clap::Args)]
pub struct Approve {
    #[command(flatten)]
    pub decision: Decision,
    /// Wait for the outcome, and exit with 1 if it did not work
    #[arg(long)]
    pub wait: bool,
}

#[derive(clap::Args)]
pub struct Decision {
    /// As `picket approvals` shows it
    pub id: i64,
    /// Answer only if it still has this digest, from `picket approvals --json`
    #[arg(long)]
    pub digest: Option<String>,
    #[command(flatten)]
    pub query: Query,
}

#[derive(clap::Args)]
pub struct Audit {
    /// The action to show in full
    pub id: Option<i64>,
    /// List only this target's
    #[arg(long, value_name = "NAME", conflicts_with = "id")]
    pub target: Option<String>,
    /// List it all, not only the latest; --json always does
    #[arg(long, conflicts_with = "id")]
    pub all: bool,
    /// List what packs' probes have asked, in place of actions
    #[arg(long, conflicts_with = "id")]
    pub probes: bool,
    /// Say that you have looked into this action's unknown outcome, so that it leaves the status
    #[arg(long, requires = "id")]
    pub dismiss: bool,
    #[command(flatten)]
    pub query: Query,
}

#[derive(clap::Args)]
pub struct Doctor {
    /// Check only this target
    #[arg(long, value_name = "NAME")]
    pub target: Option<String>,
    #[command(flatten)]
    pub query: Query,
}

#[derive(clap::Args)]
pub struct Trust {
    pub target: String,
    /// The fingerprint to expect, as `ssh-keygen -lf` shows it on the server
    #[arg(long, value_name = "SHA256:...")]
    pub fingerprint: Option<String>,
    #[command(flatten)]
    pub config: ConfigChoice,
}

/// What every command that asks the daemon takes.
#[derive(clap::Args)]
pub struct Query {
    #[command(flatten)]
    pub config: ConfigChoice,
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, clap::Args)]
pub struct ConfigChoice {
    /// The config [default: $PICKET_CONFIG, or ~/.config/picket/config.toml]
    #[arg(long = "config", value_name = "FILE")]
    pub given: Option<PathBuf>,
}

impl Query {
    pub fn client(&self) -> anyhow::Result<Client> {
        self.config.client(Role::Operator)
    }
}

impl ConfigChoice {
    pub fn path(&self) -> anyhow::Result<PathBuf> {
        let from_environment = std::env::var_os("PICKET_CONFIG").filter(|value| !value.is_empty());
        picket_config::locate(self.given.clone().or(from_environment.map(Into::into)).as_deref())
    }

    /// The flag comes before `PICKET_TOKEN_FILE`, and that before any other config.
    pub fn client(&self, role: Role) -> anyhow::Result<Client> {
        if self.given.is_none()
            && let Some(endpoint) = DaemonEndpoint::from_environment(role)?
        {
            return Client::new(endpoint);
        }
        Client::new(DaemonEndpoint::find(&self.path()?, role)?)
    }
}

/// Which packs a command uses when it runs without the daemon.
#[derive(clap::Args)]
pub struct PackChoice {
    /// Also use every .toml and .wasm pack in this folder
    #[arg(long = "packs", value_name = "DIR")]
    pub folder: Option<PathBuf>,
    /// Leave out the built-in packs
    #[arg(long)]
    pub no_builtin: bool,
    /// Take the packs folder, and the choices about packs, from this config
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}
