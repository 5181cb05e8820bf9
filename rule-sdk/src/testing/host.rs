//! The host's imports, in memory, one set per thread.

use std::cell::{Cell, LazyCell, RefCell};
use std::collections::{BTreeMap, HashMap};

use regex::Regex;

use crate::{Instant, Pairs, Pattern, PatternId, TimeSource};

type LazyRegex = LazyCell<Regex, Box<dyn FnOnce() -> Regex>>;

thread_local! {
    static PATTERNS: RefCell<Vec<LazyRegex>> = RefCell::default();
    static VALUES: RefCell<HashMap<String, Vec<u8>>> = RefCell::default();
    pub(super) static WRITTEN: Cell<TimeSource> = const { Cell::new(TimeSource::Live) };
    static WAKE_UPS: RefCell<BTreeMap<String, Instant>> = RefCell::default();
}

pub(super) fn declare(patterns: &[Pattern]) {
    let lazy = |Pattern { regex, .. }| -> LazyRegex {
        LazyCell::new(Box::new(move || Regex::new(&regex).unwrap_or_else(|why| panic!("{why}"))))
    };
    PATTERNS.set(patterns.iter().cloned().map(lazy).collect());
}

pub(super) fn forget_state() {
    VALUES.take();
    WAKE_UPS.take();
    WRITTEN.set(TimeSource::Live);
}

pub(super) fn take_due(now: Instant) -> Vec<(String, Instant)> {
    WAKE_UPS.with_borrow_mut(|waiting| waiting.extract_if(.., |_, due| *due <= now).collect())
}

pub(crate) fn captures(pattern: PatternId, text: &str) -> Option<Pairs> {
    PATTERNS.with_borrow(|patterns| {
        let regex = &patterns[pattern as usize];
        let found = regex.captures(text)?;
        let group = |name: &str| Some((name.to_owned(), found.name(name)?.as_str().to_owned()));
        Some(regex.capture_names().flatten().filter_map(group).collect())
    })
}

pub(crate) fn written(_event: u32) -> TimeSource {
    WRITTEN.get()
}

pub(crate) fn get(key: &str) -> Option<Vec<u8>> {
    VALUES.with_borrow(|values| values.get(key).cloned())
}

pub(crate) fn set(key: &str, value: &[u8], _expires: Option<Instant>) {
    VALUES.with_borrow_mut(|values| values.insert(key.to_owned(), value.to_owned()));
}

pub(crate) fn delete(key: &str) {
    VALUES.with_borrow_mut(|values| values.remove(key));
}

pub(crate) fn wake_at(key: &str, time: Instant) -> bool {
    WAKE_UPS.with_borrow_mut(|waiting| waiting.insert(key.to_owned(), time));
    true
}

pub(crate) fn cancel_wake(key: &str) {
    WAKE_UPS.with_borrow_mut(|waiting| waiting.remove(key));
}

pub(crate) fn log(message: &str) {
    eprintln!("{message}");
}
