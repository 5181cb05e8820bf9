//! `picket scan`: checks folders, and diagnoses logs that are already written. It never acts.

mod amendments;
mod folder_report;
mod input;
mod json_lines;
mod output;
mod report;
mod scanner;
mod target;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use picket_config as config;
use picket_config::{Config, Connections, Health, Root};
use picket_connectors::{CONNECTORS, Connectors};
use picket_core::records::Format;
use picket_daemon::folder::{Access, Folder, Host};
use tokio::runtime::Runtime;

pub(super) use self::input::{EncodingChoice, Input};
use self::scanner::Scanner;
use super::args::Scan;
use super::local_packs;

pub fn run(args: &Scan) -> Result<ExitCode> {
    let given = args.packs.config.clone();
    let path = given.clone().or_else(|| std::env::var_os("PICKET_CONFIG").map(PathBuf::from));
    if let Some(name) = &args.target {
        let config = Config::load(&config::locate(path.as_deref())?, CONNECTORS)?;
        return target::scan(config.target(name)?, &config, args);
    }
    let from_keyboard = args.files.is_empty() && io::stdin().is_terminal();
    ensure!(
        !from_keyboard,
        "name a log or a server's folder, as in `picket scan server.log`, or pipe a log in"
    );
    let paths = if args.files.is_empty() { &[PathBuf::from("-")][..] } else { &args.files };
    let (folders, files): (Vec<_>, Vec<_>) =
        paths.iter().partition(|path| path.as_os_str() != "-" && path.is_dir());
    let load = |path: PathBuf| anyhow::Ok(Config::load(&config::locate(Some(&path))?, CONNECTORS)?);
    let config = given.map(load).transpose()?;
    let (packs, all_loaded) = local_packs::load_with(&args.packs, config.as_ref())?;
    let redactor = config.map(|config| config.redactor).unwrap_or_default();
    let local = if folders.is_empty() { None } else { Some(Local::new(path.as_deref())?) };

    let size =
        |path: &&PathBuf| Some(path.metadata().ok().filter(|metadata| metadata.is_file())?.len());
    let progress = if files.is_empty() {
        ProgressBar::hidden()
    } else {
        progress_bar(files.iter().map(size).sum(), args.json)
    };
    let mut scanner = Scanner::new(args, &packs, None, progress);
    scanner.has_several_folders = folders.len() > 1;
    if let Some(Local { runtime, connectors, private }) = &local {
        let access = Access { host: Host::Scan(runtime), connectors, redactor: &redactor };
        for folder in folders {
            scanner.check(Folder::new(Root::local(folder, private.clone()), access))?;
            // There is no telling which of several folders a log belongs to.
            if scanner.has_several_folders {
                scanner.conclude()?;
            }
        }
    }
    for path in files {
        let input = Input::open(
            path,
            args.encoding.label,
            scanner.progress.clone(),
            scanner.sifter(Format::AUTO),
        );
        scanner.scan(&path.to_string_lossy(), Format::AUTO, input)?;
    }
    Ok(scanner.finish(all_loaded)?)
}

/// What reading a folder on this machine takes.
struct Local {
    connectors: Connectors,
    runtime: Runtime,
    private: Vec<PathBuf>,
}

impl Local {
    /// A config that the scan does not use may still lie in the folder, with its state.
    fn new(config: Option<&Path>) -> Result<Self> {
        let configs = [config, None].map(|path| config::locate(path).ok());
        let mut private: Vec<PathBuf> = configs.into_iter().flatten().collect();
        let states = private.iter().filter_map(|path| config::state_dir(path).ok());
        private.extend(states.collect::<Vec<_>>());
        private.extend(Config::parse("").map(|defaults| defaults.state_dir));
        let runtime = super::runtime()?;
        let health = Health { every: 0, machine: false, disk: None };
        let connectors = runtime
            .block_on(async { Connectors::new(&Connections::default(), &health, Path::new("")) });
        Ok(Self { connectors, runtime, private })
    }
}

/// Makes a progress bar, which is drawn only on a terminal.
pub(super) fn progress_bar(total_bytes: Option<u64>, json: bool) -> ProgressBar {
    if json && io::stdout().is_terminal() {
        return ProgressBar::hidden();
    }
    let (bar, template) = match total_bytes {
        Some(total) => {
            (ProgressBar::new(total), "{bar:30.cyan/dim} {bytes} of {total_bytes}, {eta} left")
        }
        None => (ProgressBar::no_length(), "{spinner:.cyan} {bytes}"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("a valid template"))
}
