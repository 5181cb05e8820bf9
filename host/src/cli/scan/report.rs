//! A scan's findings for people: grouped, and the worst first.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;
use std::io::{self, Write};

use indicatif::HumanCount;
use picket_api::wire;
use picket_core::finding::{Finding, Severity};
use picket_core::text::{clipped, counted, printable};
use picket_engine::templates::{FallbackKeys, UsedTemplates};

use crate::cli::style;
use crate::cli::style::{BOLD, DIM};

/// The most groups for one rule. Further keys share one group, which bounds memory on any log.
const MAX_GROUPS: usize = 500;
/// Shown without `--all`.
const SHOWN_RULES: usize = 25;
const SHOWN_GROUPS: usize = 5;
const SHOWN_UNEXPLAINED: usize = 15;
const BRIEF_BYTES: usize = 160;
/// The most groups for all the unexplained lines together.
const MAX_CLUSTERS: usize = 5_000;

#[derive(Default)]
pub struct Report {
    /// Findings, grouped by pack and rule and then by key.
    rules: HashMap<(String, String), Groups<String>>,
    /// Unexplained lines, grouped by rule and key as the daemon would group them.
    unexplained: Groups<(String, String)>,
    keys: FallbackKeys,
    /// A scan saves nothing, so this only spares each line a copy of its template.
    templates: UsedTemplates,
    unexplained_lines: u64,
    lines: u64,
    sources: usize,
}

/// The key `None` holds the findings past the limit on groups.
type Groups<Key> = HashMap<Option<Key>, Group>;

struct Group {
    /// The first finding that had the group's highest severity.
    example: Finding,
    count: u64,
    overflow: bool,
    last_source: String,
    last_line: u64,
}

impl Group {
    fn rank(&self) -> impl Ord + use<> {
        (
            Reverse(self.example.severity),
            Reverse(self.count),
            self.example.line,
            self.example.rule.clone(),
        )
    }
}

impl Report {
    pub fn count_lines(&mut self, lines: u64) {
        self.lines += lines;
        self.sources += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty() && self.unexplained.is_empty()
    }

    pub fn add(&mut self, finding: Finding) {
        if finding.fallback {
            self.unexplained_lines += 1;
            if self.templates.len() > MAX_CLUSTERS {
                self.templates.clear();
            }
            let key = self.keys.key_of(finding.own_line(), &mut self.templates);
            let group = (finding.rule.clone(), key);
            return count(&mut self.unexplained, MAX_CLUSTERS, group, finding);
        }
        let groups = self.rules.entry((finding.pack.clone(), finding.rule.clone())).or_default();
        count(groups, MAX_GROUPS, finding.key.clone(), finding);
    }

    pub fn write(&self, out: &mut impl Write, all: bool) -> io::Result<()> {
        let limit = |shown: usize| if all { usize::MAX } else { shown };
        let mut explained: Vec<_> =
            self.rules.values().map(|groups| ranked(groups.values())).collect();
        explained.sort_by_key(|groups| {
            (Reverse(groups[0].example.severity), Reverse(total(groups)), groups[0].rank())
        });
        let unexplained = ranked(self.unexplained.values());

        for groups in explained.iter().take(limit(SHOWN_RULES)) {
            self.write_in_full(out, groups[0])?;
            if groups.len() > 1 {
                writeln!(out, "  {BOLD}Also{BOLD:#}")?;
                self.write_briefly(out, &groups[1..], limit(SHOWN_GROUPS))?;
            }
            writeln!(out)?;
        }
        more(out, explained.len().saturating_sub(limit(SHOWN_RULES)), "more rule")?;
        if !unexplained.is_empty() {
            writeln!(
                out,
                "{BOLD}Unexplained{BOLD:#} {DIM}(these look bad, but no rule knows why){DIM:#}"
            )?;
            self.write_briefly(out, &unexplained, limit(SHOWN_UNEXPLAINED))?;
            writeln!(out)?;
        }
        self.write_totals(out, &explained.concat(), self.unexplained_lines)
    }

