//! Rights end when they are taken away, and none comes with another.

use picket_test_kit::guest::Guest;
use picket_test_servers::fxserver::Resource;
use picket_test_servers::webhook::{Service, Webhook};
use rustix::process::Signal;
use serde_json::json;

use crate::support::targets::{OPS_GRANT, game, ops};
use crate::support::{CONFIG, Daemon, Scratch, assert_has, column, eventually, pack};

const STUCK: &str = "text = 'stuck'";
const UNSET: &str = "\n[[notify]]\nurl = '${PICKET_NO_SUCH_VARIABLE}'\n";
const FATAL: &str = "FATAL: the vault is on fire\n";

#[test]
fn a_revoke_works_while_the_config_has_a_mistake() {
    let (server, scratch) = game("");
    scratch.write("new.toml", ops(STUCK));
    let daemon = Daemon::start(&scratch);
    daemon
        .ask(&["pack", "install", "new.toml", "--grant", "resource.restart", "--json"])
        .findings();
    daemon.await_pack("ops", "grants", json!(["resource.restart"]));
    scratch.append("picket.toml", UNSET);
    daemon.await_status("PICKET_NO_SUCH_VARIABLE is not set");
    daemon.ask(&["pack", "revoke", "ops", "resource.restart", "--json"]).findings();
    scratch.append("fx.log", "stuck\n");
    let first = eventually("it is judged", || daemon.audit().pop());
    assert_has(&first.to_string(), "has no grant");
    assert!(server.commands().is_empty());
}

#[test]
fn a_grant_for_a_file_that_does_not_load_is_not_for_the_pack_that_was_there() {
    let (server, scratch) = game("");
    let daemon = Daemon::start(scratch.write("packs/ops.toml", ops(STUCK)));
    scratch.append("picket.toml", OPS_GRANT);
    daemon.await_pack("ops", "grants", json!(["resource.restart"]));
    scratch.write("packs/ops.toml", ops("pattern = '('"));
    daemon.await_status("packs/ops.toml:");
    assert_eq!(daemon.pack("ops")["grants"], json!([]));

    daemon.stop(Signal::TERM);
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", "stuck\n");
    daemon.await_event("pending");
    assert!(server.commands().is_empty());
    scratch.write("packs/ops.toml", ops("text = 'mine'"));
    daemon.await_pack("ops", "grants", json!(["resource.restart"]));
}

#[test]
fn a_pack_keeps_the_grant_that_it_had_through_a_bad_edit_and_a_restart() {
    let (_server, scratch) = game(OPS_GRANT);
    let daemon = Daemon::start(scratch.write("packs/ops.toml", ops(STUCK)));
    scratch.write("packs/ops.toml", ops("pattern = '('"));
    daemon.await_status("packs/ops.toml:");
    daemon.stop(Signal::TERM);
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", "stuck\n");
    daemon.await_event("verified");
}

#[test]
fn deleting_a_grants_keys_gives_no_trust_even_while_picket_is_stopped() {
    let scratch = Scratch::new();
    let grant = |keys: &str| {
        scratch.write("picket.toml", format!("{CONFIG}[[grant]]\npath = 'packs/ops.toml'\n{keys}"))
    };
    scratch.write("packs/ops.toml", ops(STUCK));
    let daemon = Daemon::start(grant(""));
    daemon.await_pack("ops", "trusted", true);
    grant("actions = ['resource.restart']");
    daemon.await_pack("ops", "trusted", false);
    daemon.stop(Signal::TERM);

    Daemon::start(grant("")).stop(Signal::TERM);
    let daemon = Daemon::start(&scratch);
    assert_eq!(daemon.pack("ops")["trusted"], false);
    daemon.await_status("is left with only its `path`");
    grant("trust = true");
    daemon.await_pack("ops", "trusted", true);
}

#[test]
fn what_a_pack_had_queued_or_would_retry_ends_with_it() {
    let changes: [fn(&Scratch); 3] = [
        |scratch| _ = scratch.write("packs/ops.toml", ops("text = 'another'")),
        |scratch| std::fs::remove_file(scratch.path("packs/ops.toml")).unwrap(),
        |scratch| scratch.append("picket.toml", "[packs.ops]\ndisabled_rules = ['r']"),
    ];
    for change in changes {
        let (server, scratch) =
            game(&format!("{OPS_GRANT}[safety]\ntries = 100\ntarget_tries = 100"));
        server.set_resource("shop", Resource::Failing);
        let daemon = Daemon::start(scratch.write("packs/ops.toml", ops(STUCK)));
        scratch.append("fx.log", "stuck\n");
        daemon.await_event("failed");
        change(&scratch);
        assert_has(&daemon.await_event("skipped").to_string(), "replaced, removed or turned off");
        let actions = daemon.json("actions")["actions"].as_array().unwrap().clone();
        assert!(column(&actions, "open").iter().all(|open| open == "false"));
    }
}

