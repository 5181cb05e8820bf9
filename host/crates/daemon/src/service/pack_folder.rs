//! Keeps the last good version of each file in the packs folder.
//!
//! Nothing here trusts an event: each look compares the folder with what is known. Loading
//! happens on other threads, so a pack that is slow to compile delays no other.

mod attempt;
mod held_grant;

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, TryRecvError};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io, thread};

use picket_config::Policy;
use picket_core::diagnostic::Diagnostic;
use picket_engine::loading;
use picket_engine::loading::{IntegrityPolicy, Loader, PackFile};
use picket_engine::packs::Pack;

use self::attempt::{Attempt, Tested, Version, attempt, forget_copy};
use self::held_grant::HeldGrant;

/// Some editors save by removing the file and then writing it.
pub const REMOVAL_GRACE: Duration = Duration::from_secs(1);
/// Within this long of a change, another may leave the file's size and times the same.
const COARSE_CLOCK: Duration = Duration::from_secs(2);
/// For components and for pattern packs, each.
const MAX_LOADING: usize = 2;

struct Loading {
    path: PathBuf,
    digest: blake3::Hash,
    result: mpsc::Receiver<Attempt>,
}

pub struct PackFolder {
    loader: Arc<Loader>,
    /// Copies, so that a restart while a file is broken still has its last good version.
    last_good: PathBuf,
    on_loaded: Arc<dyn Fn() + Send + Sync>,
    slots: BTreeMap<PathBuf, Slot>,
    loading: Vec<Loading>,
    unreadable: Option<Diagnostic>,
}

#[derive(Default)]
struct Slot {
    /// The file's identity, size and times, once they can be relied on to show a change.
    stamp: Option<FileStamp>,
    integrity: IntegrityPolicy,
    /// The digest of the content that was last tried, together with its integrity policy.
    digest: Option<blake3::Hash>,
    /// Of the content that was last read, by which a renamed file is known.
    content: Option<blake3::Hash>,
    /// Its content has changed, but there is no room to load it yet.
    queued: bool,
    /// A version that has passed its tests, but whose name is taken.
    waiting: Option<Tested>,
    /// The last good copy, loaded at the start if the file has taken another name since.
    renamed_from: Option<Version>,
    running: Option<Version>,
    /// None until the running version is first asked about.
    held: Option<HeldGrant>,
    diagnostic: Option<Diagnostic>,
    missing_since: Option<Instant>,
}

impl Slot {
    /// A file that was tried under another integrity policy is tried again.
    fn hold_to(&mut self, integrity: IntegrityPolicy) {
        if integrity == self.integrity {
            return;
        }
        self.stamp = None;
        self.digest = None;
        self.waiting = None;
        self.renamed_from = None;
        if let Some(stopped) =
            self.running.take_if(|version| !integrity.may_go_on(&version.verified))
        {
            tracing::info!("unloaded pack {}, as no trusted key signed it", stopped.pack.name());
        }
        self.integrity = integrity;
    }
}

impl PackFolder {
    pub fn new(
        loader: Loader,
        last_good: PathBuf,
        on_loaded: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        Self {
            loader: Arc::new(loader),
            last_good,
            on_loaded: Arc::new(on_loaded),
            slots: BTreeMap::new(),
            loading: Vec::new(),
            unreadable: None,
        }
    }

    pub fn running(&self) -> Vec<Arc<Pack>> {
        self.slots.values().filter_map(|slot| Some(slot.running.as_ref()?.pack.clone())).collect()
    }

    /// The policy, with each grant cut down to what the version that runs under its path may have.
    pub fn policy_in_force(&mut self, policy: &Policy) -> Policy {
        let mut in_force = policy
            .for_running(|path| Some(&self.slots.get(path)?.running.as_ref()?.verified.sha256));
        for (path, slot) in &mut self.slots {
            let Some(running) = &slot.running else { continue };
            let copy = self.last_good.join(path.file_name().unwrap_or_default());
            let granted = in_force.grant(path);
            // The lock names an installed pack's bytes, whatever is in its file.
            let is_the_file = policy.pin(path).is_some()
                || (slot.content == Some(running.content)
                    && slot.missing_since.is_none()
                    && self.unreadable.is_none());
            let held = slot.held.get_or_insert_with(|| {
                if is_the_file {
                    HeldGrant::new(&running.verified.sha256, granted, &copy)
                } else {
                    HeldGrant::restored(&running.verified.sha256, &copy)
                }
            });
            let rights = held.update(granted, is_the_file, &copy);
            in_force.grants.retain(|grant| !grant.is_for(path));
            in_force.grants.extend(rights);
        }
        in_force
    }

