//! Picket agrees with how FXServer and txAdmin really answer.

use std::time::Duration;

use picket_test_servers::fxserver::{FxServer, PLAYERS_TOKEN, Resource};
use picket_test_servers::txadmin::{self, TxAdmin, Version};
use picket_test_servers::webhook::{Service, Webhook};
use serde_json::{Value, json};

use crate::support::targets::{START_FAILED, game, log, panel, rcon, target};
use crate::support::{Daemon, Scratch, assert_has, eventually, pack};

const KICK: [&str; 2] = ["player.kick", "player=7"];

fn port(server: &FxServer) -> String {
    format!("[target.game]\naddress = '{}'", server.address())
}

/// A current build with Ada online, under a panel, and a config with no RCON.
fn managed(more: &str) -> (FxServer, TxAdmin, Scratch) {
    let server = FxServer::start();
    let scratch = Scratch::new();
    let txadmin = TxAdmin::managing(Version::V8, &server);
    server.hide_players();
    server.add_player(7, "Ada");
    server.log_to(scratch.write("fx.log", "").path("fx.log"));
    scratch.write("picket.toml", target(&[&log("fx.log"), &port(&server), &panel(&txadmin), more]));
    (server, txadmin, scratch)
}

fn approve(daemon: &Daemon, action: &Value) -> Value {
    daemon.ask(&["approve", &action["id"].to_string(), "--wait", "--json"]).json().remove(0)
}

fn doctor(scratch: &Scratch) -> String {
    scratch.run(&["doctor", "--json", "--config", "picket.toml"]).stdout
}

#[track_caller]
fn assert_ended(action: &Value, state: &str, note: &str) {
    assert_eq!(action["state"], state, "{action}");
    assert_has(action["note"].as_str().unwrap(), note);
}

#[test]
fn a_running_resource_is_not_restarted_when_the_game_port_cannot_say_so() {
    let (server, scratch) = game("");
    server.set_resource("shop", Resource::Running);
    let daemon = Daemon::start(&scratch);
    let asks = |resource: &str, why: &str| {
        scratch.append("fx.log", &START_FAILED.replace("shop", resource));
        let question = format!("could not check whether {resource} is running");
        let note = eventually(&question, || {
            assert!(server.commands().is_empty());
            let notes = daemon.approvals().into_iter().map(|approval| approval["note"].to_string());
            notes.into_iter().find(|note| note.contains(&question))
        });
        assert_has(&note, why);
    };
    asks("hardcap", "whether it runs or not");
    server.answer_http_with(Some((429, "Rate limit exceeded.")));
    asks("bank", "429");
    server.answer_http_with(Some((200, "<html>")));
    asks("phone", "not what FXServer serves");
    server.answer_http_with(None);
    server.delay_replies(Duration::from_secs(600));
    asks("shop", "did not answer within");
}

#[test]
fn a_status_token_that_txadmin_refuses_makes_a_restart_a_question() {
    let (server, txadmin, scratch) = managed("status_token = 'not-the-token'");
    server.set_resource("shop", Resource::Stopped);
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", START_FAILED);
    let approval = eventually("a question", || {
        assert!(txadmin.requests().is_empty());
        daemon.approvals().pop()
    });
    assert_ended(
        &approval,
        "pending",
        "whether the server is up: txAdmin refused the status token",
    );
}

#[test]
fn on_a_current_build_txadmin_names_the_player_and_a_namesake_is_spared() {
    let (server, _txadmin, scratch) = managed("");
    let daemon = Daemon::start(&scratch);
    daemon.await_connector("game", "up");
    let ban = daemon.act(&["player.ban", "player=7", "duration=permanent"]);
    let shown = daemon.approvals().remove(0);
    assert_eq!(shown["player"], "Ada");
    assert_eq!((&shown["players"]["count"], &shown["players"]["names"]), (&json!(1), &json!([])));
    server.restart_unseen();
    server.add_player(7, "Ada");
    assert_ended(&approve(&daemon, &ban), "refused", "another player's");
    assert_eq!(daemon.act_approved(&KICK)["state"], "done");
    assert!(server.players().is_empty());
}

#[test]
fn the_players_token_gives_names_and_stays_secret() {
    let (server, scratch) = game("");
    server.hide_players();
    server.add_player(7, "Ada");
    let configure = |token: &str| {
        let table = format!("{}\nplayers_token = '{token}'", port(&server));
        scratch.write("picket.toml", target(&[&log("fx.log"), &rcon(&server), &table]));
    };
    assert_has(&doctor(&scratch), "names no player without a token");
    configure("not-the-token");
    assert_has(&doctor(&scratch), "does not accept the players token");
    let listed = Daemon::start(&scratch).act(&["status.players"])["output"].to_string();
    assert!(listed.contains("1 online") && !listed.contains("Player"), "{listed}");

    configure(PLAYERS_TOKEN);
    assert_has(&doctor(&scratch), "lists 1 player");
    let daemon = Daemon::start(&scratch);
    assert_has(&daemon.act(&["status.players"])["output"].to_string(), "Ada");
    assert_eq!(
        daemon.act_approved(&[KICK[0], KICK[1], &format!("reason={PLAYERS_TOKEN}")])["state"],
        "done"
    );
    assert_eq!(server.commands().len(), 1);
    assert!(!json!(daemon.audit()).to_string().contains(PLAYERS_TOKEN));
}

