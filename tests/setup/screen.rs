use std::fs::{self, File};
use std::process::Child;

use picket_test_servers::fxserver::{self, FxServer};
use picket_test_servers::mariadb::{self, MariaDb};
use picket_test_servers::model::{Api, Model};
use picket_test_servers::sshd::Sshd;
use picket_test_servers::txadmin::{self, TxAdmin, Version};
use picket_test_servers::webhook::{Service, Webhook};
use reqwest::Method;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use super::pty::Terminal;
use super::{CONFIG, KNOWN_HOSTS, at_home, fingerprint, has_seen_a_login, mode, picket};
use crate::support::{Scratch, assert_has, binary, eventually, run_in_node};

const STATE: &str = ".local/share/picket";

/// `picket run` with no config and no terminal.
struct FirstRun {
    scratch: Scratch,
    child: Child,
    address: String,
}

impl FirstRun {
    fn start() -> Self {
        let scratch = Scratch::new();
        let log = File::create(scratch.path("said")).unwrap();
        let mut command = at_home(&scratch, binary());
        let child = command.args(["run", "-v", "--listen", "127.0.0.1:0"]).stderr(log).spawn();
        let mut run = Self { child: child.unwrap(), scratch, address: String::new() };
        run.await_said("`picket init`");
        run.address = run.state("address");
        run
    }

    fn state(&self, name: &str) -> String {
        self.scratch.read(&format!("{STATE}/{name}")).trim().to_owned()
    }

    #[track_caller]
    fn await_said(&self, part: &str) -> String {
        eventually(part, || Some(self.scratch.read("said")).filter(|said| said.contains(part)))
    }

    fn await_watching(&self) {
        eventually("it watches", || {
            (picket(&self.scratch, &["status"]).code == Some(0)).then_some(())
        });
    }

    fn send(&self, method: Method, path: &str, token: &str, body: &Value) -> (u16, Value) {
        let client = reqwest::blocking::Client::builder().no_proxy().timeout(None).build().unwrap();
        let mut request = client.request(method, format!("http://{}{path}", self.address));
        if !token.is_empty() {
            request = request.bearer_auth(token);
        }
        let response = request.json(body).send().unwrap();
        (response.status().as_u16(), response.json().unwrap_or_default())
    }

    fn post(&self, verb: &str, body: Value) -> Value {
        self.send(Method::POST, &format!("/api/v1/setup/{verb}"), &self.state("token"), &body).1
    }
}

impl Drop for FirstRun {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
        if std::thread::panicking() {
            eprintln!("it said:\n{}", self.scratch.read("said"));
        }
    }
}

fn by_ssh(sshd: &Sshd) -> Value {
    json!({
        "target.place": "ssh", "ssh.address": sshd.address(), "ssh.user": sshd.user(),
        "ssh.login": "password", "ssh.password": "hunter2-ssh", "logs.paths": "fx.log",
    })
}

#[test]
fn every_route_is_closed_without_a_token_and_to_the_agent_and_gone_once_saved() {
    let run = FirstRun::start();
    let operator = run.state("token");
    let agent = run.state("agent-token");
    let body = json!({ "answers": {} });
    let described = run.send(Method::GET, "/api/v1/openapi.json", &operator, &body).1;
    let mut routes = Vec::new();
    for (path, methods) in described["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            let method: Method = method.to_uppercase().parse().unwrap();
            let status = |token| run.send(method.clone(), path, token, &body).0;
            assert_eq!([status(""), status("wrong"), status(&agent)], [401, 401, 403], "{path}");
            routes.extend(path.contains("setup").then_some((method, path)));
        }
    }
    assert!(routes.len() == 4 && !run.scratch.path(CONFIG).exists());

    assert_eq!(run.post("save", json!({ "answers": { "target.place": "none" } }))["saved"], true);
    run.await_watching();
    assert_eq!(run.state("address"), run.address);
    assert_has(&run.scratch.read(CONFIG), "listen = \"127.0.0.1:0\"");
    for (method, path) in routes {
        assert_eq!(run.send(method, path, &operator, &body).0, 404, "{path}");
    }
}

