//! Against stand-ins for txAdmin 7 and 8.

use picket_test_servers::fxserver::{FxServer, Resource};
use picket_test_servers::txadmin::{Fault, TxAdmin, Version};

use crate::support::targets::{START_FAILED, game, panel, target};
use crate::support::{Daemon, Scratch, assert_has};

#[test]
fn with_no_rcon_either_version_restarts_a_resource_and_runs_what_is_approved() {
    for version in [Version::V7, Version::V8] {
        let server = FxServer::start();
        let scratch = Scratch::new();
        server.set_resource("shop", Resource::Stopped);
        server.add_player(7, "Ada");
        let txadmin = TxAdmin::managing(version, &server);
        let endpoints = format!("[target.game]\naddress = '{}'", server.address());
        scratch.write("logs/fxserver.log", "").write("logs/server.log", "");
        scratch.write("picket.toml", target(&[&endpoints, &panel(&txadmin), "logs_dir = 'logs'"]));
        let daemon = Daemon::start(&scratch);

        scratch.append("logs/fxserver.log", START_FAILED);
        assert_has(daemon.await_event("verified")["command"].as_str().unwrap(), "ensure_res");
        scratch.append(
            "logs/server.log",
            "[21:04:11] [Ab1#7] Ada: disconnected (Game crashed: ERR_STR_INFO_2)\n",
        );
        daemon.await_count("err-str-info-2", 1);

        txadmin.expire_sessions();
        assert_eq!(daemon.act_approved(&["player.kick", "player=7"])["state"], "done");
        assert_eq!((server.players(), txadmin.logins()), (vec![], 2));
        txadmin.fail_next(Fault::Refuses("The server is not running.".into()));
        let failed = daemon.act_approved(&["server.announce", "message=Back in five"]);
        assert_eq!(failed["state"], "failed");
        assert_has(failed["note"].as_str().unwrap(), "not running");
        assert_eq!(daemon.act_approved(&["server.stop"])["state"], "done");
        assert!(!server.is_online());
    }
}

#[test]
fn txadmin_is_never_a_second_try_after_rcon() {
    let txadmin = TxAdmin::start(Version::V8);
    let (server, scratch) = game(&panel(&txadmin));
    server.drop_replies(true);
    let daemon = Daemon::start(&scratch);
    let ran = daemon.ask(&["act", "rp", "resource.restart", "resource=shop", "--wait"]);
    assert_has(&ran.stdout, "unknown");
    assert_eq!((ran.code, server.commands().len(), txadmin.requests().len()), (Some(1), 1, 0));
}
