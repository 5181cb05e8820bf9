//! Not knowing is never permission.

use super::*;

const RESTART: &str = "resource.restart resource=shop";
const KICK: &str = "player.kick player=7";

fn unchecked() -> Observation {
    Observation { unchecked: Some("the port is slow, hunter2".into()), ..Observation::default() }
}

fn blind(safety: &str) -> Bench {
    Bench { seen: unchecked(), lists_resources: false, ..Bench::new(safety) }
}

fn player(name: &str, licence: &str) -> Observation {
    Observation {
        player_online: Some(true),
        player_name: Some(name.into()),
        player_licence: Some(licence.into()),
        ..Observation::default()
    }
}

#[test]
fn a_check_that_could_not_be_made_is_one_question_that_says_why() {
    for (words, question) in [(RESTART, "shop is running"), ("bounce unit=web", "the server is up")]
    {
        let mut bench = blind("");
        let id = bench.ask(pack(None), words);
        for _ in 0..5 {
            bench.ask(pack(None), words);
        }
        let why = format!("could not check whether {question}: the port is slow, [secret]");
        bench.assert_is(id, State::Pending, &why);
        assert!(!format!("{:?}", bench.action(id)).contains("hunter2"));
        assert_eq!((bench.executor.store.pending().unwrap().len(), bench.sent.len()), (1, 0));
        bench.approve(id);
        assert_eq!(bench.sent.len(), 1);

        let mut alone = blind("approvals = false");
        let id = alone.ask(pack(None), words);
        alone.assert_is(id, State::Refused, "approvals are off");
    }
}

#[test]
fn what_a_person_types_needs_no_check() {
    let mut bench = blind("");
    bench.ask(Origin::Operator, RESTART);
    assert_eq!(bench.sent, ["ensure shop"]);
}

#[test]
fn such_questions_are_bounded_and_a_denial_holds() {
    let mut bench = blind("");
    let ids: Vec<i64> = (0..30).map(|n| bench.ask(pack(None), &format!("{RESTART}{n}"))).collect();
    assert_eq!(bench.executor.store.pending().unwrap().len(), 20);
    bench.decide(ids[0], false);
    bench.seen = Observation { resource_running: Some(false), ..Observation::default() };
    let repeat = bench.ask(pack(None), &format!("{RESTART}0"));
    bench.assert_is(repeat, State::Skipped, "a person denied it");
}

#[test]
fn an_approved_guess_is_not_sent_once_the_resource_is_seen_to_run() {
    let mut bench = blind("");
    let id = bench.ask(pack(None), RESTART);
    bench.seen = Observation { resource_running: Some(true), ..Observation::default() };
    bench.approve(id);
    bench.assert_is(id, State::Skipped, "is running");
}

#[test]
fn a_kick_cannot_be_approved_until_its_player_has_been_shown() {
    let mut bench = blind("");
    let id = bench.submit(bench.request(Origin::Operator, KICK));
    assert!(!bench.decide(id, true));
    bench.settle();
    assert!(bench.action(id).caution.unwrap().contains("could not check who has id 7: the port"));

    bench.seen = player("Ada", "a");
    bench.approve(id);
    bench.assert_is(id, State::Pending, "only now learned");
    let shown = bench.action(id);
    assert_eq!((shown.approved, &shown.decided_by), (false, &None));
    let target = &bench.executor.config.targets[0];
    let plan = Plan::new(CONNECTORS, target, "player.kick", &shown.request.arguments).unwrap();
    let notice = picket_executor::notice_of(&shown, Some(&plan)).unwrap();
    assert!(notice.details.contains(&"Player: Ada".to_owned()));
    assert_eq!((shown.caution, bench.sent.len()), (None, 0));
    bench.approve(id);
    assert_eq!(bench.sent.len(), 1);
}

#[test]
fn a_kick_is_sent_only_to_the_player_who_was_shown() {
    let nobody = Observation { player_online: Some(false), ..Observation::default() };
    let sightings = [player("Ada", "a"), player("Ada", "b"), nobody, unchecked()];
    for then in &sightings {
        for now in &sightings {
            let mut bench = Bench { seen: then.clone(), ..Bench::new("") };
            let id = bench.ask(Origin::Operator, KICK);
            bench.seen = now.clone();
            bench.approve(id);
            let is_shown = then == now && then.player_online == Some(true);
            assert_eq!(bench.sent.len(), usize::from(is_shown), "{then:?} {now:?}");
        }
    }
}

#[test]
fn through_txadmin_only_the_log_proves_that_a_running_resource_was_restarted() {
    let panel = "txadmin = { url = 'http://127.0.0.1:40120', user = 'a', password = 'unused' }\n# ";
    let mut bench = Bench::new("");
    bench.executor.config = Arc::new(parse(&CONFIG.replace("rcon =", panel)).unwrap());
    bench.seen.resource_running = Some(true);
    let id = bench.ask(Origin::Operator, RESTART);
    bench.assert_is(id, State::Verifying, "has yet to show");
    bench.wait(20_000);
    bench.assert_is(id, State::Unverified, "proves nothing");
    bench.handle(Event::Proved(id));
    bench.assert_is(id, State::Verified, "the log");
}
