//! What has changed since the last good boot.

use picket_rule_sdk::Severity;

use super::{Server, assert_none, assert_says, one};
use crate::{BANNER, hints, running, started};

const ERROR: &str = "[         script:shop] SCRIPT ERROR: @shop/main.lua:1: no stock";

fn after_a_good_boot() -> Server {
    let mut server =
        Server::new("ensure shop\nensure bank\nset mysql_password hunter2\nsv_maxclients 48");
    server.resource("shop", "server_script 'main.lua'").write("resources/shop/main.lua", "sell()");
    server.resource("bank", "");
    assert_none(server.survey());
    assert_none(server.boot(&["shop", "bank"], ""));
    server
}

#[test]
fn a_boot_with_changes_and_no_fault_gives_only_a_note_and_then_is_the_good_one() {
    let mut server = after_a_good_boot();
    server.write(
        "server.cfg",
        "ensure shop\nensure taxi\nset mysql_password hunter3\nsv_maxclients 48",
    );
    server.resource("taxi", "").write("resources/shop/main.lua", "buy()");
    server.build = 7300;
    let found = server.boot(&["shop", "taxi"], "");
    assert!(found.iter().all(|finding| finding.severity == Severity::Info));
    assert_eq!(
        found.last().unwrap().summary,
        "Changed since the last good boot: added taxi; edited shop; removed bank; the convar \
         mysql_password; FXServer's build, from 7290 to 7300"
    );
    assert!(!format!("{found:?}").contains("hunter"));
    assert_none(server.boot(&["shop", "taxi"], ""));
}

#[test]
fn a_resources_own_data_is_no_edit() {
    let mut server = after_a_good_boot();
    server.write("resources/shop/sales.json", "[]");
    assert_none(server.boot(&["shop", "bank"], ""));
}

#[test]
fn a_failure_in_an_edited_resource_says_so_until_a_boot_is_good() {
    let mut server = after_a_good_boot();
    server.write("resources/shop/main.lua", "error('no stock')");
    for _ in 0..2 {
        let found = server.boot(&["shop", "bank"], ERROR);
        assert_eq!(found[0].summary, "shop failed at main.lua:1: no stock");
        let last = found.last().unwrap();
        assert_eq!((&last.key, hints(last, "amends")), (&found[0].key, vec!["true"]));
        assert_eq!(
            last.summary,
            "shop failed at main.lua:1: no stock (edited since the last good boot)"
        );
    }
    assert_eq!(one(server.boot(&["shop", "bank"], "")).rule, "server-changed");
    server.boot(&["shop", "bank"], "");
    assert_eq!(server.lines(ERROR)[0].summary, "shop failed at main.lua:1: no stock");
}

#[test]
fn an_edit_that_is_started_by_hand_is_known_without_a_boot() {
    let mut server = after_a_good_boot();
    server.write("resources/shop/main.lua", "error('no stock')");
    assert_none(server.lines(&started("shop")));
    assert_none(server.wait(2000));
    assert_says(&server.lines(ERROR)[0], "(edited since the last good boot)");
    let crash = one(server.lines("FXServer crashed."));
    assert_says(&crash, "Changed since the last good boot: edited shop.");
}

#[test]
fn a_boots_check_reports_each_problem_with_a_line() {
    let mut server = after_a_good_boot();
    server.write("server.cfg", "exec a.cfg\nexec b.cfg\nexec c.cfg\nexec d.cfg\nensure shop");
    let found = server.boot(&["shop"], "");
    assert_eq!(found.iter().filter(|finding| finding.rule == "config-error").count(), 4);
    assert!(found.iter().all(|finding| finding.quotes[0].line > 0));
}

#[test]
fn without_a_root_nothing_is_asked() {
    let mut harness = running();
    harness.lines(&format!("{BANNER}\n{}\n{ERROR}", started("shop")));
    harness.wait(60_000);
    assert_eq!(harness.take_questions(), []);
}
