//! Takes one process's lines through the packs, and remembers the latest.

use std::collections::{HashMap, VecDeque};

use picket_connectors::{Ending, STREAMS};
use picket_core::finding::Finding;
use picket_core::job::{Burst, JobId, LAST_LINES};
use picket_core::lines::{Arrival, Block, Numbering, StreamName};
use picket_core::redact::Redactor;
use picket_core::text::{clipped, printable};
use picket_core::time::Millis;
use picket_engine::diagnosis::{Diagnoser, Outcome, PlacedReport};
use picket_engine::packs::PackSet;

const KEPT_LINES: usize = 400;
const LINE_BYTES: usize = 1000;
/// Before a match of the packs, which say nothing of context as a watch's own patterns do.
const CONTEXT_LINES: u64 = 14;

pub struct Output {
    job: JobId,
    /// Knows the secrets of the config, and of the job's own variables.
    pub redactor: Redactor,
    names: [StreamName; 2],
    diagnoser: Diagnoser,
    /// A watch's own patterns, which then decide alone what its owner is told.
    patterns: Option<(PackSet, Diagnoser)>,
    /// Not blank, in the order of their arrival.
    recent: VecDeque<Line>,
    counts: [u64; 2],
    /// The finding that best says why it failed.
    pub diagnosis: Option<Finding>,
}

struct Line {
    stream: usize,
    number: u64,
    text: String,
}

#[derive(Default)]
pub struct Found {
    pub findings: Vec<Finding>,
    pub reports: Vec<PlacedReport>,
    pub shadowed: Vec<Finding>,
    pub matches: Vec<Burst>,
    /// The matches are of a watch's own patterns, and not these findings.
    pub has_patterns: bool,
}

impl Output {
    pub fn new(job: &JobId, program: &str, patterns: Option<PackSet>, redactor: Redactor) -> Self {
        let diagnoser = || Diagnoser::live(&job.to_string(), None);
        Self {
            job: job.clone(),
            redactor,
            names: STREAMS
                .map(|stream| StreamName { source: program.to_owned(), stream: stream.to_owned() }),
            diagnoser: diagnoser().with_slow_lanes(),
            patterns: patterns.map(|set| (set, diagnoser())),
            recent: VecDeque::new(),
            counts: [0; 2],
            diagnosis: None,
        }
    }

    pub fn name(&self, stream: usize) -> &StreamName {
        &self.names[stream]
    }

    pub fn lines_read(&self, stream: usize) -> u64 {
        self.counts[stream]
    }

    pub fn feed(&mut self, packs: &PackSet, stream: usize, block: Block, now: Millis) -> Found {
        let lines = (self.counts[stream] + 1..).zip(block.text.split_terminator('\n'));
        self.counts[stream] += picket_core::lines::count(&block.text);
        let lines: Vec<(u64, &str)> = lines.filter(|(_, text)| !text.trim().is_empty()).collect();
        let kept = lines[lines.len().saturating_sub(KEPT_LINES)..].iter();
        self.recent.extend(kept.map(|&(number, text)| Line {
            stream,
            number,
            text: clipped(text, LINE_BYTES),
        }));
        self.recent.drain(..self.recent.len().saturating_sub(KEPT_LINES));
        let name = self.names[stream].clone();
        let arrival = Arrival { numbering: Numbering::Unknown, ..Arrival::live(now) };
        self.diagnose(packs, |diagnoser, packs| {
            vec![diagnoser.feed(packs, &name, block.clone(), arrival, now)]
        })
    }

    pub fn tick(&mut self, packs: &PackSet, now: Millis) -> Found {
        self.diagnose(packs, |diagnoser, packs| {
            let is_due = diagnoser.next_deadline(packs).is_some_and(|deadline| deadline <= now);
            let slow = diagnoser.has_slow_work().then(|| diagnoser.work_in_slow_lane(packs, now));
            slow.into_iter().chain(is_due.then(|| diagnoser.tick(packs, now))).collect()
        })
    }

    pub fn finish(&mut self, packs: &PackSet, ending: Option<Ending>, now: Millis) -> Found {
        let names = self.names.clone();
        let field = ending.map(|ending| match ending {
            Ending::Code(code) => ("code".to_owned(), code.to_string()),
            Ending::Signal(signal) => ("signal".to_owned(), signal.to_string()),
        });
        self.diagnose(packs, |diagnoser, packs| {
            let mut outcomes: Vec<Outcome> =
                names.iter().map(|name| diagnoser.flush(packs, name, now)).collect();
            outcomes.extend(
                field
                    .clone()
                    .map(|field| diagnoser.signal(packs, "process-exit", vec![field], now)),
            );
            outcomes.push(diagnoser.end_of_input(packs, now));
            outcomes
        })
    }

