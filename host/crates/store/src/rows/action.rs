//! Requests, actions, principals and the journal.

use std::collections::BTreeMap;

use picket_core::action::{
    Action, Class, Observation, Origin, Outcome, Request, State, UnredactedRequest,
};
use picket_core::journal::JournalEvent;
use picket_core::principal::{Actor, Principal, Via};

use super::finding::{ProofRow, WrittenRow};
use super::probe::AnswerRow;

row_struct! {
    PrincipalRow for Principal {
        "actor" => actor: ActorRow,
        "via" => via: ViaRow,
    }
}

row_enum! {
    ActorRow for Actor {
        "operator" => Operator,
        "user" => User { "name" => name: String },
        "discord-user" => DiscordUser { "id" => id: String },
        "agent" => Agent,
        "model" => Model,
        "config" => Config,
        "runner" => Runner,
        "rule" => Rule { "pack" => pack: String, "rule" => rule: String },
        "picket" => Picket,
    }
}

row_enum! {
    #[derive(Default)]
    ViaRow for Via {
        "token" => Token,
        "dashboard" => Dashboard,
        "discord" => Discord,
        "daemon" => Daemon,
        #[default]
        "unknown" => Unknown,
    }
}

row_struct! {
    RequestRow for Request {
        "target" => target: String,
        "kind" => kind: String,
        "arguments" => arguments: BTreeMap<String, String>,
        "origin" => origin: OriginRow,
        #[serde(default)]
        "via" => via: ViaRow,
        "time" => time: u64,
        "reason" => reason: String,
        "ask_first" => ask_first: bool,
        "written" => written: WrittenRow,
        "evidence" => evidence: Vec<String>,
        "line" => line: Option<u64>,
        "incident" => incident: Option<i64>,
        "proof" => proof: Option<ProofRow>,
        "approved_in" => approved_in: Option<i64>,
        "masked_from" => masked_from: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "undoes" => undoes: Option<i64>,
    }
}

row_enum! {
    OriginRow for Origin {
        "operator" => Operator,
        "user" => User { "name" => name: String },
        "config" => Config,
        "runner" => Runner,
        "agent" => Agent,
        "model" => Model,
        "pack" => Pack {
            "name" => name: String,
            "rule" => rule: String,
            "file" => file: Option<String>,
            "digest" => digest: Option<String>,
        },
    }
}

row_struct! {
    ActionRow for Action {
        "request" => request: RequestRow,
        "exact" => unredacted: Option<UnredactedRequestRow>,
        "fingerprint" => fingerprint: String,
        "binding" => plan_digest: String,
        "class" => class: Option<ClassRow>,
        "subject" => subject: String,
        "command" => command: String,
        "via" => via: String,
        "caution" => caution: Option<String>,
        "state" => state: StateRow,
        "note" => note: String,
        "output" => output: String,
        "updated" => updated: u64,
        "deadline" => deadline: Option<u64>,
        "not_before" => not_before: u64,
        "spent" => spent: Option<u64>,
        "approved" => approved: bool,
        "decided_by" => decided_by: Option<PrincipalRow>,
        "seen" => seen: ObservationRow,
        "marks_before" => stop_markers_before: Vec<(String, Option<u64>)>,
        "proved" => proved: bool,
        "repeats" => repeats: u64,
    }
    unstored { id: 0 }
}

/// Schema 1 did not record it, and not knowing is never permission.
fn unless_known_otherwise() -> bool {
    true
}

row_struct! {
    UnredactedRequestRow for UnredactedRequest {
        "arguments" => arguments: BTreeMap<String, String>,
        "command" => command: String,
        #[serde(default)]
        "dry_run" => dry_run: bool,
        #[serde(default = "unless_known_otherwise")]
        "reaches_picket" => reaches_picket: bool,
    }
}

row_enum! {
    ClassRow for Class {
        "safe" => Safe,
        "risky" => Risky,
    }
}

row_enum! {
    StateRow for State {
        "pending" => Pending,
        "queued" => Queued,
        "running" => Running,
        "verifying" => Verifying,
        "done" => Done,
        "verified" => Verified,
        "unverified" => Unverified,
        "failed" => Failed,
        "unknown" => Unknown,
        "refused" => Refused,
        "skipped" => Skipped,
        "escalated" => Escalated,
        "dry-run" => DryRun,
    }
}

row_struct! {
    ObservationRow for Observation {
        "resource_running" => resource_running: Option<bool>,
        "player_online" => player_online: Option<bool>,
        "player_name" => player_name: Option<String>,
        "player_licence" => player_licence: Option<String>,
        "server_online" => server_online: Option<bool>,
        "unchecked" => unchecked: Option<String>,
    }
}

row_enum! {
    OutcomeRow for Outcome {
        "Done" => Done { "output" => output: String },
        "Unverified" => Unverified { "why" => why: String },
        "Failed" => Failed { "why" => why: String },
        "Unknown" => Unknown { "why" => why: String },
    }
}

row_enum! {
    JournalEventRow for JournalEvent {
        "Following" => Following { "sources" => sources: Vec<String>, "afresh" => afresh: bool },
        "Signal" => Signal { "kind" => kind: String, "fields" => fields: Vec<(String, String)> },
        "Answers" => Answers { "answers" => answers: Vec<AnswerRow> },
        "Alive" => Alive,
        "Started" => Started,
        "Stopping" => Stopping,
        "Took" => Took { "count" => count: u64 },
        "Submitted" => Submitted { "request" => request: Box<RequestRow> },
        "Decided" => Decided {
            "fingerprint" => fingerprint: String,
            "approved" => approved: bool,
            "by" => by: Option<PrincipalRow>,
        },
        "Asked" => Asked { "action" => action: i64 },
        "Looked" => Looked { "action" => action: i64, "seen" => seen: ObservationRow },
        "Finished" => Finished { "action" => action: i64, "outcome" => outcome: OutcomeRow },
        "Checked" => Checked { "action" => action: i64, "reached" => reached: Option<bool> },
        "ServerUp" => ServerUp { "running" => running: Vec<String> },
    }
}
