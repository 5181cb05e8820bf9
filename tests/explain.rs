//! `picket explain`, by itself and against a daemon.

use serde_json::{Value, json};

use crate::support::targets::{START_FAILED, game};
use crate::support::{Daemon, Ran, Scratch, assert_has, column, pack};

const SHOP: &str = r#"
[[rule]]
id = "stuck"
pattern = '^stuck (?<name>\S+)'
exclude = 'on purpose'
summary = "Stuck"
action = [{ kind = "resource.restart", args = { resource = "{name}" } }]

[[rule]]
id = "flood"
pattern = '^slow query'
count = 4
within = "1h"
summary = "Many slow queries"

[[rule]]
id = "crash"
pattern = '^low memory'
then = '^worker exited'
within = "10m"
summary = "Crashed"

[[rule]]
id = "unfinished"
pattern = '^backup began'
without = '^backup ended'
within = "1h"
summary = "No end"
"#;

fn explain(scratch: &Scratch, words: &[&str]) -> Value {
    scratch.run(&[&["explain", "--json"], words].concat()).findings().remove(0)
}

/// Formats each trigger as `rule outcome: note`.
fn triggers(trace: &Value) -> String {
    let text = |object: &Value, key: &str| object[key].as_str().unwrap_or_default().to_owned();
    let line = |trigger| {
        format!(
            "{} {}: {}\n",
            text(trigger, "rule"),
            text(trigger, "outcome"),
            text(trigger, "note")
        )
    };
    trace["triggers"].as_array().unwrap().iter().map(line).collect()
}

fn decision(trace: &Value) -> String {
    let decision = &trace["findings"][0]["decisions"][0];
    format!("{}: {}", decision["verdict"].as_str().unwrap(), decision["why"].as_str().unwrap())
}

#[test]
fn it_says_why_a_rule_that_matched_gave_no_finding() {
    let scratch = Scratch::new();
    scratch.write("packs/shop.toml", pack("shop", SHOP));
    let lines = ["stuck a on purpose", "slow query", "low memory", "backup began", "backup ended"];
    let trace = explain(&scratch, &[&["--packs", "packs", "--no-builtin"], &lines[..]].concat());
    assert_eq!(trace["findings"], json!([]));
    assert_eq!(
        triggers(&trace),
        "stuck excluded: the line also matches `on purpose`\n\
         flood counted: it takes 3 more such lines within 1h\n\
         crash counted: the rule remembers it for 10m; it also looks for `^worker exited`\n\
         unfinished waiting: the rule decides in 1h; it also looks for `^backup ended`\n\
         unfinished cleared: it ends what the rule was waiting for\n"
    );
    assert_eq!(column(trace["triggers"].as_array().unwrap(), "line"), ["1", "2", "3", "4", "5"]);
    let trace = explain(&scratch, &["Error: listen EADDRINUSE: address already in use :::3000"]);
    assert_eq!(trace["findings"].as_array().unwrap().len(), 1);
    assert_has(&triggers(&trace), " hidden: dev/");
    assert_has(&scratch.run(&["explain", "all is well"]).stdout, "No rule matches");
}

#[test]
fn it_names_the_grant_protection_or_setting_that_decides() {
    let (server, scratch) = game("");
    scratch.write("packs/shop.toml", pack("shop", SHOP));
    assert_has(
        &decision(&explain(&scratch, &[START_FAILED])),
        "run: it is SAFE, and its pack is b",
    );
    let base = scratch.read("picket.toml");
    let grant = "[[grant]]\npath = 'packs/shop.toml'\nactions = ['resource.restart']\n";
    for (more, line, expected) in [
        ("", "stuck shop", "ask: shop/stuck has no grant for `resource.restart`"),
        (grant, "stuck shop", "shop.toml has a grant for it; shop may be tried 3 times in 10m"),
        (grant, "stuck oxmysql", "ask: oxmysql is a protected resource"),
        (grant, "stuck a;quit", "refuse: "),
        ("[safety]\napprovals = false", "stuck shop", "refuse: shop/stuck has no grant"),
        ("[safety]\ndry_run = true", START_FAILED, "dry-run: not sent"),
        ("[packs.shop]\nshadow = true", "stuck shop", "skip: its pack is in shadow; otherwise ask"),
    ] {
        scratch.write("picket.toml", format!("{base}{more}"));
        assert_has(&decision(&explain(&scratch, &[line, "--config", "picket.toml"])), expected);
    }
    assert_eq!((server.rcon_datagrams(), server.http_requests()), (0, 0));
    assert!(!scratch.path("state").exists());
}

