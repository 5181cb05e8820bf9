//! Configs for the test servers, and asking the daemon about actions.

use std::net::SocketAddr;

use picket_test_servers::fxserver::{self, FxServer, Resource};
use picket_test_servers::sshd::Sshd;
use picket_test_servers::{mariadb, txadmin};
use serde_json::Value;

use super::{Daemon, Scratch, column, eventually, pack};

pub const START_FAILED: &str = "[ citizen-server-impl] Couldn't start resource shop.\n";

/// A config whose one target, `rp`, has these tables.
pub fn target(tables: &[&str]) -> String {
    let head =
        "state_dir = 'state'\nlisten = '127.0.0.1:0'\n[[target]]\nname = 'rp'\nhealth.every = '1s'";
    format!("{head}\n{}\n", tables.join("\n"))
}

pub fn log(path: &str) -> String {
    format!("[[target.log]]\npath = '{path}'")
}

pub fn rcon(server: &FxServer) -> String {
    format!("[target.rcon]\naddress = '{}'\npassword = '{}'", server.address(), fxserver::PASSWORD)
}

pub fn ssh(sshd: &Sshd, address: SocketAddr) -> String {
    let user = sshd.user();
    let key = sshd.key();
    let known_hosts = sshd.known_hosts();
    format!(
        "[target.ssh]\naddress = '{address}'\nuser = '{user}'\nkey = {key:?}\nknown_hosts = {known_hosts:?}"
    )
}

pub fn panel(panel: &txadmin::TxAdmin) -> String {
    let url = panel.url();
    let user = txadmin::USER;
    let password = txadmin::PASSWORD;
    format!("[target.txadmin]\nurl = '{url}'\nuser = '{user}'\npassword = '{password}'")
}

pub fn database(server: &mariadb::MariaDb) -> String {
    use mariadb::{DATABASE, READ_PASSWORD, READ_USER, WRITE_PASSWORD, WRITE_USER};
    format!(
        "[target.mariadb]\naddress = '{}'\ndatabase = '{DATABASE}'\n\
         read = {{ user = '{READ_USER}', password = '{READ_PASSWORD}' }}\n\
         write = {{ user = '{WRITE_USER}', password = '{WRITE_PASSWORD}' }}",
        server.address()
    )
}

/// A server whose `shop` is stopped, and a folder whose config follows `fx.log` and has its RCON.
pub fn game(more: &str) -> (FxServer, Scratch) {
    let server = FxServer::start();
    let scratch = Scratch::new();
    server.set_resource("shop", Resource::Stopped);
    scratch
        .write("fx.log", "")
        .write("picket.toml", target(&[&log("fx.log"), &rcon(&server), more]));
    (server, scratch)
}

/// A pack named `ops`, whose one rule, `r`, has these keys and proposes to restart `shop`.
pub fn ops(keys: &str) -> String {
    let action = "action = [{ kind = 'resource.restart', args = { resource = 'shop' } }]";
    pack("ops", &format!("[[rule]]\nid = 'r'\nsummary = 's'\n{action}\n{keys}"))
}

pub const OPS_GRANT: &str = "[[grant]]\npath = 'packs/ops.toml'\nactions = ['resource.restart']\n";

impl Daemon<'_> {
    /// The action as recorded.
    #[track_caller]
    pub fn act(&self, words: &[&str]) -> Value {
        let ran = self.ask(&[&["act", "--json", "rp"], words].concat());
        ran.json().pop().unwrap_or_else(|| panic!("{}", ran.stderr))
    }

    /// Asks, approves, and gives the action once it has ended.
    #[track_caller]
    pub fn act_approved(&self, words: &[&str]) -> Value {
        let asked = self.act(words);
        assert_eq!(asked["state"], "pending", "{asked}");
        self.ask(&["approve", &asked["id"].to_string(), "--wait", "--json"]).json().remove(0)
    }

    pub fn approvals(&self) -> Vec<Value> {
        self.ask(&["approvals", "--json"]).findings()
    }

    pub fn audit(&self) -> Vec<Value> {
        self.ask(&["audit", "--json"]).findings()
    }

    pub fn events(&self) -> Vec<String> {
        column(&self.audit(), "event")
    }

    /// Waits for such an entry in the audit, and returns the first.
    #[track_caller]
    pub fn await_event(&self, event: &str) -> Value {
        eventually(event, || self.audit().into_iter().find(|entry| entry["event"] == event))
    }

    #[track_caller]
    pub fn await_connector(&self, name: &str, state: &str) -> Value {
        eventually(&format!("{name} is {state}"), || {
            let connectors = self.status()["connectors"].as_array()?.clone();
            connectors
                .into_iter()
                .find(|connector| connector["name"] == name && connector["state"] == state)
        })
    }
}
