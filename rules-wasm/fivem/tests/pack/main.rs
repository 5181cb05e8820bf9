//! The pack's behaviour, run natively. All log lines are made up.

mod actions;
mod cascades;
mod causes;
mod connections;
mod console;
mod folder;
mod forgeries;
mod formats;
mod grading;
mod outages;
mod phases;
mod recovery;
mod robustness;
mod schema;
mod setup;
mod suspects;
mod ticks;

use picket_fivem::FiveM;
use picket_rule_sdk::testing::{Harness, Report, run_inline_tests};
use picket_rule_sdk::{Finding, Lookup, Phase};

fn harness() -> Harness<FiveM> {
    Harness::new(None)
}

/// The one finding that `text` gives.
#[track_caller]
fn only(harness: &mut Harness<FiveM>, text: &str) -> Finding {
    let mut findings = harness.lines(text);
    assert_eq!(findings.len(), 1, "{text}\ngave {findings:#?}");
    findings.remove(0)
}

fn field<'a>(finding: &'a Finding, name: &str) -> Option<&'a str> {
    finding.fields.value(name)
}

/// The values of what a finding says of its incident under this name.
fn hints<'a>(finding: &'a Finding, name: &str) -> Vec<&'a str> {
    let named =
        finding.metadata.iter().filter(|(key, _)| key.strip_prefix("picket:") == Some(name));
    named.map(|(_, value)| value.as_str()).collect()
}

fn rank(finding: &Finding) -> u64 {
    hints(finding, "rank").last().map_or(0, |rank| rank.parse().unwrap())
}

fn is_lasting(finding: &Finding) -> bool {
    hints(finding, "until-recovered") == ["true"]
}

/// What the pack has reported since it was last asked.
#[derive(Debug, Default, PartialEq)]
struct Reports {
    phases: Vec<Phase>,
    notes: Vec<String>,
    /// Subjects, and the rules of single incidents.
    recovered: Vec<String>,
}

impl Reports {
    fn take(harness: &mut Harness<FiveM>) -> Self {
        let mut reports = Self::default();
        for report in harness.take_reports() {
            match report {
                Report::Phase { phase, note } => {
                    reports.phases.push(phase);
                    reports.notes.push(note);
                }
                Report::SubjectRecovered { subject, .. } => reports.recovered.push(subject),
                Report::Recovered { rule, .. } => reports.recovered.push(rule),
                Report::Progress => panic!("nothing may prolong a boot that is stuck"),
            }
        }
        reports
    }

    fn recovers(&self, subject: &str) -> bool {
        self.recovered.iter().any(|recovered| recovered == subject)
    }
}

const BANNER: &str =
    "║             TXADMIN║ ======== [812] FXServer Starting - 1/2/2026, 3:04:05 AM";

fn started(resource: &str) -> String {
    format!("[           resources] Started resource {resource}")
}

fn boot(harness: &mut Harness<FiveM>) {
    harness.lines(&format!("{BANNER}\n{}", started("chat")));
    harness.wait(15_000);
}

/// A pack that has seen a whole boot, and has nothing more to report.
fn running() -> Harness<FiveM> {
    let mut harness = harness();
    rerun(&mut harness);
    harness
}

fn rerun(harness: &mut Harness<FiveM>) {
    harness.reset();
    boot(harness);
    harness.wait(600_000);
    harness.take_reports();
}

/// txAdmin 8's announcement that it is about to end the process.
fn shutdown(author: &str, message: &str) -> String {
    let json = format!(r#"{{"delay":5000,"author":"{author}","message":"{message}"}}"#);
    let json = json.replace('"', "\\\"");
    format!(r#"║             TXADMIN║ txaEvent "serverShuttingDown" "{json}""#)
}

fn signal(harness: &mut Harness<FiveM>, kind: &str, fields: &[(&str, &str)]) -> Vec<Finding> {
    let fields = fields.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    harness.signal(kind, fields.collect())
}

fn goes_silent(harness: &mut Harness<FiveM>, connector: &str) -> Vec<Finding> {
    signal(
        harness,
        "connector-down",
        &[("connector", connector), ("silent", "true"), ("lost", "true")],
    )
}

fn comes_back(harness: &mut Harness<FiveM>, connector: &str) {
    signal(harness, "connector-up", &[("connector", connector)]);
}

#[test]
fn the_inline_tests_pass() {
    run_inline_tests::<FiveM>(None);
}
