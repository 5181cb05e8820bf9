//! Watches the logs for the lines that show that actions worked.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use picket_core::finding::Proof;
use picket_core::pattern::Pattern;
use picket_core::time::{MINUTE, Millis};

/// A proof's own wait starts only once its action has finished.
const FOR_THE_ACTION: Millis = MINUTE;

#[derive(Clone, Default)]
pub struct Proofs(Arc<Mutex<Vec<Awaited>>>);

struct Awaited {
    action: i64,
    target: String,
    pattern: Pattern,
    captures: BTreeMap<String, String>,
    until: Millis,
}

impl Proofs {
    pub fn await_line(&self, action: i64, target: String, proof: Proof, now: Millis) {
        // It passed this check when its pack was loaded.
        let Ok(pattern) = Pattern::new(&proof.regex) else { return };
        let until = now + FOR_THE_ACTION + proof.within;
        self.0.lock().unwrap().push(Awaited {
            action,
            target,
            pattern,
            captures: proof.captures,
            until,
        });
    }

    /// The actions that these lines prove.
    pub fn met_by(&self, target: &str, lines: &str, now: Millis) -> Vec<i64> {
        let mut awaited = self.0.lock().unwrap();
        awaited.retain(|it| it.until > now);
        let met = awaited.extract_if(.., |it| {
            it.target == target && lines.lines().any(|line| it.is_met_by(line))
        });
        met.map(|it| it.action).collect()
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
