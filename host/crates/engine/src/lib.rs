//! Lines in, findings out: the matcher, the sandbox and the packs that run in it.
//!
//! Packs declare patterns, the host matches them, and packs decide what the hits mean. One matcher
//! serves every pack, so a line that misses never enters the sandbox, and a component needs no regex
//! engine of its own. This is the only user of Wasmtime. It has no way to reach a socket or the
//! database, so neither has a pack.

pub mod contract;
pub mod cre;
pub mod diagnosis;
pub mod helpers;
pub mod learning;
pub mod loading;
pub mod matcher;
pub mod packs;
pub mod sandbox;
pub mod templates;
