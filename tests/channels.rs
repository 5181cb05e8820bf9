//! What is particular to each kind of channel. `notifications.rs` tests what they share.

mod chats;
mod discord_bot;
mod email;
mod ntfy;
mod pagerduty;

use serde_json::Value;

use crate::support::{CONFIG, Daemon, Ran, Scratch, assert_has, eventually, pack};

const RULES: &str = r#"
[[rule]]
id = "broke"
pattern = '^broke (?<what>.+)'
key = "{what}"
summary = "Broken: {what}"

[[rule]]
id = "down"
severity = "critical"
pattern = '^down (?<link>\w+)'
key = "{link}"
summary = "The link {link} is down"

[[rule.ending]]
pattern = '^up (?<link>\w+)$'
all_clear = "The link {link} is up again"
"#;
const LINK: &str = "https://ops.example/#/incidents/1";

fn scratch(channels: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("app.log", "").write("packs/p.toml", pack("p", RULES));
    configure(&scratch, channels);
    scratch
}

fn configure(scratch: &Scratch, channels: &str) {
    scratch.write("picket.toml", format!("public_url = 'https://ops.example'{CONFIG}{channels}"));
}

fn test_message(scratch: &Scratch, flags: &[&str]) -> Ran {
    scratch.run(&[&["notify", "test", "--config", "picket.toml"], flags].concat())
}

#[track_caller]
fn await_many<T>(count: usize, all: impl Fn() -> Vec<T>) -> Vec<T> {
    eventually("messages arrive", || Some(all()).filter(|all| all.len() >= count))
}

/// Waits until the first channel is in this state, and gives its last error.
#[track_caller]
fn await_error(daemon: &Daemon, state: &str) -> String {
    eventually(state, || {
        let channel = &daemon.status()["channels"][0];
        (channel["state"] == state).then(|| text(&channel["last_error"]).to_owned())
    })
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn a_mistake_is_named_with_its_fix() {
    let mail = "kind = 'email'\naddress = 'mail.invalid'\nfrom = 'a@example.com'";
    let hook = "kind = 'webhook'\nurl = 'http://hook.invalid/'";
    let bot = "kind = 'telegram'\nurl = 'http://hook.invalid/'";
    let discord = "kind = 'discord'\ntoken = 'hunter2'";
    let login = "to = 'b@example.com'\nuser = 'a'\npassword = 'hunter2'";
    for (keys, said) in [
        ("kind = 'ntfy'\nurl = 'http://hook.invalid/'".into(), "does not end in a topic"),
        (format!("{bot}\nto = '1'"), "@BotFather"),
        (format!("{bot}\ntoken = 'hunter2'"), "names no chat"),
        (format!("{bot}\ntoken = 'hunter2'\nto = 'My group'"), "not a chat's id"),
        (format!("{bot}\ntoken = 'hunter2'\nto = ['1', '2']"), "one recipient"),
        ("kind = 'pagerduty'\nurl = 'http://hook.invalid/'".into(), "Events API v2"),
        ("kind = 'discord'\nurl = 'http://hook.invalid/'\nping_role = '@Staff'".into(), "Role ID"),
        (discord.into(), "no channel to post in"),
        (format!("{discord}\nchannel = '#alerts'"), "Copy Channel ID"),
        (format!("{discord}\nchannel = 1\nstaff = ['@Mods']"), "Copy Role ID or Copy User ID"),
        (format!("{discord}\nchannel = 1\nusers = {{ a = 7, b = '7' }}"), "also given for a"),
        (format!("{discord}\nurl = 'http://hook.invalid/api/webhooks/1/k'"), "cannot have buttons"),
        ("kind = 'discord'\nchannel = 1".into(), "this bot has no token"),
        (format!("{hook}\nping_role = 1"), "only discord takes `ping_role`"),
        (format!("{hook}\nbody = {{ a = ['{{titel}}'] }}"), "did you mean `title`?"),
        (format!("{hook}\nbody = {{ a = '{{{{title}}}}' }}"), "in single braces"),
        (mail.into(), "has no `to`"),
        (format!("{mail}\nto = 'b@example.com, c@example.com'"), "several as a list"),
        (format!("{mail}\nto = \"b@example.com\\r\\nDATA\""), "not an e-mail address"),
        (format!("{mail}\nto = [{}]", "'b@example.com',".repeat(21)), "20 addresses at most"),
        (format!("{mail}\n{login}\ntls = 'none'"), "in clear text"),
        (format!("{hook}\n[heartbeat]\nurl = 'hunter2'"), "ping or push address"),
    ] {
        let scratch = scratch(&format!("[[notify]]\n{keys}"));
        let ran = scratch.run(&["scan", "-", "--config", "picket.toml"]);
        assert_has(&ran.stderr, said);
        assert!(ran.code == Some(2) && !ran.stderr.contains("hunter2"), "{}", ran.stderr);
    }
}
