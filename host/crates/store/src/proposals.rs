//! Proposals on their way from the pipeline to the executor.

use anyhow::Result;
use picket_core::action::Request;
use picket_core::proposals::{Proposals, Proposed};
use rusqlite::Connection;

use crate::incidents;
use crate::rows::{from_queued_json, to_json};
use crate::sql::{Sql, unsigned};

const TAKEN_AT_ONCE: u32 = 200;

/// Gives how many were shed for lack of room.
pub fn save(connection: &Connection, proposals: &Proposals) -> Result<u64> {
    if proposals.is_empty() {
        return Ok(0);
    }
    let waiting: u32 = connection.value("SELECT count(*) FROM proposals", [])?;
    let (admitted, shed) = proposals.admit(waiting as usize);
    for Proposed { request, incident, repeats } in admitted {
        let request =
            Request { incident: incidents::latest_id(connection, incident)?, ..request.clone() };
        connection
            .run("INSERT INTO proposals VALUES (NULL, ?, ?)", (to_json(&request), repeats))?;
    }
    Ok(shed)
}

/// Removes the oldest, and gives each with its repeats.
pub fn take(connection: &Connection) -> Result<Vec<(Request, u64)>> {
    let taken =
        connection.all("SELECT * FROM proposals ORDER BY id LIMIT ?", [TAKEN_AT_ONCE], |row| {
            let repeats = unsigned(row, "repeats")?;
            Ok(from_queued_json(row, "request").map(|request| (request, repeats)))
        })?;
    if !taken.is_empty() {
        let oldest =
            "DELETE FROM proposals WHERE id IN (SELECT id FROM proposals ORDER BY id LIMIT ?)";
        connection.run(oldest, [TAKEN_AT_ONCE])?;
    }
    Ok(taken.into_iter().flatten().collect())
}
