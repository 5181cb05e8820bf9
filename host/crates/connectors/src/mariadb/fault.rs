//! Says what an error means: how far the statement got, and how to mend it.

use std::io::{self, ErrorKind};
use std::time::Duration;

use mysql_async::{DriverError, Error, IoError, ServerError};
use picket_core::text::{clipped, printable};

use super::login::{Login, MAX_PACKET_BYTES};
use crate::{Failure, Reach};

const MAX_MESSAGE_BYTES: usize = 600;
const TLS_HINT: &str = "set `tls_ca` to the authority that signed the server's certificate, \
                        and use an address that the certificate names";

/// The server ended the statement midway, so what cannot be rolled back may have stayed:
/// shutdown, failed commit, failed rollback, killed query, killed connection, and the time
/// limits of MariaDB and MySQL.
const INTERRUPTIONS: [u16; 7] = [1053, 1180, 1181, 1317, 1927, 1969, 3024];

pub enum Fault {
    Driver(Error),
    Late(Duration),
    Closed,
}

impl Fault {
    /// For steps that change nothing, such as preparing.
    pub fn before_sending(self) -> Failure {
        match self {
            Self::Driver(Error::Server(error)) if !interrupts(&error) => rejection(&error),
            Self::Driver(Error::Driver(DriverError::MixedParams)) => named_parameter(),
            _ => Failure::not_sent(self.describe()),
        }
    }

    pub fn after_sending(self) -> Failure {
        let hint = match &self {
            Self::Driver(Error::Server(error)) if !interrupts(error) => return rejection(error),
            // The driver finds this before it writes anything.
            Self::Driver(Error::Driver(DriverError::Params(_))) => return named_parameter(),
            Self::Driver(Error::Driver(DriverError::LocalInfile(_))) => {
                return Failure::unknown("MariaDB asked for a local file, and Picket sends none")
                    .hint("load files with the `mariadb` client");
            }
            // The driver keeps only the text of this error.
            Self::Driver(error @ Error::Io(_)) if reason(error).contains("max_allowed_packet") => {
                let size = MAX_PACKET_BYTES >> 20;
                return Failure::unknown(format!("a row of the result is over {size} MiB"))
                    .hint("select less of it, as with LEFT(column, 1000)");
            }
            _ => "if it changes data, check whether it took effect before you run it again",
        };
        Failure::unknown(self.describe()).hint(hint)
    }

    fn describe(&self) -> String {
        match self {
            Self::Driver(Error::Server(error)) => format!("MariaDB broke off: {}", said(error)),
            Self::Driver(error) => format!("the connection to MariaDB failed: {}", reason(error)),
            Self::Late(deadline) => {
                format!("MariaDB did not answer in {}", humantime::format_duration(*deadline))
            }
            Self::Closed => "the MariaDB connector was closed".into(),
        }
    }
}

pub fn named_parameter() -> Failure {
    Failure::not_sent("the statement has what looks like a `:name` parameter")
        .hint("use `?`, and pass text with a colon in it as a parameter")
}

pub fn tunnel(error: io::Error) -> Failure {
    Failure::not_sent(format!("cannot open the SSH tunnel to MariaDB: {error}"))
        .hint("check the target's SSH connection")
}

pub fn silent(login: &Login) -> Failure {
    failed_login(login, "it did not answer in time")
        .hint("check the address and the firewall, and that MariaDB is not overloaded")
}

