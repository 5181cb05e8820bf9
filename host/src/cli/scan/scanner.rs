//! Takes folders and logs through the packs, one after another, and reaches the exit status.

use std::collections::VecDeque;
use std::io;
use std::process::ExitCode;

use indicatif::ProgressBar;
use picket_config::Target;
use picket_connectors::for_target;
use picket_core::finding::Finding;
use picket_core::lines::{Arrival, Block, StreamName};
use picket_core::probe::{CHECK_FOLDER, ROOT_SOURCE, quoted_path};
use picket_core::records::{self, Format};
use picket_core::text::counted;
use picket_daemon::folder::Folder;
use picket_engine::diagnosis::{Diagnoser, Outcome, SiftedBlock, Stream};
use picket_engine::helpers::{Helpers, Started};
use picket_engine::packs::PackSet;
use picket_platform::clock;

use super::amendments::Origin;
use super::input::Input;
use super::output::Output;
use crate::cli::args::Scan;
use crate::cli::feed::Next;
use crate::cli::style::warn;
use crate::cli::{TROUBLE, feed};

type Sifting = Started<SiftedBlock>;

pub struct Scanner<'a> {
    args: &'a Scan,
    packs: &'a PackSet,
    target: Option<&'a Target>,
    diagnoser: Diagnoser,
    pub progress: ProgressBar,
    /// The root for the packs' questions. Without one, no answer comes.
    folder: Option<Folder<'a>>,
    /// Whether a file's name needs that of its folder before it.
    pub has_several_folders: bool,
    /// Findings that wait for those of earlier lines.
    unsorted: Vec<Finding>,
    /// Those from answers wait likewise, since they may amend them.
    answered: VecDeque<Answered>,
    /// Of the log that is being read.
    lines_read: u64,
    findings: u64,
    all_read: bool,
    a_pack_faulted: bool,
    was_misread: bool,
    output: Output<'a>,
}

struct Answered {
    after_line: u64,
    findings: Vec<Finding>,
}

impl<'a> Scanner<'a> {
    pub fn new(
        args: &'a Scan,
        packs: &'a PackSet,
        target: Option<&'a Target>,
        progress: ProgressBar,
    ) -> Self {
        Self {
            args,
            packs,
            target,
            diagnoser: diagnoser(target),
            progress,
            folder: None,
            has_several_folders: false,
            unsorted: Vec::new(),
            answered: VecDeque::new(),
            lines_read: 0,
            findings: 0,
            all_read: true,
            a_pack_faulted: false,
            was_misread: false,
            output: Output::new(args),
        }
    }

    /// Has the packs check the folder, which is then the root for the logs that follow.
    pub fn check(&mut self, folder: Folder<'a>) -> io::Result<()> {
        let name = folder.root.name.clone();
        if let Some(why) = folder.failure() {
            let why = for_target(&why, self.target.map_or("", |target| &target.name));
            self.warn(format_args!("cannot read {name}: {why}"));
            self.all_read = false;
            return Ok(());
        }
        self.output.expect_folder();
        self.folder = Some(folder);
        let findings = self.findings;
        self.output.checked.push(name);
        // The daemon wants only the worst findings, and a scan wants them all.
        let fields = vec![("all".to_owned(), "true".to_owned())];
        let outcome = self.diagnoser.signal(self.packs, CHECK_FOLDER, fields, clock::now());
        self.deliver(outcome, u64::MAX)?;
        if let Some(folder) = &mut self.folder {
            folder.is_recognised |= self.findings > findings;
            if !folder.is_recognised {
                self.output.checked.pop();
            }
        }
        Ok(())
    }

    /// Ends the input, so that what comes next is another server's.
    pub fn conclude(&mut self) -> io::Result<()> {
        let outcome = self.diagnoser.end_of_input(self.packs, clock::now());
        self.deliver(outcome, u64::MAX)?;
        self.diagnoser = diagnoser(self.target);
        if let Some(folder) = self.folder.take() {
            let name = &folder.root.name;
            self.all_read &= !folder.has_stopped_a_pack();
            // A target's root may be there only for questions that no line has raised.
            if !folder.is_recognised && (self.target.is_none() || !self.output.has_logs) {
                self.warn(format_args!(
                    "nothing was checked in {name}: it is a folder that no pack recognises; name \
                     a server's own folder, or the logs in this one, as in DIR/*.log"
                ));
                self.all_read = false;
            }
        }
        self.output.settle()
    }

    /// Has the helpers sift each block, while the next is read.
    pub fn sifter(&self, format: Format) -> impl Fn(Block) -> Sifting + use<> {
        let format = self.format_or(format);
        let matcher = self.packs.matcher.clone();
        let helpers = Helpers::shared();
        move |block| {
            let matcher = matcher.clone();
            helpers.start(move || SiftedBlock::new(block, format, matcher))
        }
    }

    fn format_or(&self, own: Format) -> Format {
        self.args.format.named.unwrap_or(own)
    }

