//! The follower on a file system in memory, where anything may happen between two requests.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, UNIX_EPOCH};

use futures_util::FutureExt;
use proptest::prelude::*;

use super::encoding_tests::{BOMS, encoded};
use super::*;
use crate::{FileId, Listed};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Local,
    Sftp,
    Windows,
}

#[derive(Clone, Copy, Debug)]
enum Event {
    Write,
    Rename,
    CopyAndTruncate,
    /// The next request fails.
    Cut,
    Nothing,
}

#[derive(Default)]
struct World {
    contents: Vec<Vec<u8>>,
    /// Later files start with these, in turn.
    boms: Vec<&'static [u8]>,
    /// Which content has each generation. The live file is generation 0.
    names: BTreeMap<usize, usize>,
    written: String,
    /// One happens before each request.
    events: VecDeque<Event>,
    requests: usize,
}

impl World {
    fn happen(&mut self, event: Event) -> io::Result<()> {
        match event {
            Event::Write => {
                let line = format!("línea at {}\n", self.written.len());
                let content = &mut self.contents[self.names[&0]];
                content.extend(encoded(content, &line));
                self.written += &line;
            }
            Event::Rename | Event::CopyAndTruncate => {
                let live = self.names[&0];
                let new = self.contents.len();
                self.names = self.names.iter().map(|(age, &file)| (age + 1, file)).collect();
                let bom = self.boms.iter().cycle().nth(new).copied();
                self.contents.push(bom.unwrap_or_default().to_vec());
                self.names.insert(0, new);
                if matches!(event, Event::CopyAndTruncate) {
                    self.contents.swap(live, new);
                    self.names.extend([(0, live), (1, new)]);
                }
            }
            Event::Cut => return Err(io::Error::other("cut")),
            Event::Nothing => {}
        }
        Ok(())
    }

    fn stamp(&self, file: usize) -> Stamp {
        // All times tie, and none is long ago.
        let modified = UNIX_EPOCH + Duration::from_secs(3600);
        Stamp { size: self.contents[file].len() as u64, modified }
    }

    fn at(&self, path: &Path) -> Option<usize> {
        let generation = path.extension()?.to_str()?.parse().unwrap_or(0);
        self.names.get(&generation).copied()
    }
}

#[derive(Clone)]
struct Disk {
    kind: Kind,
    world: Arc<Mutex<World>>,
}

impl Disk {
    fn request(&self) -> io::Result<MutexGuard<'_, World>> {
        let mut world = self.world.lock().unwrap();
        world.requests += 1;
        let event = world.events.pop_front().unwrap_or(Event::Nothing);
        world.happen(event).map(|()| world)
    }

    fn id(&self, file: usize) -> Option<FileId> {
        self.has_ids().then_some(file as u64)
    }
}

impl Files for Disk {
    type File = (Disk, usize);

    fn has_ids(&self) -> bool {
        self.kind == Kind::Local
    }

    async fn open(&self, path: &Path) -> io::Result<Self::File> {
        Ok((self.clone(), self.request()?.at(path).ok_or(ErrorKind::NotFound)?))
    }

    async fn stamp(&self, path: &Path) -> io::Result<Option<Stamp>> {
        let world = self.request()?;
        Ok(world.at(path).map(|file| world.stamp(file)))
    }

    async fn list(&self, folder: &Path) -> io::Result<Vec<Listed>> {
        assert_eq!(folder, Path::new("C:/logs"));
        let world = self.request()?;
        let listed = world.names.iter().map(|(&age, &file)| Listed {
            path: folder.join(if age == 0 { "app.log".into() } else { format!("app.log.{age}") }),
            id: self.id(file),
            stamp: world.stamp(file),
        });
        Ok(listed.collect())
    }

    async fn link_target(&self, _: &Path) -> io::Result<Option<PathBuf>> {
        self.request().map(|_| None)
    }
}

impl OpenFile for (Disk, usize) {
    fn id(&self) -> Option<FileId> {
        self.0.id(self.1)
    }

    fn blocks_rotation(&self) -> bool {
        self.0.kind == Kind::Windows
    }

    async fn stamp(&self) -> io::Result<Stamp> {
        Ok(self.0.request()?.stamp(self.1))
    }

    async fn read_at(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        Ok(self.0.request()?.contents[self.1]
            .iter()
            .copied()
            .skip(offset as usize)
            .take(length)
            .collect())
    }
}

struct Run {
    disk: Disk,
    follower: Follower<Disk>,
    now: Millis,
    seen: String,
    backlog: String,
}

impl Run {
    /// `history` is the content of each generation, the live file first.
    fn new(kind: Kind, history: &[&str]) -> Self {
        let contents = history.iter().map(|text| text.as_bytes().to_vec()).collect();
        let names = (0..history.len()).map(|age| (age, age)).collect();
        let disk = Disk {
            kind,
            world: Arc::new(Mutex::new(World { contents, names, ..World::default() })),
        };
        let follower = Follower::new(disk.clone(), r"C:\logs\app.log".into(), None, None);
        let mut run = Self { disk, follower, now: 0, seen: String::new(), backlog: String::new() };
        run.poll();
        run
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.disk.world.lock().unwrap()
    }

    fn happen(&self, events: &[Event]) {
        for &event in events {
            self.world().happen(event).unwrap();
        }
    }

