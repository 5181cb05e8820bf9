//! Whom a wave of streaming crashes is blamed on, where the folder is known.

use std::fs::File;
use std::time::{Duration, UNIX_EPOCH};

use picket_rule_sdk::Finding;
use picket_rule_sdk::probe::Outcome;
use picket_test_servers::server_folder::asset_header;

use super::{Server, assert_none, assert_says, one};
use crate::{field, hints, started};

fn server() -> Server {
    let mut server = Server::new("ensure [all]");
    server.resource("[all]/chat-tags", "").resource("[all]/map", "");
    server.write("resources/[all]/map/stream/town.ymap", asset_header(1));
    server.survey();
    server.boot(&["chat-tags", "map"], "");
    server
}

fn add_pack(server: &Server, path: &str, mib: u32) {
    let name = path.rsplit('/').next().unwrap();
    server
        .resource(path, "")
        .write(&format!("resources/{path}/stream/{name}.ytd"), asset_header(mib));
}

fn crash(server: &mut Server, player: &str) -> Finding {
    one(server.lines(&format!(
        "[12:00:01] [k3Zq1#7] {player}: disconnected (Game crashed: ERR_STR_INFO_2)"
    )))
}

fn wave(server: &mut Server) -> Finding {
    for player in ["Ada", "Ada", "Ada", "Bo"] {
        assert!(crash(server, player).proposals.is_empty());
    }
    crash(server, "Cy")
}

#[test]
fn a_pack_that_first_loaded_two_boots_ago_is_named_and_not_the_script_just_restarted() {
    let mut server = server();
    add_pack(&server, "[all]/cars", 20);
    server.boot(&["cars", "chat-tags", "map"], "");
    server.boot(&["cars", "chat-tags", "map"], "");
    server.lines(&started("chat-tags"));
    server.wait(5000);
    let finding = wave(&mut server);
    assert_eq!(field(&finding, "suspects"), Some("cars"));
    assert_says(&finding, "cars (first loaded 2 hours before, and streams cars.ytd)");
    assert_eq!(finding.quotes[0].source, "root:resources/[all]/cars/stream/cars.ytd");
    let proposal = &finding.proposals[0];
    assert_eq!(
        (proposal.kind.as_str(), proposal.arguments[0].1.as_str()),
        ("resource.stop", "cars")
    );

    server.lines("[           resources] Stopping resource cars");
    assert_eq!(field(&crash(&mut server, "Di"), "suspects"), None);
}

#[test]
fn with_no_change_there_is_no_suspect() {
    let mut server = server();
    server.lines(&started("chat-tags"));
    let finding = wave(&mut server);
    assert_says(&finding, "There is no good suspect");
    assert!(!format!("{finding:?}").contains("chat-tags") && finding.proposals.is_empty());
}

#[test]
fn a_check_that_lost_its_connection_makes_nothing_look_new() {
    let mut server = server();
    server.meddle = |answer| {
        if answer.path == "resources/[all]" {
            answer.outcome = Outcome::Failed;
        }
    };
    assert_none(server.boot(&["chat-tags", "map"], ""));
    server.meddle = |_| {};
    assert_none(server.boot(&["chat-tags", "map"], ""));
    assert_says(&wave(&mut server), "There is no good suspect");
}

#[test]
fn a_changed_file_is_suspected_for_a_week() {
    let mut server = server();
    server.write("resources/[all]/map/stream/town.ymap", asset_header(2));
    server.boot(&["chat-tags", "map"], "");
    assert_says(&wave(&mut server), "map (streams town.ymap, found new or changed 60 min before)");
    server.wait(7 * 24 * 3_600_000);
    assert_eq!(field(&wave(&mut server), "suspects"), None);
}

#[test]
fn of_packs_that_came_together_only_one_that_stands_out_is_offered_to_be_stopped() {
    for (mib, is_offered) in [(4, false), (90, true)] {
        let mut server = server();
        add_pack(&server, "[all]/bikes", 4);
        add_pack(&server, "[all]/cars", mib);
        server.boot(&["bikes", "cars", "chat-tags", "map"], "");
        let finding = wave(&mut server);
        assert_eq!(!finding.proposals.is_empty(), is_offered);
        assert_eq!(
            field(&finding, "suspects"),
            Some(if is_offered { "cars, bikes" } else { "bikes, cars" })
        );
    }
}

#[test]
fn a_pack_that_is_started_by_hand_is_named_once_it_has_been_looked_at() {
    let mut server = server();
    add_pack(&server, "cars", 4);
    server.lines(&started("cars"));
    wave(&mut server);
    let better = one(server.wait(2000));
    assert_eq!(
        (field(&better, "suspects"), hints(&better, "amends")),
        (Some("cars"), vec!["true"])
    );
    assert_eq!(better.proposals.len(), 1);
}

#[test]
fn the_first_check_goes_by_the_files_own_times() {
    const HARNESS_START: Duration = Duration::from_secs(1_700_000_000);
    let mut server = Server::new("ensure [all]");
    for (name, hours) in [("bikes", 50), ("boats", 50), ("cars", 3)] {
        add_pack(&server, &format!("[all]/{name}"), 4);
        for file in ["fxmanifest.lua".to_owned(), format!("stream/{name}.ytd")] {
            let path = server.root().join(format!("resources/[all]/{name}/{file}"));
            let time = UNIX_EPOCH + HARNESS_START - Duration::from_secs(hours * 3600);
            File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
        }
    }
    server.survey();
    assert_says(&wave(&mut server), "Suspects: cars (streams cars.ytd, written 3 hours before).");
}

#[test]
fn a_pack_that_has_not_started_is_no_suspect() {
    for has_rebooted in [false, true] {
        let mut server = server();
        add_pack(&server, "[all]/cars", 4);
        server.boot(&["cars", "chat-tags", "map"], "");
        add_pack(&server, "[all]/next", 90);
        if has_rebooted {
            server.boot(&["cars", "chat-tags", "map"], "");
        }
        server.lines(&started("chat-tags"));
        server.wait(60_000);
        assert_eq!(field(&wave(&mut server), "suspects"), Some("cars"));
    }
}

#[test]
fn a_boot_that_is_read_late_still_shows_the_new_pack() {
    let mut server = server();
    add_pack(&server, "[all]/cars", 4);
    server.harness.set_written(picket_rule_sdk::TimeSource::Unknown);
    server.boot(&["cars", "chat-tags", "map"], "");
    server.harness.set_written(picket_rule_sdk::TimeSource::Live);
    assert_eq!(field(&wave(&mut server), "suspects"), Some("cars"));
}
