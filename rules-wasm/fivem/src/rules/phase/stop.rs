//! Tells a planned stop from a failure, and reports `server-stopped` for an admin's.
//!
//! txAdmin announces every shutdown in the same way, in the owner's language. What differs is the
//! author, who is an admin or `txAdmin`, and that a schedule's reason has its time of day.

use picket_rule_sdk::{Finding, Instant, Millis, Phase, Rule, Severity, state};

use super::boot;
use super::status::{SAME_STOP, Stage, Status};
use crate::line::{Line, Writer};
use crate::registry::{Registry, containing};
use crate::rules::server::exit::{forced_restart, is_closure, restart_reason};
use crate::sighting::Sighting;
use crate::text::{between, contains_any, shorten, split_digits, whole_part};

const RULE: &str = "server-stopped";
const SHUTTING_DOWN: &str = "serverShuttingDown";
const COUNTDOWN: &str = "scheduledRestart";
const QUITTING: &str = "-> Quitting: ";
const QUIT: &str = "quit \"";
/// When txAdmin gave its last warning of a scheduled restart, which is a minute before it.
const LAST_WARNING: &str = "last-warning";
const LONGEST_NOTICE: Millis = 5 * 60_000;

/// Parts of the word for a restart, in lower case, in most of txAdmin's languages. In any other,
/// a restart is told as a stop.
const RESTART_WORDS: [&str; 27] = [
    "restart",
    "reinici",
    "redémarr",
    "neustart",
    " neu",
    "riavvi",
    "herstart",
    "opnieuw",
    "genstart",
    "omstart",
    " om ",
    "på nytt",
    "uudelleen",
    "újra",
    "ponown",
    "ponovo",
    "reporn",
    "yeniden",
    "taaskäiv",
    "перезап",
    "перезаг",
    "перезав",
    "рестарт",
    "επανεκκ",
    "重启",
    "重啟",
    "再起動",
];
const FAILURE_WORDS: [&str; 7] =
    ["crash", "hang detected", "not responding", "failed", "timed out", "needs to be", "absturz"];

/// A stop that was asked for.
#[derive(Default)]
struct Stop {
    admin: Option<String>,
    note: String,
    has_quit: bool,
    notice: Millis,
}

pub fn declare(registry: &mut Registry) {
    registry.rule(Rule::new(RULE, "An admin stopped or restarted the server"));
    let signs = [SHUTTING_DOWN, COUNTDOWN, QUITTING, QUIT, "Restarting server"];
    let lines = registry.lines(containing(signs)).for_rule(RULE).context(3, 0);
    registry.watch(lines, read);
}

fn read(sighting: &Sighting) -> Option<Finding> {
    let message = sighting.line.message();
    let stop = match Writer::of(sighting) {
        Writer::Engine => quitting(sighting, message.strip_prefix(QUITTING)?)?,
        Writer::TxAdmin if restart_reason(&sighting.line).is_some() => {
            restarting(sighting);
            return None;
        }
        // Old versions put `> ` before a command. Without it, any program may have said `quit`.
        Writer::Untagged if message.starts_with(QUIT) && !sighting.line.arrowed => return None,
        Writer::TxAdmin | Writer::Untagged => command(message, sighting.hit.time)?,
        Writer::Script | Writer::Unknown => return None,
    };
    let mut status = Status::load();
    let is_new = begin(&mut status, sighting, &stop);
    status.save();
    let admin = stop.admin.filter(|_| is_new)?;
    let finding = Finding::new(RULE, Severity::Info, format!("The server was {}", stop.note))
        .cause("An admin asked for it on txAdmin.")
        .field("admin", admin)
        .key(stop.note)
        .quiet_after(60_000);
    Some(finding)
}

/// False if the line only repeats a stop that is under way, or follows from a failure.
fn begin(status: &mut Status, sighting: &Sighting, stop: &Stop) -> bool {
    let now = sighting.hit.time;
    let is_recent = status.stopped_at.is_some_and(|time| time.abs_diff(now) <= SAME_STOP);
    if let Stage::Stopping { has_quit, notice } = &mut status.stage
        && is_recent
    {
        *has_quit |= stop.has_quit;
        *notice = stop.notice.max(*notice);
        return false;
    }
    if stop.admin.is_none() && status.has_just_failed(now) {
        return false;
    }
    boot::end_if_untimed(status, sighting);
    status.enter(Stage::Stopping { has_quit: stop.has_quit, notice: stop.notice });
    status.stopped_at = Some(now);
    status.announce(sighting.context, Phase::Stopping, &stop.note);
    true
}

/// `Restarting server: REASON`, which txAdmin prints before it ends the old process.
fn restarting(sighting: &Sighting) {
    let now = sighting.hit.time;
    let forced = forced_restart(&sighting.line);
    let follows_quit = forced.is_some_and(is_closure) && super::has_just_quit(now);
    let mut status = Status::load();
    let reason = restart_reason(&sighting.line).unwrap_or_default();
    let is_planned = forced.is_none() && contains_any(reason, &["sched", "request", "update"]);
    let note = if is_planned { planned_note(reason) } else { "restarted by txAdmin".to_owned() };
    if is_planned {
        // A hang that came and went is no reason to doubt txAdmin's own word.
        status.failed_at = None;
        begin(&mut status, sighting, &Stop { note: note.clone(), ..Stop::default() });
    } else if !follows_quit {
        status.enter(Stage::Ended { lacks_port: false });
        status.stopped_at = None;
        status.failed_at = Some(now);
    }
    status.announce(sighting.context, Phase::Starting, &note);
    status.save();
}

