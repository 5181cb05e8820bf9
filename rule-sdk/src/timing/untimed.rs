//! Windows of time over lines whose times are not known.
//!
//! Such lines all seem to come at once, so their distance in the log stands in for time. What is
//! known of them is kept beside a window's own value, whose stored form is then the same for
//! every log.

use std::cell::{Cell, RefCell};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::{Instant, TimeSource, host, state};

/// In a log with no time stamps, a line counts together with the one before it only if it comes
/// within this many lines.
pub const NEAR_LINES: u64 = 200;

thread_local! {
    static EVENT: RefCell<Event> = RefCell::default();
    static HAS_BEARING: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
struct Event {
    position: u32,
    /// The source and the stream, since a line number means nothing in another.
    stream: String,
    /// None unless it is a hit.
    line: Option<u64>,
}

/// Says that a window holds a line of unknown time.
#[derive(Serialize, Deserialize)]
struct Mark {
    stream: String,
    /// Of the window's latest line, if that one's time is unknown.
    line: Option<u64>,
    expires: Instant,
}

pub(crate) fn begin_event(position: u32, source: &str, stream: &str, line: Option<u64>) {
    HAS_BEARING.set(false);
    EVENT.with_borrow_mut(|event| {
        event.position = position;
        event.line = line;
        event.stream.clear();
        event.stream.extend([source, "/", stream]);
    });
}

pub(crate) fn bears_on_this_event() -> bool {
    HAS_BEARING.get()
}

/// Counts the current event into the window that is stored under `key`, and that matters until
/// `expires`. False if it is too far from the window's last line, which must then start afresh.
///
/// The conditions of this module do this themselves.
pub fn join_window(key: &str, time: Instant, expires: Instant) -> bool {
    let mark_key = mark_key(key);
    let earlier = state::get::<Mark>(&mark_key).filter(|mark| time <= mark.expires);
    EVENT.with_borrow(|event| {
        let Some(line) = event.line else {
            HAS_BEARING.set(HAS_BEARING.get() || earlier.is_some());
            return true;
        };
        let is_distant = earlier.as_ref().is_some_and(|mark| {
            mark.stream == event.stream
                && mark.line.is_some_and(|last| line.abs_diff(last) > NEAR_LINES)
        });
        let mark = if host::written(event.position) == TimeSource::Unknown {
            Some(Mark { stream: event.stream.clone(), line: Some(line), expires })
        } else if is_distant {
            state::delete(&mark_key);
            None
        } else {
            earlier.map(|mark| Mark { line: None, ..mark })
        };
        if let Some(mark) = mark {
            HAS_BEARING.set(true);
            state::set_until(&mark_key, &mark, mark.expires);
        }
        !is_distant
    })
}

/// Forgets the window that is stored under `key`.
pub fn end_window(key: &str) {
    state::delete(key);
    state::delete(&mark_key(key));
}

/// Hashed, so that the longest key that a pack may use still leaves room.
fn mark_key(key: &str) -> String {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    format!("untimed/{:x}", hasher.finish())
}
