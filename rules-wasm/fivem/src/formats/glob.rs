//! The patterns by which a manifest names files. Brackets in them are plain text.

/// A pattern, split into the parts between its slashes.
pub struct Glob<'a> {
    parts: Vec<&'a str>,
}

/// As a part of its own, it stands for any number of folders.
const FOLDERS: &str = "**";

/// What comes before the first wildcard. None if there is no wildcard.
pub fn fixed_start(pattern: &str) -> Option<&str> {
    pattern.find(['*', '?']).map(|index| &pattern[..index])
}

impl<'a> Glob<'a> {
    pub fn new(pattern: &'a str) -> Self {
        let mut parts = Vec::new();
        for part in pattern.split('/') {
            // `**.lua` means `**/*.lua`.
            if part != FOLDERS && part.starts_with(FOLDERS) {
                parts.push(FOLDERS);
            }
            parts.push(part);
        }
        if parts.last() == Some(&FOLDERS) {
            parts.push("*");
        }
        Self { parts }
    }

    pub fn matches(&self, path: &str) -> bool {
        let names: Vec<&str> = path.split('/').collect();
        let fits = |part: &&str, name: &&str| {
            let is_same = |wanted: &u8, byte: &u8| wanted == byte || *wanted == b'?';
            matches_all(part.as_bytes(), name.as_bytes(), &b'*', is_same)
        };
        matches_all(&self.parts, &names, &FOLDERS, fits)
    }
}

/// Only the latest wildcard is ever retried, so the time is never exponential.
fn matches_all<T: PartialEq>(
    pattern: &[T],
    items: &[T],
    wildcard: &T,
    fits: impl Fn(&T, &T) -> bool,
) -> bool {
    let mut position = 0;
    let mut index = 0;
    let mut retry = None;
    while let Some(item) = items.get(index) {
        if pattern.get(position) == Some(wildcard) {
            position += 1;
            retry = Some((position, index));
        } else if pattern.get(position).is_some_and(|wanted| fits(wanted, item)) {
            position += 1;
            index += 1;
        } else if let Some((after_wildcard, taken)) = retry {
            position = after_wildcard;
            index = taken + 1;
            retry = Some((position, index));
        } else {
            return false;
        }
    }
    pattern[position..].iter().all(|rest| rest == wildcard)
}
