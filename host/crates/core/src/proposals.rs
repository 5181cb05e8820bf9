//! The proposals of one batch, on their way from the pipeline to the executor.

use std::collections::HashMap;

use crate::action::Request;
use crate::finding::Finding;
use crate::incident::IncidentKey;
use crate::shedding::{self, MAX_PROPOSALS};
use crate::time::Millis;

/// How many different ones a proposer may make on one target in one batch. The executor takes far fewer.
const MAX_PER_PROPOSER: usize = 32;

/// Proposals that wait to be saved, with repeats counted up.
#[derive(Default)]
pub struct Proposals {
    unsaved: Vec<Proposed>,
    /// By fingerprint.
    positions: HashMap<String, usize>,
    /// By target and proposer.
    per_proposer: HashMap<(String, String), usize>,
    shed: u64,
}

pub struct Proposed {
    pub request: Request,
    pub incident: IncidentKey,
    pub repeats: u32,
}

impl Proposals {
    pub fn add(&mut self, target: &str, finding: &Finding, now: Millis) {
        for request in Request::from_finding(target, finding, now) {
            let fingerprint = request.fingerprint();
            if let Some(&position) = self.positions.get(&fingerprint) {
                self.unsaved[position].repeats += 1;
                continue;
            }
            let proposer = (target.to_owned(), request.origin.proposer());
            let so_far = self.per_proposer.entry(proposer).or_default();
            if *so_far == MAX_PER_PROPOSER {
                self.shed += 1;
                continue;
            }
            *so_far += 1;
            self.positions.insert(fingerprint, self.unsaved.len());
            let incident = IncidentKey::of(target, finding);
            self.unsaved.push(Proposed { request, incident, repeats: 0 });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.unsaved.is_empty()
    }

    /// Gives those that fit behind so many waiting ones, and how many the batch then sheds in all.
    pub fn admit(&self, waiting: usize) -> (&[Proposed], u64) {
        let admission = shedding::admit(&self.unsaved, waiting, MAX_PROPOSALS);
        (admission.admitted, self.shed + admission.shed.len() as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::{Proposal, Severity};

    #[test]
    fn repeats_are_counted_up_and_all_that_is_shed_is_counted() {
        let mut proposals = Proposals::default();
        for resource in (0..40).chain([0, 0]) {
            let mut finding = Finding::example("k", Severity::Error);
            finding.proposals.push(Proposal {
                kind: "resource.restart".into(),
                arguments: [("resource".into(), resource.to_string())].into(),
                reason: String::new(),
                ask_first: false,
                proof: None,
                pack_file: None,
                pack_digest: None,
            });
            proposals.add("t", &finding, 0);
        }
        let (admitted, shed) = proposals.admit(0);
        assert_eq!((admitted.len(), admitted[0].repeats, shed), (32, 2, 8));
        let (admitted, shed) = proposals.admit(MAX_PROPOSALS - 2);
        assert_eq!((admitted.len(), shed), (2, 38));
    }
}