    pub fn loading(&self) -> Vec<PathBuf> {
        let busy = |path: &PathBuf, slot: &Slot| {
            slot.queued || self.loading.iter().any(|loading| loading.path == *path)
        };
        self.slots
            .iter()
            .filter(|(path, slot)| busy(path, slot))
            .map(|(path, _)| path.clone())
            .collect()
    }

    pub fn is_awaiting_removal(&self) -> bool {
        self.slots.values().any(|slot| slot.missing_since.is_some())
    }

    pub fn diagnostics(&self, builtins: &[Arc<Pack>], policy: &Policy) -> Vec<Diagnostic> {
        let present = self.slots.values().filter(|slot| slot.missing_since.is_none());
        // One whose file has gone is about to give up its name.
        let running = present.clone().filter_map(|slot| Some(&slot.running.as_ref()?.pack));
        let of_slot = |slot: &Slot| {
            let clash = || {
                let waiting = &slot.waiting.as_ref()?.version;
                loading::clash(&waiting.pack, builtins.iter().chain(running.clone()), policy)
            };
            slot.diagnostic.clone().or_else(clash)
        };
        match &self.unreadable {
            // The folder's error is enough, as each of its files would only repeat it.
            Some(unreadable) => vec![unreadable.clone()],
            None => present.filter_map(of_slot).collect(),
        }
    }

    /// Takes in finished loads, and starts loading whatever has changed.
    pub fn look(&mut self, policy: &Policy) {
        let folder = &policy.folder;
        for (path, slot) in &mut self.slots {
            slot.hold_to(IntegrityPolicy::of(path, policy));
        }
        self.collect_finished();
        let paths = match loading::list(folder) {
            Ok(paths) => paths,
            // A folder that has gone is more likely a slip than a wish to run no packs.
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.copies().is_empty() => {
                Vec::new()
            }
            Err(error) => {
                self.unreadable = Some(Diagnostic::unreadable(folder, &error));
                return self.fall_back_on_copies(policy);
            }
        };
        self.unreadable = None;
        for path in &paths {
            self.look_at(path.clone(), policy);
        }
        let arriving = self.loading().into_iter().filter(|path| paths.contains(path));
        let arriving: Vec<_> = arriving.map(|path| self.slots[&path].content).collect();
        self.slots.retain(|path, slot| {
            slot.missing_since =
                (!paths.contains(path)).then(|| slot.missing_since.unwrap_or_else(Instant::now));
            let stays = slot.missing_since.is_none_or(|since| since.elapsed() < REMOVAL_GRACE)
                // A renamed pack stays until it has loaded under its new name, so no line is
                // missed.
                || arriving.contains(&slot.content);
            if let Some(Version { pack, .. }) = slot.running.as_ref().filter(|_| !stays) {
                tracing::info!("unloaded pack {}, as {} has gone", pack.name(), path.display());
            }
            stays
        });
        for copy in self.copies() {
            if !self.slots.keys().any(|path| path.file_name() == copy.file_name()) {
                forget_copy(&copy);
            }
        }
    }

    /// Puts tested versions in place of the running ones, where their names are free.
    pub fn promote(&mut self, builtins: &[Arc<Pack>], policy: &Policy) {
        let waiting = self.slots.iter().filter(|(_, slot)| slot.waiting.is_some());
        let mut paths: Vec<PathBuf> = waiting.map(|(path, _)| path.clone()).collect();
        // After a restart, a name goes to the file that had it before.
        paths.sort_by_cached_key(|path| !self.has_run_before(path));
        for path in paths {
            let running = self.running();
            let is_free = |pack: &Pack| {
                loading::clash(pack, builtins.iter().chain(&running), policy).is_none()
            };
            let slot = self.slots.get_mut(&path).expect("listed above");
            let before = slot.renamed_from.take();
            if !slot.waiting.as_ref().is_some_and(|tested| is_free(&tested.version.pack)) {
                slot.running =
                    slot.running.take().or(before.filter(|version| is_free(&version.pack)));
                continue;
            }
            let copy = self.copy_of(&path);
            let slot = self.slots.get_mut(&path).expect("listed above");
            let tested = slot.waiting.take().expect("seen above");
            tracing::info!("loaded pack {} from {}", tested.version.pack.name(), path.display());
            slot.running = Some(tested.version.clone());
            slot.held = None;
            if let Err(error) = tested.keep_copy(&copy) {
                tracing::warn!("cannot keep a copy of {}: {error}", path.display());
            }
        }
    }

