//! One SSH connection to a target, shared by everything that needs it.

mod checkup;
pub(crate) mod config;
mod connection;
pub(crate) mod connector;
mod handshake;
mod host_key;
mod known_hosts;
mod login;
mod session;
mod sftp;
mod tunnel;

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio::time::Instant;

use self::config::Ssh as Config;
use self::connection::Connection;
pub(crate) use self::connector::SshConnector;
pub use self::host_key::{HostKey, offered_key};
pub use self::known_hosts::HostKeyStatus;
use self::login::Setback;
pub(super) use self::session::Session;
pub(super) use self::sftp::{Sftp, SftpError, SftpFile, explained};
pub use self::tunnel::Tunnel;
use super::Failure;
use crate::backoff;

/// The least time between attempts, even if each succeeds and is then cut.
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);

/// Connects on demand. The connection ends with `close`, or with the last clone.
#[derive(Clone)]
pub struct Ssh(Arc<Shared>);

struct Shared {
    config: Config,
    link: watch::Sender<Link>,
}

enum Link {
    Idle,
    /// In a task of its own, so that a caller who gives up cannot make a failure go uncounted.
    Connecting(AbortHandle),
    Up {
        connection: Arc<Connection>,
        since: Instant,
    },
    Down {
        failure: Failure,
        failures: u32,
        retry_at: Instant,
    },
    Closed,
}

impl Ssh {
    pub fn new(config: Config) -> Self {
        Self(Arc::new(Shared { config, link: watch::Sender::new(Link::Idle) }))
    }

    /// Connects if need be, and waits for the server to answer.
    pub async fn ping(&self) -> Result<(), Failure> {
        self.connection().await?.ping().await
    }

    /// Disconnects for good.
    pub async fn close(&self) {
        let link = self.0.link.send_replace(Link::Closed);
        if let Link::Up { connection, .. } = &link {
            connection.say_goodbye().await;
        }
    }

    /// A channel for one command.
    pub(super) async fn session(&self) -> Result<Session, Failure> {
        self.connection().await?.session().await
    }

    pub(super) async fn sftp(&self) -> Result<Arc<Sftp>, Failure> {
        self.connection().await?.sftp().await
    }

    /// Whether the account's shell reads quotes as `sh` does. Those of Windows do not.
    pub(super) async fn has_posix_shell(&self) -> Result<bool, Failure> {
        self.connection().await?.has_posix_shell().await
    }

    async fn connection(&self) -> Result<Arc<Connection>, Failure> {
        self.0.link.send_if_modified(|link| {
            let now = Instant::now();
            let (start, failures) = match link {
                Link::Idle => (now, 0),
                Link::Up { connection, since } if connection.is_lost() => {
                    (*since + SHORTEST_PAUSE, 0)
                }
                Link::Down { failures, retry_at, .. } if *retry_at <= now => (now, *failures),
                _ => return false,
            };
            let attempt = connect(self.0.config.clone(), Arc::downgrade(&self.0), start, failures);
            *link = Link::Connecting(tokio::spawn(attempt).abort_handle());
            true
        });
        let mut changes = self.0.link.subscribe();
        let settled = changes.wait_for(|link| !matches!(link, Link::Connecting(_))).await;
        match settled.as_deref() {
            Ok(Link::Up { connection, .. }) => Ok(connection.clone()),
            Ok(Link::Down { failure, .. }) => Err(failure.clone()),
            _ => Err(Failure::not_sent("the SSH connection was closed, as its target was stopped")),
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        match self {
            Self::Connecting(task) => task.abort(),
            // Open channels would keep it alive.
            Self::Up { connection, .. } => connection.hang_up(),
            _ => {}
        }
    }
}

async fn connect(config: Config, shared: Weak<Shared>, start: Instant, failures: u32) {
    tokio::time::sleep_until(start).await;
    let outcome = match Connection::open(&config).await {
        Ok(connection) => Link::Up { connection: Arc::new(connection), since: Instant::now() },
        Err(Setback { failure, login_refused }) => Link::Down {
            failure,
            failures: failures.saturating_add(1),
            retry_at: Instant::now() + pause(failures, login_refused),
        },
    };
    if let Some(shared) = shared.upgrade() {
        shared.link.send_modify(|link| {
            if matches!(link, Link::Connecting(_)) {
                *link = outcome;
            }
        });
    }
}

/// Refused logins stay under the five in ten minutes at which fail2ban bans by default.
fn pause(earlier_failures: u32, login_refused: bool) -> Duration {
    if login_refused {
        backoff::pause(Duration::from_secs(60), Duration::from_secs(15 * 60), earlier_failures)
    } else {
        backoff::pause(SHORTEST_PAUSE, Duration::from_secs(30), earlier_failures)
    }
}

#[cfg(test)]
pub(super) mod tests;
