//! Runs a pack's own tests, in the real sandbox and through the real diagnosis.

use std::sync::Arc;
use std::time::Duration;

use picket_core::diagnostic::Diagnostic;
use picket_core::finding::Finding;
use picket_core::lines::{Arrival, Splitter, StreamName};
use picket_core::text::clipped;
use picket_core::time::Millis;
use picket_platform::clock;

use crate::contract::types::{Expectation, Step, Test};
use crate::diagnosis::{Diagnoser, Outcome};
use crate::packs::{ActivePack, Pack, PackSet};

const TIME_FOR_ALL: Duration = Duration::from_secs(30);
const MAX_STEPS: usize = 20_000;
const MAX_FINDINGS: usize = 100_000;
/// How many of a test's failures are shown, and how many of its findings.
const MAX_SHOWN: usize = 20;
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

    pub fn run(&mut self, test: &Test) -> Vec<Failure> {
        let played = self.play(test);
        let findings = played.as_deref().unwrap_or_default();
        let failure = |diagnostic: Diagnostic| Failure {
            diagnostic: Diagnostic { message: clipped(diagnostic.message, 1000), ..diagnostic }
                .at(test.defined_at),
            fired: findings.iter().take(MAX_SHOWN).cloned().collect(),
        };
        if let Err(diagnostic) = &played {
            return vec![failure(diagnostic.clone())];
        }
        let missing = test.must_fire.iter().filter_map(|expected| expect(expected, findings).err());
        let unwanted = test.must_not_fire.iter().filter_map(|rule| forbid(rule, findings).err());
        missing.chain(unwanted).take(MAX_SHOWN).map(failure).collect()
    }

    /// What the test's steps give, from empty state.
    pub fn play(&mut self, test: &Test) -> Result<Vec<Finding>, Diagnostic> {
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

fn play(test: &Test, packs: &PackSet, give_up: Duration) -> Result<Vec<Finding>, Diagnostic> {
    let too_much = || Diagnostic::new("the tests are too long", "use fewer or shorter tests");
    if test.steps.len() > MAX_STEPS {
        return Err(too_much());
    }
    let mut diagnoser = Diagnoser::live("test", None);
    let name = StreamName::file("the test");
    let mut now = SOME_TIME_IN_2023;
    let mut findings = Vec::new();
    let mut collect = |outcome: Outcome| {
        findings.extend(outcome.findings);
        if let Some(report) = outcome.faults.first() {
            return Err(Diagnostic::new(
                format!("the pack {}", report.fault),
                "see docs/limits.md",
            ));
        }
        let in_bounds = clock::thread_time() < give_up && findings.len() <= MAX_FINDINGS;
        in_bounds.then_some(()).ok_or_else(too_much)
    };
    for step in &test.steps {
        if !matches!(step, Step::Line(_)) {
            collect(diagnoser.flush(packs, &name, now))?;
        }
        collect(match step {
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
            Step::Signal((kind, fields)) => diagnoser.signal(packs, kind, fields.clone(), now),
        })?;
    }
    collect(diagnoser.flush(packs, &name, now))?;
    Ok(findings)
}

fn expect(expectation: &Expectation, findings: &[Finding]) -> Result<(), Diagnostic> {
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
        fields.iter().find(|(name, value)| finding.fields.get(name) != Some(value))
    };
    if let Some((name, value)) =
        wrong(first).filter(|_| fired.iter().all(|finding| wrong(finding).is_some()))
    {
        let got = first.fields.get(name).map_or("nothing".to_owned(), |found| format!("`{found}`"));
        let message = format!("`{rule}` gave {got} for `{name}`, not `{value}`");
        return Err(Diagnostic::new(message, "check what the group captures"));
    }
    Ok(())
}

fn forbid(rule: &str, findings: &[Finding]) -> Result<(), Diagnostic> {
    let Some(finding) = findings.iter().find(|finding| finding.rule == rule) else { return Ok(()) };
    let message = format!("`{rule}` fired: {}", finding.summary);
    Err(Diagnostic::new(message, "narrow its pattern, or exclude such lines"))
}
