//! Read-only questions about a target, which the pack declares and the operator grants.
//!
//! Declare each in [`Pack::describe`](crate::Pack::describe), ask with [`Context::ask`](crate::Context::ask),
//! and read the answer in [`Pack::on_answer`](crate::Pack::on_answer).

use std::borrow::Cow;

pub use crate::bindings::picket::pack::probes::{
    Answer, Entry, EntryKind, Exchange, Listing, Outcome, Probe, Question, Range, Source,
};
use crate::{Millis, Test, probes};

/// The kind of signal that brings an answer.
pub(crate) const SIGNAL: &str = "probe";

impl Probe {
    /// One that is asked only on demand. The operator reads `description` before granting it.
    pub fn new(name: impl Into<String>, description: impl Into<String>, source: Source) -> Self {
        Self { name: name.into(), description: description.into(), source, every: None }
    }

    /// Has the host also ask it by itself, this often.
    pub fn every(self, time: Millis) -> Self {
        Self { every: Some(time), ..self }
    }

    /// Declares it. This works only while the pack describes itself.
    pub fn declare(&self) {
        probes::declare(self);
    }
}

impl Question {
    /// What is in a folder under `root`, down to this depth, without entering folders of these names.
    pub fn list(path: impl Into<String>, depth: u32, skip: &[&str]) -> Self {
        Self::List(Listing {
            path: path.into(),
            depth,
            skip: skip.iter().map(|name| name.to_string()).collect(),
        })
    }

    /// Up to `length` bytes of a file under `root`.
    pub fn read(path: impl Into<String>, offset: u64, length: u32) -> Self {
        Self::Read(Range { path: path.into(), offset, length })
    }

    /// The path that it is about, which is empty if it has none.
    pub fn path(&self) -> &str {
        match self {
            Self::AsDeclared => "",
            Self::List(Listing { path, .. })
            | Self::Stat(path)
            | Self::Read(Range { path, .. }) => path,
        }
    }
}

impl Answer {
    /// Its data as text, with any bytes that are not UTF-8 replaced.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.data)
    }
}

impl Test {
    /// Answers the probe's oldest question that waits, or else a scheduled one, with this text.
    pub fn answer(self, probe: &str, text: &str) -> Self {
        self.signal(SIGNAL, [("probe", probe), ("text", text)])
    }
}
