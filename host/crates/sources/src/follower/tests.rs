use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};

use picket_core::lines::{Block, Written};
use proptest::prelude::*;
use tempfile::TempDir;

use super::*;
use crate::{FileId, Listed, LocalFile, LocalFiles};

/// This machine's files, which with no ids behave as they do over SFTP.
#[derive(Clone, Copy, Debug)]
pub struct Disk {
    pub has_ids: bool,
}

pub const LOCAL: Disk = Disk { has_ids: true };
pub const BOTH: [Disk; 2] = [LOCAL, Disk { has_ids: false }];

impl Files for Disk {
    type File = (Disk, LocalFile);

    fn has_ids(&self) -> bool {
        self.has_ids
    }

    async fn open(&self, path: &Path) -> io::Result<Self::File> {
        // Permissions do not hold for root.
        if fs::metadata(path).is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        Ok((*self, LocalFiles.open(path).await?))
    }

    async fn stamp(&self, path: &Path) -> io::Result<Option<Stamp>> {
        LocalFiles.stamp(path).await
    }

    async fn list(&self, folder: &Path) -> io::Result<Vec<Listed>> {
        let listed = |listed: Listed| Listed { id: listed.id.filter(|_| self.has_ids), ..listed };
        Ok(LocalFiles.list(folder).await?.into_iter().map(listed).collect())
    }

    async fn link_target(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        LocalFiles.link_target(path).await
    }
}

impl OpenFile for (Disk, LocalFile) {
    fn id(&self) -> Option<FileId> {
        self.1.id().filter(|_| self.0.has_ids)
    }

    fn is_on_local_disk(&self) -> bool {
        self.1.is_on_local_disk()
    }

    async fn stamp(&self) -> io::Result<Stamp> {
        self.1.stamp().await
    }

    async fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        self.1.read_at(offset, length).await
    }
}

/// A log on disk, with a follower that runs on a pretend clock.
pub struct Log {
    folder: TempDir,
    disk: Disk,
    follower: Follower<Disk>,
    runtime: tokio::runtime::Runtime,
    pub label: Label,
    pub now: Millis,
    /// How far the wall clock is ahead of the steady one.
    pub leap: Millis,
    pub seen: String,
    /// The part of that which was live.
    pub live: String,
    /// The number of each line that was seen.
    pub numbers: Vec<Option<u64>>,
    pub gaps: Vec<String>,
    rotations: u64,
}

impl Log {
    pub fn new(content: Option<&str>) -> Self {
        Self::on(LOCAL, content)
    }

    pub fn on(disk: Disk, content: Option<&str>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("app.log");
        if let Some(content) = content {
            fs::write(&path, content).unwrap();
        }
        let mut log = Self {
            folder,
            disk,
            follower: Follower::new(disk, path, None, None),
            runtime: tokio::runtime::Builder::new_current_thread().build().unwrap(),
            label: None,
            now: 0,
            leap: 0,
            seen: String::new(),
            live: String::new(),
            numbers: Vec::new(),
            gaps: Vec::new(),
            rotations: 0,
        };
        log.poll();
        log
    }

    /// Runs a script in the log's folder.
    pub fn sh(&self, script: &str) {
        // Files' times move in ticks of up to 10 ms.
        std::thread::sleep(Duration::from_millis(12));
        let mut shell = std::process::Command::new("sh");
        let ran = shell.args(["-ec", script]).current_dir(&self.folder).output().unwrap();
        assert!(ran.status.success(), "{script}: {}", String::from_utf8_lossy(&ran.stderr));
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
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(4_000_000_000 + self.rotations / 2);
        File::open(self.path(".1")).unwrap().set_modified(time).unwrap();
    }

    /// As rsync does.
    fn replace(&self, text: &str) {
        fs::write(self.path(".part"), text).unwrap();
        fs::rename(self.path(".part"), self.path("")).unwrap();
    }

    pub fn restart(&mut self) {
        self.resume_from(&serde_json::to_string(&self.follower.checkpoint()).unwrap());
    }

    pub fn resume_from(&mut self, saved: &str) {
        let checkpoint = serde_json::from_str(saved).unwrap();
        self.follower = Follower::new(self.disk, self.path(""), self.label, checkpoint);
    }

    /// Starts again with no checkpoint.
    pub fn forget(&mut self) {
        self.resume_from("null");
        self.run_for(1000);
    }

    pub fn poll(&mut self) -> Update {
        let now = Moment { wall: self.now + self.leap, steady: self.now };
        let update = self.runtime.block_on(self.follower.poll(&|| now));
        self.gaps.extend(update.gaps.clone());
        self.seen.push_str(&update.block.text);
        let lines = 0..picket_core::lines::count(&update.block.text);
        self.numbers.extend(lines.map(|later| update.numbering.after(later).shown(0)));
        self.live += if update.written.is_live() { &update.block.text } else { "" };
        update
    }

