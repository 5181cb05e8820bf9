//! Which files of the packs folder may be read, and which may be written.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use picket_config::{Config, Grant, Policy};
use picket_core::diagnostic::Diagnostic;
use picket_core::redact::Level;
use picket_core::text::is_name;
use picket_engine::loading::{self, MAX_FILES, PackFile, signature_path};
use picket_engine::packs::{ActivePack, Origin, PackSet};

use crate::settings::{SavedFile, grants, may_propose, proposals_of};

const MAX_READ_BYTES: u64 = 4 << 20;
/// However it is escaped, a text of this size fits in a request.
const MAX_EDITED_BYTES: usize = 200 << 10;

pub struct Folder<'a> {
    config_path: &'a Path,
    config: &'a Config,
    /// The grants as they are written now, which the daemon may have yet to take up.
    written: Result<Policy, Diagnostic>,
    packs: &'a PackSet,
}

impl<'a> Folder<'a> {
    pub fn new(config_path: &'a Path, config: &'a Config, packs: &'a PackSet) -> Self {
        Self { config_path, config, written: Policy::load_trust(config_path), packs }
    }

    /// None unless the name is that of a pack straight inside the folder.
    pub fn path_of(&self, file: &str) -> Option<PathBuf> {
        let (stem, ending) = file.rsplit_once('.')?;
        let is_pack = ["toml", "wasm"].iter().any(|known| ending.eq_ignore_ascii_case(known));
        (is_pack && is_name(stem) && !stem.starts_with(['.', '-']))
            .then(|| self.config.packs_dir.join(file))
    }

    pub fn pack_at(&self, path: &Path) -> Option<&'a ActivePack> {
        self.packs.loaded().find(|active| active.pack.origin == Origin::File(path.to_owned()))
    }

    /// One that is not there yet is given as absent.
    pub fn open(&self, path: &Path) -> Result<SavedFile, String> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if self.path_of(&name).is_none() {
            return Err(
                "its name has other characters than letters, digits, `-`, `_` and `.`".into()
            );
        } else if PackFile::is_component(path) {
            return Err("it is a compiled pack, which has no text".into());
        } else if is_same_file(path, self.config_path) {
            return Err("it is Picket's config".into());
        }
        match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(SavedFile::absent(path)),
            Ok(metadata) if !metadata.is_file() => Err("it is a link, or not a plain file".into()),
            _ => SavedFile::read(path, MAX_READ_BYTES)
                .map_err(|error| format!("it cannot be read: {error}")),
        }
    }

    pub fn why_read_only(&self, file: &SavedFile) -> Option<String> {
        let path = &file.path;
        let written = match &self.written {
            Ok(written) => written,
            Err(error) => return Some(self.mask(&format!("the grants cannot be read: {error}"))),
        };
        if let Some(why) =
            [written, &self.config.policy].into_iter().find_map(|policy| held_back(path, policy))
        {
            return Some(why);
        }
        let running = self.pack_at(path).map(|active| proposals_of(&active.pack));
        if let Some(kind) = running.into_iter().flatten().find(|kind| !may_propose(kind)) {
            Some(format!("it proposes `{kind}`, so it can be edited only in its file"))
        } else if self.mask(&file.text) != file.text {
            Some(
                "it holds one of the config's secrets, so it can be edited only in its file".into(),
            )
        } else if file.text.len() > MAX_EDITED_BYTES {
            Some("it is over 200 KiB, so it can be edited only in its file".into())
        } else if !file.exists() && self.files().len() >= MAX_FILES {
            Some(format!("the folder has {MAX_FILES} packs already"))
        } else {
            file.check_writable().err().map(|error| error.to_string())
        }
    }

    pub fn files(&self) -> Vec<PathBuf> {
        loading::list(&self.config.packs_dir).unwrap_or_default()
    }

    pub fn mask(&self, text: &str) -> String {
        self.config.redactor.redact(text, Level::Configured)
    }
}

fn held_back(path: &Path, policy: &Policy) -> Option<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let grants = policy.grants.iter().filter(|grant| reaches(grant, path));
    let rights = grants.flat_map(|grant| {
        let replaces = grant.replaces.iter().map(|builtin| format!("the place of {builtin}"));
        grants::rights_in(grant).into_iter().chain(replaces)
    });
    let rights = Vec::from_iter(rights).join(", ");
    if policy.pin(path).is_some() {
        Some("it is installed, so `picket pack update` changes it".to_owned())
    } else if signature_path(path).exists() || policy.signatures.are_required_of(&name) {
        Some("it needs a signature, which only `picket pack sign` can give".to_owned())
    } else if !rights.is_empty() {
        Some(format!(
            "an edit would inherit its grant ({rights}); take that away, or edit the file itself"
        ))
    } else {
        None
    }
}

/// A grant for a link is also one for the file that the link leads to, or will lead to.
fn reaches(grant: &Grant, path: &Path) -> bool {
    let links = std::iter::successors(Some(grant.path.clone()), |link| {
        Some(link.with_file_name("").join(fs::read_link(link).ok()?))
    });
    let name = path.file_name().unwrap_or_default();
    let has_its_name =
        |link: PathBuf| link.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
    // The system follows no more than this many links.
    grant.is_for(path) || is_same_file(&grant.path, path) || links.take(40).any(has_its_name)
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(one).is_some_and(|own| identity(other) == Some(own))
}