    fn write_in_full(&self, out: &mut impl Write, group: &Group) -> io::Result<()> {
        let finding = &group.example;
        let colour = style::of(group.example.severity);
        let times =
            if group.count > 1 { format!(" {}×", HumanCount(group.count)) } else { String::new() };
        let label = finding.severity.name().to_uppercase();
        writeln!(
            out,
            "{colour}{label}{times}{colour:#} {BOLD}{}{BOLD:#}",
            printable(&finding.summary)
        )?;
        let mut places = self.place(&finding.source, finding.line);
        if group.count > 1 {
            places =
                format!("{places}; last at {}", self.place(&group.last_source, group.last_line));
        }
        writeln!(out, "  {DIM}{}/{}, {places}{DIM:#}", finding.pack, finding.rule)?;
        let diagnosis = wire::Finding::from(finding.clone()).diagnosis;
        style::evidence(out, &diagnosis.evidence)?;
        style::explanation(out, "  ", &diagnosis)
    }

    fn write_briefly(
        &self,
        out: &mut impl Write,
        groups: &[&Group],
        limit: usize,
    ) -> io::Result<()> {
        for Group { example, count, overflow, .. } in groups.iter().take(limit) {
            let colour = style::of(example.severity);
            let count = HumanCount(*count).to_string();
            let among = if *overflow { "of many kinds, such as: " } else { "" };
            let summary = clipped(&example.summary, BRIEF_BYTES);
            let place = self.place(&example.source, example.line);
            writeln!(
                out,
                "  {colour}{count:>6}×{colour:#} {among}{} {DIM}{place}{DIM:#}",
                printable(&summary)
            )?;
        }
        more(out, groups.len().saturating_sub(limit), "more kind")
    }

    fn write_totals(
        &self,
        out: &mut impl Write,
        explained: &[&Group],
        unexplained: u64,
    ) -> io::Result<()> {
        let mut totals = Vec::new();
        for severity in Severity::ALL.into_iter().rev() {
            let count: u64 = explained
                .iter()
                .filter(|group| group.example.severity == severity)
                .map(|group| group.count)
                .sum();
            let colour = style::of(severity);
            totals.extend(
                (count > 0).then(|| format!("{colour}{} {severity}{colour:#}", HumanCount(count))),
            );
        }
        totals
            .extend((unexplained > 0).then(|| format!("{} unexplained", HumanCount(unexplained))));
        let totals = if totals.is_empty() { "nothing found".to_owned() } else { totals.join(", ") };
        writeln!(out, "Read {}: {totals}.", counted(self.lines, "line"))
    }

    fn place(&self, source: &str, line: u64) -> String {
        if self.sources > 1 {
            format!("{}:{line}", printable(source))
        } else {
            format!("line {line}")
        }
    }
}

fn count<Key: Clone + Eq + Hash>(
    groups: &mut Groups<Key>,
    limit: usize,
    key: Key,
    finding: Finding,
) {
    let mut key = Some(key);
    if groups.len() >= limit && !groups.contains_key(&key) {
        key = None;
    }
    let last_source = finding.source.clone();
    let last_line = finding.line;
    match groups.get_mut(&key) {
        None => drop(groups.insert(
            key.clone(),
            Group { example: finding, count: 1, overflow: key.is_none(), last_source, last_line },
        )),
        Some(group) => {
            group.count += 1;
            group.last_source = last_source;
            group.last_line = last_line;
            if finding.severity > group.example.severity {
                group.example = finding;
            }
        }
    }
}

fn ranked<'a>(groups: impl Iterator<Item = &'a Group>) -> Vec<&'a Group> {
    let mut groups: Vec<&Group> = groups.collect();
    groups.sort_by_cached_key(|group| group.rank());
    groups
}

fn total(groups: &[&Group]) -> u64 {
    groups.iter().map(|group| group.count).sum()
}

fn more(out: &mut impl Write, count: usize, what: &str) -> io::Result<()> {
    match count {
        0 => Ok(()),
        _ => writeln!(out, "  {DIM}and {}; --all lists them{DIM:#}", counted(count as u64, what)),
    }
}
