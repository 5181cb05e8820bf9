//! Runs a pack's own tests, in the real sandbox and through the real diagnosis.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use picket_core::diagnostic::Diagnostic;
use picket_core::finding::Finding;
use picket_core::lines::{Arrival, Splitter, StreamName};
use picket_core::probe;
use picket_core::text::clipped;
use picket_core::time::Millis;
use picket_platform::clock;

use super::playback::{Incidents, Moment, Playback};
use super::test_answers;
use crate::contract::types::{Expectation, Step, Test};
use crate::diagnosis::{Diagnoser, Outcome};
use crate::packs::{ActivePack, Pack, PackSet};

const TIME_FOR_ALL: Duration = Duration::from_secs(30);
const MAX_STEPS: usize = 20_000;
const MAX_FINDINGS: usize = 100_000;
/// How many of a test's failures are shown, and how many of its findings.
const MAX_SHOWN: usize = 20;
/// Among an expectation's fields, these are demands on the finding's incident.
const ENDED: &str = "picket:ended";
const ALL_CLEAR: &str = "picket:all-clear";
const SOME_TIME_IN_2023: Millis = 1_700_000_000_000;

/// Stops at the first failure.
pub fn run(pack: &Arc<Pack>) -> Result<(), Diagnostic> {
    if pack.manifest.tests.is_empty() {
        return Ok(());
    }
    let mut bench = Bench::new(pack);
    for test in &pack.manifest.tests {
        if let Some(Failure { diagnostic, .. }) = bench.run(test).into_iter().next() {
            let message =
                format!("test `{}` failed: {}", clipped(&test.name, 100), diagnostic.message);
            return Err(Diagnostic { message, ..diagnostic });
        }
    }
    Ok(())
}

/// One pack by itself, and the time that all of its tests share.
pub struct Bench {
    packs: PackSet,
    give_up: Duration,
}

/// One demand of a test that was not met.
pub struct Failure {
    pub diagnostic: Diagnostic,
    /// The first findings of the test.
    pub fired: Vec<Finding>,
}

impl Bench {
    pub fn new(pack: &Arc<Pack>) -> Self {
        let give_up = clock::thread_time() + TIME_FOR_ALL;
        Self { packs: PackSet::new(vec![ActivePack::new(pack.clone())]), give_up }
    }

    pub fn is_out_of_time(&self) -> bool {
        clock::thread_time() >= self.give_up
    }

    /// Each test with its failures. It stops early only if the time runs out.
    pub fn run_all(pack: &Arc<Pack>) -> Vec<(&Test, Vec<Failure>)> {
        let mut bench = Self::new(pack);
        let mut results = Vec::new();
        for test in &pack.manifest.tests {
            let failures = bench.run(test);
            let is_over = !failures.is_empty() && bench.is_out_of_time();
            results.push((test, failures));
            if is_over {
                break;
            }
        }
        results
    }

    pub fn run(&mut self, test: &Test) -> Vec<Failure> {
        let played = self.play(test);
        let findings = played.as_ref().map_or(&[][..], |playback| &playback.findings);
        let failure = |diagnostic: Diagnostic| Failure {
            diagnostic: Diagnostic { message: clipped(diagnostic.message, 1000), ..diagnostic }
                .at(test.defined_at),
            fired: findings.iter().take(MAX_SHOWN).cloned().collect(),
        };
        let incidents = match &played {
            Ok(playback) => playback.incidents(),
            Err(diagnostic) => return vec![failure(diagnostic.clone())],
        };
        let missing = test
            .must_fire
            .iter()
            .filter_map(|expected| expect(expected, findings, &incidents).err());
        let unwanted = test.must_not_fire.iter().filter_map(|rule| forbid(rule, findings).err());
        missing.chain(unwanted).take(MAX_SHOWN).map(failure).collect()
    }

    /// What the test's steps give, from empty state.
    pub fn play(&mut self, test: &Test) -> Result<Playback, Diagnostic> {
        let active = &mut self.packs.active[0];
        *active = ActivePack::new(active.pack.clone());
        // Otherwise the faults of earlier tests would put the pack in quarantine.
        active.pack.forget_health();
        configure(active, test)?;
        play(test, &self.packs, self.give_up)
    }
}

fn configure(active: &mut ActivePack, test: &Test) -> Result<(), Diagnostic> {
    match test.settings.iter().find(|(name, value)| !active.set(name, value)) {
        Some((name, _)) => {
            Err(Diagnostic::new(format!("there is no setting `{name}`"), "declare it"))
        }
        None => Ok(()),
    }
}

