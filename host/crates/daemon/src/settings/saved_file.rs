//! A text file that a person also edits: it is written back as they save it, and never over a newer edit.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use picket_core::text::{decode, with_lf};
use picket_platform::whole_file::{Hidden, check_replaceable};

const ABSENT: &str = "absent";
const UTF_8_BOM: &[u8] = b"\xef\xbb\xbf";

static KEY: LazyLock<[u8; 32]> = LazyLock::new(|| {
    let mut key = [0; 32];
    getrandom::fill(&mut key).expect("the system has given random bytes for the tokens");
    key
});

/// It has no `Debug`, since it may hold secrets.
#[derive(Clone)]
pub struct SavedFile {
    pub path: PathBuf,
    /// With LF for every line's ending, and no BOM.
    pub text: String,
    pub revision: String,
    bytes: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error("{} has changed since it was read, so nothing was saved; open it again", .0.display())]
    Changed(PathBuf),
    #[error(
        "Picket cannot write {}: {}; let its user write to that file and its folder, or edit the \
         file yourself", .0.display(), .1
    )]
    Unwritable(PathBuf, io::Error),
}

/// Only this process can work it out, so it tells nothing of the bytes.
pub fn keyed_digest(bytes: &[u8]) -> String {
    blake3::keyed_hash(&KEY, bytes).to_string()
}

impl SavedFile {
    pub fn read(path: &Path, limit: u64) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let mut bytes = Vec::new();
        // UTF-16 takes two bytes for each character of ASCII.
        if file.take(2 * limit + 1).read_to_end(&mut bytes)? as u64 > 2 * limit {
            return Err(io::Error::other(format!("it is over {} MiB", limit >> 20)));
        }
        // With the content alone, saving a guess at a secret would show whether it was right.
        let stamp = format!("{} {} {} ", metadata.ino(), metadata.ctime(), metadata.ctime_nsec());
        let revision = keyed_digest(&[stamp.as_bytes(), &bytes].concat());
        Ok(Self { path: path.to_owned(), text: with_lf(&decode(&bytes)?), revision, bytes })
    }

    pub fn absent(path: &Path) -> Self {
        let revision = ABSENT.to_owned();
        Self { path: path.to_owned(), text: String::new(), revision, bytes: Vec::new() }
    }

    pub fn exists(&self) -> bool {
        self.revision != ABSENT
    }

    pub fn check_revision(&self, revision: &str) -> Result<(), SaveError> {
        if revision == self.revision { Ok(()) } else { Err(SaveError::Changed(self.path.clone())) }
    }

    pub fn check_writable(&self) -> Result<(), SaveError> {
        let checked = if self.exists() { check_replaceable(&self.path) } else { Ok(()) };
        checked.map_err(|error| SaveError::Unwritable(self.path.clone(), error))
    }

    /// Gives the new revision.
    pub fn replace(&self, text: &str) -> Result<String, SaveError> {
        let unwritable = |error: io::Error| match error.kind() {
            ErrorKind::AlreadyExists => SaveError::Changed(self.path.clone()),
            _ => SaveError::Unwritable(self.path.clone(), error),
        };
        let bytes = self.bytes_for(text);
        let read = |length: usize| Self::read(&self.path, length as u64).ok();
        if self.exists() {
            // The slow part comes first, so that the last look is just before the rename.
            let next = Hidden::in_place_of(&self.path, &bytes).map_err(unwritable)?;
            self.check_revision(
                &read(self.bytes.len()).map(|now| now.revision).unwrap_or_default(),
            )?;
            next.replace().map_err(unwritable)?;
        } else {
            Hidden::shared(&self.path, &bytes).and_then(Hidden::create).map_err(unwritable)?;
        }
        // An edit that came just afterwards must not pass for one that the caller has seen.
        let ours = read(bytes.len()).filter(|now| now.bytes == bytes);
        Ok(ours.map(|now| now.revision).unwrap_or_default())
    }

    /// With the file's own encoding, BOM and line endings.
    pub fn bytes_for(&self, text: &str) -> Vec<u8> {
        let text = with_endings_of(&decode(&self.bytes).unwrap_or_default(), text);
        let units = [0xfeff].into_iter().chain(text.encode_utf16());
        match self.bytes[..] {
            [0xff, 0xfe, ..] => units.flat_map(u16::to_le_bytes).collect(),
            [0xfe, 0xff, ..] => units.flat_map(u16::to_be_bytes).collect(),
            _ if self.bytes.starts_with(UTF_8_BOM) => [UTF_8_BOM, text.as_bytes()].concat(),
            _ => text.into_bytes(),
        }
    }
}

/// A line that was there keeps its ending, and a new one gets the commoner.
fn with_endings_of(old: &str, new: &str) -> String {
    let crlf = old.matches("\r\n").count();
    let usual = if 2 * crlf > old.matches('\n').count() { "\r\n" } else { "\n" };
    let mut known: HashMap<&str, VecDeque<&str>> = HashMap::new();
    for (line, whole) in old.lines().zip(old.split_inclusive('\n')) {
        if whole.ends_with('\n') {
            known.entry(line).or_default().push_back(&whole[line.len()..]);
        }
    }
    let mut text = String::new();
    for whole in new.split_inclusive('\n') {
        let Some(line) = whole.strip_suffix('\n') else { return text + whole };
        text.extend([line, known.get_mut(line).and_then(VecDeque::pop_front).unwrap_or(usual)]);
    }
    text
}
