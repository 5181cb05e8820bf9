//! Keeps what a check learns in the pack's state, in values small enough for the host.

use std::marker::PhantomData;
use std::ops::Range;

use picket_rule_sdk::{Instant, Millis, state};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::digest::digest;

const MONTH: Millis = 30 * 24 * 60 * 60 * 1000;
const PAGE_ITEMS: usize = 32;

/// Where one check puts its values.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Shelf {
    /// The check's number. Later checks have higher ones.
    pub check: u32,
    /// It moves only once a month, so the host need not save again a value that has not changed.
    pub expires: Instant,
}

/// A name from a file can be longer than a key may be.
fn key(table: &str, name: &str) -> String {
    format!("folder:{table}:{:x}", digest(name))
}

pub fn get<T: DeserializeOwned>(table: &str, name: &str) -> Option<T> {
    state::get(&key(table, name))
}

impl Shelf {
    pub fn new(check: u32, now: Instant) -> Self {
        Self { check, expires: (now / MONTH + 3).saturating_mul(MONTH) }
    }

    pub fn set<T: Serialize>(self, table: &str, name: &str, value: &T) {
        state::set_until(&key(table, name), value, self.expires);
    }

    /// Stores a value that later checks do not see.
    pub fn note<T: Serialize>(self, table: &str, name: &str, value: &T) {
        self.set(table, name, &(self.check, value));
    }

    pub fn noted<T: DeserializeOwned>(self, table: &str, name: &str) -> Option<T> {
        let (check, value): (u32, T) = get(table, name)?;
        (check == self.check).then_some(value)
    }

    /// A list that is empty when a check begins.
    pub fn list<T>(self, table: &str, name: &str) -> List<T> {
        List { key: key(table, name), shelf: self, items: PhantomData }
    }

    /// A list that outlasts the check.
    pub fn lasting_list<T>(self, table: &str, name: &str) -> List<T> {
        Self { check: 0, ..self }.list(table, name)
    }
}

/// A list of any length, in pages.
pub struct List<T> {
    key: String,
    shelf: Shelf,
    items: PhantomData<T>,
}

/// A list's last items are kept with its length, so a short list takes one value.
#[derive(Serialize, Deserialize)]
struct Tail<T> {
    check: u32,
    full_pages: usize,
    items: Vec<T>,
}

impl<T: Serialize + DeserializeOwned> List<T> {
    fn tail(&self) -> Tail<T> {
        let tail = state::get(&self.key).filter(|tail: &Tail<T>| tail.check == self.shelf.check);
        tail.unwrap_or(Tail { check: self.shelf.check, full_pages: 0, items: Vec::new() })
    }

    fn page_key(&self, page: usize) -> String {
        format!("{}:{page}", self.key)
    }

    pub fn count(&self) -> usize {
        let tail = self.tail();
        tail.full_pages * PAGE_ITEMS + tail.items.len()
    }

    pub fn extend(&self, items: impl IntoIterator<Item = T>) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_none() {
            return;
        }
        let mut tail = self.tail();
        for item in items {
            tail.items.push(item);
            if tail.items.len() == PAGE_ITEMS {
                state::set_until(&self.page_key(tail.full_pages), &tail.items, self.shelf.expires);
                tail.items.clear();
                tail.full_pages += 1;
            }
        }
        state::set_until(&self.key, &tail, self.shelf.expires);
    }

    pub fn clear(&self) {
        for page in 0..self.tail().full_pages {
            state::delete(&self.page_key(page));
        }
        state::delete(&self.key);
    }

    pub fn replace(&self, items: impl IntoIterator<Item = T>) {
        self.clear();
        self.extend(items);
    }

    /// Those of these items that the list has.
    pub fn slice(&self, range: Range<usize>) -> Vec<T> {
        let tail = self.tail();
        let first_page = range.start / PAGE_ITEMS;
        let end_page = range.end.div_ceil(PAGE_ITEMS);
        let pages = (first_page..end_page.min(tail.full_pages))
            .flat_map(|page| state::get::<Vec<T>>(&self.page_key(page)).unwrap_or_default());
        let last = if first_page <= tail.full_pages { tail.items } else { Vec::new() };
        pages.chain(last).skip(range.start % PAGE_ITEMS).take(range.len()).collect()
    }

    pub fn get(&self, index: usize) -> Option<T> {
        self.slice(index..index + 1).pop()
    }

    pub fn all(&self) -> Vec<T> {
        self.slice(0..usize::MAX)
    }
}
