//! `event-overflow`: too many events, or too large a one, went over a player's connection.

use picket_rule_sdk::{Finding, Instant, Millis, Rule, Severity, state};
use serde::{Deserialize, Serialize};

use super::{departure, owner, sender, size};
use crate::crowd::{Crowd, WAVE_LENGTH};
use crate::digest::digest;
use crate::line::Line;
use crate::registry::{Registry, containing};
use crate::sighting::Sighting;
use crate::text::{between, shorten, split_digits, starts_with_any};

const RULE: &str = "event-overflow";
/// txAdmin writes its logs every 5 seconds, so this is when the other players' drops are known.
const WAIT_FOR_OTHERS: Millis = 6000;
const LARGE_EVENT: &str = "latest-large-event";
const LARGE_EVENT_MATTERS_FOR: Millis = 120_000;

const LARGE: &str = "sending large event ";
const TOO_LARGE: &str = " is too large to be sent. Total size: ";
const STATE_BAG_FLOOD: &str = " got dropped for sending too many state bag value updates";

/// A limit that FXServer drops a player for passing.
struct Limit {
    reasons: &'static [&'static str],
    name: &'static str,
    cause: &'static str,
    advice: &'static str,
}

const STATE_BAGS: Limit = Limit {
    reasons: &["Reliable state bag packet overflow"],
    name: "a state bag overflow",
    cause: "Their game set state bags faster than the server allows. That is a client script \
            that sets one with replication in a loop, or a cheater.",
    advice: "Look for `state:set(..., true)` in a loop, in the resources changed last.",
};

const LIMITS: [Limit; 5] = [
    Limit {
        reasons: &["Reliable network event overflow", "Unreliable network event overflow"],
        name: "an event overflow",
        cause: "Their game sent more events than the server allows. That is a client script that \
                calls TriggerServerEvent in a loop or, if it is only one player, perhaps a cheater.",
        advice: "Have a player run `neteventlog true` in F8 with developer mode on, and see which \
                 event repeats. Then fix or stop the resource that sends it.",
    },
    Limit {
        reasons: &["Reliable network event size overflow"],
        name: "an event size overflow",
        cause: "Their game sent more data in events than the server allows.",
        advice: "Make the script send less, or send it with TriggerLatentServerEvent.",
    },
    Limit {
        reasons: &["latent event packet overflow"],
        name: "a latent event overflow",
        cause: "Their game sent latent events faster than the server allows.",
        advice: "Lower the bytes a second in the script's TriggerLatentServerEvent calls.",
    },
    Limit {
        reasons: &["Reliable server command overflow", "Reliable server command size overflow"],
        name: "a command overflow",
        cause: "Their game sent more commands than the server allows. That is a script that calls \
                ExecuteCommand in a loop, a held key that is bound to a command, or a cheater.",
        advice: "Look for ExecuteCommand in a loop, and for key bindings to commands that no \
                 client script has.",
    },
    STATE_BAGS,
];

#[derive(Serialize, Deserialize)]
pub struct LargeEvent {
    pub name: String,
    pub bytes: u64,
    time: Instant,
}

pub fn declare(registry: &mut Registry) {
    registry.rule(Rule::new(RULE, "Events are too many or too large for players' connections"));
    let reasons = LIMITS.iter().flat_map(|limit| limit.reasons).copied();
    let drops = registry.lines(containing(reasons)).for_rule(RULE);
    registry.read(drops, read_drop);
    let flood = registry.lines(STATE_BAG_FLOOD).for_rule(RULE).context(0, 2);
    registry.read(flood, read_state_bag_flood);
    let large = registry.lines(containing([LARGE, TOO_LARGE])).for_rule(RULE);
    registry.read(large, read_large_event);
}

/// The latest that the server has warned of, if that was a moment ago.
pub fn large_event(now: Instant) -> Option<LargeEvent> {
    let event: LargeEvent = state::get(LARGE_EVENT)?;
    (event.time.abs_diff(now) <= LARGE_EVENT_MATTERS_FOR).then_some(event)
}

fn read_drop(sighting: &Sighting) -> Option<Finding> {
    LIMITS.iter().find_map(|limit| {
        let departure = departure(&sighting.line, limit.reasons)?;
        let event = departure.reason.split_once("event size overflow: ");
        let event = event.and_then(|(_, rest)| rest.split([' ', ')', '"']).next());
        Some(dropped(sighting, limit, departure.player, event.filter(|name| !name.is_empty())))
    })
}

