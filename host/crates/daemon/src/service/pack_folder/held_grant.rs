//! Keeps a grant from going to a pack that it was not meant for.
//!
//! A grant names a path. While the file there does not load, an earlier one runs in its place, and
//! that may be a stranger's. So the earlier one keeps only the rights that it already held.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use picket_config::Grant;
use picket_platform::private_files;
use serde::{Deserialize, Serialize};

/// A grant is often written just before the file that it is for is copied in.
const HELD_AFTER: Duration = Duration::from_secs(60);

/// For one running version. It is saved beside that version's last good copy.
#[derive(Serialize, Deserialize)]
pub struct HeldGrant {
    sha256: String,
    grant: Option<Grant>,
    /// When the config began to give it more.
    #[serde(skip)]
    widened: Option<Instant>,
}

impl HeldGrant {
    /// For a version that was loaded from the file as it is now.
    pub fn new(sha256: &str, grant: Option<&Grant>, copy: &Path) -> Self {
        let held = Self { sha256: sha256.to_owned(), grant: grant.cloned(), widened: None };
        held.save(copy);
        held
    }

    /// For a version that was loaded from its copy.
    pub fn restored(sha256: &str, copy: &Path) -> Self {
        let saved = fs::read(path_beside(copy)).ok();
        let saved = saved.and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let grant = saved.filter(|held| held.sha256 == sha256).and_then(|held| held.grant);
        Self { sha256: sha256.to_owned(), grant, widened: None }
    }

    /// The rights of this version, given the config's grant for its path.
    pub fn update(
        &mut self,
        granted: Option<&Grant>,
        is_the_file: bool,
        copy: &Path,
    ) -> Option<Grant> {
        let shared = granted.zip(self.grant.as_ref()).map(|(new, held)| new.shared_with(held));
        let is_wider = is_the_file && shared.as_ref() != granted;
        self.widened = is_wider.then(|| self.widened.unwrap_or_else(Instant::now));
        let has_lasted = self.widened.is_some_and(|since| since.elapsed() >= HELD_AFTER);
        let held = if has_lasted { granted.cloned() } else { shared };
        if held != self.grant {
            self.grant = held;
            self.save(copy);
        }
        if is_the_file { granted.cloned() } else { self.grant.clone() }
    }

    fn save(&self, copy: &Path) {
        let path = path_beside(copy);
        let json = serde_json::to_vec(self).unwrap_or_default();
        // With no record, the copy has no rights, which is safe.
        if self.grant.is_none() || private_files::write(&path, &[&json]).is_err() {
            let _ = fs::remove_file(path);
        }
    }
}

pub fn path_beside(copy: &Path) -> PathBuf {
    copy.with_added_extension("grant")
}