    fn poll(&mut self) -> SourceState {
        let now = Moment { wall: self.now, steady: self.now };
        let update = self.follower.poll(&|| now).now_or_never().expect("nothing here waits");
        self.now += if update.behind { 1 } else { 250 };
        assert_eq!(update.gaps, [""; 0]);
        self.seen += &update.block.text;
        self.backlog += if update.written.is_live() { "" } else { &update.block.text };
        update.state
    }

    fn settle(&mut self) {
        while !self.world().events.is_empty() {
            self.poll();
        }
        let end = self.now + 2 * GLANCE_LIMIT;
        while self.now < end {
            self.poll();
        }
    }
}

#[test]
fn an_idle_log_costs_a_glance_and_on_windows_is_not_held_open() {
    for (kind, requests) in [(Kind::Sftp, 2), (Kind::Windows, 1)] {
        for history in [&["old\n"][..], &["", "old\n"]] {
            let mut run = Run::new(kind, history);
            for _ in 0..5 {
                run.poll();
            }
            let before = run.world().requests;
            for _ in 0..10 {
                assert_eq!(run.poll(), SourceState::Reading);
            }
            assert_eq!(run.world().requests - before, 10 * requests);
            assert_eq!(run.follower.file.is_some(), kind == Kind::Sftp);
        }
    }
}

#[test]
fn a_log_that_appears_is_not_backlog_and_its_older_files_are_history() {
    for kind in [Kind::Local, Kind::Sftp] {
        let mut run = Run::new(kind, &["", "old\n"]);
        run.world().names.remove(&0);
        run.follower = Follower::new(run.disk.clone(), "C:/logs/app.log".into(), None, None);
        run.settle();
        assert_eq!(run.poll(), SourceState::Waiting);
        run.world().names.insert(0, 0);
        run.happen(&[Event::Write]);
        run.settle();
        assert_eq!((run.seen.as_str(), run.backlog.as_str()), ("línea at 0\n", ""));
    }
}

#[test]
fn a_steady_log_on_a_slow_link_is_live() {
    for every in [1, 3, 7, 12, 13, 50] {
        let mut run = Run::new(Kind::Sftp, &["old\n"]);
        run.settle();
        let event = |request| {
            if request > 30 && request % every == 0 { Event::Write } else { Event::Nothing }
        };
        run.world().events = (1..1000).map(event).collect();
        run.world().requests = 0;
        // Even requests that are sent together are charged a round trip each.
        let disk = run.disk.clone();
        let clock = || {
            let now = run.now + 200 * disk.world.lock().unwrap().requests as Millis;
            Moment { wall: now, steady: now }
        };
        let mut lines = 0;
        while !disk.world.lock().unwrap().events.is_empty() {
            let update = run.follower.poll(&clock).now_or_never().unwrap();
            assert!(update.written.is_live() || update.block.text.is_empty(), "{every}");
            lines += update.block.text.lines().count();
        }
        assert!(lines >= 900 / every);
    }
}

fn events(cuts: u32, length: usize) -> impl Strategy<Value = Vec<Event>> {
    let event = (0..12 + cuts).prop_map(|n| match n {
        0..=2 => Event::Write,
        3 => Event::Rename,
        4 => Event::CopyAndTruncate,
        5..=11 => Event::Nothing,
        _ => Event::Cut,
    });
    prop::collection::vec(event, 0..length)
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(300))]

    #[test]
    fn nothing_is_lost_or_repeated_whenever_things_happen(
        kind in prop::sample::select(&[Kind::Local, Kind::Sftp, Kind::Windows][..]),
        history in prop::sample::select(vec![vec!["old\n"], vec![""], vec!["", "old\n", "older\n"]]),
        rounds in prop::collection::vec(events(1, 25), 0..5),
        boms in prop::collection::vec(prop::sample::select(&BOMS[..]), 0..3),
    ) {
        // An empty local file is known by its id alone, which a copy does not keep.
        let history = if kind == Kind::Local { vec!["old\n"] } else { history };
        let mut run = Run::new(kind, &history);
        run.world().boms = boms;
        for events in rounds {
            run.world().events = events.into();
            for _ in 0..6 {
                run.poll();
            }
        }
        run.settle();
        prop_assert_eq!(&run.seen, &run.world().written);
    }

    #[test]
    fn backlog_is_what_was_there_on_connecting_or_was_never_seen_live(
        kind in prop::sample::select(&[Kind::Local, Kind::Sftp, Kind::Windows][..]),
        restart: bool,
        missed in events(0, 15),
        later in events(0, 15),
    ) {
        let mut run = Run::new(kind, &["old\n"]);
        if restart {
            let checkpoint = run.follower.checkpoint();
            run.follower = Follower::new(run.disk.clone(), "C:/logs/app.log".into(), None, checkpoint);
        } else {
            run.world().events.push_back(Event::Cut);
            prop_assert_eq!(run.poll(), SourceState::Failing("cut".into()));
        }
        run.happen(&missed);
        let already_there = run.world().written.clone();
        prop_assert_eq!(run.poll(), SourceState::Reading);
        run.happen(&later);
        run.settle();
        prop_assert_eq!(&run.seen, &run.world().written);
        prop_assert!(run.backlog.starts_with(&already_there));
        // Only after two rotations can a later file turn up that was never seen live.
        let rotates = |event: &&Event| matches!(event, Event::Rename | Event::CopyAndTruncate);
        let [before, after] = [&missed, &later].map(|events| events.iter().filter(rotates).count());
        if after == 0 || before + after < 2 {
            prop_assert_eq!(run.backlog, already_there);
        }
    }
}
