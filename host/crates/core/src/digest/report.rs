//! The words of a digest. It is read on a phone, and fits one message on any service.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use crate::action::{Action, Class, State};
use crate::finding::Severity;
use crate::incident::{Incident, Resolution};
use crate::notice::{Notice, Topic};
use crate::redact::{Level, Redactor};
use crate::text::{clipped, counted, length_in_words, printable};
use crate::time::{DAY, HOUR, Millis};

/// Of all the sections together. With their headings, these stay within a message's limits.
const MAX_ITEMS: usize = 10;
const NAME_BYTES: usize = 80;

pub struct IncidentInPeriod {
    pub incident: Incident,
    /// It began in the period, and no earlier incident has its target, rule and key.
    pub is_new: bool,
    /// Its findings in the period.
    pub count: u64,
}

pub struct Digest {
    period: Range<Millis>,
    critical: BTreeMap<Subject, Trouble>,
    open: Vec<Failure>,
    /// These two have the failures that are neither critical nor among the open ones.
    new: Vec<Failure>,
    returned: Vec<Failure>,
    /// Including those that are critical or still open.
    new_in_all: u64,
    actions: BTreeMap<(Subject, &'static str), u64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Subject {
    target: String,
    name: String,
}

#[derive(Default)]
struct Trouble {
    times: u64,
    /// None if it is a matter of moments, and not a state that lasts.
    length: Option<Millis>,
    has_flapped: bool,
    is_new: bool,
}

struct Failure {
    subject: Subject,
    severity: Severity,
    count: u64,
    remark: String,
}

struct Section {
    heading: &'static str,
    items: Vec<Item>,
}

struct Item {
    subject: Subject,
    remark: String,
}

impl Digest {
    pub fn new(period: Range<Millis>) -> Self {
        Self {
            period,
            critical: BTreeMap::new(),
            open: Vec::new(),
            new: Vec::new(),
            returned: Vec::new(),
            new_in_all: 0,
            actions: BTreeMap::new(),
        }
    }

    pub fn add_incident(&mut self, IncidentInPeriod { incident, is_new, count }: IncidentInPeriod) {
        let severity = incident.severity;
        if severity == Severity::Info
            || incident.caused_by.is_some()
            || incident.disposition.is_muted
            || (!incident.is_open() && incident.over_at() < self.period.start)
        {
            return;
        }
        self.new_in_all += u64::from(is_new);
        if severity == Severity::Critical {
            self.add_critical(&incident, is_new, count);
        }
        let worst = incident.worst();
        let subject = Subject { target: incident.target.clone(), name: worst.summary.clone() };
        // A log's warnings stay open while they recur, as at each start. A probe's is a state.
        let matters =
            severity >= Severity::Error || (worst.hints.until_recovered && worst.line == 0);
        if incident.is_open() && matters {
            let age = length_in_words(self.period.end.saturating_sub(incident.first_seen));
            let remark = format!("{}began {age} ago", if is_new { "new, " } else { "" });
            self.open.push(Failure { subject, severity, count, remark });
        } else if severity < Severity::Critical && (is_new || matters) {
            let failures = if is_new { &mut self.new } else { &mut self.returned };
            failures.push(Failure { subject, severity, count, remark: String::new() });
        }
    }

    fn add_critical(&mut self, incident: &Incident, is_new: bool, count: u64) {
        let worst = incident.worst();
        let name = if worst.title.is_empty() { &worst.summary } else { &worst.title };
        let subject = Subject { target: incident.target.clone(), name: name.clone() };
        let trouble = self.critical.entry(subject).or_default();
        trouble.is_new |= is_new;
        let has_recovered = matches!(
            incident.disposition.resolution,
            Some(Resolution::Recovery { .. } | Resolution::Action { .. })
        );
        if !has_recovered && !worst.hints.until_recovered {
            trouble.times += count.max(1);
            return;
        }
        let start = incident.first_seen.max(self.period.start);
        let end = if incident.is_open() { self.period.end } else { incident.over_at() };
        trouble.times += 1;
        *trouble.length.get_or_insert(0) += end.saturating_sub(start);
        trouble.has_flapped |= incident.course.flapping.is_some();
    }

    pub fn add_action(&mut self, action: &Action) {
        // Only a change that runs unasked counts against the budget.
        let is_read =
            action.class == Some(Class::Safe) && action.spent.is_none() && !action.approved;
        let outcome = match action.state {
            State::Refused | State::Skipped => return,
            State::Done | State::Failed if is_read => return,
            State::Pending => "waits for your approval",
            State::Queued | State::Running | State::Verifying => "under way",
            State::Done => "done",
            State::Verified => "it worked",
            State::Unverified | State::Unknown => "not known to have worked",
            State::Failed => "it failed",
            State::Escalated => "Picket gave up",
            State::DryRun => "not sent, as dry_run is on",
        };
        let target = action.request.target.clone();
        let subject = Subject { target, name: format!("`{}`", action.command) };
        *self.actions.entry((subject, outcome)).or_default() += 1;
    }

