//! `picket scan`: diagnoses logs that are already written. It never acts.

mod input;
mod report;
mod scanner;
mod target;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use picket_config as config;
use picket_config::Config;
use picket_connectors::CONNECTORS;

pub(super) use self::input::{EncodingChoice, Input};
use self::scanner::Scanner;
use super::args::Scan;
use super::local_packs;

pub fn run(args: &Scan) -> Result<ExitCode> {
    if let Some(name) = &args.target {
        let path = args
            .packs
            .config
            .clone()
            .or_else(|| std::env::var_os("PICKET_CONFIG").map(PathBuf::from));
        let config = Config::load(&config::locate(path.as_deref())?, CONNECTORS)?;
        let target = config.target(name)?;
        let (packs, all_loaded) = local_packs::load_with(&args.packs, Some(&config))?;
        let mut scanner = Scanner::new(args, &packs, Some(target), progress_bar(None, args.json));
        target::scan(target, &config, args, &mut scanner)?;
        return Ok(scanner.finish(all_loaded)?);
    }
    let from_keyboard = args.files.is_empty() && io::stdin().is_terminal();
    ensure!(!from_keyboard, "name a log, as in `picket scan server.log`, or pipe one in");
    let files = if args.files.is_empty() { &[PathBuf::from("-")][..] } else { &args.files };
    let (packs, all_loaded) = local_packs::load(&args.packs)?;
    let size =
        |path: &PathBuf| Some(path.metadata().ok().filter(|metadata| metadata.is_file())?.len());
    let mut scanner =
        Scanner::new(args, &packs, None, progress_bar(files.iter().map(size).sum(), args.json));
    for path in files {
        let input =
            Input::open(path, args.encoding.label, scanner.progress.clone(), scanner.sifter());
        scanner.scan(&path.to_string_lossy(), input)?;
    }
    Ok(scanner.finish(all_loaded)?)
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
