//! The timeline, and checks of folders.

use picket_core::folder_check::FolderCheck;
use picket_core::timeline::ChangeKind;

use super::finding::FindingRow;

row_enum! {
    ChangeKindRow for ChangeKind {
        "starting" => Starting,
        "running" => Running,
        "stopping" => Stopping,
        "maintenance" => Maintenance,
        "resources" => Resources,
        "config" => Config,
        "pack" => Pack,
        "picket" => Picket,
    }
}

row_struct! {
    FolderCheckRow for FolderCheck {
        "began" => began: u64,
        "took" => took: u64,
        "findings" => findings: Vec<FindingRow>,
        "count" => count: u64,
        "gaps" => gaps: Vec<String>,
    }
}
