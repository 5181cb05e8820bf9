//! No secret in a log leaves by any way out.

use picket_test_servers::model::{Api, Model};
use picket_test_servers::webhook::{Service, Webhook};
use serde_json::json;

use crate::support::targets::game;
use crate::support::{CONFIG, Daemon, Scratch, assert_has, eventually, pack};

const RULE: &str = r#"
[[rule]]
id = "leak"
pattern = 'case(?<number>\d+) (?<rest>.*)'
key = "{number}"
summary = "Case {number}: {rest}"
"#;

const SECRET: &str = "zq7hunter2zq";
const LICENCE: &str = "9f8e7d6c5b4a39281706f5e4d3c2b1a098765432";
const DISCORD_ID: &str = "284715093847561029";

const SECRETS: [&str; 19] = [
    "[ citizen-server-impl] rcon_password SECRET",
    "[           resources] sv_tebexSecret SECRET",
    "[                 cmd] steam_webApiKey SECRET",
    "./run.sh +sv_licenseKey SECRET +exec server.cfg",
    "https://discord.com/api/v10/webhooks/1/SECRET",
    r"https:\/\/discord.com\/api\/webhooks\/1\/SECRET",
    "DB_PASS=SECRET",
    "rcon SECRET status",
    "passphrase: correct SECRET battery",
    "INSERT INTO users (name, password) VALUES ('bob', 'SECRET')",
    "^3rcon_password^7 SECRET",
    r#"SetConvar("rcon_password", "SECRET")"#,
    "{ name: 'DB_PASSWORD', value: 'SECRET' }",
    "root:SECRET@tcp(db:3306)/game",
    "mysqldump -u fx -pSECRET game",
    r#"{\"password\":\"SECRET\"}"#,
    r#""password"=>"SECRET""#,
    "['password' => 'SECRET']",
    r#"password: Some("SECRET")"#,
];
const PLAYERS: [&str; 4] = [
    "SELECT * FROM users WHERE identifier = 'LICENCE'",
    r#"{"license":"LICENCE"}"#,
    "GET /ban?who=license%3ALICENCE",
    "https://discord.com/api/guilds/1/members/DISCORD_ID",
];

fn filled(shape: &str) -> String {
    shape.replace("SECRET", SECRET).replace("LICENCE", LICENCE).replace("DISCORD_ID", DISCORD_ID)
}

fn scratch(tables: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("app.log", "").write("packs/p.toml", pack("p", RULE));
    scratch.write("picket.toml", format!("{CONFIG}{tables}"));
    scratch
}

fn as_agent(daemon: &Daemon, route: &str) -> String {
    let request = daemon.request("GET", &format!("/api/v1/{route}"));
    let response = request.bearer_auth(daemon.token("agent-token")).send().unwrap();
    response.error_for_status().unwrap().text().unwrap()
}

