//! Finds recoveries and phases that would follow from text that a player or a client can write.
//!
//! As with actions, any pack's tests are played again as a stranger's words, and a pattern pack is
//! also judged by its patterns.

use std::collections::HashSet;

use picket_core::diagnostic::Diagnostic;
use picket_core::report::{Mended, Report};
use picket_engine::contract::types::{PatternId, Rule, Step, Test};
use picket_engine::loading::Bench;
use picket_engine::packs::Pack;

use super::forgery::disguises;
use super::{Culprit, Warning, is_hit, opening, uses};
use crate::authoring::PackSource;

/// In the metadata of a pattern pack's rule, the ids of the patterns that end its incident.
const ENDING_PATTERNS: &str = "picket:ending-patterns";
const FIX: &str = "match from column 0, with `^` and the program's own prefix, spelled out so that \
                   no other line can have it";

pub fn check(subject: &PackSource, bench: &mut Bench) -> Result<Vec<Warning>, Diagnostic> {
    let pack = &*subject.pack;
    let mut warnings = Vec::new();
    let mut blamed = HashSet::new();
    let mut warn = |culprit, message, example: Option<&str>| {
        if blamed.insert(culprit) {
            let diagnostic = Diagnostic::new(message, FIX);
            warnings.push(Culprit::warn(culprit, subject, "forgeable", diagnostic, example));
        }
    };
    for test in &pack.manifest.tests {
        let forged = forge(bench, test).map_err(|error| error.at(test.defined_at))?;
        for Forged { report, line } in forged {
            let message = match &report {
                Report::Recovered { what: Mended::Incident { rule, .. }, .. } => {
                    format!("a stranger's text ends the incident of `{rule}`")
                }
                Report::Recovered { .. } => "a stranger's text ends an incident".to_owned(),
                Report::Phase { phase, .. } => {
                    format!("a stranger's text says that the target is {}", phase.name())
                }
                Report::Progress => "a stranger's text gives a start more time".to_owned(),
            };
            warn(culprit(pack, &report, &line), message, Some(&line));
        }
    }
    for rule in &pack.manifest.rules {
        for id in ending_patterns(pack, rule) {
            if let Some(opening) = opening::find(pack.pattern(id).text()) {
                let message =
                    format!("this pattern ends the incident of `{}`, and {opening}", rule.id);
                warn(Culprit { rule: Some(&rule.id), pattern: Some(id) }, message, None);
            }
        }
    }
    Ok(warnings)
}

struct Forged {
    report: Report,
    line: String,
}

/// Returns the reports that still come when a stranger writes the lines that gave them.
fn forge(bench: &mut Bench, test: &Test) -> Result<Vec<Forged>, Diagnostic> {
    let mut genuine = bench.play(test)?.reports;
    // A report with no line came from a signal or a wake-up.
    genuine.retain(|placed| placed.line > 0);
    let telling: HashSet<u64> = genuine.iter().map(|placed| placed.line).collect();
    let mut forged = Vec::new();
    if telling.is_empty() {
        return Ok(forged);
    }
    for disguise in disguises() {
        let mut test = test.clone();
        let mut lines = Vec::new();
        for step in &mut test.steps {
            let Step::Line(line) = step else { continue };
            if telling.contains(&(lines.len() as u64 + 1)) {
                *line = disguise(line);
            }
            lines.push(line.clone());
        }
        for placed in bench.play(&test)?.reports {
            if telling.contains(&placed.line)
                && let Some(line) = lines.get(placed.line as usize - 1)
            {
                forged.push(Forged { report: placed.report, line: line.clone() });
            }
        }
    }
    Ok(forged)
}

fn culprit<'a>(pack: &'a Pack, report: &Report, line: &str) -> Culprit<'a> {
    if let Report::Recovered { what: Mended::Incident { rule, .. }, .. } = report {
        return Culprit::behind(pack, rule, line);
    }
    let found = uses(pack).find(|&(trigger, id)| is_hit(pack, trigger, id, line));
    found.map_or(Culprit { rule: None, pattern: None }, |(trigger, id)| Culprit::of(trigger, id))
}

fn ending_patterns(pack: &Pack, rule: &Rule) -> Vec<PatternId> {
    let listed = rule.metadata.iter().find(|(name, _)| name == ENDING_PATTERNS);
    let ids = listed.map_or("", |(_, ids)| ids).split(',').filter_map(|id| id.parse().ok());
    ids.filter(|&id| (id as usize) < pack.manifest.patterns.len()).collect()
}
