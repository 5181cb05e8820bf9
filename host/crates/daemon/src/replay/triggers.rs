//! Says what became of each pattern that matched.

use picket_api::wire::Fate;
use picket_config::Target;
use picket_core::finding::Finding;
use picket_core::records::{Line, Record, Records};
use picket_core::report::{Mended, Report};
use picket_core::text::{counted, length_of_time};
use picket_core::time::Millis;
use picket_engine::contract::records::Selection;
use picket_engine::diagnosis::{HiddenBy, Outcome, Traced};
use picket_engine::packs::{Candidate, Pack, PackSet};
use picket_engine::sandbox::Entry;

pub struct Triggered {
    pub pack: String,
    pub rule: Option<String>,
    pub line: u64,
    pub pattern: String,
    pub fate: Fate,
    pub note: String,
}

/// One for each finding, recovery and phase that a hit gave, or one if it gave none.
pub fn of_hit(traced: &Traced, packs: &PackSet, outcome: &Outcome, now: Millis) -> Vec<Triggered> {
    let pack = &packs.active[traced.pack_index].pack;
    let hit = &traced.hit;
    let trigger = &pack.manifest.triggers[hit.trigger as usize];
    let triggered = |rule, (fate, note)| Triggered {
        pack: pack.name().to_owned(),
        rule,
        line: hit.line,
        pattern: pack.pattern(hit.pattern).text().to_owned(),
        fate,
        note,
    };
    if traced.fired.is_empty() && traced.reports.is_empty() {
        let others = trigger.any_of.iter().filter(|&&id| id != hit.pattern);
        let others: Vec<_> = others.map(|&id| format!("`{}`", pack.pattern(id).text())).collect();
        return vec![triggered(trigger.rule.clone(), without_finding(traced, &others, now))];
    }
    let of_rule = |rule: &String| {
        let is_its_finding = |finding: &Finding| {
            finding.pack == pack.name() && finding.rule == *rule && finding.line == hit.line
        };
        triggered(Some(rule.clone()), of_finding(is_its_finding, outcome))
    };
    let of_said = |report: &Report| {
        let rule = match report {
            Report::Recovered { what: Mended::Incident { rule, .. }, .. } => Some(rule.clone()),
            _ => trigger.rule.clone(),
        };
        triggered(rule, of_report(report))
    };
    traced.fired.iter().map(of_rule).chain(traced.reports.iter().map(of_said)).collect()
}

/// The patterns that matched, but that their packs were never shown.
pub fn unshown<'a>(
    records: &'a Records<'a>,
    packs: &PackSet,
    target: &Target,
    traced: &[Traced],
    now: Millis,
) -> Vec<Triggered> {
    let shown: std::collections::HashSet<_> = traced
        .iter()
        .map(|traced| (traced.hit.line, traced.pack_index, traced.hit.trigger as usize))
        .collect();
    let mut found = Vec::new();
    for index in (0..records.count()).filter(|&index| !records.is_joined(index)) {
        let parts = records.get(index).map_or(1, Record::line_count);
        for line in (0..parts).map(|part| records.line(index, part)) {
            let text = format!("{}\n", line.text);
            let mut search = packs.matcher.search(&text);
            let Some((_, candidates)) = search.next_line() else { continue };
            let by_trigger =
                candidates.chunk_by(|a, b| (a.pack_index, a.trigger) == (b.pack_index, b.trigger));
            let left = by_trigger.filter(|choices| {
                !shown.contains(&(index as u64 + 1, choices[0].pack_index, choices[0].trigger))
            });
            found.extend(left.filter_map(|choices| stopped(choices, line, packs, target, now)));
        }
    }
    found
}

fn stopped(
    choices: &[Candidate],
    line: Line,
    packs: &PackSet,
    target: &Target,
    now: Millis,
) -> Option<Triggered> {
    let active = &packs.active[choices[0].pack_index];
    let pack = &active.pack;
    let trigger = &pack.manifest.triggers[choices[0].trigger];
    let matching = |id: u32| Some(pack.pattern(id)).filter(|pattern| pattern.is_match(line.text));
    let pattern =
        choices.iter().find_map(|candidate| matching(trigger.any_of[candidate.choice]))?;
    let layers = line.record.iter().flat_map(|record| &record.layers);
    let headed = line.headed();
    let outer: Vec<&str> =
        headed.as_deref().into_iter().chain(layers.map(|layer| &*layer.text)).collect();
    let in_envelope = || {
        let mut exclusions = trigger.none_of.iter().map(|&id| pack.pattern(id));
        exclusions.find(|exclusion| outer.iter().any(|text| exclusion.is_match(text)))
    };
    let unselected = pack
        .selection(choices[0].trigger)
        .and_then(|selection| why_unselected(selection, line.record, pack));
    let (fate, note) =
        match trigger.none_of.iter().find_map(|&id| matching(id)).or_else(in_envelope) {
            _ if pack.quarantined_until(&target.name, now).is_some() => {
                (Fate::Unused, "its pack is in quarantine".to_owned())
            }
            _ if active.on_targets.get(&target.name).is_some_and(|own| !own.enabled) => {
                (Fate::Unused, "the config turns its pack off on this target".to_owned())
            }
            _ if !active.serves(&target.name, target.packs.as_deref()) => {
                (Fate::Unused, "the target's `packs` leaves its pack out".to_owned())
            }
            _ if let Some(why) = unselected => (Fate::Excluded, why),
            Some(exclusion) => {
                (Fate::Excluded, format!("the line also matches `{}`", exclusion.text()))
            }
            None => (Fate::Fault, "its pack met a limit before it was shown the line".to_owned()),
        };
    let pack = pack.name().to_owned();
    let pattern = pattern.text().to_owned();
    Some(Triggered {
        pack,
        rule: trigger.rule.clone(),
        line: line.index as u64 + 1,
        pattern,
        fate,
        note,
    })
}