#[test]
fn no_login_is_sent_until_that_very_fingerprint_is_confirmed() {
    let sshd = Sshd::start_with("PasswordAuthentication yes");
    let other = Sshd::start();
    let run = FirstRun::start();
    let answers = by_ssh(&sshd);
    let test = |section| run.post("test", json!({ "answers": answers, "section": section }));
    let trust = |key: &str| run.post("trust", json!({ "answers": answers, "fingerprint": key }));
    assert_eq!(test("ssh")["host_key"]["fingerprint"], fingerprint(&sshd));
    assert_eq!(test("logs")["checks"][0]["hint"], "test SSH first");
    for wrong in [fingerprint(&other).as_str(), "", "SHA256:"] {
        assert_has(trust(wrong)["objection"]["message"].as_str().unwrap(), "another key");
    }
    assert!(!has_seen_a_login(&sshd) && !run.scratch.path(KNOWN_HOSTS).exists());

    let refused = trust(&fingerprint(&sshd));
    assert!(refused["checks"][0]["grade"] == "failed" && refused["checks"][0]["hint"].is_string());
    eventually("sshd logs the login", || has_seen_a_login(&sshd).then_some(()));
    assert_eq!(test("logs")["checks"][0]["hint"], "test SSH first");

    let changed = run
        .scratch
        .read(KNOWN_HOSTS)
        .replace(&sshd.host_key("ed25519"), &other.host_key("ed25519"));
    run.scratch.write(KNOWN_HOSTS, &changed);
    let shown = test("ssh");
    assert!(shown["host_key"].is_null());
    assert_has(shown["checks"][0]["hint"].as_str().unwrap(), "posing as the server");
    assert_has(trust(&fingerprint(&sshd))["objection"]["message"].as_str().unwrap(), "differs");
    assert_eq!(run.scratch.read(KNOWN_HOSTS), changed);
    assert!(!format!("{refused}{shown}{}", run.scratch.read("said")).contains("hunter2"));
}

#[test]
fn a_hint_speaks_of_the_questions_and_not_of_the_config() {
    let run = FirstRun::start();
    let panel = json!({
        "txadmin.use": "yes", "txadmin.url": format!("http://{}", run.address),
        "txadmin.user": "u", "txadmin.password": "p", "logs.paths": "fxserver.log",
    });
    for (section, answers, part) in [
        ("logs", json!({}), "give the path of a log"),
        ("logs", panel, "give txAdmin's logs folder"),
        ("model", json!({ "model.provider": "anthropic" }), "give an API key"),
    ] {
        let reply = run.post("test", json!({ "answers": answers, "section": section }));
        assert_has(&reply.to_string(), part);
    }
}

#[test]
fn a_bad_request_is_refused_without_being_quoted() {
    let run = FirstRun::start();
    for (body, part) in [
        (json!({ "answers": { "rcon.password": 7734991 } }), "object of strings"),
        (json!({ "answers": "7734991" }), "object of strings"),
        (json!({ "answers": { "rcon.pasword": "7734991" } }), "did you mean `rcon.password`?"),
        (json!({ "answers": { "rcon.use": "yes", "rcon.password": "7734991 " } }), "a space"),
    ] {
        let reply = run.post("save", body).to_string();
        assert!(reply.contains(part) && !reply.contains("7734991"), "{reply}");
    }
    assert!(!run.scratch.path(CONFIG).exists());
}

#[test]
fn a_service_says_what_to_do_and_takes_up_a_config_from_elsewhere() {
    let run = FirstRun::start();
    let said = run.await_said("nothing is watched yet");
    assert_has(&said, &format!("http://{}/; run `picket dashboard`", run.address));
    assert_has(&picket(&run.scratch, &["dashboard"]).stdout, &format!("{}/#ticket=", run.address));
    let status = picket(&run.scratch, &["status"]);
    assert_ne!(status.code, Some(0));
    assert_has(&status.stderr, "no config yet");

    run.scratch.write(CONFIG, "stat_dir = 'state'");
    run.await_said("did you mean `state_dir`?");
    assert_eq!(run.post("save", json!({ "answers": {} }))["saved"], false);
    run.scratch.write(CONFIG, "state_dir = 'state'");
    run.await_watching();
    assert_eq!(run.scratch.read(".config/picket/state/address"), run.address);
    assert!(!run.await_said("the dashboard is at").contains("ticket"));
}

#[test]
fn setup_stops_cleanly_when_told_to() {
    let mut run = FirstRun::start();
    kill_process(Pid::from_child(&run.child), Signal::TERM).unwrap();
    assert_eq!((run.child.wait().unwrap().code(), run.state("address")), (Some(0), String::new()));
}

