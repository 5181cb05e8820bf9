use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use tempfile::TempDir;

use super::*;
use crate::sources::LocalFiles;

/// A log on disk, with a follower that runs on a pretend clock.
pub struct Log {
    folder: TempDir,
    follower: Follower<LocalFiles>,
    runtime: tokio::runtime::Runtime,
    now: Millis,
    seen: String,
    /// The part of that which was not backlog.
    live: String,
    rotations: u64,
}

impl Log {
    pub fn new(content: Option<&str>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("app.log");
        content.inspect(|content| fs::write(&path, content).unwrap());
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let follower = Follower::new(LocalFiles, path, None);
        let (seen, live) = Default::default();
        let mut log = Self { folder, follower, runtime, now: 0, seen, live, rotations: 0 };
        log.poll();
        log
    }

    pub fn path(&self, suffix: &str) -> PathBuf {
        self.folder.path().join(format!("app.log{suffix}"))
    }

    pub fn append(&self, suffix: &str, text: impl AsRef<[u8]>) {
        let file = OpenOptions::new().create(true).append(true).open(self.path(suffix));
        file.unwrap().write_all(text.as_ref()).unwrap();
    }

    pub fn rotate(&mut self, by_copy: bool) {
        for n in (1..=self.rotations).rev() {
            fs::rename(self.path(&format!(".{n}")), self.path(&format!(".{}", n + 1))).unwrap();
        }
        if by_copy {
            fs::copy(self.path(""), self.path(".1")).unwrap();
        } else {
            fs::rename(self.path(""), self.path(".1")).unwrap();
        }
        File::create(self.path("")).unwrap();
        self.rotations += 1;
        // Pairs of rotations share a time, as on a file system with a coarse clock.
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(self.rotations / 2);
        File::open(self.path(".1")).unwrap().set_modified(time).unwrap();
    }

    /// As rsync does.
    fn replace(&self, text: &str) {
        fs::write(self.path(".part"), text).unwrap();
        fs::rename(self.path(".part"), self.path("")).unwrap();
    }

    pub fn restart(&mut self) {
        let saved = serde_json::to_string(&self.follower.checkpoint).unwrap();
        self.follower =
            Follower::new(LocalFiles, self.path(""), serde_json::from_str(&saved).unwrap());
    }

    /// Starts again with no checkpoint.
    pub fn forget(&mut self) {
        self.follower = Follower::new(LocalFiles, self.path(""), None);
        self.run_for(1000);
    }

    pub fn poll(&mut self) -> Update {
        let update = self.runtime.block_on(self.follower.poll(self.now));
        self.seen.push_str(&update.block.text);
        self.live += if update.written.is_live() { &update.block.text } else { "" };
        update
    }

    pub fn run_for(&mut self, time: Millis) -> &str {
        let end = self.now + time;
        while self.now < end {
            self.now += if self.poll().behind { 0 } else { 250 };
        }
        &self.seen
    }
}

#[test]
fn a_log_seen_for_the_first_time_starts_at_its_end() {
    let mut log = Log::new(Some("old\nhalf"));
    log.append("", " a line\nnew\n");
    let block = log.poll().block;
    assert_eq!((block.text.as_str(), block.broken), (" a line\nnew\n", vec![0]));
}

#[test]
fn a_missing_log_is_read_from_its_start_even_after_a_restart() {
    let mut log = Log::new(None);
    assert_eq!(log.poll().state, SourceState::Waiting);
    log.append("", "first\n");
    log.restart();
    assert_eq!(log.run_for(1000), "first\n");
}

#[test]
fn late_writes_to_the_old_file_come_before_the_new_one() {
    let mut log = Log::new(Some(""));
    log.append("", "one\n");
    log.rotate(false);
    log.run_for(3000);
    log.append(".1", "two\n");
    log.append("", "four\n");
    log.run_for(250);
    log.append(".1", "three\n");
    assert_eq!(log.run_for(2000), "one\ntwo\nthree\nfour\n");
}

#[test]
fn a_busy_old_file_does_not_starve_the_new_one() {
    let mut log = Log::new(Some("old\n"));
    log.rotate(false);
    log.append("", "new\n");
    for _ in 0..30 {
        log.append(".1", "still here\n");
        log.run_for(250);
    }
    assert!(log.seen.ends_with("still here\nnew\n"), "{}", log.seen);
}

#[test]
fn a_truncated_log_that_has_grown_back_is_read_from_its_start() {
    let mut log = Log::new(Some("short\n"));
    fs::write(log.path(""), "a longer line\n").unwrap();
    assert_eq!(log.run_for(1000), "a longer line\n");
}

fn numbered(lines: std::ops::Range<u32>) -> String {
    lines.map(|n| format!("line {n}\n")).collect()
}

