//! Runs a pack's inline tests.

use super::{Harness, Report, incidents};
use crate::{Expectation, Finding, Lookup, Pack, Step, Test};

/// Runs the pack's inline tests, and panics at the first that fails.
///
/// An expectation's `times` counts merged findings, so only Picket checks it.
pub fn run_inline_tests<P: Pack>(source: Option<&str>) {
    let mut harness = Harness::<P>::new(source);
    for test in harness.manifest.tests.clone() {
        let Playback(fired) = Playback::of(&test, &mut harness);
        for expected in &test.must_fire {
            let met = fired.iter().any(|fired| fired.meets(expected));
            assert!(met, "{}: wanted {expected:?}, got {fired:#?}", test.name);
        }
        let forbidden = fired.iter().find(|fired| test.must_not_fire.contains(&fired.finding.rule));
        assert!(forbidden.is_none(), "{}: got {forbidden:#?}", test.name);
    }
}

/// The findings of one test.
struct Playback(Vec<Fired>);

/// A finding, with the state that its incident was last in.
#[derive(Debug)]
struct Fired {
    finding: Finding,
    ended: bool,
    all_clear: Option<String>,
}

impl Playback {
    fn of<P: Pack>(test: &Test, harness: &mut Harness<P>) -> Self {
        harness.reset();
        for (name, value) in &test.settings {
            harness.set(name, value);
        }
        let mut playback = Self(Vec::new());
        for steps in test.steps.chunk_by(|a, b| matches!((a, b), (Step::Line(_), Step::Line(_)))) {
            let mut text = String::new();
            for step in steps {
                match step {
                    Step::Line(line) => text.extend([line, "\n"]),
                    Step::Wait(millis) => playback.add(harness.wait(*millis)),
                    Step::Signal((kind, fields)) => {
                        playback.add(harness.signal(kind, fields.clone()));
                    }
                }
            }
            playback.add(harness.lines(&text));
        }
        playback
    }

    /// Takes a batch's findings and reports in the order of their events.
    fn add(&mut self, findings: Vec<Finding>) {
        let mut reports = incidents::REPORTS.take().into_iter().peekable();
        for finding in findings {
            while let Some(recorded) = reports.next_if(|recorded| recorded.event <= finding.event) {
                self.recover(recorded.report);
            }
            for earlier in &mut self.0 {
                if earlier.finding.rule == finding.rule && earlier.finding.key == finding.key {
                    earlier.ended = false;
                    earlier.all_clear = None;
                }
            }
            self.0.push(Fired { finding, ended: false, all_clear: None });
        }
        for recorded in reports {
            self.recover(recorded.report);
        }
    }

    fn recover(&mut self, report: Report) {
        let is_named = |finding: &Finding| match &report {
            Report::Recovered { rule, key, .. } => finding.rule == *rule && finding.key == *key,
            Report::SubjectRecovered { subject: named, .. } => {
                subject(finding) == Some(named.to_lowercase())
            }
            Report::Phase { .. } | Report::Progress => false,
        };
        let (Report::Recovered { summary, .. } | Report::SubjectRecovered { summary, .. }) =
            &report
        else {
            return;
        };
        // Incidents about one subject recover together.
        let named = self.0.iter().filter(|fired| !fired.ended && is_named(&fired.finding));
        let subjects: Vec<String> = named.filter_map(|fired| subject(&fired.finding)).collect();
        for fired in self.0.iter_mut().filter(|fired| !fired.ended) {
            let shares = subject(&fired.finding).is_some_and(|own| subjects.contains(&own));
            if shares || is_named(&fired.finding) {
                fired.ended = true;
                fired.all_clear.clone_from(summary);
            }
        }
    }
}

impl Fired {
    fn meets(&self, expected: &Expectation) -> bool {
        let has = |(name, value): &(String, String)| match name.as_str() {
            Expectation::ENDED => self.ended.to_string() == *value,
            Expectation::ALL_CLEAR => self.all_clear.as_ref() == Some(value),
            _ => self.finding.fields.value(name) == Some(value),
        };
        self.finding.rule == expected.rule && expected.fields.iter().all(has)
    }
}

fn subject(finding: &Finding) -> Option<String> {
    finding.metadata.value("picket:about").map(str::to_lowercase)
}
