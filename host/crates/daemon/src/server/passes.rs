//! The digests of the latest tickets or sessions, each with when it expires.

use std::collections::VecDeque;

use blake3::Hash;
use picket_core::time::Millis;

#[derive(Default)]
pub struct Passes(VecDeque<(Hash, Millis)>);

impl Passes {
    /// From [`Self::written`]. A damaged line admits nobody.
    pub fn read(text: &str) -> Self {
        let pass = |line: &str| {
            let (digest, expires) = line.split_once(' ')?;
            Some((digest.parse().ok()?, expires.parse().ok()?))
        };
        Self(text.lines().filter_map(pass).collect())
    }

    pub fn written(&self) -> String {
        self.0.iter().map(|(digest, expires)| format!("{digest} {expires}\n")).collect()
    }

    /// The oldest make room, past `most`.
    pub fn add(&mut self, digest: Hash, expires: Millis, most: usize) {
        self.0.push_front((digest, expires));
        self.0.truncate(most);
    }

    pub fn holds(&self, digest: Hash, now: Millis) -> bool {
        self.0.iter().any(|&(held, expires)| held == digest && now < expires)
    }

    /// True if it was there.
    pub fn remove(&mut self, digest: Hash) -> bool {
        let position = self.0.iter().position(|(held, _)| *held == digest);
        position.and_then(|index| self.0.remove(index)).is_some()
    }
}
