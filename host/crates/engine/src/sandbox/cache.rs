//! Keeps compiled code between runs. It is native code, so only a private folder will do.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use picket_platform::private_files;
use wasmtime::Engine;

const MAX_BYTES: u64 = 512 << 20;

pub struct Cache {
    /// None if there is no private place for it.
    folder: Option<PathBuf>,
    /// Differs between versions of wasmtime, its settings and processors.
    compiler: u64,
}

impl Cache {
    pub fn open(engine: &Engine) -> Self {
        let mut compiler = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut compiler);
        let folder = private_files::cache_folder("compiled")
            .inspect_err(|error| tracing::warn!("compiled packs will not be cached: {error}"));
        Self { folder: folder.ok(), compiler: compiler.finish() }
    }

    pub fn get_or_insert(
        &self,
        wasm: &[u8],
        compile: impl Fn() -> Result<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let Some(folder) = &self.folder else { return compile() };
        let path = folder.join(format!("{}-{:016x}", blake3::hash(wasm), self.compiler));
        if let Some(code) = read(&path) {
            return Ok(code);
        }
        let code = compile()?;
        let saved = private_files::write(&path, &[&code, blake3::hash(&code).as_bytes()]);
        if let Err(error) = saved.and_then(|()| drop_least_used(folder)) {
            tracing::warn!("cannot cache a compiled pack in {}: {error}", folder.display());
        }
        Ok(code)
    }
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let mut code = fs::read(path).ok()?;
    let checksum = code.split_off(code.len().checked_sub(blake3::OUT_LEN)?);
    // The time only orders evictions, so a read-only cache still serves.
    let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
    (blake3::hash(&code) == checksum[..]).then_some(code)
}

fn drop_least_used(folder: &Path) -> io::Result<()> {
    // Another Picket may remove a file at any moment.
    let described = |entry: io::Result<fs::DirEntry>| {
        let (path, metadata) =
            entry.and_then(|entry| Ok((entry.path(), entry.metadata()?))).ok()?;
        Some((Reverse(metadata.modified().ok()?), metadata.len(), path))
    };
    let mut files: Vec<_> = fs::read_dir(folder)?.filter_map(described).collect();
    files.sort();
    let mut total = 0;
    for (_, bytes, path) in files {
        total += bytes;
        if total > MAX_BYTES {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
