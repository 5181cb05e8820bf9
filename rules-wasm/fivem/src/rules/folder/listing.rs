//! Looks up a manifest's paths among the files of its resource.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Bound;

use picket_rule_sdk::probe::{Entry, EntryKind};

use super::job::{DEPTH, SKIPPED};
use super::records::file_name;
use crate::formats::glob::{self, Glob};

pub struct Listing<'a> {
    /// By path from the resource's folder.
    entries: BTreeMap<&'a str, &'a Entry>,
    lower_case: OnceCell<BTreeMap<String, &'a str>>,
}

pub enum Presence<'a> {
    Found(Vec<&'a Entry>),
    /// The path leads where the listing did not go.
    Unknown,
    /// Only its folders differ, by their case. Windows finds it, and Linux does not.
    InOtherCase,
    Absent,
    /// It is a pattern, and matches nothing.
    NoMatch,
}

/// In lower case.
pub fn extension(path: &str) -> String {
    file_name(path).rsplit_once('.').map_or("", |(_, ending)| ending).to_ascii_lowercase()
}

impl<'a> Listing<'a> {
    pub fn new(folder: &str, entries: &'a [Entry]) -> Self {
        let inside = |entry: &'a Entry| Some((entry.path.get(folder.len() + 1..)?, entry));
        Self { entries: entries.iter().filter_map(inside).collect(), lower_case: OnceCell::new() }
    }

    pub fn files(&self) -> impl Iterator<Item = (&'a str, &'a Entry)> {
        let files = self.entries.iter().filter(|(_, entry)| entry.kind == EntryKind::File);
        files.map(|(path, entry)| (*path, *entry))
    }

    fn starting_with(&self, start: &str) -> impl Iterator<Item = (&'a str, &'a Entry)> {
        let later = self.entries.range::<str, _>((Bound::Included(start), Bound::Unbounded));
        later
            .take_while(move |(path, _)| path.starts_with(start))
            .map(|(path, entry)| (*path, *entry))
    }

    pub fn find(&self, path: &str) -> Presence<'a> {
        if let Some(entry) = self.entries.get(path) {
            return Presence::Found(vec![entry]);
        }
        let is_link = |(end, _)| {
            self.entries.get(&path[..end]).is_some_and(|entry| entry.kind == EntryKind::Other)
        };
        if path.match_indices('/').any(is_link)
            || path.split('/').any(|name| SKIPPED.contains(&name))
            || path.split('/').count() > DEPTH as usize
        {
            return Presence::Unknown;
        }
        if let Some(start) = glob::fixed_start(path) {
            let glob = Glob::new(path);
            let ending = path.rsplit(['*', '?', '/']).next().unwrap_or_default();
            let matching = self
                .starting_with(start)
                .filter(|(path, _)| path.ends_with(ending) && glob.matches(path));
            let found: Vec<&Entry> = matching.map(|(_, entry)| entry).collect();
            return if found.is_empty() { Presence::NoMatch } else { Presence::Found(found) };
        }
        let lower_case = self
            .lower_case
            .get_or_init(|| self.entries.keys().map(|path| (path.to_lowercase(), *path)).collect());
        // FXServer matches the file's own name exactly, on every system.
        match lower_case.get(&path.to_lowercase()) {
            Some(other) if file_name(other) == file_name(path) => Presence::InOtherCase,
            _ => Presence::Absent,
        }
    }

    /// Whether the build folder that this path leads through has any script or page.
    pub fn has_build_output(&self, path: &str, folders: &[&str]) -> bool {
        let mut starts = path.match_indices('/').map(|(end, _)| &path[..end]);
        starts.find(|start| folders.contains(&file_name(start))).is_some_and(|folder| {
            let start = format!("{folder}/");
            let is_output = |path| ["js", "html", "dll", "lua"].contains(&extension(path).as_str());
            self.starting_with(&start).any(|(path, _)| is_output(path))
        })
    }
}
