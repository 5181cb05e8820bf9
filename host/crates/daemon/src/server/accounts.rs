//! The users, kept in one private file of the state folder.
//!
//! A user's credentials are part of their account, so one write removes them all. The file is apart
//! from the database, so that restoring a backup of that brings back nobody who was removed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::{fs, io};

use picket_core::diagnostic::Diagnostic;
use picket_core::rights::{Rights, UserRole};
use picket_platform::private_files;
use serde::{Deserialize, Serialize};

use super::passes::Passes;
use super::passwords::PasswordHash;

/// Its keys are stored, so they never change.
#[derive(Clone, Serialize, Deserialize)]
pub struct Account {
    pub role: UserRole,
    /// None for all. The key must be there, so that losing it gives nobody more.
    #[serde(deserialize_with = "Option::deserialize")]
    pub targets: Option<BTreeSet<String>>,
    pub password: Option<PasswordHash>,
    pub token: Passes,
    pub invitation: Passes,
    pub sessions: Passes,
}

pub struct Accounts {
    file: PathBuf,
    pub by_name: BTreeMap<String, Account>,
    /// Why the file could not be read. It is then never overwritten.
    damage: Option<Diagnostic>,
    /// Why the latest change is only in memory.
    unsaved: Option<Diagnostic>,
}

impl Account {
    pub fn new(role: UserRole, targets: Option<BTreeSet<String>>) -> Self {
        let none = Passes::default;
        Self { role, targets, password: None, token: none(), invitation: none(), sessions: none() }
    }

    pub fn rights(&self) -> Rights {
        Rights { role: self.role, targets: self.targets.clone().into() }
    }
}

impl Accounts {
    /// A damaged file admits no user, and leaves the rest of Picket running.
    pub fn load(file: PathBuf) -> Self {
        let read = match fs::read(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(BTreeMap::new()),
            Err(error) => Err(error.to_string()),
            // The parser's own words could quote a hash.
            Ok(bytes) => serde_json::from_slice(&bytes)
                .map_err(|error| format!("it is damaged at line {}", error.line())),
        };
        let damage = read.as_ref().err().map(|why| {
            let hint =
                "restore the file, or delete it and add the users again; then restart Picket";
            Diagnostic::new(format!("no user can sign in, as {why}"), hint).in_file(&file)
        });
        Self { file, by_name: read.unwrap_or_default(), damage, unsaved: None }
    }

    pub fn damage(&self) -> Option<&Diagnostic> {
        self.damage.as_ref()
    }

    /// Whatever was changed holds even if this fails, since taking a right away must always work.
    pub fn save(&mut self) -> Result<(), Diagnostic> {
        if let Some(damage) = &self.damage {
            return Err(damage.clone());
        }
        let json = serde_json::to_vec_pretty(&self.by_name).expect("plain data");
        self.unsaved = private_files::write(&self.file, &[&json]).err().map(|error| {
            let message =
                format!("a change to the users holds, but a restart would undo it: {error}");
            let hint = "free some space on that disk; Picket keeps trying to save it";
            Diagnostic::new(message, hint).in_file(&self.file)
        });
        self.unsaved.clone().map_or(Ok(()), Err)
    }

    /// Tries again to save what could not be, and gives what is still wrong.
    pub fn catch_up(&mut self) -> Option<Diagnostic> {
        if self.unsaved.is_some() { self.save().err() } else { self.damage.clone() }
    }
}
