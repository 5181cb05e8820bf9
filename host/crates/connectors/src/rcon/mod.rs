//! FXServer's console over UDP.
//!
//! The protocol has no request ids and no acknowledgements. So each request has a socket of its
//! own, which a late reply to an earlier one cannot reach, and a command is never sent twice.

mod budget;
pub(crate) mod config;
pub(crate) mod connector;
pub(super) mod network;
#[cfg(test)]
mod tests;
pub mod wire;

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use tokio::net::UdpSocket;

pub(crate) use self::connector::RconConnector;
use super::{Check, Failure, Metrics, Player, Reach};

/// The server discards a reply that would fill this.
const MAX_REPLY_BYTES: usize = 8192;
/// Reads a variable, and changes nothing.
const HARMLESS_COMMAND: &str = "version";

pub struct Rcon {
    config: config::Rcon,
    patience: Patience,
    is_exempt: fn(IpAddr) -> bool,
    state_dir: PathBuf,
    /// The server accepted the password when it last had it, and has answered ever since.
    is_password_proven: Mutex<bool>,
}

/// How long to wait for each thing.
#[derive(Clone, Copy)]
struct Patience {
    turn: Duration,
    /// The reply comes when the command has finished, and a large resource starts slowly.
    command: Duration,
    info: Duration,
}

impl Rcon {
    pub fn new(config: config::Rcon, state_dir: &Path) -> Self {
        let [turn, command, info] = [16, 10, 2].map(Duration::from_secs);
        Self {
            config,
            patience: Patience { turn, command, info },
            is_exempt: network::is_exempt,
            state_dir: state_dir.to_owned(),
            is_password_proven: Mutex::new(false),
        }
    }

    /// Runs a console command and returns what it printed.
    pub(crate) async fn send(&self, command: &str) -> Result<String, Failure> {
        let (plain, masked) = self.run(command, self.patience).await?;
        // The password may be part of the resource's name, so it is judged unmasked.
        wire::complaint_in(&plain, &masked, command).map_or(Ok(masked), Err)
    }

    /// A ping, which also fails while the server refuses the password. Each command shows on the
    /// console, so a good password is proven only once, and again after an outage.
    pub async fn probe(&self) -> Result<Metrics, Failure> {
        let metrics = self.ping().await.inspect_err(|_| self.set_password_proven(false))?;
        if !*self.is_password_proven.lock().unwrap() {
            // It never queues ahead of an action. Silence leaves the question for the next probe.
            let brief =
                Patience { turn: Duration::ZERO, command: self.patience.info, ..self.patience };
            if let Err(failure) = self.run(HARMLESS_COMMAND, brief).await
                && failure.reach == Reach::Rejected
            {
                return Err(failure);
            }
        }
        Ok(metrics)
    }

    /// From the `status` command. That leaves out players who are still joining, so it can never
    /// show that nobody has the id.
    pub async fn player(&self, id: u32) -> Result<Player, Failure> {
        let (output, masked) = self.run("status", self.patience).await?;
        if let Some(complaint) = wire::complaint_in(&output, &masked, "status") {
            return Err(complaint);
        }
        wire::player_in(&masked, id)
            .ok_or_else(|| Failure::rejected("RCON's `status` shows no single player with that id"))
    }

    fn set_password_proven(&self, is_proven: bool) {
        *self.is_password_proven.lock().unwrap() = is_proven;
    }

    /// Counts the players. It needs no password, spends no budget and prints nothing.
    pub async fn ping(&self) -> Result<Metrics, Failure> {
        let socket = self.connect(network::resolve(&self.config.address).await?).await?;
        // A question has no effect, and one lost datagram should not count as an outage.
        for _ in 0..2 {
            let request = wire::info_request();
            if let Some(reply) = self.exchange(&socket, &request, self.patience.info).await? {
                return wire::metrics_in(&reply);
            }
        }
        Err(Failure::unknown(format!("{} does not answer over UDP", self.config.address))
            .hint("check that the server runs, and that firewalls let UDP reach its game port"))
    }

