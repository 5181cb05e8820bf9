//! Finds the crash in what the game itself shows: its log and its crash dialog.

use crate::line::Line;
use crate::registry::containing;
use crate::sighting::Sighting;
use crate::text::{starts_with_any, strip_any};

/// In the log, the dialog's text follows this.
const CAPTURED: &str = "Process crash captured.";
const CRASH_PHRASES: [&str; 3] = [
    " caused FiveM to stop working",
    " caused RedM to stop working",
    " caused the game to stop working",
];
/// How the lines under a dialog's title start.
const FOOTNOTES: [&str; 5] = [
    "A game error (at ",
    "Legacy crash hash: ",
    "Crash signature: ",
    "Report ID: ",
    "Error uploading",
];

/// A line that opens a report contains one of these.
pub fn signs() -> impl Iterator<Item = &'static str> {
    CRASH_PHRASES.into_iter().chain([CAPTURED])
}

/// Matches at least the lines that go on with a report.
pub fn rest_regex() -> String {
    containing(FOOTNOTES.into_iter().chain(["DumpServ"]))
}

/// What crashed, and how many lines after the hit go on about it.
pub fn crash(sighting: &Sighting) -> Option<(String, u32)> {
    let line = &sighting.line;
    if line.is_from_script() {
        return None;
    }
    if !line.message().starts_with(CAPTURED) {
        return Some((culprit(line)?.to_owned(), footnotes(sighting)));
    }
    // The tag names the process that writes the dump.
    let length = sighting.count_after(|next| {
        !next.tags.is_empty() && next.tags == line.tags && !next.message().starts_with(CAPTURED)
    });
    let title = sighting.following().take(length as usize).find(|next| !next.is_blank());
    Some((
        title.map(|title| title.message().trim_end_matches('.').to_owned()).unwrap_or_default(),
        length,
    ))
}

/// How many lines after the hit close its dialog.
pub fn footnotes(sighting: &Sighting) -> u32 {
    sighting.count_after(|next| starts_with_any(next.message(), &FOOTNOTES))
}

/// The place in `An error at GTA5.exe+1F caused FiveM to stop working.`
fn culprit(line: &Line) -> Option<&str> {
    let rest = strip_any(line.message(), &["An error at ", "A game error (at "])?;
    let (place, _) = CRASH_PHRASES.iter().find_map(|phrase| rest.split_once(phrase))?;
    Some(if place.contains('(') { place } else { place.trim_end_matches(')') })
}
