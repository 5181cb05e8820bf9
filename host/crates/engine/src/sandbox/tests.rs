//! Instances that are called from several threads, retired, and short of memory.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use picket_core::probe::{Answer, Ask, Question, Reply};
use picket_test_kit::guest::Guest;

use super::limits::TOTAL_MEMORY_BYTES;
use super::{Attachments, Fault, LinkedComponent, PackState, Pool, Sandbox};
use crate::contract::types::{Batch, Event, Hit};
use crate::packs::{Origin, Pack};

const NAUGHTY: u32 = 0;
const POLITE: u32 = 1;
const MIB: usize = 1 << 20;
/// What each of these guests starts with.
const FIRST_BYTES: usize = 200 << 16;
const FOR_EVER: &str = "(loop br 0)";

struct Bench(Sandbox);

impl Bench {
    fn new() -> Self {
        Self(Sandbox::new().unwrap())
    }

    fn component(&self, naughty: &str) -> LinkedComponent {
        self.0.prepare_builtin(&Guest { naughty, ..Guest::default() }.build()).unwrap()
    }

    fn start(&self, origin: Origin, naughty: &str) -> Arc<Pack> {
        Arc::new(Pack::start(origin, None, self.component(naughty), None, None).unwrap())
    }

    fn pack(&self, naughty: &str) -> Arc<Pack> {
        self.start(Origin::File("guest.wasm".into()), naughty)
    }

    fn used(&self) -> usize {
        self.0.budget.used()
    }

    /// Starts a naughty call, and returns when its growth shows that it runs.
    fn run(&self, pack: &Arc<Pack>, grows_by_mib: usize) -> JoinHandle<Result<usize, Fault>> {
        let expected = self.used() + grows_by_mib * MIB;
        let pack = pack.clone();
        let running = thread::spawn(move || call(&pack, NAUGHTY, &mut PackState::default()));
        self.await_use(expected);
        running
    }

    fn await_use(&self, bytes: usize) {
        let started = Instant::now();
        while self.used() < bytes {
            assert!(started.elapsed() < Duration::from_secs(100), "the guest never grew");
            thread::sleep(Duration::from_millis(1));
        }
    }
}

fn grow(mib: usize) -> String {
    format!("(drop (memory.grow (i32.const {})))", mib * 16)
}

fn grow_and_run_on(mib: usize) -> String {
    grow(mib) + FOR_EVER
}

/// Gives the number of findings. The answers make the deadline many minutes long.
fn call(pack: &Pack, trigger: u32, state: &mut PackState) -> Result<usize, Fault> {
    let hit = Hit {
        trigger,
        pattern: trigger,
        time: 0,
        line: 1,
        text: String::new(),
        whole: true,
        captures: Vec::new(),
        before: Vec::new(),
        after: Vec::new(),
        trace_length: 0,
    };
    let batch = Batch {
        target: "rp".into(),
        source: Default::default(),
        stream: Default::default(),
        settings: Vec::new(),
        events: vec![Event::Hit(hit)],
    };
    let ask = Ask {
        pack: "guest".into(),
        probe: Default::default(),
        question: Question::AsDeclared,
        tag: Default::default(),
        is_live: false,
    };
    let answer = Arc::new(Answer { ask, reply: Reply { data: vec![0; MIB], ..Reply::default() } });
    let attachments = Attachments { answers: vec![answer; 1000], wrappings: Vec::new() };
    Ok(pack.handle(&batch, &attachments, state)?.findings.len())
}

#[track_caller]
fn assert_works(pack: &Pack) {
    assert_eq!(call(pack, POLITE, &mut PackState::default()).unwrap(), 1);
}

#[track_caller]
fn retire(pack: &Pack, running: JoinHandle<Result<usize, Fault>>) {
    pack.retire();
    let result = running.join().unwrap();
    assert!(matches!(result, Err(Fault::Retired)), "{result:?}");
}

