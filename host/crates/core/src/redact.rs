//! Takes secrets out of text that will be stored or shown.
//!
//! There are two ways to find one. The config's own secrets are `known`, and are found by their
//! value. Any other is found by what stands beside it: `pairs` reads a name and its value, and
//! `shapes` knows the secrets that have a form of their own. Neither knows about escaping, since
//! `escapes` shows them the text with each layer of it undone.

mod cuts;
mod escapes;
mod json;
mod known;
mod names;
mod outgoing;
mod pairs;
mod shapes;
mod spans;
#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeMap;
use std::sync::{Arc, RwLock};

use regex::Regex;

use self::known::KnownSecrets;
use self::spans::Span;
use crate::secret::Secret;
use crate::text::CUT_MARK;

pub const MASK: &str = "[secret]";
const PLAYER_MASK: &str = "[player]";
const EMAIL_MASK: &str = "[email]";
const IP_MASK: &str = "[ip]";
/// What Picket puts in the place of what it takes out.
pub const STAND_INS: [&str; 5] = [MASK, PLAYER_MASK, EMAIL_MASK, IP_MASK, CUT_MARK];

/// For the config's keys and for variables, where a wrong guess only masks a harmless value.
pub fn names_a_secret(name: &str) -> bool {
    let lower = name.to_lowercase();
    ["pass", "secret", "token", "_key", "webhook"].iter().any(|sign| lower.contains(sign))
        // `PWD` and `OLDPWD` are folders.
        || (names::holds_a_secret(name) && !matches!(name, "PWD" | "OLDPWD"))
}

/// Knows the secrets of a config. Its clones share them, so a clone that a long-lived task holds
/// also masks what a later reload adds.
#[derive(Clone, Debug, Default)]
pub struct Redactor {
    shared: Arc<RwLock<Arc<KnownSecrets>>>,
    /// Those of one job's variables, which no other user of the config needs.
    own: Arc<KnownSecrets>,
}

impl Redactor {
    pub fn new(secrets: impl IntoIterator<Item = Secret>) -> Self {
        let shared = RwLock::new(Arc::new(KnownSecrets::new(secrets)));
        Self { shared: Arc::new(shared), own: Arc::default() }
    }

    /// Teaches this redactor and all its clones the secrets of a reloaded config, and gives another
    /// clone. The old secrets stay masked, as the logs still hold them.
    pub fn learn(&self, reloaded: &Self) -> Self {
        let added = reloaded.shared();
        let mut shared = self.shared.write().unwrap();
        *shared = Arc::new(shared.followed_by(&added));
        self.clone()
    }

    /// Also knows those of these variables that are named like secrets.
    pub fn with_variables(&self, variables: &BTreeMap<String, String>) -> Self {
        let secret = variables.iter().filter(|(name, _)| names_a_secret(name));
        let own = KnownSecrets::new(secret.map(|(_, value)| value.as_str().into()));
        Self { shared: self.shared.clone(), own: Arc::new(own) }
    }

    /// Masks the config's own secrets alone, so nothing that a stranger wrote can be hidden.
    pub fn whole_secrets(&self, text: &str) -> String {
        let mut found = self.shared().find(text);
        found.extend(self.own.find(text));
        spans::masked(text, found, MASK)
    }

    /// Also drops what may be part of one, where the text was cut.
    pub fn known(&self, text: &str) -> String {
        let margin = self.shared().margin().widest(self.own.margin());
        margin.dropped_from(self.whole_secrets(text))
    }

    /// Also masks whatever looks like a secret.
    pub fn all(&self, text: &str) -> String {
        let text = self.known(text);
        spans::masked(&text, likely_secrets(&text), MASK)
    }

    /// For the audit's copy of a command, from which nothing that a shell would run may vanish.
    pub fn command(&self, text: &str) -> String {
        let text = self.whole_secrets(text);
        spans::masked(&text, spans::short_of_commands(&text, likely_secrets(&text)), MASK)
    }

    /// For what may be shared. It also masks connection strings, cookies and signed addresses.
    pub fn keys(&self, text: &str) -> String {
        outgoing::without_keys(&self.all(text))
    }

    /// For all that leaves the daemon. It also masks players' identifiers, and e-mail and IP
    /// addresses.
    pub fn outgoing(&self, text: &str) -> String {
        outgoing::without_people(&self.keys(text))
    }

    fn shared(&self) -> Arc<KnownSecrets> {
        self.shared.read().unwrap().clone()
    }
}

impl PartialEq for Redactor {
    fn eq(&self, other: &Self) -> bool {
        self.shared() == other.shared() && self.own == other.own
    }
}

fn likely_secrets(text: &str) -> Vec<Span> {
    escapes::find_through(text, &|plain| [pairs::find(plain), shapes::find(plain)].concat())
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid regex")
}
