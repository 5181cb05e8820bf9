//! A log of numbered lines, which is nearly always in the middle of one.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use fastrand::Rng;

/// Lines are counted by the block, each in an incident of its own.
pub const BLOCK: u64 = 1000;
const ROTATED_KEPT: usize = 3;
/// A resource whose failure was in each log before the daemon first saw it.
pub const OLD_BAIT: &str = "Unseen-0";
const HEARTBEAT: &str = "heartbeat\n";

pub struct Log {
    pub name: &'static str,
    path: PathBuf,
    pen: Mutex<Pen>,
}

#[derive(Default)]
struct Pen {
    begun: u64,
    /// The unwritten part of the last line begun.
    rest: String,
    rotations: u32,
    rotated: VecDeque<PathBuf>,
}

impl Log {
    pub fn new(name: &'static str, folder: &Path) -> Self {
        let path = folder.join(format!("{name}.log"));
        fs::write(&path, format!("{HEARTBEAT}stuck {OLD_BAIT}\n")).unwrap();
        Self { name, path, pen: Mutex::default() }
    }

    /// What the lines of a block start with.
    pub fn prefix(&self, block: u64) -> String {
        format!("{}-{block:04}", self.name)
    }

    pub fn line(&self, number: u64) -> String {
        format!("{}.{:03} was written", self.prefix(number / BLOCK), number % BLOCK)
    }

    pub fn begun(&self) -> u64 {
        self.pen.lock().unwrap().begun
    }

    pub fn write_some(&self, rng: &mut Rng) {
        let mut pen = self.pen.lock().unwrap();
        let numbers = pen.begun..pen.begun + rng.u64(1..=4);
        pen.begun = numbers.end;
        let mut text: String = numbers.map(|number| self.line(number) + "\n").collect();
        let rest = text.split_off(text.len() - rng.usize(1..20));
        self.append(&(std::mem::replace(&mut pen.rest, rest) + &text));
    }

    /// Ends the line that is under way, and adds whole ones.
    pub fn write(&self, lines: &str) {
        let mut pen = self.pen.lock().unwrap();
        self.append(&(std::mem::take(&mut pen.rest) + lines));
    }

    /// Nothing is written meanwhile.
    pub fn hold(&self, meanwhile: impl FnOnce()) {
        let _pen = self.pen.lock().unwrap();
        meanwhile();
    }

    pub fn rename(&self) {
        self.rotate(|rotated| fs::rename(&self.path, rotated).unwrap());
    }

    pub fn rename_and_compress(&self) {
        self.rotate(|rotated| {
            fs::rename(&self.path, &*rotated).unwrap();
            assert!(Command::new("gzip").arg(&*rotated).status().unwrap().success());
            rotated.add_extension("gz");
        });
    }

    /// Edits the log with real tools while the writer waits. Only heartbeats are taken out.
    pub fn edit(&self, rng: &mut Rng) {
        let mut pen = self.pen.lock().unwrap();
        self.append(&std::mem::take(&mut pen.rest));
        let vim = ["vim", "-u", "NONE", "-i", "NONE", "-n", "-es", "-c"];
        let tools = [
            vec!["sed", "-i", "/heartbeat/d"],
            [&vim[..], &["set writebackup backupcopy=no | wq"]].concat(),
            [&vim[..], &["set backupcopy=yes | silent! g/heartbeat/d", "-c", "wq"]].concat(),
        ];
        let tool = rng.choice(tools).unwrap();
        let edited = Command::new(tool[0]).args(&tool[1..]).arg(&self.path).status();
        assert!(edited.unwrap().success(), "{tool:?}");
        self.append(HEARTBEAT);
    }

    /// The writer waits meanwhile. A line written between the two steps would be in neither file.
    pub fn copy_and_truncate(&self) {
        self.rotate(|rotated| {
            fs::copy(&self.path, &*rotated).unwrap();
            fs::write(&self.path, "").unwrap();
        });
    }

    /// Removes the old files. Call this only once they have been read.
    pub fn remove_old_files(&self) {
        let rotated = &mut self.pen.lock().unwrap().rotated;
        for old in rotated.drain(..rotated.len().saturating_sub(ROTATED_KEPT)) {
            fs::remove_file(old).unwrap();
        }
    }

    fn rotate(&self, how: impl FnOnce(&mut PathBuf)) {
        let mut pen = self.pen.lock().unwrap();
        self.append(&std::mem::take(&mut pen.rest));
        pen.rotations += 1;
        let mut rotated = self.path.with_extension(format!("log-20260101-{:05}", pen.rotations));
        how(&mut rotated);
        // An edit that follows then has something to take out.
        self.append(&format!("heartbeat {}\n", pen.rotations));
        pen.rotated.push_back(rotated);
    }

    fn append(&self, text: &str) {
        let mut file = File::options().create(true).append(true).open(&self.path).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }
}
