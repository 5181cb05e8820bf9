//! How often each rule has fired since the daemon started, for the metrics.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use picket_core::incident::Tally;

/// Each is a series in Prometheus. Findings beyond these are counted under [`RuleOnTarget::other`].
const MAX_SERIES: usize = 5000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleOnTarget {
    pub target: String,
    pub pack: String,
    pub rule: String,
}

/// Clones share their counts, since the status is copied for each request.
#[derive(Clone, Default)]
pub struct RuleCounts(Arc<Mutex<BTreeMap<RuleOnTarget, u64>>>);

impl RuleOnTarget {
    /// No name has brackets, so this is never a real rule.
    fn other() -> Self {
        Self { target: "(other)".into(), pack: "(other)".into(), rule: "(other)".into() }
    }
}

impl RuleCounts {
    pub fn add(&self, findings: &Tally) {
        let mut counts = self.lock();
        for group in findings.groups() {
            let key = group.key.clone();
            // Watches come and go under any name, and would use up the series.
            let target =
                if key.target.starts_with("watch/") { "watch/*".into() } else { key.target };
            let mut rule = RuleOnTarget { target, pack: key.pack, rule: key.rule };
            if counts.len() >= MAX_SERIES && !counts.contains_key(&rule) {
                rule = RuleOnTarget::other();
            }
            *counts.entry(rule).or_default() += group.count;
        }
    }

    /// The counts, and a zero for as many of the `idle` rules as there is room for. Prometheus sees
    /// no increase in a series that begins at 1, so it would miss each rule's first finding.
    pub fn with_zeros(
        &self,
        idle: impl Iterator<Item = RuleOnTarget>,
    ) -> BTreeMap<RuleOnTarget, u64> {
        let mut counts = self.lock().clone();
        for rule in idle {
            if counts.len() >= MAX_SERIES {
                break;
            }
            counts.entry(rule).or_default();
        }
        counts
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<RuleOnTarget, u64>> {
        self.0.lock().expect("nothing panics while it is held")
    }
}

#[cfg(test)]
mod tests {
    use picket_core::finding::{Finding, Severity};

    use super::*;

    fn rule(number: usize) -> RuleOnTarget {
        RuleOnTarget { target: "rp".into(), pack: "p".into(), rule: number.to_string() }
    }

    #[test]
    fn the_series_are_bounded_and_no_finding_goes_uncounted() {
        let counts = RuleCounts::default();
        let fire = |numbers: std::ops::Range<usize>| {
            let mut tally = Tally::default();
            for number in numbers {
                let rule = number.to_string();
                tally.add("rp", Finding::bare("p".into(), rule, Severity::Error, "x".into()), 0);
            }
            counts.add(&tally);
        };
        fire(90_000..90_001);
        let shown = counts.with_zeros((0..).map(rule));
        assert_eq!((shown.len(), shown[&rule(90_000)], shown[&rule(0)]), (MAX_SERIES, 1, 0));

        fire(0..MAX_SERIES + 9);
        fire(90_000..90_001);
        let shown = counts.with_zeros((0..).map(rule));
        assert_eq!(shown.len(), MAX_SERIES + 1);
        assert_eq!((shown[&rule(90_000)], shown[&RuleOnTarget::other()]), (2, 10));
    }
}
