//! A stand-in for FXServer: RCON over UDP and the JSON endpoints, on one port number.

mod console;
mod http;
mod limits;
mod parsing;
mod udp;

use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

pub(crate) use self::console::Console;
use self::limits::Limits;
pub use self::parsing::commands_in;
use crate::background::Background;

pub const PASSWORD: &str = "rcon-Pa55word";
pub const PLAYERS_TOKEN: &str = "players-T0ken-0123456789";
pub const SLOTS: u32 = 48;
/// This command changes nothing, so it is counted apart from the others.
const PASSWORD_CHECK: &str = "version";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resource {
    Running,
    Stopped,
    /// Stopped, and every try to start it fails.
    Failing,
    /// Running, and every try to stop it fails.
    Unstoppable,
}

/// Starts with `chat`, `hardcap` and `rconlog` running, and stops when dropped.
pub struct FxServer {
    address: SocketAddr,
    pub(crate) server: Shared,
    _background: Background,
}

pub(crate) type Shared = Arc<Mutex<Server>>;

#[derive(Default)]
pub(crate) struct Server {
    pub(crate) console: Console,
    password: String,
    commands: Vec<String>,
    password_checks: usize,
    /// This is `None` for a build from before July 2026, which names players to anyone.
    players_token: Option<String>,
    http_answer: Option<(u16, &'static str)>,
    rcon_datagrams: usize,
    http_requests: usize,
    http_is_off: bool,
    has_blocked_us: bool,
    drops_replies: bool,
    reply_delay: Duration,
    limits: Option<Limits>,
}

impl FxServer {
    pub fn start() -> Self {
        let (listener, socket) = bind_both();
        let address = socket.local_addr().unwrap();
        let mut server = Server { password: PASSWORD.into(), ..Server::default() };
        let stock = ["chat", "hardcap", "rconlog"].map(|name| (name.to_owned(), Resource::Running));
        server.console.resources.extend(stock);
        let server = Arc::new(Mutex::new(server));
        let http = http::serve(listener, server.clone());
        let udp = udp::serve(socket, server.clone());
        let _background = Background::run(async {
            tokio::join!(http, udp);
        });
        Self { address, server, _background }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// An empty password turns RCON off.
    pub fn set_password(&self, password: &str) {
        self.lock().password = password.into();
    }

    pub fn set_resource(&self, name: &str, state: Resource) {
        self.lock().console.resources.insert(name.into(), state);
    }

    pub fn resource(&self, name: &str) -> Option<Resource> {
        self.lock().console.resources.get(name).copied()
    }

    pub fn add_player(&self, id: u32, name: impl AsRef<[u8]>) {
        self.lock().console.players.insert(id, name.as_ref().into());
    }

    /// As current builds do, `/players.json` has only placeholders without [`PLAYERS_TOKEN`].
    pub fn hide_players(&self) {
        self.lock().players_token = Some(PLAYERS_TOKEN.into());
    }

    /// The players are dropped, and their ids are free again. No log tells of it.
    pub fn restart_unseen(&self) {
        let console = &mut self.lock().console;
        console.quit();
        console.has_quit = false;
    }

    /// Commands are taken but never run, while HTTP and `getinfo` still answer.
    pub fn hang(&self, is_hung: bool) {
        self.lock().console.is_hung = is_hung;
    }

    /// Every HTTP request gets this status and body, or with None its usual answer.
    pub fn answer_http_with(&self, answer: Option<(u16, &'static str)>) {
        self.lock().http_answer = answer;
    }

    /// How many `version` commands were let in.
    pub fn password_checks(&self) -> usize {
        self.lock().password_checks
    }

    /// The ids of those online.
    pub fn players(&self) -> Vec<u32> {
        self.lock().console.players.keys().copied().collect()
    }

    /// The text of each RCON request that was let in, but for checks of the password.
    pub fn commands(&self) -> Vec<String> {
        self.lock().commands.clone()
    }

    /// Each command that the console ran, for RCON or txAdmin, as its arguments.
    pub fn executed(&self) -> Vec<Vec<String>> {
        self.lock().console.executed.clone()
    }

    /// How many RCON requests came, with those refused or over the limit.
    pub fn rcon_datagrams(&self) -> usize {
        self.lock().rcon_datagrams
    }

    pub fn http_requests(&self) -> usize {
        self.lock().http_requests
    }

    /// Whether it answers at all. `quit` and txAdmin's `stop` end that.
    pub fn is_online(&self) -> bool {
        !self.lock().console.has_quit
    }

    pub fn set_online(&self, online: bool) {
        self.lock().console.has_quit = !online;
    }

    pub fn set_http(&self, on: bool) {
        self.lock().http_is_off = !on;
    }

    /// UDP requests are carried out, but not answered.
    pub fn drop_replies(&self, drop: bool) {
        self.lock().drops_replies = drop;
    }

    /// UDP and HTTP requests are carried out at once, and answered late.
    pub fn delay_replies(&self, delay: Duration) {
        self.lock().reply_delay = delay;
    }

    /// Applies the limits from which loopback is normally exempt.
    pub fn limit_rate(&self, limit: bool) {
        self.lock().limits = limit.then(Limits::new);
    }

    /// Appends the console to a file from now on, without colours, as txAdmin does.
    pub fn log_to(&self, path: impl Into<PathBuf>) {
        self.lock().console.log = Some(path.into());
    }

    /// Writes to that file, with the channel before every line.
    pub fn print(&self, channel: &str, text: &str) {
        self.lock().console.print(channel, text);
    }

    fn lock(&self) -> MutexGuard<'_, Server> {
        self.server.lock().unwrap()
    }
}

fn bind_both() -> (TcpListener, UdpSocket) {
    let attempt = |_| {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok()?;
        let socket = UdpSocket::bind(listener.local_addr().ok()?).ok()?;
        listener.set_nonblocking(true).and(socket.set_nonblocking(true)).ok()?;
        Some((listener, socket))
    };
    (0..100).find_map(attempt).expect("no loopback port is free for both TCP and UDP")
}
