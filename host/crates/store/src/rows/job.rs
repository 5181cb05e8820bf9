//! Watches and tasks.

use std::collections::BTreeMap;

use picket_core::job::{
    Attempt, AttemptOutcome, Burst, BurstWindow, JobOwnership, Launch, Outside, Pattern,
    ProcessIdentity, Retrying, Task, TaskState, Watch, WatchState,
};

use super::action::OriginRow;
use super::finding::SeverityRow;
use super::notice::OwnerRow;

row_struct! {
    JobOwnershipRow for JobOwnership {
        "origin" => origin: OriginRow,
        "owner" => owner: OwnerRow,
        "action" => action: Option<i64>,
        "approval" => approval: Option<i64>,
        "footprint" => process_identity: Option<ProcessIdentityRow>,
    }
}

row_struct! {
    ProcessIdentityRow for ProcessIdentity {
        "marker" => marker: String,
        "pid" => pid: Option<u32>,
        "birth" => birth: Option<String>,
        "session" => session: Option<u32>,
        "launcher" => launcher: Vec<String>,
    }
}

row_struct! {
    LaunchRow for Launch {
        "argv" => argv: Vec<String>,
        "cwd" => cwd: String,
        "env" => env: BTreeMap<String, String>,
        "shell" => shell: bool,
    }
}

row_struct! {
    WatchRow for Watch {
        "id" => id: String,
        "custody" => ownership: JobOwnershipRow,
        "launch" => launch: LaunchRow,
        "patterns" => patterns: Vec<PatternRow>,
        "state" => state: WatchStateRow,
        "note" => note: String,
        "diagnosis" => diagnosis: Option<String>,
        "started" => started: Option<u64>,
        "updated" => updated: u64,
        "leaving" => leaving: bool,
        #[serde(default)]
        "stopped" => is_stopped: bool,
        #[serde(default)]
        "failed" => has_failed: bool,
        "matches" => matches: u64,
        "bursts" => bursts: BTreeMap<String, BurstWindowRow>,
    }
}

row_enum! {
    WatchStateRow for WatchState {
        "pending" => Pending,
        "running" => Running,
        "exited" => Exited,
    }
}

row_struct! {
    PatternRow for Pattern {
        "regex" => regex: String,
        "label" => label: String,
        "context_lines" => context_lines: Option<u32>,
    }
}

row_struct! {
    BurstWindowRow for BurstWindow {
        "opened" => opened: u64,
        "held" => held: Option<BurstRow>,
    }
}

row_struct! {
    BurstRow for Burst {
        "label" => label: String,
        "count" => count: u64,
        "severity" => severity: SeverityRow,
        "summaries" => summaries: Vec<String>,
        "explanation" => explanation: Vec<String>,
        "lines" => lines: Vec<String>,
    }
}

row_struct! {
    TaskRow for Task {
        "label" => label: String,
        "custody" => ownership: JobOwnershipRow,
        "launch" => launch: Option<LaunchRow>,
        "outside" => outside: Option<OutsideRow>,
        "retrying" => retrying: RetryingRow,
        "state" => state: TaskStateRow,
        "note" => note: String,
        "history" => history: Vec<AttemptRow>,
        "forgiven" => forgiven: usize,
        "due" => due: Option<u64>,
        "created" => created: u64,
        "updated" => updated: u64,
    }
    unstored { id: 0 }
}

row_enum! {
    TaskStateRow for TaskState {
        "pending" => Pending,
        "running" => Running,
        "completed" => Completed,
        "failed" => Failed,
        "timeout" => Timeout,
        "scheduled" => Scheduled,
        "killed" => Killed,
        "abandoned" => Abandoned,
    }
}

row_struct! {
    OutsideRow for Outside {
        "run" => run: String,
        "runner" => runner: Option<String>,
        "agent" => agent: Option<String>,
        "session" => session: Option<String>,
        "text" => text: Option<String>,
    }
}

row_struct! {
    RetryingRow for Retrying {
        "retries" => retries: u32,
        "delay" => delay: u64,
        "backoff" => backoff: f64,
        "timeout" => timeout: u64,
        "stall" => stall: u64,
    }
}

row_struct! {
    AttemptRow for Attempt {
        "started" => started: u64,
        "ended" => ended: Option<u64>,
        "verdict" => verdict: Option<AttemptOutcomeRow>,
        "reason" => reason: String,
        "diagnosis" => diagnosis: Option<String>,
        "last_lines" => last_lines: Vec<String>,
    }
}

row_enum! {
    AttemptOutcomeRow for AttemptOutcome {
        "ok" => Ok,
        "error" => Error,
        "timeout" => Timeout,
        "stalled" => Stalled,
        "interrupted" => Interrupted,
        "killed" => Killed,
    }
}
