//! Probes' answers, as the journal keeps them.

use picket_core::probe::{Answer, Ask, Entry, EntryKind, Outcome, Question, Reply};

row_struct! {
    AnswerRow for Answer {
        "ask" => ask: AskRow,
        "reply" => reply: ReplyRow,
    }
}

row_struct! {
    AskRow for Ask {
        "pack" => pack: String,
        "probe" => probe: String,
        "question" => question: QuestionRow,
        "tag" => tag: String,
        "live" => is_live: bool,
    }
}

row_enum! {
    QuestionRow for Question {
        "as-declared" => AsDeclared,
        "list" => List { "path" => path: String, "depth" => depth: u32, "skip" => skip: Vec<String> },
        "stat" => Stat { "path" => path: String },
        "read" => Read { "path" => path: String, "offset" => offset: u64, "length" => length: u32 },
    }
}

row_struct! {
    ReplyRow for Reply {
        "outcome" => outcome: OutcomeRow,
        "why" => why: String,
        "status" => status: Option<u32>,
        "took" => took: u64,
        #[serde(with = "latin1")]
        "data" => data: Vec<u8>,
        "entries" => entries: Vec<EntryRow>,
        "cut" => is_cut: bool,
        "masked" => is_masked: bool,
    }
}

row_enum! {
    OutcomeRow for Outcome {
        "answered" => Answered,
        "missing" => Missing,
        "failed" => Failed,
        "unavailable" => Unavailable,
    }
}

row_struct! {
    EntryRow for Entry {
        "path" => path: String,
        "kind" => kind: EntryKindRow,
        "size" => size: u64,
        "modified" => modified: u64,
    }
}

row_enum! {
    EntryKindRow for EntryKind {
        "file" => File,
        "folder" => Folder,
        "other" => Other,
    }
}

/// Each byte is one character, so that any bytes fit and text stays searchable.
mod latin1 {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&bytes.iter().copied().map(char::from).collect::<String>())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.chars().map(|character| u8::try_from(character).map_err(D::Error::custom)).collect()
    }
}
