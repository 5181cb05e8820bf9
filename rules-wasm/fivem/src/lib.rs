//! The built-in pack for FiveM and RedM servers: FXServer, txAdmin and the database resources.
//!
//! Triggers are little more than literals. A hit is split into prefix and message by [`line`],
//! and rules read the message from its start, because players can write further along a line.

mod amendments;
mod claims;
mod crowd;
mod digest;
pub mod formats;
mod inline_tests;
mod kept;
mod line;
mod registry;
mod remedy;
mod rules;
mod settings;
mod sighting;
mod text;

use line::{Line, names};
use picket_rule_sdk::probe::Answer;
use picket_rule_sdk::{Context, Hit, Instant, Manifest, Pack, Problem, Signal, WakeUp};
use registry::{Reader, Registry};
use sighting::Sighting;

/// The pack.
pub struct FiveM {
    /// One for each trigger, in the manifest's order.
    readers: Vec<Reader>,
}

impl Pack for FiveM {
    fn describe(_source: Option<&str>) -> Result<(Self, Manifest), Problem> {
        let mut manifest = Manifest::new("fivem", env!("CARGO_PKG_VERSION"));
        manifest.description =
            "FiveM and RedM servers: FXServer, txAdmin, oxmysql, mysql-async and ghmattimysql"
                .to_owned();
        manifest.tests = inline_tests::all();
        settings::declare(&mut manifest);
        let mut registry = Registry { manifest, readers: Vec::new() };
        rules::declare(&mut registry);
        names::declare(&mut registry);
        Ok((FiveM { readers: registry.readers }, registry.manifest))
    }

    fn on_hit(&self, hit: &Hit, context: &mut Context) {
        let Some(reader) = self.readers.get(hit.trigger as usize) else { return };
        let mut line = Line::parse(&hit.text);
        line.is_doubted = names::may_be_in_a_name(&line, hit, context);
        let sighting = Sighting { hit, line, context };
        rules::note_any_hit(&sighting);
        if !reader.sees_all && (rules::is_others_words(&sighting) || claims::is_claimed(&sighting))
        {
            return;
        }
        if let Some(finding) = (reader.read)(&sighting) {
            claims::claim(&sighting, finding.covers.after);
            context.report(rules::investigate(finding, hit, context));
        }
    }

    fn on_signal(&self, signal: &Signal, context: &mut Context) {
        for finding in rules::on_signal(signal, context) {
            context.report(rules::folder::mention(finding));
        }
    }

    fn on_answer(&self, answer: &Answer, time: Instant, context: &mut Context) {
        rules::on_answer(answer, time, context);
    }

    fn on_wake_up(&self, wake_up: &WakeUp, context: &mut Context) {
        if let Some(finding) = rules::on_wake_up(wake_up, context) {
            context.report(rules::folder::mention(finding));
        }
    }
}

picket_rule_sdk::export_pack!(FiveM);
