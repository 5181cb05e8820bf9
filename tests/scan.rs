#[path = "scan/asker.rs"]
mod asker;
#[path = "scan/folder.rs"]
mod folder;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use flate2::write::GzEncoder;
use picket_test_kit::guest::Guest;

use crate::support::{Ran, Scratch, assert_has, binary, column, pack};

const SHOP: &str = r#"
[[rule]]
id = "payment-timeout"
pattern = 'payment (?<order>\S+) timed out$'
summary = "Order {order} timed out"
advice = "Call the bank."
"#;

fn shop() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("packs/shop.toml", pack("shop", SHOP));
    scratch
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_finding_has_the_keys_of_the_contract() {
    let finding = shop().scan("fine\npayment 17 timed out\n").findings().remove(0);
    let expected = serde_json::json!({
        "pack": "shop", "rule": "payment-timeout", "severity": "error", "summary": "Order 17 timed out",
        "line": 2, "fields": { "order": "17" }, "fallback": false, "actions": [],
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&finding[key], value);
    }
}

#[test]
fn a_log_gives_the_same_however_it_was_saved() {
    let log = "payment 1 timed out\n\npayment é timed out";
    let utf16 = ["\u{feff}", log].concat().encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [Vec<u8>; 6] = [
        log.into(),
        format!("\u{feff}{}\r\n", log.replace('\n', "\r\n")).into(),
        log.replace("timed", "\x1b[1;31mtimed\x1b[0m").into(),
        [b"\xff\x00 ", log.as_bytes()].concat(),
        utf16,
        [gzip(&log[..9]), gzip(&log[9..])].concat(),
    ];
    for form in forms {
        let findings = shop()
            .write("a.log", &form)
            .run(&["scan", "a.log", "--json", "--packs", "packs"])
            .findings();
        assert_eq!(
            column(&findings, "summary"),
            ["Order 1 timed out", "Order é timed out"],
            "{form:?}"
        );
        assert_eq!(column(&findings, "line"), ["1", "3"]);
    }
}

#[test]
fn findings_keep_their_lines_and_their_order_across_reads() {
    let log: String = (1..=30_000)
        .map(|n| {
            if n % 7 == 0 {
                format!("payment {n} timed out\n")
            } else if n % 1000 == 1 {
                "it failed\n".into()
            } else {
                "nothing to see\n".into()
            }
        })
        .collect();
    let findings =
        shop().write("a.log", log).run(&["scan", "a.log", "--json", "--packs", "packs"]).findings();
    let expected: Vec<String> =
        (1..=30_000).filter(|n| n % 7 == 0 || n % 1000 == 1).map(|n| n.to_string()).collect();
    assert_eq!(column(&findings, "line"), expected);
}

