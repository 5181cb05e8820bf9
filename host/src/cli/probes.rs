//! Shows a pack's probes for review, and what probes have asked.

use std::io::{self, Write};

use picket_api::wire::{Probe, ProbeUse};
use picket_core::text::{clipped, counted, length_of_time, printable, with_nothing_hidden};

use super::style::{DIM, labelled, local};
use super::write_json;

const REASON_BYTES: usize = 200;

/// The pack's own words come first and are kept to one short line, so that they can neither pass
/// for what the probe does nor scroll it out of view.
pub fn write(out: &mut impl Write, probe: &Probe) -> io::Result<()> {
    let Probe { name, description, kind, does, every_ms, granted, .. } = probe;
    let state = if *granted { "granted" } else { "not granted" };
    let reason = with_nothing_hidden(&printable(&clipped(description, REASON_BYTES))).to_string();
    labelled(out, "Probe", &format!("{name}, {state}. Its author says: {reason}"))?;
    let when = every_ms.map(|every| format!(", every {}", length_of_time(every)));
    labelled(out, "", &format!("It {does}{}.", when.unwrap_or_default()))?;
    if matches!(kind.as_str(), "http" | "tcp" | "command") {
        labelled(out, "", "Picket cannot know that this only reads.")?;
    }
    Ok(())
}

/// The newest comes last, as in the audit of actions.
pub fn write_uses(out: &mut impl Write, newest_first: &[ProbeUse], json: bool) -> io::Result<()> {
    if newest_first.is_empty() && !json {
        return writeln!(out, "No probe has been asked.");
    }
    for entry in newest_first.iter().rev() {
        if json {
            write_json(out, entry)?;
            continue;
        }
        let ProbeUse { target, pack, probe, subject, outcome, why, count, last, .. } = entry;
        let colon = if why.is_empty() { "" } else { ": " };
        writeln!(
            out,
            "{}  {target}  {pack}/{probe} {} {DIM}({}, {outcome}{colon}{}){DIM:#}",
            local(*last),
            printable(subject),
            counted(*count, "time"),
            printable(why)
        )?;
    }
    Ok(())
}
