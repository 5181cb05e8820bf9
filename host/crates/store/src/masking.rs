//! Keeps the config's own secrets out of the log text that is stored.
//!
//! Picket stores no list of secrets, so it cannot mask one that has left the config. Each must be
//! gone from the database by then: text is masked as it is saved, and what was saved earlier is
//! scrubbed when a secret becomes known. Packs still get each line as it was written, since a weak
//! password such as `mysql` would otherwise change what they match.

use anyhow::Result;
use picket_core::finding::Finding;
use picket_core::redact::Redactor;
use picket_engine::diagnosis::{MergerSnapshot, StreamSnapshot, WindowSnapshot};
use rusqlite::{Connection, Row};

use crate::rows::{from_json, to_json};
use crate::sql::Sql;
use crate::transaction::in_transaction;
use crate::{Durability, Store};

/// Other writers wait for this many rows at most.
const ROWS_AT_ONCE: u32 = 100;

/// A column that holds log text.
struct Column {
    table: &'static str,
    name: &'static str,
    /// Saves the row again, masked.
    rewrite: fn(&Column, &Connection, &Row, &Redactor) -> Result<()>,
}

const COLUMNS: [Column; 9] = [
    Column { table: "lines", name: "text", rewrite: rewrite_lines },
    Column { table: "sources", name: "stream", rewrite: rewrite_stream },
    Column { table: "incidents", name: "first", rewrite: rewrite_finding },
    Column { table: "incidents", name: "worst", rewrite: rewrite_finding },
    Column { table: "incidents", name: "latest", rewrite: rewrite_finding },
    Column { table: "shadow", name: "latest", rewrite: rewrite_finding },
    Column { table: "templates", name: "template", rewrite: remove_row },
    Column { table: "timeline", name: "summary", rewrite: rewrite_text },
    Column { table: "folder_checks", name: "record", rewrite: remove_row },
];

impl Store {
    /// What it commits is masked by the secrets that this redactor knows at the time.
    pub fn masking(self, redactor: Redactor) -> Self {
        Self { redactor, ..self }
    }

    /// Masks what was stored before its secrets were known.
    pub fn scrub(&self) -> Result<()> {
        let mut rewritten = 0;
        for column in COLUMNS {
            // Later rows are masked as they are saved. Asking the writer waits for a commit that
            // began before the secret was known.
            let highest = format!("SELECT coalesce(max(rowid), 0) FROM {}", column.table);
            let mut next =
                Some(self.write(Durability::Normal, |writer| writer.value(&highest, []))?);
            while let Some(from) = next {
                let pass = self.write(Durability::Normal, |writer| {
                    in_transaction(writer, |_| column.mask(writer, from, &self.redactor))
                })?;
                rewritten += pass.rewritten;
                next = pass.last_row.map(|row| row - 1);
            }
        }
        if rewritten == 0 {
            return Ok(());
        }
        // The database's own file has the old pages until the log is moved into it.
        self.write(Durability::Normal, |writer| {
            Ok(writer.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
        })
    }
}

#[derive(Default)]
struct Pass {
    last_row: Option<i64>,
    rewritten: usize,
}

impl Column {
    /// Masks some rows, from this one downwards.
    fn mask(&self, connection: &Connection, from: i64, redactor: &Redactor) -> Result<Pass> {
        let mut pass = Pass::default();
        let sql = format!(
            "SELECT rowid AS place, * FROM {} WHERE rowid <= ? ORDER BY rowid DESC LIMIT ?",
            self.table
        );
        connection.scan(&sql, (from, ROWS_AT_ONCE), |row| {
            pass.last_row = Some(row.get("place")?);
            // JSON's escapes hide no known secret, so most rows need not be parsed.
            let text = row.get_ref(self.name)?.as_str();
            if text.is_ok_and(|text| redactor.finds_known_secret_in(text)) {
                (self.rewrite)(self, connection, row, redactor)?;
                pass.rewritten += 1;
            }
            Ok(true)
        })?;
        Ok(pass)
    }

