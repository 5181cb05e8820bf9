//! The command line. Each command turns its arguments into calls, and results into text.

mod act;
mod alerts;
mod approvals;
mod args;
mod ask;
mod audit;
mod dashboard;
mod demo;
mod doctor;
mod explain;
mod feed;
mod help_files;
mod init;
mod job_args;
mod json;
mod local_packs;
mod logs;
mod mcp;
mod model;
mod notify;
mod pack;
mod probes;
mod process;
mod replay;
mod report;
mod run;
mod scan;
mod schema;
mod shadow;
mod status;
mod style;
mod sweep;
mod task;
mod templates;
mod trust;
mod unexplained;
mod user;
mod watch;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use picket_engine::sandbox;
use tracing::Level;

use self::args::{Args, Command};
use self::json::write_json;
use self::style::warn;

/// The exit status for a command that could not do its job.
const TROUBLE: u8 = 2;

pub fn main() -> ExitCode {
    let args = Args::parse();
    start_logging(&args);
    match run(args) {
        Ok(status) => status,
        // Whoever was reading has seen enough, as with `| head`.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            warn(format_args!("{error:#}"));
            TROUBLE.into()
        }
    }
}

fn run(args: Args) -> Result<ExitCode> {
    picket_platform::cores::chosen_threads()?;
    match args.command {
        Command::Demo(demo) => demo::run(&demo),
        Command::Scan(scan) => scan::run(&scan),
        Command::Templates(templates) => templates::run(&templates),
        Command::Watch(watch) => watch::run(&watch),
        Command::Init(init) => init::run(&init),
        Command::Run(run) => run::run(&run),
        Command::Explain(explain) => explain::run(&explain),
        Command::Replay(replay) => replay::run(&replay),
        Command::Pack(command) => pack::run(&command),
        Command::Schema(schema) => schema::run(&schema),
        Command::Dashboard(dashboard) => dashboard::run(&dashboard),
        Command::User(command) => user::run(&command),
        Command::Status(query) => status::run(&query),
        Command::Alerts(alerts) if alerts.shadow => shadow::list(&alerts),
        Command::Alerts(alerts) => alerts::run(&alerts),
        Command::Ack(incident) => alerts::handling::acknowledge(&incident),
        Command::Silence(silence) => alerts::handling::silence(&silence),
        Command::Resolve(incident) => alerts::handling::resolve(&incident),
        Command::Mute(mute) => alerts::mute::run(&mute),
        Command::Maintenance(maintenance) => alerts::maintenance::run(&maintenance),
        Command::Report(report) => report::run(&report),
        Command::Notify(command) => notify::run(&command),
        Command::Act(act) => act::run(&act),
        Command::Approvals(query) => approvals::list(&query),
        Command::Approve(approve) => approvals::approve(&approve),
        Command::Deny(decision) => approvals::deny(&decision),
        Command::Audit(audit) => audit::run(&audit),
        Command::Ask(ask) => ask::run(&ask),
        Command::Model(model) => model::run(&model),
        Command::Doctor(doctor) => doctor::run(&doctor),
        Command::Trust(trust) => trust::run(&trust),
        Command::Process(command) => process::run(&command),
        Command::Task(command) => task::run(&command),
        Command::Unexplained(args) => unexplained::run(&args),
        Command::Logs(logs) => logs::run(&logs),
        Command::Mcp(config) => mcp::run(&config),
        Command::Completions(completions) => help_files::completions(&completions),
        Command::Man(man) => help_files::man(&man),
        Command::InternalCompile => sandbox::serve_compile().map(|()| ExitCode::SUCCESS),
    }
}

fn start_logging(args: &Args) {
    use tracing_subscriber::prelude::*;
    let level = match args.command {
        _ if args.verbose => Level::DEBUG,
        Command::Run(_) => Level::INFO,
        _ => Level::WARN,
    };
    let ours =
        tracing_subscriber::filter::Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
    tracing_subscriber::registry().with(lines.log_internal_errors(false)).with(ours).init();
}

fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()
}

/// Waits for the tasks to be dropped, which ends their processes, but not for a read that hangs.
fn shut_down(runtime: tokio::runtime::Runtime) {
    runtime.shutdown_timeout(std::time::Duration::from_secs(2));
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
