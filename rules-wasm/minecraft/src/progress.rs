//! Tells a start that is slow from one that is stuck.
//!
//! Mods log in words of their own, so no list of milestones would do. A start has got further when
//! a thread that loads the server says something that it had not said before.

use std::hash::{DefaultHasher, Hash, Hasher};

use picket_rule_sdk::{Context, Hit, Instant, Millis, state};
use serde::{Deserialize, Serialize};

use crate::entry::{Entry, log_key};
use crate::line::LineParser;
use crate::phase::{self, Stage};

/// The headers of those threads' lines. The console shows no thread, so there any line may be one.
pub const HEADERS: [&str; 2] = [
    r"\[(?:main|ServerMain|Server thread|(?:modloading-worker|Worker-Main|Server-Worker)-[0-9]+)/(?:INFO|WARN)\]",
    r":[0-9]{2} INFO\]: ",
];
/// Players who try to join too soon.
const VISITS: [&str; 3] = ["Disconnecting ", " lost connection: ", "UUID of player "];
/// Picket waits for minutes, so it need not hear more often than this.
const PAUSE: Millis = 20_000;
/// With that pause, these outlast the longest start that Picket allows.
const MAX_MESSAGES: usize = 100;
/// A server takes longer than this to start again. Sooner, a line was only logged twice.
const QUICKEST_RESTART: Millis = 5000;

#[derive(Serialize, Deserialize)]
struct Progress {
    began: Instant,
    /// A digest of the start's first message.
    opening: u64,
    noted: Instant,
    /// Digests of the messages that have counted.
    messages: Vec<u64>,
}

pub fn begin(entry: &Entry) {
    let now = entry.hit.time;
    let opening = digest(&entry.line.text);
    state::set(
        &key(entry.context),
        &Progress { began: now, opening, noted: now, messages: Vec::new() },
    );
}

/// Whether the start that seems to be under way began with this very message, so that the server
/// must have died without a word.
pub fn repeats_opening(entry: &Entry) -> bool {
    state::get(&key(entry.context)).is_some_and(|Progress { began, opening, .. }| {
        opening == digest(&entry.line.text)
            && entry.hit.time.saturating_sub(began) >= QUICKEST_RESTART
    })
}

pub fn on_line(hit: &Hit, context: &Context, parser: LineParser) {
    if !hit.whole || phase::stage(context) != Some(Stage::Starting) {
        return;
    }
    let key = key(context);
    let Some(mut progress) = state::get::<Progress>(&key) else { return };
    if hit.time.abs_diff(progress.noted) < PAUSE || progress.messages.len() == MAX_MESSAGES {
        return;
    }
    let line = parser.parse(&hit.text);
    let message = digest(steady_words(&line.text));
    let is_visit = VISITS.iter().any(|words| line.text.contains(words));
    if line.header.is_some() && !is_visit && !progress.messages.contains(&message) {
        progress.messages.push(message);
        progress.noted = hit.time;
        state::set(&key, &progress);
        context.note_progress();
    }
}

/// Words with a digit are left out, so that counting its retries makes no message new. A percentage
/// is kept.
fn steady_words(message: &str) -> Vec<&str> {
    let is_kept = |word: &&str| word.contains('%') || !word.contains(|c: char| c.is_ascii_digit());
    message.split(' ').filter(is_kept).collect()
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn key(context: &Context) -> String {
    log_key("progress", context)
}