    /// Of the lines that are there already.
    pub fn next_block(&mut self) -> Block {
        loop {
            let update = self.poll();
            if !update.behind || !update.block.text.is_empty() {
                return update.block;
            }
        }
    }

    pub fn run_for(&mut self, time: Millis) -> &str {
        let end = self.now + time;
        let mut polls = 0..10_000;
        while self.now < end {
            polls.next().expect("it does not spin");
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
fn a_log_at_rest_is_read_like_any_other() {
    let after = |change: fn(&mut Log), rests: bool| {
        let mut log = Log::new(Some("old\n"));
        log.append("", "no end");
        log.sh(if rests { "touch -d '1 hour ago' app.log" } else { "touch -d '1 hour' app.log" });
        assert_eq!(log.run_for(11_000), "no end\n");
        log.run_for(100_000);
        assert_eq!(log.follower.is_at_rest(), rests);
        change(&mut log);
        log.append("", "\nnew\n");
        assert!(log.run_for(2000).ends_with("new\n") && !log.follower.is_at_rest());
        (log.seen, log.live, log.gaps)
    };
    assert!(after(|_| {}, true).1.ends_with("new\n"), "its next line is live");
    let changes: [fn(&mut Log); 3] =
        [|log| log.rotate(false), |log| log.rotate(true), |log| log.sh("rm app.log")];
    for change in changes {
        assert_eq!(after(change, true), after(change, false));
    }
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
    assert_eq!(log.seen.replacen("new\n", "", 1), "still here\n".repeat(30));
    assert!(log.live == log.seen && log.seen.ends_with("here\n"), "{}", log.live);
}

#[test]
fn a_truncated_log_that_has_grown_back_is_read_from_its_start() {
    let mut log = Log::new(Some("short\n"));
    fs::write(log.path(""), "a longer line\n").unwrap();
    assert_eq!(log.run_for(1000), "a longer line\n");
}

pub fn numbered(lines: std::ops::Range<u32>) -> String {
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
    // What came with a copy was written at some time before it was made.
    assert_eq!(log.live, "one\nfour\n");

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
        log.run_for(500);
        log.append("", numbered(0..100));
        log.run_for(2000);
        assert_eq!(log.live, numbered(0..100));
    }
}

#[test]
fn what_was_written_during_a_pause_is_not_live() {
    let pauses: [fn(&mut Log); 2] = [|log| log.now += 2500, |log| log.leap += 60_000];
    for (disk, pause) in BOTH.into_iter().flat_map(|disk| pauses.map(|pause| (disk, pause))) {
        for rotates in [false, true] {
            let mut log = Log::on(disk, Some("old\n"));
            log.run_for(10_000);
            if rotates {
                log.rotate(false);
            }
            log.append("", numbered(0..20_000) + "begun ");
            pause(&mut log);
            log.run_for(1500);
            log.append("", "and ended\nnew\n");
            log.run_for(1000);
            assert!(log.seen == numbered(0..20_000) + "begun and ended\nnew\n");
            assert_eq!(log.live, "new\n");
        }
    }
}

#[test]
fn a_live_line_has_the_time_at_which_it_was_read() {
    let mut log = Log::new(Some("old\n"));
    log.run_for(1000);
    log.append("", "new\n");
    log.now += 1200;
    assert_eq!(log.poll().written, Written::Live(2200));
}

#[test]
fn a_look_that_stalls_is_told_of_as_being_behind() {
    struct Dead;

    impl Files for Dead {
        type File = crate::LocalFile;

        fn has_ids(&self) -> bool {
            true
        }

        async fn open(&self, _: &Path) -> io::Result<Self::File> {
            std::future::pending().await
        }

        async fn stamp(&self, _: &Path) -> io::Result<Option<Stamp>> {
            std::future::pending().await
        }

        async fn list(&self, _: &Path) -> io::Result<Vec<crate::Listed>> {
            std::future::pending().await
        }

        async fn link_target(&self, _: &Path) -> io::Result<Option<PathBuf>> {
            std::future::pending().await
        }
    }

    let checkpoint = Log::new(Some("old\n")).follower.checkpoint();
    let (queue, mut updates) = tokio::sync::mpsc::channel(1);
    let follower = Follower::new(Dead, "app.log".into(), None, checkpoint.clone());
    let changed = tokio::sync::Notify::new();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let update = runtime.block_on(async {
        tokio::select! {
            () = crate::follow(follower, &changed, queue, |update| update) => panic!("it ended"),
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
    #![proptest_config(picket_test_kit::seeded(300))]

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
        prop_assert_eq!(log.gaps, [""; 0]);
    }
}
