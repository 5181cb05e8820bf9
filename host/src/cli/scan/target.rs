//! Reads a target's root and logs from where they are.

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use picket_config::{Config, Feed, Log, Target};
use picket_connectors::{Connectors, TXADMIN_LOGS, for_target};
use picket_core::diagnostic::Diagnostic;
use picket_daemon::folder::{Access, Folder, Host};
use picket_sources as sources;
use picket_sources::docker::Containers;
use picket_sources::wildcard::{self, Pattern};
use picket_sources::{Files, OpenFile, journal};
use tokio::runtime::{Handle, Runtime};

use super::input::Input;
use super::scanner::Scanner;
use crate::cli::args::Scan;
use crate::cli::local_packs;
use crate::cli::style::warn;

struct Logs<'a> {
    target: &'a Target,
    config: &'a Config,
    args: &'a Scan,
    runtime: &'a Runtime,
    connectors: &'a Connectors,
}

pub fn scan(target: &Target, config: &Config, args: &Scan) -> Result<ExitCode> {
    let (packs, all_loaded) = local_packs::load_with(&args.packs, Some(config))?;
    let (commands, mut logs): (Vec<&Log>, Vec<&Log>) =
        target.logs.iter().partition(|log| matches!(log.feed, Feed::Command(_)));
    for log in commands {
        warn(format_args!("`{}` is a command, so pipe its history in yourself", log.name));
    }
    ensure!(
        !logs.is_empty() || target.root.is_some(),
        "target `{}` has no log file; add a [[target.log]] with a `path`",
        target.name
    );
    // Crash logs are read last, so that packs already know what the console said before each crash.
    logs.sort_by_key(
        |log| matches!(&log.feed, Feed::File(path) if path.ends_with(TXADMIN_LOGS[1])),
    );
    let runtime = crate::cli::runtime()?;
    let connectors = runtime.block_on(async {
        Connectors::new(&target.connections, &target.health, &config.state_dir)
    });
    let mut scanner =
        Scanner::new(args, &packs, Some(target), super::progress_bar(None, args.json));
    if let Some(root) = &target.root {
        let access = Access {
            host: Host::Scan(&runtime),
            connectors: &connectors,
            redactor: &config.redactor,
        };
        scanner.check(Folder::new(root.clone(), access))?;
    }
    let reader = Logs { target, config, args, runtime: &runtime, connectors: &connectors };
    for log in logs {
        reader.scan(log, &mut scanner)?;
    }
    let status = scanner.finish(all_loaded);
    runtime.block_on(connectors.close());
    Ok(status?)
}

impl Logs<'_> {
    fn scan(&self, log: &Log, scanner: &mut Scanner) -> io::Result<()> {
        let machine = self.connectors.machine(log.remote);
        let runtime = self.runtime.handle().clone();
        match &log.feed {
            Feed::Command(_) => Ok(()),
            Feed::File(live) => {
                // If the folder cannot be listed, opening the log says why.
                let older = (self.args.rotated).then(|| {
                    runtime.block_on(sources::rotated(live, &machine)).unwrap_or_default()
                });
                let mut paths = older.unwrap_or_default();
                paths.retain(|path| !self.is_log_of_its_own(path, log));
                paths.push(live.clone());
                self.scan_files(log, &paths, scanner)
            }
            Feed::Wildcard { pattern, others } => {
                let paths = runtime.block_on(async {
                    let found = Pattern::new(pattern, others).find(&machine).await;
                    let found = found.map_err(|error| wildcard::explained(&error))?;
                    let paths = if self.args.rotated {
                        found.with_rotated(&machine).await
                    } else {
                        found.oldest_first().into_iter().map(Path::to_owned).collect()
                    };
                    if paths.is_empty() {
                        Err(Diagnostic::of("it matches no file"))
                    } else {
                        Ok(paths)
                    }
                });
                match paths {
                    Ok(paths) => self.scan_files(log, &paths, scanner),
                    Err(why) => self.scan_bytes(log, &log.name, Err::<io::Empty, _>(why), scanner),
                }
            }
            Feed::Journal(query) => {
                let history = runtime.block_on(journal::History::open(&machine, query));
                let bytes =
                    history.map(|mut history| Pieces::of(move || runtime.block_on(history.next())));
                self.scan_bytes(log, &log.name, bytes, scanner)
            }
            Feed::Containers(query) => {
                let listed =
                    runtime.block_on(Containers::list(machine, query)).and_then(|listed| {
                        if listed.all.is_empty() {
                            Err(Diagnostic::of("Docker has no such container"))
                        } else {
                            Ok(listed)
                        }
                    });
                let containers = match listed {
                    Ok(containers) => containers,
                    Err(why) => {
                        return self.scan_bytes(log, &log.name, Err::<io::Empty, _>(why), scanner);
                    }
                };
                for container in &containers.all {
                    let history = runtime.block_on(containers.history(container, None));
                    let runtime = runtime.clone();
                    let bytes = history
                        .map(|mut history| Pieces::of(move || runtime.block_on(history.next())));
                    self.scan_bytes(
                        log,
                        &query.source_name(&log.prefix, container.name()),
                        bytes,
                        scanner,
                    )?;
                }
                Ok(())
            }
        }
    }

    /// A file such as `app-1.log` may be one.
    fn is_log_of_its_own(&self, path: &Path, beside: &Log) -> bool {
        self.config.logs().any(|(_, other)| {
            other.remote == beside.remote && matches!(&other.feed, Feed::File(file) if file == path)
        })
    }

    fn scan_files(&self, log: &Log, paths: &[PathBuf], scanner: &mut Scanner) -> io::Result<()> {
        let machine = self.connectors.machine(log.remote);
        for path in paths {
            let reader = self.runtime.block_on(async {
                let file = machine.open(path).await?;
                io::Result::Ok(Reader {
                    left: file.size().await?,
                    file,
                    offset: 0,
                    runtime: Handle::current(),
                })
            });
            let name = format!("{}{}", log.prefix, path.display());
            self.scan_bytes(log, &name, reader.map_err(Diagnostic::of), scanner)?;
        }
        Ok(())
    }

    fn scan_bytes(
        &self,
        log: &Log,
        name: &str,
        bytes: Result<impl Read + Send + 'static, Diagnostic>,
        scanner: &mut Scanner,
    ) -> io::Result<()> {
        let is_file = matches!(log.feed, Feed::File(_) | Feed::Wildcard { .. });
        let label = self.args.encoding.label.filter(|_| is_file).or(log.encoding);
        let input = match bytes {
            Ok(bytes) => Ok(Input::of(
                bytes,
                true,
                label,
                scanner.progress.clone(),
                scanner.sifter(log.format),
            )),
            Err(why) => Err(io::Error::other(for_target(&why.to_string(), &self.target.name))),
        };
        scanner.scan(name, log.format, input)
    }
}

/// Reads the text that a function gives piece by piece.
struct Pieces<F> {
    next: F,
    piece: Cursor<String>,
}

impl<F: FnMut() -> Result<Option<String>, Diagnostic>> Pieces<F> {
    fn of(next: F) -> Self {
        Self { next, piece: Cursor::default() }
    }
}

impl<F: FnMut() -> Result<Option<String>, Diagnostic>> Read for Pieces<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.position() == self.piece.get_ref().len() as u64 {
            let Some(piece) = (self.next)().map_err(io::Error::other)? else { return Ok(0) };
            self.piece = Cursor::new(piece);
        }
        self.piece.read(buffer)
    }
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
