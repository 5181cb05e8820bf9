//! Prints a replay's results as they are read, for people or as JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::Result;
use indicatif::HumanCount;
use picket_api::wire::{
    Moment, ReplaySummary, Replayed, ReplayedAction, ReplayedIncident, Verdict,
};
use picket_config::Config;
use picket_core::redact::Redactor;
use picket_core::text::{clipped, counted, length_of_time, printable};
use picket_core::time::Millis;
use picket_daemon::present;
use picket_daemon::replay::{Difference, Played, Timing, more_or_fewer};
use picket_store::{Order, Store};

use super::masking::mask;
use crate::cli::explain::{action_words, of_verdict};
use crate::cli::style::{BOLD, DIM, local};
use crate::cli::{style, write_json};

/// How many rows of each kind are shown without `--all`.
const SHOWN: u64 = 30;
const BRIEF_BYTES: usize = 140;

pub struct Listing<'a> {
    played: &'a Played,
    redactor: &'a Redactor,
    json: bool,
    limit: u64,
    names_targets: bool,
}

pub struct Totals {
    words: String,
    incidents: i64,
    verdicts: BTreeMap<Verdict, i64>,
}

/// One list, whose heading comes only with its first row.
struct Section<'a> {
    listing: &'a Listing<'a>,
    heading: &'static str,
    rows: u64,
}

impl<'a> Listing<'a> {
    pub fn new(played: &'a Played, config: &'a Config, json: bool, all: bool) -> Self {
        let redactor = &config.redactor;
        let names_targets = config.targets.len() > 1;
        Self { played, redactor, json, limit: if all { u64::MAX } else { SHOWN }, names_targets }
    }

