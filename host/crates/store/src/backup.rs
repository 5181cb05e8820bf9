//! The copy of a database that is made before it is migrated, so that an upgrade can be undone.

use std::fs::{self, File, OpenOptions};
use std::io::ErrorKind;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use picket_config::Retention;
use picket_core::time::{DAY, Millis};
use rusqlite::Connection;

use crate::sql::{Sql, only_column, to_sql};

/// Replaces any earlier copy of this schema version.
pub fn make(connection: &Connection, database: &Path, version: u32) -> Result<()> {
    let backup = path(database, version);
    // The name is fixed, so that the next try clears away what a kill left behind.
    let partial = backup.with_added_extension("partial");
    let copy = || {
        let _ = fs::remove_file(&partial);
        let file = OpenOptions::new().create_new(true).write(true).mode(0o600).open(&partial)?;
        connection
            .execute("VACUUM INTO CAST(? AS TEXT)", [partial.as_os_str().as_encoded_bytes()])?;
        file.sync_all()?;
        anyhow::Ok(fs::rename(&partial, &backup)?)
    };
    if let Err(error) = copy() {
        let _ = fs::remove_file(&partial);
        return Err(error).with_context(|| {
            format!("it must be copied to {} before it is upgraded; check that the disk has room for that", backup.display())
        });
    }
    // The copy is in place by now, so a file system that cannot sync a folder has not failed.
    let _ = File::open(backup.with_file_name(".")).and_then(|folder| folder.sync_all());
    tracing::info!(
        "upgrading the database; a copy of the old one is kept for up to a week as {}",
        backup.display()
    );
    Ok(())
}

/// Call this in the transaction that migrates.
pub fn record(connection: &Connection, version: u32) -> Result<()> {
    connection.run("REPLACE INTO backups VALUES (?, unixepoch() * 1000)", [version])?;
    Ok(())
}

/// A copy holds lines, and secrets that the database has since erased. So it is kept for the
/// shortest retention, but for long enough to find out that an upgrade must be undone.
pub fn prune(connection: &Connection, database: &Path, keep: Retention, now: Millis) -> Result<()> {
    let kept_for = keep.lines.min(keep.incidents).min(keep.audit).clamp(DAY, 7 * DAY);
    let sql = "SELECT version FROM backups WHERE made < ?";
    for version in connection.all(sql, [to_sql(now.saturating_sub(kept_for))], only_column)? {
        let backup = path(database, version);
        match fs::remove_file(&backup) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                tracing::warn!("cannot remove the old backup {}: {error}", backup.display());
            }
            _ => {
                connection.run("DELETE FROM backups WHERE version = ?", [version])?;
            }
        }
    }
    Ok(())
}

fn path(database: &Path, version: u32) -> PathBuf {
    database.with_added_extension(format!("schema-{version}"))
}
