//! Takes rights away even while the config has an error.
//!
//! A bad edit leaves the last good config in force. But whoever has also removed a grant, or turned
//! on a dry run, must not be left thinking that it has worked. So each part that holds rights is
//! read by itself, and can only narrow what is in force.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Value;

use super::agent::WrittenAgent;
use super::document::Document;
use super::notify::WrittenPeople;
use super::policy::WrittenGrant;
use super::safety::WrittenSafety;
use super::signatures::WrittenSignatures;
use super::{Config, Lock, PackChoices, Safety, TargetChoices};

/// The top-level tables that hold rights and no secret. Each is parsed without the others.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Table {
    agent: WrittenAgent,
    signatures: WrittenSignatures,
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
            // Errors are reported when the whole file is read, so here they are passed over.
            config.narrow_by_tables(&document);
            if let Ok(written) = document.parse_without_variables() {
                config.narrow_grants(&written, &document);
                config.narrow_packs(&written);
                config.narrow_packs_on_targets(&written);
                config.narrow_beside_secrets(&written, &document);
                config.narrow_bots(&written, &document);
            }
        }
        config.policy.gather_grants();
        config
    }

    fn narrow_by_tables(&mut self, document: &Document) {
        let table = |name: &str| document.parse::<Table>(|key| key == name);
        if let Ok(agent) = table("agent").and_then(|table| table.agent.check(document)) {
            self.agent.narrow_to(&agent);
        }
        if let Ok(written) = table("signatures").and_then(|table| table.signatures.check(document))
        {
            self.policy.signatures.narrow_to(&written);
        }
    }

    /// A grant that cannot be read gives nothing.
    fn narrow_grants(&mut self, written: &toml::Table, document: &Document) {
        let grants: Vec<_> = repeated(written, "grant")
            .filter_map(|grant| document.with_variables(grant)?.try_into().ok())
            .map(|grant: WrittenGrant| grant.check(document))
            .collect();
        let kept = self.policy.written_grants.iter().filter_map(|held| {
            Some(held.shared_with(grants.iter().find(|grant| grant.is_for(&held.path))?))
        });
        self.policy.written_grants = kept.collect();
    }

    fn narrow_packs(&mut self, written: &toml::Table) {
        let Some(Value::Table(packs)) = written.get("packs") else { return };
        for (name, table) in packs {
            let written: PackChoices = readable_keys(Some(table), Some).unwrap_or_default();
            if written.enabled && !written.shadow && written.disabled_rules.is_empty() {
                continue;
            }
            let held = self.policy.packs.entry(name.clone()).or_default();
            held.enabled &= written.enabled;
            held.shadow |= written.shadow;
            held.disabled_rules.retain(|rule| !written.disabled_rules.contains(rule));
            held.disabled_rules.extend(written.disabled_rules);
        }
    }

    fn narrow_packs_on_targets(&mut self, written: &toml::Table) {
        for target in repeated(written, "target") {
            let name = target.get("name").and_then(Value::as_str);
            let packs = target.get("pack").and_then(Value::as_table);
            let Some((name, packs)) = name.zip(packs) else { continue };
            for (pack, table) in packs {
                let written: TargetChoices = readable_keys(Some(table), Some).unwrap_or_default();
                let of_target = self.policy.on_targets.entry(name.to_owned()).or_default();
                let held = of_target.entry(pack.clone()).or_default();
                held.enabled &= written.enabled;
                held.disabled_rules.retain(|rule| !written.disabled_rules.contains(rule));
                held.disabled_rules.extend(written.disabled_rules);
            }
        }
    }

    /// These rights are written beside passwords, whose variables may be what is wrong.
    fn narrow_beside_secrets(&mut self, written: &toml::Table, document: &Document) {
        if let Some(llm) = &mut self.llm {
            let kinds = written.get("llm").and_then(|llm| llm.get("actions")?.as_array());
            let is_written = |kind: &str| kinds.is_some_and(|kinds| kinds.contains(&kind.into()));
            llm.actions.retain(|kind| is_written(kind));
        }
        let safety_over = |base: &Safety, table| {
            readable_keys(table, |written: WrittenSafety| written.over(base, document).ok())
                .unwrap_or_else(|| base.clone())
        };
        let everywhere = safety_over(&Safety::default(), written.get("safety"));
        self.safety.narrow_to(&everywhere);
        for target in &mut self.targets {
            let is_named = |table: &&Value| table.get("name") == Some(&target.name.as_str().into());
            let own = repeated(written, "target").find(is_named);
            target
                .safety
                .narrow_to(&safety_over(&everywhere, own.and_then(|own| own.get("safety"))));
            target.root.take_if(|_| own.is_some_and(|own| own.get("root").is_none()));
        }
    }

    /// A bot that may have lost any of its people or targets takes nobody's clicks. Leaving out only
    /// those could give more, as someone who is no longer in `users` falls back on their roles.
    fn narrow_bots(&mut self, written: &toml::Table, document: &Document) {
        for channel in &mut self.channels {
            let Some(bot) = &mut channel.bot else { continue };
            let is_named = |table: &&Value| {
                table.get("name").or(table.get("kind")) == Some(&channel.name.as_str().into())
            };
            let table = repeated(written, "notify").find(is_named).and_then(Value::as_table);
            let is_kept = table.cloned().is_some_and(|mut table| {
                table.retain(|key, _| matches!(key, "staff" | "users" | "targets"));
                let people = document.with_variables(&table.into()).map(Value::try_into);
                people.is_some_and(|people| {
                    people.is_ok_and(|people: WrittenPeople| people.keeps(bot, &channel.targets))
                })
            });
            if !is_kept {
                bot.staff.clear();
                bot.users.clear();
            }
        }
    }
}

