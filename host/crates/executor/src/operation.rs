//! What the executor and the connectors say to each other.

use picket_core::finding::Proof;
use picket_core::time::Millis;
use serde_json::Value;

/// Exactly what a connector is to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    Status(StatusOf),
    Rcon(String),
    Panel(PanelRequest),
    /// A line for the remote shell.
    Shell(String),
    Program {
        argv: Vec<String>,
        local: bool,
        timeout: Millis,
    },
    /// A watch's or a task's process, which outlives the action.
    Start {
        argv: Vec<String>,
        cwd: String,
    },
    File(FileOperation),
    Sql {
        statement: String,
        parameters: Vec<Value>,
        write: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StatusOf {
    Players,
    Resources,
    Database,
    Machine,
}

/// What txAdmin can be asked.
#[derive(Clone, Debug, PartialEq)]
pub enum PanelRequest {
    Start,
    Stop,
    Restart,
    EnsureResource(String),
    StopResource(String),
    Announce(String),
    Kick { id: u32, reason: String },
    Ban { id: u32, reason: String, duration: String },
}

impl Operation {
    /// The console's answer to a restart that goes through txAdmin. RCON would return it, but
    /// txAdmin only passes the command on, so the answer must be read from the log.
    pub fn answer_in_log(&self) -> Option<Proof> {
        /// txAdmin writes its log every 5 seconds, and a large resource starts slowly.
        const WITHIN: Millis = 20_000;
        let Self::Panel(PanelRequest::EnsureResource(name)) = self else { return None };
        let name = regex::escape(name);
        let regex = format!(r"^\[ *resources\] Started resource (?i:{name})(?: \(.*\))?$");
        Some(Proof { regex, captures: Default::default(), within: WITHIN })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum FileOperation {
    Read(String),
    Write { path: String, content: String },
    Delete(String),
    Move { from: String, to: String },
}

/// Leave to carry out one operation, once. Only the executor can make one, and does so only
/// after its intent is in the audit. Connectors change nothing without one.
#[derive(Debug)]
pub struct Permit {
    pub(super) operation: Operation,
}

impl Permit {
    pub fn into_operation(self) -> Operation {
        self.operation
    }
}

/// What to find out about the server before acting.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Server,
    Resource(String),
    Player(u32),
}
