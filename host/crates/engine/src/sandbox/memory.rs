//! Bounds the memory of each instance, and of all of them together.
//!
//! A pack keeps nothing in an instance, so dropping an idle one costs only the time to start
//! another. That is how room is made, the largest first. Only if running calls alone pass the total
//! is one stopped, and it is the largest, not whichever happened to ask last.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use picket_core::diagnostic::Diagnostic;
use picket_platform::clock;
use wasmtime::ResourceLimiter;

use super::pool::{Owner, Pool};
use super::{Fault, limits};

/// A shortage is over when it has not come back for this long.
const SHORTAGE_LINGERS: Duration = Duration::from_secs(3600);
const USERS_NAMED: usize = 4;

/// The memory of all the instances in one sandbox.
#[derive(Default)]
pub struct Budget {
    used: AtomicUsize,
    users: Mutex<Users>,
    /// This has a lock of its own, so that reading it never waits for room to be made.
    blame: Mutex<Option<Blame>>,
}

#[derive(Default)]
struct Users {
    pools: Vec<Weak<Pool>>,
    meters: Vec<Weak<Meter>>,
}

/// The memory of one instance.
struct Meter {
    bytes: AtomicUsize,
    owner: Arc<Owner>,
}

struct Blame {
    owner: Weak<Owner>,
    shortage: Shortage,
    last_seen: Instant,
}

/// The largest users at the moment when the total was reached, the largest first. It stays as it
/// was while the shortage lasts, so that it is told once.
#[derive(Clone)]
pub struct Shortage(Vec<Usage>);

#[derive(Clone)]
struct Usage {
    pack: String,
    bytes: usize,
}

/// One instance's limiter. Its memory counts towards the total until this is dropped.
pub struct Memory {
    meter: Arc<Meter>,
    budget: Arc<Budget>,
    /// The processor time spent on dropping others' instances, which is not this guest's own.
    pub time_making_room: Duration,
}

impl Budget {
    pub(super) fn add_pool(&self, pool: &Arc<Pool>) {
        let pools = &mut self.users.lock().unwrap().pools;
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(pool));
    }

    pub(super) fn used(&self) -> usize {
        self.used.load(SeqCst)
    }

    fn is_exceeded(&self) -> bool {
        self.used() > limits::TOTAL_MEMORY_BYTES
    }

    /// Drops idle instances until the total is kept, or there are none left.
    pub(super) fn make_room(&self) {
        if !self.is_exceeded() {
            return;
        }
        let users = self.users.lock().unwrap();
        self.note_shortage(&users);
        while self.is_exceeded() {
            let pools = users.pools.iter().filter_map(Weak::upgrade);
            let with_idle = pools.filter_map(|pool| Some((pool.largest_idle_bytes()?, pool)));
            let Some((_, pool)) = with_idle.max_by_key(|(bytes, _)| *bytes) else { return };
            drop(pool.take_largest_idle());
        }
    }

    fn note_shortage(&self, users: &Users) {
        let mut blame = self.blame.lock().unwrap();
        if let Some(blame) = blame.as_mut().filter(|blame| blame.stands()) {
            blame.last_seen = Instant::now();
            return;
        }
        let mut by_pack = HashMap::new();
        for meter in users.of_added_packs() {
            let owner = &meter.owner;
            by_pack.entry(Arc::as_ptr(owner)).or_insert_with(|| (owner.clone(), 0)).1 +=
                meter.bytes();
        }
        let mut largest: Vec<_> = by_pack
            .into_values()
            .filter_map(|(owner, bytes)| {
                Some((Usage { pack: owner.name.get()?.clone(), bytes }, owner))
            })
            .collect();
        largest.sort_by_key(|(usage, _)| (Reverse(usage.bytes), usage.pack.clone()));
        largest.truncate(USERS_NAMED);
        *blame = largest.first().map(|(_, owner)| Blame {
            owner: Arc::downgrade(owner),
            shortage: Shortage(largest.iter().map(|(usage, _)| usage.clone()).collect()),
            last_seen: Instant::now(),
        });
    }

    pub(super) fn shortage_due_to(&self, owner: &Arc<Owner>) -> Option<Shortage> {
        let blame = self.blame.lock().unwrap();
        let blame = blame.as_ref().filter(|blame| blame.stands())?;
        (blame.owner.as_ptr() == Arc::as_ptr(owner)).then(|| blame.shortage.clone())
    }

    fn is_largest(&self, meter: &Arc<Meter>) -> bool {
        let users = self.users.lock().unwrap();
        let largest = users.of_added_packs().max_by_key(|meter| meter.bytes());
        largest.is_some_and(|largest| Arc::ptr_eq(&largest, meter))
    }
}

