use std::fs::File;
use std::process::{Child, Command, ExitStatus};

use reqwest::blocking::{RequestBuilder, Response};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::{Ran, Scratch, binary, eventually};

/// Follows `app.log`.
pub const CONFIG: &str = r#"
state_dir = "state"
packs_dir = "packs"
listen = "127.0.0.1:0"

[[target]]
name = "app"

[[target.log]]
path = "app.log"
"#;

/// A running daemon, killed when dropped.
pub struct Daemon<'a> {
    scratch: &'a Scratch,
    child: Child,
}

impl<'a> Daemon<'a> {
    /// Uses `picket.toml`, or else [`CONFIG`], and waits until the daemon is reading.
    pub fn start(scratch: &'a Scratch) -> Self {
        Self::start_with(scratch, &[])
    }

    pub fn start_with(scratch: &'a Scratch, variables: &[(&str, String)]) -> Self {
        Self::spawn_with(scratch, variables).when_ready()
    }

    pub fn when_ready(self) -> Self {
        eventually("the daemon is ready", || (self.ask(&["status"]).code == Some(0)).then_some(()));
        self
    }

    pub fn spawn(scratch: &'a Scratch) -> Self {
        Self::spawn_with(scratch, &[])
    }

    pub fn spawn_with(scratch: &'a Scratch, variables: &[(&str, String)]) -> Self {
        let mut command = scratch.command(&[]);
        command.envs(variables.iter().cloned());
        Self::spawn_through(scratch, command)
    }

    /// With these arguments to `ulimit`.
    pub fn spawn_under(scratch: &'a Scratch, limit: &str) -> Self {
        let mut shell = scratch.program("sh");
        shell.args(["-c", &format!("ulimit {limit} && exec \"$0\" \"$@\""), binary()]);
        Self::spawn_through(scratch, shell)
    }

    fn spawn_through(scratch: &'a Scratch, mut command: Command) -> Self {
        if !scratch.path("picket.toml").exists() {
            scratch.write("picket.toml", CONFIG);
        }
        let log =
            File::options().create(true).append(true).open(scratch.path("daemon.err")).unwrap();
        command.args(["run", "--config", "picket.toml"]);
        Self {
            scratch,
            child: command.env("ONLY_FOR_THE_DAEMON", "app.log").stderr(log).spawn().unwrap(),
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn ask(&self, args: &[&str]) -> Ran {
        self.scratch.run(&[args, &["--config", "picket.toml"]].concat())
    }

    /// Builds a request that has no token.
    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
        let url = format!("http://{}{path}", self.scratch.read("state/address"));
        client.request(method.parse().unwrap(), url)
    }

    /// `token` or `agent-token`.
    pub fn token(&self, file: &str) -> String {
        self.scratch.read(&format!("state/{file}")).trim().to_owned()
    }

    /// Sends the request with the operator's token.
    #[track_caller]
    pub fn get(&self, path: &str) -> Response {
        let response = self.request("GET", path).bearer_auth(self.token("token")).send().unwrap();
        response.error_for_status().unwrap()
    }

    #[track_caller]
    pub fn json(&self, route: &str) -> Value {
        self.get(&format!("/api/v1/{route}")).json().unwrap()
    }

    /// Posts with the agent's token, and returns the status and the body.
    pub fn post_as_agent(&self, route: &str, body: &Value) -> (u16, Value) {
        let request = self.request("POST", &format!("/api/v1/{route}")).json(body);
        let response = request.bearer_auth(self.token("agent-token")).send().unwrap();
        (response.status().as_u16(), response.json().unwrap())
    }

    pub fn status(&self) -> Value {
        self.ask(&["status", "--json"]).json().pop().unwrap_or_default()
    }

    /// The pack's entry in the status, or null.
    pub fn pack(&self, name: &str) -> Value {
        let packs = self.status()["packs"].as_array().cloned().unwrap_or_default();
        packs.into_iter().find(|pack| pack["name"] == name).unwrap_or_default()
    }

    #[track_caller]
    pub fn await_pack(&self, name: &str, key: &str, value: impl Into<Value>) {
        let value = value.into();
        eventually(&format!("{name} has {key} = {value}"), || {
            (self.pack(name)[key] == value).then_some(())
        });
    }

    /// Waits until `status` shows this to people, and gives all that it shows.
    #[track_caller]
    pub fn await_status(&self, part: &str) -> String {
        eventually(part, || Some(self.ask(&["status"]).stdout).filter(|shown| shown.contains(part)))
    }

    pub fn alerts(&self) -> Vec<Value> {
        self.ask(&["alerts", "--json"]).findings()
    }

    pub fn count(&self, rule: &str) -> u64 {
        self.alerts()
            .iter()
            .filter(|incident| incident["rule"] == rule)
            .map(|incident| incident["count"].as_u64().unwrap())
            .sum()
    }

    /// Waits until the rule has fired this often, and fails if it has fired more.
    #[track_caller]
    pub fn await_count(&self, rule: &str, count: u64) {
        let reached = eventually(&format!("{rule} fires {count} times"), || {
            Some(self.count(rule)).filter(|&so_far| so_far >= count)
        });
        assert_eq!(reached, count, "{rule}");
    }

    /// Waits until this many lines have been read and saved since the daemon started.
    #[track_caller]
    pub fn await_lines(&self, lines: u64) {
        eventually("lines are saved", || {
            (self.status()["sources"][0]["lines"] == lines).then_some(())
        });
    }

    pub fn send(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        if signal == Signal::STOP {
            // On a busy machine, its threads can read on for a moment after the signal is sent.
            eventually("every thread has stopped", || self.is_stopped().then_some(()));
        }
    }

    fn is_stopped(&self) -> bool {
        let mut threads = std::fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap();
        threads.all(|thread| {
            let status = std::fs::read_to_string(thread.unwrap().path().join("status"));
            status.is_ok_and(|status| status.contains("State:\tT"))
        })
    }

    pub fn stop(mut self, signal: Signal) -> ExitStatus {
        self.send(signal);
        self.child.wait().unwrap()
    }
}

impl Drop for Daemon<'_> {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
        if std::thread::panicking() {
            let said = self.scratch.read("daemon.err");
            eprintln!(
                "the daemon ended with:\n{}",
                &said[said.ceil_char_boundary(said.len().saturating_sub(2000))..]
            );
        }
    }
}
