//! The operator's choices about packs.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use picket_core::diagnostic::Diagnostic;
use picket_core::secret::Secret;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::document::Document;
use super::signatures::WrittenSignatures;
use super::{Lock, Pin, Signatures};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Policy {
    /// By the pack's name, which is fine for choices that give it nothing.
    pub packs: BTreeMap<String, PackChoices>,
    /// By target, and then by pack.
    pub on_targets: BTreeMap<String, BTreeMap<String, TargetChoices>>,
    /// The config's and the lock's together.
    pub grants: Vec<Grant>,
    /// The config's own, in its order.
    pub written_grants: Vec<Grant>,
    pub folder: PathBuf,
    pub signatures: Signatures,
    pub lock: Lock,
    /// Set for the daemon's executor, so that a pack's rights end when it is unloaded.
    pub running: Option<Vec<RunningPack>>,
}

/// A pack that is in force, and not in shadow.
#[derive(Clone, Debug, PartialEq)]
pub struct RunningPack {
    pub name: String,
    pub file: Option<String>,
    pub digest: Option<String>,
    pub targets: Vec<String>,
    pub disabled_rules: HashSet<String>,
    /// The further rules that single targets have turned off.
    pub disabled_on: BTreeMap<String, HashSet<String>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct PackChoices {
    /// With `false`, the pack is not used.
    pub enabled: bool,
    /// Its findings are recorded, and lead to nothing.
    pub shadow: bool,
    /// Ids of rules to turn off.
    pub disabled_rules: Vec<String>,
    /// Values for the pack's settings.
    pub settings: BTreeMap<String, SettingValue>,
    /// Passwords for its granted probes. The pack never sees them.
    pub secrets: BTreeMap<String, Secret>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct TargetChoices {
    /// With `false`, the pack is not used on this target.
    pub enabled: bool,
    /// Ids of rules to turn off on this target, besides those that are off for all.
    pub disabled_rules: Vec<String>,
    /// Values for the pack's settings on this target.
    pub settings: BTreeMap<String, SettingValue>,
}

/// The rights of one pack. They go by path, since a pack can call itself anything.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Grant")]
pub struct WrittenGrant {
    /// The pack's file.
    path: PathBuf,
    /// The built-in pack whose place it takes.
    replaces: Option<String>,
    /// The SAFE kinds that it may run unasked.
    actions: Option<Vec<String>>,
    /// The probes that it may ask, each as `picket doctor` gives it.
    probes: Option<Vec<String>>,
    /// It may hide other packs' findings and cancel retries. By default this is so if the grant has
    /// `replaces`, or has nothing but `path`.
    trust: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub path: PathBuf,
    pub replaces: Option<String>,
    pub actions: Vec<String>,
    /// Each is a probe's name and digest, so it does not hold for a probe that has changed.
    #[serde(default)]
    pub probes: Vec<String>,
    pub trust: bool,
    /// It is written with nothing but its `path`.
    #[serde(skip)]
    pub is_bare: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string, a number, true or false")]
pub enum SettingValue {
    Text(String),
    Number(serde_json::Number),
    Flag(bool),
}

impl Policy {
    /// Reads all but `[packs]`, for a command that may lack the variables that the rest needs.
    pub fn load_trust(config: &Path) -> Result<Self, Diagnostic> {
        #[derive(Deserialize)]
        struct Written {
            packs_dir: Option<PathBuf>,
            #[serde(default)]
            grant: Vec<WrittenGrant>,
            #[serde(default)]
            signatures: WrittenSignatures,
        }
        let document = Document::read(config)?;
        let written: Written =
            document.parse(|key| matches!(key, "packs_dir" | "grant" | "signatures"))?;
        Self::check(written.packs_dir, written.grant, written.signatures, &document)
    }

    pub(super) fn check(
        folder: Option<PathBuf>,
        written_grants: Vec<WrittenGrant>,
        signatures: WrittenSignatures,
        document: &Document,
    ) -> Result<Self, Diagnostic> {
        let mut policy = Self {
            folder: document.resolve(&folder.unwrap_or_else(|| "packs".into())),
            written_grants: written_grants.into_iter().map(|grant| grant.check(document)).collect(),
            lock: Lock::beside(document.path())?,
            signatures: signatures.check(document)?,
            ..Self::default()
        };
        policy.gather_grants();
        Ok(policy)
    }

    /// Call this when the written grants or the lock have changed.
    pub(super) fn gather_grants(&mut self) {
        self.grants.clone_from(&self.written_grants);
        for pin in self.lock.pins.iter().filter(|pin| !pin.granted.is_empty()) {
            let path = self.folder.join(&pin.file);
            let known = self.grants.iter().position(|grant| grant.is_for(&path));
            let position = known.unwrap_or_else(|| {
                self.grants.push(Grant { path, ..Grant::default() });
                self.grants.len() - 1
            });
            let grant = &mut self.grants[position];
            for right in &pin.granted {
                match right.strip_prefix(Pin::PROBE) {
                    Some(probe) => grant.probes.push(probe.to_owned()),
                    None => grant.actions.push(right.clone()),
                }
            }
        }
    }

    /// A pack that would gain trust because its grant has lost its other keys. Whoever deletes a
    /// grant's `actions` means to take rights away.
    pub(super) fn trusted_by_omission(&self, before: &Self) -> Option<&Path> {
        let was_untrusted = |path| before.written_grant(path).is_some_and(|grant| !grant.trust);
        let mut bare = self.written_grants.iter().filter(|grant| grant.is_bare);
        bare.find(|grant| was_untrusted(&grant.path)).map(|grant| grant.path.as_path())
    }

    /// For a start, where there is no config in force to keep. These packs' grants gave no trust
    /// before, so the next reload reports any that is now bare.
    pub fn withhold_trust_by_omission(&mut self, untrusted: &[PathBuf]) {
        for grant in self.written_grants.iter_mut().filter(|grant| grant.is_bare) {
            grant.trust &= !untrusted.iter().any(|pack| grant.is_for(pack));
        }
        self.gather_grants();
    }

    pub fn trusts(&self, pack: &Path) -> bool {
        self.grant(pack).is_some_and(|grant| grant.trust)
    }

    pub fn grant(&self, pack: &Path) -> Option<&Grant> {
        self.grants.iter().find(|grant| grant.is_for(pack))
    }

    pub fn written_grant(&self, pack: &Path) -> Option<&Grant> {
        self.written_grants.iter().find(|grant| grant.is_for(pack))
    }

    pub fn pin(&self, pack: &Path) -> Option<&Pin> {
        self.lock.pins.iter().find(|pin| is_same_place(&self.folder.join(&pin.file), pack))
    }

    pub fn is_in_folder(&self, pack: &Path) -> bool {
        pack.file_name().is_some_and(|name| is_same_place(&self.folder.join(name), pack))
    }

    /// Withholds an installed pack's grant from any other bytes that still run under its path.
    /// While an update loads, the version before it keeps what both were granted.
    pub fn for_running<'a>(&self, sha256_at: impl Fn(&Path) -> Option<&'a str>) -> Self {
        let mut policy = self.clone();
        policy.grants.retain_mut(|grant| {
            let Some(pin) = self.pin(&grant.path) else { return true };
            let running = sha256_at(&self.folder.join(&pin.file));
            let Some(other) = running.filter(|sha256| *sha256 != pin.sha256) else { return true };
            let Some(previous) = pin.previous.as_ref().filter(|version| version.sha256 == other)
            else {
                return false;
            };
            let was_held =
                |right: &String| !pin.granted.contains(right) || previous.granted.contains(right);
            grant.actions.retain(was_held);
            grant.probes.retain(|probe| was_held(&format!("{}{probe}", Pin::PROBE)));
            !(grant.actions.is_empty() && grant.probes.is_empty())
                || self.written_grant(&grant.path).is_some()
        });
        policy
    }
}

impl WrittenGrant {
    pub(super) fn check(self, document: &Document) -> Grant {
        let is_bare = self.trust.is_none()
            && self.replaces.is_none()
            && self.actions.is_none()
            && self.probes.is_none();
        Grant {
            path: document.resolve(&self.path),
            trust: self.trust.unwrap_or(self.replaces.is_some() || is_bare),
            is_bare,
            replaces: self.replaces,
            actions: self.actions.unwrap_or_default(),
            probes: self.probes.unwrap_or_default(),
        }
    }
}

impl Grant {
    /// The rights that both give.
    pub fn shared_with(&self, other: &Self) -> Self {
        let in_both = |own: &[String], others: &[String]| {
            own.iter().filter(|right| others.contains(right)).cloned().collect()
        };
        Self {
            path: self.path.clone(),
            replaces: self.replaces.clone().filter(|_| self.replaces == other.replaces),
            actions: in_both(&self.actions, &other.actions),
            probes: in_both(&self.probes, &other.probes),
            trust: self.trust && other.trust,
            is_bare: self.is_bare && other.is_bare,
        }
    }

    pub fn is_for(&self, pack: &Path) -> bool {
        is_same_place(&self.path, pack)
    }
}

impl Default for PackChoices {
    fn default() -> Self {
        Self {
            enabled: true,
            shadow: false,
            disabled_rules: Vec::new(),
            settings: BTreeMap::new(),
            secrets: BTreeMap::new(),
        }
    }
}

impl Default for TargetChoices {
    fn default() -> Self {
        Self { enabled: true, disabled_rules: Vec::new(), settings: BTreeMap::new() }
    }
}

impl fmt::Display for SettingValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(value) => value.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::Flag(value) => value.fmt(f),
        }
    }
}

