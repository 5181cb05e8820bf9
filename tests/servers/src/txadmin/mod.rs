//! A stand-in for txAdmin's web API.

mod actions;
mod auth;
mod routes;
mod runner;

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::Value;

use self::runner::Runner;
use crate::background::Background;
use crate::fxserver::{self, FxServer};

pub const USER: &str = "picket";
pub const PASSWORD: &str = "panel-Pa55word";
pub const STATUS_TOKEN: &str = "status-T0ken-0123456789";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    /// Too old for Picket: it only tells its version and counts logins.
    V6,
    V7,
    V8,
}

/// A request for an action.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The path, including the query string.
    pub route: String,
    pub body: Value,
    pub carried_out: bool,
}

/// What goes wrong with an action.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// It is not carried out, and HTTP 200 has this error.
    Refuses(String),
    /// It is carried out, and HTTP 200 has this error.
    ErrsAfterwards(String),
    /// It is carried out, and the answer has this status, such as 408.
    Status(u16),
    /// It is carried out, and no answer comes.
    Hangs,
}

/// A txAdmin panel whose one admin has every permission. It stops when dropped.
pub struct TxAdmin {
    address: SocketAddr,
    panel: Arc<Mutex<Panel>>,
    _background: Background,
}

struct Panel {
    version: Version,
    is_behind_proxy: bool,
    user: String,
    password: String,
    permissions: Vec<String>,
    /// CSRF tokens by session id.
    sessions: HashMap<String, String>,
    logins: usize,
    login_limit: usize,
    requests: Vec<Request>,
    fault: Option<Fault>,
    is_partial: bool,
    runner: Runner,
    console_reads: usize,
    server: fxserver::Shared,
}

impl TxAdmin {
    /// A panel whose server is online, with no resources and one player, whose id is 1.
    pub fn start(version: Version) -> Self {
        let server = fxserver::Shared::default();
        server.lock().unwrap().console.players.insert(1, "Alice".into());
        Self::serving(version, server)
    }

    /// A panel whose actions reach `server` and its log.
    pub fn managing(version: Version, server: &FxServer) -> Self {
        Self::serving(version, server.server.clone())
    }

    fn serving(version: Version, server: fxserver::Shared) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = listener.local_addr().unwrap();
        let panel = Arc::new(Mutex::new(Panel {
            version,
            is_behind_proxy: false,
            user: USER.into(),
            password: PASSWORD.into(),
            permissions: vec!["all_permissions".into()],
            sessions: HashMap::new(),
            logins: 0,
            login_limit: 10,
            requests: Vec::new(),
            fault: None,
            is_partial: false,
            runner: Runner::default(),
            console_reads: 0,
            server,
        }));
        let _background = Background::run(routes::serve(listener, panel.clone()));
        Self { address, panel, _background }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    /// Every request for an action, with those refused.
    pub fn requests(&self) -> Vec<Request> {
        self.lock().requests.clone()
    }

    /// How many logins were tried, good or bad.
    pub fn logins(&self) -> usize {
        self.lock().logins
    }

    pub fn set_account(&self, user: &str, password: &str) {
        let mut panel = self.lock();
        panel.user = user.into();
        panel.password = password.into();
    }

    pub fn set_permissions(&self, permissions: &[&str]) {
        self.lock().permissions = permissions.iter().map(|name| name.to_string()).collect();
    }

    /// Logins past this many are blocked. It starts at 10.
    pub fn set_login_limit(&self, limit: usize) {
        self.lock().login_limit = limit;
    }

    /// Ends every session, as a restart of txAdmin does.
    pub fn expire_sessions(&self) {
        self.lock().sessions.clear();
    }

    /// Sessions stay, but the CSRF tokens given out are refused.
    pub fn change_csrf_tokens(&self) {
        for token in self.lock().sessions.values_mut() {
            token.push('x');
        }
    }

    /// Applies to the next action that passes the session and permission checks.
    pub fn fail_next(&self, fault: Fault) {
        self.lock().fault = Some(fault);
    }

    /// Replaces the `Server` header, as a reverse proxy does.
    pub fn hide_version(&self) {
        self.lock().is_behind_proxy = true;
    }

    /// Reports a server that is online as `PARTIAL`.
    pub fn set_partial(&self, partial: bool) {
        self.lock().is_partial = partial;
    }

    /// Every start is refused for this reason, which a restart learns only after the kill.
    pub fn break_config(&self, reason: &str) {
        self.lock().runner.config_error = Some(reason.into());
    }

    /// Sets the pause between a restart's kill and its start. Over 10 s, a restart is answered
    /// before it is done.
    pub fn set_restart_pause(&self, pause: Duration) {
        self.lock().runner.pause = pause;
    }

    /// As when a schedule restarts the server: it is killed, and stays down until
    /// [`Self::finish_restart`].
    pub fn begin_restart(&self) {
        self.lock().begin_scheduled_restart();
    }

    /// The same, for a restart that this admin asks for.
    pub fn begin_restart_by(&self, admin: &str) {
        self.lock().begin_restart_by(admin);
    }

    /// The same, after the process has ended with this code or signal.
    pub fn begin_crash(&self, status: &str) {
        self.lock().begin_crash(status);
    }

    /// The same, when the monitor gives up on a server that hangs.
    pub fn begin_restart_of_hung_server(&self) {
        self.lock().restart_as_monitor("Server is not responding");
    }

    pub fn stop_by(&self, admin: &str) {
        self.lock().stop_by(admin);
    }

    /// Starts a server that is down: the log gets the banner and the boot, and the ports open.
    pub fn finish_restart(&self) {
        self.lock().spawn().unwrap();
    }

    /// The process ends with this code or signal, and the monitor starts another.
    pub fn crash(&self, status: &str) {
        let mut panel = self.lock();
        panel.begin_crash(status);
        panel.spawn().unwrap();
    }

    /// How many times `/systemLog/console` was given out.
    pub fn console_reads(&self) -> usize {
        self.lock().console_reads
    }

    fn lock(&self) -> MutexGuard<'_, Panel> {
        self.panel.lock().unwrap()
    }
}
