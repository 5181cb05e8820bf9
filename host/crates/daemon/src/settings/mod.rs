//! Changes a config that exists, from answers to forms. See `docs/settings.md`.
//!
//! A form is read from the file, and only the answers that differ are written back, so all else in
//! the file stays as its author left it. The edited text is then judged three times: by the daemon's
//! own loader, by the list of keys that are `allowed` to differ, and by a `trial` of what has changed.
//!
//! Whoever asks may be a stolen browser session. So no answer can add a command, aim one elsewhere,
//! send a kept secret to a new place, or open Picket's own files.

mod allowed;
mod channel_form;
mod draft;
mod dry_run_form;
mod editor;
mod form;
pub mod grants;
mod lists;
mod model_form;
mod pack_form;
mod paths;
mod reach;
mod saved_file;
mod secrets;
mod target_form;
#[cfg(test)]
mod tests;
mod trial;

use std::fmt;
use std::path::Path;

use picket_api::wire::SetupObjection as Objection;
use picket_config::Config;
use picket_connectors::CONNECTORS;
use picket_core::diagnostic::Diagnostic;
use picket_core::redact::{Level, Redactor};
use picket_core::text::clipped;
use picket_engine::packs::PackSet;
use toml_edit::{DocumentMut, Item, Value};

pub use self::draft::Draft;
use self::editor::Place;
pub use self::form::{Field, Form};
pub use self::reach::{may_propose, proposals_of};
pub use self::saved_file::{SaveError, SavedFile, keyed_digest};

const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// What a form is about. One with no name is new.
#[derive(Clone, PartialEq)]
pub enum Subject {
    Target(Option<String>),
    Channel(Option<String>),
    Model,
    DryRun,
    Pack { name: String, target: Option<String> },
}

/// The config's file as it is now, which has no error.
pub struct Source {
    pub file: SavedFile,
    pub config: Config,
    document: DocumentMut,
    /// It also knows the secrets that the config had earlier.
    redactor: Redactor,
}

impl Subject {
    pub fn parse(id: &str) -> Option<Self> {
        let owned = |name: &str| Some(name.to_owned());
        Some(match id.split(':').collect::<Vec<_>>()[..] {
            ["target"] => Self::Target(None),
            ["target", name] => Self::Target(owned(name)),
            ["channel"] => Self::Channel(None),
            ["channel", name] => Self::Channel(owned(name)),
            ["model"] => Self::Model,
            ["dry-run"] => Self::DryRun,
            ["pack", name] => Self::Pack { name: name.to_owned(), target: None },
            ["pack", name, target] => Self::Pack { name: name.to_owned(), target: owned(target) },
            _ => return None,
        })
    }

    fn in_words(&self) -> String {
        match self {
            Self::Target(Some(name)) => format!("the target {name}"),
            Self::Target(None) => "a target".to_owned(),
            Self::Channel(Some(name)) => format!("the channel {name}"),
            Self::Channel(None) => "a channel".to_owned(),
            Self::Model => "the model".to_owned(),
            Self::DryRun => "the dry run".to_owned(),
            Self::Pack { name, target: None } => format!("the pack {name}"),
            Self::Pack { name, target: Some(target) } => format!("the pack {name} on {target}"),
        }
    }
}

/// Its id in the routes.
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (kind, last) = match self {
            Self::Target(name) => ("target".to_owned(), name),
            Self::Channel(name) => ("channel".to_owned(), name),
            Self::Model => ("model".to_owned(), &None),
            Self::DryRun => ("dry-run".to_owned(), &None),
            Self::Pack { name, target } => (format!("pack:{name}"), target),
        };
        f.write_str(&kind)?;
        last.iter().try_for_each(|name| write!(f, ":{name}"))
    }
}

impl Source {
    /// It fails unless the daemon, whose config is `in_force`, would take the file up as it is.
    pub fn read(path: &Path, in_force: &Config) -> Result<Self, Diagnostic> {
        let redactor = in_force.reload(path, CONNECTORS)?.redactor;
        let file = SavedFile::read(path, MAX_CONFIG_BYTES)
            .map_err(|error| Diagnostic::unreadable(path, &error))?;
        let config = Config::from_text(path, &file.text, CONNECTORS)?;
        // This parser's errors quote the line, which may hold a secret.
        let document = file.text.parse().map_err(|_| {
            Diagnostic::new("it cannot be edited in place", "please report this").in_file(path)
        })?;
        Ok(Self { file, config, document, redactor })
    }

    pub fn form(&self, subject: &Subject, packs: &PackSet) -> Result<Form, Diagnostic> {
        match subject {
            Subject::Target(name) => target_form::read(self, name.as_deref(), packs),
            Subject::Channel(name) => channel_form::read(self, name.as_deref()),
            Subject::Model => Ok(model_form::read(self)),
            Subject::DryRun => Ok(dry_run_form::read(self)),
            Subject::Pack { name, target } => pack_form::read(self, name, target.as_deref(), packs),
        }
    }

    fn get(&self, place: &Place) -> Option<&Item> {
        place.find(self.document.as_item())
    }

    fn place_of_target(&self, name: &str) -> Result<Place, Diagnostic> {
        self.config.target(name)?;
        let earlier = self.config.targets.iter().take_while(|target| target.name != name);
        Ok(Place::of("target").nth(earlier.count()))
    }

    /// As it is written, so a variable shows as its name. A list has a line for each value.
    fn shown(&self, value: &Value) -> String {
        let text = match value {
            Value::String(text) => text.value().replace("$${", "${"),
            Value::Array(all) => Vec::from_iter(all.iter().map(|one| self.shown(one))).join("\n"),
            other => other.clone().decorated("", "").to_string(),
        };
        self.mask(&text)
    }

    fn shown_at(&self, place: &Place) -> Option<String> {
        Some(self.shown(self.get(place)?.as_value()?))
    }

    fn mask(&self, text: &str) -> String {
        self.redactor.redact(text, Level::Configured)
    }
}

fn objection(key: Option<&str>, message: impl Into<String>, hint: impl Into<String>) -> Objection {
    Objection { question: key.map(str::to_owned), message: message.into(), hint: hint.into() }
}

fn no_such(noun: &str, name: &str) -> Diagnostic {
    Diagnostic::of(format!("there is no {noun} `{}`", clipped(name, 64)))
}
