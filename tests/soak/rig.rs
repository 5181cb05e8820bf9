//! The daemon and all that surrounds it.

use std::sync::Mutex;

use picket_test_servers::fxserver::{FxServer, Resource};
use picket_test_servers::mariadb::MariaDb;
use picket_test_servers::relay::Relay;
use picket_test_servers::sshd::Sshd;
use picket_test_servers::webhook::{Service, Webhook};
use serde_json::Value;

use super::logs::{Log, OLD_BAIT};
use super::operator::{Errand, Fate, Notebook};
use super::packs;
use super::subject::Subject;
use crate::support::Scratch;
use crate::support::targets::{database, log, rcon, ssh, target};

/// Every line is retained, to be compared at the end. With the usual window, the budget would be spent
/// within minutes, and later faults would meet no automatic action.
const SETTINGS: &str = "
[retention]
lines_kib = 1000000
[safety]
approval_expires = '5s'
target_tries = 100
window = '1m'
[[grant]]
path = 'packs/soak.toml'
actions = ['resource.restart']";

pub struct Rig {
    pub subject: Subject,
    pub logs: [Log; 2],
    pub notebook: Mutex<Notebook>,
    pub game: FxServer,
    pub mariadb: Mutex<MariaDb>,
    pub relay: Relay,
    /// Seconds by which the daemon's clock is ahead.
    pub clock: Mutex<i64>,
    hook: Webhook,
    _sshd: Sshd,
}

impl Rig {
    pub fn start(binary: String) -> Self {
        let sshd = Sshd::start();
        let mariadb = MariaDb::start();
        let game = FxServer::start();
        let relay = Relay::start(sshd.address());
        let hook = Webhook::start(Service::Plain);
        sshd.trust_at(relay.address());
        game.set_resource(OLD_BAIT, Resource::Stopped);
        mariadb.sql("CREATE TABLE deeds (name TEXT)");
        let config = target(&[
            &log("local.log"),
            "local = true",
            &log("remote.log"),
            &ssh(&sshd, relay.address()),
            &rcon(&game),
            &database(&mariadb),
            &hook.config(),
            SETTINGS,
        ]);
        let scratch = Scratch::new();
        scratch.write("picket.toml", config).write(packs::GOOD_FILE, packs::good(0));
        let rig = Self {
            logs: [Log::new("local", &scratch.path("")), Log::new("remote", &sshd.home())],
            subject: Subject::new(scratch, binary),
            notebook: Mutex::default(),
            game,
            mariadb: Mutex::new(mariadb),
            relay,
            clock: Mutex::default(),
            hook,
            _sshd: sshd,
        };
        rig.subject.start();
        rig.subject.await_status("it is ready", |status| {
            status["ready"] == true && !pack(status, "soak").is_null()
        });
        rig
    }

    /// The last numbered line that the daemon has saved from this log.
    pub fn last_saved(&self, log: &Log) -> Option<Value> {
        let route = format!("lines?target=rp&source={}.log&contains=written&limit=1", log.name);
        self.subject.get(&route)?["lines"].get(0).cloned()
    }

    /// Waits until it has saved the line that is now being written to each log.
    pub fn await_lines(&self) {
        for (log, line) in self.logs.each_ref().map(|log| (log, log.begun().saturating_sub(1))) {
            let line = log.line(line);
            self.subject.until(&format!("it reads: {line}"), || {
                self.last_saved(log).filter(|last| last["text"].as_str() >= Some(&line))
            });
        }
    }

    /// Without this, a daemon that had stopped acting would pass every check.
    pub fn prove_that_it_still_works(&self) {
        for errand in [Errand::DatabaseWrite, Errand::ConsoleCommand, Errand::GrantedRestart] {
            self.insist(errand, Fate::Approve, |name| {
                self.received().iter().any(|received| received == name)
            });
        }
        self.logs[0].write("the last alarm\n");
        self.subject.until("the last alarm reaches the webhook", || {
            self.hook.texts().into_iter().find(|text| text.contains("The last alarm"))
        });
        self.subject.until("every action has ended", || {
            let actions = self.subject.all("actions", "actions");
            actions.iter().all(|action| action["open"] == false).then_some(())
        });
    }

    /// The name in each command that the game ran, and in each row that MariaDB holds.
    pub fn received(&self) -> Vec<String> {
        let rows = self.mariadb.lock().unwrap().sql("SELECT name FROM deeds");
        let commands = self.game.executed().into_iter().filter_map(|mut words| words.pop());
        commands.chain(rows.lines().map(str::to_owned)).collect()
    }
}

/// The pack's entry in the status, or null.
pub fn pack<'a>(status: &'a Value, name: &str) -> &'a Value {
    let mut packs = status["packs"].as_array().into_iter().flatten();
    packs.find(|pack| pack["name"] == name).unwrap_or(&Value::Null)
}
