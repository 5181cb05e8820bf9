//! What a pack says of incidents and phases, within its rights.

use picket_core::finding::{Finding, IncidentHints};
use picket_core::report::{Mended, Phase, Report};
use picket_core::text::clipped;
use picket_core::time::{DAY, MINUTE, Millis};

use crate::contract::types::{Batch, Event, Pairs};
use crate::packs::ActivePack;
use crate::sandbox::{LINE_BYTES, Said, Statement};

const MAX_CAUSES: usize = 8;
const MAX_WAIT: Millis = 30_000;

/// A report, with the line that led to it.
pub struct PlacedReport {
    pub report: Report,
    pub pack: String,
    /// Empty if no line led to it.
    pub source: String,
    pub line: u64,
}

#[expect(clippy::large_enum_variant, reason = "each is used as soon as it is made")]
pub enum Judgement {
    Finding(Finding),
    Report(PlacedReport),
}

/// Where a finding or report comes in the order of diagnosis. Streams are diagnosed in the order of
/// their names, and what no line led to comes last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place<'a> {
    has_no_line: bool,
    source: &'a str,
    line: u64,
}

impl<'a> Place<'a> {
    fn new(source: &'a str, line: u64) -> Self {
        Self { has_no_line: line == 0, source, line }
    }
}

impl PlacedReport {
    fn place(&self) -> Place<'_> {
        Place::new(&self.source, self.line)
    }
}

/// Puts each report after the findings of its own line, and before those of later lines. Findings are
/// held for merging and reports are not, so the two lists cannot simply follow each other.
///
/// A start includes its first line, so it comes before that line's findings. So does whatever was
/// reported on the line before it, which is about the last run.
pub fn in_order(
    findings: Vec<Finding>,
    mut reports: Vec<PlacedReport>,
) -> impl Iterator<Item = Judgement> {
    reports.sort_by(|first, second| first.place().cmp(&second.place()));
    let mut findings = findings.into_iter();
    let mut reports = reports.into_iter();
    std::iter::from_fn(move || match findings.as_slice().first() {
        Some(finding) if !has_report_before(reports.as_slice(), finding) => {
            findings.next().map(Judgement::Finding)
        }
        _ => reports.next().map(Judgement::Report),
    })
}

fn has_report_before(sorted: &[PlacedReport], finding: &Finding) -> bool {
    let place = Place::new(&finding.source, finding.line);
    let mut of_line = sorted.iter().take_while(|report| place.line > 0 && report.place() == place);
    sorted.first().is_some_and(|first| first.place() < place)
        || of_line
            .any(|placed| matches!(placed.report, Report::Phase { phase: Phase::Starting, .. }))
}

/// A value that cannot be read is left out, as a later release may give it a meaning.
pub(super) fn hints(metadata: &Pairs, active: &ActivePack) -> IncidentHints {
    let mut hints = IncidentHints::default();
    let mut causes = 0;
    for (name, value) in metadata {
        let Some(name) = name.strip_prefix("picket:") else { continue };
        let number = || value.parse::<u64>().ok();
        match name {
            "about" if !value.is_empty() => hints.about = Some(own_subject(value, active)),
            "caused-by" if causes < MAX_CAUSES => {
                causes += 1;
                // Any pack may fold its own findings under a trusted pack's.
                hints.caused_by.push(shared_subject(value));
                hints.caused_by.push(own_subject(value, active));
                hints.caused_by.dedup();
            }
            "until-recovered" => hints.until_recovered = value == "true",
            "quiet-after" => hints.quiet_after = number().map(|time| time.clamp(MINUTE, DAY)),
            "wait" => hints.wait = number().unwrap_or(0).min(MAX_WAIT),
            "rank" => hints.rank = number().unwrap_or(0),
            "plural" => hints.plural = Some(clipped(value, LINE_BYTES)),
            "amends" => hints.amends = value == "true",
            "background" => hints.is_background = value == "true",
            _ => {}
        }
    }
    hints
}

/// None if the pack may not say it, or if its line was cut and so could be someone else's words.
pub(super) fn report(said: Said, batch: &Batch, active: &ActivePack) -> Option<PlacedReport> {
    let line = match &batch.events[said.event as usize] {
        Event::Hit(hit) if !hit.whole => return None,
        Event::Hit(hit) => hit.line,
        Event::Signal(_) | Event::WakeUp(_) => 0,
    };
    let report = match said.statement {
        _ if active.shadow => return None,
        Statement::Recovered { rule, key, summary } => {
            let pack = active.pack.name().to_owned();
            Report::Recovered { what: Mended::Incident { pack, rule, key }, summary }
        }
        Statement::SubjectRecovered { subject, summary } => {
            Report::Recovered { what: Mended::Subject(own_subject(&subject, active)), summary }
        }
        Statement::Phase { phase, note } if active.trusted => Report::Phase { phase, note },
        Statement::Progress if active.trusted => Report::Progress,
        Statement::Phase { .. } | Statement::Progress => return None,
    };
    Some(PlacedReport {
        report,
        pack: active.pack.name().to_owned(),
        source: batch.source.clone(),
        line,
    })
}

fn shared_subject(subject: &str) -> String {
    clipped(subject, LINE_BYTES).to_lowercase().replace(char::is_control, " ")
}

/// An untrusted pack's subjects are kept apart, so that it can neither fold nor end others' incidents.
fn own_subject(subject: &str, active: &ActivePack) -> String {
    let subject = shared_subject(subject);
    if active.trusted { subject } else { format!("{}\u{1f}{subject}", active.pack.name()) }
}

#[cfg(test)]
mod tests {
    use picket_core::finding::Severity;

    use super::*;

    /// Orders these phases with a finding on each of the first two lines.
    fn order(phases: &[(Phase, u64)]) -> Vec<String> {
        let finding = |line| Finding {
            line,
            source: "log".into(),
            ..Finding::bare("p".into(), "r".into(), Severity::Error, String::new())
        };
        let report = |&(phase, line): &(Phase, u64)| PlacedReport {
            report: Report::Phase { phase, note: String::new() },
            pack: "p".into(),
            source: "log".into(),
            line,
        };
        let describe = |judgement| match judgement {
            Judgement::Finding(finding) => finding.line.to_string(),
            Judgement::Report(PlacedReport { report: Report::Phase { phase, .. }, .. }) => {
                phase.name().to_owned()
            }
            Judgement::Report(_) => unreachable!(),
        };
        let reports = phases.iter().map(report).collect();
        in_order(vec![finding(1), finding(2)], reports).map(describe).collect()
    }

    #[test]
    fn only_a_start_comes_before_the_findings_of_its_line() {
        assert_eq!(order(&[(Phase::Starting, 2)]), ["1", "starting", "2"]);
        assert_eq!(order(&[(Phase::Running, 1)]), ["1", "running", "2"]);
        let unsorted = [(Phase::Starting, 0), (Phase::Stopping, 1)];
        assert_eq!(order(&unsorted), ["1", "stopping", "2", "starting"]);
    }

    /// A line that tells of a crash and a restart can also be the first to show that a boot had ended.
    #[test]
    fn the_reports_of_one_line_keep_their_order_around_a_start() {
        let phases = [(Phase::Running, 2), (Phase::Starting, 2), (Phase::Stopping, 2)];
        assert_eq!(order(&phases), ["1", "running", "starting", "2", "stopping"]);
    }
}