#[test]
fn a_call_does_not_wait_for_another_threads_call() {
    let bench = Bench::new();
    let pack = bench.pack(&grow_and_run_on(1));
    let running = bench.run(&pack, 1);
    for _ in 0..3 {
        assert_works(&pack);
    }
    assert_eq!(bench.used(), 2 * FIRST_BYTES + MIB);
    retire(&pack, running);
}

#[test]
fn spare_instances_are_dropped_when_they_are_old_and_one_stays() {
    let bench = Bench::new();
    let pool = Pool::new(bench.component(""), None, false);
    for guest in [(); 3].map(|()| pool.take().unwrap()) {
        pool.put_back(guest);
    }
    pool.drop_spares(Duration::from_secs(3600));
    assert_eq!(pool.idle_count(), 3);
    pool.drop_spares(Duration::ZERO);
    assert_eq!((pool.idle_count(), bench.used()), (1, FIRST_BYTES));
    drop(pool);
    assert_eq!(bench.used(), 0);
}

#[test]
fn retiring_ends_a_call_undoes_it_and_is_not_held_against_the_pack() {
    let set = "(call $set (i32.const 256) (i32.const 5) (i32.const 0) (i32.const 1) (i32.const 0) (i64.const 0))";
    let bench = Bench::new();
    let pack = bench.pack(&format!("{set} {}", grow_and_run_on(1)));
    let mut state = PackState::default();
    thread::scope(|scope| {
        let running = scope.spawn(|| call(&pack, NAUGHTY, &mut state));
        bench.await_use(FIRST_BYTES + MIB);
        pack.retire();
        assert!(matches!(running.join().unwrap(), Err(Fault::Retired)));
    });
    assert_eq!(state.value("guest"), None);
    assert!(matches!(call(&pack, POLITE, &mut state), Err(Fault::Retired)));
    let health = pack.health();
    assert_eq!((health.events, health.busy, health.faults), (0, Duration::ZERO, 0));
    assert_eq!(bench.used(), 0);
}

#[test]
fn idle_instances_make_room_the_largest_first_and_one_pack_is_blamed() {
    let bench = Bench::new();
    let small = bench.pack(&grow(1));
    let largest = bench.pack(&grow(110));
    let others: Vec<_> = (0..14).map(|_| bench.pack(&grow(100))).collect();
    let all = || [&small, &largest].into_iter().chain(&others);
    let blamed = || all().filter_map(|pack| pack.memory_diagnostic()).collect::<Vec<_>>();
    assert_eq!(blamed(), []);
    for pack in all() {
        call(pack, NAUGHTY, &mut PackState::default()).unwrap();
        assert!(bench.used() <= TOTAL_MEMORY_BYTES);
    }
    let diagnostic = largest.memory_diagnostic().unwrap();
    assert!(diagnostic.message.contains("`guest` (122 MiB) uses the most"), "{diagnostic}");
    assert_eq!(blamed(), [diagnostic]);

    // The small pack still has the instance that it grew.
    let before = bench.used();
    small.retire();
    assert_eq!(before - bench.used(), FIRST_BYTES + MIB);
    largest.retire();
    assert_eq!(blamed(), []);
}

#[test]
fn when_running_calls_pass_the_total_the_largest_is_stopped_and_not_the_one_that_asked() {
    let bench = Bench::new();
    let start_running = |pack: Arc<Pack>, mib| (bench.run(&pack, mib), pack);
    let builtin = start_running(bench.start(Origin::Builtin, &grow_and_run_on(115)), 115);
    let (stopped, _largest) = start_running(bench.pack(&grow_and_run_on(114)), 114);
    let others = [(); 2].map(|()| start_running(bench.pack(&grow_and_run_on(112)), 112));

    let small = bench.pack("");
    assert_works(&small);
    // With an instance out of its pool, only stopping a call can make room.
    let pool = Pool::new(bench.component(""), None, false);
    let _taken = pool.take().unwrap();
    assert!(matches!(stopped.join().unwrap(), Err(Fault::TotalMemory)));
    assert_works(&small);
    assert!(bench.used() <= TOTAL_MEMORY_BYTES);
    for (running, pack) in others.into_iter().chain([builtin]) {
        retire(&pack, running);
    }
}
