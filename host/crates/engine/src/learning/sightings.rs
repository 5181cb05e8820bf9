//! The unexplained lines of one batch, on their way to a cluster.

use std::collections::HashMap;

use picket_core::finding::Finding;
use picket_core::incident::IncidentKey;
use picket_core::shedding::{self, MAX_SIGHTINGS};
use picket_core::time::Millis;

use super::Sighting;

/// Sightings that wait to be saved, with lines of one shape counted up.
#[derive(Default)]
pub struct Sightings {
    unsaved: Vec<Sighted>,
    /// By target and shape.
    positions: HashMap<(String, Vec<u8>), usize>,
    shed: u64,
}

pub struct Sighted {
    pub sighting: Sighting,
    pub incident: IncidentKey,
}

impl Sightings {
    pub fn add(&mut self, target: &str, finding: &Finding, now: Millis) {
        if !finding.fallback {
            return;
        }
        // Anything coarser would hide from the miner the variants that a draft has to cover.
        let zeroed = |byte: u8| if byte.is_ascii_digit() { b'0' } else { byte };
        let mut shape: Vec<u8> = finding.own_line().bytes().map(zeroed).collect();
        shape.dedup_by(|next, last| *next == b'0' && *last == b'0');
        let identity = (target.to_owned(), shape);
        if let Some(&position) = self.positions.get(&identity) {
            self.unsaved[position].sighting.count += 1;
        } else if self.unsaved.len() == MAX_SIGHTINGS {
            self.shed += 1;
        } else if let Some(sighting) = Sighting::of(target, finding, now) {
            self.positions.insert(identity, self.unsaved.len());
            self.unsaved.push(Sighted { sighting, incident: IncidentKey::of(target, finding) });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.unsaved.is_empty()
    }

    /// Returns the sightings that fit in a queue with `waiting` entries, and how many lines are
    /// shed.
    pub fn admit(&self, waiting: usize) -> (&[Sighted], u64) {
        let admission = shedding::admit(&self.unsaved, waiting, MAX_SIGHTINGS);
        let lines: u64 = admission.shed.iter().map(|sighted| sighted.sighting.count).sum();
        (admission.admitted, self.shed + lines)
    }
}
