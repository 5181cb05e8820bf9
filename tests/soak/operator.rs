//! Asks for actions, and approves, denies or ignores them. Each has a name of its own, which is
//! in what the game or the database receives.

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use fastrand::Rng;
use picket_test_servers::fxserver::Resource;
use regex::Regex;
use serde_json::{Value, json};

use super::rig::Rig;

const ASK_AGAIN_AFTER: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Errand {
    DatabaseWrite,
    ConsoleCommand,
    AgentsRestart,
    DoubtfulRestart,
    /// The one that needs no approval.
    GrantedRestart,
}

#[derive(Clone, Copy, Debug)]
pub enum Fate {
    Approve,
    Deny,
    Ignore,
}

#[derive(Clone, Default)]
pub struct Notebook {
    pub asked: u32,
    /// The actions that were granted, or for which an approval was sent, whether or not an answer
    /// came.
    pub allowed: BTreeSet<String>,
    /// What the daemon said it had recorded: a name, and the event that the audit must have.
    pub acknowledged: BTreeSet<(String, String)>,
}

/// Returns the name in an action, an approval or an audit entry.
pub fn name_of(request: &Value) -> Option<String> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Z][a-z]+-[0-9]+").unwrap());
    Some(NAME.find(&request["args"].to_string())?.as_str().to_owned())
}

impl Rig {
    pub fn operate(&self, rng: &mut Rng) {
        use Errand::*;
        let errands =
            [DatabaseWrite, ConsoleCommand, AgentsRestart, DoubtfulRestart, GrantedRestart];
        let fates = [Fate::Approve, Fate::Approve, Fate::Deny, Fate::Ignore];
        self.ask(rng.choice(errands).unwrap(), rng.choice(fates).unwrap());
        self.decide();
    }

    /// Asks afresh until one request gets that far, as a fault may rightly have ended the others.
    #[track_caller]
    pub fn insist(&self, errand: Errand, fate: Fate, has_arrived: impl Fn(&str) -> bool) {
        let mut names = vec![self.ask(errand, fate)];
        let mut asked = Instant::now();
        self.subject.until(&format!("a {errand:?} arrives"), || {
            if asked.elapsed() > ASK_AGAIN_AFTER {
                names.push(self.ask(errand, fate));
                asked = Instant::now();
            }
            self.decide();
            names.iter().any(|name| has_arrived(name)).then_some(())
        });
    }

    /// Makes one request, and returns its name.
    pub fn ask(&self, errand: Errand, fate: Fate) -> String {
        let mut notebook = self.notebook.lock().unwrap();
        let is_granted = errand == Errand::GrantedRestart;
        notebook.asked += 1;
        let fate = if is_granted { "Granted".into() } else { format!("{fate:?}") };
        let name = format!("{fate}-{}", notebook.asked);
        notebook.allowed.extend(is_granted.then(|| name.clone()));
        let log = &self.logs[notebook.asked as usize % 2];
        drop(notebook);

        if !matches!(errand, Errand::DatabaseWrite | Errand::ConsoleCommand) {
            self.game.set_resource(&name, Resource::Stopped);
        }
        let post = |token, kind: &str, args| {
            let body = json!({ "target": "rp", "kind": kind, "args": args });
            if let Some(action) = self.subject.post("actions", token, &body) {
                // A refusal for asking too much is folded into the first such refusal.
                if action["state"] == "pending" {
                    self.note(&name, "pending");
                }
            }
        };
        match errand {
            // Slow, so that faults find it under way.
            Errand::DatabaseWrite => {
                let sql = format!("INSERT INTO deeds SELECT '{name}' FROM (SELECT SLEEP(0.1)) t");
                post("token", "db.write", json!({ "sql": sql }));
            }
            Errand::ConsoleCommand => {
                post("token", "rcon.raw", json!({ "command": format!("say {name}") }));
            }
            Errand::AgentsRestart => {
                post("agent-token", "resource.restart", json!({ "resource": name }));
            }
            Errand::DoubtfulRestart => log.write(&format!("doubtful {name}\n")),
            Errand::GrantedRestart => log.write(&format!("stuck {name}\n")),
        }
        name
    }

    /// A line that would lead to a granted restart, for a time when the daemon cannot see it arrive.
    pub fn bait(&self) -> String {
        let mut notebook = self.notebook.lock().unwrap();
        notebook.asked += 1;
        let name = format!("Unseen-{}", notebook.asked);
        self.game.set_resource(&name, Resource::Stopped);
        format!("stuck {name}\n")
    }

    pub fn decide(&self) {
        let waiting = self.subject.get("approvals").unwrap_or_default();
        for approval in waiting["approvals"].as_array().into_iter().flatten() {
            let name = name_of(approval).unwrap();
            let (verb, event) = match name.split_once('-').unwrap().0 {
                "Approve" => ("approve", "approved"),
                "Deny" => ("deny", "refused"),
                _ => continue,
            };
            let post = |verb| {
                self.subject.post(
                    &format!("approvals/{}/{verb}", approval["id"]),
                    "token",
                    &json!({}),
                )
            };
            self.notebook.lock().unwrap().allowed.extend((verb == "approve").then(|| name.clone()));
            if post(verb).is_some() {
                self.note(&name, event);
                // A second click, or a change of mind, comes too late to have any effect.
                post("approve");
            }
        }
    }

    fn note(&self, name: &str, event: &str) {
        self.notebook.lock().unwrap().acknowledged.insert((name.into(), event.into()));
    }
}
