//! When an incident is worth a notice, and what a person can say about one.

use anyhow::Result;
use picket_core::finding::Severity;
use picket_core::notice::{Cause, Notice, Topic};
use picket_core::text::{counted, length_of_time};
use picket_core::time::{MINUTE, Millis};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::{Durability, Incident, Transaction, Writer, incidents, to_json, to_sql};

/// The least time before each reminder. After the last there are no more.
const REMINDERS: [Millis; 4] = [10 * MINUTE, 60 * MINUTE, 240 * MINUTE, 720 * MINUTE];
/// A failure that returns after this long is news again.
const REOPENS_AFTER: Millis = 60 * MINUTE;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attention {
    pub acknowledged: bool,
    /// When the last notice was, and how bad the incident was then.
    told: Option<(Millis, Severity)>,
    reminders: usize,
}

#[derive(Clone, Copy)]
pub enum Handling {
    Acknowledge,
    SilenceUntil(Millis),
    Resolve,
}

enum News {
    Opened,
    Reopened { quiet: Millis },
    Worse,
    GoesOn,
}

impl Writer {
    /// Gives the incident as it then is. A resolved one stays as it was.
    pub fn handle_incident(&self, id: i64, handling: Handling) -> Result<Option<Incident>> {
        self.write(Durability::Full, |connection| {
            crate::ledger::in_transaction(connection, |transaction| {
                transaction.handle_incident(id, handling)
            })
        })
    }
}

impl Transaction<'_> {
    pub(crate) fn handle_incident(&self, id: i64, handling: Handling) -> Result<Option<Incident>> {
        let Some(mut incident) = incidents::by_id(self.0, id)? else { return Ok(None) };
        match handling {
            _ if incident.resolved => {}
            Handling::Acknowledge => incident.attention.acknowledged = true,
            Handling::SilenceUntil(time) => {
                // So that it is heard of again if it outlasts the silence.
                (incident.silenced_until, incident.attention.reminders) = (time, 0);
                incident.attention.acknowledged = false;
            }
            Handling::Resolve => incident.resolved = true,
        }
        save(self.0, &incident)?;
        Ok(Some(incident))
    }
}

/// Call this once findings were added, with how long the incident had been quiet before them.
pub fn consider(connection: &Connection, incident: &mut Incident, quiet: Millis) -> Result<()> {
    let now = incident.last_seen;
    if incident.latest.already_told || incident.silenced_until > now {
        return Ok(());
    }
    let Some(news) = news(incident, quiet) else { return Ok(()) };
    let reminders = match news {
        News::GoesOn => incident.attention.reminders + 1,
        _ => 0,
    };
    let told = Some((now, incident.severity));
    incident.attention = Attention { acknowledged: false, told, reminders };
    save(connection, incident)?;
    let finding = &incident.latest;
    let rule = (!finding.fallback).then(|| format!("{}/{}", finding.pack, finding.rule));
    let notice = notice(incident, &news, rule.as_deref());
    Transaction(connection).queue_notice(&Cause::Incident { id: incident.id, rule }, &notice, now)
}

fn news(incident: &Incident, quiet: Millis) -> Option<News> {
    let Attention { acknowledged, told, reminders } = incident.attention;
    let Some((told_at, told_severity)) = told else { return Some(News::Opened) };
    if incident.severity > told_severity {
        return Some(News::Worse);
    }
    if quiet >= REOPENS_AFTER {
        return Some(News::Reopened { quiet });
    }
    let is_due = incident.last_seen.abs_diff(told_at) >= *REMINDERS.get(reminders)?;
    (is_due && !acknowledged).then_some(News::GoesOn)
}

fn notice(incident: &Incident, news: &News, rule: Option<&str>) -> Notice {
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
        rule.unwrap_or("unexplained")
    );
    Notice {
        event: Topic::Incident,
        severity: incident.severity,
        target: incident.target.clone(),
        title: lead + &latest.summary,
        details: [latest.cause.clone(), Some(pointer), latest.advice.clone()]
            .into_iter()
            .flatten()
            .collect(),
        lines: latest.evidence.iter().map(|it| it.text.clone()).collect(),
        owner: None,
    }
}

fn save(connection: &Connection, incident: &Incident) -> Result<()> {
    let Incident { id, resolved, silenced_until, attention, .. } = incident;
    let sql = "UPDATE incidents SET (resolved, silenced_until, attention) = (?, ?, ?) WHERE id = ?";
    let values = (resolved, to_sql(*silenced_until), to_json(attention), id);
    connection.prepare_cached(sql)?.execute(values)?;
    Ok(())
}
