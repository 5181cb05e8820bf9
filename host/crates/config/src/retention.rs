//! How long things are kept.

use std::time::Duration;

use picket_core::diagnostic::Diagnostic;
use picket_core::time::{DAY, MINUTE, Millis};
use schemars::JsonSchema;
use serde::Deserialize;

use super::document::Document;
use super::spanned::Spanned;

/// How long things are kept after they last changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retention {
    pub incidents: Millis,
    pub audit: Millis,
    pub lines: Millis,
    /// For each source.
    pub line_bytes: usize,
}

impl Retention {
    pub fn keeps_lines(&self) -> bool {
        self.lines > 0 && self.line_bytes > 0
    }

    /// Often enough that nothing stays for much more than twice its time.
    pub fn prune_every(&self) -> Duration {
        let shortest =
            if self.lines == 0 { self.incidents } else { self.incidents.min(self.lines) };
        Duration::from_millis(shortest.clamp(1000, 10 * MINUTE))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenRetention {
    /// How long an incident, or a task that has ended, is kept: "30d" by default.
    incidents: Option<Spanned<String>>,
    /// How long an ended action is kept: "365d" by default, and 7 days at least.
    audit: Option<Spanned<String>>,
    /// How long recent lines are kept: "7d" by default. "0s" keeps none.
    lines: Option<Spanned<String>>,
    /// How many KiB of lines are kept for each source: 2048 by default.
    lines_kib: Option<u32>,
}

impl WrittenRetention {
    pub fn check(self, document: &Document) -> Result<Retention, Diagnostic> {
        let keep = |written: Option<Spanned<String>>, least, days| {
            written.map_or(Ok(days * DAY), |text| document.duration_of_at_least(&text, least))
        };
        Ok(Retention {
            incidents: keep(self.incidents, "1s", 30)?,
            // The audit is kept for a week at least, because budgets are counted from it.
            audit: keep(self.audit, "7d", 365)?,
            lines: keep(self.lines, "0s", 7)?,
            line_bytes: self.lines_kib.unwrap_or(2048) as usize * 1024,
        })
    }
}
