//! The real kinds of action in the executor, on a simulated clock. The test stands in for the server.

mod approvals;
mod approvers;
mod checks;
mod clock;
mod lifecycle;
mod properties;

use std::collections::VecDeque;
use std::sync::Arc;

use picket_config::Config;
use picket_core::action::{Action, ApprovalAnswer, Observation, Origin, Request, State};
use picket_core::finding::Proof;
use picket_core::principal::{Principal, Via};
use picket_core::rights::Targets;
use picket_core::time::{MINUTE, Millis};
use picket_executor::{Effect, Event, Executor, Operation, Outcome, Plan, Subject, Task};
use picket_store::Store;

use crate::CONNECTORS;
use crate::registry::tests::parse;

const CONFIG: &str = r#"
state_dir = "/state"
[[grant]]
path = "/packs/granted.toml"
actions = ["resource.restart", "bounce", "server.stop", "wipe"]
[agent]
actions = ["status.players", "rcon.raw"]
[[target]]
name = "rp"
rcon = { address = "127.0.0.1:30120", password = "hunter2" }
ssh = { address = "127.0.0.1", user = "fx" }
mariadb = { address = "127.0.0.1", read = { user = "r", password = "" }, write = { user = "w", password = "" } }
action = [
  { name = "bounce", argv = ["bounce", "--unit={unit}", "{{.Id}}"], args = { unit = "name" }, safe = true },
  { name = "wipe", argv = ["wipe", "{what}", "{count}"], args = { what = "text", count = "integer" } },
]
query = [{ name = "who", sql = "SELECT {name}, {limit}", args = { name = "text", limit = "integer" } }]
"#;

struct Bench {
    executor: Executor<Store>,
    now: Millis,
    /// Those that have had no answer yet.
    effects: VecDeque<Effect>,
    /// What the server says when it is looked at.
    seen: Observation,
    /// Unless `seen` says more, a resource is stopped when looked at, and unknown when checked.
    lists_resources: bool,
    outcome: Outcome,
    sent: Vec<String>,
}

fn describe(operation: &Operation) -> String {
    operation.description().to_owned()
}

fn pack(file: Option<&str>) -> Origin {
    Origin::Pack {
        name: "fivem".into(),
        rule: "rule".into(),
        file: file.map(str::to_owned),
        digest: None,
    }
}

fn config(safety: &str) -> Arc<Config> {
    Arc::new(parse(&format!("{CONFIG}\n[target.safety]\n{safety}")).unwrap())
}

impl Bench {
    fn new(safety: &str) -> Self {
        Self {
            executor: Executor::new(Store::scratch().unwrap(), config(safety), CONNECTORS),
            now: 1_000_000_000,
            effects: VecDeque::new(),
            seen: Observation::default(),
            lists_resources: true,
            outcome: Outcome::Done { output: String::new() },
            sent: Vec::new(),
        }
    }

    /// From words such as `resource.restart resource=shop`, with `_` for a space in a value.
    fn request(&self, origin: Origin, words: &str) -> Request {
        let mut words = words.split(' ');
        let kind = words.next().unwrap();
        let pairs = words.map(|word| word.split_once('=').unwrap());
        let arguments = pairs.map(|(name, value)| (name.into(), value.replace('_', " "))).collect();
        Request::new("rp", kind, arguments, origin, self.now)
    }

    fn submit(&mut self, request: Request) -> i64 {
        let (id, effects) = self.executor.submit(request, self.now).unwrap();
        self.effects.extend(effects);
        id
    }

    fn ask(&mut self, origin: Origin, words: &str) -> i64 {
        let id = self.submit(self.request(origin, words));
        self.settle();
        id
    }

    fn decide(&mut self, id: i64, approved: bool) -> bool {
        let (taken, effects) =
            self.executor.decide(ApprovalAnswer::of_operator(id, approved), self.now).unwrap();
        self.effects.extend(effects);
        taken.is_ok()
    }

    fn approve(&mut self, id: i64) -> bool {
        let taken = self.decide(id, true);
        self.settle();
        taken
    }

    fn handle(&mut self, event: Event) {
        self.effects.extend(self.executor.handle(event, self.now).unwrap());
    }

    fn wait(&mut self, millis: Millis) {
        self.now += millis;
        self.handle(Event::Tick);
        self.settle();
    }

    fn answer(&mut self, Effect { action, task, .. }: Effect) {
        match task {
            Task::Observe(Subject::State(_)) if self.lists_resources => {
                let resource_running = self.seen.resource_running.or(Some(false));
                self.handle(Event::Looked(
                    action,
                    Observation { resource_running, ..self.seen.clone() },
                ));
            }
            Task::Observe(_) => self.handle(Event::Looked(action, self.seen.clone())),
            Task::Check { running, .. } => {
                self.handle(Event::Checked(
                    action,
                    self.seen.resource_running.map(|is_running| is_running == running),
                ));
            }
            Task::Perform(permit) => {
                self.sent.push(describe(permit.operation()));
                self.handle(Event::Finished(action, self.outcome.clone()));
            }
            Task::AwaitLine(_) | Task::Tell(_) => {}
        }
    }

    fn settle(&mut self) {
        while let Some(effect) = self.effects.pop_front() {
            self.answer(effect);
        }
    }

    /// As `kill -9` and a new start.
    fn crash(&mut self) {
        self.effects.clear();
        self.handle(Event::Started);
    }

    fn action(&self, id: i64) -> Action {
        self.executor.store.action(id).unwrap().unwrap()
    }

    fn events(&self, id: Option<i64>) -> Vec<String> {
        let audit = self.executor.store.audit(&Targets::All, id, None, u32::MAX).unwrap();
        audit.into_iter().rev().map(|entry| entry.event).collect()
    }

    #[track_caller]
    fn assert_is(&self, id: i64, state: State, note: &str) {
        let action = self.action(id);
        assert!(
            action.state == state && action.note.contains(note),
            "{:?}: {}",
            action.state,
            action.note
        );
    }
}
