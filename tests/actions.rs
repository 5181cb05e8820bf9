//! From a line or a command to the game server, against the FXServer stand-in.

use picket_test_servers::fxserver::{PASSWORD, Resource};
use picket_test_servers::webhook::{Service, Webhook};
use rustix::process::Signal;
use serde_json::json;

use crate::support::targets::{START_FAILED, game};
use crate::support::{Daemon, assert_has, column, eventually, pack};

const PROPOSING: &str = r#"
[[rule]]
id = "stuck"
pattern = '^stuck (?<name>.+)$'
summary = "Stuck"
action = [{ kind = "resource.restart", args = { resource = "{name}" } }]
"#;

fn count(events: &[String], event: &str) -> usize {
    events.iter().filter(|other| *other == event).count()
}

#[test]
fn ten_failures_give_three_restarts_and_one_escalation_through_kills() {
    let (server, scratch) = game("");
    let mut daemon = Daemon::start(&scratch);
    for failure in 1..=10 {
        server.set_resource("shop", Resource::Stopped);
        scratch.append("fx.log", START_FAILED);
        daemon.await_count("resource-start-failed", failure);
        let (event, times) =
            if failure <= 3 { ("verified", failure as usize) } else { ("escalated", 1) };
        eventually(event, || (count(&daemon.events(), event) == times).then_some(()));
        if failure % 2 == 0 {
            daemon.stop(Signal::KILL);
            daemon = Daemon::start(&scratch);
        }
    }
    assert_eq!(server.commands(), ["ensure shop"; 3]);
    assert_eq!(count(&daemon.events(), "escalated"), 1);
    daemon.await_status("Picket has given up on rp: shop was tried 3 times in 10m");
}

#[test]
fn a_resource_that_will_not_start_is_given_up_on_with_one_message() {
    let hook = Webhook::start(Service::Plain);
    let (server, scratch) = game(&(hook.config() + "min_severity = 'critical'"));
    server.set_resource("shop", Resource::Failing);
    server.log_to(scratch.path("fx.log"));
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", &START_FAILED.repeat(10));
    let text = eventually("a person is told", || hook.texts().pop());
    assert_has(&text, "Picket has stopped trying to mend shop");
    daemon.await_count("gave-up", 1);
    daemon.await_status("0 waiting");
    assert_eq!(hook.texts().len(), 1);
    let events = daemon.events();
    assert_eq!(
        (server.commands().len(), count(&events, "failed"), count(&events, "escalated")),
        (3, 3, 1)
    );
}

#[test]
fn a_kill_between_intent_and_outcome_is_unknown_and_never_retried() {
    let (server, scratch) = game("");
    server.drop_replies(true);
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", START_FAILED);
    eventually("it is sent", || server.commands().pop());
    daemon.stop(Signal::KILL);
    server.drop_replies(false);
    let daemon = Daemon::start(&scratch);
    daemon.await_count("outcome-unknown", 1);
    assert_eq!(daemon.events(), ["queued", "intent", "unknown"]);
    assert_eq!(server.commands(), ["ensure shop"]);
}

#[test]
fn lines_from_before_it_connected_raise_incidents_and_trigger_nothing() {
    let (server, scratch) = game("");
    Daemon::start(&scratch).stop(Signal::TERM);
    scratch.append("fx.log", START_FAILED);
    let daemon = Daemon::start(&scratch);
    daemon.await_count("resource-start-failed", 1);
    assert_has(daemon.await_event("skipped")["note"].as_str().unwrap(), "already in the log");
    assert!(server.commands().is_empty());
    scratch.append("fx.log", START_FAILED);
    daemon.await_event("verified");
    assert_has(&daemon.ask(&["alerts", "1"]).stdout, "Action  ensure shop: verified");
}

#[test]
fn without_the_games_endpoints_a_restart_is_a_question_and_the_log_can_still_prove_it() {
    let (server, scratch) = game("");
    server.set_http(false);
    server.log_to(scratch.path("fx.log"));
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", START_FAILED);
    daemon.await_event("pending");
    assert!(server.commands().is_empty());
    daemon.ask(&["approve", "1"]);
    daemon.await_event("verified");
    assert_eq!(
        daemon.events(),
        ["queued", "pending", "approved", "intent", "unverified", "verified"]
    );
    daemon.await_connector("game", "absent");
}

