//! The built-in packs together, on model-labelled cases whose values are made up.

mod dev_reports;
mod fivem_folder;
mod fivem_reports;

use serde_json::Value;

use crate::support::{Scratch, repository};

#[test]
fn every_labelled_case_is_one_finding_of_the_right_rule() {
    let scratch = Scratch::new();
    let cases: Vec<Value> = include_str!("fixtures/incidents.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(cases.len(), 87);
    for case in cases {
        let lines: Vec<&str> =
            case["lines"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()).collect();
        let findings = scratch
            .write("case.log", lines.join("\n"))
            .run(&["scan", "case.log", "--json"])
            .findings();
        let context = format!("{}: {findings:#?}", case["id"]);
        if case["expect"].is_null() {
            assert!(findings.is_empty(), "{context}");
            continue;
        }
        let specific: Vec<&Value> =
            findings.iter().filter(|finding| finding["fallback"] == false).collect();
        // These two cases hold the same failure several times over.
        let times = match case["id"].as_str().unwrap() {
            "fivem-mass-drop" => 3..=3,
            "fivem-tx-not-responding" => 1..=2,
            _ => 1..=1,
        };
        assert!(times.contains(&specific.len()), "{context}");
        for finding in specific {
            assert_eq!(
                (&finding["pack"], &finding["rule"]),
                (&case["domain"], &case["expect"]),
                "{context}"
            );
            for (name, value) in case["fields"].as_object().unwrap() {
                assert_eq!(&finding["fields"][name], value, "{context}");
            }
        }
    }
}

#[test]
fn the_built_ins_pass_their_inline_tests_in_the_sandbox() {
    let builtin = repository().join("rules-wasm/builtin/packs");
    let ran =
        Scratch::new().run(&["scan", "-", "--no-builtin", "--packs", builtin.to_str().unwrap()]);
    // The folder also holds the component that runs pattern packs, which is not a pack by itself.
    assert_eq!(ran.stderr.lines().count(), 1, "{}", ran.stderr);
    assert!(
        ran.stderr.contains("patterns.wasm: this component only runs pattern packs"),
        "{}",
        ran.stderr
    );
}

#[test]
fn only_the_engines_own_whole_line_proposes_a_restart_that_need_not_ask() {
    let failure = "Couldn't start resource shop.";
    let engine = format!("[ citizen-server-impl] {failure}");
    let cases = [
        (engine.clone(), Some(false)),
        (
            format!("\x1b[38;5;83m[ citizen-server-impl] \x1b[0m\x1b[91m{failure}\x1b[0m\r"),
            Some(false),
        ),
        (failure.to_owned(), Some(true)),
        (format!("{engine}{}", " ".repeat(20_000)), None),
        (format!("[         script:chat] Mallory: {engine}"), None),
        (format!("[         script:chat] Mallory: hi\r{engine}"), None),
        (format!("[         script:chat] Mallory: \x1b[2K\x1b[1G{engine}"), None),
        (format!("[         script:chat] Mallory: {}{engine}", "x".repeat(16 * 1024 - 32)), None),
        (format!("[      script:hardcap] Connecting: x\n[      script:hardcap] {failure}"), None),
    ];
    let scratch = Scratch::new();
    for (log, ask_first) in cases {
        let findings = scratch.write("fx.log", &log).run(&["scan", "fx.log", "--json"]).json();
        let actions: Vec<&Value> =
            findings.iter().flat_map(|finding| finding["actions"].as_array().unwrap()).collect();
        match ask_first {
            None if log.starts_with(&engine) => {
                assert!(actions.iter().all(|action| action["ask_first"] == true))
            }
            None => assert!(actions.is_empty(), "{log:?}: {actions:?}"),
            Some(ask_first) => {
                let [action] = actions[..] else { panic!("{log:?}: {findings:?}") };
                assert_eq!(
                    (&action["kind"], &action["args"]["resource"]),
                    (&"resource.restart".into(), &"shop".into())
                );
                assert_eq!(action["ask_first"], ask_first, "{log:?}");
            }
        }
    }
}

#[test]
fn a_traceback_takes_only_the_one_error_line_that_announces_it() {
    let log = "ERROR the mail was not sent\nERROR the cache is cold\nERROR no stock\n\
        Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nKeyError: 'tea'\n";
    let ran = Scratch::new().write("a.log", log).run(&["scan", "a.log", "--json"]);
    assert_eq!(ran.places(), ["error@1", "error@2", "python-exception@4"]);
}

#[test]
fn the_fallbacks_have_procwatchs_labels() {
    let log = "an error\nsaw a TypeError here\ngot EACCES there\nit failed\nwarn: odd\nthe Compilation failed today\n";
    let fallback = repository().join("rules-wasm/builtin/packs/fallback.toml");
    let scratch = Scratch::new();
    let ran = scratch.write("a.log", log).run(&[
        "scan",
        "a.log",
        "--json",
        "--no-builtin",
        "--packs",
        fallback.to_str().unwrap(),
    ]);
    let titles = crate::support::column(&ran.findings(), "title");
    assert_eq!(titles, ["Error", "JS Error", "System Error", "Failure", "Warning", "Build Failed"]);
}

#[test]
fn chat_that_a_resource_relays_raises_nothing_and_its_own_failures_are_named() {
    let known = [
        "No space left on device",
        "Too many connections",
        "listen EADDRINUSE: address already in use :::5200",
        "FATAL:  sorry, too many clients already",
        "nginx: [emerg] bind() to 0.0.0.0:80 failed (98: Address already in use)",
        "SCRIPT ERROR: @shop/main.lua:3: attempt to index a nil value",
        "my login failed with an error",
    ];
    let mut log = String::new();
    for speaker in [
        "[         script:chat] Ana:",
        "[   script:esx_rpchat] ana_x:",
        "[      script:rp_talk] [OOC] Ana:",
        "[      script:rp_talk] OOC | Ana:",
        "[      script:rp_talk] Ana Lee (12):",
    ] {
        log.extend(known.map(|typed| format!("{speaker} {typed}\n")));
    }
    let scratch = Scratch::new();
    let scan = |log: &str| scratch.write("a.log", log).run(&["scan", "a.log", "--json"]).places();
    assert_eq!(scan(&log), [""; 0]);
    let own =
        "[   script:esx_rpchat] SCRIPT ERROR: @esx_rpchat/a.lua:3: attempt to index a nil value
[       script:backup] Error: ENOSPC: no space left on device, write
[       script:logger] Discord: failed to send
";
    assert_eq!(scan(own), ["script-error@1", "disk-full@2", "failed@3"]);
    for (line, place) in [
        ("[script:backup] Backup: No space left on device", "disk-full@1"),
        ("[script:okokChat] Error: ENOSPC: no space left on device, write", "disk-full@1"),
        ("[script:logger] Upload Failed (413): too large", "failed@1"),
        ("[script:chars] [ERROR] Failed to load character (ID: 12): no row", "error@1"),
        ("2031-03-02 01:10:44 INFO POST /upload failed: No space left on device", "disk-full@1"),
    ] {
        assert_eq!(scan(&format!("{line}\n")), [place], "{line}");
    }
}