impl Users {
    /// A built-in is never blamed or stopped, since the operator can do nothing about it.
    fn of_added_packs(&self) -> impl Iterator<Item = Arc<Meter>> {
        self.meters.iter().filter_map(Weak::upgrade).filter(|meter| !meter.owner.is_builtin)
    }
}

impl Meter {
    fn bytes(&self) -> usize {
        self.bytes.load(SeqCst)
    }
}

impl Blame {
    fn stands(&self) -> bool {
        self.last_seen.elapsed() < SHORTAGE_LINGERS
            && self.owner.upgrade().is_some_and(|owner| !owner.is_retired())
    }
}

impl Shortage {
    pub fn diagnostic(&self) -> Diagnostic {
        let shown = |usage: &Usage| format!("`{}` ({} MiB)", usage.pack, usage.bytes >> 20);
        let users: Vec<String> = self.0.iter().map(shown).collect();
        let mut message = format!(
            "the packs need more than the {} MiB of memory that they share, and {} uses the most",
            limits::TOTAL_MEMORY_BYTES >> 20,
            users[0]
        );
        if users.len() > 1 {
            message += &format!(", before {}", users[1..].join(", "));
        }
        let hint = "update or remove it; until then large packs are restarted often, which is slow";
        Diagnostic::new(message, hint)
    }
}

impl Memory {
    pub(super) fn new(budget: &Arc<Budget>, owner: &Arc<Owner>) -> Self {
        let meter = Arc::new(Meter { bytes: AtomicUsize::new(0), owner: owner.clone() });
        let meters = &mut budget.users.lock().unwrap().meters;
        meters.retain(|meter| meter.strong_count() > 0);
        meters.push(Arc::downgrade(&meter));
        Self { meter, budget: budget.clone(), time_making_room: Duration::ZERO }
    }

    pub fn bytes(&self) -> usize {
        self.meter.bytes()
    }

    /// Fails if this running instance is the one that must go for the total to be kept.
    pub fn check_total(&mut self) -> Result<(), Fault> {
        if !self.budget.is_exceeded() {
            return Ok(());
        }
        let before = clock::thread_time();
        self.budget.make_room();
        self.time_making_room += clock::thread_time() - before;
        let must_go = self.budget.is_exceeded()
            && self.bytes() > limits::ASSURED_MEMORY_BYTES
            && self.budget.is_largest(&self.meter);
        if must_go { Err(Fault::TotalMemory) } else { Ok(()) }
    }

    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        if self.bytes().saturating_add(bytes) > limits::MEMORY_BYTES {
            return Err(Fault::Memory.into());
        }
        self.meter.bytes.fetch_add(bytes, SeqCst);
        self.budget.used.fetch_add(bytes, SeqCst);
        self.check_total()?;
        Ok(true)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.bytes(), SeqCst);
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(
        &mut self,
        old: usize,
        new: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(new - old)
    }

    fn table_growing(
        &mut self,
        old: usize,
        new: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow((new - old).saturating_mul(size_of::<usize>()))
    }

    fn instances(&self) -> usize {
        100
    }

    fn tables(&self) -> usize {
        100
    }

    /// Memories are limited in number, because each also reserves 4 GiB of address space.
    fn memories(&self) -> usize {
        8
    }
}
