//! The instances of one version of a pack. Each call takes one, so none waits for another.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::memory::Shortage;
use super::{Fault, Guest, LinkedComponent};
use crate::contract::types::{Manifest, Problem};

pub struct Pool {
    component: LinkedComponent,
    /// The text of a pattern pack.
    source: Option<Arc<str>>,
    owner: Arc<Owner>,
    /// The last was used most recently and is taken first, so those that are not needed grow old.
    idle: Mutex<Vec<Idle>>,
}

struct Idle {
    guest: Guest,
    since: Instant,
}

/// What an instance knows of its pack.
pub(super) struct Owner {
    /// Set when the first instance has described itself.
    pub name: OnceLock<String>,
    pub is_builtin: bool,
    is_retired: AtomicBool,
}

impl Owner {
    pub fn is_retired(&self) -> bool {
        self.is_retired.load(SeqCst)
    }
}

impl Pool {
    pub fn new(
        component: LinkedComponent,
        source: Option<Arc<str>>,
        is_builtin: bool,
    ) -> Arc<Self> {
        let owner = Owner { name: OnceLock::new(), is_builtin, is_retired: AtomicBool::new(false) };
        let pool =
            Arc::new(Self { component, source, owner: Arc::new(owner), idle: Mutex::default() });
        pool.component.budget.add_pool(&pool);
        pool
    }

    /// An empty pool for the same code.
    pub fn twin(&self) -> Arc<Self> {
        Self::new(self.component.clone(), self.source.clone(), self.owner.is_builtin)
    }

    /// Makes a fresh instance, and has it describe itself.
    pub fn start(&self) -> Result<(Guest, Result<Manifest, Problem>), Fault> {
        let (guest, described) = self.component.start(self.source.as_deref(), &self.owner)?;
        if let Ok(manifest) = &described {
            self.owner.name.get_or_init(|| manifest.name.clone());
        }
        Ok((guest, described))
    }

    /// An idle instance, or else a fresh one. One that has faulted must not be put back.
    pub fn take(&self) -> Result<Guest, Fault> {
        if self.is_retired() {
            return Err(Fault::Retired);
        }
        let idle = self.idle.lock().unwrap().pop();
        match idle {
            Some(idle) => Ok(idle.guest),
            None => Ok(self.start()?.0),
        }
    }

    pub fn put_back(&self, guest: Guest) {
        {
            let mut idle = self.idle.lock().unwrap();
            if !self.is_retired() {
                idle.push(Idle { guest, since: Instant::now() });
            }
        }
        self.component.budget.make_room();
    }

    /// Drops the instances that have been idle for this long, except the one that was used last.
    pub fn drop_spares(&self, unused_for: Duration) {
        let mut idle = self.idle.lock().unwrap();
        let spares = &idle[..idle.len().saturating_sub(1)];
        let count = spares.partition_point(|spare| spare.since.elapsed() >= unused_for);
        let dropped: Vec<Idle> = idle.drain(..count).collect();
        // Freeing their memory takes time, which must not hold up a call.
        drop(idle);
        drop(dropped);
    }

    pub fn retire(&self) {
        self.owner.is_retired.store(true, SeqCst);
        let dropped = std::mem::take(&mut *self.idle.lock().unwrap());
        drop(dropped);
    }

    pub fn is_retired(&self) -> bool {
        self.owner.is_retired()
    }

    /// The recent shortage of memory for which this pack is most to blame.
    pub fn shortage(&self) -> Option<Shortage> {
        self.component.budget.shortage_due_to(&self.owner)
    }

    /// The memory of its largest idle instance.
    pub(super) fn largest_idle_bytes(&self) -> Option<usize> {
        self.idle.lock().unwrap().iter().map(|idle| idle.guest.bytes()).max()
    }

    pub(super) fn take_largest_idle(&self) -> Option<Guest> {
        let mut idle = self.idle.lock().unwrap();
        let largest = (0..idle.len()).max_by_key(|&position| idle[position].guest.bytes())?;
        Some(idle.remove(largest).guest)
    }

    #[cfg(test)]
    pub(super) fn idle_count(&self) -> usize {
        self.idle.lock().unwrap().len()
    }
}
