//! The faults. They come a few at a time, and overlap.

use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use rustix::process::Signal;
use serde_json::Value;

use super::operator::{Errand, Fate};
use super::packs::{self, GOOD_FILE, GUEST_FILE};
use super::rig::{Rig, pack};

/// How far the clock jumps, in seconds. The last is past the time for which lines and incidents are
/// kept.
const DISTANCES: [i64; 5] = [15, 120, 3600, 2 * DAY, 60 * DAY];
/// After a pause this long, the daemon no longer treats the lines that it finds as live.
const PAUSE: Duration = Duration::from_secs(3);
const DAY: i64 = 24 * 3600;

/// The faults of one round begin in this order, as each needs what the later ones take away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    ClockJump,
    BrokenEdit,
    MisbehavingPack,
    LostReply,
    DatabaseRestart,
    DroppedSsh,
    FullDisk,
    Kill,
    Pause,
    EditLog,
    Rename,
    CopyTruncate,
    Compress,
}

use Fault::*;

impl Fault {
    pub const ALL: [Self; 13] = [
        ClockJump,
        BrokenEdit,
        MisbehavingPack,
        LostReply,
        DatabaseRestart,
        DroppedSsh,
        FullDisk,
        Kill,
        Pause,
        EditLog,
        Rename,
        CopyTruncate,
        Compress,
    ];

    pub fn all_but_kills() -> Vec<Self> {
        Self::ALL.into_iter().filter(|fault| *fault != Kill).collect()
    }
}

/// Deals the faults from a shuffled deck, so that every kind comes once before any comes twice.
pub fn rounds(kinds: &[Fault], mut count: usize, rng: &mut Rng) -> Vec<Vec<Fault>> {
    let mut rounds = Vec::new();
    let mut deck = Vec::new();
    while count > 0 {
        if deck.is_empty() {
            deck = kinds.to_vec();
            rng.shuffle(&mut deck);
        }
        let mut round: Vec<_> = deck.drain(..rng.usize(1..=7).min(deck.len()).min(count)).collect();
        round.sort();
        count -= round.len();
        rounds.push(round);
    }
    rounds
}

impl Rig {
    /// Begins each fault, ends them in any order, and waits for the daemon to recover.
    pub fn suffer(&self, round: &[Fault], rng: &mut Rng) {
        println!("{round:?}");
        for &fault in round {
            self.begin(fault, rng);
            sleep(Duration::from_millis(rng.u64(..100)));
        }
        let mut round = round.to_vec();
        rng.shuffle(&mut round);
        for fault in round {
            self.end(fault, rng);
        }
        self.await_lines();
        self.subject.await_status("the good pack alone is in force", |status| {
            !names_good_file(&status["errors"]) && pack(status, "guest").is_null()
        });
        for log in &self.logs {
            log.remove_old_files();
        }
    }

    /// Where a fault could miss, this waits until it is seen to have struck.
    fn begin(&self, fault: Fault, rng: &mut Rng) {
        let subject = &self.subject;
        let log = &self.logs[rng.usize(..2)];
        match fault {
            ClockJump => self.jump(rng.choice(DISTANCES).unwrap()),
            BrokenEdit => {
                subject.scratch.write(GOOD_FILE, packs::broken(rng));
                subject.await_status("the edit is refused", |status| {
                    names_good_file(&status["errors"])
                });
            }
            MisbehavingPack => {
                subject.scratch.write(GUEST_FILE, packs::misbehaving(rng));
                subject.await_status("the guest loads", |status| !pack(status, "guest").is_null());
                self.logs[0].write(&"naughty\n".repeat(rng.usize(1..=4)));
                subject.await_status("the guest faults", |status| {
                    pack(status, "guest")["faults"].as_u64() > Some(0)
                });
            }
            LostReply => {
                self.game.drop_replies(true);
                self.insist(Errand::AgentsRestart, Fate::Approve, |name| {
                    self.game.commands().contains(&format!("ensure {name}"))
                });
            }
            DatabaseRestart => {
                self.ask(Errand::DatabaseWrite, Fate::Approve);
                self.decide();
                sleep(Duration::from_millis(rng.u64(..150)));
                self.mariadb.lock().unwrap().stop();
            }
            DroppedSsh => {
                subject.until("SSH is up", || (self.relay.open_connections() > 0).then_some(()));
                self.relay.cut();
            }
            FullDisk => {
                // First a commit may be torn off part way, and then nothing can be written.
                let written = subject.scratch.path("state/picket.db-wal").metadata().unwrap().len();
                subject.limit_files(Some(rng.u64(..) % (written + 20_000)));
                sleep(Duration::from_millis(100));
                subject.limit_files(Some(0));
                subject.await_status("reading is paused", |status| {
                    status["errors"].to_string().contains("reading is paused")
                });
            }
            Kill => subject.kill(),
            Pause => {
                subject.send(Signal::STOP);
                // A read that was under way may still end.
                sleep(Duration::from_millis(100));
                log.write(&self.bait());
                sleep(PAUSE);
            }
            EditLog => log.edit(rng),
            Compress => log.rename_and_compress(),
            Rename => log.rename(),
            CopyTruncate => log.copy_and_truncate(),
        }
    }

    fn end(&self, fault: Fault, rng: &mut Rng) {
        let scratch = &self.subject.scratch;
        match fault {
            BrokenEdit => _ = scratch.write(GOOD_FILE, packs::good(rng.u32(..))),
            MisbehavingPack => std::fs::remove_file(scratch.path(GUEST_FILE)).unwrap(),
            LostReply => self.game.drop_replies(false),
            DatabaseRestart => self.mariadb.lock().unwrap().restart(),
            DroppedSsh => self.relay.restore(),
            FullDisk => self.subject.limit_files(None),
            Kill => self.subject.start(),
            Pause => self.subject.send(Signal::CONT),
            ClockJump | EditLog | Rename | CopyTruncate | Compress => {}
        }
    }

    /// Moves the clock forward and back in turn, to this far from the machine's time.
    fn jump(&self, distance: i64) {
        let offset = {
            let mut clock = self.clock.lock().unwrap();
            *clock = if *clock > 0 { -distance } else { distance };
            *clock
        };
        // The clock jumps while the daemon has half a line, and nothing comes to finish it.
        self.logs[0].hold(|| {
            sleep(Duration::from_millis(50));
            self.subject.scratch.set_clock(offset);
            sleep(Duration::from_millis(300));
        });
        self.subject.until("it has the new time", || {
            let time: Timestamp = self.last_saved(&self.logs[0])?["time"].as_str()?.parse().ok()?;
            ((time.as_second() - Timestamp::now().as_second() - offset).abs() < 10).then_some(())
        });
    }
}

fn names_good_file(errors: &Value) -> bool {
    errors.to_string().contains(GOOD_FILE)
}