#[test]
fn nothing_reaches_a_webhook_the_model_an_agent_or_a_report() {
    let hook = Webhook::start(Service::Plain);
    let model = Model::start(Api::Anthropic);
    let scratch = scratch(&(hook.config() + &model.config() + "explain = false"));
    // A rule for each, so that none is folded into another's notice.
    let shapes: Vec<&str> = SECRETS.into_iter().chain(PLAYERS).collect();
    let rule = |number| {
        RULE.replace("\"leak\"", &format!("\"leak-{number}\""))
            .replace(r"\d+", &format!("{number}"))
    };
    scratch.write("packs/p.toml", pack("p", &(0..shapes.len()).map(rule).collect::<String>()));
    let daemon = Daemon::start(&scratch);
    for (number, shape) in shapes.iter().enumerate() {
        scratch.append("app.log", &format!("case{number} {}\n", filled(shape)));
    }
    let query = "[ script:oxmysql] Query: UPDATE users SET password = ? WHERE id = ?";
    scratch.append("app.log", &format!("{query}\n[ script:oxmysql] [\"{SECRET}\",7]\n"));
    daemon.await_lines(shapes.len() as u64 + 2);
    eventually("every notice", || (hook.taken().len() >= shapes.len()).then_some(()));
    model.call_tool_next("log_lines", json!({ "target": "app" }));
    assert_eq!(daemon.ask(&["ask", "what happened?"]).code, Some(0));
    let report =
        |alert: &serde_json::Value| daemon.ask(&["report", &alert["id"].to_string()]).stdout;

    let mut leaks = Vec::new();
    for (way, text) in [
        ("webhook", hook.texts().concat()),
        ("model", json!(model.requests()).to_string()),
        ("agent's lines", as_agent(&daemon, "lines?target=app")),
        ("agent's incidents", as_agent(&daemon, "incidents")),
        ("report", daemon.alerts().iter().map(report).collect()),
    ] {
        for number in 0..shapes.len() {
            assert_has(&text, &format!("case{number} "));
        }
        let leaked = [SECRET, LICENCE, DISCORD_ID].into_iter().filter(|part| text.contains(part));
        leaks.extend(leaked.map(|part| format!("{part} by {way}")));
    }
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn nothing_reaches_the_audit() {
    let (_server, scratch) = game("");
    let daemon = Daemon::start(&scratch);
    for shape in SECRETS {
        let command = format!("command=say {}", filled(shape));
        let asked = daemon.act(&["rcon.raw", &command, "--reason", &filled(shape)]);
        assert_eq!(asked["state"], "pending", "{asked}");
        daemon.ask(&["deny", &asked["id"].to_string()]);
    }
    let audit = json!(daemon.audit()).to_string();
    assert_has(&audit, "mysqldump -u fx -p[secret] game");
    assert!(!audit.contains(SECRET), "{audit}");
}

#[test]
fn what_runs_already_learns_a_reloads_secret_and_the_old_one_stays_masked() {
    let failing = "[[target.log]]\nargv = ['sh', '-c', 'cat said; exit 1']\n";
    let config = |key: &str| {
        let channel = "kind = 'webhook'\nurl = 'http://127.0.0.1:1/'\nevents = ['approval']";
        format!("banner = '{}'{CONFIG}{failing}[[notify]]\n{channel}\ntoken = '{key}'", key.len())
    };
    let scratch = scratch("");
    scratch.write("picket.toml", config("old-words")).write("said", "starting\n");
    let daemon = Daemon::spawn(&scratch);
    daemon.await_status("starting");
    let script = "while [ ! -e go ]; do sleep 0.1; done; cat go; sleep 600";
    let watch = json!({ "id": "dev", "argv": ["sh", "-c", script], "cwd": scratch.path("") });
    let request = daemon.request("POST", "/api/v1/watches").bearer_auth(daemon.token("token"));
    request.json(&watch).send().unwrap().error_for_status().unwrap();

    scratch.write("picket.toml", config("newer-words"));
    eventually("the reload", || (daemon.status()["banner"] == "11").then_some(()));
    let line = "saw old-words and newer-words\n";
    scratch.write("next", line).rename("next", "go");
    scratch.write("said", line).append("app.log", line);
    for route in ["lines?target=app&source=app.log", "lines?target=watch/dev", "status"] {
        let shown = eventually(route, || {
            Some(daemon.json(route).to_string()).filter(|shown| shown.contains("saw "))
        });
        assert_has(&shown, "saw [secret] and [secret]");
    }
    assert!(!scratch.read("daemon.err").contains("-words"));
    daemon.stop(rustix::process::Signal::TERM);
}

/// A config with these secrets, whose banner shows that it has been taken up.
fn config_with(secrets: &[&str]) -> String {
    let channel = |secret| {
        let keys = "kind = 'webhook'\nurl = 'http://127.0.0.1:1/'\nevents = ['approval']";
        format!("[[notify]]\nname = 'n{}'\n{keys}\ntoken = '{secret}'\n", str::len(secret))
    };
    let channels: String = secrets.iter().copied().map(channel).collect();
    format!("banner = '{}'{CONFIG}{channels}", secrets.len())
}

#[test]
fn a_secret_that_has_left_the_config_stays_out_of_what_was_kept() {
    let secrets = ["first-words", "second-words", "the-third-words"];
    let scratch = scratch("");
    scratch.write("packs/next.toml", pack("next", RULE));
    let config_with = |secrets| config_with(secrets) + "[packs.next]\nshadow = true";
    scratch.write("picket.toml", config_with(&secrets[..1]));
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "case1 saw first-words, second-words\n");
    daemon.await_count("leak", 1);
    scratch.write("picket.toml", config_with(&secrets[..2]));
    eventually("the reload", || (daemon.status()["banner"] == "2").then_some(()));
    scratch.append("app.log", "case2 saw first-words, the-third-words\n");
    daemon.await_count("leak", 2);
    daemon.stop(rustix::process::Signal::TERM);
    scratch.write("picket.toml", config_with(&secrets[2..]));
    Daemon::start(&scratch).stop(rustix::process::Signal::TERM);

    scratch.write("picket.toml", config_with(&[]));
    let daemon = Daemon::start(&scratch);
    for command in [
        &["logs", "app"][..],
        &["alerts", "--json"],
        &["alerts", "--shadow", "--json"],
        &["replay"],
    ] {
        let shown = daemon.ask(command).stdout;
        assert!(!shown.contains("-words"), "{shown}");
        assert_has(&shown, "saw [secret], [secret]");
    }
    daemon.stop(rustix::process::Signal::TERM);
    let database = std::fs::read(scratch.path("state/picket.db")).unwrap();
    assert!(!String::from_utf8_lossy(&database).contains("-words"));
}

#[test]
fn a_password_that_is_a_common_word_changes_no_diagnosis() {
    let scratch = scratch("");
    let daemon = Daemon::start(scratch.write("picket.toml", config_with(&["case"])));
    scratch.append("app.log", "case1 happened\n");
    daemon.await_count("leak", 1);
}

#[test]
fn a_notice_that_was_waiting_loses_a_secret_that_is_added_meanwhile() {
    let mut hook = Webhook::start(Service::Plain);
    hook.go_down();
    let scratch = scratch(&hook.config());
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "case1 saw newer-words\n");
    daemon.await_status("retrying");
    let reloaded = format!("banner = 'new'{CONFIG}{}token = 'newer-words'", hook.config());
    scratch.write("picket.toml", reloaded);
    eventually("the reload", || (daemon.status()["banner"] == "new").then_some(()));
    hook.come_back();
    let text = eventually("the notice", || hook.texts().pop());
    assert_has(&text, "saw [secret]");
    assert!(!text.contains("newer-words"), "{text}");
}