    /// With no listing, the files that ran before are tried by name, and so their copies are.
    fn fall_back_on_copies(&mut self, policy: &Policy) {
        for copy in self.copies() {
            let known = self.slots.iter().find(|(path, _)| path.file_name() == copy.file_name());
            let path = match known {
                Some((_, slot)) if slot.running.is_some() => continue,
                Some((path, _)) => path.clone(),
                None => policy.folder.join(copy.file_name().unwrap_or_default()),
            };
            self.look_at(path, policy);
        }
    }

    fn collect_finished(&mut self) {
        self.loading.retain(|Loading { path, digest, result }| {
            let attempt = match result.try_recv() {
                Ok(attempt) => attempt,
                Err(TryRecvError::Empty) => return true,
                Err(TryRecvError::Disconnected) => {
                    let bug =
                        Diagnostic::new("loading it hit a bug in Picket", "please report this");
                    Attempt { diagnostic: Some(bug.in_file(path)), ..Attempt::default() }
                }
            };
            if let Some(slot) = self.slots.get_mut(path).filter(|slot| slot.digest == Some(*digest))
            {
                slot.waiting = attempt.good;
                slot.diagnostic = attempt.diagnostic;
                slot.renamed_from = attempt.renamed_from;
            }
            false
        });
    }

    fn look_at(&mut self, path: PathBuf, policy: &Policy) {
        let copy = self.copy_of(&path);
        let slot = self.slots.entry(path.clone()).or_insert_with(|| Slot {
            integrity: IntegrityPolicy::of(&path, policy),
            ..Slot::default()
        });
        let stamp = settled_stamp(&path);
        let is_component = PackFile::is_component(&path);
        let no_room = self
            .loading
            .iter()
            .filter(|loading| PackFile::is_component(&loading.path) == is_component)
            .count()
            >= MAX_LOADING;
        if (stamp.is_some() && stamp == slot.stamp) || (slot.queued && no_room) {
            return;
        }
        let file = PackFile::read(&path);
        let content = blake3::hash(match &file {
            Ok(file) => &file.bytes,
            Err(diagnostic) => diagnostic.message.as_bytes(),
        });
        slot.content = Some(content);
        let digest = blake3::hash(format!("{content}{:?}", slot.integrity).as_bytes());
        slot.queued = slot.digest != Some(digest) && no_room;
        if slot.queued {
            // The stamp is cleared, so that the slot does not stay queued if the old file comes
            // back.
            slot.stamp = None;
            return;
        }
        // Reading may fail for a passing reason, such as a lack of descriptors.
        slot.stamp = stamp.filter(|_| file.is_ok());
        if slot.digest.replace(digest) != Some(digest) {
            let loader = self.loader.clone();
            let previous = slot.running.clone();
            let on_loaded = self.on_loaded.clone();
            let integrity = slot.integrity.clone();
            let (sender, result) = mpsc::channel();
            self.loading.push(Loading { path: path.clone(), digest, result });
            thread::spawn(move || {
                let attempt = attempt(&loader, path, file, &integrity, previous.as_ref(), &copy);
                if sender.send(attempt).is_ok() {
                    on_loaded();
                }
            });
        }
    }

    pub fn has_run_before(&self, path: &Path) -> bool {
        self.copy_of(path).exists()
    }

    fn copies(&self) -> Vec<PathBuf> {
        loading::list(&self.last_good).unwrap_or_default()
    }

    fn copy_of(&self, path: &Path) -> PathBuf {
        self.last_good.join(path.file_name().unwrap_or_default())
    }
}

#[derive(Clone, Copy, PartialEq)]
struct FileStamp {
    inode: u64,
    bytes: u64,
    changed_seconds: i64,
    changed_nanoseconds: i64,
}

fn settled_stamp(path: &Path) -> Option<FileStamp> {
    let metadata = fs::metadata(path).ok()?;
    let changed = SystemTime::UNIX_EPOCH + Duration::from_secs(metadata.ctime().try_into().ok()?);
    let settled = changed.elapsed().unwrap_or(Duration::MAX) > COARSE_CLOCK;
    settled.then(|| FileStamp {
        inode: metadata.ino(),
        bytes: metadata.len(),
        changed_seconds: metadata.ctime(),
        changed_nanoseconds: metadata.ctime_nsec(),
    })
}
