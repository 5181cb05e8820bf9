//! Read-only questions that packs ask about a target, and their answers. The WIT describes each field.

use crate::time::Millis;

/// The kind of signal that brings an answer.
pub const SIGNAL: &str = "probe";
/// The kind of signal that asks packs to check the target's folder.
pub const CHECK_FOLDER: &str = "check-folder";
/// A quote whose source is this and then a path is from that file under the target's `root`.
pub const ROOT_SOURCE: &str = "root:";

/// The file that a quote is from, unless it is from a log.
pub fn quoted_path(source: &str) -> Option<&str> {
    source.strip_prefix(ROOT_SOURCE)
}

/// As its pack declares it.
#[derive(Clone, Debug, PartialEq)]
pub struct Probe {
    pub name: String,
    pub description: String,
    pub source: Source,
    pub every: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Files,
    Http { url: String },
    Tcp { address: String, send: String },
    Certificate { address: String },
    Query { sql: String },
    Command { argv: Vec<String> },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    AsDeclared,
    List { path: String, depth: u32, skip: Vec<String> },
    Stat { path: String },
    Read { path: String, offset: u64, length: u32 },
}

/// One question of one pack's.
#[derive(Clone, Debug, PartialEq)]
pub struct Ask {
    pub pack: String,
    pub probe: String,
    pub question: Question,
    pub tag: String,
    /// Whether what led to it was live. Only then may its answer lead to an action unasked.
    pub is_live: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub ask: Ask,
    pub reply: Reply,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub outcome: Outcome,
    pub why: String,
    pub status: Option<u32>,
    pub took: Millis,
    pub data: Vec<u8>,
    pub entries: Vec<Entry>,
    pub is_cut: bool,
    pub is_masked: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Outcome {
    #[default]
    Answered,
    Missing,
    Failed,
    Unavailable,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub path: String,
    pub kind: EntryKind,
    pub size: u64,
    pub modified: Millis,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EntryKind {
    File,
    Folder,
    Other,
}

impl Source {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Files => "files",
            Self::Http { .. } => "http",
            Self::Tcp { .. } => "tcp",
            Self::Certificate { .. } => "certificate",
            Self::Query { .. } => "query",
            Self::Command { .. } => "command",
        }
    }

    /// What it does, in full. Each text is quoted, with any hidden character escaped.
    pub fn in_words(&self) -> String {
        match self {
            Self::Files => "reads any file under the target's root".to_owned(),
            Self::Http { url } => format!("gets {url:?}"),
            Self::Tcp { address, send } => format!("sends {send:?} to {address:?}"),
            Self::Certificate { address } => format!("reads the certificate of {address:?}"),
            Self::Query { sql } => format!("runs {sql:?} on the read-only database account"),
            Self::Command { argv } => format!("runs {argv:?} on the target's machine"),
        }
    }

    /// Every text in which a placeholder may stand.
    pub fn texts(&self) -> Vec<&str> {
        match self {
            Self::Files => Vec::new(),
            Self::Http { url: text }
            | Self::Certificate { address: text }
            | Self::Query { sql: text } => vec![text],
            Self::Tcp { address, send } => vec![address, send],
            Self::Command { argv } => argv.iter().map(String::as_str).collect(),
        }
    }
}

impl Question {
    /// Empty if it has none.
    pub fn path(&self) -> &str {
        match self {
            Self::AsDeclared => "",
            Self::List { path, .. } | Self::Stat { path } | Self::Read { path, .. } => path,
        }
    }
}

impl Answer {
    /// Roughly what it takes in memory, and as JSON.
    pub fn bytes(&self) -> usize {
        const OVERHEAD: usize = 64;
        let Self { ask, reply } = self;
        let entries = reply.entries.iter().map(|entry| OVERHEAD + entry.path.len());
        let asked = OVERHEAD + ask.tag.len() + ask.question.path().len();
        asked + reply.why.len() + reply.data.len() + entries.sum::<usize>()
    }
}

impl Reply {
    pub fn unavailable(why: impl Into<String>) -> Self {
        Self { outcome: Outcome::Unavailable, why: why.into(), ..Self::default() }
    }

    pub fn failed(why: impl Into<String>) -> Self {
        Self { outcome: Outcome::Failed, why: why.into(), ..Self::default() }
    }
}

impl Outcome {
    pub const ALL: [Self; 4] = [Self::Answered, Self::Missing, Self::Failed, Self::Unavailable];

    pub fn name(self) -> &'static str {
        ["answered", "missing", "failed", "unavailable"][self as usize]
    }
}
