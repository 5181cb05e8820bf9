//! The questions of a check, and the tags by which their answers are known.

use picket_rule_sdk::probe::Question;
use serde::{Deserialize, Serialize};

use crate::formats::asset::HEADER_BYTES;

/// The most that the host gives in one read.
pub const READ_BYTES: u32 = 1 << 20;
/// Assets of one size are compared by this much of their start.
const SAMPLE_BYTES: u32 = 256 << 10;
pub const DEPTH: u32 = 24;
pub const SKIPPED: [&str; 2] = ["node_modules", ".git"];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Task {
    Root,
    Category,
    ManifestStamp,
    Manifest,
    Nested,
    Config,
    Contents,
    Listed,
    Import,
    ServerScript,
    ClientScript,
    Header,
    Sample,
    /// Its answer only gives the check another call, with a deadline of its own.
    Pause,
}

const TASKS: [Task; 14] = [
    Task::Root,
    Task::Category,
    Task::ManifestStamp,
    Task::Manifest,
    Task::Nested,
    Task::Config,
    Task::Contents,
    Task::Listed,
    Task::Import,
    Task::ServerScript,
    Task::ClientScript,
    Task::Header,
    Task::Sample,
    Task::Pause,
];

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub task: Task,
    pub path: String,
    pub resource: String,
    /// The file's stamp, or for `Listed` a position in the manifest.
    pub number: u32,
}

impl Job {
    pub fn new(task: Task, path: impl Into<String>) -> Self {
        Self { task, path: path.into(), resource: String::new(), number: 0 }
    }

    pub fn of(self, resource: &str, number: u32) -> Self {
        Self { resource: resource.to_owned(), number, ..self }
    }

    pub fn question(&self) -> Question {
        let path = self.path.clone();
        match self.task {
            Task::Root | Task::Category => Question::list(path, 1, &[]),
            Task::Nested => Question::list(path, 4, &[SKIPPED[0], SKIPPED[1], "stream"]),
            Task::Contents => Question::list(path, DEPTH, &SKIPPED),
            Task::ManifestStamp | Task::Listed | Task::Import | Task::Pause => Question::Stat(path),
            Task::Manifest | Task::Config | Task::ServerScript | Task::ClientScript => {
                Question::read(path, 0, READ_BYTES)
            }
            Task::Header => Question::read(path, 0, HEADER_BYTES),
            Task::Sample => Question::read(path, 0, SAMPLE_BYTES),
        }
    }

    pub fn tag(&self, check: u32) -> String {
        format!("{check}/{}/{}/{}", self.task as u8, self.number, self.resource)
    }

    /// None if the tag is of another check.
    pub fn from_tag(tag: &str, path: &str, check: u32) -> Option<Self> {
        let mut parts = tag.splitn(4, '/');
        let mut number = || parts.next()?.parse::<u32>().ok();
        if number()? != check {
            return None;
        }
        let task = *TASKS.get(number()? as usize)?;
        let number = number()?;
        Some(Self::new(task, path).of(parts.next()?, number))
    }
}
