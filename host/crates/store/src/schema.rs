//! The tables, and how an older database reaches them.

use anyhow::{Context, Result, bail, ensure};
use rusqlite::Connection;

/// "PCKT", which tells this database from another program's.
const APPLICATION_ID: i32 = 0x5043_4b54;

/// Entry n takes a database from version n to n + 1. A released entry never changes. The JSON
/// columns are part of the schema too: their types may only gain fields that have defaults.
/// Times are milliseconds since 1970.
const MIGRATIONS: [&str; 2] = [FIRST, include_str!("schema/2.sql")];

const FIRST: &str = concat!(
    include_str!("schema/1/progress.sql"),
    include_str!("schema/1/incidents.sql"),
    include_str!("schema/1/actions.sql"),
    include_str!("schema/1/jobs.sql"),
    include_str!("schema/1/lines.sql"),
    include_str!("schema/1/journal.sql"),
    include_str!("schema/1/shadow.sql"),
    include_str!("schema/1/outbox.sql"),
    include_str!("schema/1/model.sql"),
    include_str!("schema/1/clusters.sql"),
);

pub fn check(connection: &Connection) -> Result<()> {
    let start_afresh =
        "move it away with any `-wal` file beside it, and restore a backup or start afresh";
    let verdict: String = (connection.pragma_query_value(None, "quick_check", |row| row.get(0)))
        .with_context(|| format!("it is damaged; {start_afresh}"))?;
    ensure!(verdict == "ok", "it is damaged; {start_afresh}");
    let owner: i32 = connection.pragma_query_value(None, "application_id", |row| row.get(0))?;
    let tables: i64 =
        connection.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0))?;
    ensure!(
        owner == APPLICATION_ID || tables == 0,
        "it is not Picket's; choose another `state_dir`"
    );
    let (version, known) = (version(connection)?, MIGRATIONS.len());
    if version > known {
        bail!(
            "a newer Picket wrote it (version {version}; this one knows {known}), so upgrade Picket"
        );
    }
    Ok(())
}

pub fn migrate(connection: &mut Connection) -> Result<()> {
    for (from, migration) in MIGRATIONS.iter().enumerate().skip(version(connection)?) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", from as u32 + 1)?;
        transaction.commit()?;
    }
    Ok(())
}

fn version(connection: &Connection) -> Result<usize> {
    Ok(connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize)
}