#[test]
fn a_restart_by_txadmin_holds_an_automatic_one_back() {
    let (server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    scratch.append(
        "fx.log",
        &format!("║             TXADMIN║ Restarting server: scheduled\n{START_FAILED}"),
    );
    daemon.await_event("queued");
    assert_eq!(daemon.act(&["status.resources"])["state"], "done");
    assert_eq!((count(&daemon.events(), "intent"), server.commands().len()), (1, 0));
}

#[test]
fn an_approval_shows_what_a_person_needs_and_works_once() {
    let (server, scratch) = game("");
    server.add_player(7, "Ada\x1b[2J\nCommand   status");
    let daemon = Daemon::start(&scratch);
    daemon.await_connector("game", "up");
    scratch.append("fx.log", "Couldn't start resource shop.\n");
    let approval = eventually("an approval", || daemon.approvals().pop());
    assert_eq!(
        (&approval["target"], &approval["kind"]),
        (&json!("rp"), &json!("resource.restart"))
    );
    let shown = daemon.ask(&["approvals"]).stdout;
    for part in [
        "Command   ensure shop\n",
        &format!("Sent to   RCON at {}\n", server.address()),
        "From      fivem/resource-start-failed, incident 1\n",
        "Reason    shop failed for no stated reason",
        "Evidence  Couldn't start resource shop.\n",
        "ago: Ada\\u{1b}[2J\\nCommand   status\n",
        "Expires   in 9m",
    ] {
        assert_has(&shown, part);
    }

    daemon.stop(Signal::KILL);
    let daemon = Daemon::start(&scratch);
    assert!(server.commands().is_empty());
    let approved = daemon.ask(&["approve", "1", "--wait"]);
    assert_has(&approved.stdout, "verified");
    let again = daemon.ask(&["approve", "1"]);
    assert_has(&again.stderr, "is not waiting for approval");
    assert_eq!((approved.code, again.code, server.commands().len()), (Some(0), Some(2), 1));
}

#[test]
fn denied_expired_and_invalid_actions_are_refused_with_their_reasons() {
    let (server, scratch) = game("[target.safety]\napproval_expires = '1s'");
    let daemon = Daemon::start(&scratch);
    daemon.act(&["server.stop"]);
    daemon.await_event("refused");
    assert_eq!(daemon.ask(&["approve", "1"]).code, Some(2));

    scratch.write(
        "picket.toml",
        scratch.read("picket.toml").replace("approval_expires = '1s'", "dry_run = true"),
    );
    daemon.await_status("Dry run on rp");
    daemon.act(&["rcon.raw", &format!("command=say {PASSWORD}")]);
    assert_eq!(daemon.ask(&["deny", "2"]).code, Some(0));
    let invalid = daemon.ask(&["act", "rp", "resource.restart", "resource=shop; quit"]);
    assert_eq!(invalid.code, Some(2));
    assert_eq!(daemon.act(&["resource.restart", "resource=shop", "--wait"])["state"], "dry-run");

    let refusals: Vec<_> =
        daemon.audit().into_iter().filter(|entry| entry["event"] == "refused").collect();
    for (note, part) in column(&refusals, "note").iter().zip(["in time", "denied", "not valid"]) {
        assert_has(note, part);
    }
    assert_eq!((refusals.len(), server.commands().len()), (3, 0));
    let told = [daemon.ask(&["audit", "--json"]).stdout, scratch.read("daemon.err")].concat();
    assert!(!told.contains(PASSWORD), "{told}");
}

#[test]
fn a_third_party_pack_asks_until_its_path_is_granted() {
    let (server, scratch) = game("");
    scratch.write("packs/garage.toml", pack("garage", PROPOSING));
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", "stuck shop\nstuck shop\";quit\n");
    assert_has(daemon.await_event("pending")["note"].as_str().unwrap(), "has no grant");
    daemon.await_event("refused");
    assert!(server.commands().is_empty());

    scratch.append(
        "picket.toml",
        "[[grant]]\npath = 'packs/garage.toml'\nactions = ['resource.restart', 'rcon.raw']",
    );
    daemon.await_status("`rcon.raw` is granted, but is RISKY");
    scratch.append("fx.log", "stuck shop\n");
    daemon.await_event("verified");
    assert_eq!(server.commands(), ["ensure shop"]);
}

