//! Incidents, and what their targets are doing.

use std::collections::{BTreeMap, BTreeSet};

use picket_core::finding::Severity;
use picket_core::incident::{
    Attention, Course, Due, Fix, Flapping, Maintenance, Previous, ReportedPhase, Resolution,
    Restart, Scale, TargetState, Told, Unheard,
};
use picket_core::report::Phase;

use super::Stored;
use super::action::{PrincipalRow, StateRow};
use super::finding::{FindingRow, SeverityRow};
use crate::Part;

row_struct! {
    AttentionRow for Attention {
        "told" => told: Option<(u64, SeverityRow)>,
        #[serde(default)]
        "reminders" => reminders: usize,
        #[serde(skip_serializing_if = "Option::is_none")]
        "first_count" => first_count: Option<u64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "unheard" => unheard: Option<UnheardRow>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "due" => due: Option<DueRow>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        "awaits_summary" => awaits_summary: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        "owes_ending" => owes_ending: bool,
    }
}

impl Stored for Told {
    type Row = (u64, SeverityRow);

    fn to_row(&self) -> Self::Row {
        (self.time, self.severity.to_row())
    }

    fn from_row((time, severity): Self::Row) -> Self {
        Self { time, severity: Severity::from_row(severity) }
    }
}

row_struct! {
    UnheardRow for Unheard {
        "first" => first: u64,
        "last" => last: u64,
    }
}

row_struct! {
    DueRow for Due {
        "since" => since: u64,
        "at" => at: u64,
    }
}

row_enum! {
    ResolutionRow for Resolution {
        "person" => Person(by: PrincipalRow),
        "recovery" => Recovery { "pack" => pack: String },
        "action" => Action { "id" => id: i64 },
        "quiet" => Quiet,
    }
}

row_struct! {
    ScaleRow for Scale {
        "resources" => resources: BTreeSet<String>,
        "players" => players: BTreeSet<String>,
    }
}

row_struct! {
    CourseRow for Course {
        "previous" => previous: Option<PreviousRow>,
        "flapping" => flapping: Option<FlappingRow>,
        "fix" => fix: Option<FixRow>,
        "all_clear" => all_clear: Option<String>,
        "explains_until" => explains_until: u64,
    }
}

row_struct! {
    PreviousRow for Previous {
        "ended" => ended: u64,
        "quick_returns" => quick_returns: u32,
        "quiet_returns" => quiet_returns: u32,
    }
}

row_struct! {
    FlappingRow for Flapping {
        "changed" => changed: u64,
        "recovered" => recovered: Option<ResolutionRow>,
    }
}

row_struct! {
    FixRow for Fix {
        "action" => action: i64,
        "command" => command: String,
        "state" => state: StateRow,
    }
}

row_struct! {
    TargetStateRow for TargetState {
        "phase" => phase: Option<ReportedPhaseRow>,
        "restart" => restart: Option<RestartRow>,
        "maintenance" => maintenance: Option<MaintenanceRow>,
        "excused" => excused: Vec<FindingRow>,
        "excused_until" => excused_until: u64,
        "last_boot" => last_boot: Option<BTreeMap<String, SeverityRow>>,
    }
}

row_enum! {
    PhaseRow for Phase {
        "starting" => Starting,
        "running" => Running,
        "stopping" => Stopping,
    }
}

row_struct! {
    ReportedPhaseRow for ReportedPhase {
        "phase" => phase: PhaseRow,
        "note" => note: String,
        "since" => since: u64,
    }
}

row_struct! {
    RestartRow for Restart {
        "pack" => pack: String,
        "note" => note: String,
        "is_planned" => is_planned: bool,
        "since" => since: u64,
        "deadline" => deadline: u64,
        "started" => started: Option<u64>,
        #[serde(default)]
        "starts" => starts: u32,
        "ends" => ends: Option<u64>,
    }
}

row_struct! {
    MaintenanceRow for Maintenance {
        "since" => since: u64,
        "until" => until: u64,
        "by" => by: PrincipalRow,
    }
}

row_enum! {
    PartRow for Part {
        "connector" => Connector(name: String),
        "source" => Source(name: String),
        "check" => Check(name: String),
        "certificate" => Certificate(name: String),
    }
}