fn read_state_bag_flood(sighting: &Sighting) -> Option<Finding> {
    let line = &sighting.line;
    let (who, _) = line.message().strip_prefix("Client ")?.rsplit_once(STATE_BAG_FLOOD)?;
    let (player, _id) = who.rsplit_once(' ').filter(|_| !line.is_from_script())?;
    let is_hint = |line: &Line| starts_with_any(line.message(), &["If you believe", "You can "]);
    Some(
        dropped(sighting, &STATE_BAGS, Some(player), None).covers(0, sighting.count_after(is_hint)),
    )
}

fn dropped(
    sighting: &Sighting,
    limit: &Limit,
    player: Option<&str>,
    event: Option<&str>,
) -> Finding {
    let now = sighting.hit.time;
    let key = format!("overflows:{}", limit.name);
    let mut drops: Crowd<Option<u64>> = state::get(&key).unwrap_or_default();
    drops.note(player, event.map(digest), now);
    state::set_until(&key, &drops, now.saturating_add(WAVE_LENGTH));
    let severity = match drops.count() {
        _ if drops.is_wave() => Severity::Error,
        1 if player.is_some() => Severity::Info,
        _ => Severity::Warning,
    };
    // The player chooses the event's name, so a message has it only if another gave the same.
    let is_shared =
        |event: &&str| drops.details().filter(|&&named| named == Some(digest(event))).count() > 1;
    let event = event
        .filter(|event| drops.count() < 2 || is_shared(event))
        .map(|event| shorten(event, 100));
    let (what, advice) = match &event {
        Some(event) => (
            format!("{}, in {event}", limit.name),
            format!("Change {} to send less, or to use TriggerLatentServerEvent.", sender(event)),
        ),
        None => (limit.name.to_owned(), limit.advice.to_owned()),
    };
    Finding::new(RULE, severity, format!("A player was dropped for {what}"))
        .cause(limit.cause)
        .advice(advice)
        .optional_field("player", player.map(|player| shorten(player, 80)))
        .optional_field("resource", event.as_deref().and_then(owner))
        .optional_field("event", event.as_deref())
        .plural(format!("{{count}} players were dropped in {{length}} for {what}"))
        .key(limit.name)
        .rank(event.is_some().into())
        .quiet_after(WAVE_LENGTH)
        .wait(WAIT_FOR_OTHERS)
}

fn read_large_event(sighting: &Sighting) -> Option<Finding> {
    let message = sighting.line.message();
    let (name, rest, is_sent) = match message.strip_prefix(LARGE) {
        Some(rest) => rest.split_once(" (").map(|(name, rest)| (name, rest, true))?,
        None => {
            let name =
                between(message, "Event ", TOO_LARGE).filter(|_| message.starts_with("Event "))?;
            (name, message.split_once(TOO_LARGE)?.1, false)
        }
    };
    let name = shorten(name, 100);
    let bytes: u64 = split_digits(rest)?.0.parse().ok()?;
    let now = sighting.hit.time;
    let finding = if is_sent {
        let event = LargeEvent { name: name.clone(), bytes, time: now };
        state::set_until(LARGE_EVENT, &event, now.saturating_add(LARGE_EVENT_MATTERS_FOR));
        let summary = format!("The event {name} sends {} at once", size(bytes));
        Finding::new(RULE, Severity::Warning, summary)
            .cause("All else that the player is sent waits behind it, so they can lag or time out.")
            .advice(format!(
                "Change {} to send less, or to use TriggerLatentClientEvent.",
                sender(&name)
            ))
    } else {
        let summary = format!("The event {name} was not sent, since it has {}", size(bytes));
        Finding::new(RULE, Severity::Error, summary)
            .cause("It is over FXServer's limit for one event, so whatever waits for it never gets it.")
            .advice(format!("Change {} to send less, or to send it in parts.", sender(&name)))
    };
    let finding =
        finding.optional_field("resource", owner(&name)).field("bytes", bytes.to_string());
    Some(finding.field("event", &name).key(format!("large {name}")).rank(bytes))
}