#[test]
fn against_a_daemon_it_sees_the_real_counts_and_budget_and_changes_neither() {
    let (server, scratch) = game("[target.safety]\ntries = 1");
    scratch.write("packs/shop.toml", pack("shop", SHOP));
    let daemon = Daemon::start(&scratch);
    let ask = |line| explain(&scratch, &[line, "--config", "picket.toml"]);
    assert_has(&decision(&ask(START_FAILED)), "this is try 1");
    scratch.append("fx.log", &format!("slow query\nslow query\n{START_FAILED}"));
    daemon.await_event("verified");
    let audit = daemon.audit();
    let events = daemon.pack("shop")["events"].clone();
    assert_eq!(events, 2);
    for _ in 0..3 {
        assert_eq!(decision(&ask(START_FAILED)), "escalate: shop was tried 1 time in 10m");
        assert_has(&triggers(&ask("slow query")), "it takes 1 more such line ");
    }
    assert_eq!((daemon.audit(), &daemon.pack("shop")["events"]), (audit, &events));
    assert_eq!((daemon.count("flood"), server.commands().len()), (0, 1));
    assert_eq!(daemon.post_as_agent("explain", &json!({ "text": "a" })).0, 403);
    drop(daemon);
    assert_has(&decision(&ask(START_FAILED)), "escalate");
}

#[test]
fn it_reads_a_trace_from_standard_input_and_refuses_a_whole_log() {
    let scratch = Scratch::new();
    let piped = |text: &str| -> Ran {
        let input = std::fs::File::open(scratch.write("in", text).path("in")).unwrap();
        scratch.command(&["explain", "--json"]).stdin(input).output().unwrap().into()
    };
    let trace =
        "\u{feff}Traceback (most recent call last):\r\n  File \"a.py\", line 1\r\nKeyError: 'a'";
    let finding = &piped(trace).findings()[0]["findings"][0];
    assert_eq!((&finding["first_line"], &finding["last_line"]), (&json!(1), &json!(3)));
    for (text, why) in [("\n".to_owned(), "no line"), ("a\n".repeat(501), "over 500 lines")] {
        let ran = piped(&text);
        assert_eq!(ran.code, Some(2));
        assert_has(&ran.stderr, why);
    }
}

#[test]
fn it_always_says_what_it_went_by() {
    let (_server, scratch) = game("");
    scratch.write("packs/shop.toml", pack("shop", SHOP));
    let said = |words: &[&str]| {
        let mut command = scratch.command(words);
        let ran: Ran = command.env("XDG_CONFIG_HOME", scratch.path("own")).output().unwrap().into();
        ran.stdout
    };
    let alone = said(&["explain", "stuck shop"]);
    assert_has(&alone, "Packs: fivem, ");
    assert_has(&alone, "On a stand-in target");
    assert!(!alone.contains("not used") && !alone.contains("picket replay"), "{alone}");
    assert_has(&said(&["explain", "fx.log"]), "try `picket replay fx.log`");

    scratch.write("own/picket/config.toml", "");
    for words in [["explain", "stuck shop"], ["replay", "fx.log"]] {
        assert_has(&said(&words), "were not used: add --config ");
        assert_has(&said(&words), "own/picket/config.toml");
    }
    let with_config = || said(&["explain", "all is well", "--config", "picket.toml"]);
    let down = with_config();
    let _daemon = Daemon::start(&scratch);
    for said in [down, with_config()] {
        assert_has(&said, "shop.\nOn rp, ");
        assert!(!said.contains("not used"), "{said}");
    }
}

#[test]
fn it_sheds_the_proposals_that_the_daemon_would() {
    let scratch = Scratch::new();
    scratch.write("packs/shop.toml", pack("shop", SHOP));
    let lines: String = (0..40).map(|number| format!("stuck r{number}\n")).collect();
    let trace = explain(&scratch, &["--packs", "packs", &lines]);
    let findings = trace["findings"].as_array().unwrap().iter();
    let is_shed = findings.map(|finding| finding["decisions"].to_string().contains("it is shed"));
    assert_eq!(is_shed.collect::<Vec<_>>(), [&[false; 32][..], &[true; 8]].concat());
}

#[test]
fn it_says_which_incident_a_line_would_end() {
    let line = "Mar  2 01:10:49 web1 systemd[1]: Started shop.service - Shop.";
    let scratch = Scratch::new();
    assert_eq!(
        triggers(&explain(&scratch, &[line])),
        "unit-failed cleared: it ends any open incident of this rule with the key `shop.service`, \
         and says \"shop.service has started again\"\n"
    );
    assert!(!scratch.run(&["explain", line]).stdout.contains("nothing would be done"));
    assert_eq!(triggers(&explain(&scratch, &[&format!("[         script:chat] {line}")])), "");
}
