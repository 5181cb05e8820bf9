//! Tests one section's answers, and learns a host key that a person has confirmed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use futures_util::future::join_all;
use picket_config::{Config, Target};
use picket_connectors::{Check, Failure, Grade, HostKeyStatus, SshConfig, offered_key};
use picket_core::redact::Level;

use super::{Answers, Objection, Section, Setup, root};
use crate::checkup::Checks;
use crate::{checkup, notify};

/// Run on the server, it prints the fingerprints to compare with.
pub const LIST_HOST_KEYS: &str =
    "for key in /etc/ssh/ssh_host_*_key.pub; do ssh-keygen -lf $key; done";

/// Some hints of `doctor` speak of a config, which the person has not seen yet.
const REWORDED: [(&str, &str); 6] = [
    ("`picket trust TARGET`", "test again"),
    ("as `players_token` in [target.game]", "as the players token"),
    ("add a [[target.log]]", "give the path of a log"),
    (
        "set `logs_dir` in [target.txadmin] to the folder of both",
        "give txAdmin's logs folder instead",
    ),
    ("or `api_key` in [llm]", "or give an API key"),
    ("`base_url` in [llm]", "the address"),
];

#[derive(Default)]
pub struct Trial {
    /// With no secret in them.
    pub checks: Checks,
    pub new_host_key: Option<NewHostKey>,
    /// Answers to later questions that the test has found out, by key, for the person to confirm.
    pub found: BTreeMap<&'static str, String>,
}

#[derive(Default)]
pub struct Tester {
    /// The last that logged in. Trying a bad login for each section would get this machine banned.
    working_ssh: Mutex<Option<SshConfig>>,
}

/// The key of a server that known_hosts does not list.
pub struct NewHostKey {
    pub address: String,
    pub algorithm: String,
    pub fingerprint: String,
    pub known_hosts: PathBuf,
}

pub fn is_same_fingerprint(one: &str, other: &str) -> bool {
    let bare =
        |text: &str| text.trim().trim_start_matches("SHA256:").trim_end_matches('=').to_owned();
    bare(one) == bare(other)
}

impl Trial {
    pub fn has_failed(&self) -> bool {
        self.checks.iter().any(|(_, check)| check.grade == Grade::Failed)
    }

    fn failed(part: &'static str, failure: Failure) -> Self {
        Self::from(vec![(part, failure.into())])
    }
}

impl From<Checks> for Trial {
    fn from(checks: Checks) -> Self {
        Self { checks, ..Self::default() }
    }
}

impl Setup {
    pub async fn test(&self, answers: &Answers, section: &Section) -> Result<Trial, Objection> {
        let config = self.config_for(answers, section.id)?;
        if !section.tested_when.is_some_and(|when| answers.meet(when)) {
            return Ok(Trial::default());
        }
        Ok(self.tester.test(&config, section.id).await)
    }

    pub async fn trust(&self, answers: &Answers, fingerprint: &str) -> Result<(), Objection> {
        trust(&self.config_for(answers, "ssh")?, fingerprint).await
    }

    fn config_for(&self, answers: &Answers, section: &'static str) -> Result<Config, Objection> {
        let needed: &[&str] = match section {
            "notify" | "model" => &[],
            "logs" => &["target", "ssh", "txadmin"],
            "target" | "safety" => &["target"],
            _ => &["target", "ssh"],
        };
        Ok(self.load(&answers.within([needed, &[section]].concat()))?.1)
    }
}

/// Records the server's key, but only if it still has the fingerprint that was confirmed.
pub async fn trust(config: &Config, fingerprint: &str) -> Result<(), Objection> {
    let ssh = config.targets.first().and_then(|target| target.connections.get::<SshConfig>());
    let ssh = ssh.ok_or_else(|| Objection::new("there is no SSH host", "choose SSH first"))?;
    let objection =
        |failure: Failure| Objection::new(failure.message, failure.hint.unwrap_or_default());
    let key = offered_key(ssh).await.map_err(objection)?;
    if !is_same_fingerprint(fingerprint, &key.fingerprint) {
        return Err(Objection::new(
            format!("{} offers another key than the one confirmed", ssh.address),
            "nothing was trusted; test SSH again, and compare the fingerprint anew",
        ));
    }
    key.trust(ssh).map_err(objection)
}

