use std::fs::{self, File};
use std::io::Write;
use std::time::Duration;

use picket_sources as sources;
use picket_sources::{Follower, SourceState, Update};
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinHandle;

use super::*;

/// What a source has said so far.
struct Source {
    task: JoinHandle<()>,
    updates: mpsc::Receiver<Update>,
    state: SourceState,
    backlog: String,
    all: String,
}

impl Source {
    fn new(task: JoinHandle<()>, updates: mpsc::Receiver<Update>) -> Self {
        let (backlog, all) = Default::default();
        Self { task, updates, state: SourceState::Starting, backlog, all }
    }

    fn file(machine: Machine, path: &str) -> Self {
        let (queue, updates) = mpsc::channel(1);
        let log = Follower::new(machine, path.into(), None, None);
        let following =
            async move { sources::follow(log, &Notify::new(), queue, |update| update).await };
        Self::new(tokio::spawn(following), updates)
    }

    /// The script finds `path` in `$0`.
    fn command(machine: Machine, script: &str, path: &Path) -> Self {
        let (queue, updates) = mpsc::channel(1);
        let argv = words(&["sh", "-c", script, path.to_str().unwrap()]);
        Self::new(
            tokio::spawn(sources::follow_command(machine, argv, None, queue, |update| update)),
            updates,
        )
    }

    async fn until(&mut self, done: impl Fn(&Self) -> bool) {
        while !done(self) {
            let update = tokio::time::timeout(Duration::from_secs(90), self.updates.recv()).await;
            let Ok(Some(update)) = update else {
                panic!("stuck in {:?}: {}", self.state, self.all)
            };
            self.all += &update.block.text;
            self.backlog += if update.written.is_live() { "" } else { &update.block.text };
            self.state = update.state;
        }
    }

    fn is_reading(&self) -> bool {
        self.state == SourceState::Reading
    }

    fn is_failing(&self) -> bool {
        self.state.error().is_some()
    }
}

fn append(path: &Path, name: &str, lines: usize) -> String {
    let text: String = (0..lines).map(|n| format!("{name} {n}\n")).collect();
    File::options()
        .create(true)
        .append(true)
        .open(path)
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    text
}

fn rotate(path: &Path, by_copy: bool) {
    let numbered = |n: u32| path.with_added_extension(n.to_string());
    for n in (1..20).rev().filter(|&n| numbered(n).exists()) {
        fs::rename(numbered(n), numbered(n + 1)).unwrap();
    }
    if by_copy {
        fs::copy(path, numbered(1)).unwrap();
    } else {
        fs::rename(path, numbered(1)).unwrap();
    }
    File::create(path).unwrap();
}

#[tokio::test]
async fn a_cut_while_the_log_rotates_loses_and_repeats_no_line() {
    for by_copy in [false, true] {
        let sshd = Sshd::start();
        let (relay, config) = relayed(&sshd);
        // To a POSIX server this is a relative path.
        let path = sshd.home().join("C:/txData/fx.log");
        fs::create_dir_all(path.parent().unwrap()).and(fs::write(&path, "")).unwrap();
        let mut source = Source::file(Machine::Remote(Ssh::new(config)), r"C:\txData\fx.log");
        source.until(Source::is_reading).await;
        let mut written = String::new();
        for rotations in [1, 3, 0] {
            // The queue is short, so the cut comes with most of this unread.
            let before = written.len();
            written += &append(&path, &format!("burst {rotations}"), 40_000);
            source.until(|source| source.all.len() > before).await;
            relay.cut();
            source.until(Source::is_failing).await;
            let read = source.all.len();
            let missed = source.backlog.len();
            assert!(read < written.len());
            for n in 0..rotations {
                rotate(&path, by_copy);
                written += &append(&path, &format!("outage {rotations} {n}"), 3);
            }
            relay.restore();
            source.until(Source::is_reading).await;
            let backlog = written[read..].to_owned();
            written += &append(&path, &format!("live {rotations}"), 3);
            rotate(&path, by_copy);
            written += &append(&path, &format!("rotated {rotations}"), 3);
            source.until(|source| source.all.len() >= written.len()).await;
            assert!(source.all == written, "lines were lost or repeated");
            assert!(source.backlog[missed..].starts_with(&backlog), "what was missed is live");
            // How long catching up takes depends on the machine's load.
            for attempt in 0.. {
                assert!(attempt < 20, "it is never live again");
                let line = append(&path, &format!("caught up {rotations} {attempt}"), 1);
                written += &line;
                source.until(|source| source.all.len() >= written.len()).await;
                if !source.backlog.ends_with(&line) {
                    break;
                }
            }
        }

        let handles = || {
            let open =
                sshd.processes().into_iter().flat_map(|id| fs::read_dir(format!("/proc/{id}/fd")));
            let files = open.flatten().filter_map(|entry| entry.ok()?.path().read_link().ok());
            files.filter(|file| file.starts_with(sshd.home())).count()
        };
        // sshd hides its descriptors from everyone but root.
        if rustix::process::geteuid().is_root() {
            eventually("only the live file and the two before are open", async || handles() == 3)
                .await;
        }
    }
}