pub fn login(login: &Login, error: &Error) -> Failure {
    let hint = match error {
        Error::Server(error) => refusal_hint(error.code),
        Error::Driver(DriverError::NoClientSslFlagFromServer) => {
            "give the server `ssl_cert` and `ssl_key`, or turn `tls` off and tunnel through SSH"
        }
        Error::Driver(
            DriverError::UnknownAuthPlugin { .. }
            | DriverError::CleartextPluginDisabled
            | DriverError::MysqlOldPasswordDisabled,
        ) => "let the account log in with mysql_native_password, ed25519 or caching_sha2_password",
        Error::Io(IoError::Tls(_)) => TLS_HINT,
        _ if login.server.tls && io_kind(error) == Some(ErrorKind::InvalidData) => TLS_HINT,
        _ if login.tunnel.is_some() => {
            "check that MariaDB listens at that address as the SSH host sees it, \
             and that sshd allows TCP forwarding"
        }
        _ if is_unreachable(error) => {
            "check that MariaDB is running and listens there; \
             if its `bind-address` is loopback, tunnel through SSH"
        }
        _ => "check that the address is MariaDB's, and look in its error log",
    };
    let failure = failed_login(login, &reason(error)).hint(hint);
    // A server that refuses a login is not down, unless that is because it is shutting down.
    let is_refusal = matches!(error, Error::Server(error) if !interrupts(error));
    if is_refusal { Failure { reach: Reach::Rejected, ..failure } } else { failure }
}

pub fn is_unreachable(error: &Error) -> bool {
    use ErrorKind::{AddrNotAvailable, ConnectionRefused, HostUnreachable, NetworkUnreachable};
    matches!(
        io_kind(error),
        Some(ConnectionRefused | HostUnreachable | NetworkUnreachable | AddrNotAvailable)
    )
}

fn failed_login(login: &Login, reason: &str) -> Failure {
    let address = &login.server.address;
    let user = &login.account.user;
    Failure::not_sent(format!("cannot log in to MariaDB at {address} as {user}: {reason}"))
}

fn refusal_hint(code: u16) -> &'static str {
    match code {
        1045 | 1698 => {
            "check the user and password, that the account exists for the host in this \
             message, and whether it requires TLS"
        }
        1044 => "check the database's name, and GRANT the account SELECT on it",
        1049 => "correct `database`; SHOW DATABASES lists the names",
        1130 => "CREATE USER for the host in this message, or tunnel through SSH",
        1129 => "run FLUSH HOSTS on the server",
        1040 => "end idle connections, or raise the server's `max_connections`",
        1203 | 1226 => "raise the account's limits; it needs MAX_USER_CONNECTIONS of 3 or more",
        1820 | 1862 => "the password has expired: set a new one with ALTER USER",
        3118 | 4151 => "run ALTER USER ... ACCOUNT UNLOCK",
        3159 => "the server requires TLS: set `tls = true`",
        _ => "look in MariaDB's error log",
    }
}

fn rejection(error: &ServerError) -> Failure {
    let failure = Failure::rejected(format!("MariaDB answered: {}", said(error)));
    match error.code {
        1044 | 1142 | 1143 | 1227 | 1370 => failure.hint("the account's grants do not allow this"),
        1792 => failure.hint("the read account's sessions are read-only; use `db.write`"),
        1046 => failure.hint("set `database`, or write the table as database.table"),
        1064 => failure.hint("send one statement, with `?` only where a value goes"),
        1205 | 1213 => failure.hint("another session holds a lock; try again when it has ended"),
        _ => failure,
    }
}

/// State 08 is a broken connection.
fn interrupts(error: &ServerError) -> bool {
    INTERRUPTIONS.contains(&error.code) || error.state.starts_with("08")
}

fn io_kind(error: &Error) -> Option<ErrorKind> {
    match error {
        Error::Io(IoError::Io(error)) => Some(error.kind()),
        _ => None,
    }
}

/// Without the prefixes that the driver adds at each layer.
fn reason(error: &Error) -> String {
    match error {
        Error::Server(error) => said(error),
        Error::Io(IoError::Io(error)) => shown(&error.to_string()),
        Error::Io(error) => shown(&error.to_string()),
        Error::Driver(error) => shown(&error.to_string()),
        error => shown(&error.to_string()),
    }
}

fn said(error: &ServerError) -> String {
    format!("{} (error {})", shown(&error.message), error.code)
}

fn shown(text: &str) -> String {
    clipped(printable(text), MAX_MESSAGE_BYTES)
}
