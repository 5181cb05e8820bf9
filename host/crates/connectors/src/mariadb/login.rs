//! Opens a connection, and makes sure that it ends when dropped.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, DriverError, Error, OptsBuilder, SslOpts};
use tokio::runtime::{Builder, Handle};

use super::bridge::Bridge;
use super::config::{Account, MariaDb};
use super::{Deadlines, fault};
use crate::Failure;

/// The driver holds a whole row in memory, so this bounds a row.
pub const MAX_PACKET_BYTES: usize = 4 << 20;
/// After this the server ends a session whose client vanished.
const IDLE_SECONDS: usize = 600;
/// The game's queries queue behind a statement that waits for a table.
const TABLE_LOCK_WAIT_SECONDS: u32 = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

pub struct Login {
    pub server: MariaDb,
    pub account: Account,
    pub access: Access,
    pub tunnel: Option<PathBuf>,
    pub deadlines: Deadlines,
}

pub struct Session {
    /// Empty only while it is dropped.
    conn: Option<Conn>,
    bridge: Option<Bridge>,
}

impl Login {
    pub async fn open(&self) -> Result<Session, Failure> {
        let options = self.options().await?;
        let mut session = match &self.tunnel {
            Some(tunnel) => {
                let bridge = Bridge::open(tunnel).await.map_err(fault::tunnel)?;
                let conn = self.first_reachable(options, [bridge.address]).await?;
                Session { conn: Some(conn), bridge: Some(bridge) }
            }
            None => {
                let address = &self.server.address;
                let found = tokio::net::lookup_host((address.host.as_str(), address.port)).await;
                let found = found.map_err(|error| {
                    Failure::not_sent(format!("cannot look up {}: {error}", address.host))
                        .hint("check the host name in MariaDB's address")
                })?;
                Session { conn: Some(self.first_reachable(options, found).await?), bridge: None }
            }
        };
        self.set_up(session.conn()).await.map_err(|error| fault::login(self, &error))?;
        Ok(session)
    }

    async fn options(&self) -> Result<OptsBuilder, Failure> {
        let mut tls = self.server.tls.then(SslOpts::default);
        if let (Some(tls), Some(path)) = (&mut tls, &self.server.tls_ca) {
            let authority = tokio::fs::read(path).await.map_err(|error| {
                Failure::not_sent(format!("cannot read {}: {error}", path.display()))
                    .hint("`tls_ca` names the PEM file of the authority that signed the server")
            })?;
            *tls = SslOpts::default().with_root_certs(vec![authority.into()]);
        }
        Ok(OptsBuilder::default()
            .ip_or_hostname(&self.server.address.host)
            .user(Some(&self.account.user))
            .pass(Some(self.account.password.reveal()))
            .db_name(self.server.database.as_ref())
            .ssl_opts(tls)
            // Otherwise the password is also tried on any local socket that the server names.
            .prefer_socket(false)
            .max_allowed_packet(Some(MAX_PACKET_BYTES))
            .wait_timeout(Some(IDLE_SECONDS)))
    }

    async fn first_reachable(
        &self,
        options: OptsBuilder,
        addresses: impl IntoIterator<Item = SocketAddr>,
    ) -> Result<Conn, Failure> {
        let mut last = Error::from(io::Error::from(ErrorKind::AddrNotAvailable));
        for address in addresses {
            let options = options.clone().resolved_ips(Some([address.ip()]));
            let handshake = Handshake::new(options.tcp_port(address.port()));
            // The driver panics at a login plugin that it knows but was built without.
            let outcome = AssertUnwindSafe(handshake).catch_unwind().await.unwrap_or_else(|_| {
                Err(DriverError::UnknownAuthPlugin { name: "parsec".into() }.into())
            });
            match outcome {
                Ok(conn) => return Ok(conn),
                Err(error) => last = error,
            }
            if !fault::is_unreachable(&last) {
                break;
            }
        }
        Err(fault::login(self, &last))
    }

    async fn set_up(&self, conn: &mut Conn) -> Result<(), Error> {
        let limit = self.deadlines.statement;
        // MariaDB runs only the first comment, and MySQL only the second.
        let settings = format!(
            "SET NAMES utf8mb4, autocommit = 1, wait_timeout = {IDLE_SECONDS}, \
             lock_wait_timeout = {TABLE_LOCK_WAIT_SECONDS} \
             /*M! , max_statement_time = {} */ /*!50708 , max_execution_time = {} */",
            limit.as_secs_f64(),
            limit.as_millis(),
        );
        conn.query_drop(settings).await?;
        if self.access == Access::Read {
            conn.query_drop("SET SESSION TRANSACTION READ ONLY").await?;
        }
        Ok(())
    }
}

impl Session {
    pub fn conn(&mut self) -> &mut Conn {
        self.conn.as_mut().expect("a session has its connection until it is dropped")
    }
}

impl Drop for Session {
    /// Left to itself, the driver reads the rest of the result in a task with no deadline.
    /// One poll is enough to say goodbye on a quiet connection, and closes any other.
    fn drop(&mut self) {
        if let Some(conn) = self.conn.take() {
            let _ = conn.disconnect().now_or_never();
        }
        if let Some(bridge) = self.bridge.take() {
            bridge.finish();
        }
    }
}

/// The driver's login to one IP address, without its clean-up task.
///
/// After a failed or abandoned TLS handshake that task panics. So once the first poll has made
/// the socket, the driver sees a runtime that has shut down, which drops whatever is spawned.
struct Handshake {
    login: Option<BoxFuture<'static, Result<Conn, Error>>>,
    ended_runtime: Option<Handle>,
}

impl Handshake {
    fn new(options: OptsBuilder) -> Self {
        Self { login: Some(Conn::new(options)), ended_runtime: None }
    }
}

impl Future for Handshake {
    type Output = Result<Conn, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let Self { login, ended_runtime } = self.get_mut();
        let login = login.as_mut().expect("a handshake has its login until it is dropped");
        if let Some(runtime) = ended_runtime {
            let _entered = runtime.enter();
            return login.poll_unpin(context);
        }
        let runtime = Builder::new_current_thread().build()?;
        *ended_runtime = Some(runtime.handle().clone());
        runtime.shutdown_background();
        login.poll_unpin(context)
    }
}

impl Drop for Handshake {
    fn drop(&mut self) {
        let _entered = self.ended_runtime.as_ref().map(Handle::enter);
        self.login = None;
    }
}
