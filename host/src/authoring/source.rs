//! What an author points at, and the running pack that comes of it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use picket_core::diagnostic::Diagnostic;
use picket_core::text::decode;
use picket_engine::loading;
use picket_engine::loading::{Loader, PackFile};
use picket_engine::packs::Pack;
use walkdir::WalkDir;

use super::cargo;

const CRATE_MANIFEST: &str = "Cargo.toml";

pub enum Source {
    /// A pattern pack or a component.
    File(PathBuf),
    /// The crate's folder.
    Crate(PathBuf),
}

/// A pack that has started, but has not been tested.
pub struct PackSource {
    pub pack: Arc<Pack>,
    /// Its text, if it is a pattern pack.
    pub text: Option<String>,
    pub component: Vec<u8>,
    pub path: PathBuf,
    /// A crate's source files, with their text.
    code: Vec<(PathBuf, String)>,
}

impl Source {
    /// Returns `None` for a folder that is not a crate.
    pub fn at(path: &Path) -> Option<Self> {
        if path.join(CRATE_MANIFEST).is_file() {
            return Some(Self::Crate(path.to_owned()));
        }
        if path.ends_with(CRATE_MANIFEST) && path.is_file() {
            let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty());
            return Some(Self::Crate(folder.unwrap_or(Path::new(".")).to_owned()));
        }
        // The name that was given to `pack new` will do here too.
        let named = path.with_added_extension("toml");
        let file = if !path.exists() && named.is_file() { &named } else { path };
        (!file.is_dir()).then(|| Self::File(file.to_owned()))
    }

    /// The one pack at `path`, or all that the daemon would load from that folder.
    pub fn all_at(path: &Path) -> Result<Vec<Self>, Diagnostic> {
        if let Some(source) = Self::at(path) {
            return Ok(vec![source]);
        }
        let files = loading::list(path).map_err(|error| Diagnostic::unreadable(path, &error))?;
        if files.is_empty() {
            let hint = "name a .toml or .wasm file or a crate, or start one with `picket pack new`";
            return Err(Diagnostic::new("there is no pack in this folder", hint).in_file(path));
        }
        Ok(files.into_iter().map(Self::File).collect())
    }

    /// Starts the pack from its component, so that what is tested is what `pack build` writes.
    pub fn start(&self, loader: &Loader) -> Result<PackSource, Diagnostic> {
        let (Self::File(path) | Self::Crate(path)) = self;
        let in_file = |diagnostic: Diagnostic| diagnostic.in_file(path);
        let (bytes, code) = match self {
            Self::Crate(folder) => (cargo::build(folder).map_err(in_file)?, code_in(folder)),
            Self::File(_) if PackFile::is_component(path) => (PackFile::read(path)?.bytes, vec![]),
            Self::File(_) => {
                let text = decode(&PackFile::read(path)?.bytes);
                (
                    loading::stamp(&text.map_err(|error| Diagnostic::unreadable(path, &error))?),
                    vec![],
                )
            }
        };
        let file = PackFile { path: "pack.wasm".into(), bytes };
        let pack = loader.start_untested(&file, None).map_err(in_file)?;
        let (_, text) = loading::unstamp(&file.bytes).map_err(in_file)?;
        Ok(PackSource { pack, text, component: file.bytes, path: path.clone(), code })
    }
}

impl PackSource {
    /// Adds the source file to a diagnostic. A component knows nothing of its crate's files, so for
    /// a crate the location is where `quoted` appears as a string literal.
    pub fn place(&self, diagnostic: Diagnostic, quoted: &str) -> Diagnostic {
        let quoted = format!("\"{quoted}\"");
        let found = self.code.iter().find_map(|(path, text)| {
            Some((path, text.lines().position(|line| line.contains(&quoted))?))
        });
        match found {
            Some((path, index)) => diagnostic.in_file(path).at(Some(index as u32 + 1)),
            None => diagnostic.in_file(&self.path),
        }
    }
}

fn code_in(folder: &Path) -> Vec<(PathBuf, String)> {
    let entries = WalkDir::new(folder.join("src")).sort_by_file_name().into_iter().flatten();
    let paths = entries.map(walkdir::DirEntry::into_path);
    let code = paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    code.filter_map(|path| fs::read_to_string(&path).ok().map(|text| (path, text))).collect()
}
