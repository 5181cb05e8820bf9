//! The life of incidents on the real tables, with a clock that jumps to the next review.

mod amendments;
mod causes;
mod crowding;
mod endings;
mod news;
mod phases;
mod properties;

use picket_core::finding::Severity::{self, Critical, Error, Info, Warning};
use picket_core::finding::{Finding, IncidentHints};
use picket_core::incident::{Handling, Incident, Lifecycle, Overrun, Resolution};
use picket_core::notice::Topic;
use picket_core::principal::{Principal, Via};
use picket_core::report::{Mended, Phase, Report};
use picket_core::time::{DAY, HOUR, MINUTE, Millis};

use crate::{Changes, Store, Transaction, Unsorted};

const SECOND: Millis = 1000;
const START: Millis = 20_000 * DAY;

struct Bench {
    store: Store,
    now: Millis,
    target: String,
    is_blind: bool,
    overruns: Vec<Overrun>,
}

/// From a line of a log. Its key is its summary.
fn finding(summary: &str, severity: Severity) -> Finding {
    let bare = Finding::bare("p".into(), "r".into(), severity, summary.into());
    Finding { key: summary.into(), line: 1, ..bare }
}

fn hinted(mut finding: Finding, change: impl FnOnce(&mut IncidentHints)) -> Finding {
    change(&mut finding.hints);
    finding
}

fn with_field(mut finding: Finding, name: &str, value: &str) -> Finding {
    finding.fields.insert(name.into(), value.into());
    finding
}

/// A lasting failure of this subject, as a probe reports it.
fn outage(subject: &str) -> Finding {
    hinted(Finding { line: 0, ..finding(&format!("{subject} is down"), Critical) }, |hints| {
        hints.about = Some(subject.into());
        hints.until_recovered = true;
        hints.caused_by = vec!["stop".into()];
    })
}

fn needing(subject: &str, summary: &str) -> Finding {
    let finding = with_field(finding(summary, Error), "resource", summary);
    hinted(finding, |hints| hints.caused_by = vec![subject.into()])
}

impl Bench {
    fn new() -> Self {
        Self {
            store: Store::scratch().unwrap(),
            now: START,
            target: "rp".into(),
            is_blind: false,
            overruns: Vec::new(),
        }
    }

    fn commit(&mut self, fill: impl FnOnce(&mut Changes, &str, Millis)) -> &mut Self {
        let mut changes = Changes::default();
        fill(&mut changes, &self.target, self.now);
        self.store.commit(&changes, self.now).unwrap();
        self.wait(0)
    }

    fn find(&mut self, finding: Finding) -> &mut Self {
        self.commit(|changes, target, now| changes.findings.add(target, finding, now))
    }

    fn report(&mut self, report: Report, is_from_line: bool) -> &mut Self {
        self.commit(|changes, target, _| {
            changes.findings.report(target, "p".into(), report, is_from_line)
        })
    }

    fn recover(&mut self, subject: &str) -> &mut Self {
        let summary = Some(format!("{subject} is up"));
        self.report(Report::Recovered { what: Mended::Subject(subject.into()), summary }, false)
    }

    fn phase(&mut self, phase: Phase) -> &mut Self {
        self.report(Report::Phase { phase, note: "stopped by Ana".into() }, true)
    }

    fn decide(&mut self, work: impl FnOnce(&mut Lifecycle<Transaction>, Principal)) -> &mut Self {
        let now = self.now;
        let decided = self.store.transaction(|transaction| {
            work(&mut Lifecycle::new(transaction, now), Principal::operator(Via::Token));
            Ok(())
        });
        decided.unwrap();
        self.wait(0)
    }

    fn handle(&mut self, id: i64, handling: Handling) -> &mut Self {
        self.decide(|lifecycle, by| drop(lifecycle.handle(id, handling, &by).unwrap()))
    }

    fn maintain(&mut self, length: Millis) -> &mut Self {
        let until = self.now + length;
        let target = self.target.clone();
        self.decide(|lifecycle, by| lifecycle.set_maintenance(&target, until, by).unwrap())
    }

    fn wait(&mut self, length: Millis) -> &mut Self {
        let end = self.now + length;
        for _ in 0..100_000 {
            let is_blind = self.is_blind;
            for overrun in self.store.review(&|_| is_blind, self.now).unwrap() {
                let mut changes = Changes::default();
                changes.findings.note_overrun(&overrun.target);
                self.store.commit(&changes, self.now).unwrap();
                self.overruns.push(overrun);
            }
            match self.store.next_review().unwrap().filter(|next| *next <= end) {
                Some(next) => self.now = self.now.max(next),
                None => {
                    self.now = end;
                    return self;
                }
            }
        }
        panic!("the reviews never settle");
    }

    /// Those since this was last called.
    fn notices(&mut self) -> Vec<Unsorted> {
        let notices = self.store.unsorted_notices(10_000).unwrap();
        let ids: Vec<i64> = notices.iter().map(|notice| notice.id).collect();
        self.store.transaction(|transaction| transaction.remove_notices(&ids)).unwrap();
        notices
    }

    fn titles(&mut self) -> Vec<String> {
        self.notices().into_iter().map(|queued| queued.notice.title).collect()
    }

    /// The title and the details of the only notice.
    fn text(&mut self) -> String {
        let notices = self.notices();
        let [Unsorted { notice, .. }] = &notices[..] else {
            panic!("{:?}", notices.iter().map(|queued| &queued.notice).collect::<Vec<_>>());
        };
        format!("{}\n{}", notice.title, notice.details.join("\n"))
    }

    fn assert_silent(&mut self) -> &mut Self {
        assert_eq!(self.titles(), [""; 0]);
        self
    }

    fn incident(&self, id: i64) -> Incident {
        self.store.incident(id).unwrap().unwrap()
    }

    fn all(&self) -> Vec<Incident> {
        self.store.incidents(None, None, 10_000).unwrap()
    }

    fn resolved_by(&self, id: i64) -> Option<&'static str> {
        self.incident(id).disposition.resolution.as_ref().map(Resolution::name)
    }
}
