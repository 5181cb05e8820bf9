//! Switching packs, editing them, and reviewing their rights.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{Browser, assert_running, with_config};
use crate::support::targets::{OPS_GRANT, ops};
use crate::support::{Daemon, assert_has, column, eventually, pack};

const TARGETS: &str = "[[target]]\nname = 'a'\nlog = [{ path = 'a.log' }]\n\
    [[target]]\nname = 'b'\nlog = [{ path = 'b.log' }]\n";
const JAM: &str = "[[rule]]\nid = 'jam'\npattern = 'jam (?<it>.+)'\nkey = '{it}'\nseverity = 'error'\nsummary = 'Jam {it}'\n";

impl Browser<'_> {
    #[track_caller]
    fn save_pack(&self, file: &str, text: &str) -> (u16, Value) {
        let revision = self.get(&format!("packs/{file}")).1["revision"].as_str().map(str::to_owned);
        let request = json!({ "text": text, "revision": revision.unwrap_or_default() });
        self.post(&format!("packs/{file}/save"), &request)
    }

    #[track_caller]
    fn review(&self, name: &str) -> Value {
        let packs = self.get("packs").1["packs"].as_array().cloned().unwrap();
        packs.into_iter().find(|pack| pack["name"] == name).unwrap()
    }
}

#[test]
fn no_file_that_is_outside_signed_or_installed_or_that_a_grant_reaches_is_written() {
    let grants = ["later", "alias"].map(|name| OPS_GRANT.replace("ops", name)).concat();
    let scratch = with_config(&grants);
    for (file, name) in [
        ("outside", "outside"),
        ("packs/signed", "signed"),
        ("packs/behind", "behind"),
        ("kit", "kit"),
    ] {
        scratch.write(&format!("{file}.toml"), pack(name, JAM));
    }
    assert_eq!(
        scratch.run(&["pack", "install", "kit.toml", "--config", "picket.toml"]).code,
        Some(0)
    );
    scratch.write("packs/signed.toml.minisig", "");
    symlink("../outside.toml", scratch.path("packs/link.toml")).unwrap();
    symlink("behind.toml", scratch.path("packs/alias.toml")).unwrap();
    let daemon = Daemon::spawn(&scratch);
    daemon.await_pack("kit", "state", "running");
    let browser = Browser::new(&daemon);
    for (file, read, status, why) in [
        ("..%2Fpicket.toml", 404, 404, "is named with"),
        ("link.toml", 409, 409, "it is a link"),
        ("signed.toml", 200, 409, "signature"),
        ("kit.toml", 200, 409, "it is installed"),
        ("later.toml", 200, 409, "inherit its grant"),
        ("behind.toml", 200, 409, "inherit its grant"),
    ] {
        assert_eq!(browser.get(&format!("packs/{file}")).0, read, "{file}");
        let refusal = browser.save_pack(file, &pack("mine", JAM));
        assert_eq!(refusal.0, status, "{file}");
        assert_has(&refusal.1.to_string(), why);
    }
    let command = format!("{JAM}action = [{{ kind = 'ssh.raw', args = {{ command = 'true' }} }}]");
    let refusal = browser.save_pack("mine.toml", &pack("mine", &command)).1;
    assert_has(&refusal["trial"]["problems"].to_string(), "cannot propose `ssh.raw`");
    assert!(refusal["saved"] == false && !scratch.path("packs/mine.toml").exists());
}

