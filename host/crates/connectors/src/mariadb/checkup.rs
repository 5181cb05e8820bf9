//! Tries each account for `doctor`.

use mysql_async::prelude::Queryable;
use picket_core::text::{clipped, printable};

use super::fault::Fault;
use super::pool::{Lease, Pool};
use super::{grants, health};
use crate::{Check, Failure};

const MAX_LIST_BYTES: usize = 4 << 10;

pub async fn run(reads: &Pool, writes: Option<&Pool>) -> Vec<Check> {
    let mut checks = Vec::new();
    match reads.lease().await {
        Ok(mut lease) => {
            checks.push(logged_in("read", reads, &mut lease));
            let found = read_privileges(reads, &mut lease).await;
            checks.extend(found.unwrap_or_else(|failure| vec![failure.into()]));
        }
        Err(failure) => checks.push(failure.into()),
    }
    if let Some(writes) = writes {
        checks.push(match writes.lease().await {
            Ok(mut lease) => logged_in("write", writes, &mut lease),
            Err(failure) => failure.into(),
        });
        if writes.login.account.user == reads.login.account.user {
            checks.push(Check::warning(
                format!("reads and writes use the same account, {}", reads.login.account.user),
                "give reads an account of their own, with only SELECT and PROCESS",
            ));
        }
    }
    checks
}

fn logged_in(purpose: &str, pool: &Pool, lease: &mut Lease) -> Check {
    let (major, minor, patch) = lease.session.conn().server_version();
    let user = &pool.login.account.user;
    let server = &pool.login.server;
    let tls = if server.tls { " over TLS" } else { "" };
    Check::ok(format!(
        "the {purpose} account {user} logs in to {}{tls} (version {major}.{minor}.{patch})",
        server.address
    ))
}

async fn read_privileges(pool: &Pool, lease: &mut Lease<'_>) -> Result<Vec<Check>, Failure> {
    let conn = lease.session.conn();
    let questions = async {
        // First, because looking at the grants switches roles.
        let sees_others = health::row_lock_waits(conn).await?.is_some();
        // These decide how names are quoted in the grants.
        conn.query_drop("SET sql_mode = '', sql_quote_show_create = 1").await?;
        Ok((sees_others, grants::beyond_reading(conn).await?))
    };
    let answers = pool.within(pool.login.deadlines.answer, questions).await;
    let (sees_others, excess) = answers.map_err(Fault::before_sending)?;
    let mut checks = vec![if excess.is_empty() {
        Check::ok("the read account can only read")
    } else {
        Check::warning(
            format!("the read account can do more than read: {}", listed(&excess)),
            "REVOKE these, or use an account with only SELECT and PROCESS: \
             queries on it can run without approval",
        )
    }];
    if !sees_others {
        checks.push(Check::warning(
            "the read account lacks PROCESS, so samples leave out slow and blocked queries",
            "GRANT PROCESS ON *.* to it",
        ));
    }
    Ok(checks)
}

fn listed(grants: &[String]) -> String {
    clipped(printable(&grants.join("; ")), MAX_LIST_BYTES)
}