    fn update(&self, connection: &Connection, row: &Row, value: &str) -> Result<()> {
        let sql = format!("UPDATE {} SET {} = ? WHERE rowid = ?", self.table, self.name);
        connection.run(&sql, (value, row.get::<_, i64>("place")?))?;
        Ok(())
    }
}

pub fn mask_stream(stream: &mut StreamSnapshot, redactor: &Redactor) {
    let WindowSnapshot { text, undecided, broken, reads, .. } = &mut stream.window;
    let ends = reads.iter_mut().map(|read| &mut read.end);
    redactor.mask_lines(text, ends.chain(broken).chain([undecided]));
    let MergerSnapshot { specific, fallbacks, judged } = &mut stream.merger;
    for held in specific.iter_mut().chain(fallbacks) {
        redactor.mask_finding(&mut held.finding);
        redactor.mask_each(held.claim.fields.values_mut());
    }
    redactor.mask_each(judged.iter_mut().flat_map(|claim| claim.fields.values_mut()));
}

fn rewrite_lines(
    _: &Column,
    connection: &Connection,
    row: &Row,
    redactor: &Redactor,
) -> Result<()> {
    let mut text: String = row.get("text")?;
    let mut broken: Vec<usize> = from_json(row, "broken").unwrap_or_default();
    redactor.mask_lines(&mut text, &mut broken);
    let values = (text, to_json(&broken), row.get::<_, i64>("place")?);
    connection.run("UPDATE lines SET (text, broken) = (?, ?) WHERE rowid = ?", values)?;
    Ok(())
}

fn rewrite_stream(
    column: &Column,
    connection: &Connection,
    row: &Row,
    redactor: &Redactor,
) -> Result<()> {
    // A damaged row is never shown.
    let Ok(mut stream) = from_json(row, column.name) else { return Ok(()) };
    mask_stream(&mut stream, redactor);
    column.update(connection, row, &to_json(&stream))
}

fn rewrite_finding(
    column: &Column,
    connection: &Connection,
    row: &Row,
    redactor: &Redactor,
) -> Result<()> {
    let Ok(mut finding) = from_json::<Finding>(row, column.name) else { return Ok(()) };
    redactor.mask_finding(&mut finding);
    column.update(connection, row, &to_json(&finding))
}

fn rewrite_text(
    column: &Column,
    connection: &Connection,
    row: &Row,
    redactor: &Redactor,
) -> Result<()> {
    let mut text: String = row.get(column.name)?;
    redactor.mask_each([&mut text]);
    column.update(connection, row, &text)
}

/// For what can be made again, as a template is from its next line.
fn remove_row(column: &Column, connection: &Connection, row: &Row, _: &Redactor) -> Result<()> {
    let sql = format!("DELETE FROM {} WHERE rowid = ?", column.table);
    connection.run(&sql, [row.get::<_, i64>("place")?]).map(drop)
}

#[cfg(test)]
mod tests {
    use picket_config::Retention;
    use picket_core::lines::StreamName;

    use super::*;
    use crate::Changes;

    #[test]
    fn no_file_keeps_a_secret_that_was_known_early_or_late() {
        let folder = tempfile::tempdir().unwrap();
        let redactor = Redactor::new(["known-early".into()]);
        let mut store = Store::open(&folder.path().join("db")).unwrap().masking(redactor.clone());
        let keep = Retention { incidents: 0, audit: 0, lines: 50, line_bytes: 1 << 20 };
        let rows = 2 * ROWS_AT_ONCE as usize + 1;
        let mut changes = Changes::default();
        for _ in 0..rows {
            changes.lines.add("t", &StreamName::file("a"), "known-early known-late\n", keep, 0);
        }
        store.commit(&changes, 0).unwrap();
        let is_on_disk = |secret: &str| {
            let mut files = std::fs::read_dir(folder.path()).unwrap();
            files.any(|file| {
                let bytes = std::fs::read(file.unwrap().path()).unwrap();
                String::from_utf8_lossy(&bytes).contains(secret)
            })
        };
        assert!(!is_on_disk("known-early") && is_on_disk("known-late"));

        redactor.learn(&Redactor::new(["known-late".into()]));
        store.scrub().unwrap();
        assert!(!is_on_disk("known-late"));
        let masked = store.recent_lines("t", "", 999, |line| line == "[secret] [secret]").unwrap();
        assert_eq!(masked.len(), rows);
    }
}
