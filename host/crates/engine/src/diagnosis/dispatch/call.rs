//! One call to a pack.

use std::collections::HashSet;
use std::time::Duration;

use picket_core::finding::{Finding, Proposal};
use picket_core::lines::{StreamName, Written};
use picket_core::probe::Ask;

use crate::contract::types::{Batch, Event, Hit};
use crate::diagnosis::hits::ORDINARY_LINE_BYTES;
use crate::diagnosis::{PlacedReport, lifecycle, reported};
use crate::packs::ActivePack;
use crate::sandbox::{Asked, Attachments, CallContext, Fault, Handled, PackState};

/// What a pack is to be shown.
pub struct Call {
    /// Empty unless its events are hits.
    pub stream: StreamName,
    pub events: Vec<Event>,
    pub attachments: Attachments,
    pub context: CallContext,
}

/// What came of it.
pub struct Called {
    pub findings: Vec<Finding>,
    pub reports: Vec<PlacedReport>,
    pub asks: Vec<Ask>,
    pub took: Duration,
}

impl Call {
    pub fn without_lines(events: Vec<Event>, context: CallContext) -> Self {
        Self { stream: StreamName::default(), events, attachments: Attachments::default(), context }
    }

    /// A call for each of its events.
    pub fn one_by_one(self) -> impl Iterator<Item = Self> {
        let Self { stream, events, attachments, context } = self;
        events.into_iter().enumerate().map(move |(position, event)| Self {
            stream: stream.clone(),
            events: vec![event],
            attachments: attachments.of_event(position),
            context,
        })
    }

    /// What it leads to can then no longer act unasked.
    pub fn mark_as_late(&mut self) {
        if let Written::Live(time) = self.context.written {
            self.context.written = Written::Stamped(time);
        }
    }

    pub fn first_line(&self) -> Option<u64> {
        Some(hits(&self.events).next()?.line)
    }

    pub fn last_line(&self) -> Option<u64> {
        Some(hits(&self.events).last()?.line)
    }

    /// Roughly what it holds.
    pub fn bytes(&self) -> usize {
        let lines =
            hits(&self.events).flat_map(lines_of).map(|line| size_of::<String>() + line.len());
        let records =
            self.attachments.wrappings.iter().flatten().flat_map(|wrapping| &wrapping.record);
        let layers = records.flat_map(|record| &record.layers).map(|layer| layer.text.len());
        let answers = self.attachments.answers.iter().map(|answer| answer.bytes());
        lines.chain(layers).chain(answers).sum()
    }
}

fn hits(events: &[Event]) -> impl Iterator<Item = &Hit> {
    events.iter().filter_map(|event| if let Event::Hit(hit) = event { Some(hit) } else { None })
}

fn lines_of(hit: &Hit) -> impl Iterator<Item = &String> {
    hit.before.iter().chain([&hit.text]).chain(&hit.after)
}

pub fn has_long_line(batch: &Batch) -> bool {
    hits(&batch.events).flat_map(lines_of).any(|line| line.len() > ORDINARY_LINE_BYTES)
}

pub fn make(
    active: &ActivePack,
    batch: &Batch,
    attachments: &Attachments,
    state: &mut PackState,
) -> Result<Called, Fault> {
    let written = state.written();
    let Handled { findings, said, asked, took } = active.pack.handle(batch, attachments, state)?;
    let finding = |reported| reported::finding(reported, batch, attachments, active, written);
    let reports = said.into_iter().filter_map(|said| lifecycle::report(said, batch, active));
    let ask = |Asked { event, probe, question, tag }| {
        let is_whole = !matches!(&batch.events[event as usize], Event::Hit(hit) if !hit.whole);
        Ask {
            pack: active.pack.name().to_owned(),
            probe,
            question,
            tag,
            is_live: written.is_live() && is_whole,
        }
    };
    Ok(Called {
        findings: findings.into_iter().map(finding).collect(),
        reports: reports.collect(),
        asks: asked.into_iter().map(ask).collect(),
        took,
    })
}

/// Makes a proposal ask first if it may rest on remembered lines that were not live. The host cannot
/// see how a pack used those, so it shows the pack the batch again with empty state. Only what the
/// pack still proposes may run without approval.
pub fn ask_where_unseen_counted(
    findings: &mut [Finding],
    active: &ActivePack,
    batch: &Batch,
    attachments: &Attachments,
    call_context: CallContext,
) -> Result<(), Fault> {
    let proposals = findings.iter_mut().flat_map(|finding| &mut finding.proposals);
    let unasked: Vec<&mut Proposal> = proposals.filter(|proposal| !proposal.ask_first).collect();
    if unasked.is_empty() {
        return Ok(());
    }
    let mut no_memory = PackState::default();
    no_memory.begin(call_context);
    let afresh = make(active, batch, attachments, &mut no_memory).map(|called| called.findings);
    let sure = afresh
        .iter()
        .flatten()
        .flat_map(|finding| &finding.proposals)
        .filter(|proposal| !proposal.ask_first);
    let sure: HashSet<_> = sure.map(|proposal| (&proposal.kind, &proposal.arguments)).collect();
    for proposal in unasked {
        if !sure.contains(&(&proposal.kind, &proposal.arguments)) {
            proposal.ask_first = true;
            proposal.reason += " (Lines that were already in the log counted towards this, or ones that others could have written, so Picket did not see it all happen.)";
        }
    }
    afresh.map(drop)
}
