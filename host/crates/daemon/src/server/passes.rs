//! The digests of the latest tickets, sessions or the like, each with when it expires.

use std::collections::VecDeque;

use blake3::Hash;
use picket_core::time::Millis;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy)]
pub struct Pass {
    pub digest: Hash,
    pub expires: Millis,
    /// This is never saved. Another program can take the port while the daemon is down, and so
    /// collect sessions, which must then be no good for approving.
    pub decides_until: Millis,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Passes(VecDeque<Pass>);

impl Passes {
    pub fn only(digest: Hash, expires: Millis) -> Self {
        Self([Pass { digest, expires, decides_until: 0 }].into())
    }

    /// The oldest make room, past `most`, and are given back.
    pub fn add(&mut self, pass: Pass, most: usize) -> Vec<Pass> {
        self.0.push_front(pass);
        self.0.split_off(most.min(self.0.len())).into()
    }

    pub fn take_all(&mut self) -> Vec<Pass> {
        self.0.drain(..).collect()
    }

    pub fn has_expired(&self, digest: Hash, now: Millis) -> bool {
        self.0.iter().any(|pass| pass.digest == digest && pass.expires <= now)
    }

    pub fn valid(&self, now: Millis) -> impl Iterator<Item = Pass> {
        self.0.iter().copied().filter(move |pass| now < pass.expires)
    }

    pub fn find(&self, digest: Hash, now: Millis) -> Option<Pass> {
        self.valid(now).find(|pass| pass.digest == digest)
    }

    pub fn remove(&mut self, digest: Hash) -> Option<Pass> {
        let position = self.0.iter().position(|pass| pass.digest == digest)?;
        self.0.remove(position)
    }
}

/// A damaged line admits nobody.
impl From<String> for Passes {
    fn from(text: String) -> Self {
        let pass = |line: &str| {
            let (digest, expires) = line.split_once(' ')?;
            Some(Pass {
                digest: digest.parse().ok()?,
                expires: expires.parse().ok()?,
                decides_until: 0,
            })
        };
        Self(text.lines().filter_map(pass).collect())
    }
}

impl From<Passes> for String {
    fn from(Passes(all): Passes) -> Self {
        all.iter().map(|Pass { digest, expires, .. }| format!("{digest} {expires}\n")).collect()
    }
}
