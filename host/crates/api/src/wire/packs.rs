//! Reviewing packs, and editing the TOML ones in the packs folder.

use picket_core::action::Class;
use picket_core::diagnostic::Diagnostic;
use picket_core::finding::Severity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PacksFolder, Probe, ProbeUse};

#[derive(Serialize, JsonSchema)]
pub struct Packs {
    pub folder: PacksFolder,
    /// With those that do not load.
    pub files: Vec<PackEntry>,
    /// With the built-ins, and those that are switched off.
    pub packs: Vec<PackReview>,
}

#[derive(Serialize, JsonSchema)]
pub struct PackEntry {
    /// Its name in the packs folder, which is its id in the routes.
    pub file: String,
    /// The pack that has loaded from it, perhaps in an earlier version.
    pub pack: Option<String>,
    /// Its text can be fetched.
    pub readable: bool,
    /// Why it cannot be saved from here.
    pub read_only: Option<String>,
    /// Why it does not load.
    pub error: Option<Diagnostic>,
}

#[derive(Serialize, JsonSchema)]
pub struct PackReview {
    pub name: String,
    pub version: String,
    pub description: String,
    /// Its name in the packs folder. Null for a built-in.
    pub file: Option<String>,
    /// The id of its settings form for all targets.
    pub form: String,
    pub enabled: bool,
    pub shadow: bool,
    pub installed: bool,
    pub trusted: bool,
    pub replaces: Option<String>,
    /// The kinds that its rules may propose.
    pub actions: Vec<RequestedAction>,
    pub probes: Vec<Probe>,
    /// The latest 20.
    pub probe_uses: Vec<ProbeUse>,
    /// What `revoke` can take away: kinds of action, `probe:NAME` and `trust`.
    pub revocable: Vec<String>,
    /// What to do in a terminal to grant what it lacks.
    pub how_to_grant: Vec<String>,
    /// The command that takes away what the lock file grants.
    pub how_to_revoke: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct RequestedAction {
    pub kind: String,
    /// Null if no target has such an action.
    pub class: Option<Class>,
    /// It may run unasked.
    pub granted: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct PackText {
    pub file: String,
    /// If not, `text` is a template, and saving creates the file.
    pub exists: bool,
    pub text: String,
    pub revision: String,
    /// Why it cannot be saved from here. It can still be tried.
    pub read_only: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PackDraftRequest {
    pub text: String,
    /// Plays only this target's log.
    pub target: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PackSaveRequest {
    pub text: String,
    pub revision: String,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct PackTrial {
    /// It has no problems, and all its tests pass.
    pub passed: bool,
    /// Its name, if it loads.
    pub pack: Option<String>,
    pub problems: Vec<PackProblem>,
    pub tests: Vec<PackTest>,
    /// Rules that no test makes fire.
    pub untested: Vec<String>,
    /// Null if it does not load, or in the answer to a save.
    pub effect: Option<PackEffect>,
}

#[derive(Serialize, JsonSchema)]
pub struct PackProblem {
    /// From 1.
    pub line: Option<u32>,
    /// From 1, in characters. Null if only the line is known.
    pub column: Option<u32>,
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct PackTest {
    pub name: String,
    pub line: Option<u32>,
    /// Empty if it has passed.
    pub failures: Vec<PackProblem>,
}

/// How the findings in the retained log differ from those of the packs that run now.
#[derive(Default, Serialize, JsonSchema)]
pub struct PackEffect {
    /// How many lines were played.
    pub lines: u64,
    /// Why some or all were not. With any of these, empty lists prove nothing.
    pub gaps: Vec<String>,
    /// The 50 with the largest differences.
    pub newly_found: Vec<ChangedFinding>,
    pub no_longer_found: Vec<ChangedFinding>,
    /// How many more there are in the two lists together.
    pub left_out: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct ChangedFinding {
    pub target: String,
    /// It can be another pack, whose finding the draft hides or uncovers.
    pub pack: String,
    pub rule: String,
    pub severity: Severity,
    pub summary: String,
    /// The line that led to it.
    pub example: Option<String>,
    /// How often it is found now, and with the draft.
    pub before: u64,
    pub after: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct PackSaving {
    pub saved: bool,
    /// It is saved, and these very bytes now diagnose the logs.
    pub running: bool,
    /// Why one that is saved is not running.
    pub problem: Option<String>,
    /// The file's revision now.
    pub revision: String,
    pub trial: PackTrial,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RevokeRequest {
    /// One of the pack's `revocable`.
    pub right: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Revoked {
    /// The daemon has taken the change up.
    pub running: bool,
    pub problem: Option<String>,
}
