//! Unexplained lines, and their clusters.

use picket_engine::learning::{
    Backtest, Cluster, ClusterState, Draft, Explanation, Inquiry, InstalledRule, Sighting,
};
use picket_engine::templates::{Template, Token, Value, WordClass};

use super::Stored;
use super::finding::{SeverityRow, WrittenRow};

row_struct! {
    SightingRow for Sighting {
        "target" => target: String,
        "source" => source: String,
        "text" => text: String,
        "trace" => trace: Vec<String>,
        "severity" => severity: SeverityRow,
        "count" => count: u64,
        "time" => time: u64,
        "written" => written: WrittenRow,
        "incident" => incident: Option<i64>,
    }
}

row_struct! {
    ClusterRow for Cluster {
        "id" => id: u64,
        "template" => template: Vec<TokenRow>,
        "count" => count: u64,
        "severity" => severity: SeverityRow,
        "first_seen" => first_seen: u64,
        "targets" => targets: Vec<String>,
        "examples" => examples: Vec<String>,
        "examples_since" => examples_since: u64,
        "latest" => latest: SightingRow,
        "inquiry" => inquiry: InquiryRow,
        "explanation" => explanation: Option<ExplanationRow>,
        "standing" => state: ClusterStateRow,
        "installed" => installed: Option<(DraftRow, u64)>,
        "why_no_rule" => why_no_rule: Option<String>,
        "draft" => draft: Option<DraftRow>,
    }
}

row_enum! {
    ClusterStateRow for ClusterState {
        "Open" => Open,
        "Noise" => Noise,
        "Learned" => Learned,
    }
}

row_enum! {
    InquiryRow for Inquiry {
        "Waiting" => Waiting {
            "not_before" => not_before: u64,
            "tries" => tries: u32,
            "why" => why: Option<String>,
        },
        "Asking" => Asking { "tries" => tries: u32 },
        "Answered" => Answered,
        "Unanswered" => Unanswered { "why" => why: String },
    }
}

row_struct! {
    ExplanationRow for Explanation {
        "title" => title: String,
        "cause" => cause: String,
        "advice" => advice: String,
        "evidence" => evidence: Vec<String>,
        "model" => model: String,
        "call" => call: i64,
        "actions" => actions: Vec<i64>,
    }
}

impl Stored for InstalledRule {
    type Row = (DraftRow, u64);

    fn to_row(&self) -> Self::Row {
        (self.draft.to_row(), self.live_by)
    }

    fn from_row((draft, live_by): Self::Row) -> Self {
        Self { draft: Draft::from_row(draft), live_by }
    }
}

row_struct! {
    DraftRow for Draft {
        "rule" => rule: String,
        "pattern" => pattern: String,
        "toml" => toml: String,
        "backtest" => backtest: BacktestRow,
    }
}

row_struct! {
    BacktestRow for Backtest {
        "lines" => lines: u64,
        "matched" => matched: u64,
        "objection" => objection: Option<String>,
    }
}

impl Stored for Template {
    type Row = Vec<TokenRow>;

    fn to_row(&self) -> Self::Row {
        self.snapshot().to_row()
    }

    fn from_row(row: Self::Row) -> Self {
        Self::restore(Stored::from_row(row))
    }
}

row_enum! {
    TokenRow for Token {
        "Word" => Word(text: String, class: WordClassRow),
        "Mark" => Mark(mark: char),
        "Spaces" => Spaces,
        "Value" => Value(value: ValueRow),
        "Rest" => Rest,
    }
}

row_enum! {
    ValueRow for Value {
        "Digits" => Digits,
        "Numeric" => Numeric,
        "Letters" => Letters,
        "Unspaced" => Unspaced,
        "Name" => Name,
        "Quoted" => Quoted(quote: char),
        "Anything" => Anything,
    }
}

row_enum! {
    WordClassRow for WordClass {
        "Fixed" => Fixed,
        "Unknown" => Unknown,
        "Free" => Free,
        "Random" => Random,
    }
}