    pub fn last_lines(&self) -> Vec<String> {
        self.recent
            .iter()
            .skip(self.recent.len().saturating_sub(LAST_LINES))
            .map(Line::tagged)
            .collect()
    }

    /// Whether the diagnosis is among the last lines, and so is likely to be why it ended.
    pub fn diagnosis_is_recent(&self) -> bool {
        self.diagnosis.as_ref().is_some_and(|finding| {
            let stream = self.names.iter().position(|name| name.stream == finding.stream);
            stream.is_none_or(|stream| {
                self.counts[stream] - finding.covers.1.min(self.counts[stream]) <= 50
            })
        })
    }

    fn diagnose(
        &mut self,
        packs: &PackSet,
        step: impl Fn(&mut Diagnoser, &PackSet) -> Vec<Outcome>,
    ) -> Found {
        let findings_of = |outcomes: Vec<Outcome>| -> Vec<Finding> {
            for fault in outcomes.iter().flat_map(|outcome| &outcome.faults) {
                tracing::warn!("{}: {}", self.job, printable(&fault.to_string()));
            }
            outcomes.into_iter().flat_map(|outcome| outcome.findings).collect()
        };
        let mut outcomes = step(&mut self.diagnoser, packs);
        let shadowed = outcomes.iter_mut().flat_map(|outcome| outcome.shadowed.drain(..)).collect();
        let reports = outcomes.iter_mut().flat_map(|outcome| outcome.reports.drain(..)).collect();
        let findings = findings_of(outcomes);
        let own = self.patterns.as_mut().map(|(set, diagnoser)| findings_of(step(diagnoser, set)));
        let rank = |finding: &Finding| (!finding.fallback, finding.severity);
        let best = findings.iter().max_by_key(|finding| rank(finding));
        let outranks = |new: &&Finding| {
            !self.diagnosis_is_recent() || self.diagnosis.as_ref().map(rank) <= Some(rank(new))
        };
        if let Some(best) = best.filter(outranks) {
            self.diagnosis = Some(best.clone());
        }
        let matches = match self.job {
            JobId::Watch(_) => {
                let all = own.as_ref().unwrap_or(&findings).iter().enumerate();
                // Of a burst, only the first's and the last's context is ever told.
                let ends: [HashMap<&str, usize>; 2] = [
                    all.clone().map(|(at, finding)| (&finding.title[..], at)).collect(),
                    all.clone().rev().map(|(at, finding)| (&finding.title[..], at)).collect(),
                ];
                all.map(|(at, finding)| {
                    self.matched(finding, ends.iter().any(|end| end[&finding.title[..]] == at))
                })
                .collect()
            }
            JobId::Task(_) => Vec::new(),
        };
        Found { findings, reports, shadowed, matches, has_patterns: own.is_some() }
    }

    fn matched(&self, finding: &Finding, with_context: bool) -> Burst {
        Burst {
            label: finding.title.clone(),
            count: 1,
            severity: finding.severity,
            summaries: vec![finding.summary.clone()],
            explanation: finding.cause.iter().chain(&finding.advice).cloned().collect(),
            lines: if with_context { self.context(finding) } else { Vec::new() },
        }
    }

    /// The lines of both streams up to the match, and then its own trace.
    fn context(&self, finding: &Finding) -> Vec<String> {
        let is_own = |line: &Line| STREAMS[line.stream] == finding.stream;
        let Some(at) =
            self.recent.iter().rposition(|line| is_own(line) && line.number == finding.line)
        else {
            // In a flood it has left already, and the finding has its own stream's lines.
            return finding
                .evidence
                .iter()
                .map(|quoted| format!("[{}] {}", finding.stream, quoted.text))
                .collect();
        };
        let before = match &self.patterns {
            Some((set, _)) => {
                let mut triggers =
                    set.active.iter().flat_map(|active| &active.pack.manifest.triggers);
                triggers
                    .find(|trigger| trigger.rule.as_ref() == Some(&finding.rule))
                    .map_or(0, |trigger| trigger.before.into())
            }
            None => CONTEXT_LINES.max(finding.line - finding.covers.0),
        };
        let trace = self.recent.range(at + 1..).filter(|line| is_own(line));
        let trace = trace.take_while(|line| line.number <= finding.covers.1);
        self.recent
            .range(at.saturating_sub(before as usize)..=at)
            .chain(trace)
            .map(Line::tagged)
            .collect()
    }
}

impl Line {
    fn tagged(&self) -> String {
        format!("[{}] {}", STREAMS[self.stream], self.text)
    }
}
