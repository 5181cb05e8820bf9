//! What has been used of a server's limits. The server's count outlasts a restart of Picket and
//! takes in every run of `doctor`, so ours is a file in the state folder that they all share.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use picket_platform::private_files;
use picket_platform::whole_file::PRIVATE;
use serde::Serialize;
use serde::de::DeserializeOwned;

const FOLDER: &str = "rations";

/// Counts that could not be written, as on a full disk. They still hold within this process.
static UNSAVED: Mutex<BTreeMap<PathBuf, String>> = Mutex::new(BTreeMap::new());

pub struct Ration<T> {
    state_dir: PathBuf,
    path: PathBuf,
    kept: PhantomData<T>,
}

impl<T: Default + Serialize + DeserializeOwned> Ration<T> {
    pub fn new(state_dir: &Path, connector: &str, server: &str) -> Self {
        let name = format!("{connector}-{}.json", &blake3::hash(server.as_bytes()).to_hex()[..16]);
        Self {
            state_dir: state_dir.to_owned(),
            path: state_dir.join(FOLDER).join(name),
            kept: PhantomData,
        }
    }

    /// No other thread or process comes between the read and the write.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let mut unsaved = UNSAVED.lock().unwrap_or_else(PoisonError::into_inner);
        let file = self.open_locked();
        let saved = file.as_ref().ok().and_then(|file| io::read_to_string(file).ok());
        let before = unsaved.remove(&self.path);
        let text = before.as_deref().or(saved.as_deref()).unwrap_or_default();
        let mut value = serde_json::from_str(text).unwrap_or_default();
        let result = change(&mut value);
        let after = serde_json::to_string(&value).expect("plain data");
        if saved.as_ref() != Some(&after) {
            let written = file.and_then(|file| {
                file.write_all_at(after.as_bytes(), 0)?;
                file.set_len(after.len() as u64)
            });
            if let Err(error) = written {
                if before.is_none() {
                    tracing::warn!("cannot write {}: {error}", self.path.display());
                }
                unsaved.insert(self.path.clone(), after);
            }
        }
        result
    }

    fn open_locked(&self) -> io::Result<File> {
        private_files::ensure_folder(&self.state_dir)?;
        private_files::ensure_folder(&self.state_dir.join(FOLDER))?;
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).mode(PRIVATE).open(&self.path)?;
        file.lock()?;
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(state_dir: &Path, server: &str) -> u32 {
        Ration::new(state_dir, "test", server).update(|count: &mut u32| {
            *count += 1;
            *count
        })
    }

    #[test]
    fn each_server_has_its_own_count_and_a_damaged_file_starts_anew() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(["a", "a", "b"].map(|server| count(folder.path(), server)), [1, 2, 1]);
        std::fs::write(Ration::<u32>::new(folder.path(), "test", "a").path, "{\"cut").unwrap();
        assert_eq!(["a", "a"].map(|server| count(folder.path(), server)), [1, 2]);
    }

    #[test]
    fn a_count_that_cannot_be_written_still_holds() {
        let not_a_folder = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(["a", "a"].map(|server| count(not_a_folder.path(), server)), [1, 2]);
    }
}
