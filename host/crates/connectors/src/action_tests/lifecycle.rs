use picket_core::incident::Lifecycle;
use picket_core::lines::Written;

use super::*;

const RESTART: &str = "resource.restart resource=shop";

fn count(bench: &Bench, event: &str) -> usize {
    bench.events(None).iter().filter(|entered| *entered == event).count()
}

fn proof() -> Option<Proof> {
    Some(Proof { regex: "ok".into(), captures: [].into(), within: 30_000 })
}

#[test]
fn a_restart_is_verified_skipped_or_left_unverified_by_what_the_server_says() {
    let mut bench = Bench::new("");
    bench.seen.resource_running = Some(false);
    let id = bench.submit(bench.request(pack(None), RESTART));
    while bench.sent.is_empty() {
        let effect = bench.effects.pop_front().unwrap();
        bench.answer(effect);
    }
    bench.seen.resource_running = Some(true);
    bench.settle();
    assert_eq!(bench.events(Some(id)), ["queued", "intent", "verifying", "verified"]);

    let id = bench.ask(pack(None), RESTART);
    bench.assert_is(id, State::Skipped, "is running");

    bench.seen = Observation::default();
    let id = bench.ask(pack(None), RESTART);
    assert_eq!(bench.events(Some(id)), ["queued", "intent", "verifying", "unverified"]);
    bench.wait(MINUTE);
    assert_eq!(bench.sent.len(), 2);
}

#[test]
fn a_failure_is_tried_three_times_and_then_left_to_a_person() {
    let mut bench = Bench::new("");
    bench.seen.resource_running = Some(false);
    bench.ask(pack(None), RESTART);
    for _ in 0..10 {
        bench.wait(1000);
    }
    assert_eq!((bench.sent.len(), count(&bench, "escalated")), (3, 1));

    // For as long as it goes on failing, under any spelling.
    for _ in 0..10 {
        bench.wait(5 * MINUTE);
        bench.crash();
        bench.ask(pack(None), "resource.restart resource=SHOP");
    }
    assert_eq!((bench.sent.len(), count(&bench, "escalated")), (3, 1));

    bench.ask(Origin::Operator, RESTART);
    bench.wait(MINUTE);
    assert_eq!(bench.sent.len(), 4, "what a person types runs once");
    assert!(bench.executor.store.escalations(bench.now).unwrap().is_empty());
}

#[test]
fn the_target_has_a_cap_past_which_the_operator_must_confirm() {
    let mut bench = Bench::new("");
    let ids: Vec<i64> = (0..11)
        .map(|n| bench.ask(pack(None), &format!("resource.restart resource=r{n}")))
        .collect();
    bench.assert_is(ids[10], State::Escalated, "10 actions ran unasked");
    let typed = bench.ask(Origin::Operator, RESTART);
    assert_eq!(bench.sent.len(), 10);
    assert!(bench.approve(typed));
    bench.ask(Origin::Operator, "status.players");
    assert_eq!(bench.sent.len(), 12);
}

#[test]
fn an_unknown_outcome_is_never_tried_again() {
    let mut bench = Bench::new("");
    bench.outcome = Outcome::Unknown { why: "no reply".into() };
    let silent = bench.ask(pack(None), RESTART);

    let cut_off = bench.submit(bench.request(pack(None), "resource.restart resource=bank"));
    let look = bench.effects.pop_front().unwrap();
    bench.answer(look);
    assert!(matches!(bench.effects[0].task, Task::Perform(_)));
    bench.crash();
    bench.wait(MINUTE);
    bench.assert_is(silent, State::Unknown, "no reply");
    bench.assert_is(cut_off, State::Unknown, "Picket stopped");
    assert_eq!(bench.sent, ["ensure shop"]);
}

#[test]
fn what_was_stopped_stays_stopped_until_someone_starts_it() {
    for stop in ["resource.stop resource=Shop", "rcon.raw command=stop_shop", "server.stop"] {
        let mut bench = Bench::new("");
        let id = bench.ask(Origin::Operator, stop);
        bench.approve(id);
        bench.handle(Event::ServerUp("rp".into(), vec!["shop".into()]));
        bench.wait(2 * MINUTE);
        let id = bench.ask(pack(None), RESTART);
        bench.assert_is(id, State::Skipped, "was told to stop");

        bench.handle(Event::ServerUp("rp".into(), vec!["shop".into()]));
        bench.ask(pack(None), RESTART);
        assert_eq!(bench.sent[1..], ["ensure shop"]);
    }
}

#[test]
fn nothing_automatic_runs_while_txadmin_starts_the_server() {
    let mut bench = Bench::new("");
    bench.handle(Event::ServerStarting("rp".into()));
    let id = bench.ask(pack(None), RESTART);
    bench.wait(MINUTE - 1);
    assert!(bench.sent.is_empty());
    bench.seen.server_online = Some(false);
    bench.wait(1);
    bench.assert_is(id, State::Skipped, "not up yet");
}

#[test]
fn old_lines_and_old_proposals_trigger_nothing() {
    let mut bench = Bench::new("");
    let fresh = bench.request(pack(None), RESTART);
    let unseen = bench.submit(Request {
        written: Written::Stamped(bench.now),
        ask_first: true,
        ..fresh.clone()
    });
    let stale = bench.submit(Request { time: bench.now - 6 * MINUTE, ..fresh });
    bench.settle();
    bench.wait(1);
    bench.assert_is(unseen, State::Skipped, "already in the log");
    bench.assert_is(stale, State::Skipped, "in time");
    assert!(bench.sent.is_empty());
}

