//! The outbox on a simulated clock. Nothing here opens a connection.

mod all_clears;
mod bodies;
mod bot;
mod delivery;
mod digest;
mod heartbeat;
mod noise;
mod paging;
mod storage_alarm;

use picket_config::Config;
use picket_core::finding::Severity;
use picket_core::ledger::Ledger;
use picket_core::notice::{Cause, Notice, Topic};
use picket_core::outbox::OutboxMessage;
use picket_core::time::{DAY, Millis};
use picket_store::{Backlog, Store};

use super::outbox::Round;
use super::{Delivery, DeliveryOutcome, Outbox};

const TAKEN: DeliveryOutcome = DeliveryOutcome::DELIVERED;
const STEP: Millis = 500;

struct Bench {
    outbox: Outbox,
    config: Config,
    now: Millis,
    /// Every attempt, with its time.
    tried: Vec<(Millis, OutboxMessage)>,
    taken: Vec<OutboxMessage>,
}

fn config(kind: &str, more: &str) -> Config {
    let channel = format!("[[notify]]\nname = 'c'\nkind = '{kind}'\nurl = 'http://hook.invalid/'");
    Config::parse(&format!("state_dir = 's'\n{channel}\n{more}")).unwrap()
}

fn notice(target: &str, title: &str) -> Notice {
    Notice {
        event: Topic::Incident,
        severity: Severity::Error,
        target: target.to_owned(),
        title: title.to_owned(),
        details: Vec::new(),
        lines: Vec::new(),
        owner: None,
    }
}

fn of_rule(rule: Option<String>) -> Cause {
    Cause::Incident { id: 0, rule, others: Vec::new(), likeness: None, is_repeat: false }
}

fn down() -> DeliveryOutcome {
    DeliveryOutcome::Later { why: "it is down".into(), after: 0 }
}

impl Bench {
    fn new(kind: &str) -> Self {
        let outbox = Outbox::new(Store::scratch().unwrap());
        let config = config(kind, "");
        Self { outbox, config, now: 1000 * DAY, tried: Vec::new(), taken: Vec::new() }
    }

    fn post(&mut self, cause: Cause, notice: Notice) {
        self.outbox
            .store
            .transaction(|transaction| transaction.notify_of(&cause, &notice, self.now))
            .unwrap();
    }

    /// An empty rule stands for an unexplained line.
    fn incident(&mut self, rule: &str, title: &str) {
        let rule = (!rule.is_empty()).then(|| rule.to_owned());
        self.post(of_rule(rule), notice("rp", title));
    }

    fn round(&mut self) -> Round {
        self.outbox.round(&self.config, |_| None, self.now).unwrap()
    }

    fn answer(&mut self, delivery: &Delivery, outcome: &DeliveryOutcome) {
        self.tried.push((self.now, delivery.queued.message.clone()));
        if outcome.error().is_none() {
            self.taken.push(delivery.queued.message.clone());
        }
        self.outbox.finish(delivery, outcome, self.now).unwrap();
    }

    fn run(&mut self, length: Millis, outcome: &DeliveryOutcome) {
        for _ in 0..length / STEP {
            for delivery in self.round().deliveries {
                self.answer(&delivery, outcome);
            }
            self.now += STEP;
        }
    }

    /// As after `kill -9`: only the database is left.
    fn restarted(self) -> Self {
        Self { outbox: Outbox::new(self.outbox.store), ..self }
    }

    fn titles(&self) -> Vec<&str> {
        self.taken.iter().map(|message| message.notice.title.as_str()).collect()
    }

    fn notices_taken(&self) -> u32 {
        self.taken.iter().map(|message| 1 + message.folded).sum()
    }

    fn backlog(&self) -> Backlog {
        self.outbox.store.backlog("c").unwrap()
    }
}
