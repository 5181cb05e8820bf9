//! Loaded packs, and the set of them that is in force.

mod manifest;
mod pack;
pub mod probes;
mod quarantine;
mod set;
mod slow_targets;

pub use self::pack::{Origin, Pack};
pub use self::set::{ActivePack, Candidate, OnTarget, PackSet};
