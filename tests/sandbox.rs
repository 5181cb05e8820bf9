//! Each way that a pack can misbehave, with a correct pack running beside it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use picket_test_kit::guest::{Guest, costly_to_compile};

use crate::support::{Daemon, Ran, Scratch, assert_has, column, pack};

fn beside_a_good_pack(guest: &Guest) -> Scratch {
    let scratch = Scratch::new();
    let good =
        pack("good", "[[rule]]\nid = 'line'\npattern = 'polite|naughty'\nsummary = 'a line'");
    scratch.write("packs/good.toml", good).write("packs/guest.wasm", guest.build());
    scratch
}

fn lines_of(ran: &Ran, pack: &str) -> Vec<String> {
    column(
        &ran.json().into_iter().filter(|finding| finding["pack"] == pack).collect::<Vec<_>>(),
        "line",
    )
}

/// The guest is stopped and reported, a new instance carries on, and the other pack misses nothing.
#[track_caller]
fn assert_contained(naughty: &str, report: &str) {
    let ran = beside_a_good_pack(&Guest { naughty, ..Guest::default() })
        .scan("polite\nnaughty\npolite\n");
    assert_has(&ran.stderr, &format!("pack `guest` {report}"));
    assert_has(&ran.stderr, "on line 2 of test.log; it was restarted");
    assert_eq!(ran.stderr.lines().count(), 1, "{}", ran.stderr);
    assert_eq!(lines_of(&ran, "guest"), ["1", "3"]);
    assert_eq!(lines_of(&ran, "good"), ["1", "2", "3"]);
    assert_eq!(ran.code, Some(0));
}

const REPORT: &str = "(call $report (local.get $event))";
const NEXT: &str = "(local.set $n (i32.add (local.get $n) (i32.const 1)))";

#[test]
fn one_that_loops() {
    assert_contained("(loop br 0)", "ran past its deadline");
}

#[test]
fn one_that_spends_its_time_in_the_host() {
    let calls =
        "(global.set $heap (i32.const 8000000)) (call $random (i64.const 65000) (i32.const 0))";
    assert_contained(&calls.repeat(3000), "ran past its deadline");
}

#[test]
fn one_that_sleeps() {
    assert_contained("(drop (call $sleep (i64.const 1000000000000)))", "asked for a sleep");
}

#[test]
fn one_that_traps() {
    let say_its_name = "(call $log (i32.const 256) (i32.const 5))";
    assert_contained(&format!("{say_its_name} unreachable"), "crashed: guest (wasm trap");
}

#[test]
fn one_that_exits() {
    assert_contained("(call $exit (i32.const 0))", "crashed");
}

#[test]
fn one_that_grows_two_memories_that_each_would_fit() {
    let grow = "(drop (memory.grow (i32.const 1000))) (drop (memory.grow $spare (i32.const 1000)))";
    assert_contained(grow, "used more than 128 MiB");
}

#[test]
fn one_that_grows_a_table() {
    assert_contained(
        "(drop (table.grow $table (ref.null func) (i32.const 20000000)))",
        "used more than 128 MiB",
    );
}

#[test]
fn one_that_hoards_handles() {
    assert_contained("(loop (drop (call $stdout)) br 0)", "crashed");
}

#[test]
fn one_that_floods_its_state() {
    let set = "(call $set (i32.const 0) (i32.const 1) (i32.const 200000) (i32.const 200000) (i32.const 0) (i64.const 0))";
    let code = format!("(loop {NEXT} (i32.store8 (i32.const 0) (local.get $n)) {set} br 0)");
    assert_contained(&code, "stored too much");
    assert_contained(&set.replace("200000", "300000"), "stored too much");
}

#[test]
fn one_that_floods_findings() {
    let code =
        format!("(loop {REPORT} {NEXT} (br_if 0 (i32.lt_u (local.get $n) (i32.const 1000))))");
    assert_contained(&code, "gave 1000 findings");
}

#[test]
fn one_that_floods_its_log() {
    assert_contained(
        "(loop (call $log (i32.const 20000) (i32.const 4000)) br 0)",
        "printed more than",
    );
}

#[test]
fn one_that_floods_stdout() {
    let write = "(call $write (local.get $n) (i32.const 20000) (i32.const 4000) (i32.const 0))";
    assert_contained(
        &format!("(local.set $n (call $stdout)) (loop {write} br 0)"),
        "printed more than",
    );
}

#[test]
fn one_that_asks_for_files() {
    assert_contained("(call $files (i32.const 0))", "asked for files");
}

#[test]
fn one_that_asks_for_sockets() {
    assert_contained("(drop (call $network))", "asked for the network");
}

#[test]
fn one_that_asks_for_the_environment() {
    assert_contained("(call $environment (i32.const 0))", "asked for the environment");
}

#[test]
fn one_that_breaks_the_contract() {
    assert_contained("(call $report (i32.const 99))", "broke the contract: there is no event 99");
    let shorten_the_rule = "(i32.store offset=8 (global.get $last) (i32.const 3))";
    assert_contained(&format!("{REPORT} {shorten_the_rule}"), "broke the contract: rule `see`");
    let add_a_proposal = "(i64.store offset=92 (global.get $last) (i64.const 0x100004000))";
    assert_contained(
        &format!("{REPORT} {add_a_proposal}"),
        "broke the contract: rule `seen` may not propose",
    );
    let search = "(call $captures (i32.const 7) (i32.const 0) (i32.const 0) (i32.const 0))";
    assert_contained(search, "broke the contract: pattern 7");
    assert_contained(
        "(drop (call $wake (i32.const 0) (i32.const 1) (i64.const 0)))",
        "broke the contract",
    );
}