/// The tables under a `[[key]]`, or the one under a `[key]` that lacks its second brackets.
fn repeated<'a>(table: &'a toml::Table, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    match table.get(key) {
        Some(Value::Array(tables)) => tables.iter(),
        Some(table) => std::slice::from_ref(table).iter(),
        None => [].iter(),
    }
}

/// Reads a table without the keys that are misspelt, of the wrong type, or refused by `check`.
fn readable_keys<Written: DeserializeOwned, Checked>(
    table: Option<&Value>,
    check: impl Fn(Written) -> Option<Checked>,
) -> Option<Checked> {
    // Lengths of time remember their place in the text, so they must be parsed from text.
    let read = |table: toml::Table| check(toml::from_str(&table.to_string()).ok()?);
    let mut table = table.and_then(Value::as_table).cloned().unwrap_or_default();
    table.retain(|key, value| {
        read([(key.to_owned(), value.clone())].into_iter().collect()).is_some()
    });
    read(table)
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
        log = [{ argv = ['follow', 'hunter2'] }]
        [target.safety]
    ";

    fn narrowed(from: &str, to: &str) -> Config {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("picket.toml");
        let good = Config::from_text(&path, from, &crate::NoConnectors).unwrap();
        std::fs::write(&path, to.replace("hunter2", "${PICKET_NO_SUCH_VARIABLE}")).unwrap();
        assert!(good.reload(&path, &crate::NoConnectors).is_err());
        let narrowed = good.narrowed_by(&path);
        assert_eq!(narrowed.narrowed_by(&path), narrowed);
        narrowed
    }

    #[test]
    fn a_bot_takes_no_clicks_once_a_config_with_an_error_has_changed_who_may_click() {
        let bot = "[[notify]]\nkind = 'discord'\ntoken = 'hunter2'\nchannel = 1\n\
            staff = [7, '8']\nusers = { Ana = 9 }\n";
        let from = format!("{GENEROUS}{bot}");
        let people = |to: &str| narrowed(&from, to).channels[0].bot.clone().unwrap();
        assert_eq!(people(&from.replace("'8'", "'8', 6")).staff, ["7".into(), "8".into()].into());
        for (old, new) in [
            ("7, ", ""),
            ("Ana = 9", ""),
            ("Ana = 9", "Ana = 9, bo = 7"),
            ("staff =", "staf ="),
            ("channel = 1", "channel = 1\ntargets = ['watch/*']"),
            (bot, ""),
        ] {
            assert!(people(&from.replace(old, new)).lists_nobody(), "{old} {new}");
        }
    }

    #[test]
    fn a_config_with_an_error_takes_rights_away_and_gives_none() {
        let strict = GENEROUS
            .replace("'db.query', ", "")
            .replace("make", "cmake")
            .replace("'resource.restart'", "")
            .replace("true", "false")
            + "dry_run = true\nseparate_approver = true\ntries = 1\nalso_protect = ['shop']\n[packs.fivem]\nenabled = false";
        for config in [narrowed(GENEROUS, &strict), narrowed(&strict, GENEROUS)] {
            assert_eq!(config.agent.actions, ["status.players"]);
            assert!(!config.agent.may_start_anything());
            assert!(config.policy.grants[0].actions.is_empty() && !config.policy.grants[0].trust);
            assert!(!config.policy.packs["fivem"].enabled);
            let safety = &config.targets[0].safety;
            assert!(safety.dry_run && safety.tries == 1 && safety.protects("shop"));
            assert!(safety.separate_approver);
        }
    }

    #[test]
    fn an_error_beside_a_right_that_is_taken_away_does_not_keep_it() {
        let two_targets = format!("{GENEROUS}[[target]]\nname = 'dev'\n[target.safety]\n");
        for bad_line in ["tires = 2", "tries = 'two'", "window = 'soon'"] {
            let edited = two_targets
                .replacen("[target.safety]", &format!("[target.safety]\n{bad_line}"), 1)
                .replace("[[target]]\nname = 'dev'", "dry_run = true\n[[target]]\nname = 'dev'")
                .replace("[[grant]]", "[[grant]]\npth = '/packs/b.toml'\n[[grant]]")
                .replace("'resource.restart'", "")
                + "approvals = false\n[packs.fivem]\nenabled = false\nshadwo = true";
            let config = narrowed(&two_targets, &edited);
            assert!(config.targets[0].safety.dry_run, "{bad_line}");
            assert!(!config.targets[1].safety.approvals, "{bad_line}");
            assert!(config.policy.grants[0].actions.is_empty() && config.policy.grants[0].trust);
            assert!(!config.policy.packs["fivem"].enabled);
        }
    }

    #[test]
    fn a_probe_or_a_root_that_is_taken_away_is_gone_in_spite_of_an_error() {
        let with_both = GENEROUS
            .replace("trust = true", "probes = ['a@1']")
            .replace("name = 'rp'", "name = 'rp'\nroot = '/srv'");
        let kept = narrowed(&with_both, &with_both);
        assert!(kept.policy.grants[0].probes == ["a@1"] && kept.targets[0].root.is_some());
        let config = narrowed(&with_both, GENEROUS);
        assert!(config.policy.grants[0].probes.is_empty() && config.targets[0].root.is_none());
    }

    #[test]
    fn a_pack_that_one_target_turns_off_is_off_in_spite_of_an_error() {
        let off = format!("{GENEROUS}[target.pack.shop]\nenabled = false\ndisabled_rules = ['a']");
        for config in [narrowed(GENEROUS, &off), narrowed(&off, GENEROUS)] {
            let choices = &config.policy.on_targets["rp"]["shop"];
            assert!(!choices.enabled && choices.disabled_rules == ["a"]);
        }
    }

    #[test]
    fn a_grant_that_cannot_be_read_gives_nothing() {
        assert_eq!(narrowed(GENEROUS, &GENEROUS.replace("trust", "trsut")).policy.grants, []);
    }

    #[test]
    fn deleting_a_grants_actions_gives_no_trust() {
        let bare = "state_dir = '/s'\n[[grant]]\npath = '/packs/a.toml'\n";
        let config = narrowed(&format!("{bare}actions = ['resource.restart']"), bare);
        assert!(config.policy.grants[0].actions.is_empty() && !config.policy.grants[0].trust);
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
