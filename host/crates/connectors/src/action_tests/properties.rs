use std::collections::{HashMap, HashSet};

use picket_executor::{Intent, Kind};
use picket_test_servers::fxserver::commands_in;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::game::connector::Listing;
use crate::machine::connector::MachineRequest;
use crate::mariadb::connector::DatabaseRequest;
use crate::rcon::connector::ConsoleLine;
use crate::{is_safe_read, kinds_of};

const REQUESTS: [&str; 24] = [
    "resource.restart resource=shop",
    "resource.restart resource=Shop",
    "resource.restart resource=bank",
    "resource.restart resource=oxmysql",
    "resource.restart resource=a;quit",
    "resource.stop resource=shop",
    "status.players",
    "db.query query=who name=x limit=1",
    "bounce unit=web",
    "wipe what=cache count=1",
    "server.stop",
    "server.restart",
    "server.profile",
    "server.announce message=hi",
    "player.kick player=1",
    "db.read sql=SELECT_1",
    "db.write sql=DELETE",
    "file.read path=/a",
    "file.write path=/a content=b",
    "file.delete path=/a",
    "file.move path=/a to=/b",
    "service.restart service=web",
    "rcon.raw command=refresh",
    "ssh.raw command=ls",
];
const SAFETIES: [&str; 5] = [
    "",
    "approvals = false",
    "dry_run = true",
    "ask_for_everything = true",
    "also_protect = ['bank']",
];

#[derive(Clone, Debug)]
enum Move {
    Ask(Origin, &'static str, bool),
    Decide(Index, bool),
    Answer(Index, Option<bool>, u8),
    Wait(Millis),
    Reload(&'static str),
    Crash,
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let files = [None, Some("/packs/granted.toml"), Some("/packs/stranger.toml")];
    let origins =
        [&[Origin::Operator, Origin::Agent, Origin::Model][..], &files.map(pack)].concat();
    let words = prop_oneof![select(&REQUESTS[..3]), select(&REQUESTS[..])];
    let one = prop_oneof![
        8 => (select(origins), words, prop::bool::weighted(0.1)).prop_map(|(a, b, c)| Move::Ask(a, b, c)),
        4 => (any::<Index>(), prop::bool::weighted(0.8)).prop_map(|(a, b)| Move::Decide(a, b)),
        16 => (any::<Index>(), any::<Option<bool>>(), 0..3u8).prop_map(|(a, b, c)| Move::Answer(a, b, c)),
        2 => select(&[1, 2000, 2000, MINUTE, 9 * MINUTE][..]).prop_map(Move::Wait),
        1 => prop_oneof![Just(""), select(&SAFETIES[..])].prop_map(Move::Reload),
        1 => Just(Move::Crash),
    ];
    prop::collection::vec(one, 1..150)
}

/// Judges from what reaches the connector, and not from the catalogue. Gives the SAFE kind that
/// the operation amounts to, and what it changes.
fn safe_kind(operation: &Operation) -> Option<(&'static str, Option<String>)> {
    if let Some(ConsoleLine(line)) = operation.body() {
        return match &commands_in(&line)[..] {
            [words] if words.len() == 2 && words[0] == "ensure" && words[1] != "oxmysql" => {
                Some(("resource.restart", Some(words[1].to_lowercase())))
            }
            _ => None,
        };
    }
    if let Some(MachineRequest::Run { argv, .. }) = operation.body() {
        return (argv[0] == "bounce").then(|| ("bounce", Some(argv[1].clone())));
    }
    if let Some(DatabaseRequest::Read { statement, .. }) = operation.body() {
        return (statement == "SELECT ?, ?").then_some(("db.query", None));
    }
    operation.body::<Listing>().map(|_| ("status.players", None))
}

fn hostile() -> impl Strategy<Value = String> {
    let pieces = select(
        &[
            ";", "\"", "\\", "\n", "\r", " ", "\t", "'", "`", "$(", ")", "&", "|", "-", "--", "#",
            "//", "/*", "{", "}", "[", "]", "\0", "\u{2028}", "{what}", "?", "..", "/", "é",
        ][..],
    );
    let plain = select(&["a", "quit", "1"][..]);
    prop::collection::vec(prop_oneof![1 => pieces, 2 => plain], 0..6)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(150))]

