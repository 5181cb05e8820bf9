//! What is wrong in a folder, for people. Each finding is another thing to mend, so none is folded.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use indicatif::HumanCount;
use picket_api::wire;
use picket_core::finding::{Finding, Severity};
use picket_core::text::printable;

use crate::cli::style;
use crate::cli::style::{BOLD, DIM};

/// For each rule, without `--all`.
const SHOWN: usize = 5;
/// For each rule and severity. The rest are only counted.
const MAX_KEPT: usize = 2000;

#[derive(Default)]
pub struct FolderReport {
    groups: BTreeMap<GroupKey, Group>,
}

/// These sort with the worst first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey {
    severity: Reverse<Severity>,
    rule: String,
}

#[derive(Default)]
struct Group {
    kept: Vec<Finding>,
    count: u64,
}

impl FolderReport {
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub fn add(&mut self, finding: Finding) {
        let rule = format!("{}/{}", finding.pack, finding.rule);
        let key = GroupKey { severity: Reverse(finding.severity), rule };
        let group = self.groups.entry(key).or_default();
        group.count += 1;
        if group.kept.len() < MAX_KEPT {
            group.kept.push(finding);
        }
    }

    pub fn write(&self, out: &mut impl Write, folders: &[String], all: bool) -> io::Result<()> {
        for (key, Group { kept, count }) in &self.groups {
            let shown = if all { kept } else { &kept[..kept.len().min(SHOWN)] };
            for finding in shown {
                write_finding(out, finding, &key.rule)?;
            }
            let more = count - shown.len() as u64;
            if more > 0 {
                let flag = if all { "--json" } else { "--all" };
                let more = HumanCount(more);
                writeln!(out, "{DIM}and {more} more of {}; {flag} lists them{DIM:#}\n", key.rule)?;
            }
        }
        let total = |severity: Severity| {
            let groups = self.groups.iter().filter(|(key, _)| key.severity.0 == severity);
            let count: u64 = groups.map(|(_, group)| group.count).sum();
            let colour = style::of(severity);
            (count > 0).then(|| format!("{colour}{} {severity}{colour:#}", HumanCount(count)))
        };
        let totals: Vec<String> = Severity::ALL.into_iter().rev().filter_map(total).collect();
        let totals = if totals.is_empty() { "nothing wrong".into() } else { totals.join(", ") };
        writeln!(out, "Checked {}: {totals}.", printable(&folders.join(", ")))
    }
}

fn write_finding(out: &mut impl Write, finding: &Finding, rule: &str) -> io::Result<()> {
    let colour = style::of(finding.severity);
    let label = finding.severity.name().to_uppercase();
    writeln!(out, "{colour}{label}{colour:#} {BOLD}{}{BOLD:#}", printable(&finding.summary))?;
    writeln!(out, "  {DIM}{rule}{DIM:#}")?;
    let diagnosis = wire::Finding::from(finding.clone()).diagnosis;
    style::evidence(out, &diagnosis.evidence)?;
    style::explanation(out, "  ", &diagnosis)?;
    writeln!(out)
}