#[test]
fn scan_and_watch_never_act() {
    let (server, scratch) = game("");
    scratch.write("fx.log", START_FAILED);
    for command in [&["scan", "--target", "rp"][..], &["watch", "cat", "fx.log"]] {
        let ran = scratch
            .run(&[&command[..1], &["--json", "--config", "picket.toml"], &command[1..]].concat());
        assert_eq!(ran.json()[0]["actions"][0]["kind"], "resource.restart");
    }
    assert_eq!(server.rcon_datagrams(), 0);
}

#[test]
fn a_defined_action_gets_its_words_and_none_of_pickets_environment() {
    let defined = r#"
        [[target.action]]
        name = "note"
        argv = ["sh", "-c", 'printf "%s|" "$@" "$ONLY_FOR_THE_DAEMON"', "sh", "--unit={unit}", "{text}"]
        args = { unit = ["web", "db"], text = "text" }
        safe = true
        [[target.action]]
        name = "hang"
        argv = ["sleep", "60"]
        timeout = "1s""#;
    let (_server, scratch) = game(defined);
    let daemon = Daemon::start(&scratch);
    assert_has(&daemon.ask(&["act", "rp"]).stdout, "SAFE   note              text=… unit=…\n");
    let done = daemon.act(&["note", "unit=web", "text=two words", "--wait"]);
    assert_eq!(
        (&done["state"], &done["output"]),
        (&json!("done"), &json!("--unit=web|two words||"))
    );
    assert_eq!(daemon.act(&["note", "unit=mail", "text=a"])["state"], "refused");
    assert_eq!(daemon.act_approved(&["hang"])["state"], "unknown");
}

#[test]
fn a_connector_that_goes_down_raises_an_incident_with_its_cause() {
    let (server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    assert_eq!(daemon.await_connector("game", "up")["metrics"]["players"], 0.0);
    server.set_http(false);
    daemon.await_count("connector-down", 1);
    assert_eq!(daemon.alerts()[0]["fields"]["connector"], "game");
    server.set_http(true);
    daemon.await_connector("game", "up");
}

#[test]
fn a_log_that_turns_up_with_its_history_triggers_nothing() {
    for was_known in [true, false] {
        let (server, scratch) = game("");
        scratch.write("fx.log", "booted\n");
        if was_known {
            Daemon::start(&scratch).stop(Signal::TERM);
        }
        scratch.append("fx.log", START_FAILED);
        if !was_known {
            let file = std::fs::File::options().append(true).open(scratch.path("fx.log"));
            file.unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        }
        std::fs::create_dir(scratch.path("away")).unwrap();
        scratch.rename("fx.log", "away/fx.log");
        let daemon = Daemon::start(&scratch);
        scratch.rename("away/fx.log", "fx.log");
        daemon.await_event("skipped");
        assert!(server.commands().is_empty());
        scratch.append("fx.log", START_FAILED);
        daemon.await_event("verified");
    }
}

#[test]
fn a_log_that_keeps_failing_raises_an_incident_without_its_secrets() {
    let (_server, scratch) = game("[[target.log]]\nargv = ['sh', '-c', 'cat said; exit 1']");
    let daemon = Daemon::spawn(scratch.write("said", format!("cannot use {PASSWORD}\n")));
    daemon.await_status("cannot use [secret]");
    daemon.await_count("log-unreadable", 1);
    assert!(!scratch.read("daemon.err").contains(PASSWORD));
}

#[test]
fn a_sweep_leaves_a_targets_action_for_the_daemon_to_settle() {
    let (server, scratch) = game("");
    server.drop_replies(true);
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", START_FAILED);
    eventually("it is sent", || server.commands().pop());
    daemon.stop(Signal::KILL);
    assert_eq!(scratch.run(&["task", "sweep", "--config", "picket.toml"]).code, Some(0));
    Daemon::start(&scratch).await_count("outcome-unknown", 1);
}

#[test]
fn the_incident_of_an_unknown_outcome_holds_none_of_the_output() {
    let dies = "[[target.action]]\nname = 'dies'\nargv = ['sh', '-c', 'echo pri$0; kill -KILL $$', 'vate']";
    let (_server, scratch) = game(dies);
    let daemon = Daemon::start(&scratch);
    assert_has(daemon.act_approved(&["dies"])["note"].as_str().unwrap(), "private");
    daemon.await_count("outcome-unknown", 1);
    let incidents = daemon.json("incidents").to_string();
    assert!(!incidents.contains("private"), "{incidents}");
}