    pub async fn checkup(&self) -> Vec<Check> {
        let address = &self.config.address;
        let mut checks = match network::resolve(address).await {
            Ok(server) => Vec::from_iter(exposure(server.ip())),
            Err(failure) => return vec![failure.into()],
        };
        let ping = self.ping().await;
        // Silence may be a firewall that drops only queries, so the password is still worth a try.
        let is_closed = ping.as_ref().is_err_and(|failure| failure.reach == Reach::NotSent);
        checks.push(ping.map_or_else(Check::from, |_| Check::ok(format!("{address} answers"))));
        if !is_closed {
            let proof = self.run(HARMLESS_COMMAND, self.patience).await;
            checks.push(proof.map_or_else(Check::from, |_| Check::ok("the RCON password works")));
        }
        checks
    }

    /// Gives the output as it is, and with the password masked.
    async fn run(&self, command: &str, patience: Patience) -> Result<(String, String), Failure> {
        let request = wire::command_request(&self.config.password, command)?;
        let server = network::resolve(&self.config.address).await?;
        let socket = self.connect(server).await?;
        // The server judges our address, and NAT changes that on the way to a public one.
        let is_exempt = (self.is_exempt)(server.ip())
            && socket.local_addr().is_ok_and(|ours| (self.is_exempt)(ours.ip()));
        if !is_exempt {
            let wait = budget::book(&self.state_dir, server, patience.turn).ok_or_else(|| {
                Failure::not_sent("too many commands are waiting for the server's RCON rate limit")
                    .hint("try again shortly; FXServer sets no limit for a private IPv4 address")
            })?;
            tokio::time::sleep(wait).await;
        }
        let reply = self.exchange(&socket, &request, patience.command).await?;
        let reply = reply.ok_or_else(|| {
            Failure::unknown("no RCON reply came, so the command may or may not have run").hint(
                "look in the server's log; it is also silent when hung, when over its rate \
                 limit, and when a reply would reach 8 KiB",
            )
        })?;
        let output = wire::output_in(&reply, None);
        self.set_password_proven(output.is_ok());
        Ok((output?, wire::output_in(&reply, Some(&self.config.password))?))
    }

    /// A connected socket hears only the server, and is told when its port is closed.
    async fn connect(&self, server: SocketAddr) -> Result<UdpSocket, Failure> {
        let any: IpAddr = match server {
            SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((any, 0)).await.map_err(|error| self.unreachable(error))?;
        socket.connect(server).await.map_err(|error| self.unreachable(error))?;
        Ok(socket)
    }

    /// Sends one datagram. `None` is silence.
    async fn exchange(
        &self,
        socket: &UdpSocket,
        request: &[u8],
        patience: Duration,
    ) -> Result<Option<Vec<u8>>, Failure> {
        let mut reply = vec![0; MAX_REPLY_BYTES];
        let round_trip = async {
            socket.send(request).await.map_err(|error| self.unreachable(error))?;
            socket.recv(&mut reply).await.map_err(|error| match error.kind() {
                ErrorKind::ConnectionRefused => self.unreachable(error),
                _ => Failure { reach: Reach::Unknown, ..self.unreachable(error) },
            })
        };
        let length = tokio::time::timeout(patience, round_trip).await.ok().transpose()?;
        Ok(length.map(|length| reply[..length].to_vec()))
    }

    fn unreachable(&self, error: io::Error) -> Failure {
        Failure::not_sent(format!("cannot reach {} over UDP: {error}", self.config.address))
            .hint("check that the server runs, and that this is its game port")
    }
}

fn exposure(server: IpAddr) -> Option<Check> {
    network::is_public(server).then(|| {
        Check::warning(
            format!("the RCON password travels in clear text to {server}, a public address"),
            "run Picket on the server and use 127.0.0.1, reach it over a VPN, or use txAdmin \
             through SSH in place of RCON",
        )
    })
}
