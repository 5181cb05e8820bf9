//! Reads a target's root and logs from where they are.

use std::io::{self, Read};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use picket_config::{Config, Feed, Log, Target};
use picket_connectors::{Connectors, TXADMIN_LOGS, for_target};
use picket_sources as sources;
use picket_sources::{Files, OpenFile};
use tokio::runtime::Handle;

use super::folder::{Access, Folder};
use super::input::Input;
use super::scanner::Scanner;
use crate::cli::args::Scan;
use crate::cli::local_packs;
use crate::cli::style::warn;

pub fn scan(target: &Target, config: &Config, args: &Scan) -> Result<ExitCode> {
    let (packs, all_loaded) = local_packs::load_with(&args.packs, Some(config))?;
    let mut files: Vec<(&Log, &Path)> = Vec::new();
    for log in &target.logs {
        match &log.feed {
            Feed::File(path) => files.push((log, path)),
            Feed::Command(_) => {
                warn(format_args!("`{}` is a command, so pipe its history in yourself", log.name))
            }
        }
    }
    ensure!(
        !files.is_empty() || target.root.is_some(),
        "target `{}` has no log file; add a [[target.log]] with a `path`",
        target.name
    );
    // Crash logs are read last, so that packs already know what the console said before each crash.
    files.sort_by_key(|(_, path)| path.ends_with(TXADMIN_LOGS[1]));
    let runtime = crate::cli::runtime()?;
    let connectors = runtime.block_on(async {
        Connectors::new(&target.connections, &target.health, &config.state_dir)
    });
    let mut scanner =
        Scanner::new(args, &packs, Some(target), super::progress_bar(None, args.json));
    if let Some(root) = &target.root {
        let access =
            Access { runtime: &runtime, connectors: &connectors, redactor: &config.redactor };
        scanner.check(Folder::new(root.clone(), access))?;
    }
    for (log, live) in files {
        let machine = connectors.machine(log.remote);
        // If the folder cannot be listed, opening the log says why.
        let older = args
            .rotated
            .then(|| runtime.block_on(sources::rotated(live, &machine)).unwrap_or_default());
        // A file such as `app-1.log` may be a log of its own.
        let is_rotated = |path: &&Path| {
            !config.logs().any(|(_, other)| {
                other.remote == log.remote
                    && matches!(&other.feed, Feed::File(file) if file == path)
            })
        };
        for path in older.iter().flatten().map(AsRef::as_ref).filter(is_rotated).chain([live]) {
            let input = runtime.block_on(async {
                let file = machine.open(path).await.map_err(|error| {
                    io::Error::other(for_target(&error.to_string(), &target.name))
                })?;
                let reader = Reader {
                    left: file.size().await?,
                    file,
                    offset: 0,
                    runtime: Handle::current(),
                };
                let label = args.encoding.label.or(log.encoding);
                Ok(Input::of(reader, true, label, scanner.progress.clone(), scanner.sifter()))
            });
            let name = Path::new(&log.name).with_file_name(path.file_name().unwrap_or_default());
            scanner.scan(&name.to_string_lossy(), input)?;
        }
    }
    let status = scanner.finish(all_loaded);
    runtime.block_on(connectors.close());
    Ok(status?)
}

/// Stops at the size that the file had when opened, as a live log may grow for ever.
struct Reader<F> {
    file: F,
    offset: u64,
    left: u64,
    runtime: Handle,
}

impl<F: OpenFile> Read for Reader<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.left.min(buffer.len() as u64) as usize;
        let bytes = self.runtime.block_on(self.file.read_at(self.offset, wanted))?;
        let length = bytes.as_slice().read(buffer)?;
        self.offset += length as u64;
        self.left -= length as u64;
        Ok(length)
    }
}