#[test]
fn a_faulty_call_leaves_no_state_behind() {
    let naughty = "(call $set (i32.const 256) (i32.const 5) (i32.const 0) (i32.const 1) (i32.const 0) (i64.const 0)) unreachable";
    let polite = "(call $get (i32.const 256) (i32.const 5) (i32.const 0)) (if (i32.load8_u (i32.const 0)) (then unreachable))";
    let ran = beside_a_good_pack(&Guest { naughty, polite, ..Guest::default() })
        .scan("naughty\npolite\n");
    assert_eq!(lines_of(&ran, "guest"), ["2"]);
}

#[test]
fn a_runtime_that_starts_up_finds_no_environment_and_no_files() {
    let must_be_empty = "(if (i32.load (i32.const 4)) (then unreachable))";
    let at_start = format!(
        "(call $environment (i32.const 0)) {must_be_empty} (call $files (i32.const 0)) {must_be_empty}"
    );
    let ran =
        beside_a_good_pack(&Guest { at_start: &at_start, ..Guest::default() }).scan("polite\n");
    assert_eq!(ran.places(), ["line@1", "seen@1"]);
}

#[test]
fn a_pack_that_cannot_start_is_refused_and_the_rest_run() {
    let cases = [
        (
            Guest { at_start: "(loop br 0)", ..Guest::default() }.build(),
            "while starting, the pack ran past",
        ),
        (Guest { naughty: "(call $fetch)", ..Guest::default() }.build(), "wasi:http/fetch"),
        (Guest::default().build()[..300].to_vec(), "not a valid WebAssembly component"),
        (wat::parse_str("(module)").unwrap(), "not a valid WebAssembly component"),
        (wat::parse_str("(component)").unwrap(), "does not export"),
        (vec![0; (64 << 20) + 1], "over 64 MiB"),
    ];
    for (wasm, report) in cases {
        let ran =
            beside_a_good_pack(&Guest::default()).write("packs/guest.wasm", wasm).scan("polite\n");
        assert_has(&ran.stderr, "packs/guest.wasm: ");
        assert_has(&ran.stderr, report);
        assert_eq!((ran.code, lines_of(&ran, "good")), (Some(2), vec!["1".to_owned()]));
    }
}

#[test]
fn patterns_that_are_slow_to_match_are_stopped() {
    let slow = |n| {
        format!("[[rule]]\nid = 'r{n}'\npattern = '[a-z]*a.{{{}}}[0-9]'\nsummary = 's'\n", 900 + n)
    };
    let scratch = beside_a_good_pack(&Guest::default());
    scratch.write("packs/slow.toml", pack("slow", &(0..100).map(slow).collect::<String>()));
    let noise: String =
        (0..15_000u32).map(|n| if (n * n / 7 % 11) < 5 { 'a' } else { 'b' }).collect();
    let ran = scratch.scan(&format!("{noise}\npolite\n"));
    assert_has(&ran.stderr, "pack `slow` has patterns that took too long");
    assert_eq!(lines_of(&ran, "good"), ["2"]);
}

#[test]
fn a_new_file_ends_a_quarantine_at_once() {
    let scratch = beside_a_good_pack(&Guest { naughty: "(loop br 0)", ..Guest::default() });
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", &"naughty\n".repeat(10));
    daemon.await_status("quarantined on app until its next try, after 3 faults");
    scratch.append("app.log", "polite\n");
    daemon.await_count("line", 11);
    assert_eq!(daemon.count("seen"), 0);

    scratch.write("packs/guest.wasm", Guest::default().build());
    daemon.await_pack("guest", "state", "running");
    scratch.append("app.log", "polite\n");
    daemon.await_count("seen", 1);
}

#[test]
fn a_component_that_is_costly_to_compile_holds_nothing_up() {
    let scratch = Scratch::new();
    scratch.write("packs/costly.wasm", costly_to_compile());
    let daemon = Daemon::start(&scratch);
    scratch.write("packs/guest.wasm", Guest::default().build());
    daemon.await_pack("guest", "state", "running");
    scratch.append("app.log", "polite\n");
    daemon.await_count("seen", 1);
    assert_has(&daemon.status()["loading"].to_string(), "costly.wasm");
}

#[test]
fn compiled_code_is_kept_only_in_private_and_checked_before_use() {
    let scratch = beside_a_good_pack(&Guest::default());
    scratch.write("test.log", "polite\n");
    let scan = || -> Ran {
        let mut command =
            scratch.command(&["scan", "test.log", "--json", "--no-builtin", "--packs", "packs"]);
        command.env("XDG_CACHE_HOME", scratch.path("cache")).output().unwrap().into()
    };
    assert_eq!(scan().places(), ["line@1", "seen@1"]);
    let folder = scratch.path("cache/picket/compiled");
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);

    let smallest = fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .min_by_key(|path| path.metadata().unwrap().len());
    let (path, intact) = smallest.map(|path| (path.clone(), fs::read(path).unwrap())).unwrap();
    let mut damaged = intact.clone();
    damaged[intact.len() / 3..intact.len() / 2].fill(0xcc);
    fs::write(&path, damaged).unwrap();
    assert_eq!(scan().places(), ["line@1", "seen@1"]);
    assert!(fs::read(&path).unwrap() == intact);

    fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
    assert_has(&scan().stderr, "other users can write to it");
}