    /// `scope` names the targets. An item's own target is given unless that is all of it.
    pub fn notice(self, scope: &str, redactor: &Redactor) -> Notice {
        let title = self.title();
        let sections = self.sections();
        let mut details = Vec::new();
        for (section, shown) in sections.iter().zip(shares(&sections)) {
            let Section { heading, items } = section;
            details.push(if shown < items.len() {
                format!("{heading} ({shown} of {}):", items.len())
            } else {
                format!("{heading}:")
            });
            details.extend(items[..shown].iter().map(|item| item.line(scope, redactor)));
        }
        if !details.is_empty() {
            details.push("More: picket alerts, and picket audit".to_owned());
        }
        Notice {
            event: Topic::Digest,
            severity: Severity::Info,
            target: scope.to_owned(),
            title,
            details,
            lines: Vec::new(),
            owner: None,
        }
    }

    fn title(&self) -> String {
        let length = self.period.end - self.period.start;
        let period = if length.abs_diff(DAY) < 2 * HOUR {
            "day".to_owned()
        } else {
            length_in_words(length)
        };
        let counts = [
            (self.critical.values().map(|trouble| trouble.times).sum(), "critical failure"),
            (self.new_in_all, "new problem"),
            (self.returned.len() as u64, "known problem"),
            (self.actions.values().sum(), "action"),
        ];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        let counts: Vec<String> = counts.map(|(count, noun)| counted(count, noun)).collect();
        let open = match self.open.len() {
            0 => "Nothing serious is open.".to_owned(),
            1 => "1 problem is still open.".to_owned(),
            many => format!("{} are still open.", counted(many as u64, "problem")),
        };
        match counts.split_last() {
            None if self.open.is_empty() => format!("All was well in the last {period}."),
            None => format!("Nothing new in the last {period}. {open}"),
            Some((only, [])) => format!("{only} in the last {period}. {open}"),
            Some((last, others)) => {
                format!("{} and {last} in the last {period}. {open}", others.join(", "))
            }
        }
    }

    fn sections(self) -> Vec<Section> {
        let mut critical: Vec<_> = self.critical.into_iter().collect();
        critical.sort_by_key(|(_, trouble)| Reverse((trouble.length, trouble.times)));
        let critical = critical
            .into_iter()
            .map(|(subject, trouble)| Item { subject, remark: trouble.remark() });
        let actions = self.actions.into_iter().map(|((subject, outcome), count)| {
            let remark =
                if count > 1 { format!("{outcome}, {}", times(count)) } else { outcome.to_owned() };
            Item { subject, remark }
        });
        let sections = [
            Section { heading: "Critical", items: critical.collect() },
            Section { heading: "Still open", items: worst_first(self.open) },
            Section { heading: "New", items: worst_first(self.new) },
            Section { heading: "Came back, and is over", items: worst_first(self.returned) },
            Section { heading: "What Picket did", items: actions.collect() },
        ];
        sections.into_iter().filter(|section| !section.items.is_empty()).collect()
    }
}

impl Trouble {
    fn remark(&self) -> String {
        let new = if self.is_new { "new, " } else { "" };
        let times = times(self.times);
        match self.length.map(length_in_words) {
            None => format!("{new}{times}"),
            Some(length) if self.has_flapped => format!("{new}on and off for {length}"),
            Some(length) if self.times > 1 => format!("{new}{times}, for {length} in all"),
            Some(length) => format!("{new}for {length}"),
        }
    }
}

impl Item {
    fn line(&self, scope: &str, redactor: &Redactor) -> String {
        let Subject { target, name } = &self.subject;
        let name = name.trim_end_matches('.');
        let text = if target == scope { name.to_owned() } else { format!("{target}: {name}") };
        // Text is cut only after it is redacted, since half a secret would not be recognised.
        let text = clipped(printable(&redactor.redact(&text, Level::Outgoing)), NAME_BYTES);
        format!("- {text} ({})", self.remark)
    }
}

fn worst_first(mut failures: Vec<Failure>) -> Vec<Item> {
    failures.sort_by_key(|failure| Reverse((failure.severity, failure.count)));
    let item = |Failure { subject, count, remark, .. }| Item {
        subject,
        remark: if remark.is_empty() { times(count) } else { remark },
    };
    failures.into_iter().map(item).collect()
}

/// How many items each section shows. They take turns, so that a long one hides no other.
fn shares(sections: &[Section]) -> Vec<usize> {
    let mut shares = vec![0; sections.len()];
    let turns = (0..MAX_ITEMS).flat_map(|round| {
        (0..sections.len()).filter(move |section| round < sections[*section].items.len())
    });
    for section in turns.take(MAX_ITEMS) {
        shares[section] += 1;
    }
    shares
}

fn times(count: u64) -> String {
    if count > 1 { counted(count, "time") } else { "once".to_owned() }
}