/// A command that txAdmin has sent to the server.
fn command(message: &str, now: Instant) -> Option<Stop> {
    if let Some(reason) = message.strip_prefix(QUIT) {
        return quit(reason.trim_end_matches('"'));
    }
    let (event, data) = message.strip_prefix("txaEvent ")?.split_once(' ')?;
    // The JSON's quotes are escaped, or in older versions replaced by a look-alike.
    let data = data.replace("\\\"", "\"").replace('＂', "\"");
    match event.trim_matches('"') {
        SHUTTING_DOWN => shutting_down(&data, now),
        COUNTDOWN if number(&data, "secondsRemaining")? <= 60 => {
            state::set(LAST_WARNING, &now);
            None
        }
        _ => None,
    }
}

fn shutting_down(data: &str, now: Instant) -> Option<Stop> {
    let message = text(data, "message").unwrap_or_default();
    let notice = number(data, "delay").unwrap_or(0).min(LONGEST_NOTICE);
    let author = text(data, "author")?;
    if !author.is_empty() && author != "txAdmin" {
        let action = message.split(['(', '（']).next().unwrap_or_default().to_lowercase();
        let is_restart = contains_any(&action, &RESTART_WORDS);
        return Some(Stop { notice, ..by_admin(author, is_restart) });
    }
    let warned = state::get::<Instant>(LAST_WARNING);
    let is_due = warned.is_some_and(|time| time.abs_diff(now) <= 2 * SAME_STOP);
    state::delete(LAST_WARNING);
    let is_planned = !tells_of_failure(message) && (is_due || tells_of_plan(message));
    is_planned.then(|| Stop { note: planned_note(message), notice, ..Stop::default() })
}

fn quitting(sighting: &Sighting, reason: &str) -> Option<Stop> {
    let admin = sighting.hit.before.iter().rev().find_map(|text| typed_quit(text));
    let stop = match admin {
        Some(admin) => by_admin(&admin, false),
        None => quit(reason)?,
    };
    Some(Stop { has_quit: true, ..stop })
}

/// The admin in `║                 Ana║ quit`, which is the echo of txAdmin's live console.
fn typed_quit(text: &str) -> Option<String> {
    let line = Line::parse(text);
    let name = line.channel.as_ref()?.name();
    let is_admin = text.starts_with('║') && !matches!(name, "TXADMIN" | "STDERR");
    (is_admin && line.body.split(' ').next() == Some("quit")).then(|| name.to_owned())
}

fn quit(reason: &str) -> Option<Stop> {
    // Old versions of txAdmin quit with their announcement, as in `Server restarting (REASON).`
    let is_txadmins = reason.ends_with(").");
    if is_txadmins && (tells_of_failure(reason) || !tells_of_plan(reason)) {
        return None;
    }
    if let Some(admin) = between(reason, "(requested by ", ").") {
        return Some(by_admin(admin, contains_any(&reason.to_lowercase(), &RESTART_WORDS)));
    }
    let note = match reason {
        _ if is_txadmins => planned_note(reason),
        _ if reason.starts_with("Ctrl-C") => "stopped with Ctrl-C".to_owned(),
        "Quit command executed." | "" => "stopped with quit".to_owned(),
        _ => format!("stopped with quit: {}", shorten(reason, 60)),
    };
    Some(Stop { note, ..Stop::default() })
}

fn by_admin(name: &str, is_restart: bool) -> Stop {
    let name = shorten(name, 60);
    let verb = if is_restart { "restarted" } else { "stopped" };
    Stop { note: format!("{verb} by {name}"), admin: Some(name), ..Stop::default() }
}

fn tells_of_failure(reason: &str) -> bool {
    !reason.contains("requested by ") && contains_any(&reason.to_lowercase(), &FAILURE_WORDS)
}

fn tells_of_plan(reason: &str) -> bool {
    time_of_day(reason).is_some() || contains_any(&reason.to_lowercase(), &["schedul", "request"])
}

fn planned_note(reason: &str) -> String {
    match time_of_day(reason) {
        Some(time) => format!("scheduled restart at {time}"),
        None if reason.contains("request") => "restarted on request".to_owned(),
        None => "scheduled restart".to_owned(),
    }
}

fn time_of_day(text: &str) -> Option<&str> {
    text.match_indices(':').find_map(|(colon, _)| {
        let time = text.get(colon.checked_sub(2)?..colon + 3)?;
        (time.bytes().filter(u8::is_ascii_digit).count() == 4).then_some(time)
    })
}

fn value<'a>(json: &'a str, name: &str) -> Option<&'a str> {
    Some(json.split_once(&format!("\"{name}\":"))?.1.trim_start())
}

fn text<'a>(json: &'a str, name: &str) -> Option<&'a str> {
    Some(value(json, name)?.strip_prefix('"')?.split_once('"')?.0)
}

fn number(json: &str, name: &str) -> Option<u64> {
    whole_part(split_digits(value(json, name)?)?.0)
}
