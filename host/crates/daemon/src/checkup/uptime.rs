//! Tries one `[[target.check]]`, for `doctor` and for the daemon.

use picket_config::UptimeCheck;
use picket_connectors::{Check, Connectors, Failure};
use picket_core::probe::{Outcome, Reply};
use picket_core::redact::Redactor;
use picket_core::text::counted;

const GOOD_STATUSES: std::ops::Range<u32> = 200..400;

pub enum Verdict {
    Up,
    Down(String),
    /// The way to it is broken, so nothing is known of it.
    Unchecked(String),
    Certificate(Certificate),
}

#[derive(PartialEq)]
pub struct Certificate {
    pub expires: String,
    /// It is rounded down, and so is negative once the certificate has expired.
    pub days_left: i64,
    pub flaw: Option<Flaw>,
}

#[derive(PartialEq)]
pub enum Flaw {
    Expiring,
    Expired,
    Untrusted(String),
}

pub async fn run(check: &UptimeCheck, connectors: &Connectors, redactor: &Redactor) -> Verdict {
    judge(check, connectors.ask_probe(&check.source, redactor).await)
}

pub async fn checkup(check: &UptimeCheck, connectors: &Connectors) -> Check {
    let name = &check.name;
    let failed = |why: &str, hint| Failure::not_sent(format!("{name}: {why}")).hint(hint).into();
    match run(check, connectors, &Redactor::default()).await {
        Verdict::Up => Check::ok(format!("{name} is up")),
        Verdict::Down(why) => failed(&why, "check that it runs, and its [[target.check]]"),
        Verdict::Unchecked(why) => Failure::not_sent(format!("{name}: {why}")).into(),
        Verdict::Certificate(certificate) => {
            let summary = certificate.summary();
            match certificate.flaw {
                None => Check::ok(format!("{name}: {summary}")),
                Some(Flaw::Expiring) => Check::warning(format!("{name}: {summary}"), "renew it"),
                Some(Flaw::Expired) => failed(&summary, "renew it"),
                Some(Flaw::Untrusted(_)) => {
                    failed(&summary, "replace it, or set `self_signed = true` if that is intended")
                }
            }
        }
    }
}

fn judge(check: &UptimeCheck, reply: Reply) -> Verdict {
    match reply.outcome {
        Outcome::Answered => {}
        Outcome::Unavailable => return Verdict::Unchecked(reply.why),
        Outcome::Failed | Outcome::Missing => return Verdict::Down(reply.why),
    }
    let answer = String::from_utf8_lossy(&reply.data);
    if check.is_of_certificate() {
        let unreadable = || Verdict::Unchecked("the certificate's dates cannot be read".into());
        return Certificate::read(&answer, check).map_or_else(unreadable, Verdict::Certificate);
    }
    match (reply.status, check.status, &check.text) {
        (Some(status), Some(wanted), _) if status != wanted => {
            Verdict::Down(format!("it answers with status {status}, not {wanted}"))
        }
        (Some(status), None, _) if !GOOD_STATUSES.contains(&status) => {
            Verdict::Down(format!("it answers with status {status}"))
        }
        (Some(300..400), _, Some(text)) if !answer.contains(text) => Verdict::Down(
            "it answers with a redirect, which is not followed to look for the text".into(),
        ),
        (_, _, Some(text)) if !answer.contains(text) => {
            Verdict::Down("its answer lacks the expected text".into())
        }
        _ => Verdict::Up,
    }
}

impl Certificate {
    fn read(answer: &str, check: &UptimeCheck) -> Option<Self> {
        let value = |name: &str| {
            answer.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
        };
        let days_left: i64 = value("days_left")?.parse().ok()?;
        let flaw = match value("problem") {
            _ if days_left < 0 => Some(Flaw::Expired),
            Some(problem) if !check.self_signed => Some(Flaw::Untrusted(problem.to_owned())),
            _ => (days_left < check.warn_days.into()).then_some(Flaw::Expiring),
        };
        Some(Self { expires: value("expires")?.to_owned(), days_left, flaw })
    }

    pub fn summary(&self) -> String {
        match &self.flaw {
            Some(Flaw::Expired) => format!("the certificate expired at {}", self.expires),
            Some(Flaw::Untrusted(problem)) => format!("the certificate is not trusted: {problem}"),
            Some(Flaw::Expiring) | None => {
                format!("the certificate has {} left", counted(self.days_left as u64, "day"))
            }
        }
    }
}
