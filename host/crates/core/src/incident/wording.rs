//! The words of an incident's notices.

use super::Incident;
use super::attention::News;
use crate::notice::{Cause, Notice, Topic};
use crate::text::{counted, length_of_time};
use crate::time::MINUTE;

pub fn cause(incident: &Incident) -> Cause {
    Cause::Incident { id: incident.id, rule: rule_name(incident) }
}

pub fn notice(incident: &Incident, news: News) -> Notice {
    let Incident { id, count, latest, .. } = incident;
    let times = counted(*count, "time");
    let lead = match news {
        News::Opened => String::new(),
        News::Reopened { quiet } => {
            format!("Back after {}: ", length_of_time(quiet - quiet % MINUTE))
        }
        News::Worse => "Worse: ".to_owned(),
        News::GoesOn => format!("Still going on, {times}: "),
    };
    let pointer = format!(
        "Incident {id}, {}, {times}. See `picket alerts {id}`; `picket ack {id}` stops reminders.",
        rule_name(incident).as_deref().unwrap_or("unexplained")
    );
    let details = [latest.cause.clone(), Some(pointer), latest.advice.clone()];
    Notice {
        event: Topic::Incident,
        severity: incident.severity,
        target: incident.target.clone(),
        title: lead + &latest.summary,
        details: details.into_iter().flatten().collect(),
        lines: latest.evidence.iter().map(|evidence| evidence.text.clone()).collect(),
        owner: None,
    }
}

/// None if no rule explains the incident.
fn rule_name(incident: &Incident) -> Option<String> {
    let finding = &incident.latest;
    (!finding.fallback).then(|| format!("{}/{}", finding.pack, finding.rule))
}