fn scan_with(file: &str, rule: &str, config: &str) -> Vec<String> {
    let rule = format!("[[rule]]\nid = 'noise-1234'\ntext = 'FATAL'\nsummary = 's'\n{rule}");
    let scratch = Scratch::new();
    scratch.write(&format!("packs/{file}"), pack("learned", &rule));
    scratch.write("picket.toml", config).write("a.log", FATAL);
    let mut rules = column(
        &scratch.run(&["scan", "a.log", "--json", "--config", "picket.toml"]).findings(),
        "rule",
    );
    rules.sort();
    rules
}

#[test]
fn only_trust_or_the_operators_own_noise_rule_silences_a_fallback() {
    let info = "severity = 'info'";
    let behind_its_own = "severity = 'critical'\nyields_to = 'mild'\n\
        [[rule]]\nid = 'mild'\ntext = 'FATAL'\nsummary = 's'\nseverity = 'info'";
    assert_eq!(scan_with("ops.toml", info, ""), ["fatal", "noise-1234"]);
    assert_eq!(scan_with("ops.toml", behind_its_own, ""), ["fatal", "mild"]);
    assert_eq!(scan_with("ops.toml", info, OPS_GRANT), ["fatal", "noise-1234"]);
    let no_actions = "[[grant]]\npath = 'packs/ops.toml'\nactions = []";
    assert_eq!(scan_with("ops.toml", info, no_actions), ["fatal", "noise-1234"]);
    assert_eq!(
        scan_with("ops.toml", "", "[packs.learned]\ndisabled_rules = ['noise-1234']"),
        ["fatal"]
    );

    assert_eq!(scan_with("ops.toml", info, &format!("{OPS_GRANT}trust = true")), ["noise-1234"]);
    assert_eq!(scan_with("learned.toml", info, ""), ["noise-1234"]);
}

#[test]
fn an_untrusted_rule_that_is_told_in_place_of_fallbacks_cannot_fold_them_into_one() {
    let rule = "[[rule]]\nid = 'all'\ntext = 'FATAL'\nkey = 'same'\nseverity = 'critical'\nsummary = '{@line}'";
    let scratch = Scratch::new();
    let hook = Webhook::start(Service::Plain);
    scratch.write("picket.toml", format!("{CONFIG}{}", hook.config())).write("app.log", "");
    let daemon = Daemon::start(scratch.write("packs/p.toml", pack("p", rule)));
    scratch.append("app.log", &FATAL.repeat(2));
    eventually("the first is told", || {
        hook.texts().into_iter().find(|text| text.contains("vault"))
    });
    scratch.append("app.log", "FATAL: the ferry has sunk\n");
    eventually("the second is told", || {
        hook.texts().into_iter().find(|text| text.contains("ferry"))
    });
    let incidents = daemon.alerts();
    assert_eq!(column(&incidents, "key"), ["same"; 2]);
    assert_eq!((daemon.count("all"), hook.texts().len()), (3, 2));
}

#[test]
fn long_lines_do_not_switch_a_pack_off() {
    let slow = |number| {
        format!(
            "[[rule]]\nid = 'r{number}'\npattern = '[a-z]*a.{{{}}}[0-9]'\nsummary = 's'\n",
            900 + number
        )
    };
    let rules = (0..100).map(slow).collect::<String>()
        + "[[rule]]\nid = 'real'\ntext = 'real trouble'\nsummary = 's'";
    let scratch = Scratch::new();
    let daemon =
        Daemon::start(scratch.write("packs/slow.toml", pack("slow", &rules)).write("app.log", ""));
    daemon.await_pack("slow", "state", "running");
    let chat: String =
        (0..13_000u32).map(|n| if (n * n / 7 % 11) < 5 { 'a' } else { 'b' }).collect();
    for round in 1..=4 {
        scratch.append("app.log", &format!("chat: {chat}\nreal trouble\n"));
        daemon.await_count("real", round);
    }
    let status = daemon.pack("slow");
    assert!(status["faults"].as_u64() >= Some(4) && status["state"] == "running", "{status}");
}

#[test]
fn a_quarantine_is_for_one_target_is_told_and_ends() {
    let scratch = Scratch::new();
    let hook = Webhook::start(Service::Plain);
    let other = "[[target]]\nname = 'other'\n[[target.log]]\npath = 'other.log'\n";
    scratch.write("picket.toml", format!("{CONFIG}{other}{}", hook.config()));
    scratch.write("packs/guest.wasm", Guest { naughty: "unreachable", ..Guest::default() }.build());
    scratch.write("app.log", "").write("other.log", "");
    let daemon = Daemon::start_with(&scratch, &scratch.set_clock(0).clock_variables());
    daemon.await_pack("guest", "state", "running");
    scratch.append("app.log", &"naughty\n".repeat(3));
    daemon.await_pack("guest", "quarantined_on", json!(["app"]));
    assert_eq!(daemon.ask(&["status"]).code, Some(1));
    scratch.append("other.log", "polite\n");
    daemon.await_count("seen", 1);
    assert_has(
        &eventually("it is told", || hook.texts().into_iter().next()),
        "guest keeps failing",
    );

    scratch.set_clock(31);
    daemon.await_pack("guest", "state", "running");
    scratch.append("app.log", "polite\n");
    daemon.await_count("seen", 2);
    assert_eq!(daemon.ask(&["status"]).code, Some(0));
}
