//! Where a scan's findings go: a line of JSON for each, or the reports for people at the end.

use std::io::{self, BufWriter, ErrorKind, StdoutLock, Write};

use picket_api::wire;
use picket_core::finding::{Finding, Severity};

use super::amendments::{Amendments, Origin, is_of_folder};
use super::folder_report::FolderReport;
use super::report::Report;
use crate::cli::args::Scan;
use crate::cli::write_json;

pub struct Output<'a> {
    args: &'a Scan,
    /// None while JSON is printed as it is found, for which a pipe's reader may be waiting.
    amendments: Option<Amendments>,
    pub worst: Option<Severity>,
    logs: Report,
    pub has_logs: bool,
    /// None unless a folder was given.
    folders: Option<FolderReport>,
    /// The folders that a pack has checked.
    pub checked: Vec<String>,
    out: BufWriter<StdoutLock<'static>>,
}

impl<'a> Output<'a> {
    pub fn new(args: &'a Scan) -> Self {
        Self {
            args,
            amendments: (!args.json).then(Amendments::default),
            worst: None,
            logs: Report::default(),
            has_logs: false,
            folders: None,
            checked: Vec::new(),
            out: BufWriter::with_capacity(1 << 16, io::stdout().lock()),
        }
    }

    pub fn expect_folder(&mut self) {
        self.amendments.get_or_insert_default();
        self.folders.get_or_insert_default();
    }

    pub fn count_lines(&mut self, lines: u64) {
        self.has_logs = true;
        self.logs.count_lines(lines);
    }

    pub fn add(&mut self, findings: Vec<Finding>, origin: Origin) -> io::Result<()> {
        let Some(amendments) = &mut self.amendments else { return self.write(findings) };
        let settled = findings.into_iter().filter_map(|finding| amendments.add(finding, origin));
        let settled = settled.collect();
        self.write(settled)
    }

    /// No later finding may amend any that came before this.
    pub fn settle(&mut self) -> io::Result<()> {
        let held = self.amendments.as_mut().map(Amendments::take_all);
        self.write(held.unwrap_or_default())
    }

    /// Says that nothing was found only if the scan `is_complete`.
    pub fn finish(&mut self, is_complete: bool) -> io::Result<()> {
        self.settle()?;
        if self.args.json {
            return Ok(());
        }
        let written = self.write_reports(is_complete);
        self.unless_unread(written)
    }

    fn write_reports(&self, is_complete: bool) -> io::Result<()> {
        let out = &mut anstream::stdout().lock();
        let is_all_well = is_complete && !self.checked.is_empty();
        let folders = self.folders.as_ref().filter(|report| is_all_well || !report.is_empty());
        if let Some(report) = folders {
            report.write(out, &self.checked, self.args.all)?;
        }
        if !self.logs.is_empty() || (is_complete && self.has_logs) {
            if folders.is_some() {
                writeln!(out)?;
            }
            self.logs.write(out, self.args.all)?;
        }
        Ok(())
    }

    fn write(&mut self, findings: Vec<Finding>) -> io::Result<()> {
        let mut written = Ok(());
        for finding in findings {
            self.worst = self.worst.max(Some(finding.severity));
            if self.args.json {
                let finding = wire::Finding::from(finding);
                written = written.and_then(|()| write_json(&mut self.out, &finding));
            } else if let Some(report) = &mut self.folders
                && !self.checked.is_empty()
                && is_of_folder(&finding)
            {
                report.add(finding);
            } else {
                self.logs.add(finding);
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
