//! The line above a post's code block. It is Markdown, so it holds only Picket's own words, users'
//! names and numbers.

use picket_config::Service;
use picket_core::action::{Action, State};
use picket_core::incident::{Incident, Resolution};
use picket_core::principal::{Actor, Principal};
use picket_core::text::{counted, length_in_words};
use picket_core::time::Millis;

use super::Subject;
use crate::notify::layout;
use crate::notify::style::Style;

/// No heading is longer.
const HEADING_UNITS: usize = 240;

pub fn style() -> Style {
    let style = Style::of(Service::Discord);
    Style { limit: style.limit - HEADING_UNITS, ..style }
}

/// As many of these rows as fit in a message, as one block in which they stay text.
pub fn fitted_block(rows: &[String]) -> String {
    let Style { limit, size, disarm, .. } = style();
    let mut used = 0;
    let fitting = rows.iter().map(|row| disarm(row)).take_while(|row| {
        used += size(row) + 1;
        used <= limit
    });
    let mut shown: Vec<String> = fitting.collect();
    if shown.len() < rows.len() {
        shown.push(format!("… {} left out", counted((rows.len() - shown.len()) as u64, "line")));
    }
    layout::fenced(&shown.join("\n"))
}

/// Empty while nobody has done anything, so that a phone's preview starts with the trouble.
pub fn heading(subject: &Subject, now: Millis) -> String {
    match subject {
        Subject::Incidents(incidents) => of_incidents(incidents, now),
        Subject::Approval(action) => of_approval(action),
        Subject::Replaced => "A later message has taken the place of this one.".to_owned(),
        Subject::Forgotten => "This is too old for Picket to know how it stands.".to_owned(),
    }
}

pub fn not_whole(action: i64) -> String {
    format!(
        "The command cannot be shown here exactly as it would run, so there is no Approve button. \
         Read it in the dashboard, or run `picket approvals` and `picket approve {action}`."
    )
}

fn of_incidents(incidents: &[Incident], now: Millis) -> String {
    let open: Vec<&Incident> = incidents.iter().filter(|incident| incident.is_open()).collect();
    let over = match (incidents, open.len()) {
        ([only], 0) => return ending(only),
        (_, 0) => return format!("✅ **All {} of these have ended.**", incidents.len()),
        (_, left) if left == incidents.len() => None,
        (_, left) => Some(format!("{left} of these {} still open.", incidents.len())),
    };
    let loud = open.iter().filter(|incident| !incident.disposition.is_silenced(now));
    let takers: Option<Vec<_>> =
        loud.map(|incident| incident.disposition.acknowledged_by.as_ref()).collect();
    let handled = takers.map(|takers| match (takers.first(), &open[0].disposition.silence) {
        (Some(by), _) => format!("👀 **Acknowledged** by {}.", who(by)),
        (None, Some(silence)) if silence.until > now => {
            format!("🔕 **Silenced** by {} until {}.", who(&silence.by), moment(silence.until))
        }
        (None, _) => "🔕 **Muted.**".to_owned(),
    });
    handled.into_iter().chain(over).collect::<Vec<_>>().join(" ")
}

fn ending(incident: &Incident) -> String {
    let ended = incident.over_at();
    let lasted = length_in_words(ended.saturating_sub(incident.first_seen));
    match &incident.disposition.resolution {
        Some(Resolution::Person(by)) => format!("✅ **Resolved** by {}.", who(by)),
        Some(Resolution::Action { .. }) => {
            format!("✅ **Over.** Picket mended it at {}, after {lasted}.", moment(ended))
        }
        Some(Resolution::Recovery { .. }) => {
            format!("✅ **Over** since {}. It lasted {lasted}.", moment(ended))
        }
        Some(Resolution::Quiet) | None => format!(
            "💤 **Gone quiet** since {}. Picket has not seen it recover.",
            moment(incident.last_seen)
        ),
    }
}

/// The action's note is left out, as it can quote the server's answer.
fn of_approval(action: &Action) -> String {
    let audit = format!("See `picket audit {}`.", action.id);
    let by = match &action.decided_by {
        _ if action.state == State::Pending => return String::new(),
        Some(by) if action.approved => who(by),
        Some(by) => return format!("🚫 **Denied** by {}. It did not run.", who(by)),
        None => return format!("⌛ **No longer waiting.** Nobody approved it. {audit}"),
    };
    let (mark, outcome) = match action.state {
        State::Done => ("✅", "It has run.".to_owned()),
        State::Verified => ("✅", "It has run, and Picket saw that it worked.".to_owned()),
        State::DryRun => ("✅", "This is a dry run, so nothing was sent.".to_owned()),
        State::Failed => ("❌", format!("It failed. {audit}")),
        State::Unverified | State::Unknown => {
            ("⚠️", format!("Picket cannot tell whether it worked. {audit}"))
        }
        State::Refused | State::Skipped | State::Escalated => {
            ("⚠️", format!("It did not run after all. {audit}"))
        }
        State::Pending | State::Queued | State::Running | State::Verifying => {
            ("⏳", "It is under way.".to_owned())
        }
    };
    format!("{mark} **Approved** by {by}. {outcome}")
}

/// Discord shows a mention as the person's name. It pings nobody, since no message allows that.
fn who(principal: &Principal) -> String {
    match &principal.actor {
        Actor::DiscordUser { id } => format!("<@{id}>"),
        Actor::User { name } => format!("`{name}`"),
        other => other.in_words(),
    }
}

/// Discord shows it in each reader's own time zone.
fn moment(time: Millis) -> String {
    format!("<t:{}:f>", time / 1000)
}