#[test]
fn a_pack_with_a_grant_can_be_edited_only_once_that_is_taken_away() {
    let scratch = with_config(&format!("{OPS_GRANT}{TARGETS}"));
    let daemon = Daemon::start(scratch.write("packs/ops.toml", ops("text = 'stuck'")));
    let browser = Browser::new(&daemon);
    let review = browser.review("ops");
    assert_eq!(
        review["actions"],
        json!([{ "kind": "resource.restart", "class": "safe", "granted": true }])
    );
    assert_eq!(review["revocable"], json!(["resource.restart"]));
    assert_eq!(browser.save_pack("ops.toml", &ops("text = 'any'")).0, 409);
    assert_eq!(browser.post("packs/ops.toml/revoke", &json!({ "right": "trust" })).0, 409);

    assert_running(
        &browser.post("packs/ops.toml/revoke", &json!({ "right": "resource.restart" })).1,
    );
    assert_running(&browser.save_pack("ops.toml", &ops("text = 'any'")).1);
    let review = browser.review("ops");
    assert!(review["trusted"] == false && review["actions"][0]["granted"] == false, "{review}");
    assert_has(&review["how_to_grant"][0].to_string(), "in a [[grant]]");
}

#[test]
fn a_granted_probe_gets_no_new_words_and_no_new_target() {
    let scratch = with_config(TARGETS);
    let probe = "[settings]\nword = 'hi'\n[[probe]]\nname = 'say'\ndescription = 'd'\n\
        argv = ['echo', '{settings.word}']\nevery = '1s'\nextract = ['(?<size>\\d+)']\n\
        [[rule]]\nid = 'big'\nsample = { probe = 'say', metric = 'size', above = 9 }\nsummary = 's'\n";
    let daemon =
        Daemon::start(scratch.write("packs/echo.toml", pack("echo", &[probe, JAM].concat())));
    let browser = Browser::new(&daemon);
    let right = &browser.review("echo")["probes"][0]["right"];
    scratch.append(
        "picket.toml",
        &format!("[[grant]]\npath = 'packs/echo.toml'\nprobes = [{right}]\n"),
    );
    eventually("the probe is asked", || {
        let uses = browser.review("echo")["probe_uses"].to_string();
        uses.contains("\"answered\"").then_some(())
    });
    let refusal = |form, answers| browser.send(form, "save", answers)["objection"].to_string();
    for form in ["pack:echo", "pack:echo:a"] {
        assert_has(&refusal(form, json!({ "setting.word": "bye" })), "what a probe sends");
    }
    assert_has(&refusal("target:a", json!({ "target.place": "ssh" })), "the pack echo");
    scratch.write("c.log", "");
    assert_running(&browser.send(
        "target",
        "save",
        json!({ "target.name": "c", "logs.paths": "c.log" }),
    ));
    assert_eq!(browser.question("pack:echo:c", "pack.enabled")["default"], "no");
    assert_has(&refusal("pack:echo:c", json!({ "pack.enabled": "yes" })), "commands of its own");
}

#[test]
fn a_rule_a_setting_and_a_pack_are_switched_for_one_target_or_for_all() {
    let scratch = with_config(TARGETS);
    let rules =
        format!("[settings]\nlimit = 5\n{}", JAM.replace("Jam {it}", "{it} of {settings.limit}"));
    let rules = rules + "[[rule]]\nid = 'end'\ntext = 'the end'\nsummary = 'End'";
    scratch.write("a.log", "").write("b.log", "").write("packs/shop.toml", pack("shop", &rules));
    let daemon = Daemon::start(&scratch);
    let browser = Browser::new(&daemon);
    let mut lines = 0;
    let mut found = |word: &str| {
        for log in ["a.log", "b.log"] {
            scratch.append(log, &format!("jam {word}\nthe end\n"));
        }
        lines += 2;
        eventually("both logs are saved", || {
            let sources = daemon.json("status")["sources"].clone();
            (sources[0]["lines"] == lines && sources[1]["lines"] == lines).then_some(())
        });
        let incidents = daemon.json(&format!("incidents?rule=jam&q={word}"))["incidents"].clone();
        let all = incidents.as_array().unwrap().iter().filter(|incident| incident["key"] == word);
        let mut told = Vec::from_iter(
            all.map(|one| format!("{} {}", one["target"], one["summary"]).replace('"', "")),
        );
        told.sort();
        told
    };
    let save = |form, answers| assert_running(&browser.send(form, "save", answers));
    assert_eq!(
        browser.send("pack:shop", "save", json!({ "setting.limit": "many" }))["outcome"],
        "warned"
    );
    save("pack:shop", json!({ "setting.limit": "6" }));
    save("pack:shop:b", json!({ "setting.limit": "7" }));
    assert_eq!(found("one"), ["a one of 6", "b one of 7"]);
    save("pack:shop:a", json!({ "rule.jam": "no" }));
    assert_eq!(found("two"), ["b two of 7"]);
    save("pack:shop:a", json!({ "rule.jam": "yes" }));
    save("pack:shop:b", json!({ "pack.enabled": "no" }));
    assert_eq!(found("three"), ["a three of 6"]);
    save("pack:shop", json!({ "pack.enabled": "no" }));
    assert_eq!(found("four"), [""; 0]);
    assert_eq!(
        browser.question("pack:shop:a", "pack.enabled")["locked"],
        "it is off for all targets"
    );
    let edited = browser.save_pack("shop.toml", &pack("shop", &format!("{rules}\n# More"))).1;
    assert_eq!([&edited["saved"], &edited["running"]], [true, false]);
    assert_eq!(edited["problem"], "the config turns it off");
    save("pack:shop", json!({ "pack.enabled": "yes" }));
    assert_eq!(found("five"), ["a five of 6"]);
}

