//! One kind of unexplained line, and how far the inquiry into it has come.

use picket_core::finding::{Finding, Severity};
use picket_core::lines::Written;
use picket_core::time::{DAY, MINUTE, Millis};

use super::{Draft, Explanation};
use crate::templates::Template;

const EXAMPLES: usize = 5;
const TARGETS: usize = 10;
const TRACE_LINES: usize = 20;
/// The model is asked only after this wait, so that it can be shown a few examples and what
/// followed.
const SETTLING: Millis = 2000;
const MAX_TRIES: u32 = 5;

/// An unexplained line. It stands for `count` lines that differ from it only in their numbers.
#[derive(Clone)]
pub struct Sighting {
    pub target: String,
    pub source: String,
    pub text: String,
    pub trace: Vec<String>,
    pub severity: Severity,
    pub count: u64,
    pub time: Millis,
    pub written: Written,
    pub incident: Option<i64>,
}

#[derive(Clone)]
pub struct Cluster {
    pub id: u64,
    pub template: Template,
    pub count: u64,
    pub severity: Severity,
    pub first_seen: Millis,
    pub targets: Vec<String>,
    /// The first few that differ.
    pub examples: Vec<String>,
    /// When the first of those came.
    pub examples_since: Millis,
    pub latest: Sighting,
    pub inquiry: Inquiry,
    /// The latest explanation. A later call that fails leaves it in place.
    pub explanation: Option<Explanation>,
    pub state: ClusterState,
    pub installed: Option<InstalledRule>,
    /// Why marking it as noise made no rule.
    pub why_no_rule: Option<String>,
    /// The draft as the operator last saw it.
    pub draft: Option<Draft>,
}

/// A cluster's rule in the packs folder.
#[derive(Clone)]
pub struct InstalledRule {
    pub draft: Draft,
    /// By when the rule had surely been loaded.
    pub live_by: Millis,
}

#[derive(Clone)]
pub enum Inquiry {
    Waiting {
        not_before: Millis,
        tries: u32,
        why: Option<String>,
    },
    /// Saved before the call, so that a crash cannot make it cost twice.
    Asking {
        tries: u32,
    },
    Answered,
    Unanswered {
        why: String,
    },
}

#[derive(Clone, PartialEq)]
pub enum ClusterState {
    Open,
    Noise,
    Learned,
}

impl Sighting {
    /// None for a finding that has no line.
    pub fn of(target: &str, finding: &Finding, now: Millis) -> Option<Self> {
        let own = finding.evidence.iter().filter(|evidence| evidence.source.is_none());
        let mut lines = own
            .skip_while(|evidence| evidence.line < finding.line)
            .map(|evidence| evidence.text.clone());
        Some(Self {
            target: target.to_owned(),
            source: finding.source.clone(),
            text: lines.next()?,
            trace: lines.take(TRACE_LINES).collect(),
            severity: finding.severity,
            count: 1,
            time: now,
            written: finding.written,
            incident: None,
        })
    }

    pub fn is_failure(&self) -> bool {
        self.severity > Severity::Warning
    }
}

impl Cluster {
    /// It has counted nothing yet.
    pub fn new(id: u64, template: Template, first: Sighting) -> Self {
        Self {
            id,
            template,
            count: 0,
            severity: first.severity,
            first_seen: first.time,
            targets: Vec::new(),
            examples: Vec::new(),
            examples_since: first.time,
            inquiry: Inquiry::Waiting { not_before: first.time + SETTLING, tries: 0, why: None },
            latest: first,
            state: ClusterState::Open,
            draft: None,
            explanation: None,
            installed: None,
            why_no_rule: None,
        }
    }

    pub fn add(&mut self, sighting: Sighting) {
        if self.examples.is_empty() {
            self.examples_since = sighting.time;
        }
        for (list, item, most) in [
            (&mut self.examples, &sighting.text, EXAMPLES),
            (&mut self.targets, &sighting.target, TARGETS),
        ] {
            if list.len() < most && !list.contains(item) {
                list.push(item.clone());
            }
        }
        // Its rule did not take this line, so it has been removed or is too narrow.
        if self.installed.as_ref().is_some_and(|rule| sighting.time > rule.live_by) {
            self.state = ClusterState::Open;
        }
        self.count += sighting.count;
        self.severity = self.severity.max(sighting.severity);
        self.latest = sighting;
    }

    /// Forgets the examples, and any quotes of them. The latest line stays for as long as its
    /// incident does.
    pub fn forget_examples(&mut self) {
        self.examples.clear();
        if let Some(explanation) = &mut self.explanation {
            explanation.evidence.retain(|line| *line == self.latest.text);
        }
        if self.state == ClusterState::Open {
            self.draft = None;
        }
    }

    /// The examples, and the latest.
    pub fn lines(&self) -> Vec<&str> {
        self.examples.iter().chain([&self.latest.text]).map(String::as_str).collect()
    }

    /// From when, and until when, it is worth a call that nobody asked for.
    pub fn due(&self) -> Option<(Millis, Millis)> {
        let Inquiry::Waiting { not_before, .. } = self.inquiry else { return None };
        (self.state == ClusterState::Open && self.latest.is_failure())
            .then_some((not_before, self.latest.time + DAY))
    }

    pub fn begin_asking(&mut self) {
        let tries = if let Inquiry::Waiting { tries, .. } = self.inquiry { tries } else { 0 };
        self.inquiry = Inquiry::Asking { tries };
    }

    /// `was_sent` is false if it cost nothing, as when a budget is spent.
    pub fn put_off(&mut self, why: String, was_sent: bool, now: Millis) {
        let Inquiry::Asking { tries } = self.inquiry else { return };
        let tries = tries + u32::from(was_sent);
        self.inquiry = match tries {
            _ if self.explanation.is_some() => Inquiry::Unanswered { why },
            MAX_TRIES.. => Inquiry::Unanswered { why },
            _ => {
                let wait = if was_sent { MINUTE * 4u64.pow(tries - 1) } else { 0 };
                Inquiry::Waiting { not_before: now + wait, tries, why: Some(why) }
            }
        };
    }
}
