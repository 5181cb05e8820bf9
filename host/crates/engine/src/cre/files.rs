//! Finds and reads files of rules.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use picket_core::text::decode;
use walkdir::{DirEntry, WalkDir};

use super::schema::{Document, Rule, Terms};

const MAX_FILES: usize = 10_000;
const MAX_BYTES: u64 = 4 << 20;

/// The file itself, or the YAML files under a folder, by name.
pub fn list(path: &Path) -> Result<Vec<PathBuf>> {
    let unreadable = || format!("cannot read {}", path.display());
    if !path.metadata().with_context(unreadable)?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let file = entry.with_context(unreadable)?.into_path();
        let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
        if (extension == "yaml" || extension == "yml") && file.is_file() {
            files.push(file);
        }
        ensure!(files.len() <= MAX_FILES, "{} holds over {MAX_FILES} YAML files", path.display());
    }
    Ok(files)
}

/// The rules of all of a file's documents, and the terms that they share.
pub fn read(file: &Path) -> Result<(Vec<Rule>, Terms)> {
    let mut bytes = Vec::new();
    File::open(file)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is over {} MiB", MAX_BYTES >> 20);
    // The parser's default budget bounds nesting, and what aliases can expand to.
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    let documents: Vec<Document> =
        serde_saphyr::from_str_multiple_with_options(&decode(&bytes)?, options)
            .context("it is not a file of CRE rules")?;
    let mut rules = Vec::new();
    let mut terms = Terms::new();
    for document in documents {
        rules.extend(document.rules.into_iter().flatten());
        for (name, term) in document.terms.into_iter().flatten() {
            ensure!(!terms.contains_key(&name), "it defines the term `{name}` twice");
            terms.insert(name, term);
        }
    }
    Ok((rules, terms))
}
