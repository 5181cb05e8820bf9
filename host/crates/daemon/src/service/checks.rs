//! Runs one target's `[[target.check]]`s, and reports how they are doing.

use std::sync::Arc;
use std::time::{Duration, Instant};

use picket_config::UptimeCheck;
use picket_connectors::{Connectors, Metrics, for_target};
use picket_store::{Outage, Part};
use tokio::sync::mpsc;

use super::Shared;
use super::health::FAILURES_TO_BE_DOWN;
use super::pipeline::Message;
use super::status::ConnectorState;
use crate::checkup::uptime::{self, Certificate, Flaw, Verdict};

/// The three tries outlast an ordinary restart of a service.
const RETRY: Duration = Duration::from_secs(5);
/// What is down is tried at least this often, so that its all-clear is not late.
const WHILE_DOWN: Duration = Duration::from_secs(30);
/// An incident ends after a week with no finding, so trouble that goes on is reported again.
const RENEWED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Checker {
    pub target: String,
    pub checks: Vec<UptimeCheck>,
    pub connectors: Arc<Connectors>,
    pub pipeline: mpsc::Sender<Message>,
    pub shared: Shared,
}

type Fields = Vec<(&'static str, String)>;

/// What the pipeline was last told of a part. At first it may hold an outage from an earlier run.
#[derive(Default)]
enum Told {
    #[default]
    Nothing,
    Well,
    Trouble {
        /// Trouble of another sort is news.
        sort: String,
        at: Instant,
    },
}

impl Checker {
    pub async fn run(self) {
        futures_util::future::join_all(self.checks.iter().map(|check| self.watch(check))).await;
    }

    async fn watch(&self, check: &UptimeCheck) {
        let mut failures = 0;
        let mut of_service = Told::default();
        let mut of_certificate = Told::default();
        loop {
            let redactor = self.shared.config().redactor.clone();
            let verdict = uptime::run(check, &self.connectors, &redactor).await;
            let service = Part::Check(check.name.clone());
            let state = match &verdict {
                Verdict::Down(why) | Verdict::Unchecked(why) => {
                    failures = FAILURES_TO_BE_DOWN.min(failures + 1);
                    let error = for_target(why, &self.target);
                    if failures == FAILURES_TO_BE_DOWN {
                        let was_asked = matches!(verdict, Verdict::Down(_)).to_string();
                        let fields = vec![
                            ("kind", check.kind().to_owned()),
                            ("host", check.host.clone()),
                            ("error", error.clone()),
                            ("asked", was_asked.clone()),
                        ];
                        self.report_trouble(service, was_asked, fields, &mut of_service).await;
                    }
                    ConnectorState::Down(error)
                }
                Verdict::Up => {
                    failures = 0;
                    self.report_well(service, &mut of_service).await;
                    ConnectorState::Up(Metrics::new())
                }
                Verdict::Certificate(certificate) => {
                    failures = 0;
                    self.report_well(service, &mut of_service).await;
                    self.report_certificate(check, certificate, &mut of_certificate).await
                }
            };
            self.shared.update_status(|status| {
                let report = status.targets.get_mut(&self.target)?;
                report.checks.insert(check.name.clone(), state)
            });
            let longest = match failures {
                0 => Duration::MAX,
                FAILURES_TO_BE_DOWN => WHILE_DOWN,
                _ => RETRY,
            };
            tokio::time::sleep(Duration::from_millis(check.every).min(longest)).await;
        }
    }

    async fn report_certificate(
        &self,
        check: &UptimeCheck,
        certificate: &Certificate,
        told: &mut Told,
    ) -> ConnectorState {
        let part = Part::Certificate(check.name.clone());
        let valid = ConnectorState::Up([("days_left", certificate.days_left as f64)].into());
        let Some(flaw) = &certificate.flaw else {
            self.report_well(part, told).await;
            return valid;
        };
        let (name, problem) = match flaw {
            Flaw::Expiring => ("expiring", ""),
            Flaw::Expired => ("expired", ""),
            Flaw::Untrusted(problem) => ("untrusted", problem.as_str()),
        };
        let fields = vec![
            ("host", check.host.clone()),
            ("flaw", name.to_owned()),
            ("problem", problem.to_owned()),
            ("expires", certificate.expires.clone()),
            ("days_left", certificate.days_left.to_string()),
        ];
        self.report_trouble(part, format!("{name} {}", certificate.days_left), fields, told).await;
        if *flaw == Flaw::Expiring { valid } else { ConnectorState::Down(certificate.summary()) }
    }

    async fn report_trouble(&self, part: Part, sort: String, fields: Fields, told: &mut Told) {
        if matches!(told, Told::Trouble { sort: last, at } if *last == sort && at.elapsed() < RENEWED_AFTER)
        {
            return;
        }
        *told = Told::Trouble { sort, at: Instant::now() };
        let fields = fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let outage = Outage { target: self.target.clone(), part };
        self.send(Message::ConnectorDown { outage, fields }).await;
    }

    async fn report_well(&self, part: Part, told: &mut Told) {
        if !matches!(std::mem::replace(told, Told::Well), Told::Well) {
            self.send(Message::ConnectorUp(Outage { target: self.target.clone(), part })).await;
        }
    }

    async fn send(&self, message: Message) {
        // This fails only when the daemon is stopping.
        let _ = self.pipeline.send(message).await;
    }
}
