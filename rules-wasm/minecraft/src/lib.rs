//! The built-in pack for Minecraft servers and proxies, with their plugins and mods.
//!
//! A server logs *entries*: a header with a level, a message, and perhaps more lines, such as a stack
//! trace. Every warning and error is a hit, and is compared with the [formats](format) that the pack
//! knows. A format is read from the start of the message to its end, and at the level at which the
//! server writes it, because players write into the same log.
//!
//! It is in Rust because a pattern pack cannot report a phase, give several findings for one entry,
//! or tell a plugin's frames from the server's.

mod entry;
mod format;
mod inline_tests;
mod java;
mod line;
mod phase;
mod progress;
mod rules;
mod template;
mod text;
mod triggers;
mod wording;

use entry::Entry;
use format::Format;
use line::LineParser;
use picket_rule_sdk::probe::Answer;
use picket_rule_sdk::{Context, Finding, Hit, Instant, Manifest, Pack, Problem, Severity};
use triggers::Triggers;

/// The pack.
pub struct Minecraft {
    parser: LineParser,
    triggers: Triggers,
    /// The first that gives a finding is used.
    formats: Vec<Format>,
}

impl Minecraft {
    fn read(&self, entry: &Entry) -> Vec<Finding> {
        if entry.hit.trigger == self.triggers.continuation {
            return rules::notices::rest_of_entry(entry);
        }
        for format in &self.formats {
            let Some(gaps) = format.matches(entry) else { continue };
            // Another hit on this line has the context that the format needs.
            if self.triggers.of(format) != entry.hit.trigger {
                return Vec::new();
            }
            let findings = format.read(entry, &gaps);
            if !findings.is_empty() {
                return findings;
            }
        }
        if entry.hit.trigger == self.triggers.entry {
            return rules::exceptions::read(entry);
        }
        Vec::new()
    }
}

impl Pack for Minecraft {
    fn describe(_source: Option<&str>) -> Result<(Self, Manifest), Problem> {
        let mut manifest = Manifest::new("minecraft", env!("CARGO_PKG_VERSION"));
        manifest.description =
            "Minecraft servers: Vanilla, Paper, Spigot, Fabric, Forge, NeoForge, Bedrock, PocketMine and proxies"
                .to_owned();
        manifest.tests = inline_tests::all();
        rules::declare(&mut manifest);
        let formats = rules::formats();
        let parser = LineParser::declare(&mut manifest);
        let triggers = Triggers::declare(&mut manifest, &formats);
        Ok((Self { parser, triggers, formats }, manifest))
    }

    fn on_hit(&self, hit: &Hit, context: &mut Context) {
        if hit.trigger == self.triggers.progress {
            return progress::on_line(hit, context, self.parser);
        }
        if entry::is_explained(hit, context) {
            return;
        }
        let entry = Entry::new(hit, context, self.parser);
        let mut findings = self.read(&entry);
        for finding in &mut findings {
            finding.covers.after = finding.covers.after.max(entry.body.len() as u32);
        }
        if let Some(first) = findings.first() {
            if first.severity > Severity::Info {
                entry.mark_explained(first.covers.after);
            }
            if first.severity == Severity::Critical {
                phase::note_failure(&entry, first);
            }
        }
        for finding in findings {
            report(finding, context);
        }
    }

    fn on_answer(&self, answer: &Answer, _time: Instant, context: &mut Context) {
        if let Some(finding) = rules::crash_report::on_answer(answer) {
            report(finding, context);
        }
    }
}

fn report(mut finding: Finding, context: &mut Context) {
    if finding.severity == Severity::Critical {
        finding = wording::of_later_start(finding, phase::failed_starts());
    }
    context.report(finding);
}

picket_rule_sdk::export_pack!(Minecraft);
