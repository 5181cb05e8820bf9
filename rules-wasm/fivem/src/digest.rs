//! A short stand-in for a value, in the pack's state and its keys.

use std::hash::{DefaultHasher, Hash, Hasher};

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
