//! Whether the server is starting, running or stopping on purpose.

use picket_rule_sdk::{Context, Finding, Phase, state};
use serde::{Deserialize, Serialize};

use crate::entry::{Entry, log_key};
use crate::format::Format;
use crate::line::Style;
use crate::progress;
use crate::template::Gaps;
use crate::wording::SERVER;

const FAILED_STARTS: &str = "failed-starts";

#[derive(PartialEq, Serialize, Deserialize)]
pub enum Stage {
    Starting,
    Running,
    Stopping,
    /// The server says "Stopping server" after a crash too, and that is no planned stop.
    Failed {
        rule: String,
        key: String,
    },
}

pub fn formats() -> Vec<Format> {
    let started = &[
        "Starting minecraft server version {}",
        "Starting Minecraft: Bedrock Edition server version {}",
        "Loading Minecraft {} with Fabric Loader {}",
        "Loading Minecraft {} with Quilt Loader {}",
        "Loading for game Minecraft {}",
        "ModLauncher running: args [{}server{}",
        "Starting FancyModLoader version {}",
        "Loading tweak class name {}FMLServerTweaker",
        "Loading pocketmine.yml...",
        "Booting up Velocity {}",
        "Enabled BungeeCord version {}",
        "Enabled Waterfall version {}",
    ];
    let stopped = &[
        "Stopping the server",
        "Stopping server",
        "Command output | Stopping the server",
        "[{admin}: Stopping the server]",
        "Server stop requested.",
        "Shutting down the proxy...",
        "Closing pending connections",
    ];
    vec![
        Format::new(started, on_start).at_any_level().unmistakable(),
        Format::new(&["[bootstrap] Running Java {}"], on_paper_start).at_any_level(),
        Format::new(&["Level Name: {}"], on_bedrock_start).at_any_level().unmistakable(),
        Format::new(&["Done ({time})! For help, type {}", "Done ({time})!"], on_done)
            .at_any_level(),
        Format::new(&["Server started.", "Listening on /{address}"], on_ready).at_any_level(),
        Format::new(stopped, on_stop).at_any_level(),
    ]
}

pub fn stage(context: &Context) -> Option<Stage> {
    state::get(&log_key("stage", context))
}

/// Whether this log has shown itself to be a Minecraft server's.
pub fn is_known(context: &Context) -> bool {
    stage(context).is_some()
}

pub fn has_failed(context: &Context) -> bool {
    matches!(stage(context), Some(Stage::Failed { .. }))
}

/// How often the server has been started since it went down.
pub fn failed_starts() -> u64 {
    state::get(FAILED_STARTS).unwrap_or_default()
}

fn enter(entry: &Entry, stage: &Stage) {
    state::set(&log_key("stage", entry.context), stage);
}

pub fn note_failure(entry: &Entry, finding: &Finding) {
    enter(entry, &Stage::Failed { rule: finding.rule.clone(), key: finding.key.clone() });
}

/// A start has several such lines. Only the first counts, since Picket ends the failures that were
/// not printed again after it.
pub fn note_start(entry: &Entry) {
    if !entry.hit.whole {
        expect_failures(entry);
    } else if stage(entry.context) != Some(Stage::Starting) || progress::repeats_opening(entry) {
        if has_failed(entry.context) {
            state::set(FAILED_STARTS, &(failed_starts() + 1));
        }
        enter(entry, &Stage::Starting);
        progress::begin(entry);
        entry.context.set_phase(Phase::Starting, "");
    }
}

/// A line in a guessed envelope ends no incident. But the next crash is not more of the last one.
fn expect_failures(entry: &Entry) {
    if has_failed(entry.context) || !is_known(entry.context) {
        enter(entry, &Stage::Running);
    }
}

fn on_start(entry: &Entry, _: &Gaps) -> Vec<Finding> {
    note_start(entry);
    Vec::new()
}

fn on_paper_start(entry: &Entry, _: &Gaps) -> Vec<Finding> {
    // The console shows no thread, and there this could be a player called "bootstrap".
    let is_down = matches!(stage(entry.context), Some(Stage::Stopping | Stage::Failed { .. }));
    if is_down || entry.line.thread.as_deref() == Some("ServerMain") {
        note_start(entry);
    }
    Vec::new()
}

fn on_bedrock_start(entry: &Entry, _: &Gaps) -> Vec<Finding> {
    // Bedrock's own server logs no chat. In another, this could be a player called "Level Name".
    let is_bedrock = entry.line.header.is_some_and(|header| header.style == Style::Common)
        && entry.hit.text.contains(" INFO] Level Name: ");
    if is_bedrock {
        note_start(entry);
    }
    Vec::new()
}

fn on_done(entry: &Entry, _: &Gaps) -> Vec<Finding> {
    if entry.hit.whole {
        enter(entry, &Stage::Running);
        state::delete(FAILED_STARTS);
        entry.context.set_phase(Phase::Running, "");
        entry.context.recover_subject(SERVER, Some("The server is up again"));
    } else {
        expect_failures(entry);
    }
    Vec::new()
}

/// Plugins print these words too, so they only end a start. A newer server has "Done" for that.
fn on_ready(entry: &Entry, gaps: &Gaps) -> Vec<Finding> {
    let is_awaited = matches!(stage(entry.context), Some(Stage::Starting | Stage::Failed { .. }));
    let is_own = gaps.get("address").is_some()
        || entry.line.header.is_some_and(|header| header.style == Style::Common);
    if is_awaited && is_own { on_done(entry, gaps) } else { Vec::new() }
}

fn on_stop(entry: &Entry, gaps: &Gaps) -> Vec<Finding> {
    let is_over = matches!(stage(entry.context), Some(Stage::Stopping | Stage::Failed { .. }));
    // Other programs say these two words as well.
    let is_own = entry.line.text != "Stopping server"
        || is_known(entry.context)
        || entry.line.thread.is_some();
    if entry.hit.whole && is_own && !is_over {
        enter(entry, &Stage::Stopping);
        let note = gaps.get("admin").map(|admin| format!("stopped by {admin}"));
        entry.context.set_phase(Phase::Stopping, &note.unwrap_or_default());
    }
    Vec::new()
}
