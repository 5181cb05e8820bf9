//! Proposals on their way from the pipeline to the executor.

use std::collections::HashMap;

use anyhow::Result;
use picket_core::action::Request;
use picket_core::finding::Finding;
use picket_core::time::Millis;
use rusqlite::Connection;

use super::{from_queued_json, incidents, to_json};

/// Different ones from one proposer on one target, in one commit. The executor takes far fewer.
const MAX_PER_PROPOSER: usize = 32;
const MAX_WAITING: i64 = 10_000;
const TAKEN_AT_ONCE: u32 = 200;

/// Proposals that wait to be saved, with repeats counted up.
#[derive(Default)]
pub struct Proposals {
    unsaved: Vec<Unsaved>,
    positions: HashMap<String, usize>,
    per_proposer: HashMap<(String, String), usize>,
    shed: u64,
}

struct Unsaved {
    request: Request,
    /// The pack, rule and key of its incident.
    incident: [String; 3],
    repeats: u32,
}

impl Proposals {
    pub fn add(&mut self, target: &str, finding: &Finding, now: Millis) {
        for request in Request::from_finding(target, finding, now) {
            let fingerprint = request.fingerprint();
            if let Some(&position) = self.positions.get(&fingerprint) {
                self.unsaved[position].repeats += 1;
                continue;
            }
            let proposer = (target.to_owned(), request.origin.proposer());
            let so_far = self.per_proposer.entry(proposer).or_default();
            if *so_far == MAX_PER_PROPOSER {
                self.shed += 1;
                continue;
            }
            *so_far += 1;
            self.positions.insert(fingerprint, self.unsaved.len());
            let incident =
                [&finding.pack, &finding.rule, &finding.incident_key()].map(String::clone);
            self.unsaved.push(Unsaved { request, incident, repeats: 0 });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.unsaved.is_empty()
    }
}

/// Gives how many were shed for lack of room.
pub fn save(connection: &Connection, proposals: &Proposals) -> Result<u64> {
    if proposals.is_empty() {
        return Ok(0);
    }
    let waiting: i64 =
        connection.query_row("SELECT count(*) FROM proposals", [], |it| it.get(0))?;
    let room = (MAX_WAITING - waiting).max(0) as usize;
    let mut insert = connection.prepare_cached("INSERT INTO proposals VALUES (NULL, ?, ?)")?;
    for Unsaved { request, incident, repeats } in proposals.unsaved.iter().take(room) {
        let incident = incidents::latest_id(connection, &request.target, incident)?;
        insert.execute((to_json(&Request { incident, ..request.clone() }), repeats))?;
    }
    Ok(proposals.shed + proposals.unsaved.len().saturating_sub(room) as u64)
}

/// Removes the oldest, and gives each with its repeats.
pub fn take(connection: &Connection) -> Result<Vec<(Request, u64)>> {
    let mut query = connection.prepare_cached("SELECT * FROM proposals ORDER BY id LIMIT ?")?;
    let read = |row: &rusqlite::Row| {
        let repeats: u64 = row.get::<_, u32>("repeats")?.into();
        anyhow::Ok(from_queued_json(row, "request").map(|request| (request, repeats)))
    };
    let taken = query.query_and_then([TAKEN_AT_ONCE], read)?.collect::<Result<Vec<_>>>()?;
    if !taken.is_empty() {
        let oldest =
            "DELETE FROM proposals WHERE id IN (SELECT id FROM proposals ORDER BY id LIMIT ?)";
        connection.execute(oldest, [TAKEN_AT_ONCE])?;
    }
    Ok(taken.into_iter().flatten().collect())
}
