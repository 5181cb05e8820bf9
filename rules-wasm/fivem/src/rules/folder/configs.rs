//! Reads `server.cfg` and the files that it runs.

use picket_rule_sdk::Context;
use picket_rule_sdk::probe::{Answer, Outcome};
use serde::{Deserialize, Serialize};

use super::check::{Check, Progress};
use super::job::{Job, Task};
use super::memory::Memory;
use super::records::{self, Spot, is_shipped, looks_masked};
use super::shelf::{List, Shelf};
use crate::digest::digest;
use crate::formats::{self, cfg};
use crate::settings;
use crate::text::{shorten, starts_with_any};

const MAX_ARGUMENT_BYTES: usize = 500;
/// These are set by their bare names, without `set`.
const BARE_CONVARS: [&str; 4] = ["sv_", "onesync", "gamename", "rcon_password"];

/// A command that bears on a boot.
#[derive(Serialize, Deserialize)]
pub enum Command {
    Start {
        name: String,
        spot: Spot,
    },
    Stop {
        name: String,
    },
    /// `path` is None if the file's resource is absent.
    Exec {
        written: String,
        path: Option<String>,
        spot: Spot,
    },
    /// Only a digest of the value is kept.
    Set {
        name: String,
        digest: u32,
    },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Reading {
    Unread,
    Missing,
    Read,
    /// The plan has run it.
    Run,
}

pub fn main_file(context: &Context) -> String {
    let set = context.setting(settings::SERVER_CFG).and_then(formats::normal_path);
    set.unwrap_or_else(|| settings::DEFAULT_SERVER_CFG.to_owned())
}

pub fn commands(shelf: Shelf, path: &str) -> List<Command> {
    shelf.list("commands", path)
}

/// This waits for the resources, because `exec @resource/file` needs their folders.
pub fn begin(check: &mut Check, context: &Context) -> Progress {
    want(check, &main_file(context));
    Progress::Done
}

fn want(check: &mut Check, path: &str) {
    if check.shelf.noted::<Reading>("cfg", path).is_none() {
        check.shelf.note("cfg", path, &Reading::Unread);
        check.ask(Job::new(Task::Config, path));
    }
}

/// False if the main file cannot be read, or is not FXServer's.
pub fn read(check: &mut Check, answer: &Answer, context: &Context) -> bool {
    let is_main = answer.path == main_file(context);
    if answer.outcome == Outcome::Missing {
        check.shelf.note("cfg", &answer.path, &Reading::Missing);
    }
    if answer.outcome != Outcome::Answered || answer.is_cut {
        return !is_main;
    }
    let read = cfg::commands(&answer.data);
    let is_fxservers = |command: &cfg::Command| {
        command.name == "ensure"
            || starts_with_any(&command.name, &["endpoint_add_", "sv_licensek"])
    };
    if is_main && !read.iter().any(is_fxservers) && !has_manifest(check) {
        Memory::change(|memory| memory.known = None);
        return false;
    }
    let mut kept = Vec::new();
    for command in read {
        kept.extend(keep(check, command, answer.is_masked));
    }
    commands(check.shelf, &answer.path).extend(kept);
    check.shelf.note("cfg", &answer.path, &Reading::Read);
    true
}

fn has_manifest(check: &Check) -> bool {
    let names = check.installed().slice(0..super::check::STEP);
    let mut resources = names.iter().filter_map(|name| records::Resource::find(check.shelf, name));
    resources.any(|resource| resource.declared().is_some())
}

fn keep(check: &mut Check, command: cfg::Command, is_masked: bool) -> Option<Command> {
    let cfg::Command { line, name: verb, arguments } = command;
    let set = |name: &str, value: &[String]| {
        Some(Command::Set { name: shorten(name, 80), digest: digest(value) as u32 })
    };
    let name = match (verb.as_str(), &arguments[..]) {
        ("set" | "sets" | "setr", [name, value @ ..]) => return set(name, value),
        (name, value) if starts_with_any(name, &BARE_CONVARS) => return set(name, value),
        ("ensure" | "start" | "stop" | "exec", [name]) if !name.is_empty() => name.clone(),
        _ => return None,
    };
    if name.len() > MAX_ARGUMENT_BYTES || (is_masked && looks_masked(&name)) {
        check.has_order = false;
        return None;
    }
    // The line is not copied, as another command on it may hold a secret.
    let spot = Spot { line, text: format!("{verb} {name}") };
    match verb.as_str() {
        "stop" => Some(Command::Stop { name }),
        "exec" => exec(check, name, spot),
        _ => Some(Command::Start { name, spot }),
    }
}

fn exec(check: &mut Check, written: String, spot: Spot) -> Option<Command> {
    let mut path = written.clone();
    if let Some((name, file)) = written.strip_prefix('@').and_then(|rest| rest.split_once('/')) {
        match records::resolve(check.shelf, name) {
            Some(resource) => path = format!("{}/{file}", resource.path),
            None if check.has_all_resources && !is_shipped(name) => {
                return Some(Command::Exec { written, path: None, spot });
            }
            None => path.clear(),
        }
    }
    let Some(path) = formats::normal_path(&path) else {
        check.has_order = false;
        return None;
    };
    want(check, &path);
    Some(Command::Exec { written, path: Some(path), spot })
}
