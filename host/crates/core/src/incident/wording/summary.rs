//! The words of a summary.

use std::cmp::Reverse;

use super::{affected, headline, mended, some_of};
use crate::finding::Severity;
use crate::incident::{Incident, short_hash};
use crate::notice::{Cause, Notice, Topic};
use crate::text::counted;

const MAX_ITEMS: usize = 10;
/// Up to this many errors of one rule are given one by one.
const MAX_SEPARATE_ERRORS: usize = 4;
const NAMED_IN_GROUP: usize = 6;
const MAX_BACKGROUND: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum SummaryOf {
    FirstStart,
    Start,
    /// Or a start that did not finish.
    Stop,
    Maintenance,
}

pub struct SummaryEntry {
    pub incident: Incident,
    pub consequences: Vec<Incident>,
}

/// None if there is nothing to tell.
pub fn summary(
    target: &str,
    period: SummaryOf,
    mut entries: Vec<SummaryEntry>,
) -> Option<(Cause, Notice)> {
    let order = |SummaryEntry { incident, .. }: &SummaryEntry| {
        let worst = incident.worst();
        (
            Reverse(incident.severity),
            worst.fallback,
            worst.rule.clone(),
            Reverse(worst.hints.rank),
            incident.id,
        )
    };
    entries.sort_by_cached_key(order);
    let severity = entries.first()?.incident.severity;
    let is_aside =
        |entry: &mut SummaryEntry| entry.incident.severity < severity.min(Severity::Warning);
    let notes: Vec<SummaryEntry> = entries.extract_if(.., is_aside).collect();
    let lead = &entries[0].incident;

    let is_alike = |left: &SummaryEntry, right: &SummaryEntry| {
        left.incident.severity == right.incident.severity
            && left.incident.worst().rule == right.incident.worst().rule
    };
    let mut items: Vec<String> = entries.chunk_by(is_alike).flat_map(items).collect();
    if items.len() > MAX_ITEMS {
        let left_out = items.drain(MAX_ITEMS - 1..).count();
        items.push(format!("- And {left_out} more."));
    }
    let worst = lead.worst();
    if lead.is_open() && severity >= Severity::Error {
        let explanation =
            worst.cause.iter().chain(&worst.advice).map(String::as_str).collect::<Vec<_>>();
        items[0] = format!("{} {}", items[0], explanation.join(" ")).trim_end().to_owned();
    }
    let background = notes.iter().filter(|note| note.incident.hints().is_background);
    let background =
        background.map(|note| headline(&note.incident).trim_end_matches('.').to_owned());
    // The first item's explanation may have said it already.
    let background: Vec<String> =
        background.filter(|note| !items[0].contains(note)).take(MAX_BACKGROUND).collect();
    items.extend(background.into_iter().map(|note| note + "."));
    let first_start = (period == SummaryOf::FirstStart)
        .then(|| "After later starts, Picket tells you only what is new.".to_owned());
    let details = items
        .into_iter()
        .chain(first_start)
        .chain([format!("More: picket alerts --target {target}")]);

    let found = totals(&entries, if period == SummaryOf::Start { "new " } else { "" });
    let (event, title) = match period {
        SummaryOf::FirstStart | SummaryOf::Start => {
            (Topic::Boot, format!("It has started, with {found}"))
        }
        SummaryOf::Stop => {
            (Topic::Incident, format!("Since it began to stop or start, it has had {found}"))
        }
        SummaryOf::Maintenance => {
            (Topic::Incident, format!("Maintenance is over, and left {found}"))
        }
    };
    let fingerprints: Vec<String> =
        entries.iter().map(|entry| entry.incident.fingerprint()).collect();
    let cause = Cause::Incident {
        id: lead.id,
        rule: Some(Cause::SUMMARY.to_owned()),
        others: entries[1..].iter().map(|entry| entry.incident.id).collect(),
        likeness: Some(short_hash(&format!("{title} {fingerprints:?}"))),
        is_repeat: false,
    };
    let notice = Notice {
        event,
        severity,
        target: target.to_owned(),
        title,
        details: details.collect(),
        lines: Vec::new(),
        owner: None,
    };
    Some((cause, notice))
}

/// For the entries of one rule and severity.
fn items(alike: &[SummaryEntry]) -> Vec<String> {
    let first = &alike[0].incident;
    let most = if first.severity >= Severity::Error || first.worst().fallback {
        MAX_SEPARATE_ERRORS
    } else {
        1
    };
    if alike.len() <= most {
        return alike.iter().map(item).collect();
    }
    let rest = &alike[1..];
    let names = rest.iter().filter_map(|entry| entry.incident.scale.resources.first());
    let mut names: Vec<&str> = names.map(String::as_str).collect();
    names.dedup();
    let place = if names.is_empty() {
        String::new()
    } else {
        format!(", in {}", some_of(&names, NAMED_IN_GROUP, ", "))
    };
    vec![format!("{} And {} more like it{place}.", item(&alike[0]), rest.len())]
}

fn item(SummaryEntry { incident, consequences }: &SummaryEntry) -> String {
    let headline = format!("- {}.", headline(incident).trim_end_matches('.'));
    let more = mended(incident).into_iter().chain(affected(incident, consequences));
    more.fold(headline, |text, more| format!("{text} {}", more.replace('\n', " ")))
}

/// "1 error and 3 warnings".
fn totals(entries: &[SummaryEntry], adjective: &str) -> String {
    let parts = [
        (Severity::Error..=Severity::Critical, "error"),
        (Severity::Warning..=Severity::Warning, "warning"),
        (Severity::Info..=Severity::Info, "note"),
    ];
    let parts = parts.into_iter().filter_map(|(severities, noun)| {
        let count =
            entries.iter().filter(|entry| severities.contains(&entry.incident.severity)).count();
        (count > 0).then(|| counted(count as u64, &format!("{adjective}{noun}")))
    });
    parts.collect::<Vec<_>>().join(" and ")
}
