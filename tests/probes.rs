//! Granting probes, and the daemon that answers them.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use picket_test_servers::server_folder::ServerFolder;
use picket_test_servers::sshd::Sshd;
use rustix::process::Signal;
use serde_json::Value;

use crate::support::targets::{ssh, target};
use crate::support::{Daemon, Ran, Scratch, assert_has, column, eventually};

const CONFIG: &str = "state_dir = 'state'\nlisten = '127.0.0.1:0'\n[[target]]\nname = 'cache'\n";
const PASSWORD: &str = "correct-horse-9";

/// It keeps what it is sent, and answers with a number and the request.
struct Server {
    address: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let requests = Arc::new(Mutex::new(Vec::new()));
        let kept = requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut request = [0; 200];
                let length = stream.read(&mut request).unwrap_or(0);
                let request = String::from_utf8_lossy(&request[..length]).into_owned();
                let _ = write!(stream, "used 95\necho {request}\n");
                kept.lock().unwrap().push(request);
            }
        });
        Self { address, requests }
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    fn pack(&self, version: u32, send: &str) -> String {
        format!(
            r#"
            [pack]
            name = "gauge"
            version = "{version}"

            [settings]
            address = "{}"

            [[probe]]
            name = "usage"
            description = "Reads the usage."
            tcp = "{{settings.address}}"
            send = "{send}"
            every = "1s"
            extract = ['^used (?<used>\d+)', '^echo (?<echo>.*)']

            [[rule]]
            id = "nearly-full"
            sample = {{ probe = "usage", metric = "used", above = 90 }}
            summary = "It is {{used}}% full, and said {{echo}}"
            "#,
            self.address
        )
    }
}

fn run(scratch: &Scratch, args: &[&str]) -> Ran {
    scratch.run(&[args, &["--config", "picket.toml"]].concat())
}

fn probe_of(scratch: &Scratch, pack: &str) -> Value {
    run(scratch, &["pack", "inspect", pack, "--json"]).findings()[0]["probes"][0].clone()
}

fn grant(scratch: &Scratch) -> String {
    let right = &probe_of(scratch, "packs/gauge.toml")["right"];
    format!("[[grant]]\npath = 'packs/gauge.toml'\nprobes = [{right}]\n")
}

/// Waits until the probe has been refused at least twice more.
fn await_refusals(daemon: &Daemon) {
    let refusals = || -> u64 {
        let uses = daemon.ask(&["audit", "--probes", "--json"]).findings();
        let refused = uses.iter().filter(|entry| entry["outcome"] == "unavailable");
        refused.map(|entry| entry["count"].as_u64().unwrap()).sum()
    };
    let before = refusals();
    eventually("two more refusals", || (refusals() >= before + 2).then_some(()));
}

#[test]
fn a_probe_goes_out_only_while_it_is_granted_as_it_is() {
    let server = Server::start();
    let scratch = Scratch::new();
    scratch.write("picket.toml", CONFIG).write("packs/gauge.toml", server.pack(1, "STATS"));
    let daemon = Daemon::start(&scratch);
    await_refusals(&daemon);
    assert_eq!((server.requests().len(), daemon.alerts().len()), (0, 0));
    let line = format!("probes = [{}]", probe_of(&scratch, "gauge")["right"]);
    assert_has(&daemon.ask(&["status"]).stdout, &line);
    assert_has(&run(&scratch, &["doctor"]).stdout, &line);

    scratch.append("picket.toml", &grant(&scratch));
    eventually("the finding", || (daemon.count("nearly-full") > 0).then_some(()));
    assert_eq!(daemon.pack("gauge")["trusted"], false);
    assert_eq!(daemon.pack("gauge")["how_to_grant"], Value::Null);

    // An edit of a rule keeps the grant.
    scratch.write("packs/gauge.toml", server.pack(2, "STATS").replace("above = 90", "above = 80"));
    daemon.await_pack("gauge", "version", "2");
    assert_eq!(daemon.pack("gauge")["probes"][0]["granted"], true);

    scratch.write("packs/gauge.toml", server.pack(3, "FLUSHALL"));
    await_refusals(&daemon);
    assert!(server.requests().iter().all(|request| request == "STATS"));
    assert_eq!(column(&daemon.alerts(), "state"), ["resolved"]);
    assert_has(&daemon.ask(&["audit", "--probes"]).stdout, "gauge/usage sends \"STATS\" to");
}

