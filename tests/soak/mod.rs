//! Fault upon fault against one daemon, and then the reckoning. See `docs/soak.md`.

mod faults;
mod logs;
mod operator;
mod packs;
mod rig;
mod subject;
mod verdict;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};
use std::{env, thread};

use fastrand::Rng;

use self::faults::Fault;
use self::rig::Rig;
use self::verdict::Evidence;
use crate::support::binary;

/// The short form is the least that fills each of the three stretches.
const FEWEST_FAULTS: u64 = 60;
const MOST_FAULTS: u64 = 5000;
const WRITE_EVERY: Duration = Duration::from_millis(50);
const OPERATE_EVERY: Duration = Duration::from_millis(300);

#[test]
fn faults_lose_nothing_repeat_nothing_and_leak_nothing() {
    let seed = setting("SOAK_SEED", 1);
    let faults = setting("SOAK_FAULTS", FEWEST_FAULTS);
    assert!(
        (FEWEST_FAULTS..=MOST_FAULTS).contains(&faults),
        "give from {FEWEST_FAULTS} to {MOST_FAULTS} faults"
    );
    let mut rng = Rng::with_seed(seed);
    let started = Instant::now();
    let rig = Rig::start(env::var("SOAK_BINARY").unwrap_or(binary().into()));

    // Memory and descriptors are judged over the last stretch. The one before lets caches fill.
    let faults = faults as usize;
    let without_kills = &Fault::all_but_kills();
    let mixed = faults::rounds(&Fault::ALL, faults / 2, &mut rng);
    let warming = faults::rounds(without_kills, faults / 6, &mut rng);
    let measured = faults::rounds(without_kills, faults - faults / 2 - faults / 6, &mut rng);

    let [mut for_lines, mut for_errands] = [rng.fork(), rng.fork()];
    let (before, after) = while_repeating(
        WRITE_EVERY,
        || {
            for log in &rig.logs {
                log.write_some(&mut for_lines);
            }
        },
        || {
            let errands = || rig.operate(&mut for_errands);
            let usage = while_repeating(OPERATE_EVERY, errands, || {
                for round in mixed.iter().chain(&warming) {
                    rig.suffer(round, &mut rng);
                }
                let before = rig.subject.least_usage();
                for round in &measured {
                    rig.suffer(round, &mut rng);
                }
                (before, rig.subject.least_usage())
            });
            rig.prove_that_it_still_works();
            usage
        },
    );
    let evidence = Evidence::gather(&rig, before, after);

    let mut tally = BTreeMap::<Fault, u32>::new();
    for fault in [mixed, warming, measured].concat().concat() {
        *tally.entry(fault).or_default() += 1;
    }
    println!("seed {seed}: {faults} faults in {} s: {tally:?}", started.elapsed().as_secs());
    println!("{evidence}");
    assert_eq!(tally.len(), Fault::ALL.len());
    assert_eq!(evidence.objections(), [""; 0]);
    evidence.assert_that_each_check_can_fail();
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name)
        .map_or(default, |value| value.parse().unwrap_or_else(|_| panic!("{name} is a number")))
}

/// Repeats a step on another thread for as long as `work` runs.
fn while_repeating<T>(
    pause: Duration,
    mut step: impl FnMut() + Send,
    work: impl FnOnce() -> T,
) -> T {
    struct Finish<'a>(&'a AtomicBool);
    impl Drop for Finish<'_> {
        fn drop(&mut self) {
            self.0.store(true, SeqCst);
        }
    }
    let finished = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !finished.load(SeqCst) {
                step();
                thread::sleep(pause);
            }
        });
        let _finish = Finish(&finished);
        work()
    })
}
