//! What a replay assumed, and what it left out.

use std::collections::BTreeMap;
use std::time::Duration;

use indicatif::HumanCount;
use picket_core::text::counted;
use picket_core::time::Millis;
use picket_daemon::present;
use picket_daemon::replay::{Played, Simulation, Timing};

use crate::cli::style::local;

const FOR_A_FILE: &str =
    "Assumed: each action was needed and worked at once, and nobody approved any.";

/// `target` is None without a config.
pub fn on(
    played: &Played,
    target: Option<&str>,
    cuts: &BTreeMap<String, Millis>,
    simulations: &[Simulation],
) -> Vec<String> {
    let mut notes = on_time(played);
    let sides =
        if simulations.len() > 1 { [" before the edit", " after the edit"] } else { [""; 2] };
    for (simulation, side) in
        simulations.iter().zip(sides).filter(|(simulation, _)| simulation.shed > 0)
    {
        notes.push(format!(
            "Shed and not listed{side}: {}, as a pack made too many different ones at once.",
            counted(simulation.shed, "proposal")
        ));
    }
    for (target, time) in cuts {
        let time = present::moment(*time, played).time.map(local).unwrap_or_default();
        notes.push(format!(
            "Retention has cut the start: {target} is replayed from {time}, with no counts and \
             its budget unspent."
        ));
    }
    if played.timing == Timing::Recorded {
        notes.push(
            "With today's packs and config, and the answers that servers and people gave.".into(),
        );
        if simulations.iter().any(|simulation| simulation.assumed > 0) {
            notes.push(
                "Assumed: what the daemon never tried was needed, and worked at once.".into(),
            );
        }
    } else {
        notes.push(FOR_A_FILE.to_owned());
        notes.push(match target {
            Some(target) => format!("With the settings of {target}, and its budget unspent."),
            None => "With the default settings and no grants; --config uses your own.".to_owned(),
        });
    }
    // A pack that leaves shadow in a comparison is not left out.
    let last = simulations.last().into_iter().flat_map(|simulation| &simulation.packs().active);
    notes.extend(last.filter(|active| active.shadow).map(|active| {
        let name = active.pack.name();
        format!("`{name}` is in shadow, so it is left out; --against its file shows what it does.")
    }));
    for active in simulations.iter().flat_map(|simulation| &simulation.packs().active) {
        let name = active.pack.name();
        let health = active.pack.health();
        let note = format!("`{name}` had a fault or met a limit, so it may have missed something.");
        if !active.shadow && health.faults + health.shed > 0 && !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes
}

fn on_time(played: &Played) -> Vec<String> {
    let exactly = |length| humantime::format_duration(Duration::from_millis(length));
    let stamps = format!(
        "{} of {} had timestamps",
        HumanCount(played.stamped),
        counted(played.lines, "line")
    );
    match played.timing {
        Timing::Recorded => Vec::new(),
        Timing::Stamped => vec![format!("{stamps}; `--pace` overrides them.")],
        Timing::Paced(pace) => {
            let paced = format!(
                "{stamps}, and none was used: the lines are taken as {} apart (`--pace`).",
                exactly(pace)
            );
            let held = (played.held > pace).then(|| {
                format!(
                    "Lines that read as one trace were decided together, which held findings for \
                     up to {}.",
                    exactly(played.held)
                )
            });
            [paced].into_iter().chain(held).collect()
        }
    }
}
