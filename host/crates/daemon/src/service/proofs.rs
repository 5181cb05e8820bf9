//! Watches the logs for the lines that show that actions worked.

use std::collections::BTreeMap;

use picket_core::finding::Proof;
use picket_core::pattern::Pattern;
use picket_core::time::{MINUTE, Millis};

/// A proof's own wait starts only once its action has finished.
const FOR_THE_ACTION: Millis = MINUTE;

#[derive(Default)]
pub struct Proofs(Vec<Awaited>);

struct Awaited {
    action: i64,
    target: String,
    pattern: Pattern,
    captures: BTreeMap<String, String>,
    until: Millis,
}

impl Proofs {
    pub fn await_line(&mut self, action: i64, target: String, proof: Proof, now: Millis) {
        // It passed this check when its pack was loaded.
        let Ok(pattern) = Pattern::new(&proof.regex) else { return };
        let until = now + FOR_THE_ACTION + proof.within;
        self.0.push(Awaited { action, target, pattern, captures: proof.captures, until });
    }

    /// The actions that these lines prove.
    pub fn met_by(&mut self, target: &str, lines: &str, now: Millis) -> Vec<i64> {
        self.0.retain(|awaited| awaited.until > now);
        let met = self.0.extract_if(.., |awaited| {
            awaited.target == target && lines.lines().any(|line| awaited.is_met_by(line))
        });
        met.map(|awaited| awaited.action).collect()
    }
}

impl Awaited {
    fn is_met_by(&self, line: &str) -> bool {
        self.pattern.is_match(line) && {
            let groups: BTreeMap<String, String> = self.pattern.groups(line).into_iter().collect();
            self.captures.iter().all(|(name, value)| groups.get(name) == Some(value))
        }
    }
}
