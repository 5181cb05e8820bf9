//! Finds actions that would run unasked from text that a player or a client can write.
//!
//! Any pack is tried: its tests that act are played again, as a stranger's words. Code may look
//! harder at a line than its pattern does, so only a pattern pack is also judged by its patterns.

use std::collections::HashSet;

use picket_connectors::KINDS;
use picket_core::action::Class;
use picket_core::diagnostic::Diagnostic;
use picket_core::finding::{Finding, Proposal};
use picket_engine::contract::types::{Step, Test};
use picket_engine::loading::Bench;

use super::{Culprit, Warning, opening, uses};
use crate::authoring::PackSource;

const CHAT: &str = "[         script:chat] ";
/// What programs log before and after a stranger's text.
const DISGUISES: [(&str, &str); 6] = [
    ("[         script:chat] Mallory: ", ""),
    // FXServer repeats only the channel after a line break in a message.
    (CHAT, ""),
    ("[      script:hardcap] Connecting: ", ""),
    ("[09:12:16] [Server thread/INFO]: <Mallory> ", ""),
    (r#"203.0.113.9 - - [14/Mar/2025:09:12:01 +0000] "GET / HTTP/1.1" 200 5 "-" ""#, "\""),
    ("Mar 14 09:12:06 web1 sshd[2210]: Invalid user ", " from 203.0.113.9 port 50412"),
];
const FIX: &str = "match from column 0, with `^` and the program's own prefix and no `.*` before \
                   its words, or make the action ask first";

type Disguise = Box<dyn Fn(&str) -> String>;

pub fn check(subject: &PackSource, bench: &mut Bench) -> Result<Vec<Warning>, Diagnostic> {
    let pack = &*subject.pack;
    let acting = acting_rules(subject);
    if acting.is_empty() {
        return Ok(Vec::new());
    }
    let mut warnings = Vec::new();
    let mut blamed = HashSet::new();
    let mut proposing = HashSet::new();
    for test in &pack.manifest.tests {
        let genuine = bench.play(test).map_err(|error| error.at(test.defined_at))?.findings;
        let proposes = genuine.iter().filter(|finding| !finding.proposals.is_empty());
        proposing.extend(proposes.map(|finding| finding.rule.clone()));
        for Forged { rule, kind, line } in forge(bench, test, &genuine)? {
            let culprit = Culprit::behind(pack, &rule, &line);
            if blamed.insert(culprit) {
                let message = format!("a stranger's text makes `{rule}` propose `{kind}` unasked");
                let diagnostic = Diagnostic::new(message, FIX);
                warnings.push(culprit.warn(subject, "forgeable", diagnostic, Some(&line)));
            }
        }
    }

    if subject.text.is_some() {
        for (trigger, id) in uses(pack) {
            let culprit = Culprit::of(trigger, id);
            if let Some(rule) = culprit.rule.filter(|rule| acting.contains(rule))
                && let Some(opening) = opening::find(pack.pattern(id).text())
                && blamed.insert(culprit)
            {
                let message = format!("`{rule}` acts unasked, and this pattern {opening}");
                warnings.push(culprit.warn(
                    subject,
                    "forgeable",
                    Diagnostic::new(message, FIX),
                    None,
                ));
            }
        }
    } else {
        for rule in acting.into_iter().filter(|&rule| !proposing.contains(rule)) {
            let message = format!("no test makes `{rule}` propose, so forgeries were not tried");
            let diagnostic = Diagnostic::new(message, "add an inline test in which it does");
            let culprit = Culprit { rule: Some(rule), pattern: None };
            warnings.push(culprit.warn(subject, "untested-action", diagnostic, None));
        }
    }
    Ok(warnings)
}

struct Forged {
    rule: String,
    kind: String,
    line: String,
}

/// Returns the proposals that would run without approval and that still appear when a stranger
/// writes the test's lines.
fn forge(bench: &mut Bench, test: &Test, genuine: &[Finding]) -> Result<Vec<Forged>, Diagnostic> {
    let mut forged = Vec::new();
    if unasked(genuine).next().is_none() {
        return Ok(forged);
    }
    for disguise in disguises() {
        let mut test = test.clone();
        let mut lines = Vec::new();
        for step in &mut test.steps {
            if let Step::Line(line) = step {
                *line = disguise(line);
                lines.push(line.clone());
            }
        }
        let findings = bench.play(&test).map_err(|error| error.at(test.defined_at))?.findings;
        for (finding, proposal) in unasked(&findings) {
            let is_same = |(_, other): (_, &Proposal)| {
                (&other.kind, &other.arguments) == (&proposal.kind, &proposal.arguments)
            };
            // A finding with no line came from a signal, which no log can forge.
            if let Some(line) = lines.get((finding.line as usize).wrapping_sub(1))
                && unasked(genuine).any(is_same)
            {
                let rule = finding.rule.clone();
                let kind = proposal.kind.clone();
                forged.push(Forged { rule, kind, line: line.clone() });
            }
        }
    }
    Ok(forged)
}

/// Each gives a line as it would be logged if a stranger had written it.
pub(super) fn disguises() -> Vec<Disguise> {
    let mut disguises: Vec<Disguise> = Vec::new();
    for (before, after) in DISGUISES {
        disguises.push(Box::new(move |line| format!("{before}{line}{after}")));
    }
    disguises.push(Box::new(|line| format!("{CHAT}{}", without_channel(line))));
    disguises
}

fn without_channel(line: &str) -> &str {
    line.strip_prefix('[').and_then(|inside| inside.split_once("] ")).map_or(line, |(_, rest)| rest)
}

fn unasked(findings: &[Finding]) -> impl Iterator<Item = (&Finding, &Proposal)> {
    let all = findings
        .iter()
        .flat_map(|finding| finding.proposals.iter().map(move |action| (finding, action)));
    all.filter(|(_, proposal)| !proposal.ask_first && can_be_granted(&proposal.kind))
}

/// A kind that Picket does not know may be a target's own, and safe.
fn can_be_granted(kind: &str) -> bool {
    !KINDS.iter().any(|known| known.name == kind && known.class == Class::Risky)
}

/// The rules with an action that a grant would let run by itself.
fn acting_rules(subject: &PackSource) -> Vec<&str> {
    // A manifest does not say which actions ask first, but a pattern pack's text does.
    let written = subject.text.as_deref().and_then(|text| text.parse::<toml::Table>().ok());
    let asks_first = |rule: usize, action: usize| {
        let action = written.as_ref()?.get("rule")?.get(rule)?.get("action")?.get(action)?;
        action.get("ask_first")?.as_bool()
    };
    let rules = subject.pack.manifest.rules.iter().enumerate().filter(|(position, rule)| {
        let mut kinds = rule.actions.iter().enumerate();
        kinds.any(|(at, kind)| can_be_granted(kind) && asks_first(*position, at) != Some(true))
    });
    rules.map(|(_, rule)| rule.id.as_str()).collect()
}