#[test]
fn with_rcon_alone_the_console_names_the_player_or_nothing_is_sent() {
    let (server, scratch) = game("");
    server.hide_players();
    server.add_player(7, "Ada");
    server.set_resource("rconlog", Resource::Stopped);
    let daemon = Daemon::start(&scratch);
    let blind = daemon.act(&KICK);
    for part in ["could not check who has id 7", "players_token", "rconlog"] {
        assert_has(&blind["caution"].to_string(), part);
    }
    assert_ended(&approve(&daemon, &blind), "refused", "sent nothing");

    server.set_resource("rconlog", Resource::Running);
    let kick = daemon.act(&KICK);
    assert_eq!((&daemon.approvals()[0]["player"], server.players()), (&json!("Ada"), vec![7]));
    assert_eq!(approve(&daemon, &kick)["state"], "done");
    assert!(server.players().is_empty());
}

#[test]
fn a_restart_that_leaves_the_server_down_says_so() {
    let (server, txadmin, scratch) = managed("");
    let daemon = Daemon::start(&scratch);
    txadmin.break_config("no endpoint");
    assert_ended(&daemon.act_approved(&["server.restart"]), "failed", "the server is down");
    assert!(!server.is_online());
}

#[test]
fn a_restart_through_txadmin_is_verified_only_if_the_command_ran() {
    let (server, _txadmin, scratch) = managed("");
    let daemon = Daemon::start(&scratch);
    let restart = || daemon.act(&["resource.restart", "resource=chat", "--wait"]);
    server.hang(true);
    assert_ended(&restart(), "unverified", "proves nothing");
    server.hang(false);
    restart();
    assert_eq!(daemon.await_event("verified")["action"], 2);
}

#[test]
fn a_stop_that_txadmin_ignores_is_not_done() {
    let (server, txadmin, scratch) = managed("");
    let daemon = Daemon::start(&scratch);
    daemon.await_connector("game", "up");
    txadmin.begin_restart();
    let stop = daemon.act(&["server.stop"]);
    let ended = std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("it is sent", || txadmin.requests().pop());
            std::thread::sleep(Duration::from_secs(2));
            txadmin.finish_restart();
        });
        approve(&daemon, &stop)
    });
    assert_ended(&ended, "failed", "the server is up");
    assert!(server.is_online());
}

#[test]
fn a_stop_that_nothing_can_confirm_is_unverified() {
    let txadmin = TxAdmin::start(Version::V7);
    let scratch = Scratch::new();
    let daemon = Daemon::start(scratch.write("picket.toml", target(&[&panel(&txadmin)])));
    assert_ended(&daemon.act_approved(&["server.stop"]), "unverified", "status_token");
}

#[test]
fn restarts_and_runs_of_doctor_share_one_login_whether_it_works_or_not() {
    let (_server, txadmin, scratch) = managed("");
    let sound = scratch.read("picket.toml");
    scratch.write("picket.toml", sound.replace(txadmin::PASSWORD, "not-the-password"));
    for _ in 0..3 {
        assert_has(&doctor(&scratch), "refused the user name or password");
        assert_eq!(txadmin.logins(), 1);
        let state = Daemon::start(&scratch).await_connector("txadmin", "down");
        assert_has(&state["error"].to_string(), "refused the user name or password");
    }
    scratch.write("picket.toml", sound);
    for _ in 0..3 {
        assert_has(&doctor(&scratch), "logged in to txAdmin");
        Daemon::start(&scratch).await_connector("txadmin", "up");
    }
    assert_eq!(txadmin.logins(), 2);
}

#[test]
fn rcon_is_down_while_its_password_is_refused() {
    let (server, scratch) = game("");
    server.set_password("another");
    let daemon = Daemon::start(&scratch);
    let state = eventually("it has been probed", || {
        let connectors = daemon.status()["connectors"].as_array()?.clone();
        connectors.into_iter().find(|part| part["name"] == "rcon" && part["state"] != "connecting")
    });
    assert_eq!(state["state"], "down");
    daemon.await_status("refused the RCON password");
    server.set_password(picket_test_servers::fxserver::PASSWORD);
    daemon.await_connector("rcon", "up");
}

#[test]
fn packs_get_txadmins_new_console_lines_at_the_logs_word_of_a_restart() {
    let (_server, txadmin, scratch) = managed("");
    let rule = "[[rule]]\nid = 'heard'\nsignal = 'txadmin-console'\nsummary = 'Heard'";
    scratch.write("packs/ear.toml", pack("ear", rule));
    scratch.write("picket.toml", scratch.read("picket.toml").replace("'1s'", "'1h'"));
    txadmin.crash("SIGSEGV");
    let daemon = Daemon::start(&scratch);
    eventually("the console is read", || (txadmin.console_reads() > 0).then_some(()));
    txadmin.crash("SIGKILL");
    daemon.await_count("server-crash", 1);
    let heard = eventually("the pack hears", || {
        daemon.alerts().into_iter().find(|incident| incident["rule"] == "heard")
    });
    let lines = heard["fields"]["lines"].as_str().unwrap();
    assert!(lines.starts_with("[03:04:05][tx:FXProc][4242] FXServer Exited (SIGKILL)."), "{lines}");
}

#[test]
fn the_one_message_about_a_crash_names_how_the_process_ended() {
    let hook = Webhook::start(Service::Plain);
    let (_server, txadmin, scratch) = managed(&hook.config());
    // After this, only the log's line can prompt the next read.
    scratch.write("picket.toml", scratch.read("picket.toml").replace("'1s'", "'1h'"));
    txadmin.crash("SIGSEGV");
    let daemon = Daemon::start(&scratch);
    eventually("the console is read", || (txadmin.console_reads() > 0).then_some(()));
    txadmin.crash("SIGKILL");
    assert_has(&eventually("a person is told", || hook.texts().pop()), "exited with SIGKILL");
    daemon.await_count("server-crash", 1);
}
