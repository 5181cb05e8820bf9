//! Asks the host for the lines that the formats need. Every pattern has fixed text, so the lines of
//! other programs cost nothing.

use picket_rule_sdk::{Manifest, PatternId, Trigger, escape};

use crate::format::{Format, Place};
use crate::line::{MARGIN, minecraft_header};
use crate::progress;
use crate::template::longest_literal;

const TROUBLE: &str = "WARN|WARNING|ERROR|FATAL|CRITICAL|EMERGENCY";
/// The headers of BungeeCord and old servers, of Bedrock, and of Fabric before the game has loaded.
const OTHER_TROUBLE: [&str; 3] = [
    r"(?:[0-9/-]{10} )?[0-9:]{8} \[(?:WARNING|SEVERE)\]",
    r"\[[0-9-]{10} [0-9:]{12} (?:WARN|ERROR)\]",
    r"\[[0-9:]{8}\] \[(?:WARN|ERROR)\] \[Fabric",
];
/// What follows the header on a line that continues an entry. `Line::continues_entry` decides.
const CONTINUES: &str = r"(?::| \[[^\]]*\]:(?: \[[^\]]*\]:)?)? (?:[ \t]+[^ \t]|at [^ ]+\(|Caused by: |\.\.\. [0-9]|#[0-9]+ |--- (?:Stack|End of e)|Suspected Plugins:|Exception details below:)";
/// A line with no `:00:`, and so with no time and no header.
const HAS_NO_TIME: &str = "^(?:[^:]|:+[^0-9:]|:+[0-9][^0-9]|:+[0-9]{2}[^:])*(?::+[0-9]{0,2})?$";
/// A crash report's heading is this far above its description.
const LINES_BEFORE: u32 = 8;
const LINES_READ_ON: u32 = 150;

pub struct Triggers {
    /// The first line of a warning or an error, with its body.
    pub entry: u32,
    /// A later line of one, if it has a header of its own.
    pub continuation: u32,
    /// A line that may show a start to be getting on.
    pub progress: u32,
    single_line: u32,
    reading_on: u32,
}

impl Triggers {
    pub fn declare(manifest: &mut Manifest, formats: &[Format]) -> Self {
        let trouble = format!("^{MARGIN}{}", minecraft_header(TROUBLE));
        let stderr = format!(r"^{MARGIN}{} \[STDERR", minecraft_header("INFO"));
        let continuations =
            [format!("{trouble}{CONTINUES}"), format!(r"{stderr}/?\]: \[[^\]]*\]:{CONTINUES}")]
                .map(|regex| manifest.pattern(regex));
        // A margin may have a time too. Behind one, a body's line is told by its start.
        let is_body =
            manifest.pattern(format!(r"{HAS_NO_TIME}|^[ \t]|^Time: |^Date/Time: |\]{CONTINUES}"));

        let mut entries = vec![manifest.pattern(trouble), manifest.pattern(stderr)];
        entries.extend(OTHER_TROUBLE.map(|header| manifest.pattern(format!("^{MARGIN}{header}"))));
        let mut single_lines = Vec::new();
        let mut reading_on = Vec::new();
        for format in formats {
            let patterns = match format {
                Format { reads_on: true, .. } => &mut reading_on,
                Format { place: Place::AnyLevel, .. } => &mut single_lines,
                Format { place: Place::Trouble, is_unmistakable: false, .. } => continue,
                _ => &mut entries,
            };
            patterns.push(pattern_of(manifest, format));
        }
        let mut entry = Trigger::any_of(entries).context(LINES_BEFORE, 0).trace(is_body);
        entry.none_of.extend(continuations);
        let loading = progress::HEADERS.map(|regex| manifest.pattern(regex));
        Self {
            entry: manifest.trigger(entry),
            continuation: manifest.trigger(Trigger::any_of(continuations)),
            single_line: manifest.trigger(Trigger::any_of(single_lines)),
            reading_on: manifest
                .trigger(Trigger::any_of(reading_on).context(LINES_BEFORE, LINES_READ_ON)),
            progress: manifest.trigger(Trigger::any_of(loading)),
        }
    }

    pub fn of(&self, format: &Format) -> u32 {
        match format {
            Format { reads_on: true, .. } => self.reading_on,
            Format { place: Place::AnyLevel, .. } => self.single_line,
            _ => self.entry,
        }
    }
}

fn pattern_of(manifest: &mut Manifest, format: &Format) -> PatternId {
    let literals: Vec<String> =
        format.templates.iter().map(|template| escape(longest_literal(template))).collect();
    let literals = literals.join("|");
    manifest.pattern(match format.place {
        Place::Trouble | Place::AnyLevel => format!(r"[A-Z]\].*(?:{literals})"),
        Place::Bare => literals,
    })
}
