//! Keeps a second request from doing what a first one is still doing, as after a double click.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Work {
    Fix { incident: i64 },
    Undo { action: i64 },
    FolderCheck { target: String },
}

#[derive(Clone, Default)]
pub struct Claims(Arc<Mutex<HashSet<Work>>>);

/// It holds until it is dropped.
pub struct Claim {
    claims: Claims,
    work: Work,
}

impl Claims {
    /// None if another request has it.
    pub fn take(&self, work: Work) -> Option<Claim> {
        let is_free = self.0.lock().unwrap().insert(work.clone());
        is_free.then(|| Claim { claims: self.clone(), work })
    }

    pub fn is_taken(&self, work: &Work) -> bool {
        self.0.lock().unwrap().contains(work)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.claims.0.lock().unwrap().remove(&self.work);
    }
}
