//! Changes what is installed.
//!
//! A new version is copied beside the lock, then the lock is replaced, then the file in the packs
//! folder. Replacing the lock is the change: from then on, whoever loads packs uses the pinned
//! copy for as long as the file differs. So a command that is killed leaves the old version with
//! its grants, or the new one with its own.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use picket_config::{Lock, Pin, Policy};
use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::text::is_name;
use picket_engine::loading::{PackFile, sha256};
use picket_platform::whole_file::folder_of;

use super::files::{Staged, is_taken};
use super::{Address, written_grants};

/// A mask for the config's permissions. Whoever can read the config can read these files, and only
/// its owner can write them.
const SHARED: u32 = 0o644;
const PRIVATE: u32 = 0o600;

/// While this lives, no other command changes the packs of this config.
pub struct Installed {
    pub config: PathBuf,
    pub policy: Policy,
    _turn: File,
}

/// What a change did beyond the pack itself.
#[derive(Default)]
pub struct Leftovers {
    /// Where the operator's edit now is.
    pub edit: Option<PathBuf>,
    pub withdrew_written_grant: bool,
    /// An earlier change made a comment of this version's `[[grant]]`, and it still is one.
    pub grant_to_restore: bool,
}

impl Installed {
    pub fn open(config: &Path, on_waiting: impl FnOnce()) -> Result<Self> {
        Policy::load_trust(config)?;
        // The folder is what is locked, since the config and the lock file are both replaced by
        // renaming.
        let turn = File::open(folder_of(config))?;
        match turn.try_lock() {
            Err(TryLockError::WouldBlock) => {
                on_waiting();
                turn.lock()?;
            }
            locked => {
                locked.with_context(|| format!("cannot lock {}", folder_of(config).display()))?
            }
        }
        Ok(Self { config: config.to_owned(), policy: Policy::load_trust(config)?, _turn: turn })
    }

    pub fn named(&self, name: &str) -> Result<Pin, Diagnostic> {
        let pins = &self.policy.lock.pins;
        let found = pins.iter().find(|pin| pin.name == name || pin.file == name);
        found.cloned().ok_or_else(|| {
            let message = if is_name(name) {
                format!("no pack `{name}` is installed")
            } else {
                "that is not the name of a pack".to_owned()
            };
            let hint = if pins.is_empty() {
                "built-in and dropped packs are not installed ones; see `picket pack list`".into()
            } else {
                suggest(name, pins.iter().map(|pin| pin.name.as_str()))
            };
            Diagnostic::new(message, hint)
        })
    }

    pub fn path_of(&self, pin: &Pin) -> PathBuf {
        self.policy.folder.join(&pin.file)
    }

    /// If the full address was not kept, the one in the lock is used, unless a part of it is left
    /// out there.
    pub fn address_of(&self, pin: &Pin) -> Result<Address> {
        let Pin { name, source, .. } = pin;
        let kept = fs::read_to_string(address_file(&self.policy.lock, pin)).ok();
        let kept = kept.and_then(|text| Address::from_text(&text));
        if let Some(kept) = kept.filter(|address| address.source.to_string() == *source) {
            return Ok(kept);
        }
        ensure!(
            !source.contains("/…"),
            "the rest of {source} is lost, or not yours to read; \
             run `picket pack update {name} SOURCE`"
        );
        Address::parse(source, None)
    }

    /// What `new` keeps of the version that it replaces, for a rollback.
    pub fn as_previous(&self, old: &Pin, new: &Pin) -> Box<Pin> {
        let lost_grant = self.policy.written_grant(&self.path_of(old)).is_some();
        Pin { previous: None, lost_grant: lost_grant && old.file != new.file, ..old.clone() }.into()
    }

    /// The bytes that match the pin.
    pub fn bytes_of(&self, pin: &Pin) -> Result<Vec<u8>> {
        let places = [self.policy.lock.copy_of(pin), self.path_of(pin)];
        places.iter().find_map(|path| read_if_pinned(path, pin)).with_context(|| {
            let Pin { name, version, .. } = pin;
            format!(
                "the copy of {name} {version} is lost or damaged; get it with `picket pack update`"
            )
        })
    }