    /// Fails only if it cannot write. A log that cannot be read is reported, and passed over.
    /// `--format` takes the place of the log's own.
    pub fn scan(
        &mut self,
        name: &str,
        format: Format,
        input: io::Result<Input<Sifting>>,
    ) -> io::Result<()> {
        let read = match input {
            Ok(input) => {
                self.read(name, self.format_or(format), &input).map(|()| input.finish())?
            }
            Err(error) => Err(error),
        };
        match read.map(|text| text.warning(name)) {
            Ok(None) => {}
            Ok(Some(warning)) => {
                self.warn(warning);
                self.was_misread = true;
            }
            Err(error) => {
                self.warn(format_args!("cannot read {name}: {error}"));
                self.all_read = false;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, all_loaded: bool) -> io::Result<ExitCode> {
        self.conclude()?;
        self.progress.finish_and_clear();
        let complete = all_loaded && self.all_read;
        self.output.finish(complete)?;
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
            Some(limit) if self.output.worst >= Some(limit) => ExitCode::FAILURE,
            // A successful exit would vouch for lines that were never checked.
            Some(_) if self.a_pack_faulted || self.was_misread => TROUBLE.into(),
            _ => ExitCode::SUCCESS,
        })
    }

    fn read(&mut self, source: &str, format: Format, input: &Input<Sifting>) -> io::Result<()> {
        let name = StreamName::file(source);
        let mut cut = 0;
        let mut refused = 0;
        loop {
            let outcome = match feed::next(&input.blocks, &self.diagnoser, self.packs) {
                Next::Item(sifting) => {
                    let block = sifting.wait();
                    cut += block.block.cut_lines();
                    // A file never counts as quiet, because the rest of it is already there.
                    self.diagnoser.feed_sifted(
                        self.packs,
                        &name,
                        block,
                        Arrival { behind: input.is_file, format, ..Arrival::default() },
                        clock::now(),
                    )
                }
                Next::Deadline => self.diagnoser.tick(self.packs, clock::now()),
                Next::End => break,
            };
            self.lines_read = self.diagnoser.stream(&name).map_or(0, Stream::lines_read);
            cut += outcome.cut;
            refused += outcome.refused;
            self.deliver(outcome, self.diagnoser.first_unsettled_line(&name))?;
        }
        let outcome = self.diagnoser.flush(self.packs, &name, clock::now());
        cut += outcome.cut;
        refused += outcome.refused;
        self.deliver(outcome, u64::MAX)?;
        self.output.count_lines(self.diagnoser.stream(&name).map_or(0, Stream::lines_read));
        self.diagnoser.remove(&name);
        if cut > 0 {
            let lines = counted(cut, "line");
            self.warn(format_args!("{source}: read only the first 16 KiB of {lines}"));
        }
        if refused > 0 {
            self.warn(format_args!("{source}: {}", records::refusal(refused)));
        }
        Ok(())
    }

    /// Answers its questions, and passes on the findings before line `settled`, in order.
    fn deliver(&mut self, mut outcome: Outcome, settled: u64) -> io::Result<()> {
        let findings = self.take_in(&mut outcome);
        self.unsorted.extend(findings);
        self.unsorted.sort_by_cached_key(|finding| finding.line);
        let ready = self.unsorted.partition_point(|finding| finding.line < settled);
        self.output.add(self.unsorted.drain(..ready).collect(), Origin::Log)?;
        loop {
            while let Some(answered) = self.answered.pop_front_if(|next| next.after_line < settled)
            {
                self.output.add(answered.findings, Origin::Answer)?;
            }
            let Some(folder) = &mut self.folder else { return Ok(()) };
            let answers = folder.next_answers(self.packs);
            for warning in std::mem::take(&mut folder.warnings) {
                self.warn(warning);
            }
            let Some(answers) = answers else { return Ok(()) };
            let mut outcome = self.diagnoser.answer(self.packs, answers, clock::now());
            let findings = self.take_in(&mut outcome);
            self.answered.push_back(Answered { after_line: self.lines_read, findings });
        }
    }

    /// Reports the faults and queues the questions, and gives the findings.
    fn take_in(&mut self, outcome: &mut Outcome) -> Vec<Finding> {
        for fault in &outcome.faults {
            self.warn(fault);
            self.a_pack_faulted = true;
        }
        let mut findings = std::mem::take(&mut outcome.findings);
        self.findings += findings.len() as u64;
        if let Some(folder) = &mut self.folder {
            folder.take(std::mem::take(&mut outcome.asks));
            if self.has_several_folders {
                findings.iter_mut().for_each(|finding| name_folder(finding, &folder.root.name));
            }
        }
        findings
    }

    fn warn(&self, message: impl std::fmt::Display) {
        self.progress.suspend(|| warn(message));
    }
}

fn diagnoser(target: Option<&Target>) -> Diagnoser {
    let mut diagnoser =
        Diagnoser::on_log_clock(target.map_or("scan", |target| &target.name), clock::now());
    diagnoser.helpers = Some(Helpers::shared());
    diagnoser.wanted_packs = target.and_then(|target| target.packs.clone());
    diagnoser
}

fn name_folder(finding: &mut Finding, folder: &str) {
    let folder = folder.trim_end_matches('/');
    if finding.source.is_empty() {
        finding.source = ROOT_SOURCE.to_owned();
    }
    let quoted = finding.evidence.iter_mut().filter_map(|quote| quote.source.as_mut());
    for source in quoted.chain([&mut finding.source]) {
        if let Some(path) = quoted_path(source) {
            *source = format!("{ROOT_SOURCE}{folder}/{path}");
        }
    }
}
