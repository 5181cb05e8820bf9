//! Says why an export is missing.

use super::memory::Known;
use super::problems::how_to_install;
use super::records::{self, Contents, FactKind, Resource, Start, is_shipped};
use super::shelf::Shelf;

#[derive(Clone, Copy)]
pub enum Lack {
    NotInstalled,
    NotStarted,
    Stopped,
    StartsLater,
    NotInVersion,
}

pub struct Explanation {
    pub provider: String,
    pub export: String,
    /// It goes after "which".
    pub brief: &'static str,
    pub cause: String,
    pub advice: String,
}

impl Lack {
    /// For an error in the log. `was_running` is what the log had shown of the provider by then.
    pub fn in_log(
        known: Known,
        caller: &str,
        provider: &str,
        was_running: Option<bool>,
        was_starting: bool,
    ) -> Option<Self> {
        match was_running {
            Some(true) => return Some(Self::NotInVersion),
            Some(false) => return Some(Self::Stopped),
            None => {}
        }
        let Some(found) = records::resolve(known.shelf, provider) else {
            return (known.has_all_resources && !is_shipped(provider))
                .then_some(Self::NotInstalled);
        };
        let position = match found.start {
            Start::At(position) => position,
            Start::Never | Start::Stopped(_) if known.has_order => return Some(Self::NotStarted),
            _ => return None,
        };
        let caller_start = Resource::find(known.shelf, caller).map(|caller| caller.start);
        let is_later = matches!(caller_start, Some(Start::At(own)) if own < position);
        if is_later && (was_starting || calls_at_load(caller, provider)) {
            Some(Self::StartsLater)
        } else {
            // In a boot it should have been seen to start, so it has failed.
            (!was_starting).then_some(Self::NotInVersion)
        }
    }

    pub fn explain(self, shelf: Shelf, caller: &str, provider: &str, export: &str) -> Explanation {
        let (brief, cause, advice) = match self {
            Self::NotInstalled => (
                "is not installed",
                format!("{provider} is not installed."),
                how_to_install(shelf, provider),
            ),
            Self::NotStarted => (
                "is not started",
                format!("{provider} is installed, but is not started."),
                format!("Put `ensure {provider}` in server.cfg, before {caller} starts."),
            ),
            Self::Stopped => (
                "was stopped",
                format!("{provider} was stopped, and had not started again."),
                format!("Run `ensure {provider}`, unless it was only being restarted."),
            ),
            Self::StartsLater => (
                "starts later",
                format!("{provider} starts later than {caller}, so its exports are not there yet."),
                format!(
                    "Start {provider} before {caller} in server.cfg, or add \
                     `dependency '{provider}'` to the manifest of {caller}."
                ),
            ),
            Self::NotInVersion => (
                "lacks that export",
                format!(
                    "{provider} is started, but {export} is not in that version, is only for \
                     clients, or is in a script that failed to load."
                ),
                format!("Install versions of {provider} and {caller} that go together."),
            ),
        };
        Explanation {
            provider: provider.to_owned(),
            export: export.to_owned(),
            brief,
            cause,
            advice,
        }
    }
}

fn calls_at_load(caller: &str, wanted: &str) -> bool {
    let facts = Contents::of(caller).map(|contents| contents.facts).unwrap_or_default();
    facts
        .iter()
        .any(|fact| matches!(&fact.kind, FactKind::Calls { provider, .. } if provider == wanted))
}
