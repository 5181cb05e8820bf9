//! The values that a key can have, for the description.
//!
//! The keys themselves are strings, so that a client can still read a newer daemon's answers.

use std::borrow::Cow;

use picket_core::{incident, probe};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

macro_rules! choices {
    ($($name:ident = $values:expr;)+) => {$(
        pub enum $name {}

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                let values = Vec::from($values);
                json_schema!({ "type": "string", "enum": values })
            }
        }
    )+};
}

const ACTION_STATES: [&str; 13] = [
    "pending",
    "queued",
    "running",
    "verifying",
    "done",
    "verified",
    "unverified",
    "failed",
    "unknown",
    "refused",
    "skipped",
    "escalated",
    "dry-run",
];

choices! {
    ActionState = ACTION_STATES;
    AttemptOutcome = ["ok", "error", "timeout", "stalled", "interrupted", "killed"];
    AuditEvent = [&ACTION_STATES[..], &["approved", "intent", "dismissed"]].concat();
    CallOutcome =
        ["waiting", "answered", "invalid", "refused", "cut-off", "unreachable", "failed", "abandoned"];
    ChannelState = ["untried", "ok", "retrying", "rejecting", "refused", "gone"];
    ClusterState = ["open", "noise", "learned"];
    ConnectorState = ["connecting", "up", "down", "absent"];
    Grade = ["ok", "warning", "failed"];
    HeartbeatState = ["starting", "ok", "failing", "withheld"];
    IncidentState = incident::IncidentState::ALL.map(incident::IncidentState::name);
    Inquiry = ["unasked", "asking", "answered", "unanswered"];
    PackState = ["running", "quarantined"];
    PhaseName = ["starting", "running", "stopping"];
    ProbeKind = ["files", "http", "tcp", "certificate", "query", "command"];
    ProbeOutcome = probe::Outcome::ALL.map(probe::Outcome::name);
    QuestionKind = ["text", "lines", "secret", "choice", "switch"];
    Resolution = ["recovery", "action", "quiet", "person"];
    SourceState = ["starting", "reading", "waiting", "failing"];
    TaskState =
        ["pending", "running", "completed", "failed", "timeout", "scheduled", "killed", "abandoned"];
    Via = ["token", "dashboard", "discord", "daemon", "unknown"];
    WatchState = ["pending", "running", "exited"];
}
