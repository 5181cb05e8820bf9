//! Tries a pack on lines in which nothing is wrong.

use std::collections::HashSet;

use picket_core::diagnostic::Diagnostic;
use picket_core::finding::Severity;
use picket_engine::contract::types::{Step, Test};
use picket_engine::loading::Bench;

use super::{Culprit, Warning, is_hit, uses};
use crate::authoring::PackSource;

/// Log lines from healthy programs of many kinds.
const ORDINARY: &str = include_str!("ordinary.txt");
/// A pack may match one program's ordinary lines, such as a heartbeat. One that matches this share
/// of all the ordinary lines is too broad.
const TOO_MANY_PERCENT: usize = 25;

pub fn check(subject: &PackSource, bench: &mut Bench) -> Result<Vec<Warning>, Diagnostic> {
    let pack = &*subject.pack;
    let lines = ORDINARY.lines().collect::<Vec<_>>();
    let mut warnings = Vec::new();
    let mut blamed = HashSet::new();
    let mut warn = |culprit, diagnostic, example| {
        if blamed.insert(culprit) {
            warnings.push(Culprit::warn(culprit, subject, "broad", diagnostic, example));
        }
    };
    let narrow = "add words that only the failure has, or leave such lines out with an exclusion";

    for (trigger, id) in uses(pack) {
        let hits: Vec<&str> =
            lines.iter().copied().filter(|line| is_hit(pack, trigger, id, line)).collect();
        if is_hit(pack, trigger, id, "") {
            let hint = "look for a `|` with nothing beside it, or a `*` or `?` on all of it";
            let diagnostic = Diagnostic::new("this pattern matches an empty line", hint);
            warn(Culprit::of(trigger, id), diagnostic, None);
        } else if hits.len() * 100 >= lines.len() * TOO_MANY_PERCENT {
            let message = format!(
                "this pattern matches {} of {} lines from healthy programs",
                hits.len(),
                lines.len()
            );
            warn(Culprit::of(trigger, id), Diagnostic::new(message, narrow), Some(hits[0]));
        }
    }

    let playback = bench.play(&Test {
        name: String::new(),
        defined_at: None,
        settings: Vec::new(),
        steps: lines.iter().map(|&line| Step::Line(line.to_owned())).collect(),
        must_fire: Vec::new(),
        must_not_fire: Vec::new(),
    })?;
    for finding in playback.findings.iter().filter(|finding| finding.severity > Severity::Info) {
        let Some(&line) = lines.get((finding.line as usize).wrapping_sub(1)) else { continue };
        let message = format!("`{}` fires on a line from a healthy program", finding.rule);
        warn(
            Culprit::behind(pack, &finding.rule, line),
            Diagnostic::new(message, narrow),
            Some(line),
        );
    }
    Ok(warnings)
}
