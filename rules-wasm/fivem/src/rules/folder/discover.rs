//! Finds the resources as FXServer's scan does, and reads their manifests.

use picket_rule_sdk::Context;
use picket_rule_sdk::probe::{Answer, Entry, EntryKind, Outcome};

use super::check::{Check, Purpose};
use super::job::{Job, Task};
use super::memory::Memory;
use super::records::{
    self, Declared, Listed, Manifest, Resource, Role, Spot, Start, file_name, is_category,
    looks_masked,
};
use super::shelf::Shelf;
use super::{configs, problems};
use crate::formats::{self, manifest};

const MANIFEST: &str = "fxmanifest.lua";
const OLD_MANIFEST: &str = "__resource.lua";
/// A link to a category above it would otherwise be followed for ever.
const MAX_CATEGORY_DEPTH: usize = 16;
const MAX_RESOURCES: usize = 20_000;
/// Of a manifest's dependencies, imports and provided names, each.
const MAX_LINKS: usize = 100;
const MAX_VALUE_BYTES: usize = 500;
const MAX_NESTED: usize = 50;

/// False if the folder is no FiveM server's, or cannot be read.
pub fn root(check: &mut Check, answer: &Answer, context: &Context) -> bool {
    let cfg = configs::main_file(context);
    let top = cfg.split('/').next().unwrap_or_default();
    let named = |name: &str| {
        let exact = answer.entries.iter().find(|entry| entry.path == name);
        exact.or_else(|| answer.entries.iter().find(|entry| entry.path.eq_ignore_ascii_case(name)))
    };
    let resources = named("resources").filter(|entry| entry.kind == EntryKind::Folder);
    if let Some(resources) = resources.filter(|_| named(top).is_some()) {
        check.ask(Job::new(Task::Category, &resources.path));
        return true;
    }
    if answer.outcome != Outcome::Failed {
        Memory::change(|memory| memory.known = None);
    }
    false
}

pub fn category(check: &mut Check, answer: &Answer) {
    let has_room = check.installed().count() + answer.entries.len() <= MAX_RESOURCES;
    if answer.outcome != Outcome::Answered || answer.is_cut || !has_room {
        check.has_all_resources = false;
        if check.purpose == Purpose::Scan {
            check.found(problems::unlisted(answer));
        }
        return;
    }
    let mut names = Vec::new();
    for entry in answer.entries.iter().filter(|entry| entry.kind != EntryKind::File) {
        let name = file_name(&entry.path);
        if is_category(name) {
            if entry.path.split('/').count() <= MAX_CATEGORY_DEPTH {
                check.ask(Job::new(Task::Category, &entry.path));
            }
        } else if !name.starts_with('.')
            && !name.eq_ignore_ascii_case("txadmin")
            && add(check, entry)
        {
            names.push(name.to_owned());
        }
    }
    for category in answer.path.split('/').filter(|name| is_category(name)) {
        check.shelf.list("category", category).extend(names.iter().cloned());
    }
    check.installed().extend(names);
}

/// False if it is a duplicate.
fn add(check: &mut Check, entry: &Entry) -> bool {
    let shelf = check.shelf;
    let name = file_name(&entry.path);
    let mut manifest = Manifest::Unreadable;
    if let Some(mut known) = Resource::last_known(name) {
        if known.check == shelf.check {
            // The scan goes level by level, but within one it follows the disk's own order.
            known.is_ambiguous |= known.path.split('/').count() == entry.path.split('/').count();
            check.found(problems::duplicate(&known, &entry.path));
            known.save(shelf);
            return false;
        }
        let is_fresh = known.declared().is_some_and(|read| read.expires == shelf.expires);
        if is_fresh && known.path == entry.path {
            manifest = known.manifest;
        }
    }
    let has_stamp = matches!(manifest, Manifest::Read(_));
    let task = if has_stamp { Task::ManifestStamp } else { Task::Manifest };
    check.ask(Job::new(task, format!("{}/{MANIFEST}", entry.path)).of(name, 0));
    let path = entry.path.clone();
    Resource { check: shelf.check, path, manifest, start: Start::Never, is_ambiguous: false }
        .save(shelf);
    if plain_name(name) != name {
        shelf.note("lookalike", &plain_name(name), &entry.path);
    }
    true
}

/// The name without what a download or a slip adds: capitals, `-main` or a version.
fn plain_name(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    let is_added = |ending: &str| {
        let version = ending.trim_start_matches('v');
        ["main", "master"].contains(&ending)
            || (version.contains('.') && version.starts_with(|first: char| first.is_ascii_digit()))
    };
    match name.rsplit_once('-') {
        Some((start, ending)) if is_added(ending) => start.to_owned(),
        _ => name,
    }
}

/// The folder of a resource whose name is nearly this one.
pub fn lookalike(shelf: Shelf, name: &str) -> Option<String> {
    let plain = plain_name(name);
    let exact = Resource::find(shelf, &plain).map(|resource| resource.path);
    exact.or_else(|| shelf.noted("lookalike", &plain))
}

/// The folder of this name that has a manifest, but is too deep for FXServer to find.
pub fn buried(shelf: Shelf, name: &str) -> Option<String> {
    shelf.noted("buried", name)
}

