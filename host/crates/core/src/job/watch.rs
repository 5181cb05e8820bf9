//! A watched process, and the folding of its matches.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{JobOwnership, Launch};
use crate::diagnostic::Diagnostic;
use crate::finding::Severity;
use crate::lines::MAX_CONTEXT_BEFORE;
use crate::pattern;
use crate::text::printable;
use crate::time::Millis;

const MAX_PATTERNS: usize = 50;
const MAX_LABEL_BYTES: usize = 100;
const DEFAULT_CONTEXT: u32 = 10;
const SUMMARIES_KEPT: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WatchState {
    Pending,
    Running,
    Exited,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Watch {
    pub id: String,
    pub ownership: JobOwnership,
    pub launch: Launch,
    /// The watch's own patterns. With none, the config's defaults apply, or else the packs.
    pub patterns: Vec<Pattern>,
    pub state: WatchState,
    pub note: String,
    /// What the packs made of its failure, once it has exited.
    pub diagnosis: Option<String>,
    pub started: Option<Millis>,
    pub updated: Millis,
    /// It was unwatched, and is removed once its processes have gone.
    pub leaving: bool,
    /// It was told to stop, and is kept until it is restarted or unwatched.
    pub is_stopped: bool,
    /// It has exited with an error of its own accord, or could not be started.
    pub has_failed: bool,
    pub matches: u64,
    /// By label, so that one kind of match never holds back another.
    pub bursts: BTreeMap<String, BurstWindow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
// Schemars leaves aliases out.
#[schemars(extend("patternProperties" = { "^contextLines$": { "type": "integer" } }))]
pub struct Pattern {
    /// The lines to match.
    pub regex: String,
    /// What a match is called in notices.
    pub label: String,
    /// How many lines to quote, counting the matching line but not its trace.
    #[serde(alias = "contextLines")]
    pub context_lines: Option<u32>,
}

/// Matches with one label that are told together.
#[derive(Clone, Debug, PartialEq)]
pub struct Burst {
    pub label: String,
    pub count: u64,
    pub severity: Severity,
    /// The first few that differ.
    pub summaries: Vec<String>,
    /// This and `lines` come from the latest match.
    pub explanation: Vec<String>,
    pub lines: Vec<String>,
}

/// The time after a match was told, in which more with its label are held back.
#[derive(Clone, Debug, PartialEq)]
pub struct BurstWindow {
    pub opened: Millis,
    pub held: Option<Burst>,
}

impl Watch {
    pub fn new(
        id: String,
        ownership: JobOwnership,
        launch: Launch,
        patterns: Vec<Pattern>,
        now: Millis,
    ) -> Self {
        Self {
            id,
            ownership,
            launch,
            patterns,
            state: WatchState::Pending,
            note: String::new(),
            diagnosis: None,
            started: None,
            updated: now,
            leaving: false,
            is_stopped: false,
            has_failed: false,
            matches: 0,
            bursts: BTreeMap::new(),
        }
    }

    pub fn enter(&mut self, state: WatchState, note: String, now: Millis) {
        self.ownership.action.take_if(|_| state == WatchState::Pending);
        self.started = (state == WatchState::Running).then_some(now);
        self.state = state;
        self.note = note;
        self.diagnosis = None;
        self.has_failed = false;
        self.updated = now;
    }

    /// Gives it back if it is to be told now. Otherwise it is held until its window ends.
    pub fn fold(&mut self, new: Burst, now: Millis) -> Option<Burst> {
        self.matches += new.count;
        let Some(window) = self.bursts.get_mut(&new.label) else {
            self.bursts.insert(new.label.clone(), BurstWindow { opened: now, held: None });
            return Some(new);
        };
        window.held = Some(match window.held.take() {
            None => new,
            Some(mut old) => {
                let differs = |summary: &String| !old.summaries.contains(summary);
                let summary = new.summaries.into_iter().find(differs);
                old.summaries.extend(summary.filter(|_| old.summaries.len() < SUMMARIES_KEPT));
                let count = old.count + new.count;
                let severity = old.severity.max(new.severity);
                Burst { count, severity, summaries: old.summaries, ..new }
            }
        });
        None
    }

    /// What was held in the windows that have ended. A `throttle` of 0 ends them all.
    pub fn release(&mut self, throttle: Millis, now: Millis) -> Vec<Burst> {
        let mut released = Vec::new();
        self.bursts.retain(|_, window| {
            if now.abs_diff(window.opened) < throttle {
                return true;
            }
            let goes_on = window.held.is_some() && throttle > 0;
            released.extend(window.held.take());
            window.opened = now;
            goes_on
        });
        released
    }
}

impl Pattern {
    pub fn check_all(patterns: &[Self]) -> Result<(), Diagnostic> {
        if patterns.len() > MAX_PATTERNS {
            return Err(Diagnostic::new(
                format!("there are over {MAX_PATTERNS} patterns"),
                "write a pattern pack",
            ));
        }
        for Self { regex, label, .. } in patterns {
            if label.trim().is_empty()
                || label.len() > MAX_LABEL_BYTES
                || printable(label) != *label
            {
                return Err(Diagnostic::new(
                    "a pattern's label is not valid",
                    "give it a short one, on one line",
                ));
            }
            let checked = pattern::Pattern::new(&format!("(?i){regex}"));
            checked.map_err(|error| {
                Diagnostic::new(format!("pattern `{label}`: {}", error.message), error.hint)
            })?;
        }
        Ok(())
    }

    /// The text of a pattern pack with a rule for each, titled by its label.
    pub fn as_pack(patterns: &[Self]) -> String {
        let rules = patterns.iter().enumerate().map(|(position, pattern)| {
            let id = format!("pattern-{position}");
            let Self { regex, label, context_lines } = pattern.clone();
            let before =
                context_lines.unwrap_or(DEFAULT_CONTEXT).saturating_sub(1).min(MAX_CONTEXT_BEFORE);
            toml::toml! {
                id = id
                title = label
                pattern = regex
                ignore_case = true
                before = before
                severity = "info"
                summary = "{@line}"
            }
        });
        let rules: Vec<toml::Table> = rules.collect();
        let pack = toml::toml! {
            rule = rules
            [pack]
            name = "watch"
            version = "1"
        };
        pack.to_string()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::action::Origin;

    proptest! {
        #![proptest_config(picket_test_kit::seeded(300))]

        #[test]
        fn every_match_is_told_once_and_a_label_at_most_once_a_window(
            matches in prop::collection::vec(("[abc]", 0..40u64), 0..100),
        ) {
            let launch = Launch { argv: Vec::new(), cwd: String::new(), env: BTreeMap::new(), shell: false };
            let ownership = JobOwnership::new(Origin::Operator, Default::default());
            let mut watch = Watch::new(String::new(), ownership, launch, Vec::new(), 0);
            let mut now = 0;
            let mut last_told = BTreeMap::new();
            let mut told = 0;
            for (label, pause) in matches.clone() {
                now += pause;
                let severity = Severity::Info;
                let summaries = vec![now.to_string()];
                let one = Burst { label: label.clone(), count: 1, severity, summaries, explanation: Vec::new(), lines: Vec::new() };
                for burst in watch.release(100, now).into_iter().chain(watch.fold(one, now)) {
                    told += burst.count;
                    prop_assert!(last_told.insert(burst.label, now).is_none_or(|before| now - before >= 100));
                }
                prop_assert!(last_told.contains_key(&label), "a new label waits for no other");
            }
            told += watch.release(0, now).iter().map(|burst| burst.count).sum::<u64>();
            prop_assert_eq!((told, watch.bursts.len()), (matches.len() as u64, 0));
        }
    }
}
