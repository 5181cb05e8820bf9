//! Samples the server's health.

use std::time::Instant;

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error, Row};

use super::fault::Fault;
use super::pool::Pool;
use crate::{Failure, Metrics};

const PRIVILEGE_MISSING: u16 = 1227;

const CONNECTIONS: &str = "SHOW GLOBAL STATUS LIKE 'Threads_connected'";
const ROW_LOCK_WAITS: &str =
    "SELECT COUNT(*) FROM information_schema.INNODB_TRX WHERE trx_state = 'LOCK WAIT'";
const TABLE_LOCK_WAITS: &str = "SELECT COUNT(*) FROM information_schema.PROCESSLIST \
    WHERE STATE LIKE 'Waiting for %lock' OR STATE = 'Waiting for table flush'";
const SLOW_QUERIES: &str = "SELECT COUNT(*) FROM information_schema.PROCESSLIST \
    WHERE COMMAND IN ('Query', 'Execute', 'Bulk_execute') AND TIME >= 3 \
    AND USER <> 'system user' AND ID <> CONNECTION_ID()";

pub async fn sample(pool: &Pool) -> Result<Metrics, Failure> {
    let mut lease = pool.lease().await?;
    let metrics = pool.within(pool.login.deadlines.answer, measure(lease.session.conn())).await;
    let metrics = metrics.map_err(Fault::before_sending)?;
    // A server that has run out of connections can still say so over this one.
    pool.keep(lease);
    Ok(metrics)
}

/// Gives nothing without the PROCESS privilege.
pub async fn row_lock_waits(conn: &mut Conn) -> Result<Option<f64>, Error> {
    match number(conn, ROW_LOCK_WAITS).await {
        Err(Error::Server(error)) if error.code == PRIVILEGE_MISSING => Ok(None),
        outcome => outcome,
    }
}

async fn measure(conn: &mut Conn) -> Result<Metrics, Error> {
    let started = Instant::now();
    conn.ping().await?;
    let ping = started.elapsed();
    let connections = number(conn, CONNECTIONS).await?;
    let most = number(conn, "SELECT @@max_connections").await?;
    let percent = connections.zip(most).map(|(connections, most)| 100.0 * connections / most);
    let mut slow = None;
    let mut blocked = None;
    // Without PROCESS the process list does not fail: it hides other accounts, and looks calm.
    if let Some(on_rows) = row_lock_waits(conn).await? {
        blocked = number(conn, TABLE_LOCK_WAITS).await?.map(|on_tables| on_rows + on_tables);
        slow = number(conn, SLOW_QUERIES).await?;
    }
    let measured = [
        ("db_ping_ms", Some(ping.as_secs_f64() * 1000.0)),
        ("db_connections", connections),
        ("db_max_connections", most),
        ("db_connections_percent", percent),
        ("db_slow_queries", slow),
        ("db_blocked_queries", blocked),
    ];
    Ok(measured.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
}

/// The last cell of the first row.
async fn number(conn: &mut Conn, query: &'static str) -> Result<Option<f64>, Error> {
    let row: Option<Row> = conn.query_first(query).await?;
    Ok(row.and_then(|row| row.get_opt(row.len().checked_sub(1)?)?.ok()))
}