#[test]
fn a_terminal_gets_a_link_that_signs_in() {
    let scratch = Scratch::new();
    for page in ["the setup screen", "the dashboard"] {
        let mut terminal =
            Terminal::run(&scratch, &["run", "--no-open", "--listen", "localhost:0"]);
        let screen = terminal.expect(page).expect("#ticket=").expect("\n").screen();
        let link = screen.split_whitespace().find_map(|word| word.split_once("#ticket="));
        let (site, ticket) = link.unwrap();
        let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
        let signing_in = client.post(format!("{site}api/v1/sessions")).bearer_auth(ticket);
        assert_eq!(signing_in.send().unwrap().status(), 200);
        drop(terminal);
        scratch.write(CONFIG, "");
    }
}

#[test]
fn a_config_that_was_named_or_is_a_broken_link_never_starts_setup() {
    let scratch = Scratch::new();
    let run = ["run", "--listen", "127.0.0.1:0"];
    let by_flag = picket(&scratch, &[&run[..], &["--config", "confg.toml"]].concat());
    let by_variable =
        at_home(&scratch, binary()).args(run).env("PICKET_CONFIG", "confg.toml").output();
    fs::create_dir_all(scratch.path(".config/picket")).unwrap();
    std::os::unix::fs::symlink("unmounted/config.toml", scratch.path(CONFIG)).unwrap();
    for ran in [by_flag, by_variable.unwrap().into(), picket(&scratch, &run)] {
        assert_eq!(ran.code, Some(2));
        assert_has(&ran.stderr, "there is no config here (hint: check the path; `picket init`");
    }
    assert!(!scratch.path(STATE).exists());
}

#[test]
fn in_a_browser() {
    let sshd = Sshd::start();
    let database = MariaDb::start();
    let server = FxServer::start();
    let panel = TxAdmin::managing(Version::V8, &server);
    let hook = Webhook::start(Service::Discord);
    for name in ["fxserver.log", "server.log"] {
        fs::write(sshd.home().join(name), "").unwrap();
    }
    let servers = json!({
        "ssh": {
            "address": sshd.address(), "user": sshd.user(), "key": sshd.key(),
            "fingerprint": fingerprint(&sshd), "home": sshd.home(),
        },
        "txadmin": { "url": panel.url(), "user": txadmin::USER, "password": txadmin::PASSWORD },
        "rcon": { "address": server.address(), "password": fxserver::PASSWORD },
        "mariadb": {
            "address": database.address(), "database": mariadb::DATABASE,
            "user": mariadb::READ_USER, "password": mariadb::READ_PASSWORD,
        },
        "webhook": hook.url(),
    });
    let scratch = Scratch::new();
    run_in_node(
        at_home(&scratch, "node").env("SERVERS", servers.to_string()),
        "browser/setup.test.js",
    );
    // txAdmin blocks an address after ten, so saving must not repeat a test that has passed.
    assert_eq!(panel.logins(), 1);
}

#[test]
fn a_browser_is_given_a_private_page_and_never_the_ticket() {
    let scratch = Scratch::new();
    scratch.write("browser", "echo \"$@\" > given.tmp; mv given.tmp given");
    let mut command = at_home(&scratch, binary());
    command.args(["run", "--listen", "127.0.0.1:0"]).env("XDG_CACHE_HOME", scratch.path("cache"));
    let mut terminal = Terminal::of(command.env("DISPLAY", "none").env("BROWSER", "sh browser"));
    let screen = terminal.expect("#ticket=").expect("\n").screen();
    let link = screen.split_whitespace().find(|word| word.contains("#ticket=")).unwrap();
    let given = eventually("a browser is run", || fs::read_to_string(scratch.path("given")).ok());
    let page = "cache/picket/sign-in/picket.html";
    assert_eq!(given.trim(), format!("file://{}", scratch.path(page).display()));
    assert_has(&scratch.read(page), &format!("url={link}\""));
    assert_eq!(mode(&scratch, page), 0o600);
}

#[test]
fn a_models_address_passes_only_while_something_listens_there() {
    let run = FirstRun::start();
    let mut model = Model::start(Api::OpenAi);
    let config: toml::Table = model.config().parse().unwrap();
    let address = &config["llm"]["base_url"];
    let answers = json!({ "model.provider": "openai-compatible", "model.base_url": address });
    let test =
        || run.post("test", json!({ "answers": answers, "section": "model" }))["checks"][0].clone();
    assert_eq!(test()["grade"], "ok");
    model.go_down();
    assert_eq!(test()["grade"], "failed");
    assert_has(test()["message"].as_str().unwrap(), "nothing answers at");
    assert!(model.requests().is_empty());
}
