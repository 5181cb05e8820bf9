//! A full disk is told of without the store.
//!
//! A limit on the size of the daemon's files stands in for one, since mounting needs root.

use picket_test_servers::webhook::{Fault, Service, Webhook};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
use serde_json::{Value, json};

use crate::support::targets::game;
use crate::support::{CONFIG, Daemon, Scratch, assert_has, eventually, pack};

const FAILING: &str = "Picket cannot keep watch: it cannot write to its state folder";
const OVER: &str = "Picket is watching again";

fn scratch(channels: &str) -> Scratch {
    let rule = "[[rule]]\nid = 'broke'\npattern = '^broke'\nsummary = 'It broke'";
    let scratch = Scratch::new();
    scratch.write("app.log", "").write("packs/p.toml", pack("p", rule));
    scratch.write("picket.toml", format!("{CONFIG}{channels}"));
    scratch
}

/// Limits the size of the daemon's files. `None` lifts the limit.
fn limit_files(daemon: &Daemon, bytes: Option<u64>) {
    let ours = getrlimit(Resource::Fsize);
    let limit = Rlimit { current: bytes.or(ours.current), ..ours };
    prlimit(Pid::from_raw(daemon.id() as i32), Resource::Fsize, limit).unwrap();
}

fn bodies(hook: &Webhook) -> Vec<Value> {
    hook.taken().into_iter().map(|request| request.body).collect()
}

#[track_caller]
fn await_title(hook: &Webhook, title: &str) -> Value {
    eventually(title, || bodies(hook).into_iter().find(|body| body["title"] == title))
}

#[track_caller]
fn assert_health(daemon: &Daemon, http_status: u16, exit_code: i32) {
    assert_eq!(daemon.request("GET", "/healthz").send().unwrap().status(), http_status);
    assert_eq!(daemon.ask(&["status"]).code, Some(exit_code));
}

#[test]
fn it_is_told_once_and_so_is_its_end_and_no_line_is_lost() {
    let hook = Webhook::start(Service::Plain);
    let scratch = scratch(&(hook.config() + "targets = ['app']\nmin_severity = 'error'"));
    let daemon = Daemon::start(&scratch);
    hook.fail_next(Fault::Status(503));
    limit_files(&daemon, Some(0));
    scratch.append("app.log", "broke\n");
    let notice = await_title(&hook, FAILING);
    assert_eq!(notice["severity"], "critical");
    assert_has(notice["details"][0].as_str().unwrap(), "/state has space");
    assert_health(&daemon, 503, 1);

    limit_files(&daemon, None);
    await_title(&hook, OVER);
    assert_health(&daemon, 200, 0);
    await_title(&hook, "It broke");
    assert_eq!(bodies(&hook).len(), 3);
    assert_eq!(daemon.count("broke"), 1);
}

#[test]
fn a_daemon_with_nothing_to_save_tells_of_it_too() {
    let hook = Webhook::start(Service::Plain);
    let scratch = Scratch::new();
    let config = format!("state_dir = 'state'\nlisten = '127.0.0.1:0'{}", hook.config());
    let daemon = Daemon::start(scratch.write("picket.toml", config));
    limit_files(&daemon, Some(0));
    await_title(&hook, FAILING);
    daemon.await_status("nothing can be saved in");
    assert_health(&daemon, 503, 1);
}

#[test]
fn an_audit_that_cannot_be_written_is_told_of_and_recovers_unprompted() {
    let hook = Webhook::start(Service::Plain);
    let (server, scratch) = game(&hook.config());
    let daemon = Daemon::start(&scratch);
    limit_files(&daemon, Some(0));
    let restart =
        json!({ "target": "rp", "kind": "resource.restart", "args": { "resource": "shop" } });
    assert_eq!(daemon.post_as_agent("actions", &restart).0, 503);
    await_title(&hook, FAILING);
    assert_health(&daemon, 503, 1);
    assert!(!server.commands().iter().any(|command| command.contains("shop")));

    limit_files(&daemon, None);
    await_title(&hook, OVER);
    assert_eq!(daemon.status()["can_act"], true);
    assert_health(&daemon, 200, 0);
}

#[test]
fn a_notice_that_is_stuck_in_the_outbox_does_not_hold_it_up() {
    let mut hook = Webhook::start(Service::Plain);
    hook.go_down();
    let scratch = scratch(&hook.config());
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "broke\n");
    daemon.await_status("retrying");
    limit_files(&daemon, Some(0));
    daemon.await_status("the outbox cannot be used");
    hook.come_back();
    await_title(&hook, FAILING);

    limit_files(&daemon, None);
    await_title(&hook, OVER);
    await_title(&hook, "It broke");
    assert_eq!(bodies(&hook).len(), 3);
}
