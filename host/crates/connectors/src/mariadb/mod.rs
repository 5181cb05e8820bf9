//! Reads from and writes to MariaDB, each through an account of its own.
//!
//! What an account may do is decided by its grants. Everything here is a second guard.

mod bridge;
mod checkup;
pub(crate) mod config;
pub(crate) mod connector;
mod fault;
mod grants;
mod health;
mod login;
mod pool;
mod statement;
mod table;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

pub(crate) use self::connector::MariaDbConnector;
use self::login::{Access, Login};
use self::pool::Pool;
use self::statement::Statement;
use self::table::Table;
use super::{Check, Failure, Metrics};

/// How many statements an account runs at a time.
const STATEMENT_SLOTS: usize = 2;

pub struct MariaDb {
    reads: Pool,
    /// Apart from `reads`, so that slow queries cannot keep a sample from reporting them.
    health: Pool,
    writes: Option<Pool>,
}

#[derive(Clone, Copy)]
struct Deadlines {
    /// For a free slot, a login, and each step that should take no time.
    connect: Duration,
    /// The server's own limit on a statement.
    statement: Duration,
    /// For a server that does not keep to that limit, or has gone silent.
    answer: Duration,
}

const DEADLINES: Deadlines = Deadlines {
    connect: Duration::from_secs(10),
    statement: Duration::from_secs(15),
    answer: Duration::from_secs(20),
};

impl MariaDb {
    /// Opens no connection. `tunnel` is a Unix socket that leads to the configured address.
    pub fn new(config: config::MariaDb, tunnel: Option<PathBuf>) -> Self {
        Self::with_deadlines(config, tunnel, DEADLINES)
    }

    fn with_deadlines(
        config: config::MariaDb,
        tunnel: Option<PathBuf>,
        deadlines: Deadlines,
    ) -> Self {
        let pool = |account: &config::Account, access, slots| {
            let server = config.clone();
            let account = account.clone();
            let tunnel = tunnel.clone();
            Pool::new(Login { server, account, access, tunnel, deadlines }, slots)
        };
        Self {
            reads: pool(&config.read, Access::Read, STATEMENT_SLOTS),
            health: pool(&config.read, Access::Read, 1),
            writes: config
                .write
                .as_ref()
                .map(|account| pool(account, Access::Write, STATEMENT_SLOTS)),
        }
    }

    /// Runs one statement on the read account, and gives its rows as a table.
    pub(crate) async fn read(&self, sql: &str, parameters: &[Value]) -> Result<String, Failure> {
        Statement::new(sql, parameters)?.run(&self.reads).await
    }

    /// Like [`Self::read`], but gives a line for each row, and stops once that is past `max_bytes`.
    pub(crate) async fn read_rows(&self, sql: &str, max_bytes: usize) -> Result<String, Failure> {
        let mut table = Table::for_programs(max_bytes);
        Statement::new(sql, &[])?.run_into(&mut table, &self.reads).await?;
        Ok(table.tab_separated())
    }

    /// Runs and commits one statement on the write account.
    pub(crate) async fn write(&self, sql: &str, parameters: &[Value]) -> Result<String, Failure> {
        let writes = self.writes.as_ref().ok_or_else(|| {
            Failure::not_sent("this target has no MariaDB account for writing")
                .hint("create a second account, and add it to the config as the write account")
        })?;
        Statement::new(sql, parameters)?.run(writes).await
    }

    pub async fn sample(&self) -> Result<Metrics, Failure> {
        health::sample(&self.health).await
    }

    pub async fn checkup(&self) -> Vec<Check> {
        checkup::run(&self.reads, self.writes.as_ref()).await
    }

    /// Prepares a query on the read account without running it, and counts its parameters.
    pub async fn check_query(&self, sql: &str) -> Result<usize, Failure> {
        Statement::new(sql, &[])?.count_parameters(&self.reads).await
    }

    /// Ends every connection within a few seconds. Later calls fail.
    pub async fn close(&self) {
        let pools = [&self.reads, &self.health].into_iter().chain(&self.writes);
        futures_util::future::join_all(pools.map(Pool::close)).await;
    }
}
