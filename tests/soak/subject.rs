//! The daemon under test, with a wall clock and a disk of its own.

use std::fs::{self, File};
use std::process::Child;
use std::sync::Mutex;
use std::time::Duration;

use reqwest::blocking::{Client, RequestBuilder};
use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, prlimit};
use serde_json::Value;

use crate::support::{Scratch, eventually};

pub struct Subject {
    pub scratch: Scratch,
    binary: String,
    client: Client,
    child: Mutex<Option<Child>>,
    /// This is `None` while the daemon is down, when its port may belong to another process.
    address: Mutex<Option<String>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Resident and not backed by a file, so that paging in more of the program is not growth.
    pub memory_kib: u64,
    pub descriptors: u64,
}

impl Subject {
    pub fn new(scratch: Scratch, binary: String) -> Self {
        let subject = Self {
            scratch,
            binary,
            client: Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap(),
            child: Mutex::default(),
            address: Mutex::default(),
        };
        subject.scratch.set_clock(0);
        subject
    }

    pub fn start(&self) {
        self.scratch.write("state/address", "");
        let log = File::options().create(true).append(true).open(self.scratch.path("daemon.err"));
        let mut command = self.scratch.program("env");
        // A write past the size limit then fails, as on a full disk, instead of ending the daemon.
        command.arg("--ignore-signal=XFSZ");
        command.args(
            self.scratch.clock_variables().iter().map(|(name, value)| format!("{name}={value}")),
        );
        command.args([&self.binary, "run", "--config", "picket.toml"]).stderr(log.unwrap());
        *self.child.lock().unwrap() = Some(command.spawn().unwrap());
        let address = self.until("it listens", || {
            Some(self.scratch.read("state/address")).filter(|address| !address.is_empty())
        });
        *self.address.lock().unwrap() = Some(address);
    }

    /// Nothing happens while it is down.
    pub fn send(&self, signal: Signal) {
        if let Some(child) = &*self.child.lock().unwrap() {
            kill_process(Pid::from_child(child), signal).unwrap();
        }
    }

    pub fn kill(&self) {
        *self.address.lock().unwrap() = None;
        let Some(mut child) = self.child.lock().unwrap().take() else { return };
        child.kill().unwrap();
        child.wait().unwrap();
        // libfaketime had no chance to remove these.
        for name in ["faketime_shm", "sem.faketime_sem"] {
            let _ = fs::remove_file(format!("/dev/shm/{name}_{}", child.id()));
        }
    }

    /// No write past this offset succeeds, in any file. None lifts the limit.
    pub fn limit_files(&self, bytes: Option<u64>) {
        let ours = getrlimit(Resource::Fsize);
        let limit = Rlimit { current: bytes.or(ours.current), ..ours };
        if let Some(child) = &*self.child.lock().unwrap() {
            prlimit(Some(Pid::from_child(child)), Resource::Fsize, limit).unwrap();
        }
    }

    /// As `eventually`, but it fails at once if the daemon has ended by itself.
    #[track_caller]
    pub fn until<T>(&self, what: &str, mut check: impl FnMut() -> Option<T>) -> T {
        eventually(what, || {
            let ended =
                self.child.lock().unwrap().as_mut().and_then(|child| child.try_wait().unwrap());
            assert_eq!(ended, None, "the daemon ended before this: {what}");
            // Each look costs the daemon a request.
            check().or_else(|| {
                std::thread::sleep(Duration::from_millis(20));
                None
            })
        })
    }

    /// Returns `None` unless the daemon answered with success.
    pub fn get(&self, route: &str) -> Option<Value> {
        answer(self.request("GET", route, "token")?)
    }

    /// `token` is `token` or `agent-token`.
    pub fn post(&self, route: &str, token: &str, body: &Value) -> Option<Value> {
        answer(self.request("POST", route, token)?.json(body))
    }

    #[track_caller]
    pub fn await_status(&self, what: &str, holds: impl Fn(&Value) -> bool) {
        self.until(what, || self.get("status").filter(&holds));
    }

    /// Every page of a list, oldest first.
    pub fn all(&self, route: &str, key: &str) -> Vec<Value> {
        let mut all = Vec::new();
        let mut before = i64::MAX;
        loop {
            let page = self.until(route, || self.get(&format!("{route}?before={before}")));
            let page = page[key].as_array().unwrap();
            let Some(last) = page.last() else { return all.into_iter().rev().collect() };
            before = last["id"].as_i64().unwrap();
            all.extend(page.iter().cloned());
        }
    }

    /// The least over a second, which leaves out what a passing request holds.
    pub fn least_usage(&self) -> Usage {
        let id = self.child.lock().unwrap().as_ref().unwrap().id();
        let mut least = Usage { memory_kib: u64::MAX, descriptors: u64::MAX };
        for _ in 0..20 {
            let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap();
            let memory =
                status.split("RssAnon:").nth(1).and_then(|rest| rest.split_whitespace().next());
            let descriptors = fs::read_dir(format!("/proc/{id}/fd")).unwrap().count();
            least.memory_kib = least.memory_kib.min(memory.unwrap().parse().unwrap());
            least.descriptors = least.descriptors.min(descriptors as u64);
            std::thread::sleep(Duration::from_millis(50));
        }
        least
    }

    fn request(&self, method: &str, route: &str, token: &str) -> Option<RequestBuilder> {
        let url = format!("http://{}/api/v1/{route}", self.address.lock().unwrap().as_ref()?);
        let token = self.scratch.read(&format!("state/{token}"));
        Some(self.client.request(method.parse().unwrap(), url).bearer_auth(token.trim()))
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let said = fs::read(self.scratch.path("daemon.err")).unwrap_or_default();
            let last = String::from_utf8_lossy(&said[said.len().saturating_sub(4000)..]);
            eprintln!("the status was {}", self.get("status").unwrap_or_default());
            eprintln!("the daemon ended with:\n{last}");
        }
        self.kill();
    }
}

fn answer(request: RequestBuilder) -> Option<Value> {
    request.send().ok()?.error_for_status().ok()?.json().ok()
}
