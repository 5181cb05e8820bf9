//! Takes in what a follower has read.

use std::sync::Arc;
use std::time::Instant;

use picket_config::SourceId;
use picket_core::lines::{self, Arrival, StreamName};
use picket_core::records::Format;
use picket_core::text::printable;
use picket_engine::diagnosis::{SiftedBlock, Stream};
use picket_engine::packs::PackSet;
use picket_platform::clock;
use picket_sources::{SourceState, Update};
use picket_store::{Outage, Part};

use super::{Pipeline, Signal};

/// An update whose lines were sifted on the follower's task.
pub struct SiftedUpdate {
    /// Its block and its members have been taken out.
    pub(super) update: Update,
    pub(super) lines: SiftedBlock,
    /// By name.
    pub(super) members: Vec<(String, SiftedUpdate)>,
}

impl SiftedUpdate {
    pub fn new(mut update: Update, format: Format, packs: &PackSet) -> Self {
        let members = update.members.drain(..);
        let members =
            members.map(|member| (member.name, Self::new(member.update, format, packs))).collect();
        let lines =
            SiftedBlock::new(std::mem::take(&mut update.block), format, packs.matcher.clone());
        Self { update, lines, members }
    }

    pub(super) fn bytes(&self) -> usize {
        self.lines.block.text.len()
            + self.members.iter().map(|(_, member)| member.bytes()).sum::<usize>()
    }
}

impl Pipeline {
    pub(super) fn read(
        &mut self,
        id: Arc<SourceId>,
        SiftedUpdate { update, lines, .. }: SiftedUpdate,
    ) {
        self.report_losses(&id, &update);
        let now = clock::now();
        let block = &lines.block;
        let Some(source) = self.sources.get_mut(&id) else { return };
        if source.report.state != update.state {
            let why = update.state.error().map(|error| format!(": {error}")).unwrap_or_default();
            tracing::info!("{}: {} {}{why}", id.target, update.state.name(), printable(&id.name));
            self.unsaved.is_urgent = true;
        }
        source.failing_since = match update.state {
            SourceState::Failing(_) => source.failing_since.or_else(|| Some(Instant::now())),
            SourceState::Starting => source.failing_since,
            SourceState::Reading | SourceState::Waiting => None,
        };
        let cut_off = matches!(update.state, SourceState::Failing(_) | SourceState::Starting);
        source.report.state = update.state;
        source.report.note = update.note;
        source.report.lines += lines::count(&block.text);
        source.has_more = update.behind && !block.text.is_empty();
        // A pattern's own checkpoint is large, and seldom changes.
        let has_moved = source.checkpoint != update.checkpoint || !block.text.is_empty();
        source.checkpoint = update.checkpoint;
        let name = StreamName::file(&id.name);
        let arrival = Arrival {
            written: update.written,
            behind: update.behind,
            cut_off,
            remote: source.remote,
            numbering: update.numbering,
            format: source.format,
        };
        let stream = self.stream(&id.name);
        let lines_before = stream.map_or(0, Stream::lines_read);
        self.shared.live.add_lines(&id.target, &name, lines_before, &block.text, now);
        let has_changed = |stream: &Stream| {
            (stream.is_behind(), stream.is_cut_off()) != (arrival.behind, cut_off)
        };
        if !block.text.is_empty() || stream.is_some_and(has_changed) {
            self.intake.changes.lines.add_block(
                &id.target,
                &name,
                block,
                arrival,
                self.retention,
                now,
            );
        }
        for event in self.intake.events_in(&id.target, &block.text, arrival, now) {
            self.context.executor.tell(event);
        }
        self.intake.read(&id.target, &name, lines, arrival, now);
        if !cut_off && !self.outages.is_empty() {
            self.end_outage(Outage {
                target: id.target.clone(),
                part: Part::Source(id.name.clone()),
            });
        }
        if has_moved {
            self.unsaved.moved.insert(id);
        }
    }

    /// These are committed with the update's checkpoint, so each gap is told exactly once.
    fn report_losses(&mut self, id: &SourceId, update: &Update) {
        let source = ("source", id.name.clone());
        for why in &update.gaps {
            tracing::warn!("{}: a gap in {}: {}", id.target, printable(&id.name), printable(why));
            self.signal(Signal::new("source-gap", [source.clone(), ("why", why.clone())]));
            if let Some(diagnoser) = self.diagnoser_mut() {
                diagnoser.note_gap();
            }
        }
        if update.is_not_utf8 {
            self.signal(Signal::new("source-not-utf8", [source]));
        }
    }
}
