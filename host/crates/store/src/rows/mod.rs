//! The form of each JSON column, as of schema 2.
//!
//! Every stored key is written out here as a string, beside the field that it fills. So renaming a
//! field elsewhere in Picket changes no database, and a new field does not compile until this says
//! what becomes of it. A key may be added if it has a default. Any other change to a string or a
//! type here needs a new schema, whose migration rewrites the rows.

#[macro_use]
mod convert;
mod action;
mod cluster;
mod finding;
mod incident;
mod job;
mod notice;
mod probe;
mod progress;
#[cfg(test)]
mod tests;
mod timeline;

use anyhow::{Context, Result};
use picket_core::text::printable;
use rusqlite::Row;

pub use self::convert::Stored;

pub fn to_json(value: &impl Stored) -> String {
    serde_json::to_string(&value.to_row()).expect("rows are plain data")
}

pub fn from_json<T: Stored>(row: &Row, column: &str) -> Result<T> {
    // In a column that may be NULL, that stands for None.
    let text = row.get_ref(column)?.as_str_or_null()?.unwrap_or("null");
    let parsed =
        serde_json::from_str(text).with_context(|| format!("a stored {column} is damaged"))?;
    Ok(T::from_row(parsed))
}

/// For a row of a queue, which would otherwise block all those behind it for good.
pub fn from_queued_json<T: Stored>(row: &Row, column: &str) -> Option<T> {
    let warn = |error| tracing::warn!("{}; it is dropped", printable(&format!("{error:#}")));
    from_json(row, column).map_err(warn).ok()
}
