//! Notices, and the outbox.

use picket_core::notice::{Cause, Notice, Owner, Topic};
use picket_core::outbox::{ChannelHealth, ChannelState, OutboxMessage};

use super::finding::SeverityRow;

row_struct! {
    NoticeRow for Notice {
        "event" => event: TopicRow,
        "severity" => severity: SeverityRow,
        "target" => target: String,
        "title" => title: String,
        "details" => details: Vec<String>,
        "lines" => lines: Vec<String>,
        "owner" => owner: Option<OwnerRow>,
    }
}

row_enum! {
    TopicRow for Topic {
        "incident" => Incident,
        "recovery" => Recovery,
        "boot" => Boot,
        "digest" => Digest,
        "approval" => Approval,
        "escalation" => Escalation,
        "explanation" => Explanation,
        "match" => Match,
        "exit" => Exit,
        "retry" => Retry,
        "task-failed" => TaskFailed,
        "task-ended" => TaskEnded,
    }
}

row_struct! {
    OwnerRow for Owner {
        "agent" => agent: bool,
        "session_key" => session_key: Option<String>,
        "channels" => channels: Vec<String>,
    }
}

row_enum! {
    CauseRow for Cause {
        "Other" => Other,
        "Incident" => Incident {
            "id" => id: i64,
            "rule" => rule: Option<String>,
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            "others" => others: Vec<i64>,
            #[serde(skip_serializing_if = "Option::is_none")]
            "likeness" => likeness: Option<String>,
            #[serde(default, skip_serializing_if = "std::ops::Not::not")]
            "is_repeat" => is_repeat: bool,
        },
        "Action" => Action { "id" => id: i64 },
        "Match" => Match { "label" => label: String },
    }
}

row_struct! {
    OutboxMessageRow for OutboxMessage {
        "key" => key: String,
        "time" => time: u64,
        "notice" => notice: NoticeRow,
        "cause" => cause: CauseRow,
        "link" => link: Option<String>,
        "folded" => folded: u32,
        "folded_titles" => folded_titles: Vec<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        "also_on" => also_on: Vec<String>,
    }
}

row_struct! {
    ChannelHealthRow for ChannelHealth {
        #[serde(default)]
        "settings" => settings: String,
        #[serde(default)]
        "state" => state: ChannelStateRow,
        "last_error" => last_error: Option<String>,
        "last_delivery" => last_delivery: Option<u64>,
        #[serde(default)]
        "failures" => failures: u32,
        #[serde(default)]
        "not_before" => not_before: u64,
        #[serde(default)]
        "attempts" => attempts: Vec<u64>,
    }
}

row_enum! {
    #[derive(Default)]
    ChannelStateRow for ChannelState {
        #[default]
        "untried" => Untried,
        "ok" => Ok,
        "retrying" => Retrying,
        "rejecting" => Rejecting,
        "refused" => Refused,
        "gone" => Gone,
    }
}