#[test]
fn a_log_replaced_by_a_longer_copy_is_read_on_from_the_offset() {
    let mut log = Log::new(Some("old\n"));
    log.append("", "one\ntw");
    log.run_for(1000);
    log.replace("old\none\ntwo\n");
    log.run_for(1000);
    fs::rename(log.path(""), log.path("~")).unwrap();
    log.append("", "old\none\ntwo\nthree\n");
    log.run_for(1000);
    log.append("", "four\n");
    assert_eq!(log.run_for(1000), "one\ntwo\nthree\nfour\n");
    assert_eq!(log.live, log.seen);

    fs::rename(log.path(""), log.path("~")).unwrap();
    log.append("", "old\none\ntwo\nthree\nfour\nfive\n");
    log.restart();
    assert_eq!(log.run_for(1000), "one\ntwo\nthree\nfour\nfive\n");
    assert!(log.live.ends_with("four\n"), "{}", log.live);
}

#[test]
fn lines_that_come_again_in_another_copy_are_backlog() {
    type Change = fn(&mut Log);
    let changes: [(&str, Change); 4] = [
        ("trimmed", |log| log.replace(&numbered(50..100))),
        ("edited in place", |log| {
            fs::write(log.path(""), numbered(0..10) + &numbered(11..100)).unwrap()
        }),
        ("saved with a backup", |log| {
            fs::rename(log.path(""), log.path(".bak")).unwrap();
            log.append("", numbered(0..100));
        }),
        ("seen empty while it was saved", |log| {
            fs::write(log.path(""), "").unwrap();
            log.run_for(1000);
            log.append("", numbered(0..100));
        }),
    ];
    for (how, change) in changes {
        let mut log = Log::new(Some(&numbered(0..100)));
        log.run_for(1000);
        change(&mut log);
        log.run_for(2000);
        log.append("", "new\n");
        log.run_for(1000);
        assert_eq!(log.live, "new\n", "{how}");
    }
}

#[test]
fn a_new_run_that_starts_with_the_same_banner_is_live() {
    for by_copy in [false, true] {
        let mut log = Log::new(Some(&numbered(0..200)));
        log.run_for(1000);
        log.rotate(by_copy);
        log.append("", numbered(0..100));
        log.run_for(2000);
        assert_eq!(log.live, numbered(0..100));
    }
}

#[test]
fn a_crash_loop_that_deletes_its_log_is_read_live_each_time() {
    let mut log = Log::new(Some(&numbered(0..100)));
    log.run_for(1000);
    for (is_seen_empty, boot) in [(false, 0..100), (true, 0..100), (true, 0..120)] {
        log.live.clear();
        fs::remove_file(log.path("")).unwrap();
        if is_seen_empty {
            log.append("", "");
        }
        log.poll();
        log.append("", numbered(boot.clone()));
        log.run_for(2000);
        assert_eq!(log.live, numbered(boot));
    }
    log.live.clear();
    log.replace(&(numbered(0..60) + "another failure\n"));
    log.run_for(2000);
    assert!(log.live.ends_with("another failure\n"), "{}", log.live);
}

#[test]
fn a_look_that_stalls_is_told_of_as_being_behind() {
    struct Dead;

    impl Files for Dead {
        type File = crate::sources::LocalFile;

        fn has_ids(&self) -> bool {
            true
        }

        async fn open(&self, _: &Path) -> io::Result<Self::File> {
            std::future::pending().await
        }

        async fn stamp(&self, _: &Path) -> io::Result<Option<Stamp>> {
            std::future::pending().await
        }

        async fn list(&self, _: &Path) -> io::Result<Vec<crate::sources::Listed>> {
            std::future::pending().await
        }
    }

    let checkpoint = Log::new(Some("old\n")).follower.checkpoint();
    let (queue, mut updates) = tokio::sync::mpsc::channel(1);
    let (follower, hint) =
        (Follower::new(Dead, "app.log".into(), checkpoint.clone()), Default::default());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let update = runtime.block_on(async {
        tokio::select! {
            () = crate::sources::follow(follower, &hint, queue, |it| it) => panic!("it ended"),
            update = updates.recv() => update.unwrap(),
        }
    });
    assert_eq!((update.behind, update.checkpoint), (true, checkpoint));
}

#[test]
fn a_line_waits_for_its_end_but_not_for_ever() {
    let mut log = Log::new(Some(""));
    log.append("", "crash");
    assert_eq!(log.run_for(6000), "");
    log.restart();
    log.append("", "ed");
    assert_eq!(log.run_for(11_000), "crashed\n");
}

#[test]
fn a_folder_at_the_path_is_a_failure_until_mended() {
    let mut log = Log::new(None);
    fs::create_dir(log.path("")).unwrap();
    assert_eq!(log.poll().state, SourceState::Failing("it is not a plain file".into()));
    fs::remove_dir(log.path("")).unwrap();
    log.append("", "mended\n");
    assert_eq!(log.run_for(1000), "mended\n");
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn rotations_and_restarts_lose_and_repeat_nothing(
        by_copy: bool,
        steps in prop::collection::vec(0..8u8, 0..40),
    ) {
        let mut log = Log::new(Some("history\n"));
        let mut written = String::new();
        for (n, step) in steps.into_iter().enumerate() {
            match step {
                0 => log.rotate(by_copy),
                1 => log.restart(),
                2 | 3 => drop(log.poll()),
                4 => drop(log.run_for(1000)),
                _ => {
                    log.append("", format!("line {n}\n"));
                    written += &format!("line {n}\n");
                }
            }
        }
        prop_assert_eq!(log.run_for(5000), written);
    }
}
