//! Takes rights away even while the config has a mistake.
//!
//! A bad edit leaves the last good config in force. But whoever has also removed a grant, or turned
//! on a dry run, must not be left thinking that it has worked. So each part that holds rights is
//! read by itself, and can only narrow what is in force.

use std::collections::BTreeMap;
use std::path::Path;

use picket_core::diagnostic::Diagnostic;
use serde::Deserialize;

use super::agent::WrittenAgent;
use super::document::Document;
use super::policy::WrittenGrant;
use super::safety::WrittenSafety;
use super::signatures::WrittenSignatures;
use super::{Config, Lock, PackChoices, Safety};

/// The top-level tables that hold rights and no secret. Each is parsed without the others.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Table {
    grant: Vec<WrittenGrant>,
    agent: WrittenAgent,
    packs: BTreeMap<String, PackChoices>,
    signatures: WrittenSignatures,
}

/// The rights that are written beside passwords, whose variables may be what is wrong.
#[derive(Default, Deserialize)]
#[serde(default)]
struct BesideSecrets {
    llm: Llm,
    safety: WrittenSafety,
    target: Vec<Target>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Llm {
    actions: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Target {
    name: String,
    safety: WrittenSafety,
}

impl Config {
    /// This config, less the rights that the file and its lock no longer give.
    pub fn narrowed_by(&self, path: &Path) -> Self {
        let mut config = self.clone();
        match Lock::beside(path) {
            Ok(lock) => config.policy.lock = lock,
            // Nobody can know what a damaged lock has taken away.
            Err(_) => config.policy.lock.withdraw_grants(),
        }
        if let Ok(document) = Document::read(path)
            && !document.is_blank()
        {
            config.narrow_by_tables(&document);
            // The mistake is reported when the whole file is read.
            let _ = config.narrow_beside_secrets(&document);
        }
        config.policy.gather_grants();
        config
    }

    fn narrow_by_tables(&mut self, document: &Document) {
        let table = |name: &str| document.parse::<Table>(|key| key == name);
        if let Ok(Table { grant, .. }) = table("grant") {
            let written: Vec<_> = grant.into_iter().map(|grant| grant.check(document)).collect();
            let kept = self.policy.written_grants.iter().filter_map(|held| {
                Some(held.shared_with(written.iter().find(|grant| grant.is_for(&held.path))?))
            });
            self.policy.written_grants = kept.collect();
        }
        if let Ok(agent) = table("agent").and_then(|table| table.agent.check(document)) {
            self.agent.narrow_to(&agent);
        }
        for (name, written) in table("packs").map(|table| table.packs).unwrap_or_default() {
            if written.enabled && !written.shadow && written.disabled_rules.is_empty() {
                continue;
            }
            let held = self.policy.packs.entry(name).or_default();
            held.enabled &= written.enabled;
            held.shadow |= written.shadow;
            held.disabled_rules.retain(|rule| !written.disabled_rules.contains(rule));
            held.disabled_rules.extend(written.disabled_rules);
        }
        if let Ok(written) = table("signatures").and_then(|table| table.signatures.check(document))
        {
            self.policy.signatures.narrow_to(&written);
        }
    }

    fn narrow_beside_secrets(&mut self, document: &Document) -> Result<(), Diagnostic> {
        let written: BesideSecrets = document.parse_without_variables()?;
        if let Some(llm) = &mut self.llm {
            llm.actions.retain(|kind| written.llm.actions.contains(kind));
        }
        let everywhere = written.safety.over(&Safety::default(), document)?;
        self.safety.narrow_to(&everywhere);
        for Target { name, safety } in written.target {
            if let Some(target) = self.targets.iter_mut().find(|target| target.name == name) {
                target.safety.narrow_to(&safety.over(&everywhere, document)?);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GENEROUS: &str = "state_dir = '/s'
        [agent]
        actions = ['db.query', 'status.players']
        allow = [{ argv = ['make'], cwd = '/a' }]
        [[grant]]
        path = '/packs/a.toml'
        actions = ['resource.restart']
        trust = true
        [[target]]
        name = 'rp'
        rcon = { address = '127.0.0.1', password = 'hunter2' }
        [target.safety]
    ";

    fn narrowed(from: &str, to: &str) -> Config {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("picket.toml");
        let good = Config::from_text(&path, from).unwrap();
        std::fs::write(&path, to.replace("hunter2", "${PICKET_NO_SUCH_VARIABLE}")).unwrap();
        assert!(good.reload(&path).is_err());
        let narrowed = good.narrowed_by(&path);
        assert_eq!(narrowed.narrowed_by(&path), narrowed);
        narrowed
    }

    #[test]
    fn a_config_with_a_mistake_takes_rights_away_and_gives_none() {
        let strict = GENEROUS
            .replace("'db.query', ", "")
            .replace("make", "cmake")
            .replace("'resource.restart'", "")
            .replace("true", "false")
            + "dry_run = true\ntries = 1\nalso_protect = ['shop']\n[packs.fivem]\nenabled = false";
        for config in [narrowed(GENEROUS, &strict), narrowed(&strict, GENEROUS)] {
            assert_eq!(config.agent.actions, ["status.players"]);
            assert!(!config.agent.may_start_anything());
            assert!(config.policy.grants[0].actions.is_empty() && !config.policy.grants[0].trust);
            assert!(!config.policy.packs["fivem"].enabled);
            let safety = &config.targets[0].safety;
            assert!(safety.dry_run && safety.tries == 1 && safety.protects("shop"));
        }
    }

    #[test]
    fn a_file_that_says_nothing_clear_takes_nothing_away() {
        for text in ["", "[[grant", GENEROUS] {
            let config = narrowed(GENEROUS, text);
            assert_eq!(config.policy.grants[0].actions, ["resource.restart"]);
            assert_eq!(config.agent.actions.len(), 2);
        }
    }
}
