//! What a probe finds.

use std::collections::BTreeMap;

use picket_core::text::printable;

use crate::Player;

/// A health sample, by the names that rules use.
pub type Metrics = BTreeMap<&'static str, f64>;

#[derive(Default)]
pub struct Reading {
    pub metrics: Metrics,
    pub players: Option<Vec<Player>>,
    pub resources: Option<Vec<String>>,
}

impl From<Metrics> for Reading {
    fn from(metrics: Metrics) -> Self {
        Self { metrics, ..Self::default() }
    }
}

/// As the output of an action.
pub(crate) fn list_metrics(metrics: Metrics) -> String {
    list_lines(metrics.iter().map(|(name, value)| format!("{name} {value}")))
}

/// A line break within one, as in a player's name, is escaped.
pub(crate) fn list_lines(lines: impl IntoIterator<Item = String>) -> String {
    let lines: Vec<String> = lines.into_iter().map(|line| printable(&line).into_owned()).collect();
    lines.join("\n")
}
