//! Why the latest sessions ended. Only whoever holds a session's token is ever told.

use std::collections::VecDeque;
use std::sync::Mutex;

use blake3::Hash;
use picket_api::wire::SessionEnd;

use super::passes::Pass;

const MAX_KEPT: usize = 2000;

#[derive(Default)]
pub struct Endings(Mutex<VecDeque<(Hash, SessionEnd)>>);

impl Endings {
    pub fn note(&self, sessions: impl IntoIterator<Item = Pass>, why: SessionEnd) {
        let mut endings = self.0.lock().unwrap();
        for pass in sessions {
            endings.push_front((pass.digest, why));
        }
        endings.truncate(MAX_KEPT);
    }

    pub fn of(&self, digest: Hash) -> Option<SessionEnd> {
        self.0.lock().unwrap().iter().find(|(known, _)| *known == digest).map(|(_, why)| *why)
    }
}
