//! Players whom the server dropped, because their connections fell silent or were choked.
//!
//! A client can send any reason that it likes, so none of this leads to a proposal.

mod overflow;
mod timeouts;

pub use timeouts::on_signal;

use super::{database, folder};
use crate::line::{Departure, Line};
use crate::registry::Registry;

pub fn declare(registry: &mut Registry) {
    timeouts::declare(registry);
    overflow::declare(registry);
}

/// The departure, from where its reason starts with one of these texts.
fn departure<'a>(line: &'a Line, openings: &[&str]) -> Option<Departure<'a>> {
    let opens = |text: &&str| openings.iter().any(|opening| text.starts_with(opening));
    let departure = Departure::of(line);
    if line.about_player {
        return departure.filter(|departure| opens(&departure.reason));
    }
    if database::shows_query(line) {
        return None;
    }
    let reason = departure.as_ref().map_or(line.message(), |departure| departure.reason);
    // Some loggers say `dropped: <name> (<reason>)`, or put the reason in brackets of its own.
    let in_brackets = departure.and(reason.split_once('(')).map(|(_, rest)| rest);
    let reason = Some(reason).filter(opens).or(in_brackets.filter(opens))?;
    Some(Departure { player: None, reason })
}

/// Most events are named `resource:what`. Only the folder can tell that there is such a resource.
fn owner(event: &str) -> Option<&str> {
    event.split([':', '/']).next().filter(|name| folder::has_resource(name))
}

/// Where to look for an event.
fn sender(event: &str) -> String {
    match owner(event) {
        Some(resource) => format!("the code in {resource} that sends {event}"),
        None => format!("the script that sends {event}"),
    }
}

fn size(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes} bytes"),
        1000..1_000_000 => format!("{} KB", bytes / 1000),
        _ => format!("{}.{} MB", bytes / 1_000_000, bytes % 1_000_000 / 100_000),
    }
}
