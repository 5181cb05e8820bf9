//! Adds and removes a pattern's files and a label's containers, as their log's checkpoint says.

use std::sync::Arc;

use picket_config::SourceId;
use picket_core::lines::{self, StreamName};
use picket_engine::diagnosis::Stream;
use picket_platform::clock;
use picket_sources::Checkpoint;

use super::{Pipeline, SiftedUpdate, Source};

impl Pipeline {
    /// No commit comes in between, so a line is never saved without its log's record of the member.
    pub(super) fn read_with_members(&mut self, id: Arc<SourceId>, mut update: SiftedUpdate) {
        for (name, update) in std::mem::take(&mut update.members) {
            let member = SourceId { target: id.target.clone(), name };
            let Some(log) = self.sources.get_mut(&id) else { return };
            log.report.lines += lines::count(&update.lines.block.text);
            let mut joined = Source { remote: log.remote, format: log.format, ..Source::new(None) };
            joined.report.member_of = Some(id.name.clone());
            if let Some(known) = self.sources.get_mut(&member) {
                known.report.member_of = joined.report.member_of;
            } else {
                self.add_source(member.clone(), joined, Stream::default());
                self.journal_sources(false);
            }
            self.read(Arc::new(member), update);
        }
        let staying =
            update.update.checkpoint.as_ref().map(Checkpoint::members).unwrap_or_default();
        let has_left = |(member, source): &(&SourceId, &Source)| {
            source.report.member_of.as_ref() == Some(&id.name) && !staying.contains(&member.name)
        };
        let left: Vec<_> =
            self.sources.iter().filter(has_left).map(|(member, _)| member.clone()).collect();
        if !left.is_empty() {
            for member in left {
                self.remove_member(member);
            }
            self.journal_sources(false);
            self.end_outages_of_what_has_left();
        }
        self.read(id, update);
    }

    fn remove_member(&mut self, member: SourceId) {
        let name = StreamName::file(&member.name);
        self.intake.flush(&member.target, &name, clock::now());
        if let Some(diagnoser) = self.diagnoser_mut() {
            diagnoser.remove(&name);
        }
        self.sources.remove(&member);
        self.unsaved.moved.remove(&member);
        self.intake.changes.forgotten_sources.push(member);
    }
}