pub fn manifest_stamp(check: &mut Check, job: &Job, answer: &Answer) {
    let Some(resource) = Resource::find(check.shelf, &job.resource) else { return };
    let stamp = answer.entries.first().map(records::stamp);
    let next = match resource.declared() {
        Some(declared) if Some(declared.stamp) == stamp => {
            return note_provided(check, &resource);
        }
        _ if answer.outcome == Outcome::Missing && file_name(&job.path) == MANIFEST => {
            Job::new(Task::ManifestStamp, format!("{}/{OLD_MANIFEST}", resource.path))
        }
        _ => Job::new(Task::Manifest, &job.path),
    };
    check.ask(next.of(&job.resource, 0));
}

pub fn manifest(check: &mut Check, job: &Job, answer: &Answer) {
    let Some(mut resource) = Resource::find(check.shelf, &job.resource) else { return };
    resource.manifest = Manifest::Unreadable;
    match answer.outcome {
        Outcome::Missing if file_name(&job.path) == MANIFEST => {
            let path = format!("{}/{OLD_MANIFEST}", resource.path);
            check.ask(Job::new(Task::Manifest, path).of(&job.resource, 0));
        }
        Outcome::Missing => check.ask(Job::new(Task::Nested, &resource.path).of(&job.resource, 0)),
        Outcome::Answered if !answer.is_cut && !formats::is_sealed(&answer.data) => {
            resource.manifest = read(check.shelf, &job.resource, answer);
            note_provided(check, &resource);
        }
        _ => {}
    }
    resource.save(check.shelf);
}

fn note_provided(check: &Check, resource: &Resource) {
    for name in resource.declared().iter().flat_map(|declared| &declared.provides) {
        check.shelf.list("providers", name).extend([resource.name().to_owned()]);
    }
}

fn read(shelf: Shelf, resource: &str, answer: &Answer) -> Manifest {
    let lines: Vec<&[u8]> = formats::lines(&answer.data).collect();
    let spot = |line: u32| {
        let text = lines.get(line as usize - 1).map(|text| formats::excerpt(text));
        Spot { line, text: text.unwrap_or_default() }
    };
    let read = match manifest::read(&answer.data) {
        Ok(read) => read,
        Err(_) if answer.is_masked => return Manifest::Unreadable,
        Err(error) => {
            let quote = spot(error.line).quote(&answer.path);
            return Manifest::Invalid { error: error.message, quote };
        }
    };
    let mut declared = Declared {
        file: file_name(&answer.path).to_owned(),
        stamp: answer.entries.first().map_or(0, records::stamp),
        expires: shelf.expires,
        is_computed: read.is_computed,
        builds_itself: false,
        provides: Vec::new(),
        dependencies: Vec::new(),
        imports: Vec::new(),
    };
    let mut files = Vec::new();
    for manifest::Declaration { key, value, line } in read.declarations {
        if value.is_empty()
            || value.len() > MAX_VALUE_BYTES
            || (answer.is_masked && looks_masked(&value))
        {
            continue;
        }
        let role = match key.as_str() {
            "server_script" | "shared_script" => Role::ServerScript,
            "client_script" => Role::ClientScript,
            _ => Role::Other,
        };
        let list = match key.as_str() {
            "webpack_config" => {
                declared.builds_itself = true;
                continue;
            }
            "provide" if declared.provides.len() < MAX_LINKS => {
                declared.provides.push(value);
                continue;
            }
            // One that starts with a slash is a constraint, such as `/onesync`.
            "dependency" | "dependencie" if !value.starts_with('/') => {
                declared.builds_itself |= value == "yarn" || value == "webpack";
                &mut declared.dependencies
            }
            _ if role != Role::Other && value.starts_with('@') => &mut declared.imports,
            _ if role != Role::Other || ["file", "ui_page", "loadscreen"].contains(&&*key) => {
                if !read.is_computed && !value.starts_with('@') {
                    let is_page = key == "ui_page" || key == "loadscreen";
                    let end = value.find('#').filter(|_| is_page).unwrap_or(value.len());
                    let value = value[..end].to_owned();
                    files.push(Listed { value, role, spot: spot(line) });
                }
                continue;
            }
            _ => continue,
        };
        if list.len() < MAX_LINKS {
            list.push(Listed { value, role, spot: spot(line) });
        }
    }
    records::listed(shelf, resource).replace(files);
    Manifest::Read(declared)
}

/// Looks inside a folder that has no manifest of its own.
pub fn nested(check: &mut Check, job: &Job, answer: &Answer) {
    let Some(mut resource) = Resource::find(check.shelf, &job.resource) else { return };
    if answer.outcome != Outcome::Answered || answer.is_cut {
        return;
    }
    let mut nested = Vec::new();
    let mut is_source = false;
    for (folder, file) in answer.entries.iter().filter_map(|entry| entry.path.rsplit_once('/')) {
        is_source |= folder == resource.path && file == "package.json";
        if [MANIFEST, OLD_MANIFEST].contains(&file) && folder != resource.path {
            check.shelf.note("buried", file_name(folder), &folder);
            if nested.len() < MAX_NESTED && !nested.iter().any(|known| known == folder) {
                nested.push(folder.to_owned());
            }
        }
    }
    resource.manifest = Manifest::Absent { nested, is_source };
    resource.save(check.shelf);
}