#[tokio::test]
async fn what_is_written_while_the_queue_is_full_is_not_live() {
    let sshd = Sshd::start();
    for (machine, is_file) in both(&sshd).into_iter().flat_map(|m| [(m.clone(), true), (m, false)])
    {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("app.log");
        append(&path, "history", 1);
        let mut source = if is_file {
            Source::file(machine, path.to_str().unwrap())
        } else {
            Source::command(machine, r#"exec tail -n 0 -f "$0""#, &path)
        };
        source.until(Source::is_reading).await;
        // The queue takes one update, and the source waits with the next.
        for _ in 0..2 {
            append(&path, "filler", 1);
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        let late = append(&path, "late", 1);
        tokio::time::sleep(Duration::from_secs(4)).await;
        source.until(|source| source.all.ends_with(&late)).await;
        assert!(source.backlog.ends_with(&late), "{is_file}");
    }
}

#[tokio::test]
async fn a_command_prints_history_first_and_its_streams_keep_their_own_lines() {
    let sshd = Sshd::start();
    let script = r#"echo old; until [ -e "$0" ]; do sleep 0.05; done; rm "$0"
        printf ne; echo warning >&2; sleep 0.1; echo w; exec sleep 600"#;
    for machine in both(&sshd) {
        let go = sshd.home().join("go");
        let mut source = Source::command(machine, script, &go);
        source.until(Source::is_reading).await;
        fs::write(&go, "").unwrap();
        source.until(|source| source.all.lines().count() == 3).await;
        let mut lines: Vec<_> = source.all.lines().collect();
        lines.sort();
        assert_eq!((lines, source.backlog.as_str()), (vec!["new", "old", "warning"], "old\n"));
    }
}

#[tokio::test]
async fn a_command_that_ends_says_why_leaves_nothing_and_is_started_again() {
    let sshd = Sshd::start();
    for machine in both(&sshd) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ids");
        let script = r#"sleep 600 & echo $! >> "$0"; printf 'no such container' >&2; exit 4"#;
        let mut source = Source::command(machine, script, &path);
        source.until(Source::is_failing).await;
        let why = "the command exited with status 4: no such container";
        assert_eq!(source.state.error(), Some(why));
        all_end(&ids_from(&path).await).await;
        source.until(|source| source.all.lines().count() >= 2).await;
    }
}

const STUBBORN: &str = r#"trap '' TERM HUP PIPE; sleep 600 & echo $$ $! > "$0"; wait"#;

#[tokio::test]
async fn no_process_outlives_its_task() {
    let sshd = Sshd::start();
    let path = sshd.home().join("ids");
    for machine in both(&sshd) {
        let source = Source::command(machine.clone(), STUBBORN, &path);
        let ids = ids_from(&path).await;
        source.task.abort();
        all_end(&ids).await;
    }
}

#[tokio::test]
async fn no_process_outlives_its_connection() {
    let sshd = Sshd::start();
    let (relay, config) = relayed(&sshd);
    let path = sshd.home().join("ids");
    let mut source = Source::command(Machine::Remote(Ssh::new(config)), STUBBORN, &path);
    let ids = ids_from(&path).await;
    relay.cut();
    all_end(&ids).await;
    source.until(Source::is_failing).await;
    relay.restore();
    source.until(Source::is_reading).await;
    let ids = ids_from(&path).await;
    source.task.abort();
    all_end(&ids).await;
}

#[tokio::test]
async fn a_full_queue_pauses_a_command_but_not_its_connection() {
    let sshd = Sshd::start();
    for machine in both(&sshd) {
        let folder = tempfile::tempdir().unwrap();
        let finished = folder.path().join("finished");
        let script = r#"seq 1500000; : > "$0"; exec sleep 600"#;
        let mut source = Source::command(machine.clone(), script, &finished);
        source.until(|source| !source.all.is_empty()).await;
        machine.run(&words(&["sleep", "1"]), Duration::from_secs(60)).await.unwrap();
        assert!(!finished.exists());
        source.until(|source| source.all.ends_with("\n1500000\n")).await;
        assert_eq!(source.all.lines().count(), 1_500_000);
    }
}
