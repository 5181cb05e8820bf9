//! The words of an incident's notices. They are read on a phone, so each says the most useful thing
//! first, in short sentences.

mod summary;

pub(super) use self::summary::{SummaryEntry, SummaryOf, summary};
use super::attention::News;
use super::findings::MAX_AFFECTED;
use super::{Incident, Resolution, short_hash};
use crate::action::State;
use crate::finding::Severity;
use crate::notice::{Cause, Notice, Topic};
use crate::text::{counted, length_in_words};
use crate::time::Millis;

const NAMED_RESOURCES: usize = 20;
const NAMED_CONSEQUENCES: usize = 3;

pub(super) fn alarm(
    incident: &Incident,
    news: News,
    consequences: &[Incident],
    now: Millis,
) -> (Cause, Notice) {
    let worst = incident.worst();
    let lead = match news {
        News::Opened => return_lead(incident),
        // Few channels take `info`, so most people have not heard of it before.
        News::Worse
            if incident.attention.told.is_some_and(|told| told.severity == Severity::Info) =>
        {
            ""
        }
        News::Worse => "Worse: ",
        News::Grown | News::GoesOn => "Still going on: ",
        News::Stuck => "No longer recovering: ",
    };
    let history = match news {
        News::Opened => history(incident),
        News::Stuck => {
            let since = incident.course.flapping.as_ref().map_or(now, |flapping| flapping.changed);
            Some(format!("This time it has lasted {}.", length_in_words(now.saturating_sub(since))))
        }
        _ => None,
    };
    let goes_on = if now < incident.last_seen + incident.pause() { " so far" } else { "" };
    let reminders =
        (news == News::GoesOn).then(|| format!("To stop reminders: picket ack {}", incident.id));
    let details = [
        scale(incident).map(|scale| format!("{scale}{goes_on}.")),
        history,
        worst.cause.clone(),
        affected(incident, consequences),
        failed_fix(incident),
        worst.advice.clone(),
        reminders,
        Some(pointer(incident)),
    ];
    let notice = notice(incident, format!("{lead}{}", headline(incident)), details);
    // Two targets' failures are one piece of news only if the same advice fits both.
    let account = [&worst.cause, &worst.advice].map(|text| text.as_deref().unwrap_or_default());
    let account = account.concat().replace(|c: char| c.is_ascii_digit(), "");
    let mut cause = cause(incident, consequences, &format!("{news:?} {lead} {account}"));
    if let Cause::Incident { is_repeat, .. } = &mut cause {
        *is_repeat = matches!(news, News::Grown | News::GoesOn);
    }
    (cause, notice)
}

/// For an incident that was over before anyone had been told of it.
pub(super) fn came_and_went(incident: &Incident, consequences: &[Incident]) -> (Cause, Notice) {
    let worst = incident.worst();
    let mended = mended(incident);
    let lead = return_lead(incident);
    let outcome = if mended.is_some() { "Picket has mended it" } else { "It is already over" };
    let title = format!("{lead}{}. {outcome}", headline(incident).trim_end_matches('.'));
    let details = match mended {
        Some(mended) => vec![Some(format!("{mended} Nothing needs doing.")), history(incident)],
        None => vec![
            lasted(incident, consequences),
            history(incident),
            worst.cause.clone(),
            worst.advice.clone(),
        ],
    };
    let rest = [affected(incident, consequences), Some(pointer(incident))];
    let notice = notice(incident, title, details.into_iter().chain(rest));
    (cause(incident, consequences, outcome), notice)
}

pub(super) fn all_clear(
    incident: &Incident,
    consequences: &[Incident],
    now: Millis,
) -> (Cause, Notice) {
    let headline = headline(incident);
    let is_quiet = incident.disposition.resolution == Some(Resolution::Quiet);
    let (title, what) = match &incident.course.all_clear {
        Some(title) if !is_quiet => (title.clone(), Some(format!("The trouble was: {headline}"))),
        _ if is_quiet => {
            let length = length_in_words(now.saturating_sub(incident.last_seen));
            let caution = "Picket has not seen it recover. It has only gone quiet.";
            (format!("Not seen for {length}: {headline}"), Some(caution.to_owned()))
        }
        _ => (format!("Resolved: {headline}"), None),
    };
    let details = [
        lasted(incident, consequences),
        mended(incident),
        what,
        resources(incident, consequences),
        Some(pointer(incident)),
    ];
    let notice = Notice {
        event: Topic::Recovery,
        severity: Severity::Info,
        lines: Vec::new(),
        ..notice(incident, title, details)
    };
    (cause(incident, consequences, "over"), notice)
}

/// It takes the place of the alarm, so it keeps the cause, and asks for nothing.
pub(super) fn in_hindsight(incident: &Incident, consequences: &[Incident]) -> Notice {
    let headline = headline(incident);
    let (title, what) = match &incident.course.all_clear {
        Some(title) => (title.clone(), Some(format!("The trouble was: {headline}"))),
        None => (format!("Resolved: {headline}"), None),
    };
    let details = [
        what,
        scale(incident).map(|scale| format!("{scale}.")),
        incident.worst().cause.clone(),
        affected(incident, consequences),
        mended(incident),
        Some(pointer(incident)),
    ];
    Notice { event: Topic::Recovery, lines: Vec::new(), ..notice(incident, title, details) }
}

fn notice(
    incident: &Incident,
    title: String,
    details: impl IntoIterator<Item = Option<String>>,
) -> Notice {
    Notice {
        event: Topic::Incident,
        severity: incident.severity,
        target: incident.target.clone(),
        title,
        details: details.into_iter().flatten().collect(),
        lines: incident.worst().evidence.iter().map(|evidence| evidence.text.clone()).collect(),
        owner: None,
    }
}

