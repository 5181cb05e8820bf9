//! `pack new`, `pack test` and `pack build`, where no compiler is needed.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{run, succeed};
use crate::support::{Daemon, Scratch, assert_has, column, pack, repository};

const FAILING: &str = r#"
[[rule]]
id = "paid"
pattern = 'paid (?<sum>\d)'
summary = "Paid {sum}"
must_fire = [
    "paid 4",
    "refund 4",
]
must_not_fire = "unpaid 7"
[[rule.test]]
name = "whole sum"
lines = "paid 42"
fields = { sum = "42" }

[[rule]]
id = "refund"
text = "refund"
summary = "Refunded"
must_not_fire = "fund"
"#;

#[test]
fn a_new_pack_passes_and_nothing_is_overwritten() {
    let scratch = Scratch::new();
    succeed(&scratch, "picket pack new packs/shop; picket pack new packs/v1.2.TOML");
    let runs = succeed(&scratch, "picket pack test packs packs/shop --json").findings();
    assert_eq!(column(&runs, "pack"), ["shop", "v1.2", "shop"]);
    assert_eq!(column(&runs, "passed"), ["2", "2", "2"]);
    succeed(&scratch, "picket pack check --strict packs");

    scratch.write("packs/shop.toml", "mine").write("crate/notes", "mine");
    for (arguments, error) in [
        ("packs/shop", "packs/shop.toml: it already exists"),
        ("crate --rust", "crate: it already exists"),
        ("'my shop'", "cannot name a pack"),
        (".hidden", "cannot name a pack"),
        (".. --rust", "cannot name a pack"),
        ("crate/notes/shop", "cannot write it"),
    ] {
        let ran = run(&scratch, &format!("picket pack new {arguments}"));
        assert_eq!(ran.code, Some(2), "{arguments}");
        assert_has(&ran.stderr, error);
    }
    assert_eq!(
        succeed(&scratch, "ls -A crate packs; cat packs/shop.toml").stdout,
        "crate:\nnotes\n\npacks:\nshop.toml\nv1.2.toml\nmine"
    );
    assert_has(&succeed(&scratch, "picket pack new linux").stderr, "name of a built-in pack");
}

#[test]
fn every_failure_is_reported_with_its_line_and_what_fired() {
    let scratch = Scratch::new();
    scratch.write("till.toml", pack("till", FAILING));
    let ran = run(&scratch, "picket pack test till.toml --json");
    let [result] = &ran.json()[..] else { panic!("{}", ran.stderr) };
    assert_eq!((ran.code, &result["tests"], &result["passed"]), (Some(1), &json!(5), &json!(2)));
    assert_eq!(result["untested"], json!(["refund"]));
    let failures = result["failures"].as_array().unwrap();
    assert_eq!(column(failures, "line"), ["11", "13", "14"]);
    assert_eq!(column(failures, "file"), ["till.toml"; 3]);
    assert_eq!(failures[0]["fired"][0]["rule"], "refund");
    assert_eq!(failures[2]["fired"][0]["fields"], json!({ "sum": "4" }));

    let shown = run(&scratch, "picket pack test").stdout;
    assert_has(&shown, "till.toml:11: test `must_fire` failed: `paid` did not fire");
    assert_has(&shown, "Fired     refund: Refunded");
    assert_has(&shown, "till 1: 3 of 5 tests failed\n  No test makes these rules fire: refund");
}

#[test]
fn a_pack_that_does_not_load_stops_no_other() {
    let scratch = Scratch::new();
    scratch.write("a.toml", pack("a", "[[rule]]\nid = 'r'\npattern = '('\nsummary = 's'"));
    scratch.write("b.wasm", "not a component").write("c.toml", pack("c", FAILING));
    let ran = run(&scratch, "picket pack test . missing.toml --json");
    assert_eq!((ran.code, column(&ran.json(), "pack")), (Some(2), vec!["c".to_owned()]));
    for error in ["a.toml:6: invalid regex", "b.wasm: it is not a valid", "missing.toml: cannot"] {
        assert_has(&ran.stderr, error);
    }
    assert_has(&run(&scratch, "mkdir none; picket pack test none").stderr, "there is no pack");
}

#[test]
fn a_built_pack_finds_what_its_toml_does_and_is_not_compiled_anew() {
    let scratch = Scratch::new();
    let toml = fs::read_to_string(repository().join("rules-wasm/builtin/packs/dev.toml")).unwrap();
    scratch.write("dev.toml", format!("\u{feff}{}", toml.replace('\n', "\r\n")));
    let log = include_str!("../fixtures/incidents.jsonl").lines().flat_map(|case| {
        let lines = serde_json::from_str::<serde_json::Value>(case).unwrap()["lines"].take();
        serde_json::from_value::<Vec<String>>(lines).unwrap()
    });
    scratch.write("app.log", log.collect::<Vec<_>>().join("\n"));
    let scan = |pack: &str| {
        let command = format!("picket scan app.log --json --no-builtin --packs {pack}");
        let mut findings = succeed(&scratch, &command).findings();
        for finding in &mut findings {
            finding["time"].take();
        }
        findings
    };
    let build = "picket=$(command -v picket); PATH= $picket pack build dev.toml -o dev.wasm";
    succeed(&scratch, &format!("export XDG_CACHE_HOME=$PWD/cache; {build}"));
    assert_eq!(fs::read_dir(scratch.path("cache/picket/compiled")).unwrap().count(), 1);
    let findings = scan("dev.toml");
    assert!(findings.len() > 10, "{}", findings.len());
    assert_eq!(scan("dev.wasm"), findings);

    // With a section of another tool's, it is no longer the component that this Picket carries.
    let marked = [&fs::read(scratch.path("dev.wasm")).unwrap()[..], b"\0\x05\x04note"].concat();
    scratch.write("marked.wasm", marked);
    assert_eq!(scan("marked.wasm"), findings);
}

#[test]
fn only_a_pack_that_passes_reaches_a_live_folder() {
    let scratch = Scratch::new();
    let build = "umask 022; picket pack build shop.toml -o packs/shop.wasm --json";
    succeed(&scratch, "picket pack new shop; mkdir packs");
    let daemon = Daemon::start(&scratch);
    assert_eq!(succeed(&scratch, build).findings()[0]["tests"], 2);
    daemon.await_pack("shop", "state", "running");
    let file = scratch.path("packs/shop.wasm");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o644);
    let good = fs::read(&file).unwrap();

    scratch.write("shop.toml", pack("shop", FAILING));
    let ran = run(&scratch, build);
    assert_eq!((ran.code, ran.stdout.as_str()), (Some(2), ""));
    assert_has(&ran.stderr, "shop.toml:11: test");
    assert!(fs::read(&file).unwrap() == good);
    assert_eq!(succeed(&scratch, "ls -A packs").stdout, "shop.wasm\n");
    scratch.append("app.log", "payment 3 timed out\n");
    daemon.await_count("payment-timeout", 1);

    assert_has(&run(&scratch, "picket pack build shop.toml -o shop.toml").stderr, "ends in .wasm");
    assert_has(&run(&scratch, "picket pack build packs -o a.wasm").stderr, "name one pack");
}
