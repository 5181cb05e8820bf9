//! What the folder adds to a script's error.

use super::{Server, assert_none, assert_says, one};
use crate::{hints, rank};

fn server() -> Server {
    let mut server = Server::new("ensure early\nensure shop\nensure late");
    server.resource("[a]/shop", "server_script 'main.lua'");
    server.write("resources/[a]/shop/main.lua", "function sell()\r\n\treturn stock.count\r\nend");
    server.resource("early", "").resource("late", "").resource("idle", "");
    assert_none(server.survey());
    server
}

#[test]
fn an_error_is_told_at_once_and_then_with_its_line_which_is_read_once() {
    let mut server = server();
    server.reads.clear();
    let line =
        "[         script:shop] SCRIPT ERROR: @shop/main.lua:2: attempt to index a nil value";
    let first = one(server.harness.lines(line));
    let better = one(server.settle());
    assert_eq!((&better.key, hints(&better, "amends")), (&first.key, vec!["true"]));
    assert!(rank(&better) > rank(&first));
    assert_says(&better, "Line 2 is `return stock.count`.");
    let sources: Vec<&str> = better.quotes.iter().map(|quote| quote.source.as_str()).collect();
    assert_eq!(sources, ["test", "root:resources/[a]/shop/main.lua"]);
    one(server.lines(line));
    assert_eq!(server.reads.len(), 1);
}

#[test]
fn a_forged_error_reads_nothing_but_a_resources_code() {
    let mut server = server();
    server.write("resources/[a]/shop/keys.json", "{}").write("secret.lua", "x = 1");
    server.reads.clear();
    for path in
        ["shop/../../../server.cfg", "shop/../../../secret.lua", "shop/keys.json", "../secret.lua"]
    {
        one(server.lines(&format!("[         script:shop] SCRIPT ERROR: @{path}:1: oops")));
    }
    assert!(server.reads.is_empty(), "{:?}", server.reads);
}

#[test]
fn a_missing_export_says_which_kind_it_is() {
    for (provider, words) in [
        ("gone", "gone is not installed"),
        ("idle", "idle is installed, but is not started"),
        ("late", "late starts later than shop"),
        ("early", "pay is not in that version"),
    ] {
        let lines = format!(
            "{}\n[         script:shop] SCRIPT ERROR: @shop/main.lua:2: No such export pay in resource {provider}",
            crate::started("early")
        );
        let found = server().boot(&["shop", "late"], &lines);
        assert_says(found.last().unwrap(), words);
    }
}

#[test]
fn a_provider_that_started_later_is_not_blamed_for_that_once_it_runs() {
    let mut server = server();
    server.boot(&["early", "shop", "late"], "");
    let line = "[         script:shop] SCRIPT ERROR: @shop/main.lua:2: No such export pay in resource late";
    assert_says(&server.lines(line)[0], "pay is not in that version");
    server.lines("[           resources] Stopping resource late");
    assert_says(&server.lines(line)[0], "late was stopped");
}
