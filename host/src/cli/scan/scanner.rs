//! Takes logs through the packs, one after another, and reaches the exit status.

use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};
use std::process::ExitCode;

use indicatif::ProgressBar;
use picket_api::wire;
use picket_config::Target;
use picket_core::finding::{Finding, Severity};
use picket_core::lines::{Arrival, Block, StreamName};
use picket_core::text::counted;
use picket_engine::diagnosis::{Diagnoser, Outcome};
use picket_engine::matcher::Sifted;
use picket_engine::packs::PackSet;
use picket_platform::clock;

use super::input::Input;
use super::report::Report;
use crate::cli::args::Scan;
use crate::cli::feed::Next;
use crate::cli::style::warn;
use crate::cli::{TROUBLE, feed, write_json};

pub struct Scanner<'a> {
    args: &'a Scan,
    packs: &'a PackSet,
    diagnoser: Diagnoser,
    pub progress: ProgressBar,
    /// Findings that wait for those of earlier lines.
    unsorted: Vec<Finding>,
    worst: Option<Severity>,
    all_read: bool,
    a_pack_faulted: bool,
    was_misread: bool,
    /// This is `None` when the output is JSON.
    report: Option<Report>,
    out: BufWriter<StdoutLock<'static>>,
}

impl<'a> Scanner<'a> {
    pub fn new(
        args: &'a Scan,
        packs: &'a PackSet,
        target: Option<&Target>,
        progress: ProgressBar,
    ) -> Self {
        let mut diagnoser =
            Diagnoser::on_log_clock(target.map_or("scan", |target| &target.name), clock::now());
        diagnoser.wanted_packs = target.and_then(|target| target.packs.clone());
        Self {
            args,
            packs,
            diagnoser,
            progress,
            unsorted: Vec::new(),
            worst: None,
            all_read: true,
            a_pack_faulted: false,
            was_misread: false,
            report: (!args.json).then(Report::default),
            out: BufWriter::with_capacity(1 << 16, io::stdout().lock()),
        }
    }

    pub fn sifter(&self) -> impl Fn(Block) -> (Block, Sifted) + use<> {
        let matcher = self.packs.matcher.clone();
        move |block| {
            let sifted = matcher.sift(&block.text);
            (block, sifted)
        }
    }

    /// Fails only if it cannot write. A log that cannot be read is reported, and passed over.
    pub fn scan(
        &mut self,
        name: &str,
        input: io::Result<Input<(Block, Sifted)>>,
    ) -> io::Result<()> {
        let read = match input {
            Ok(input) => self.read(name, &input).map(|()| input.finish())?,
            Err(error) => Err(error),
        };
        match read.map(|text| text.warning(name)) {
            Ok(None) => {}
            Ok(Some(warning)) => {
                self.progress.suspend(|| warn(warning));
                self.was_misread = true;
            }
            Err(error) => {
                self.progress.suspend(|| warn(format_args!("cannot read {name}: {error}")));
                self.all_read = false;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, all_loaded: bool) -> io::Result<ExitCode> {
        let outcome = self.diagnoser.end_of_input(self.packs, clock::now());
        self.deliver(outcome, u64::MAX)?;
        self.progress.finish_and_clear();
        let complete = all_loaded && self.all_read;
        if let Some(report) = self.report.take().filter(|report| complete || !report.is_empty()) {
            self.unless_unread(report.write(&mut anstream::stdout().lock(), self.args.all))?;
        }
        for active in &self.packs.active {
            let name = active.pack.name();
            let shed = active.pack.health().shed;
            if shed > 0 {
                warn(format_args!(
                    "pack `{name}` met a limit {shed} times, so it may have missed something"
                ));
            }
        }
        Ok(match self.args.fail_on {
            _ if !complete => TROUBLE.into(),
            Some(limit) if self.worst >= Some(limit) => ExitCode::FAILURE,
            // A successful exit would vouch for lines that were never checked.
            Some(_) if self.a_pack_faulted || self.was_misread => TROUBLE.into(),
            _ => ExitCode::SUCCESS,
        })
    }

    fn read(&mut self, source: &str, input: &Input<(Block, Sifted)>) -> io::Result<()> {
        let name = StreamName::file(source);
        let mut cut = 0;
        loop {
            let outcome = match feed::next(&input.blocks, &self.diagnoser, self.packs) {
                Next::Item(block) => {
                    cut += block.0.broken.len() as u64;
                    // A file never counts as quiet, because the rest of it is already there.
                    self.diagnoser.feed_sifted(
                        self.packs,
                        &name,
                        block,
                        Arrival { behind: input.is_file, ..Arrival::default() },
                        clock::now(),
                    )
                }
                Next::Deadline => self.diagnoser.tick(self.packs, clock::now()),
                Next::End => break,
            };
            self.deliver(outcome, self.diagnoser.first_unsettled_line(&name))?;
        }
        let outcome = self.diagnoser.flush(self.packs, &name, clock::now());
        self.deliver(outcome, u64::MAX)?;
        let lines = self.diagnoser.first_unsettled_line(&name) - 1;
        if let Some(report) = &mut self.report {
            report.count_lines(lines);
        }
        self.diagnoser.remove(&name);
        if cut > 0 {
            let lines = counted(cut, "line");
            self.progress
                .suspend(|| warn(format_args!("{source}: read only the first 16 KiB of {lines}")));
        }
        Ok(())
    }

    /// Passes on the findings before line `settled`, in order.
    fn deliver(&mut self, outcome: Outcome, settled: u64) -> io::Result<()> {
        for fault in &outcome.faults {
            self.progress.suspend(|| warn(fault));
            self.a_pack_faulted = true;
        }
        self.unsorted.extend(outcome.findings);
        self.unsorted.sort_by_key(|finding| finding.line);
        let ready = self.unsorted.partition_point(|finding| finding.line < settled);
        let mut written = Ok(());
        for finding in self.unsorted.drain(..ready) {
            self.worst = self.worst.max(Some(finding.severity));
            match &mut self.report {
                Some(report) => report.add(finding),
                None => {
                    written = written
                        .and_then(|()| write_json(&mut self.out, &wire::Finding::from(finding)))
                }
            }
        }
        let written = written.and_then(|()| self.out.flush());
        self.unless_unread(written)
    }

    /// Ignores a closed output under `--fail-on`, because the exit status is needed even if nobody
    /// reads.
    fn unless_unread(&self, written: io::Result<()>) -> io::Result<()> {
        match written {
            Err(error) if error.kind() == ErrorKind::BrokenPipe && self.args.fail_on.is_some() => {
                Ok(())
            }
            written => written,
        }
    }
}