#[test]
fn a_defined_action_is_verified_by_its_line_or_tried_again() {
    let mut bench = Bench::new("");
    let request = bench.request(pack(None), "bounce unit=web");
    let first = bench.submit(Request { proof: proof(), ..request });
    bench.settle();
    bench.wait(30_000);
    bench.assert_is(first, State::Failed, "did not come");
    bench.wait(2000);

    let late =
        bench.submit(Request { proof: proof(), ..bench.request(pack(None), "bounce unit=web") });
    bench.now += 1;
    bench.handle(Event::Proved(first + 1));
    bench.settle();
    bench.assert_is(first + 1, State::Verified, "the log");
    bench.assert_is(late, State::Skipped, "an earlier try");
    assert_eq!(bench.sent.len(), 2);
    assert_eq!(shlex::split(&bench.sent[0]).unwrap(), ["bounce", "--unit=web", "{{.Id}}"]);
}

#[test]
fn a_dry_run_changes_nothing_and_still_reads() {
    let mut bench = Bench::new("dry_run = true");
    let safe = bench.ask(pack(None), RESTART);
    let risky = bench.ask(Origin::Operator, "server.stop");
    bench.approve(risky);
    bench.ask(Origin::Operator, "status.players");
    bench.assert_is(safe, State::DryRun, "not sent");
    bench.assert_is(risky, State::DryRun, "not sent");
    assert_eq!(bench.sent, ["GET /players.json"]);
}

#[test]
fn a_repeat_that_was_queued_behind_an_unknown_outcome_is_not_sent() {
    let mut bench = Bench::new("");
    bench.outcome = Outcome::Unknown { why: "no reply".into() };
    bench.submit(bench.request(pack(None), RESTART));
    let look = bench.effects.pop_front().unwrap();
    bench.answer(look);
    let repeat = bench.ask(pack(None), RESTART);
    bench.assert_is(repeat, State::Skipped, "not known");
    bench.wait(1);
    bench.ask(pack(None), RESTART);
    assert_eq!(bench.sent.len(), 2, "a later failure is a new one");
}

#[test]
fn a_stop_that_failed_or_was_undone_by_hand_holds_nothing_back() {
    for undo in [None, Some("rcon.raw command=ensure_shop")] {
        let mut bench = Bench::new("");
        if undo.is_none() {
            bench.outcome = Outcome::Failed { why: "wrong password".into() };
        }
        for words in ["server.stop", "resource.stop resource=shop"].into_iter().chain(undo) {
            let id = bench.ask(Origin::Operator, words);
            bench.approve(id);
        }
        assert_eq!(bench.executor.store.all_marks().unwrap(), []);
    }
}

#[test]
fn neither_waiting_approvals_nor_skips_nor_busy_actions_hold_up_what_matters() {
    let mut bench = Bench::new("");
    bench.seen.resource_running = Some(true);
    for n in 0..150 {
        let request = bench.request(pack(None), &format!("resource.restart resource=r{n}"));
        bench.submit(Request { ask_first: true, ..request.clone() });
        bench.submit(request);
        bench.settle();
    }
    bench.seen = Observation::default();
    bench.ask(pack(None), RESTART);
    assert_eq!(bench.sent, ["ensure shop"]);

    for unit in ["a", "b", "c", "d"] {
        bench.submit(bench.request(Origin::Operator, &format!("bounce unit={unit}")));
    }
    let stop = bench.submit(bench.request(Origin::Operator, "server.stop"));
    bench.decide(stop, true);
    bench.assert_is(stop, State::Running, "");
}

#[test]
fn an_escalation_shows_until_its_resource_runs() {
    let mut bench = Bench::new("tries = 0");
    bench.ask(pack(None), RESTART);
    bench.wait(60 * MINUTE);
    assert_eq!(bench.executor.store.escalations(bench.now).unwrap().len(), 1);
    bench.handle(Event::ServerUp("rp".into(), vec!["Shop".into()]));
    assert_eq!(bench.executor.store.escalations(bench.now).unwrap().len(), 0);
}

#[test]
fn nothing_starts_while_picket_is_stopping() {
    let mut bench = Bench::new("");
    let id = bench.submit(bench.request(pack(None), RESTART));
    bench.executor.is_stopping = true;
    bench.settle();
    bench.assert_is(id, State::Queued, "");
}

#[test]
fn in_maintenance_packs_are_skipped_agents_ask_and_the_operator_acts() {
    let mut bench = Bench::new("");
    let queued = bench.submit(bench.request(pack(None), "resource.restart resource=bank"));
    let until = bench.now + 30 * MINUTE;
    let begin = |transaction: &picket_store::Transaction| {
        let by = Principal::operator(Via::Token);
        Lifecycle::new(transaction, bench.now).set_maintenance("rp", until, by)
    };
    bench.executor.store.transaction(begin).unwrap();
    bench.settle();
    let risky = bench.ask(pack(None), "server.stop");
    for id in [queued, bench.ask(pack(None), RESTART), risky] {
        bench.assert_is(id, State::Skipped, "in maintenance");
    }
    let id = bench.ask(Origin::Agent, RESTART);
    assert_eq!((bench.action(id).state, bench.sent.len()), (State::Pending, 0));
    bench.ask(Origin::Operator, "resource.restart resource=till");
    assert_eq!(bench.sent.len(), 1);

    bench.wait(30 * MINUTE);
    bench.ask(pack(None), "resource.restart resource=bank");
    assert_eq!(bench.sent.len(), 2);
}
