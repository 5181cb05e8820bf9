//! What the tests of several crates share.

pub mod guest;
pub mod schema;

use proptest::test_runner::{Config, RngSeed};

/// Settings for a property test that gives the same result on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
