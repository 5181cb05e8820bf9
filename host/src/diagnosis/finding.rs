//! A finding as the host holds it: bounded in size, and tied to real lines.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::clock::{MINUTE, Millis};
use crate::contract::types::{self as wit, Batch, Event, Hit, Pairs};
use crate::lines::Written;
use crate::packs::{Member, Pack};
use crate::text::clipped;

const NAME_BYTES: usize = 100;
const LINE_BYTES: usize = 1000;
const PROSE_BYTES: usize = 8000;
const MAX_PAIRS: usize = 32;
const MAX_QUOTES: usize = 16;
const MAX_PROPOSALS: usize = 8;
const MAX_PROOF_WAIT: Millis = 10 * MINUTE;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    Error,
    Critical,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub pack: String,
    pub rule: String,
    pub title: String,
    pub fallback: bool,
    pub severity: Severity,
    pub summary: String,
    pub cause: Option<String>,
    pub advice: Option<String>,
    pub fields: BTreeMap<String, String>,
    pub key: String,
    pub time: Millis,
    pub source: String,
    pub stream: String,
    /// From 1; 0 if no line led to it.
    pub line: u64,
    /// The first and last line that it explains.
    pub covers: (u64, u64),
    pub evidence: Vec<Evidence>,
    pub worth_retrying: Option<bool>,
    pub proposals: Vec<Proposal>,
    pub metadata: BTreeMap<String, String>,
    /// What led to it has had a notice of its own.
    #[serde(default)]
    pub already_told: bool,
    /// The keys of the fallbacks that it is told in place of, if its pack is not trusted.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub stands_for: BTreeSet<String>,
    /// Of what led to it. A finding that waited through a restart is no longer live.
    #[serde(skip)]
    pub written: Written,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub line: u64,
    pub text: String,
    /// Set for a line that the pack remembered, which may be from another source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub kind: String,
    pub arguments: BTreeMap<String, String>,
    pub reason: String,
    pub ask_first: bool,
    pub proof: Option<Proof>,
    /// Where the pack came from, which decides how far it is trusted. None for a built-in.
    pub pack_file: Option<String>,
    /// Which version of that file it was.
    #[serde(default)]
    pub pack_digest: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    pub regex: String,
    pub captures: BTreeMap<String, String>,
    pub within: Millis,
}

impl Finding {
    /// `reported` has passed the pack's checks, so what it refers to exists.
    pub(super) fn new(
        reported: wit::Finding,
        batch: &Batch,
        member: &Member,
        written: Written,
    ) -> Self {
        let pack = &member.pack;
        let rule = pack.rule(&reported.rule).expect("checked");
        let (time, hit) = match &batch.events[reported.event as usize] {
            Event::Hit(hit) => (hit.time, Some(hit)),
            Event::Signal(signal) => (signal.time, None),
            Event::WakeUp(wake_up) => (wake_up.time, None),
        };
        let quotes = reported.quotes.into_iter().take(MAX_QUOTES);
        let mut evidence: Vec<Evidence> = quotes.map(Evidence::quoted).collect();
        let (source, line) = match (hit, evidence.first()) {
            (Some(hit), _) => (batch.source.clone(), hit.line),
            (None, Some(quote)) => (quote.source.clone().unwrap_or_default(), quote.line),
            (None, None) => (String::new(), 0),
        };
        let mut covers = (line, line);
        if let Some(hit) = hit {
            covers = reach(hit, reported.covers);
            let shows = reach(hit, reported.shows);
            evidence.extend(Evidence::around(hit, covers.0.min(shows.0), covers.1.max(shows.1)));
        }
        let whole = hit.is_none_or(|hit| hit.whole);
        let proposals = reported.proposals.into_iter().take(MAX_PROPOSALS);
        Self {
            pack: pack.name().to_owned(),
            rule: reported.rule,
            title: clipped(&rule.title, LINE_BYTES),
            fallback: rule.fallback,
            severity: reported.severity.into(),
            summary: clipped(reported.summary, LINE_BYTES),
            cause: reported.cause.map(|it| clipped(it, PROSE_BYTES)),
            advice: reported.advice.map(|it| clipped(it, PROSE_BYTES)),
            fields: bounded(reported.fields),
            key: clipped(reported.key, LINE_BYTES),
            time,
            source,
            stream: batch.stream.clone(),
            line,
            covers,
            evidence,
            // A stranger's pack may not cancel a retry.
            worth_retrying: reported.worth_retrying.filter(|&worth| worth || member.trusted),
            proposals: proposals.filter_map(|it| Proposal::new(it, pack, whole)).collect(),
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

    /// Findings of one rule that agree in this fold into one incident. An untrusted pack cannot
    /// fold together the failures that the fallbacks would each have told of.
    pub fn incident_key(&self) -> String {
        if self.stands_for.is_empty() {
            return self.key.clone();
        }
        let fallbacks = serde_json::to_vec(&self.stands_for).expect("plain data");
        format!("{}\u{1f}{}", self.key, &blake3::hash(&fallbacks).to_hex()[..16])
    }
}

/// The first and last line of a span, trimmed to what the pack was shown.
fn reach(hit: &Hit, span: wit::Span) -> (u64, u64) {
    let trimmed = |wanted: u32, given: &[String]| u64::from(wanted).min(given.len() as u64);
    (hit.line - trimmed(span.before, &hit.before), hit.line + trimmed(span.after, &hit.after))
}

fn bounded(pairs: Pairs) -> BTreeMap<String, String> {
    let clip = |(name, value)| (clipped(name, NAME_BYTES), clipped(value, LINE_BYTES));
    // Reversed, so that the first of two equal names wins, as in the SDK.
    pairs.into_iter().take(MAX_PAIRS).rev().map(clip).collect()
}

impl Evidence {
    fn quoted(quote: wit::Quote) -> Self {
        let source = Some(clipped(quote.source, LINE_BYTES));
        Self { line: quote.line, text: clipped(quote.text, LINE_BYTES), source }
    }

    fn around(hit: &Hit, first: u64, last: u64) -> impl Iterator<Item = Self> {
        let texts = hit.before.iter().chain([&hit.text]).chain(&hit.after);
        let numbered = (hit.line - hit.before.len() as u64..).zip(texts);
        let wanted = numbered.filter(move |(line, _)| (first..=last).contains(line));
        wanted.map(|(line, text)| Self { line, text: clipped(text, LINE_BYTES), source: None })
    }
}

impl Proposal {
    /// None if an argument is too long, since a shortened one would mean something else.
    fn new(proposed: wit::Proposal, pack: &Pack, from_whole_line: bool) -> Option<Self> {
        let fits = |(name, value): &(String, String)| {
            name.len() <= NAME_BYTES && value.len() <= LINE_BYTES
        };
        if proposed.arguments.len() > MAX_PAIRS || !proposed.arguments.iter().all(fits) {
            pack.record_shed();
            return None;
        }
        Some(Self {
            kind: proposed.kind,
            arguments: bounded(proposed.arguments),
            reason: clipped(proposed.reason, LINE_BYTES),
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
}

impl Severity {
    pub const ALL: [Self; 4] = [Self::Info, Self::Warning, Self::Error, Self::Critical];

    pub fn name(self) -> &'static str {
        ["info", "warning", "error", "critical"][self as usize]
    }
}

impl From<wit::Severity> for Severity {
    fn from(severity: wit::Severity) -> Self {
        Self::ALL[severity as usize]
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Severity {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = Self::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(text));
        named.ok_or("use info, warning, error or critical")
    }
}
