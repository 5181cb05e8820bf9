//! Setting the clock renews no budget, and holds nothing back until it has caught up.

use picket_core::time::DAY;

use super::*;

const RESTART: &str = "resource.restart resource=shop";

#[test]
fn a_repair_is_not_held_back_by_what_now_seems_to_lie_ahead() {
    let pasts: [fn(&mut Bench); 5] = [
        |bench| {
            for _ in 0..4 {
                bench.ask(pack(None), RESTART);
            }
        },
        |bench| {
            for n in 0..101 {
                bench.ask(pack(None), &format!("{RESTART}{n}"));
            }
        },
        |bench| {
            bench.outcome = Outcome::Unknown { why: "no reply".into() };
            bench.ask(pack(None), RESTART);
        },
        |bench| {
            let id = bench.ask(pack(None), RESTART);
            bench.handle(Event::Proved(id));
        },
        |bench| {
            let id = bench.ask(Origin::Operator, "resource.stop resource=shop");
            bench.approve(id);
        },
    ];
    for (case, past) in pasts.into_iter().enumerate() {
        let mut bench = Bench::new("");
        past(&mut bench);
        bench.sent.clear();
        bench.now -= DAY;
        bench.handle(Event::ClockStepped(-(DAY as i64)));
        bench.wait(11 * MINUTE);
        if case == 4 {
            bench.handle(Event::ServerUp("rp".into(), vec!["shop".into()]));
        }
        bench.outcome = Outcome::Done { output: String::new() };
        for _ in 0..5 {
            bench.ask(pack(None), RESTART);
        }
        assert_eq!(bench.sent, ["ensure shop"; 3], "case {case}");
    }
}

#[test]
fn nor_is_an_approval_by_a_denial_or_a_restart() {
    let mut bench = Bench::new("");
    let denied = bench.ask(Origin::Agent, "server.restart");
    bench.decide(denied, false);
    bench.handle(Event::ServerStarting("rp".into()));
    bench.now -= DAY;
    bench.wait(0);
    bench.wait(2 * MINUTE);
    let id = bench.ask(Origin::Agent, "server.restart");
    assert!(bench.approve(id));
    assert_eq!(bench.sent.len(), 1);
}

#[test]
fn no_step_of_the_clock_renews_a_budget() {
    let minutes = [-1440, -2, 11, 400 * 1440];
    let noticed_steps = minutes.map(|minutes| (minutes, true));
    // Picket cannot notice a step that comes while it is stopped.
    for (minutes, is_noticed) in noticed_steps.into_iter().chain([(-1440, false), (-2, false)]) {
        let mut bench = Bench::new("");
        for _ in 0..3 {
            bench.ask(pack(None), RESTART);
        }
        let step = minutes * MINUTE as i64;
        bench.now = bench.now.saturating_add_signed(step);
        if is_noticed {
            bench.handle(Event::ClockStepped(step));
        }
        let id = bench.ask(pack(None), RESTART);
        bench.assert_is(id, State::Escalated, "was tried 3 times");
        bench.wait(11 * MINUTE);
        bench.ask(pack(None), RESTART);
        assert_eq!(bench.sent.len(), 4, "{minutes} minutes");
    }
}

#[test]
fn a_small_step_back_gives_no_new_budget() {
    let mut bench = Bench::new("");
    for _ in 0..5 {
        bench.ask(pack(None), RESTART);
        bench.now -= 10_000;
    }
    assert_eq!(bench.sent.len(), 3);
}

#[test]
fn a_kick_from_before_a_restart_stays_refused() {
    let mut bench = Bench::new("");
    let id = bench.ask(Origin::Operator, "player.kick player=7");
    bench.wait(5 * MINUTE);
    bench.handle(Event::ServerStarting("rp".into()));
    bench.now -= 5 * MINUTE;
    bench.approve(id);
    bench.assert_is(id, State::Refused, "has restarted");
}
