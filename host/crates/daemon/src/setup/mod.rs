//! From a person's answers to a first config. `picket init` and the setup screen are its fronts.
//!
//! Both put the same `questions`. The `draft` is the config's text, which the daemon's own loader
//! judges, and a `trial` runs the checks of `doctor` on one section of it. `settings` puts the same
//! questions and runs the same trials for a config that exists.

mod answers;
mod draft;
mod form;
mod questions;
mod root;
mod trial;

use std::fs::DirBuilder;
use std::io::{self, ErrorKind, Write};
use std::net::SocketAddr;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use picket_config::Config;
use picket_connectors::CONNECTORS;
use picket_platform::whole_file::{Hidden, PRIVATE, folder_of};

pub use self::answers::Answers;
use self::draft::Draft;
pub use self::form::{Condition, Kind, NO, Question, Section, YES, ask};
pub use self::questions::SECTIONS;
pub use self::trial::{LIST_HOST_KEYS, NewHostKey, Tester, Trial, is_same_fingerprint, trust};

pub struct Setup {
    pub path: PathBuf,
    listen: Option<SocketAddr>,
    tester: Tester,
}

/// Why the answers cannot be used. It never quotes one, since that may be a secret.
#[derive(Debug, thiserror::Error)]
#[error("{message} (hint: {hint})")]
pub struct Objection {
    /// The key of the question at fault.
    pub question: Option<&'static str>,
    pub message: String,
    pub hint: String,
}

impl Setup {
    pub fn new(path: &Path, listen: Option<SocketAddr>) -> Self {
        Self { path: path.to_owned(), listen, tester: Tester::default() }
    }

    /// Writes the config, whether or not its connections work, but only if it loads.
    pub fn save(&self, answers: &Answers) -> Result<Config, Objection> {
        let (draft, config) = self.load(answers)?;
        create(&self.path, &draft.text).map_err(|error| {
            let path = self.path.display();
            match is_vacant(&self.path) {
                Ok(false) => Objection::new(
                    format!("there is already a file at {path}, and setup never replaces one"),
                    "move it away, and save again",
                ),
                _ => Objection::new(
                    format!("cannot write {path}: {error}"),
                    "let this user write to its folder, and save again",
                ),
            }
        })?;
        Ok(config)
    }

    fn load(&self, answers: &Answers) -> Result<(Draft, Config), Objection> {
        answers.check()?;
        let draft = Draft::new(answers, self.listen);
        match Config::from_text(&self.path, &draft.text, CONNECTORS) {
            Ok(config) => Ok((draft, config)),
            Err(diagnostic) => Err(Objection {
                question: diagnostic.line.and_then(|line| draft.question_at(line)),
                message: diagnostic.message,
                hint: diagnostic.hint.unwrap_or_default(),
            }),
        }
    }
}

impl Objection {
    fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { question: None, message: message.into(), hint: hint.into() }
    }
}

/// Whether nothing is there, not even a broken link.
pub fn is_vacant(path: &Path) -> io::Result<bool> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(true),
        found => found.map(|_| false),
    }
}

/// The file appears whole, with mode 0600, or not at all.
fn create(path: &Path, text: &str) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder_of(path))?;
    Hidden::new(path, PRIVATE, |file| file.write_all(text.as_bytes()))?.create()
}

#[cfg(test)]
mod tests;