fn why_unselected(selection: &Selection, record: Option<&Record>, pack: &Pack) -> Option<String> {
    let level = record.and_then(|record| record.level);
    if !(selection.levels.is_empty() || selection.levels.contains(&level.into())) {
        return Some(match level {
            Some(level) => format!("the record's level is {}", level.name()),
            None => "the line has no level".to_owned(),
        });
    }
    let fields = record.map(Record::fields).unwrap_or_default();
    let (name, pattern) = selection.fields.iter().find(|(name, pattern)| {
        let field = fields.iter().find(|field| field.name == *name);
        !pack.pattern(*pattern).is_match(field.map_or("", |field| &field.value))
    })?;
    Some(format!("the record's `{name}` does not match `{}`", pack.pattern(*pattern).text()))
}

fn of_finding(is_its_finding: impl Fn(&Finding) -> bool, outcome: &Outcome) -> (Fate, String) {
    if outcome.findings.iter().any(&is_its_finding) {
        return (Fate::Hit, "it gave a finding".to_owned());
    }
    match outcome
        .hidden
        .iter()
        .find(|hidden| is_its_finding(&hidden.finding))
        .map(|hidden| &hidden.by)
    {
        Some(Some(HiddenBy { pack, rule, line })) => {
            (Fate::Hidden, format!("{pack}/{rule} explains this, from line {line}"))
        }
        Some(None) => (Fate::Disabled, "the config has it in `disabled_rules`".to_owned()),
        None => (Fate::Hit, "it gave a finding, in shadow".to_owned()),
    }
}

fn of_report(report: &Report) -> (Fate, String) {
    match report {
        Report::Recovered { what, summary } => {
            let which = match what {
                Mended::Incident { key, .. } if key.is_empty() => "of this rule".to_owned(),
                Mended::Incident { key, .. } => format!("of this rule with the key `{key}`"),
                // An untrusted pack's subject comes after its name and a control character.
                Mended::Subject(subject) => {
                    format!(
                        "about `{}`",
                        subject.rsplit(char::is_control).next().unwrap_or(subject)
                    )
                }
            };
            let title = summary.as_ref().map(|title| format!(", and says \"{title}\""));
            let title = title.unwrap_or_default();
            (Fate::Cleared, format!("it ends any open incident {which}{title}"))
        }
        Report::Phase { phase, note } => {
            let note = if note.is_empty() { String::new() } else { format!(" ({note})") };
            (Fate::Hit, format!("it says that the target is {}{note}", phase.name()))
        }
        Report::Progress => (Fate::Hit, "it says that a start has got further".to_owned()),
    }
}

fn without_finding(traced: &Traced, other_patterns: &[String], now: Millis) -> (Fate, String) {
    let from_now = |time: fn(&Entry) -> Option<Millis>| {
        let soonest = traced.remembered.iter().filter_map(time).min()?;
        Some(length_of_time(soonest.saturating_sub(now)))
    };
    let also = match other_patterns {
        [] => String::new(),
        _ => format!("; it also looks for {}", other_patterns.join(", ")),
    };
    let lasting = from_now(|entry| entry.expires);
    if let Some(fault) = &traced.fault {
        (Fate::Fault, format!("the pack {fault}"))
    } else if let Some(wait) = from_now(|entry| entry.wake) {
        (Fate::Waiting, format!("the rule decides in {wait}{also}"))
    } else if let Some(needed) = traced.repeats_needed {
        let within = lasting.map(|length| format!(" within {length}")).unwrap_or_default();
        (Fate::Counted, format!("it takes {}{within}", counted(needed.into(), "more such line")))
    } else if traced.remembered.iter().any(|entry| entry.value.is_some()) {
        let lasting = lasting.map(|length| format!(" for {length}")).unwrap_or_default();
        (Fate::Counted, format!("the rule remembers it{lasting}{also}"))
    } else if !traced.remembered.is_empty() {
        (Fate::Cleared, "it ends what the rule was waiting for".to_owned())
    } else if let Some(format) = traced.guess() {
        let note = format!(
            "the pack saw it, but a line whose format is only guessed ends no incident and sets no \
             phase; if the guess is right, add format = \"{format}\" to its log{also}"
        );
        (Fate::Ignored, note)
    } else {
        (
            Fate::Ignored,
            format!("the pack saw it, and neither reported nor remembered anything{also}"),
        )
    }
}
