//! Checks a pack's probes, reads the placeholders in them, and names the right to ask each.

use std::collections::HashSet;
use std::sync::LazyLock;

use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::probe::{Probe, Source};
use picket_core::text::length_of_time;
use picket_core::time::Millis;
use regex::{Captures, Regex};

use super::manifest;
use crate::contract::types::Manifest;
use crate::loading::sha256;

const LEAST_INTERVAL: Millis = 1000;
/// With fewer, an author could find a harmless probe and a harmful one that share a digest.
const DIGEST_DIGITS: usize = 32;

/// Any other braces are plain text, as JSON and awk need.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"\{(?:settings\.(?<setting>[A-Za-z0-9_.-]+)|secret\.(?<secret>[A-Za-z0-9_.-]+)|game)\}",
    )
    .expect("a valid regex")
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placeholder<'a> {
    Setting(&'a str),
    Secret(&'a str),
    Game,
}

impl<'a> Placeholder<'a> {
    pub fn all_in(source: &'a Source) -> Vec<Self> {
        let texts = source.texts().into_iter();
        texts
            .flat_map(|text| PLACEHOLDER.captures_iter(text))
            .map(|found| Self::of(&found))
            .collect()
    }

    fn of(found: &Captures<'a>) -> Self {
        match (found.name("setting"), found.name("secret")) {
            (Some(name), _) => Self::Setting(name.as_str()),
            (_, Some(name)) => Self::Secret(name.as_str()),
            _ => Self::Game,
        }
    }
}

/// The source with each placeholder replaced, once. Those that `value` has nothing for stay.
pub fn fill(source: &Source, value: impl Fn(Placeholder) -> Option<String>) -> Source {
    let fill = |text: &String| {
        let replace =
            |found: &Captures| value(Placeholder::of(found)).unwrap_or_else(|| found[0].to_owned());
        PLACEHOLDER.replace_all(text, replace).into_owned()
    };
    match source {
        Source::Files => Source::Files,
        Source::Http { url } => Source::Http { url: fill(url) },
        Source::Tcp { address, send } => Source::Tcp { address: fill(address), send: fill(send) },
        Source::Certificate { address } => Source::Certificate { address: fill(address) },
        Source::Query { sql } => Source::Query { sql: fill(sql) },
        Source::Command { argv } => Source::Command { argv: argv.iter().map(fill).collect() },
    }
}

/// What a grant names: the probe, and a digest of all that the pack's author decides about it. The
/// pack's name counts, since settings and secrets go by it.
pub fn right(probe: &Probe, manifest: &Manifest) -> String {
    let default = |placeholder| {
        let mut settings = manifest.settings.iter();
        let found = settings.find(|setting| Placeholder::Setting(&setting.name) == placeholder)?;
        Some(&found.default)
    };
    let defaults: Vec<_> = Placeholder::all_in(&probe.source).into_iter().map(default).collect();
    // Users' grants hold this digest, so its input must never change.
    let parts = (&manifest.name, probe.source.kind(), probe.source.texts(), probe.every, defaults);
    let json = serde_json::to_vec(&parts).expect("these are plain data");
    format!("{}@{}", probe.name, &sha256(&json)[..DIGEST_DIGITS])
}

pub(super) fn check(probes: &[Probe], manifest: &Manifest) -> Result<(), Diagnostic> {
    let mut names = HashSet::new();
    for Probe { name, source, every, .. } in probes {
        manifest::name(name)?;
        let problem = |message: &str, hint: String| {
            Err(Diagnostic::new(format!("the probe `{name}` {message}"), hint))
        };
        if !names.insert(name) {
            return problem("is declared twice", "rename one".into());
        }
        match (source, every) {
            (Source::Files, Some(_)) => {
                return problem(
                    "reads files, so it cannot be on a schedule",
                    "ask it from a rule or a wake-up".into(),
                );
            }
            (Source::Command { argv }, _) if argv.is_empty() => {
                return problem("has no command", "name a program".into());
            }
            (_, Some(every)) if *every < LEAST_INTERVAL => {
                return problem(
                    "is asked too often",
                    format!("the least time between two is {}", length_of_time(LEAST_INTERVAL)),
                );
            }
            _ => {}
        }
        let settings = || manifest.settings.iter().map(|setting| setting.name.as_str());
        for placeholder in Placeholder::all_in(source) {
            if let Placeholder::Setting(wanted) = placeholder
                && settings().all(|known| known != wanted)
            {
                return problem(
                    &format!("uses the unknown setting `{wanted}`"),
                    suggest(wanted, settings()),
                );
            }
        }
    }
    Ok(())
}