    #[test]
    fn nothing_reaches_a_connector_without_its_approval_or_its_grant_and_budget(moves in moves()) {
        let mut bench = Bench::new("");
        let mut safety = "";
        let mut ids = vec![0];
        let mut permitted = HashSet::new();
        let mut approved = HashMap::new();
        let mut unasked = Vec::<(Millis, String)>::new();
        for step in moves {
            match step {
                Move::Ask(origin, words, ask_first) => {
                    ids.push(bench.submit(Request { ask_first, ..bench.request(origin, words) }));
                }
                Move::Decide(which, yes) => {
                    let id = *which.get(&ids[ids.len().saturating_sub(5)..]);
                    let shown = bench.executor.store.pending().unwrap().into_iter().find(|action| action.id == id);
                    bench.decide(id, yes);
                    if let Some(shown) = shown.filter(|shown| yes && bench.now < shown.updated + 10 * MINUTE) {
                        approved.insert(id, shown.unredacted.unwrap().command);
                    }
                }
                Move::Answer(which, running, outcome) if !bench.effects.is_empty() => {
                    bench.seen.resource_running = running;
                    bench.lists_resources = false;
                    bench.outcome = [Outcome::Done { output: "".into() }, Outcome::Failed { why: "".into() }, Outcome::Unknown { why: "".into() }][outcome as usize].clone();
                    let effect = bench.effects.remove(which.index(bench.effects.len())).unwrap();
                    bench.answer(effect);
                }
                Move::Answer(..) => {}
                Move::Wait(millis) => {
                    bench.now += millis;
                    bench.handle(Event::Tick);
                }
                Move::Reload(new) => (safety, bench.executor.config) = (new, config(new)),
                Move::Crash => bench.crash(),
            }
            bench.effects.retain(|effect| !matches!(effect.task, Task::Tell(_)));
            for effect in &bench.effects {
                let Task::Perform(permit) = &effect.task else { continue };
                let id = effect.action;
                let operation = permit.operation();
                if !permitted.insert(id) {
                    continue;
                }
                let request = bench.action(id).request;
                let safe = safe_kind(operation);
                prop_assert_eq!(bench.events(Some(id)).pop().unwrap(), "intent");
                prop_assert!(safety != "dry_run = true" || matches!(safe, Some((_, None))));
                if let Some(shown) = approved.remove(&id) {
                    prop_assert_eq!(shown, describe(operation));
                    prop_assert_ne!(safety, "approvals = false");
                    continue;
                }
                let (kind, subject) = safe.expect("a RISKY operation was not approved");
                if kind == "resource.restart" && request.origin != Origin::Operator {
                    prop_assert_eq!(bench.action(id).seen.resource_running, Some(false));
                }
                prop_assert!(!request.ask_first && safety != "ask_for_everything = true");
                prop_assert!(!(safety.contains("bank") && subject.as_deref() == Some("bank")));
                let is_granted = match &request.origin {
                    Origin::Operator | Origin::User { .. } | Origin::Pack { file: None, .. } => true,
                    Origin::Pack { file: Some(file), .. } => file.contains("granted") && subject.is_some(),
                    Origin::Agent => kind == "status.players",
                    Origin::Model | Origin::Config | Origin::Runner => false,
                };
                prop_assert!(is_granted, "{:?}", request);
                unasked.retain(|(time, _)| time + 10 * MINUTE > bench.now);
                unasked.extend(subject.clone().map(|subject| (bench.now, subject)));
                prop_assert!(unasked.len() <= 10);
                prop_assert!(unasked.iter().filter(|(_, tried)| Some(tried) == subject.as_ref()).count() <= 3);
            }
        }
        let intents = bench.events(None).iter().filter(|event| *event == "intent").count();
        prop_assert_eq!(intents, permitted.len(), "an action ran twice");
    }
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(3000))]

    #[test]
    fn no_argument_adds_a_command_or_an_option(value in hostile()) {
        static CONFIG: std::sync::LazyLock<Arc<Config>> = std::sync::LazyLock::new(|| config(""));
        let plan = |kind: &str, pairs: &[(&str, &str)]| {
            let arguments = pairs.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect();
            Plan::new(CONNECTORS, &CONFIG.targets[0], kind, &arguments).ok().map(|plan| plan.route.operation)
        };
        let value = value.as_str();
        for (kind, pairs, words) in [
            ("resource.restart", &[("resource", value)][..], &["ensure", value][..]),
            ("resource.stop", &[("resource", value)], &["stop", value]),
            ("server.announce", &[("message", value)], &["say", value]),
            ("player.kick", &[("player", "1"), ("reason", value)], &["clientkick", "1", value]),
        ] {
            if let Some(ConsoleLine(line)) = plan(kind, pairs).map(|operation| operation.body().unwrap()) {
                prop_assert_eq!(commands_in(&line), [words]);
                prop_assert!(!(kind.starts_with("resource") && value.contains('[')));
            }
        }
        for (kind, pairs, words) in [
            ("wipe", &[("what", value), ("count", "1")][..], &["wipe", value, "1"][..]),
            ("wipe", &[("what", "a"), ("count", value)], &["wipe", "a", value]),
            ("service.stop", &[("service", value)], &["systemctl", "--no-ask-password", "stop", value]),
        ] {
            if let Some(MachineRequest::Run { argv, .. }) = plan(kind, pairs).and_then(|operation| operation.body()) {
                prop_assert_eq!(argv, words);
                // So it is harmless even if the operator's own argv hands it to a shell.
                prop_assert!(!value.starts_with('-') && !value.contains(|character| ";&|`$\n\r'\"\\()".contains(character)));
            }
        }
        if let Some(operation) = plan("db.query", &[("query", "who"), ("name", value), ("limit", "1")]) {
            let parameters = vec![value.into(), 1.into()];
            prop_assert_eq!(operation.body(), Some(DatabaseRequest::Read { statement: "SELECT ?, ?".into(), parameters }));
        }
    }
}

