//! Ends a database outage when oxmysql says that it has connected.
//!
//! oxmysql also prints queries and the database's answers, in which a player's line break starts a
//! line that looks just the same. Such a line comes right after another of oxmysql's, and at the
//! same moment as the opening of its message.

use picket_rule_sdk::{Instant, Millis, state};

use super::{DATABASE, connection};
use crate::line::{Line, Writer};
use crate::registry::Registry;
use crate::sighting::Sighting;

const CONNECTED: &str = "Database server connection established!";
/// When oxmysql last began a message that can hold a player's text.
const QUOTED: &str = "driver-quoted";
const SAME_MESSAGE: Millis = 1500;

pub fn declare(registry: &mut Registry) {
    let lines = registry.lines(CONNECTED).context(1, 0);
    registry.watch(lines, |sighting| {
        if has_connected(sighting) {
            sighting.context.recover_subject(DATABASE, Some("The database is back"));
        }
        None
    });
}

/// Call this for every hit, since any of them may open such a message.
pub fn note_message(sighting: &Sighting) {
    let line = &sighting.line;
    let message = line.message();
    if is_oxmysqls(line)
        && message != CONNECTED
        && !message.starts_with(connection::UNABLE)
        && !connection::is_fault(message)
    {
        state::set(QUOTED, &sighting.hit.time);
    }
}

fn has_connected(sighting: &Sighting) -> bool {
    let line = &sighting.line;
    let may_go_on = || {
        sighting.preceding().next().is_none_or(|previous| previous.script() == line.script())
            && state::get::<Instant>(QUOTED)
                .is_some_and(|time| time.abs_diff(sighting.hit.time) <= SAME_MESSAGE)
    };
    is_oxmysqls(line)
        && line.body == CONNECTED
        && Writer::of(sighting) == Writer::Script
        && !may_go_on()
}

fn is_oxmysqls(line: &Line) -> bool {
    line.script() == Some("oxmysql")
}
