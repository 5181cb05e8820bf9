//! Where a scan's findings go: a line of JSON for each, or the reports for people at the end.

use std::io::{self, ErrorKind, Write};

use picket_core::finding::{Finding, Severity};

use super::amendments::{Amendments, Origin, is_of_folder};
use super::folder_report::FolderReport;
use super::json_lines::JsonLines;
use super::report::Report;
use crate::cli::args::Scan;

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
    /// None without `--json`, and once nobody reads it.
    json: Option<JsonLines>,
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
            json: args.json.then(JsonLines::start),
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
            return self.finish_json();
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
        self.worst = self.worst.max(findings.iter().map(|finding| finding.severity).max());
        if self.args.json {
            let has_failed = self.json.as_ref().is_some_and(|json| !json.print(findings));
            return if has_failed { self.finish_json() } else { Ok(()) };
        }
        for finding in findings {
            match &mut self.folders {
                Some(report) if !self.checked.is_empty() && is_of_folder(&finding) => {
                    report.add(finding)
                }
                _ => self.logs.add(finding),
            }
        }
        Ok(())
    }

    fn finish_json(&mut self) -> io::Result<()> {
        let written = self.json.take().map_or(Ok(()), JsonLines::finish);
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
