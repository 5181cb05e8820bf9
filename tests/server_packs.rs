//! The packs for nginx, PostgreSQL and Redis, against the real servers.

mod nginx;
mod postgresql;
mod redis;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use serde_json::Value;

use crate::support::targets::target;
use crate::support::{Daemon, Scratch, column, eventually, repository};

const NOBODY: u32 = 65534;

/// A server's folder, with its output in `log`.
struct Site {
    scratch: Scratch,
    pack: &'static str,
    process: Option<Child>,
    /// Stops it at once, with its children.
    quit: Signal,
}

impl Site {
    fn new(pack: &'static str, quit: Signal) -> Self {
        let scratch = Scratch::new();
        if geteuid().is_root() {
            chown(scratch.path(""), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        scratch.write("log", "");
        Self { scratch, pack, process: None, quit }
    }

    /// PostgreSQL refuses to be root, and root is denied nothing.
    fn program(&self, path: &Path) -> Command {
        assert!(
            path.is_file(),
            "these tests need {}: apt-get install {}",
            path.display(),
            self.pack
        );
        let mut command = self.scratch.program(path.to_str().unwrap());
        command.env_clear().env("LC_ALL", "C").env("PATH", "/usr/bin:/bin");
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn log_file(&self) -> File {
        File::options().append(true).open(self.scratch.path("log")).unwrap()
    }

    fn stop(&mut self, signal: Signal) {
        if let Some(mut process) = self.process.take() {
            let _ = kill_process(Pid::from_child(&process), signal);
            process.wait().unwrap();
        }
    }

    /// Waits for the log to say this.
    fn await_text(&self, text: &str) {
        eventually(text, || self.scratch.read("log").contains(text).then_some(()));
    }

    /// With every built-in pack on, these rules and no others must fire, all from the server's
    /// own pack. So no line is left to a fallback either.
    #[track_caller]
    fn assert_finds(&self, rules: &[&str]) -> Vec<Value> {
        let findings = self.scratch.run(&["scan", "log", "--json"]).findings();
        let named = |finding: &Value| {
            format!("{}/{}", finding["pack"].as_str().unwrap(), finding["rule"].as_str().unwrap())
        };
        let wanted: BTreeSet<String> =
            rules.iter().map(|rule| format!("{}/{rule}", self.pack)).collect();
        let found: BTreeSet<String> = findings.iter().map(named).collect();
        assert_eq!(
            found,
            wanted,
            "{}\n{:#?}",
            self.scratch.read("log"),
            column(&findings, "line")
                .iter()
                .zip(column(&findings, "rule"))
                .map(|(line, rule)| format!("{rule}@{line}"))
                .collect::<Vec<_>>()
        );
        findings
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.stop(self.quit);
    }
}

fn listener() -> (TcpListener, u16) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

fn kill(pid: &str) {
    kill_process(Pid::from_raw(pid.trim().parse().unwrap()).unwrap(), Signal::KILL).unwrap();
}

/// A field of the rule's only finding.
#[track_caller]
fn field<'a>(findings: &'a [Value], rule: &str, name: &str) -> &'a str {
    let of_rule: Vec<&Value> = findings.iter().filter(|finding| finding["rule"] == rule).collect();
    let [finding] = of_rule[..] else { panic!("{of_rule:#?}") };
    finding["fields"][name].as_str().unwrap_or_else(|| panic!("{finding:#}"))
}

/// A folder in which a pack from `packs/` is installed as anyone's would be, with these probes granted.
fn with_installed(pack: &str, probes: &[&str], tables: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("picket.toml", format!("packs_dir = 'packs'\n{}", target(&[tables])));
    let file = repository().join(format!("packs/{pack}.toml"));
    let mut install = scratch.command(&["pack", "install", "--config", "picket.toml"]);
    install.arg(file).args(probes.iter().map(|probe| format!("--grant=probe:{probe}")));
    let output = install.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    scratch
}

/// Waits until the rule's incident has this text somewhere in it.
fn await_incident(daemon: &Daemon, rule: &str, text: &str) -> Value {
    eventually(&format!("{rule} says {text}"), || {
        let mut alerts = daemon.alerts().into_iter();
        alerts.find(|alert| alert["rule"] == rule && alert.to_string().contains(text))
    })
}

/// The lines that a built-in's inline tests say are failures.
fn examples(pack: &str) -> String {
    fn lines(value: Option<&toml::Value>) -> String {
        match value {
            Some(toml::Value::Array(items)) => items.iter().map(Some).map(lines).collect(),
            Some(toml::Value::Table(table)) => {
                ["must_fire", "test", "lines"].map(|key| lines(table.get(key))).concat()
            }
            Some(text) => format!("{}\n", text.as_str().unwrap()),
            None => String::new(),
        }
    }
    let text =
        fs::read_to_string(repository().join(format!("rules-wasm/builtin/packs/{pack}.toml")))
            .unwrap();
    lines(text.parse::<toml::Table>().unwrap().get("rule"))
}

#[test]
fn the_server_packs_and_the_others_keep_to_their_own_logs() {
    let fivem = include_str!("../rules-wasm/fivem/tests/pack/formats.txt").to_owned();
    let logs = ["nginx", "postgresql", "dev", "linux"].map(|pack| (pack, examples(pack)));
    let is_server = |pack: &str| matches!(pack, "nginx" | "postgresql");
    let scratch = Scratch::new();
    for (pack, log) in logs.into_iter().chain([("fivem", fivem)]) {
        // The general packs have a few of these servers' own lines among their examples.
        let is_own = |line: &&str| {
            is_server(pack) || !(line.contains("[emerg]") || line.contains("FATAL:  "))
        };
        let log = log.lines().filter(is_own).collect::<Vec<_>>().join("\n");
        let findings = scratch.write("a.log", log).run(&["scan", "a.log", "--json"]).findings();
        assert!(findings.len() > 15, "{pack}");
        for finding in findings.iter().filter(|finding| finding["fallback"] == false) {
            let by = finding["pack"].as_str().unwrap();
            assert!(by == pack || !(is_server(by) || is_server(pack)), "in {pack}: {finding:#}");
        }
    }
}
