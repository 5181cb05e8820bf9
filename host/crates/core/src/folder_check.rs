//! What a full check of a target's folder found.

use std::cmp::Reverse;

use crate::finding::Finding;
use crate::time::Millis;

const MAX_KEPT: usize = 200;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FolderCheck {
    pub began: Millis,
    pub took: Millis,
    /// The worst first.
    pub findings: Vec<Finding>,
    /// With those that found no room.
    pub count: u64,
    /// Why the folder, or a part of it, was not checked.
    pub gaps: Vec<String>,
}

impl FolderCheck {
    pub fn add(&mut self, findings: Vec<Finding>) {
        self.count += findings.len() as u64;
        self.findings.extend(findings);
        self.findings.sort_by_key(|finding| Reverse(finding.severity));
        self.findings.truncate(MAX_KEPT);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Severity;

    #[test]
    fn a_late_error_is_kept_in_place_of_an_early_warning() {
        let mut check = FolderCheck::default();
        check.add(vec![Finding::example("mild", Severity::Warning); MAX_KEPT]);
        check.add(vec![Finding::example("bad", Severity::Error)]);
        assert_eq!((check.findings.len(), check.count), (MAX_KEPT, MAX_KEPT as u64 + 1));
        assert_eq!(check.findings[0].key, "bad");
    }
}
