//! The tables, and how an older database reaches them.

use std::path::Path;

use anyhow::{Result, ensure};
use rusqlite::Connection;

use crate::sql::Sql;
use crate::transaction::in_transaction;
use crate::{backup, damage};

/// "PCKT", which tells this database from another program's.
const APPLICATION_ID: i32 = 0x5043_4b54;

/// Entry n takes a database from version n to n + 1. A released entry never changes. The JSON
/// columns are part of the schema too, and `rows` gives their form.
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

const CURRENT: u32 = MIGRATIONS.len() as u32;

/// Refuses a database that this Picket can neither use nor upgrade. It writes nothing to it.
pub fn check(connection: &Connection) -> Result<()> {
    damage::check_at_start(connection)?;
    if (1..CURRENT).contains(&known_version(connection)?) {
        // A migration reads nearly all of it anyway, and must not build on damage.
        damage::check_every_page(connection)?;
    }
    Ok(())
}

/// For a reader, which cannot migrate.
pub fn require_current(connection: &Connection) -> Result<()> {
    ensure!(
        known_version(connection)? == CURRENT,
        "an older Picket wrote it; start the daemon once with `picket run`, which upgrades it"
    );
    Ok(())
}

/// All steps are one transaction, so a kill leaves the database as it was.
pub fn migrate(connection: &Connection, path: Option<&Path>) -> Result<()> {
    let from = known_version(connection)?;
    if from == CURRENT {
        return Ok(());
    }
    let worth_copying = path.filter(|_| from > 0);
    if let Some(path) = worth_copying {
        backup::make(connection, path, from)?;
    }
    in_transaction(connection, |_| {
        for migration in &MIGRATIONS[from as usize..] {
            connection.execute_batch(migration)?;
        }
        if worth_copying.is_some() {
            backup::record(connection, from)?;
        }
        connection.pragma_update(None, "application_id", APPLICATION_ID)?;
        Ok(connection.pragma_update(None, "user_version", CURRENT)?)
    })
}

fn known_version(connection: &Connection) -> Result<u32> {
    let owner: i32 = connection.value("SELECT * FROM pragma_application_id", [])?;
    let tables: u32 = connection.value("SELECT count(*) FROM sqlite_schema", [])?;
    ensure!(
        owner == APPLICATION_ID || tables == 0,
        "it is not Picket's; choose another `state_dir`"
    );
    let version: u32 = connection.value("SELECT * FROM pragma_user_version", [])?;
    ensure!(
        version <= CURRENT,
        "a newer Picket wrote it (version {version}; this one knows {CURRENT}), so upgrade Picket"
    );
    Ok(version)
}
