//! The rules, by family.

mod client;
mod database;
pub mod folder;
mod phase;
mod resource;
mod script;
mod server;

use phase::{boot, probes};
use picket_rule_sdk::{Context, Finding, Lookup, Signal, WakeUp};
use server::{console, down, trouble};

use crate::registry::Registry;
use crate::sighting::Sighting;

pub fn declare(registry: &mut Registry) {
    script::declare(registry);
    database::declare(registry);
    server::declare(registry);
    resource::declare(registry);
    client::declare(registry);
    phase::declare(registry);
    folder::declare(registry);
}

/// Comes before the hit's own reader.
pub fn note_any_hit(sighting: &Sighting) {
    boot::catch_up(sighting);
    database::note_message(sighting);
}

pub fn on_signal(signal: &Signal, context: &Context) -> Vec<Finding> {
    if signal.kind == console::SIGNAL {
        console::read(signal.fields.value("lines").unwrap_or_default(), signal.time)
    } else if signal.kind == folder::SIGNAL {
        folder::on_signal(signal, context);
        Vec::new()
    } else {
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
