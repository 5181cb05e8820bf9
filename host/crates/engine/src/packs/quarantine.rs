//! Rests a pack that keeps faulting, on one target and for a while.

use std::collections::HashMap;
use std::ops::Range;

use picket_core::time::{MINUTE, Millis};

const FAULTS_BEFORE_QUARANTINE: usize = 3;
const FAULTS_COUNT_FOR: Millis = 10 * MINUTE;
/// Each quarantine that follows another is twice as long, up to the longest.
const FIRST_LENGTH: Millis = MINUTE / 2;
const LONGEST: Millis = 10 * MINUTE;

/// By target.
#[derive(Clone, Default)]
pub struct Quarantines(HashMap<String, Record>);

#[derive(Clone, Default)]
struct Record {
    faults: Vec<Millis>,
    /// The latest quarantine. A clock that is set back to before its start ends it, rather than
    /// stretching it.
    quarantine: Option<Range<Millis>>,
}

impl Quarantines {
    /// Gives the length of the quarantine that this fault begins, if it begins one.
    pub fn record_fault(&mut self, target: &str, now: Millis) -> Option<Millis> {
        // Each task is a target, so those that have come and gone must be forgotten.
        self.0.retain(|_, record| record.is_recent(now));
        let record = self.0.entry(target.to_owned()).or_default();
        record.faults.retain(|&time| now.abs_diff(time) < FAULTS_COUNT_FOR);
        record.faults.push(now);
        let length = match &record.quarantine {
            Some(current) if current.contains(&now) => return None,
            Some(last) => LONGEST.min(2 * (last.end - last.start)),
            None if record.faults.len() >= FAULTS_BEFORE_QUARANTINE => FIRST_LENGTH,
            None => return None,
        };
        record.quarantine = Some(now..now + length);
        Some(length)
    }

    /// When the pack is next tried on the target, if it is in quarantine there.
    pub fn until(&self, target: &str, now: Millis) -> Option<Millis> {
        let quarantine = self.0.get(target)?.quarantine.as_ref()?;
        quarantine.contains(&now).then_some(quarantine.end)
    }

    /// The names of the targets on which the pack is in quarantine.
    pub fn targets(&self, now: Millis) -> Vec<String> {
        let resting = self.0.keys().filter(|target| self.until(target, now).is_some());
        let mut targets: Vec<String> = resting.cloned().collect();
        targets.sort();
        targets
    }

    pub fn has_faulted_lately(&self, target: &str, now: Millis) -> bool {
        self.0.get(target).is_some_and(|record| record.is_recent(now))
    }
}

impl Record {
    fn is_recent(&self, now: Millis) -> bool {
        let quarantine_end = self.quarantine.as_ref().map(|quarantine| quarantine.end);
        let last = self.faults.last().copied().max(quarantine_end);
        last.is_some_and(|time| now.abs_diff(time) <= FAULTS_COUNT_FOR)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quarantine_is_for_one_target_and_grows_while_each_new_try_faults() {
        let mut quarantines = Quarantines::default();
        assert_eq!(quarantines.record_fault("b", 0), None);
        let lengths = [0, 1, 2].map(|now| quarantines.record_fault("a", now));
        assert_eq!(lengths, [None, None, Some(30_000)]);
        assert_eq!(quarantines.targets(3), ["a"]);

        let mut now = 2;
        for seconds in [60, 120, 240, 480, 600, 600] {
            now = quarantines.until("a", now).unwrap();
            assert_eq!(quarantines.until("a", now), None);
            assert_eq!(quarantines.record_fault("a", now), Some(seconds * 1000));
        }
        assert_eq!(quarantines.until("a", 0), None);
        assert_eq!(quarantines.record_fault("a", now + 21 * MINUTE), None);
    }
}