fn cause(incident: &Incident, consequences: &[Incident], news: &str) -> Cause {
    Cause::Incident {
        id: incident.id,
        rule: rule_name(incident),
        others: consequences.iter().map(|consequence| consequence.id).collect(),
        likeness: Some(format!(
            "{} {}",
            incident.fingerprint(),
            short_hash(&format!("{} {news}", incident.severity))
        )),
        is_repeat: false,
    }
}

fn headline(incident: &Incident) -> String {
    match plural(incident) {
        Some(plural) => plural
            .replace("{count}", &at_least(incident.scale.players.len()))
            .replace("{length}", &length_in_words(span(incident).max(1000))),
        None => incident.worst().summary.clone(),
    }
}

fn plural(incident: &Incident) -> Option<&String> {
    incident.hints().plural.as_ref().filter(|_| incident.scale.players.len() > 1)
}

fn span(incident: &Incident) -> Millis {
    incident.last_seen.saturating_sub(incident.first_seen)
}

/// None if it happened once, or if the headline says it all.
fn scale(incident: &Incident) -> Option<String> {
    let players = incident.scale.players.len();
    if incident.count < 2 || (plural(incident).is_some() && players as u64 == incident.count) {
        return None;
    }
    let to_whom =
        if players > 1 { format!(" to {} players", at_least(players)) } else { String::new() };
    Some(format!(
        "It happened {}{to_whom} in {}",
        counted(incident.count, "time"),
        length_in_words(span(incident))
    ))
}

/// None for a single finding that merely went quiet.
fn lasted(incident: &Incident, consequences: &[Incident]) -> Option<String> {
    if incident.disposition.resolution == Some(Resolution::Quiet) {
        return scale(incident).map(|scale| format!("{scale}."));
    }
    // Another account of the same failure may have come first.
    let is_peer = |other: &&Incident| other.hints().about == incident.hints().about;
    let starts = consequences.iter().filter(is_peer).map(|peer| peer.first_seen);
    let began = starts.fold(incident.first_seen, Millis::min);
    let length = length_in_words(incident.over_at().saturating_sub(began));
    if incident.course.flapping.is_none() {
        return Some(format!("It lasted {length}."));
    }
    let earlier = incident.course.previous.map_or(0, |previous| previous.quick_returns);
    let times = counted(incident.count + u64::from(earlier), "time");
    Some(format!(
        "It came and went for {length}, and has stayed well since. It happened {times} in all."
    ))
}

fn return_lead(incident: &Incident) -> &'static str {
    match (&incident.course.flapping, incident.course.previous) {
        (Some(_), _) => "Keeps coming back: ",
        (None, Some(_)) => "Again: ",
        (None, None) => "",
    }
}

fn history(incident: &Incident) -> Option<String> {
    let previous = incident.course.previous?;
    Some(if incident.course.flapping.is_some() {
        let times = counted(u64::from(previous.quick_returns) + 1, "time");
        format!(
            "That is {times} in a row. Picket will say no more until it stays well, stays down or goes on for an hour."
        )
    } else {
        let gap = length_in_words(incident.first_seen.saturating_sub(previous.ended));
        format!("It last happened {gap} ago.")
    })
}

/// The resources that it has hit, and the consequences that this list does not cover.
fn affected(incident: &Incident, consequences: &[Incident]) -> Option<String> {
    let resources = resources(incident, consequences);
    let is_listed = |other: &&Incident| resources.is_some() && !other.scale.resources.is_empty();
    let others: Vec<&str> = consequences
        .iter()
        .filter(|other| !is_listed(other))
        .map(|other| other.worst().summary.as_str())
        .collect();
    let others = (!others.is_empty()).then(|| {
        format!("Part of the same trouble: {}.", some_of(&others, NAMED_CONSEQUENCES, "; "))
    });
    resources.into_iter().chain(others).reduce(|first, second| format!("{first}\n{second}"))
}

fn resources(incident: &Incident, consequences: &[Incident]) -> Option<String> {
    let mut scale = incident.scale.clone();
    for consequence in consequences {
        scale.extend(&consequence.scale);
    }
    let names: Vec<&str> = scale.resources.iter().map(String::as_str).collect();
    (names.len() > 1).then(|| {
        format!(
            "It hit {} resources: {}.",
            at_least(names.len()),
            some_of(&names, NAMED_RESOURCES, ", ")
        )
    })
}

fn mended(incident: &Incident) -> Option<String> {
    let is_mended = matches!(incident.disposition.resolution, Some(Resolution::Action { .. }));
    let fix = incident.course.fix.as_ref().filter(|_| is_mended)?;
    Some(format!("Picket ran `{}`, and saw that it worked.", fix.command))
}

fn failed_fix(incident: &Incident) -> Option<String> {
    let fix = incident.course.fix.as_ref()?;
    let outcome = match fix.state {
        State::Failed => "but that failed",
        State::Unverified | State::Unknown => "but could not tell whether that worked",
        _ => return None,
    };
    Some(format!("Picket tried `{}`, {outcome}.", fix.command))
}

fn pointer(incident: &Incident) -> String {
    let rule = rule_name(incident).unwrap_or_else(|| "unexplained".to_owned());
    format!("More: picket alerts {} ({rule})", incident.id)
}

/// None if no rule explains the incident.
fn rule_name(incident: &Incident) -> Option<String> {
    let finding = incident.worst();
    (!finding.fallback).then(|| format!("{}/{}", finding.pack, finding.rule))
}

fn at_least(count: usize) -> String {
    if count < MAX_AFFECTED { count.to_string() } else { format!("{count} or more") }
}

fn some_of(texts: &[&str], most: usize, separator: &str) -> String {
    let (named, rest) = texts.split_at(most.min(texts.len()));
    let rest = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
    named.join(separator) + &rest
}
