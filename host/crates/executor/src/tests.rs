//! The executor with a connector that it has never heard of. The rules are tested further, on the
//! real kinds of action, in the connectors' crate.

use std::sync::LazyLock;

use picket_config::Target;
use picket_core::action::{Arguments, Class, Origin, Parameter, State, Type};
use picket_core::diagnostic::Diagnostic;
use picket_store::Store;
use serde::{Deserialize, Serialize};

use super::*;

const NOW: Millis = 1_000_000_000;
const TARGET: &str = "[[target]]\nname = 'hall'\n";
const DRY_RUN: &str = "[safety]\ndry_run = true\n";

#[derive(Serialize, Deserialize)]
struct Dim {
    room: String,
    percent: u8,
}

impl OperationBody for Dim {
    const CONNECTOR: &'static str = "lamp";

    fn describe(&self) -> String {
        format!("dim {} to {}", self.room, self.percent)
    }
}

struct Lamps {
    hub: &'static str,
    percent: u8,
}

const LAMPS: &Lamps = &Lamps { hub: "hub 1", percent: 40 };

impl Catalogue for Lamps {
    fn kinds(&self) -> &[Kind] {
        static KINDS: LazyLock<[Kind; 1]> = LazyLock::new(|| {
            [Kind::new("lamp.dim", Class::Risky, &[Parameter::new("room", Type::Name)])]
        });
        &*KINDS
    }

    fn further_parameters(
        &self,
        _: &Target,
        _: &str,
        _: &Arguments,
    ) -> Result<Vec<Parameter>, Diagnostic> {
        Ok(Vec::new())
    }

    fn route(&self, _: &Target, _: &str, arguments: &Arguments) -> Result<Route, Diagnostic> {
        let dim = Dim { room: arguments["room"].clone(), percent: self.percent };
        Ok(Route::new(&dim, self.hub.to_owned()))
    }

    fn why_not_ready(&self, _: &Observation) -> Option<&'static str> {
        None
    }
}

fn config(more: &str) -> Arc<Config> {
    Arc::new(Config::parse(&format!("state_dir = '/state'\n{more}{TARGET}")).unwrap())
}

fn executor(more_config: &str) -> Executor<Store> {
    Executor::new(Store::scratch().unwrap(), config(more_config), LAMPS)
}

fn dim() -> Request {
    Request::new("hall", "lamp.dim", [("room".into(), "attic".into())].into(), Origin::Agent, NOW)
}

fn has_permit(effects: &[Effect]) -> bool {
    effects.iter().any(|effect| matches!(effect.task, Task::Perform(_)))
}

fn approve(executor: &mut Executor<Store>, id: i64) -> Vec<Effect> {
    executor.decide(ApprovalAnswer::of_operator(id, true), NOW).unwrap().1
}

/// Leaves the action as Picket 0.1.0 stored it, with the hash of this text for a digest.
fn give_old_digest(executor: &mut Executor<Store>, id: i64, hashed: &str) {
    let plan_digest = blake3::hash(hashed.as_bytes()).to_string();
    let saved = executor
        .store
        .with_ledger(|ledger| ledger.save(&mut Action { plan_digest, ..ledger.get(id)?.unwrap() }));
    saved.unwrap();
}

#[test]
fn a_digest_is_the_hash_of_one_defined_form() {
    let plan = Plan::new(LAMPS, &config("").targets[0], "lamp.dim", &dim().arguments).unwrap();
    let form = r#"{"body":{"percent":40,"room":"attic"},"connector":"lamp","dry_run":false,"via":"hub 1"}"#;
    assert_eq!(plan.digest(), format!("v1:{}", blake3::hash(form.as_bytes())));
    assert_eq!(
        plan.digest(),
        "v1:363b375257a2368a9cfcc8f9fec114340c7625eb0c2e6f7ae7d20a2509ad0883"
    );
}

#[test]
fn an_approval_holds_only_for_what_was_shown_whichever_version_stored_it() {
    for is_old in [false, true] {
        for (config_then, lamps_now, is_sent) in [
            ("", LAMPS, true),
            ("", &Lamps { hub: "hub 2", percent: 40 }, false),
            ("", &Lamps { hub: "hub 1", percent: 41 }, false),
            (DRY_RUN, LAMPS, false),
        ] {
            let mut executor = executor(config_then);
            let (id, _) = executor.submit(dim(), NOW).unwrap();
            if is_old {
                give_old_digest(&mut executor, id, "Dim");
            }
            assert_eq!(executor.submit(dim(), NOW).unwrap().0, id, "a repeat is folded into it");
            executor.config = config("");
            executor.catalogue = lamps_now;
            assert_eq!(has_permit(&approve(&mut executor, id)), is_sent);
        }
    }
}

#[test]
fn an_approved_action_that_an_older_version_left_queued_runs() {
    let mut executor = executor("");
    let (id, _) = executor.submit(dim(), NOW).unwrap();
    executor.is_stopping = true;
    assert!(!has_permit(&approve(&mut executor, id)));
    give_old_digest(&mut executor, id, "Dim");
    executor.is_stopping = false;
    assert!(has_permit(&executor.handle(Event::Started, NOW).unwrap()));
}

#[test]
fn an_old_approval_of_a_job_covers_only_the_same_start() {
    let start = |argv: &str, approved_in| {
        let arguments = [("job", "task/1"), ("argv", argv), ("cwd", "/"), ("for_agent", "true")];
        let arguments = arguments.map(|(name, value)| (name.to_owned(), value.to_owned()));
        Request {
            approved_in,
            ..Request::new(LOCAL, "process.start", arguments.into(), Origin::Agent, NOW)
        }
    };
    let make = r#"["make","TOKEN=abcd1234efgh"]"#;
    for (config_then, config_now, argv_now, state) in [
        ("", "", make, State::Running),
        ("", "", r#"["make","clean"]"#, State::Pending),
        ("", "", r#"["make","TOKEN=zyxw9876vuts"]"#, State::Pending),
        ("", "[agent]\nrun_with = ['nice', '--']\n", make, State::Pending),
        (DRY_RUN, "", make, State::Pending),
    ] {
        let mut executor = executor(config_then);
        let (first, _) = executor.submit(start(make, None), NOW).unwrap();
        approve(&mut executor, first);
        executor
            .handle(Event::Finished(first, Outcome::Done { output: String::new() }), NOW)
            .unwrap();
        let start_then = r#"Start { argv: ["make", "TOKEN=abcd1234efgh"], cwd: "/" }"#;
        let dry_run = config_then == DRY_RUN;
        let hashed = format!("{start_then} the machine that Picket runs on, in / {dry_run}");
        give_old_digest(&mut executor, first, &hashed);
        executor.config = config(config_now);
        let (second, _) = executor.submit(start(argv_now, Some(first)), NOW).unwrap();
        assert_eq!(executor.store.action(second).unwrap().unwrap().state, state);
    }
}