#[test]
fn a_draft_is_tried_on_the_retained_log_and_saved_only_if_its_tests_pass() {
    let scratch = with_config(TARGETS);
    let daemon = Daemon::start(scratch.write("a.log", "").write("b.log", ""));
    let browser = Browser::new(&daemon);
    assert_eq!(browser.get("packs").1["folder"]["exists"], false);
    assert_eq!(browser.post("packs-folder", &Value::Null).1["exists"], true);
    let new = browser.get("packs/shop.toml").1;
    let template = new["text"].as_str().unwrap();
    assert_running(&browser.save_pack("shop.toml", template).1);
    let stale = json!({ "text": template, "revision": new["revision"] });
    assert_eq!(browser.post("packs/shop.toml/save", &stale).0, 409);
    scratch.append("a.log", "jam till\npayment 4 timed out\njam wheel\n");
    daemon.await_lines(3);

    let tried = |text: &str| browser.post("packs/shop.toml/try", &json!({ "text": text })).1;
    for (rules, line, column) in
        [("[[rule]]\nid = 'é' oops", 5, 10), ("[[rule]]\n  patern = 'a'", 5, 3)]
    {
        let problem = &tried(&pack("shop", rules))["problems"][0];
        assert_eq!([&problem["line"], &problem["column"]], [line, column], "{problem}");
    }
    let failing =
        browser.save_pack("shop.toml", &pack("shop", &format!("{JAM}must_fire = ['calm']"))).1;
    assert_has(&failing["trial"]["tests"][0]["failures"].to_string(), "did not fire");
    let draft = pack("shop", &format!("{JAM}must_fire = ['jam door']"));
    let trial = tried(&draft);
    let effect = &trial["effect"];
    assert_eq!(
        (&trial["passed"], &effect["lines"], &effect["gaps"]),
        (&json!(true), &json!(3), &json!([]))
    );
    let summaries = column(effect["newly_found"].as_array().unwrap(), "summary");
    assert_eq!(summaries, ["Jam till", "Jam wheel"]);
    let gained = &effect["newly_found"][0];
    assert_eq!(
        (&gained["example"], &gained["before"], &gained["after"]),
        (&json!("jam till"), &json!(0), &json!(1))
    );
    assert_eq!(
        column(effect["no_longer_found"].as_array().unwrap(), "summary"),
        ["Order 4 timed out"]
    );
    assert_eq!(scratch.read("packs/shop.toml"), template);

    assert_running(&browser.save_pack("shop.toml", &draft).1);
    scratch.append("a.log", "jam door\n");
    daemon.await_count("jam", 1);
}