fn play(test: &Test, packs: &PackSet, give_up: Duration) -> Result<Playback, Diagnostic> {
    let too_much = || Diagnostic::new("the tests are too long", "use fewer or shorter tests");
    if test.steps.len() > MAX_STEPS {
        return Err(too_much());
    }
    let mut diagnoser = Diagnoser::live("test", None);
    let name = StreamName::file("the test");
    let mut now = SOME_TIME_IN_2023;
    let mut playback = Playback::default();
    let waiting = RefCell::new(Vec::new());
    let mut collect = |mut outcome: Outcome, moment: Option<Moment>| {
        waiting.borrow_mut().append(&mut outcome.asks);
        if let Some(report) = outcome.faults.first() {
            return Err(Diagnostic::new(
                format!("the pack {}", report.fault),
                "see docs/limits.md",
            ));
        }
        playback.add(outcome, moment);
        let given = playback.findings.len() + playback.reports.len() + waiting.borrow().len();
        let in_bounds = clock::thread_time() < give_up && given <= MAX_FINDINGS;
        in_bounds.then_some(()).ok_or_else(too_much)
    };
    let mut lines = 0;
    for (number, step) in (1..).zip(&test.steps) {
        let moment = if matches!(step, Step::Line(_)) {
            lines += 1;
            None
        } else {
            collect(diagnoser.flush(packs, &name, now), None)?;
            Some(Moment { line: lines, step: number })
        };
        let outcome = match step {
            Step::Line(line) => {
                let block =
                    Splitter::default().push(format!("{}\n", line.replace('\n', " ")).as_bytes());
                diagnoser.feed(packs, &name, block, Arrival::live(now), now)
            }
            Step::Wait(time) => {
                // The wait is capped, so that no pack can make the time overflow.
                now += time.min(&(1 << 40));
                diagnoser.tick(packs, now)
            }
            Step::Signal((kind, fields))
                if kind == probe::SIGNAL && !packs.active[0].pack.probes.is_empty() =>
            {
                let answer =
                    test_answers::answer(&packs.active[0].pack, fields, &mut waiting.borrow_mut())?;
                diagnoser.answer(packs, vec![answer], now)
            }
            Step::Signal((kind, fields)) => diagnoser.signal(packs, kind, fields.clone(), now),
        };
        collect(outcome, moment)?;
    }
    collect(diagnoser.flush(packs, &name, now), None)?;
    Ok(playback)
}

fn expect<'a>(
    expectation: &Expectation,
    findings: &'a [Finding],
    incidents: &Incidents<'a>,
) -> Result<(), Diagnostic> {
    let Expectation { rule, fields, times } = expectation;
    let fired: Vec<&Finding> = findings.iter().filter(|finding| finding.rule == *rule).collect();
    let Some(first) = fired.first() else {
        let hint = match findings.first() {
            Some(other) => {
                format!("`{}` fired instead; check the patterns and `yields_to`", other.rule)
            }
            None => "check its patterns and exclusions against the test's lines".to_owned(),
        };
        return Err(Diagnostic::new(format!("`{rule}` did not fire"), hint));
    };
    if let Some(times) = times.filter(|&times| times as usize != fired.len()) {
        let message = format!("`{rule}` fired {} times, not {times}", fired.len());
        return Err(Diagnostic::new(message, "lines of one failure belong in `trace` or `lead`"));
    }
    let wrong = |finding: &Finding| {
        let mut own = fields.iter().filter(|(name, _)| name != ENDED && name != ALL_CLEAR);
        own.find(|(name, value)| finding.fields.get(name) != Some(value))
    };
    if let Some((name, value)) =
        wrong(first).filter(|_| fired.iter().all(|finding| wrong(finding).is_some()))
    {
        let got = first.fields.get(name).map_or("nothing".to_owned(), |found| format!("`{found}`"));
        let message = format!("`{rule}` gave {got} for `{name}`, not `{value}`");
        return Err(Diagnostic::new(message, "check what the group captures"));
    }
    let fitting = fired.iter().filter(|finding| wrong(finding).is_none());
    let verdicts = fitting.map(|finding| expect_of_incident(expectation, finding, incidents));
    verdicts.reduce(|first, next| first.or_else(|error| next.or(Err(error)))).unwrap_or(Ok(()))
}

fn expect_of_incident<'a>(
    Expectation { rule, fields, .. }: &Expectation,
    finding: &'a Finding,
    incidents: &Incidents<'a>,
) -> Result<(), Diagnostic> {
    let wanted = |key| fields.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str());
    let has_ended = incidents.has_ended(finding);
    match wanted(ENDED) {
        Some("true") if !has_ended => {
            let hint = match finding.key.as_str() {
                "" => "check that what ends it comes after its last finding".to_owned(),
                key => format!("check that what ends it comes last, and gives the key `{key}`"),
            };
            return Err(Diagnostic::new(format!("the incident of `{rule}` did not end"), hint));
        }
        Some("false") if has_ended => {
            let hint = "narrow what ends it, or exclude such lines";
            return Err(Diagnostic::new(format!("the incident of `{rule}` ended"), hint));
        }
        None | Some("true" | "false") => {}
        Some(other) => {
            return Err(Diagnostic::new(format!("`{ENDED}` is `{other}`"), "use true or false"));
        }
    }
    let all_clear = incidents.all_clear(finding);
    let Some(title) = wanted(ALL_CLEAR).filter(|&title| all_clear != Some(title)) else {
        return Ok(());
    };
    let got = all_clear.map_or("no title".to_owned(), |found| format!("`{found}`"));
    let message = format!("`{rule}` gave {got} for its all-clear, not `{title}`");
    Err(Diagnostic::new(message, "check the all-clear's text, and what its ending captures"))
}

fn forbid(rule: &str, findings: &[Finding]) -> Result<(), Diagnostic> {
    let Some(finding) = findings.iter().find(|finding| finding.rule == rule) else { return Ok(()) };
    let message = format!("`{rule}` fired: {}", finding.summary);
    Err(Diagnostic::new(message, "narrow its pattern, or exclude such lines"))
}
