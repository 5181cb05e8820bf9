//! Finds a damaged database without reading all of a sound one at each start.
//!
//! A start reads only the first page of each table and index. Damage that lies deeper is reported by
//! whichever statement meets it, and that leaves a marker beside the database. The next start then
//! checks every page, and so refuses the database until it has been replaced.

use std::path::PathBuf;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, ErrorCode};

#[derive(Debug)]
struct Damaged;

impl fmt::Display for Damaged {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("it is damaged; move it away with any `-wal` file beside it, and restore a backup or start afresh")
    }
}

pub fn check_at_start(connection: &Connection) -> Result<()> {
    if let Some(marker) = marker(connection).filter(|marker| marker.exists()) {
        check_every_page(connection)?;
        return Ok(fs::remove_file(marker)?);
    }
    let sql = "SELECT count(*) FROM sqlite_schema AS object WHERE rootpage > 0
        AND (SELECT pagetype FROM dbstat WHERE dbstat.name = object.name LIMIT 1) = 'corrupted'";
    let damaged: u32 = connection.query_one(sql, [], |row| row.get(0)).context(Damaged)?;
    ensure!(damaged == 0, Damaged);
    Ok(())
}

pub fn check_every_page(connection: &Connection) -> Result<()> {
    let answer: String =
        connection.pragma_query_value(None, "quick_check", |row| row.get(0)).context(Damaged)?;
    ensure!(answer == "ok", Damaged);
    Ok(())
}

/// If `work` meets damage, its error says what to do about it.
pub fn noting<T>(connection: &Connection, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|error| {
        let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
        let is_damage = matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase));
        if !is_damage || error.is::<Damaged>() {
            return error;
        }
        if let Some(marker) = marker(connection) {
            // Without the marker the damage is still reported each time that it is met.
            let _ = fs::write(marker, "");
        }
        let path = connection.path().unwrap_or_default();
        error.context(Damaged).context(format!("cannot use the database {path}"))
    })
}

/// None for a scratch database.
fn marker(connection: &Connection) -> Option<PathBuf> {
    let path = connection.path().filter(|path| !path.is_empty())?;
    Some(format!("{path}-damaged").into())
}
