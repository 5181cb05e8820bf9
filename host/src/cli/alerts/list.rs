//! The table of incidents that `alerts` and `status` print.

use std::io::{self, Write};

use indicatif::HumanCount;
use picket_api::wire::{Headline, Trouble};
use picket_core::text::{clipped, counted, printable};

use super::words;
use crate::cli::style::{self, BOLD, DIM, local};

pub const SUMMARY_BYTES: usize = 120;

/// What has ended must come last.
pub fn write(out: &mut impl Write, troubles: &[Trouble]) -> io::Result<()> {
    let width = troubles.iter().map(|trouble| trouble.headline.target.len());
    let width = width.fold("TARGET".len(), usize::max);
    writeln!(
        out,
        "{DIM}   ID  LAST SEEN        {:width$}  SEVERITY   COUNT  STATE         SUMMARY{DIM:#}",
        "TARGET"
    )?;
    let first_ended = troubles.iter().position(|trouble| trouble.headline.progress.has_ended());
    for (position, Trouble { headline, consequences, consequence_count }) in
        troubles.iter().enumerate()
    {
        if position > 0 && first_ended == Some(position) {
            writeln!(out, "\n{BOLD}Ended{BOLD:#}")?;
        }
        write_row(out, headline, width, false)?;
        for consequence in consequences {
            write_row(out, consequence, width, true)?;
        }
        let rest = consequence_count.saturating_sub(consequences.len());
        if rest > 0 {
            let rest = counted(rest as u64, "more consequence");
            let margin = width + "   ID  LAST SEEN          SEVERITY   COUNT  STATE         ".len();
            writeln!(out, "{:margin$}{DIM}└ {rest}: `picket alerts {}`{DIM:#}", "", headline.id)?;
        }
    }
    Ok(())
}

fn write_row(
    out: &mut impl Write,
    headline: &Headline,
    width: usize,
    is_under_its_cause: bool,
) -> io::Result<()> {
    let Headline { id, target, severity, progress, .. } = headline;
    let is_calm = is_under_its_cause || progress.has_ended() || progress.is_silenced();
    let colour = if is_calm { DIM } else { style::of(*severity) };
    let time = local(headline.last_seen);
    let count = HumanCount(headline.count).to_string();
    let state = words::state(progress);
    write!(
        out,
        "{id:>5}  {time}  {target:width$}  {colour}{severity:8}{colour:#}  {count:>6}  {state:12}  "
    )?;
    let rule = if headline.fallback { "unexplained" } else { &headline.rule };
    let mut notes = vec![rule.to_owned()];
    if !is_under_its_cause {
        notes.extend(words::lasted(progress));
        notes.extend(progress.caused_by.map(|cause| format!("caused by {cause}")));
    }
    let branch = if is_under_its_cause { "└ " } else { "" };
    let summary = clipped(&headline.summary, SUMMARY_BYTES);
    writeln!(out, "{branch}{} {DIM}({}){DIM:#}", printable(&summary), notes.join("; "))
}
