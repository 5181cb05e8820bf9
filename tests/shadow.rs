//! Packs in shadow are recorded, and change nothing.

use picket_test_servers::webhook::{Service, Webhook};
use serde_json::{Value, json};

use crate::support::targets::game;
use crate::support::{Daemon, Scratch, assert_has, column, eventually, pack};

const STUCK: &str = r#"
[[rule]]
id = "stuck"
pattern = 'stuck (?<name>\S+)$'
key = "{name}"
severity = "critical"
summary = "{name} is stuck"
action = [{ kind = "resource.restart", args = { resource = "{name}" } }]
"#;

fn on_trial(name: &str, grant: &str) -> String {
    format!("[packs.{name}]\nshadow = true\n[[grant]]\npath = 'packs/{name}.toml'\n{grant}\n")
}

#[track_caller]
fn await_shadowed(daemon: &Daemon, count: usize) -> Vec<Value> {
    let list = || daemon.ask(&["alerts", "--shadow", "--json"]).findings();
    eventually("it is recorded", || Some(list()).filter(|found| found.len() == count))
}

#[test]
fn a_granted_pack_in_shadow_tells_nobody_does_nothing_and_hides_nothing() {
    let hook = Webhook::start(Service::Plain);
    let (server, scratch) =
        game(&(hook.config() + &on_trial("next", "actions = ['resource.restart']")));
    let daemon = Daemon::start(scratch.write("packs/next.toml", pack("next", STUCK)));
    scratch.append("fx.log", "error: stuck shop\n");
    let found = await_shadowed(&daemon, 1).remove(0);
    assert_eq!(found["actions"][0]["args"], json!({ "resource": "shop" }));
    let shown = daemon.ask(&["alerts", "--shadow"]).stdout;
    assert_has(&shown, "Would propose resource.restart resource=shop");
    let told = eventually("the fallback is told of", || hook.texts().pop());
    assert_has(&told, "unexplained");
    assert_eq!(column(&daemon.alerts(), "pack"), ["fallback"]);
    assert_eq!((hook.texts().len(), daemon.audit().len(), server.commands().len()), (1, 0, 0));
}

#[test]
fn a_new_version_runs_in_shadow_beside_the_old_on_targets_and_watches() {
    let watch = "[[watch]]\nid = 'dev'\nargv = ['sh', '-c', 'echo stuck cart; sleep 600']\n";
    let old = "[[grant]]\npath = 'packs/shop.toml'\n";
    let (_server, scratch) = game(&format!("{watch}{old}{}", on_trial("next", "")));
    scratch
        .write("packs/shop.toml", pack("shop", STUCK))
        .write("packs/next.toml", pack("next", STUCK));
    let daemon = Daemon::start(&scratch);
    scratch.append("fx.log", "stuck shop\n");
    let mut targets = column(&await_shadowed(&daemon, 2), "target");
    targets.sort();
    assert_eq!(targets, ["rp", "watch/dev"]);
    daemon.await_count("stuck", 2);
    assert_eq!(column(&daemon.alerts(), "pack"), ["shop"; 2]);
    assert_eq!(eventually("an approval", || daemon.approvals().pop())["origin"], "shop/stuck");
}

#[test]
fn a_built_in_carries_on_while_its_replacement_is_in_shadow() {
    let scratch = Scratch::new();
    scratch.write("packs/next.toml", pack("next", STUCK));
    scratch.write("picket.toml", on_trial("next", "replaces = 'dev'"));
    scratch
        .write("app.log", "stuck shop\nError: listen EADDRINUSE: address already in use :::3000\n");
    let found = scratch.run(&["scan", "app.log", "--json", "--config", "picket.toml"]).findings();
    assert_eq!(column(&found, "pack"), ["dev"]);
}

