//! Changing the config and the packs from a browser.

mod config;
mod packs;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Daemon, Scratch};

const HEAD: &str = "state_dir = 'state'\nlisten = '127.0.0.1:0'\n";

/// The operator's session, whose every answer is held to the description.
struct Browser<'a> {
    daemon: &'a Daemon<'a>,
    token: String,
}

fn with_config(tables: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("picket.toml", format!("{HEAD}{tables}"));
    set_mode(&scratch, "picket.toml", 0o600);
    scratch
}

fn set_mode(scratch: &Scratch, name: &str, mode: u32) {
    fs::set_permissions(scratch.path(name), Permissions::from_mode(mode)).unwrap();
}

#[track_caller]
fn assert_running(result: &Value) {
    assert!(result["running"] == true && result["problem"].is_null(), "{result}");
}

impl<'a> Browser<'a> {
    fn new(daemon: &'a Daemon<'a>) -> Self {
        Self { daemon, token: daemon.browser() }
    }

    #[track_caller]
    fn get(&self, route: &str) -> (u16, Value) {
        self.daemon.send_as(&self.token, "GET", route, &Value::Null)
    }

    #[track_caller]
    fn post(&self, route: &str, body: &Value) -> (u16, Value) {
        self.daemon.send_as(&self.token, "POST", route, body)
    }

    /// With the revision that the form has now.
    #[track_caller]
    fn request(&self, form: &str, answers: Value) -> Value {
        json!({ "revision": self.get(&format!("settings/{form}")).1["revision"], "answers": answers })
    }

    #[track_caller]
    fn send(&self, form: &str, step: &str, answers: Value) -> Value {
        self.post(&format!("settings/{form}/{step}"), &self.request(form, answers)).1
    }

    #[track_caller]
    fn question(&self, form: &str, key: &str) -> Value {
        let form = self.get(&format!("settings/{form}")).1;
        let sections = form["sections"].as_array().unwrap().iter();
        let mut questions = sections.flat_map(|section| section["questions"].as_array().unwrap());
        questions.find(|question| question["key"] == key).unwrap().clone()
    }
}
