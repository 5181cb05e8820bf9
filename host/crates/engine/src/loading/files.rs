//! Finds and reads pack files.

use std::fs::{self, File};
use std::io::ErrorKind::NotFound;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use picket_core::diagnostic::Diagnostic;

pub const MAX_FILES: usize = 256;
pub(super) const MAX_TOML_BYTES: u64 = 4 << 20;
pub const MAX_WASM_BYTES: u64 = 64 << 20;

/// A pack's bytes, read once, so that what is checked is what runs.
pub struct PackFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// The `.toml` and `.wasm` files in a folder, by name. Hidden files are editors' scratch.
pub fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !hidden
            && (has_extension(&path, "toml") || has_extension(&path, "wasm"))
            // A file that cannot be inspected is still listed, so that reading it reports what is
            // wrong.
            && fs::metadata(&path).map_or_else(|error| error.kind() != NotFound, |metadata| metadata.is_file())
        {
            paths.push(path);
        }
        if paths.len() > MAX_FILES {
            return Err(io::Error::other(format!("it holds over {MAX_FILES} packs")));
        }
    }
    paths.sort();
    Ok(paths)
}

impl PackFile {
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let mut bytes = Vec::new();
        let read =
            File::open(path).and_then(|file| file.take(limit(path) + 1).read_to_end(&mut bytes));
        read.map_err(|error| Diagnostic::unreadable(path, &error))?;
        Self::new(path, bytes)
    }

    pub fn new(path: &Path, bytes: Vec<u8>) -> Result<Self, Diagnostic> {
        let limit = limit(path);
        if bytes.len() as u64 > limit {
            let message = format!("it is over {} MiB", limit >> 20);
            return Err(Diagnostic::new(message, "split it into several packs").in_file(path));
        }
        Ok(Self { path: path.to_owned(), bytes })
    }

    pub fn is_component(path: &Path) -> bool {
        has_extension(path, "wasm")
    }
}

fn limit(path: &Path) -> u64 {
    if PackFile::is_component(path) { MAX_WASM_BYTES } else { MAX_TOML_BYTES }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
