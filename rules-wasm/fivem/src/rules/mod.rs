//! The rules, by family.

mod client;
mod config;
mod connections;
mod database;
mod demand;
pub mod folder;
mod framework;
mod load;
mod phase;
mod resource;
mod routine;
mod script;
mod server;

use phase::{boot, probes};
use picket_rule_sdk::probe::Answer;
use picket_rule_sdk::record::Level;
use picket_rule_sdk::{Context, Finding, Hit, Instant, Lookup, Signal, WakeUp};
use script::Failure;
use server::{console, down, trouble};

use crate::registry::Registry;
use crate::sighting::Sighting;

pub fn declare(registry: &mut Registry) {
    script::declare(registry);
    database::declare(registry);
    server::declare(registry);
    resource::declare(registry);
    config::declare(registry);
    demand::declare(registry);
    routine::declare(registry);
    client::declare(registry);
    connections::declare(registry);
    load::declare(registry);
    phase::declare(registry);
    folder::declare(registry);
}

/// Comes before the hit's own reader.
pub fn note_any_hit(sighting: &Sighting) {
    boot::catch_up(sighting);
    database::note_message(sighting);
}

/// Whether the line is what a player or a visitor typed, for all that it shows.
pub fn is_others_words(sighting: &Sighting) -> bool {
    let line = &sighting.line;
    let is_routine_record = || {
        let level = sighting.context.record().map(|record| record.level);
        matches!(level, Some(Level::Debug | Level::Info))
    };
    let may_quote =
        line.is_from_chat_resource() || (line.may_be_any_programs() && is_routine_record());
    // A chat resource has errors of its own, which start with the runtime's words and not a name.
    let is_script_error = || {
        let event = line.message().strip_prefix("event ").and_then(|rest| rest.split_once(' '));
        line.tags.iter().all(|tag| tag == "js")
            && (Failure::parse(line).or_else(|| Failure::bare(line)).is_some()
                || event.is_some_and(|(_, why)| why == "was not safe for net"))
    };
    line.is_hearsay() || (may_quote && !is_script_error())
}

/// Adds what is known of the server to a finding from the log, and asks for more.
pub fn investigate(finding: Finding, hit: &Hit, context: &Context) -> Finding {
    let finding = folder::from_log(finding, hit, context);
    database::schema::ask_about(&finding, hit, context);
    finding
}

pub fn on_answer(answer: &Answer, now: Instant, context: &mut Context) {
    let findings = match answer.probe.as_str() {
        database::schema::PROBE => Vec::from_iter(database::schema::on_answer(answer)),
        load::ticks::PROBE => load::ticks::on_answer(answer, now, context),
        _ if answer.tag == load::profile::TAG => {
            Vec::from_iter(load::profile::on_answer(answer, now, context))
        }
        _ => return folder::on_answer(answer, now, context),
    };
    for finding in findings {
        context.report(finding);
    }
}

pub fn on_signal(signal: &Signal, context: &Context) -> Vec<Finding> {
    if signal.kind == console::SIGNAL {
        console::read(signal.fields.value("lines").unwrap_or_default(), signal.time)
    } else if signal.kind == folder::SIGNAL {
        folder::on_signal(signal, context);
        Vec::new()
    } else {
        connections::on_signal(signal);
        load::on_signal(signal, context);
        down::on_signal(signal, context).into_iter().collect()
    }
}

pub fn on_wake_up(wake_up: &WakeUp, context: &Context) -> Option<Finding> {
    let now = wake_up.time;
    match wake_up.key.as_str() {
        console::STATUS => return console::unexplained_exit(now),
        down::STILL_DOWN => return down::still_down(),
        boot::END => boot::on_wake_up(context, now),
        probes::BACK => probes::on_wake_up(context, now),
        trouble::RESUMED => trouble::on_resumed(context, now),
        folder::REFRESH => folder::on_refresh(context, now),
        _ => {}
    }
    None
}
