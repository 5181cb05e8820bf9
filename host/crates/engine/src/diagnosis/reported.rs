//! Turns what a pack reported into a finding: bounded in size, and tied to real lines.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use picket_core::finding::{Evidence, Finding, Proof, Proposal, Severity};
use picket_core::lines::{Numbering, Written};
use picket_core::records::Format;
use picket_core::text::clipped;
use picket_core::time::{MINUTE, Millis};

use super::lifecycle;
use crate::contract::types as wit;
use crate::contract::types::{Batch, Event, Hit, Pairs};
use crate::packs::{ActivePack, Pack};
use crate::sandbox::{Attachments, LINE_BYTES, OtherForm, Wrapping};

const NAME_BYTES: usize = 100;
const PROSE_BYTES: usize = 8000;
const MAX_PAIRS: usize = 32;
const MAX_QUOTES: usize = 16;
const MAX_PROPOSALS: usize = 8;
const MAX_PROOF_WAIT: Millis = 10 * MINUTE;

/// `reported` has passed the pack's checks, so what it refers to exists.
pub(super) fn finding(
    reported: wit::Finding,
    batch: &Batch,
    attachments: &Attachments,
    active: &ActivePack,
    written: Written,
) -> Finding {
    let pack = &active.pack;
    let rule = pack.rule(&reported.rule).expect("checked");
    let (time, hit) = match &batch.events[reported.event as usize] {
        Event::Hit(hit) => (hit.time, Some(hit)),
        Event::Signal(signal) => (signal.time, None),
        Event::WakeUp(wake_up) => (wake_up.time, None),
    };
    let quotes = reported.quotes.into_iter().take(MAX_QUOTES);
    let mut evidence: Vec<Evidence> = quotes.map(quoted).collect();
    let (source, line) = match (hit, evidence.first()) {
        (Some(hit), _) => (batch.source.clone(), hit.line),
        (None, Some(quote)) => (quote.source.clone().unwrap_or_default(), quote.line),
        (None, None) => (String::new(), 0),
    };
    let mut covers = (line, line);
    let wrapping = attachments.wrapping(reported.event);
    if let Some(hit) = hit {
        let covered = reach(hit, reported.covers);
        let shown = reach(hit, reported.shows);
        covers = (number(hit, wrapping, *covered.start()), number(hit, wrapping, *covered.end()));
        let either = *covered.start().min(shown.start())..=*covered.end().max(shown.end());
        evidence.extend(evidence_around(hit, wrapping, either));
    }
    let whole = hit.is_none_or(|hit| hit.whole) && wrapping.is_none_or(|wrapping| wrapping.is_sure);
    let guess = wrapping.and_then(|wrapping| wrapping.guess);
    let proposals = reported.proposals.into_iter().take(MAX_PROPOSALS);
    Finding {
        pack: pack.name().to_owned(),
        rule: reported.rule,
        title: clipped(&rule.title, LINE_BYTES),
        fallback: rule.fallback,
        severity: Severity::ALL[reported.severity as usize],
        summary: clipped(reported.summary, LINE_BYTES),
        cause: reported.cause.map(|cause| clipped(cause, PROSE_BYTES)),
        advice: reported.advice.map(|advice| clipped(advice, PROSE_BYTES)),
        fields: bounded(reported.fields),
        key: clipped(reported.key, LINE_BYTES),
        time,
        source,
        stream: batch.stream.clone(),
        line,
        covers,
        evidence,
        // An untrusted pack may not cancel a retry.
        worth_retrying: reported.worth_retrying.filter(|&worth| worth || active.trusted),
        proposals: proposals
            .filter_map(|proposed| proposal(proposed, pack, whole, guess))
            .collect(),
        hints: lifecycle::hints(&reported.metadata, active),
        metadata: bounded(reported.metadata),
        already_told: false,
        stands_for: BTreeSet::new(),
        written: match written {
            Written::Live(_) => Written::Live(time),
            Written::Stamped(_) => Written::Stamped(time),
            Written::Unknown => Written::Unknown,
        },
    }
}

/// The positions of a span's lines among all that the pack was shown, to which it is trimmed.
fn reach(hit: &Hit, span: wit::Span) -> RangeInclusive<usize> {
    let own = hit.before.len();
    own.saturating_sub(span.before as usize)..=own + hit.after.len().min(span.after as usize)
}

/// The running number of the line at such a position.
fn number(hit: &Hit, wrapping: Option<&Wrapping>, position: usize) -> u64 {
    match wrapping {
        Some(wrapping) => wrapping.lines[position].number,
        None => hit.line + position as u64 - hit.before.len() as u64,
    }
}

fn bounded(pairs: Pairs) -> BTreeMap<String, String> {
    let clip = |(name, value)| (clipped(name, NAME_BYTES), clipped(value, LINE_BYTES));
    // Reversed, so that the first of two equal names wins, as in the SDK.
    pairs.into_iter().take(MAX_PAIRS).rev().map(clip).collect()
}

fn quoted(quote: wit::Quote) -> Evidence {
    let source = Some(clipped(quote.source, LINE_BYTES));
    let text = clipped(quote.text, LINE_BYTES);
    Evidence { line: quote.line, numbering: Numbering::Running, text, source }
}

fn evidence_around<'a>(
    hit: &'a Hit,
    wrapping: Option<&'a Wrapping>,
    positions: RangeInclusive<usize>,
) -> impl Iterator<Item = Evidence> {
    let texts = hit.before.iter().chain([&hit.text]).chain(&hit.after).enumerate();
    texts.filter(move |(position, _)| positions.contains(position)).map(move |(position, text)| {
        let text = match wrapping.map(|wrapping| &wrapping.lines[position].other) {
            Some(OtherForm::Headed(headed) | OtherForm::Evidence(headed)) => headed,
            _ => text,
        };
        Evidence {
            line: number(hit, wrapping, position),
            numbering: Numbering::Running,
            text: clipped(text, LINE_BYTES),
            source: None,
        }
    })
}

/// None if an argument is too long, since a shortened one would mean something else.
fn proposal(
    proposed: wit::Proposal,
    pack: &Pack,
    from_whole_line: bool,
    guess: Option<Format>,
) -> Option<Proposal> {
    let fits =
        |(name, value): &(String, String)| name.len() <= NAME_BYTES && value.len() <= LINE_BYTES;
    if proposed.arguments.len() > MAX_PAIRS || !proposed.arguments.iter().all(fits) {
        pack.record_shed(1);
        return None;
    }
    let mut reason = clipped(proposed.reason, LINE_BYTES);
    if let Some(format) = guess {
        reason += &format!(
            " (Picket only guessed this line's format, so it cannot act unasked. If the guess is right, add format = \"{format}\" to its [[target.log]].)"
        );
    }
    Some(Proposal {
        kind: proposed.kind,
        arguments: bounded(proposed.arguments),
        reason,
        ask_first: proposed.ask_first || !from_whole_line,
        proof: proposed.proof.map(|proof| Proof {
            regex: pack.pattern(proof.pattern).text().to_owned(),
            captures: bounded(proof.captures),
            within: proof.within.min(MAX_PROOF_WAIT),
        }),
        pack_file: pack.origin.file(),
        pack_digest: pack.digest.clone(),
    })
}