impl Tester {
    /// Connects only to what this section names, since txAdmin and sshd both count logins. Of the
    /// config's targets, it takes the first.
    pub async fn test(&self, config: &Config, section: &'static str) -> Trial {
        let mut trial = match (section, config.targets.first()) {
            ("notify", _) => {
                let checks = join_all(config.channels.iter().map(notify::check)).await;
                Vec::from_iter(checks.into_iter().flatten().map(|check| ("notify", check))).into()
            }
            // It looks up a name and connects, which blocks.
            ("model", _) => tokio::task::block_in_place(|| checkup::model::check(config)).into(),
            (_, None) => Trial::default(),
            ("ssh", Some(target)) => self.test_ssh(target, &config.state_dir).await,
            ("logs", Some(target)) => self.test_logs(target, &config.state_dir).await,
            (connector, Some(target)) => self.test_part(target, &config.state_dir, connector).await,
        };
        for (_, Check { message, hint, .. }) in &mut trial.checks {
            for text in [message].into_iter().chain(hint) {
                let reword = |text: String, (from, to): &(&str, &str)| text.replace(from, to);
                *text = REWORDED
                    .iter()
                    .fold(config.redactor.redact(text, Level::ConfiguredOrCut), reword);
            }
        }
        trial
    }

    async fn test_ssh(&self, target: &Target, state_dir: &Path) -> Trial {
        let Some(ssh) = target.connections.get::<SshConfig>() else { return Trial::default() };
        let trial = match offered_key(ssh).await {
            Err(failure) => Trial::failed("ssh", failure),
            Ok(key) if key.status == HostKeyStatus::Unknown => {
                untrusted(target, ssh, key.algorithm, key.fingerprint)
            }
            Ok(_) => checkup::target::check(target, state_dir, |part| part == "ssh").await.into(),
        };
        let has_logged_in = trial.checks.iter().any(|(_, check)| check.grade == Grade::Ok);
        *self.working_ssh.lock().unwrap() = has_logged_in.then(|| ssh.clone());
        trial
    }

    async fn test_logs(&self, target: &Target, state_dir: &Path) -> Trial {
        let mut trial = self.test_part(target, state_dir, "log").await;
        // A failure may be that of SSH, which must not be tried again.
        if !trial.has_failed() {
            trial.found.extend(root::find(target, state_dir).await.map(|path| ("root.path", path)));
        }
        trial
    }

    async fn test_part(&self, target: &Target, state_dir: &Path, part: &'static str) -> Trial {
        let connections = &target.connections;
        let needs_ssh = match part {
            "log" => target.logs.iter().any(|log| log.remote),
            "root" => target.root.as_ref().is_some_and(|root| root.remote),
            connector => picket_connectors::is_tunnelled(connections, connector),
        };
        if needs_ssh && self.working_ssh.lock().unwrap().as_ref() != connections.get::<SshConfig>()
        {
            let failure = Failure::not_sent("not tried, as SSH has not passed its test");
            return Trial::failed(part, failure.hint("test SSH first"));
        }
        checkup::target::check(target, state_dir, |name| name == part).await.into()
    }
}

fn untrusted(target: &Target, ssh: &SshConfig, algorithm: String, fingerprint: String) -> Trial {
    let address = ssh.address.to_string();
    let known_hosts = ssh.known_hosts.clone();
    let failure = Failure::not_sent(format!("the host key of {address} is not trusted yet"))
        .hint(format!("confirm its fingerprint, now or later with `picket trust {}`", target.name));
    let new_host_key = Some(NewHostKey { address, algorithm, fingerprint, known_hosts });
    Trial { new_host_key, ..Trial::failed("ssh", failure) }
}