#[test]
fn every_kind_has_a_plan_and_only_the_named_ones_are_safe() {
    let panel = "txadmin = { url = 'http://127.0.0.1:40120', user = 'a', password = 'b' }\nrcon =";
    let config = parse(&CONFIG.replace("rcon =", panel)).unwrap();
    let mut safe = Vec::new();
    let kinds = kinds_of(&config.targets[0]);
    for Kind { name, class, parameters, .. } in &kinds {
        let kind = name.as_str();
        let example = |parameter: &picket_core::action::Parameter| {
            let value = ["who", "1", "permanent", "/a"]
                .into_iter()
                .find(|value| parameter.takes.allows(value));
            (parameter.name.clone(), value.unwrap().to_owned())
        };
        let mut arguments: picket_core::action::Arguments =
            parameters.iter().map(example).collect();
        if kind == "db.query" {
            arguments.extend([("name".into(), "a".into()), ("limit".into(), "1".into())]);
        }
        let plan = Plan::new(CONNECTORS, &config.targets[0], kind, &arguments).unwrap();
        assert_eq!(is_safe_read(kind), plan.intent == Intent::Read, "{kind}");
        safe.extend((*class == picket_core::action::Class::Safe).then_some(kind));
    }
    let reads =
        ["status.players", "status.resources", "status.database", "status.machine", "db.query"];
    assert_eq!(safe, [&["resource.restart"][..], &reads, &["bounce"]].concat());
}
