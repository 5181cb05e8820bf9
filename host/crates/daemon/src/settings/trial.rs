//! Tries what a draft changes, as setup and `doctor` try it.

use picket_config::Config;
use picket_connectors::{SshConfig, is_tunnelled};

use super::{Draft, Objection, Source, Subject};
use crate::setup::{self, Tester, Trial};

impl Draft {
    pub async fn try_out(&self, source: &Source) -> Trial {
        let config = self.narrowed();
        let tester = Tester::default();
        let mut whole = Trial::from(self.warnings.clone());
        let target = config.targets.first();
        let goes_through_ssh = |id: &&str| {
            target.is_some_and(|target| {
                target.connections.has::<SshConfig>()
                    && (["logs", "root"].contains(id) || is_tunnelled(&target.connections, id))
            })
        };
        if !self.to_try.contains(&"ssh") && self.to_try.iter().any(goes_through_ssh) {
            // The change is not about SSH, so only a failure there is worth telling.
            let login = tester.test(&config, "ssh").await;
            if login.has_failed() {
                add(&mut whole, login);
            }
        }
        for id in &self.to_try {
            add(&mut whole, tester.test(&config, id).await);
        }
        whole.found.retain(|_, _| target.is_some_and(|target| target.root.is_none()));
        for (_, check) in &mut whole.checks {
            for text in [&mut check.message].into_iter().chain(&mut check.hint) {
                *text = self.mask(source, text);
            }
        }
        if let Some(key) = &mut whole.new_host_key {
            key.address = self.mask(source, &key.address);
        }
        whole
    }

    /// Records the SSH host's key, if it still has this fingerprint.
    pub async fn trust(&self, source: &Source, fingerprint: &str) -> Result<(), Objection> {
        let trusted = setup::trust(&self.narrowed(), fingerprint).await.map_err(Objection::from);
        trusted.map_err(|why| Objection { message: self.mask(source, &why.message), ..why })
    }

    /// With no other target or channel than its own.
    fn narrowed(&self) -> Config {
        let mut config = self.config.clone();
        config.targets.retain(|target| self.subject == Subject::Target(Some(target.name.clone())));
        config
            .channels
            .retain(|channel| self.subject == Subject::Channel(Some(channel.name.clone())));
        config
    }
}

fn add(whole: &mut Trial, Trial { checks, new_host_key, found }: Trial) {
    whole.checks.extend(checks);
    whole.new_host_key = whole.new_host_key.take().or(new_host_key);
    whole.found.extend(found);
}