#[test]
fn a_finding_from_a_pipe_is_not_held_back_when_the_pipe_goes_quiet() {
    let scratch = shop();
    let mut command = scratch.command(&["scan", "--json", "--packs", "packs"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let mut findings = BufReader::new(child.stdout.take().unwrap()).lines();
    stdin.write_all(b"payment 1 timed out\n    at pay (shop.js:1:2)\n").unwrap();
    assert_has(&findings.next().unwrap().unwrap(), r#""last_line":2"#);
    stdin.write_all(b"something failed\n").unwrap();
    assert_has(&findings.next().unwrap().unwrap(), r#""fallback":true"#);
    drop(stdin);
    assert!(child.wait().unwrap().success());
}

#[test]
fn the_exit_status_follows_fail_on() {
    let scratch = shop();
    scratch.write("a.log", "payment 1 timed out\n");
    let code =
        |more: &[&str]| scratch.run(&[&["scan", "a.log", "--packs", "packs"], more].concat()).code;
    assert_eq!(code(&[]), Some(0));
    assert_eq!(code(&["--fail-on", "warning"]), Some(1));
    assert_eq!(code(&["--fail-on", "ERROR"]), Some(1));
    assert_eq!(code(&["--fail-on", "critical"]), Some(0));
    assert_eq!(code(&["--fail-on", "dire"]), Some(2));
}

#[test]
fn a_log_that_cannot_be_read_is_named_and_the_others_are_still_scanned() {
    let scratch = shop();
    let archive = gzip("payment 1 timed out\n");
    scratch
        .write("cut.gz", &archive[..archive.len() - 4])
        .write("good.log", "payment 2 timed out\n");
    let ran = scratch.run(&[
        "scan",
        "missing.log",
        "packs",
        "cut.gz",
        "good.log",
        "--json",
        "--packs",
        "packs",
    ]);
    for part in ["cannot read missing.log", "nothing was checked in packs", "cannot read cut.gz"] {
        assert_has(&ran.stderr, part);
    }
    assert_eq!(
        (ran.code, column(&ran.json(), "source")),
        (Some(2), vec!["cut.gz".into(), "good.log".into()])
    );
}

#[test]
fn the_report_ranks_groups_and_ends_with_the_unexplained() {
    let log = "job 1 failed\npayment 1 timed out\njob 2 failed\npayment 2 timed out\nKilled process 7 (mysqld) total-vm:1kB, anon-rss:1kB\n";
    let report = shop().write("a.log", log).run(&["scan", "a.log", "--packs", "packs"]).stdout;
    let parts = [
        "linux/out-of-memory",
        "ERROR 2× Order 1 timed out",
        "2 │ payment 1 timed out",
        "Advice  Call the bank.",
        "Unexplained",
        "2× job 1 failed",
        "Read 5 lines",
    ];
    let places: Vec<usize> = parts
        .iter()
        .map(|part| report.find(part).unwrap_or_else(|| panic!("{part}: {report}")))
        .collect();
    assert!(places.is_sorted(), "{report}");
    assert!(!report.contains('\x1b'));
}

#[test]
fn on_a_terminal_there_is_colour_but_none_of_the_logs_or_the_packs_own_codes() {
    let scratch = shop();
    scratch.write("packs/shop.toml", pack("shop", &SHOP.replace("Call", r"\u001b]0;title\u0007")));
    scratch.write("a.log", "payment \u{202e}1\u{9b} timed out\n");
    let mut script = scratch.program("script");
    script.args(["-qec", &format!("{} scan a.log --packs packs", binary()), "/dev/null"]);
    let shown =
        Ran::from(script.env("TERM", "xterm").env_remove("NO_COLOR").output().unwrap()).stdout;
    assert_has(&shown, "\x1b[31mERROR");
    assert_has(&shown, r"Order \u{202e}1\u{9b} timed out");
    assert_has(&shown, r"\u{1b}]0;title\u{7}");
    assert!(!shown.contains(['\u{202e}', '\u{9b}', '\u{7}']));
}

#[test]
fn a_reader_that_leaves_early_is_no_error() {
    let scratch = shop();
    scratch.write("a.log", "payment 1 timed out\n".repeat(20_000));
    let script =
        format!("set -o pipefail; {} scan a.log --json --packs packs | head -n 1", binary());
    assert_eq!(
        Ran::from(scratch.program("bash").args(["-c", &script]).output().unwrap()).findings().len(),
        1
    );
}

#[test]
fn fail_on_never_passes_lines_that_were_not_judged() {
    let scratch = Scratch::new();
    scratch.write("long.log", "fatal: no\n".repeat(5000)).write("a.log.xz", b"\xfd7zXZ\0fatal");
    let mut scan = scratch.command(&["scan", "long.log", "--json", "--fail-on", "error"]);
    let mut unread = scan.stdout(Stdio::piped()).spawn().unwrap();
    drop(unread.stdout.take());
    assert_eq!(unread.wait().unwrap().code(), Some(1));

    let archive = scratch.run(&["scan", "a.log.xz", "--fail-on", "error"]);
    assert_has(&archive.stderr, "xzcat FILE | picket scan");
    scratch.write("guest.wasm", Guest { naughty: "unreachable", ..Guest::default() }.build());
    let faulted = scratch.write("a.log", "naughty\n").run(&[
        "scan",
        "a.log",
        "--packs",
        "guest.wasm",
        "--fail-on",
        "error",
    ]);
    assert_has(&faulted.stderr, "it was restarted");
    assert_eq!((archive.code, faulted.code), (Some(2), Some(2)));
}

#[test]
fn json_has_no_character_that_a_terminal_obeys() {
    let ran = Scratch::new()
        .write("a.log", "fatal \u{9b}2J \u{202e}\n")
        .run(&["scan", "a.log", "--json"]);
    assert!(ran.stdout.is_ascii(), "{}", ran.stdout);
    assert_eq!(ran.findings()[0]["evidence"][0]["text"], "fatal \u{9b}2J \u{202e}");
}