#[test]
fn whatever_an_author_can_change_about_a_probe_changes_its_right() {
    let server = Server { address: "127.0.0.1:6379".into(), requests: Arc::default() };
    let original = server.pack(1, "STATS");
    let scratch = Scratch::new();
    scratch.write("picket.toml", CONFIG);
    let right = |text: &str| {
        probe_of(scratch.write("gauge.toml", text), "gauge.toml")["right"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    // Users' grants hold this, so it must be the same in every release.
    assert_eq!(right(&original), "usage@edda52fa485edf665b0b70744f52ec2a");
    for (from, to) in [("6379", "22"), ("STATS", "STOP"), ("1s", "2s"), ("\"gauge\"", "\"other\"")]
    {
        assert_ne!(right(&original.replace(from, to)), right(&original), "{to}");
    }
    assert_eq!(right(&original.replace("Reads the", "Gets the")), right(&original));
}

#[test]
fn an_install_shows_each_probe_and_an_update_that_changes_one_loses_its_grant() {
    let server = Server::start();
    let scratch = Scratch::new();
    scratch.write("picket.toml", CONFIG).write("new.toml", server.pack(1, r"STATS\r\n\u202e"));
    let said = run(&scratch, &["pack", "install", "new.toml"]).stdout;
    assert_has(
        &said,
        &format!(r#"It sends "STATS\r\n\u{{202e}}" to "{}", every 1s"#, server.address),
    );
    assert_has(&said, "Picket cannot know that this only reads.");
    assert_has(&said, "picket pack grant gauge probe:usage");
    let is_granted = || probe_of(&scratch, "gauge")["granted"] == true;
    assert!(!is_granted());
    assert_has(&run(&scratch, &["pack", "grant", "gauge", "usage"]).stderr, "probe:usage");
    run(&scratch, &["pack", "grant", "gauge", "probe:usage"]);
    assert!(is_granted());

    scratch.write("new.toml", server.pack(2, "FLUSHALL"));
    assert_has(&run(&scratch, &["pack", "update", "gauge"]).stderr, "it now asks for probe:usage");
    assert!(is_granted());
    run(&scratch, &["pack", "update", "gauge", "--allow", "more-actions"]);
    assert!(!is_granted());
    run(&scratch, &["pack", "rollback", "gauge"]);
    assert!(is_granted());
    run(&scratch, &["pack", "revoke", "gauge", "probe:usage"]);
    assert!(!is_granted());
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn a_secret_reaches_the_server_and_nothing_else_and_a_replay_needs_no_server() {
    let server = Server::start();
    let scratch = Scratch::new();
    scratch.write("packs/gauge.toml", server.pack(1, "HELLO {secret.word}"));
    let secrets = format!("[packs.gauge.secrets]\nword = '{PASSWORD}'\n");
    scratch.write("picket.toml", format!("{CONFIG}{secrets}"));
    scratch.append("picket.toml", &grant(&scratch));
    let daemon = Daemon::start(&scratch);
    eventually("the finding", || (daemon.count("nearly-full") > 0).then_some(()));
    assert_eq!(server.requests()[0], format!("HELLO {PASSWORD}"));
    let summary = "It is 95% full, and said HELLO [secret]";
    assert_eq!(column(&daemon.alerts(), "summary"), [summary]);
    assert!(!daemon.status().to_string().contains(PASSWORD));
    daemon.stop(Signal::TERM);
    let stored = std::fs::read(scratch.path("state/picket.db")).unwrap();
    assert!(!String::from_utf8_lossy(&stored).contains(PASSWORD));

    let asked = server.requests().len();
    assert_has(&run(&scratch, &["replay", "--target", "cache"]).stdout, summary);
    assert_eq!(server.requests().len(), asked);
}

#[test]
fn a_second_check_of_a_folder_over_ssh_reads_only_what_changed() {
    let sshd = Sshd::start();
    let folder = ServerFolder::at(sshd.home().join("fx"));
    folder.generate(4);
    let scratch = Scratch::new();
    scratch.write("picket.toml", target(&["root = 'fx'", &ssh(&sshd, sshd.address())]));
    let script = |resource| format!("resources/[group0]/res{resource}/server/part2.lua");
    let mut reads = Vec::new();
    // Each start checks the folder, and the broken script shows when it has.
    for (checks, resource) in [(1, 1), (2, 2)] {
        folder.write(&script(resource), "if then");
        let daemon = Daemon::start(&scratch);
        daemon.await_count("script-error", checks);
        reads = eventually("the audit", || {
            let uses = daemon.ask(&["audit", "--probes", "--json"]).findings();
            let is_listed = |entry: &Value| {
                entry["subject"] == format!("reads {:?}", script(resource))
                    && entry["count"] == checks
            };
            uses.iter().any(is_listed).then_some(uses)
        });
        daemon.stop(Signal::TERM);
    }
    reads.retain(|entry| entry["subject"].as_str().unwrap().starts_with("reads"));
    assert!(reads.len() > 50, "{reads:?}");
    reads.retain(|entry| entry["count"] != 1);
    let mut twice = column(&reads, "subject");
    twice.sort();
    assert_eq!(twice, [script(2), "server.cfg".to_owned()].map(|path| format!("reads {path:?}")));
}