fn is_same_place(one: &Path, other: &Path) -> bool {
    one.file_name() == other.file_name()
        && (one == other || in_real_folder(one) == in_real_folder(other))
}

/// The path with its folder's links resolved. The file itself may be a link, or missing.
pub(super) fn in_real_folder(path: &Path) -> PathBuf {
    let real = || {
        let folder = Path::new(".").join(path.parent()?);
        Some(folder.canonicalize().ok()?.join(path.file_name()?))
    };
    real().unwrap_or_else(|| path.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_holds_only_for_the_bytes_that_it_was_given_to() {
        let pin = |sha256: &str, granted: &[&str]| Pin {
            file: "shop.toml".into(),
            sha256: sha256.into(),
            granted: granted.iter().map(|kind| kind.to_string()).collect(),
            ..Pin::default()
        };
        let new = pin("new", &["kept", "added"]);
        let path = PathBuf::from("shop.toml");
        let grant = Grant { path: path.clone(), actions: new.granted.clone(), ..Grant::default() };
        let mut policy = Policy { grants: vec![grant], ..Policy::default() };
        policy.lock.pins =
            vec![Pin { previous: Some(pin("old", &["kept", "lost"]).into()), ..new }];
        let granted = |running| {
            policy.for_running(|_| Some(running)).grant(&path).map(|grant| grant.actions.join(" "))
        };
        assert_eq!(granted("new").as_deref(), Some("kept added"));
        assert_eq!(granted("old").as_deref(), Some("kept"));
        assert_eq!(granted("other"), None);
    }
}