    pub fn all(&self, store: &Store) -> Result<Totals> {
        let mut section = self.section("Incidents");
        store.each_incident(|incident| {
            Ok(section
                .add(Replayed::Incident(present::replayed_incident(incident, self.played)))?)
        })?;
        let incidents = section.end()?;
        let mut verdicts = BTreeMap::<Verdict, i64>::new();
        let mut section = self.section("Actions");
        store.with_stories(Order::Time, |stories| {
            for story in stories {
                let action = present::replayed_action(story?, self.played);
                *verdicts.entry(action.verdict).or_default() += 1;
                section.add(Replayed::Action(action))?;
            }
            Ok(())
        })?;
        section.end()?;
        let actions = verdicts.iter().map(|(verdict, count)| format!("{count} {}", done(*verdict)));
        let actions = match actions.collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => "no action".to_owned(),
            actions => format!("actions: {actions}"),
        };
        let words = format!("{}; {actions}", counted(incidents, "incident"));
        Ok(Totals { words, incidents: incidents as i64, verdicts })
    }

    pub fn difference(&self, before: &Store, after: &Store) -> Result<Totals> {
        let mut section = self.section("Actions");
        let difference = Difference::between(before, after, |story, added| {
            let change = if added { Replayed::ActionAdded } else { Replayed::ActionRemoved };
            Ok(section.add(change(present::replayed_action(story, self.played)))?)
        })?;
        section.end()?;
        let mut section = self.section("Rules");
        for ([target, pack, rule], tally) in difference.rules.clone() {
            section.add(Replayed::RuleChanged {
                target,
                pack,
                rule,
                incidents: tally.incidents,
                findings: tally.findings,
            })?;
        }
        section.end()?;
        let mut verdicts = BTreeMap::new();
        for ((verdict, _), more) in &difference.actions {
            *verdicts.entry(*verdict).or_default() += more;
        }
        let incidents = difference.rules.values().map(|tally| tally.incidents).sum();
        Ok(Totals { words: difference.in_words(), incidents, verdicts })
    }

    pub fn finish(
        &self,
        Totals { words, incidents, verdicts }: Totals,
        cuts: &BTreeMap<String, Millis>,
        notes: Vec<String>,
    ) -> io::Result<()> {
        let Played { timing, lines, start, end, .. } = *self.played;
        let clock = match timing {
            Timing::Stamped => "timestamps",
            Timing::Paced(_) => "paced",
            Timing::Recorded => "recorded",
        };
        let cut = |(target, time): (&String, &Millis)| {
            Some((target.clone(), present::moment(*time, self.played).time?))
        };
        let elapsed_ms = end - start;
        let cut = cuts.iter().filter_map(cut).collect();
        let summary = ReplaySummary {
            summary: words,
            lines,
            clock,
            elapsed_ms,
            incidents,
            verdicts,
            cut,
            notes,
        };
        self.write(Replayed::Summary(summary))
    }

    fn section(&self, heading: &'static str) -> Section<'_> {
        Section { listing: self, heading, rows: 0 }
    }

    fn write(&self, mut row: Replayed) -> io::Result<()> {
        mask(&mut row, self.redactor);
        if self.json {
            return write_json(&mut io::stdout(), &row);
        }
        let out = &mut anstream::stdout().lock();
        match &row {
            Replayed::Incident(incident) => self.write_incident(out, incident),
            Replayed::Action(action) => self.write_action(out, ' ', action),
            Replayed::ActionAdded(action) => self.write_action(out, '+', action),
            Replayed::ActionRemoved(action) => self.write_action(out, '-', action),
            Replayed::RuleChanged { target, pack, rule, incidents, findings } => {
                let words = more_or_fewer(&[("incident", *incidents), ("finding", *findings)]);
                writeln!(out, "  {pack}/{rule}{}: {words}", self.on(target))
            }
            Replayed::Summary(ReplaySummary { summary, lines, elapsed_ms, notes, .. }) => {
                let lines = counted(*lines, "line");
                let span = length_of_time(*elapsed_ms);
                writeln!(out, "Replayed {lines} over {span}: {BOLD}{summary}{BOLD:#}.")?;
                for note in notes {
                    writeln!(out, "{DIM}{}{DIM:#}", printable(note))?;
                }
                Ok(())
            }
        }
    }

    fn write_incident(&self, out: &mut impl Write, incident: &ReplayedIncident) -> io::Result<()> {
        let ReplayedIncident { target, count, last_seen, line, diagnosis, .. } = incident;
        let severity = diagnosis.severity;
        let colour = style::of(diagnosis.severity);
        let count = HumanCount(*count).to_string();
        let summary = brief(&diagnosis.summary);
        let rule = if diagnosis.fallback { "unexplained" } else { &diagnosis.rule };
        let on = self.on(target);
        let last = place(last_seen, *line);
        writeln!(
            out,
            "  {colour}{severity:8} {count:>6}×{colour:#} {summary} {DIM}({rule}{on}, last at {last}){DIM:#}"
        )
    }

    fn write_action(
        &self,
        out: &mut impl Write,
        sign: char,
        action: &ReplayedAction,
    ) -> io::Result<()> {
        let ReplayedAction { what, verdict, why, state, note, .. } = action;
        let colour = of_verdict(*verdict);
        let words = brief(&action_words(&what.kind, &what.args));
        let on = self.on(&what.target);
        let at = place(&action.at, action.line);
        write!(out, "{sign} {colour}{:8}{colour:#} {words} ", verdict.name())?;
        writeln!(out, "{DIM}({}{on}, at {at}){DIM:#}", what.origin)?;
        let mut said = why.clone();
        // For a log file, the action's outcome is only assumed.
        if action.at.time.is_some() && matches!(verdict, Verdict::Run | Verdict::Ask) {
            said += format!("; now {state}: {note}").trim_end_matches(&format!(": {why}"));
        }
        let mut said = said.trim_end_matches(": ").to_owned();
        if what.repeats > 0 {
            said += &format!("; proposed {}", counted(what.repeats, "more time"));
        }
        writeln!(out, "{:11}{}", "", printable(&said))
    }

    fn on(&self, target: &str) -> String {
        if self.names_targets { format!(" on {target}") } else { String::new() }
    }
}

impl Section<'_> {
    fn add(&mut self, row: Replayed) -> io::Result<()> {
        let Listing { json, limit, .. } = *self.listing;
        if self.rows == 0 && !json {
            writeln!(anstream::stdout(), "{BOLD}{}{BOLD:#}", self.heading)?;
        }
        self.rows += 1;
        if json || self.rows <= limit { self.listing.write(row) } else { Ok(()) }
    }

    /// Ends the list, and returns how many rows it had.
    fn end(self) -> io::Result<u64> {
        let out = &mut anstream::stdout();
        let rest = self.rows.saturating_sub(self.listing.limit);
        if self.rows > 0 && !self.listing.json {
            if rest > 0 {
                writeln!(out, "  {DIM}and {} more; --all lists them{DIM:#}", HumanCount(rest))?;
            }
            writeln!(out)?;
        }
        Ok(self.rows)
    }
}

fn place(moment: &Moment, line: Option<u64>) -> String {
    let elapsed = length_of_time(moment.elapsed_ms);
    match (moment.time, line) {
        (Some(time), _) => local(time),
        (None, Some(line)) => format!("line {line}, +{elapsed}"),
        (None, None) => format!("+{elapsed}"),
    }
}

fn brief(text: &str) -> String {
    printable(&clipped(text, BRIEF_BYTES)).into_owned()
}

fn done(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Run => "run",
        Verdict::DryRun => "run dry",
        Verdict::Ask => "put to a person",
        Verdict::Escalate => "escalated",
        Verdict::Refuse => "refused",
        Verdict::Skip => "skipped",
        Verdict::Wait => "still waiting",
    }
}
