//! `server-down`: neither the game port nor RCON answers. Also the end of the server's trouble.

use picket_rule_sdk::{Context, Finding, Instant, Lookup, Millis, Rule, Severity, Signal, state};
use serde::{Deserialize, Serialize};

use super::{SERVER, console};
use crate::registry::Registry;
use crate::rules::phase::{self, probes};
use crate::text::shorten;

const RULE: &str = "server-down";
const SIGNALS: [&str; 4] = ["connector-down", "connector-up", "connector-removed", "health"];
const PORTS: [&str; 2] = ["game", "rcon"];
const OUTAGE: &str = "outage";
/// The time of the latest planned stop after which the ports came back.
const CAME_BACK_FROM: &str = "came-back-from";
/// The key of the wake-up at which an outage is reported again, with what the boot has shown.
pub const STILL_DOWN: &str = "still-down";
/// The log may have a better account, and txAdmin writes it every 5 seconds.
const WAIT_FOR_LOG: Millis = 5000;
const UP_AGAIN: &str = "The server is up again";

#[derive(Serialize, Deserialize)]
struct Outage {
    /// Those that have been reported down, the first first.
    connectors: Vec<String>,
    error: String,
    evidence: Evidence,
    /// It had answered before, so its address is right.
    was_up: bool,
    began_in_planned_stop: bool,
    /// The server had already come back from that stop, so the stop does not explain this.
    #[serde(default)]
    is_relapse: bool,
}

/// What the target's other connectors show.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Evidence {
    PanelAnswers,
    MachineAnswers,
    MachineIsSilent,
    PanelIsSilent,
    Nothing,
}

pub fn declare(registry: &mut Registry) {
    registry.rule(Rule::new(RULE, "The server does not answer"));
    registry.manifest.signals.extend(SIGNALS.map(str::to_owned));
}

pub fn on_signal(signal: &Signal, context: &Context) -> Option<Finding> {
    let now = signal.time;
    if signal.kind == "health" {
        // Only the game server's samples count players.
        signal.fields.value("players")?;
        note_answer(context, now);
        probes::answered(context, now);
        return None;
    }
    let connector = signal.fields.value("connector").filter(|name| PORTS.contains(name))?;
    match signal.kind.as_str() {
        "connector-down" => return went_down(signal, connector),
        "connector-up" => note_answer(context, now),
        _ => {
            if take_outage().is_some() {
                context.recover(RULE, SERVER, Some("Picket no longer checks this port"));
            }
        }
    }
    None
}

fn went_down(signal: &Signal, connector: &str) -> Option<Finding> {
    let field = |name| signal.fields.value(name).unwrap_or_default();
    let lists = |name, wanted| field(name).split(',').any(|listed| listed.trim() == wanted);
    if field("silent") != "true" || PORTS.iter().any(|port| lists("answering", *port)) {
        return None;
    }
    probes::went_down();
    let was_up = field("lost") == "true";
    if let Some(mut outage) = state::get::<Outage>(OUTAGE) {
        if !outage.connectors.iter().any(|known| known == connector) {
            outage.connectors.push(connector.to_owned());
            state::set(OUTAGE, &outage);
            return None;
        }
        // Picket has restarted. A connector that has answered since is in a new outage.
        if !was_up {
            return None;
        }
    }
    let evidence = if lists("answering", "txadmin") {
        Evidence::PanelAnswers
    } else if lists("answering", "ssh") {
        Evidence::MachineAnswers
    } else if lists("unreachable", "ssh") {
        Evidence::MachineIsSilent
    } else if lists("unreachable", "txadmin") {
        Evidence::PanelIsSilent
    } else {
        Evidence::Nothing
    };
    let outage = Outage {
        connectors: vec![connector.to_owned()],
        error: shorten(field("error"), 300),
        evidence,
        was_up,
        began_in_planned_stop: phase::planned_stop().is_some(),
        is_relapse: phase::planned_stop()
            .is_some_and(|stop| state::get(CAME_BACK_FROM) == Some(stop)),
    };
    state::set(OUTAGE, &outage);
    Some(finding(&outage))
}

fn note_answer(context: &Context, now: Instant) {
    if take_outage().is_some() {
        if let Some(stop) = phase::planned_stop() {
            state::set(CAME_BACK_FROM, &stop);
        }
        recover(context);
        probes::came_back(now);
    }
}

fn take_outage() -> Option<Outage> {
    let outage = state::get(OUTAGE)?;
    state::delete(OUTAGE);
    state::cancel_wake(STILL_DOWN);
    Some(outage)
}

/// Whether the server's ports used to answer, and do not now.
pub fn has_gone_down() -> bool {
    state::get::<Outage>(OUTAGE).is_some_and(|outage| outage.was_up)
}

/// Ends the server's trouble on the log's word, which counts for less than the ports'.
pub fn recover_unless_down(context: &Context, now: Instant) {
    match state::get::<Outage>(OUTAGE) {
        None => recover(context),
        Some(outage) if outage.began_in_planned_stop => {
            state::wake_at(STILL_DOWN, now);
        }
        Some(_) => {}
    }
}

fn recover(context: &Context) {
    console::forget_crash();
    context.recover_subject(SERVER, Some(UP_AGAIN));
}

/// The outage began in a planned stop and has outlasted the boot. The host keeps this account in
/// place of the first, and tells it if the stop overruns.
pub fn still_down() -> Option<Finding> {
    let mut outage: Outage = state::get(OUTAGE)?;
    outage.began_in_planned_stop = phase::planned_stop().is_some();
    state::set(OUTAGE, &outage);
    if outage.is_relapse && !outage.began_in_planned_stop {
        return Some(unexcused(&outage));
    }
    let finding = finding(&outage)
        .cause("Its log shows that it has started, but it does not answer.")
        .advice("Check the endpoint_add lines in server.cfg, and the firewall.");
    Some(finding)
}

fn finding(outage: &Outage) -> Finding {
    unexcused(outage).caused_by("stop")
}

fn unexcused(outage: &Outage) -> Finding {
    const START_IT: &str = "Read the end of its log, then start it again.";
    let (cause, advice) = match outage.evidence {
        Evidence::PanelAnswers => (
            "txAdmin still answers, so the machine is up and FXServer has stopped or hung.",
            "Read the end of its console on txAdmin, then start it there.",
        ),
        Evidence::MachineAnswers => {
            ("The machine still answers by SSH, so FXServer has stopped or hung.", START_IT)
        }
        Evidence::MachineIsSilent => (
            "SSH does not answer either, so it is the machine or the network.",
            "Check the machine on your host's panel, and the host's status page.",
        ),
        Evidence::PanelIsSilent => (
            "txAdmin does not answer either. It has ended too, or the machine cannot be reached.",
            "Check that the machine is up, then start txAdmin again.",
        ),
        Evidence::Nothing => ("Its port does not answer.", START_IT),
    };
    let mut cause = cause.to_owned();
    if !outage.was_up {
        cause.push_str(
            " It has not answered since Picket started, so check its address in the config too.",
        );
    }
    Finding::new(RULE, Severity::Critical, "The server is down")
        .cause(cause)
        .advice(advice)
        .optional_field("connector", outage.connectors.first())
        .optional_field("error", (!outage.error.is_empty()).then_some(&outage.error))
        .key(SERVER)
        .about(SERVER)
        .until_recovered()
        .wait(WAIT_FOR_LOG)
}
