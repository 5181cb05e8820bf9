//! What an agent may do without asking.

use std::path::{Path, PathBuf};

use picket_core::diagnostic::Diagnostic;
use schemars::JsonSchema;
use serde::Deserialize;

use super::document::Document;
use super::spanned::Spanned;

const ANY: &str = "*";

#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    /// SAFE kinds.
    pub actions: Vec<String>,
    allowed: Vec<Allowed>,
    /// Put before each command that it starts, to run that as another user.
    pub run_with: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
struct Allowed {
    argv: Vec<String>,
    cwd: PathBuf,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct WrittenAgent {
    /// The SAFE kinds of action that it may run unasked.
    actions: Vec<String>,
    /// A command that it may start unasked.
    allow: Vec<WrittenAllowed>,
    /// Words put before each command that it starts, to run that as another user.
    run_with: Option<Spanned<Vec<String>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenAllowed {
    /// The program and its arguments. `*` stands for one plain word.
    argv: Spanned<Vec<String>>,
    /// The folder that it may run in. A last `*` stands for any folder directly inside.
    cwd: PathBuf,
}

impl Agent {
    /// `cwd` has had its links resolved.
    pub fn may_start(&self, argv: &[String], cwd: &Path) -> bool {
        self.allowed.iter().any(|entry| entry.covers_words(argv) && entry.covers_folder(cwd))
    }

    pub(super) fn narrow_to(&mut self, other: &Self) {
        self.actions.retain(|kind| other.actions.contains(kind));
        // A command that is now to run as another user must not go on running as this one.
        self.allowed
            .retain(|allowed| other.allowed.contains(allowed) && self.run_with == other.run_with);
    }

    pub fn may_start_anything(&self) -> bool {
        !self.allowed.is_empty()
    }
}

impl Allowed {
    fn covers_words(&self, argv: &[String]) -> bool {
        // A plain word is not an option, an assignment, an address or a way out of the folder.
        let is_plain = |word: &str| {
            word.starts_with(|first: char| first.is_ascii_alphanumeric())
                && word.chars().all(|character| {
                    character.is_ascii_alphanumeric() || "_-.:/".contains(character)
                })
                && !word.contains("..")
                && !word.contains(":/")
        };
        let covers = |(allowed, word): (&String, &String)| {
            if allowed == ANY { is_plain(word) } else { allowed == word }
        };
        self.argv.len() == argv.len() && self.argv.iter().zip(argv).all(covers)
    }

    fn covers_folder(&self, cwd: &Path) -> bool {
        let (allowed, given) = if self.cwd.ends_with(ANY) {
            (self.cwd.parent(), cwd.parent())
        } else {
            (Some(self.cwd.as_path()), Some(cwd))
        };
        allowed
            .and_then(|folder| folder.canonicalize().ok())
            .is_some_and(|folder| Some(folder.as_path()) == given)
    }
}

impl WrittenAgent {
    pub fn check(self, document: &Document) -> Result<Agent, Diagnostic> {
        if let Some(argv) = &self.run_with {
            document.check_argv(argv)?;
        }
        let allowed = self.allow.into_iter().map(|WrittenAllowed { argv, cwd }| {
            document.check_argv(&argv)?;
            if argv.get_ref()[0] == ANY {
                return Err(document.error_at(
                    &argv,
                    "this would allow any program",
                    "name the program",
                ));
            }
            Ok(Allowed { argv: argv.into_inner(), cwd: document.resolve(&cwd) })
        });
        Ok(Agent {
            allowed: allowed.collect::<Result<_, _>>()?,
            actions: self.actions,
            run_with: self.run_with.map(Spanned::into_inner).unwrap_or_default(),
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::Config;

    #[test]
    fn the_allow_list_matches_each_word_and_the_real_folder() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("apps/a/deeper")).unwrap();
        std::os::unix::fs::symlink(root.join("apps"), root.join("link")).unwrap();
        let text = format!(
            "state_dir = '/s'\n[[agent.allow]]\nargv = ['npm', 'run', '*']\ncwd = {:?}",
            root.join("link/*")
        );
        let agent = Config::parse(&text).unwrap().agent;
        let may =
            |line: &str, cwd: &str| agent.may_start(&shlex::split(line).unwrap(), &root.join(cwd));
        assert!(may("npm run dev:web", "apps/a"));
        assert!(!may("npm run dev", "apps") && !may("npm run dev", "apps/a/deeper"));
        for line in [
            "npm run",
            "npm run a b",
            "npm run --eval=x",
            "npm run 'a b'",
            "npm run ../x",
            "npm run /x",
            "npm run CC=x",
            "npm run @x",
            "npm run http://x",
            "./npm run a",
        ] {
            assert!(!may(line, "apps/a"), "{line}");
        }
    }
}
