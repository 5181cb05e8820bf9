//! Keeps a new log or root from opening Picket's own files, or those of whoever runs it.
//!
//! An SSH host may be this very machine, so its paths are judged as if it were.

use std::path::{Component, Path, PathBuf};

use picket_config::{Config, Feed, Log, Target};
use picket_sources::LocalFiles;
use picket_sources::wildcard::Pattern;

use super::{Objection, objection};

const LOG_ENDINGS: [&str; 6] = ["log", "txt", "out", "err", "jsonl", "ndjson"];
const LOG_FOLDERS: [&str; 2] = ["log", "logs"];
/// A process's environment and its open files are under the first three, and a service's
/// environment and credentials under the rest.
const SYSTEM_FOLDERS: [&str; 6] =
    ["/proc", "/sys", "/dev", "/etc", "/run/credentials", "/run/secrets"];
const IN_FILE: &str = "if you mean it, write it in the config's file";

struct Private(Vec<PathBuf>);

pub async fn check(
    old: Option<&Target>,
    new: &Target,
    config: &Config,
    config_path: &Path,
) -> Result<(), Objection> {
    let private = Private::new(config, config_path);
    let old_logs = old.map_or(&[][..], |old| &old.logs);
    for log in new.logs.iter().filter(|log| old_logs.iter().all(|old| old.name != log.name)) {
        let Some(path) = path_of(log) else { continue };
        let refuse =
            |why: &str| Err(objection(Some("logs.paths"), format!("{} {why}", log.name), IN_FILE));
        let here = on_this_machine(path);
        let mut opened = vec![here.clone()];
        if let Feed::Wildcard { .. } = log.feed
            && let Ok(listing) = Pattern::new(&here, &[]).find(&LocalFiles).await
        {
            opened.extend(listing.oldest_first().into_iter().map(Path::to_owned));
        }
        if goes_up(path) {
            return refuse("has `..` in it");
        } else if opened.iter().any(|path| private.holds(path)) {
            return refuse("leads to Picket's own files, or to the system's");
        } else if !is_named_like_a_log(path)
            && old_logs.iter().all(|old| path_of(old) != Some(path))
        {
            return refuse(
                "neither ends in .log, .txt, .out, .err or .jsonl, nor is in a folder named log or logs",
            );
        }
    }
    let old_root = old.and_then(|old| old.root.as_ref()).map(|root| &root.name);
    if let Some(root) = new.root.as_ref().filter(|root| Some(&root.name) != old_root) {
        let refuse =
            |why: &str| Err(objection(Some("root.path"), format!("{} {why}", root.name), IN_FILE));
        let here = on_this_machine(&root.path);
        if goes_up(&root.path) {
            return refuse("has `..` in it");
        } else if private.holds(&here) || private.lies_under(&here) {
            return refuse("holds Picket's own files, or the system's");
        }
    }
    Ok(())
}

impl Private {
    fn new(config: &Config, config_path: &Path) -> Self {
        let own = [config_path.to_owned(), config.state_dir.clone()].into_iter();
        let all = own
            .chain(config.tls.iter().map(|tls| tls.key.clone()))
            .chain(std::env::home_dir().map(|home| home.join(".ssh")))
            .chain(SYSTEM_FOLDERS.map(PathBuf::from));
        Self(all.flat_map(|path| [real(&path), path]).collect())
    }

    fn holds(&self, path: &Path) -> bool {
        let real = real(path);
        self.0.iter().any(|private| path.starts_with(private) || real.starts_with(private))
    }

    fn lies_under(&self, folder: &Path) -> bool {
        let real = real(folder);
        self.0.iter().any(|private| private.starts_with(&real))
    }
}

fn path_of(log: &Log) -> Option<&Path> {
    match &log.feed {
        Feed::File(path) | Feed::Wildcard { pattern: path, .. } => Some(path),
        _ => None,
    }
}

/// Only an SSH host's paths are relative, and they start at the account's home.
fn on_this_machine(path: &Path) -> PathBuf {
    std::env::home_dir().unwrap_or_default().join(path).components().collect()
}

/// With the links resolved in as much of it as exists.
fn real(path: &Path) -> PathBuf {
    let resolved =
        |above: &Path| Some(above.canonicalize().ok()?.join(path.strip_prefix(above).ok()?));
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}

fn goes_up(path: &Path) -> bool {
    path.to_string_lossy().split(['/', '\\']).any(|name| name == "..")
}

fn is_named_like_a_log(path: &Path) -> bool {
    let is_among =
        |name: &std::ffi::OsStr, all: &[&str]| all.iter().any(|one| name.eq_ignore_ascii_case(one));
    let mut folders = path.parent().into_iter().flat_map(Path::components);
    path.extension().is_some_and(|ending| is_among(ending, &LOG_ENDINGS))
        || folders
            .any(|folder| matches!(folder, Component::Normal(name) if is_among(name, &LOG_FOLDERS)))
}