#[test]
fn a_pack_cannot_leave_shadow_by_renaming_itself() {
    let (server, scratch) = game(&on_trial("next", "actions = ['resource.restart']"));
    let daemon = Daemon::start(scratch.write("packs/next.toml", pack("next", STUCK)));
    scratch.write("packs/next.toml", pack("free", STUCK));
    daemon.await_pack("free", "shadow", true);
    scratch.append("fx.log", "stuck shop\n");
    assert_eq!(await_shadowed(&daemon, 1)[0]["pack"], "free");
    assert_eq!((daemon.audit().len(), server.commands().len()), (0, 0));
}

#[test]
fn only_the_operators_word_takes_a_pack_out_of_shadow() {
    let replaces = "[[grant]]\npath = 'packs/file.toml'\nreplaces = 'dev'\n";
    let astray = "[packs.next]\nshadow = true\n";
    let by_file = "[packs.file]\nshadow = true\n";
    let second = "[packs.dev]\nshadow = true\n[packs.free]\n";
    for (name, config, found_by, warning) in [
        ("free", astray.to_owned(), &["dev"][..], "`free` is kept in shadow: [packs.next]"),
        ("free", format!("{astray}[packs.free]"), &["free", "dev"], "no such pack"),
        ("free", "[packs.broken]\nshadow = true".into(), &["free", "dev"], "broken.toml"),
        ("free", "[packs.file]\nenabled = false".into(), &["dev"], ""),
        ("free", format!("{replaces}{second}"), &["fallback"], ""),
        ("dev", format!("{replaces}{by_file}"), &["dev"], "so it is left out"),
    ] {
        let scratch = Scratch::new();
        scratch.write("packs/file.toml", pack(name, STUCK)).write("picket.toml", &config);
        scratch.write("packs/broken.toml", "[pack").write(
            "app.log",
            "stuck shop\nError: listen EADDRINUSE: address already in use :::3000\n",
        );
        let ran = scratch.run(&["scan", "app.log", "--json", "--config", "picket.toml"]);
        assert_eq!(column(&ran.json(), "pack"), found_by, "{config}");
        assert_has(&ran.stderr, warning);
    }
}

#[test]
fn a_pack_in_shadow_cannot_cancel_a_retry() {
    let rule = "[[rule]]\nid = 'quota'\ntext = 'out of credit'\nsummary = 'No credit'\nworth_retrying = false";
    for (shadow, attempts) in [(false, 1), (true, 3)] {
        let trial = on_trial("next", "").replace("true", &shadow.to_string());
        let (_server, scratch) = game(&format!("[tasks]\ndelay = '0s'\n{trial}"));
        let daemon = Daemon::start(scratch.write("packs/next.toml", pack("next", rule)));
        let run = ["task", "run", "--json", "--config", "picket.toml", "--", "sh", "-c"];
        let ran = scratch.run(&[&run[..], &["echo out of credit; exit 1"]].concat());
        let id = ran.findings()[0]["id"].to_string();
        let show = || daemon.ask(&["task", "show", &id, "--json"]).json().pop();
        let task =
            eventually("it is given up", || show().filter(|task| task["state"] == "abandoned"));
        assert_eq!(task["attempts"], attempts);
        await_shadowed(&daemon, shadow.into());
    }
}

#[test]
fn a_pack_in_shadow_causes_no_cluster() {
    let rule = "[[rule]]\nid = 'odd'\ntext = 'looks odd'\nsummary = 'Odd'\nfallback = true";
    for (shadow, count) in [(false, 2), (true, 1)] {
        let (_server, scratch) = game(&on_trial("next", "").replace("true", &shadow.to_string()));
        let daemon = Daemon::start(scratch.write("packs/next.toml", pack("next", rule)));
        scratch.append("fx.log", "the till looks odd\nerror: the vault is out of balance\n");
        await_shadowed(&daemon, shadow.into());
        let clusters = eventually("the later line is clustered", || {
            let all = daemon.ask(&["unexplained", "--json"]).findings();
            Some(all).filter(|all| {
                all.iter().any(|cluster| cluster["template"].to_string().contains("vault"))
            })
        });
        assert_eq!(clusters.len(), count);
    }
}