    /// Puts `new` in place of `old`, which may be the same version with other grants.
    pub fn put(
        &mut self,
        old: Option<&Pin>,
        new: &Pin,
        bytes: &[u8],
        address: Option<&Address>,
    ) -> Result<Leftovers> {
        let path = self.path_of(new);
        let lock = &self.policy.lock;
        let moved = old.filter(|old| old.file != new.file);
        let is_ours = old.is_some() && moved.is_none();
        let is_there = read_if_pinned(&path, new).is_some();
        ensure!(
            is_ours || is_there || !is_taken(&path),
            "{} is already there, and Picket did not install it; move it away first",
            path.display()
        );
        let config = moved.map(|old| self.config_without_grant(old)).transpose()?.flatten();
        let file = (!is_there).then(|| self.stage(&path, bytes, SHARED)).transpose()?;
        let next_lock = self.lock_with(old, Some(new))?;
        self.stage(&lock.copy_of(new), bytes, SHARED)?.commit()?;
        if let Some(address) = address {
            self.stage(&address_file(lock, new), address.text().as_bytes(), PRIVATE)?.commit()?;
        }

        let mut left =
            Leftovers { withdrew_written_grant: config.is_some(), ..Leftovers::default() };
        config.map(Staged::commit).transpose()?;
        next_lock.commit()?;
        if let Some(file) = file {
            if let Some(old) = old.filter(|_| is_ours) {
                left.edit = self.set_edit_aside(old)?;
            }
            file.commit()?;
        }
        if let Some(old) = moved {
            left.edit = self.delete_file(old)?;
        }
        self.tidy().map(|()| left)
    }

    /// Changes the grants alone, and leaves the pack's file as it is.
    pub fn regrant(&mut self, pin: &Pin) -> Result<()> {
        self.lock_with(Some(pin), Some(pin))?.commit()?;
        self.tidy()
    }

    /// The pin is removed last. Until then, no other file can run under the pack's name.
    pub fn remove(&mut self, pin: &Pin) -> Result<Leftovers> {
        let config = self.config_without_grant(pin)?;
        let lock = self.lock_with(Some(pin), None)?;
        let edit = self.delete_file(pin)?;
        let withdrew_written_grant = config.is_some();
        let left = Leftovers { edit, withdrew_written_grant, ..Leftovers::default() };
        config.map(Staged::commit).transpose()?;
        lock.commit()?;
        self.tidy().map(|()| left)
    }

    fn stage(&self, path: &Path, bytes: &[u8], mask: u32) -> Result<Staged> {
        Staged::new(path, bytes, &self.config.metadata()?, mask)
    }

    fn lock_with(&self, old: Option<&Pin>, new: Option<&Pin>) -> Result<Staged> {
        let mut lock = self.policy.lock.clone();
        lock.pins.retain(|pin| old.is_none_or(|old| old.name != pin.name));
        lock.pins.extend(new.cloned());
        let path = lock.path.canonicalize().unwrap_or_else(|_| lock.path.clone());
        self.stage(&path, lock.text().as_bytes(), SHARED)
    }

    fn config_without_grant(&self, pin: &Pin) -> Result<Option<Staged>> {
        written_grants::without(&self.config, &self.policy, &self.path_of(pin))
    }

    /// Bytes that Picket did not put there are the operator's, and are never overwritten.
    fn set_edit_aside(&self, pin: &Pin) -> Result<Option<PathBuf>> {
        let path = self.path_of(pin);
        if !is_taken(&path)
            || pin.versions().any(|version| read_if_pinned(&path, version).is_some())
        {
            return Ok(None);
        }
        let aside = (1..).map(|number| path.with_added_extension(format!("edit{number}")));
        let aside = aside.into_iter().find(|path| !is_taken(path)).expect("the numbers do not end");
        fs::rename(&path, &aside).with_context(|| format!("cannot move {}", path.display()))?;
        Ok(Some(aside))
    }

    fn delete_file(&self, pin: &Pin) -> Result<Option<PathBuf>> {
        let edit = self.set_edit_aside(pin)?;
        let path = self.path_of(pin);
        if is_taken(&path) {
            fs::remove_file(&path).with_context(|| format!("cannot delete {}", path.display()))?;
        }
        Ok(edit)
    }

    /// Adopts the new lock, and deletes the copies that it no longer refers to.
    fn tidy(&mut self) -> Result<()> {
        self.policy = Policy::load_trust(&self.config)?;
        let lock = &self.policy.lock;
        let versions = lock.pins.iter().flat_map(Pin::versions);
        let wanted: Vec<_> = versions
            .flat_map(|version| [lock.copy_of(version), address_file(lock, version)])
            .collect();
        for entry in fs::read_dir(lock.copies()).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let is_copy =
                name.to_string_lossy().split('-').next().is_some_and(|digest| digest.len() == 64);
            if is_copy && !wanted.contains(&entry.path()) {
                // If this fails, the next change tries again.
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }
}

fn address_file(lock: &Lock, pin: &Pin) -> PathBuf {
    lock.copy_of(pin).with_added_extension("address")
}

fn read_if_pinned(path: &Path, pin: &Pin) -> Option<Vec<u8>> {
    let file = path.is_file().then(|| PackFile::read(path).ok())??;
    (sha256(&file.bytes) == pin.sha256).then_some(file.bytes)
}
