//! The daemon's database: one SQLite file.
//!
//! A batch's offsets, pack state, findings and proposals commit in one transaction, and effects follow
//! it. So a crash neither loses a line nor counts one twice. All of Picket's SQL is here.
//!
//! The store only loads and saves. What a finding does to an incident, what a notice says and what a
//! full queue sheds are decided in `picket-core`, where they are tested without a database. All threads
//! write through one [`Writer`], and each reads on a connection of its own. `rows` gives the stored form
//! of every JSON column, so no other crate's types are part of the schema.

mod backup;
mod checkpointer;
mod clusters;
mod counts;
mod damage;
mod digests;
mod edits;
mod events;
mod folder_checks;
mod incident_table;
mod incidents;
mod jobs;
mod journal;
mod ledger;
#[cfg(test)]
mod lifecycle_tests;
mod lines;
mod masking;
mod model;
mod notices;
mod outbox;
mod pages;
mod posts;
mod probe_uses;
mod progress;
mod proposals;
mod recording;
mod retention_clock;
mod rows;
mod samples;
mod schema;
mod scratch;
mod shadow;
mod sql;
mod targets;
mod templates;
#[cfg(test)]
mod tests;
mod timeline;
mod transaction;
mod unknown_outcomes;
mod writer;

use std::path::Path;

use anyhow::Result;
use picket_config::{Retention, SourceId};
use picket_core::incident::{Folded, Incident, Lifecycle, Match, Overrun, Tally};
use picket_core::journal::JournalEvent;
use picket_core::proposals::Proposals;
use picket_core::redact::Redactor;
use picket_core::time::Millis;
use picket_core::timeline::{Change, Sample};
use picket_engine::learning::Sightings;
use picket_engine::sandbox::Entry;
use picket_engine::templates::UsedTemplates;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG;
use rusqlite::{Connection, OpenFlags, Params};

pub use self::checkpointer::Checkpointer;
pub use self::counts::{COUNTS_KEPT_FOR, Counted};
pub use self::edits::Edit;
pub use self::events::{Event, EventKind};
pub use self::incidents::{IncidentFilter, IncidentPlace, OpenIncident};
use self::lines::NewLines;
pub use self::model::{CallEnding, Exchange, ModelCall};
pub use self::notices::Unsorted;
pub use self::outbox::{Backlog, Heard, Placement, Queued, Slot};
pub use self::posts::Room;
pub use self::probe_uses::ProbeUse;
pub use self::progress::SourceProgress;
pub use self::recording::{Input, Recorded, Recording};
pub use self::scratch::{Order, Story};
pub use self::shadow::Shadowed;
use self::sql::Sql;
pub use self::targets::{Outage, Outages, Part};
pub use self::timeline::Span;
pub use self::transaction::Transaction;
pub use self::writer::{Durability, Writer};

/// One thread's way to the database.
pub struct Store {
    connection: Connection,
    /// None if it only reads, or if the database is a scratch one that nothing else can reach.
    writer: Option<Writer>,
    /// For the writes that have no durability of their own.
    durability: Durability,
    redactor: Redactor,
}

/// What a run of lines led to. It is saved whole or not at all, which is why a crash can
/// neither lose a line nor count it twice.
#[derive(Default)]
pub struct Changes {
    pub sources: Vec<(SourceId, SourceProgress)>,
    /// Files and containers that are no longer followed. They go before `sources` are saved.
    pub forgotten_sources: Vec<SourceId>,
    /// As target, pack, key and entry.
    pub pack_state: Vec<(String, String, String, Entry)>,
    pub findings: Tally,
    pub proposals: Proposals,
    pub lines: NewLines,
    pub sightings: Sightings,
    pub templates: UsedTemplates,
    pub shadowed: Tally,
    pub probe_uses: Vec<ProbeUse>,
    /// With their targets and times.
    pub journal: Vec<(String, Millis, JournalEvent)>,
    /// None unless they have changed.
    pub outages: Option<Outages>,
    pub timeline: Vec<Change>,
    pub samples: Vec<Sample>,
}

#[derive(Default)]
pub struct Committed {
    pub opened: Vec<Incident>,
    pub matches: Vec<Match>,
    /// Proposals that found no room.
    pub shed: u64,
    /// Unexplained lines that found none.
    pub unclustered: u64,
}

impl Store {
    /// Opens the database for a caller that is its only writer.
    pub fn open(path: &Path) -> Result<Self> {
        Writer::open(path)?.store(Durability::Full)
    }

    /// Its reads never hold up a writer.
    pub fn open_reader(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        schema::require_current(&connection)?;
        Self::on(connection)
    }

    pub fn commit(&mut self, changes: &Changes, now: Millis) -> Result<Committed> {
        self.commit_all(&[changes], now)
    }

    /// Saves them in order, in one transaction.
    pub fn commit_all(&mut self, all: &[&Changes], now: Millis) -> Result<Committed> {
        self.transaction_with(Durability::Bulk, |transaction| {
            let connection = transaction.0;
            let mut committed = Committed::default();
            for changes in all {
                progress::save(connection, changes, &self.redactor, now)?;
                lines::save(connection, &changes.lines, &self.redactor)?;
                for (target, time, event) in &changes.journal {
                    journal::write(connection, target, event, None, *time)?;
                }
                shadow::save(connection, &changes.shadowed.masked(&self.redactor))?;
                probe_uses::save(connection, &changes.probe_uses)?;
                if let Some(outages) = &changes.outages {
                    targets::save_outages(connection, outages)?;
                }
                for mut change in changes.timeline.iter().cloned() {
                    self.redactor.mask_each([&mut change.summary]);
                    timeline::add(connection, &change)?;
                }
                samples::save(connection, &changes.samples)?;
                templates::save(connection, &changes.templates, &self.redactor, now)?;
                let found = changes.findings.masked(&self.redactor);
                let Folded { opened, matches } = Lifecycle::new(transaction, now).apply(&found)?;
                committed.opened.extend(opened);
                committed.matches.extend(matches);
                committed.shed += proposals::save(connection, &changes.proposals)?;
                committed.unclustered +=
                    clusters::save(connection, &changes.sightings, &self.redactor)?;
            }
            Ok(committed)
        })
    }

    /// Sends the notices and ends the incidents that are due. See [`Lifecycle::review_due`].
    pub fn review(
        &mut self,
        is_blind_to: &dyn Fn(&Incident) -> bool,
        now: Millis,
    ) -> Result<Vec<Overrun>> {
        self.transaction_with(Durability::Bulk, |transaction| {
            Lifecycle::new(transaction, now).review_due(is_blind_to)
        })
    }

    /// Keeps the file bounded. `now` is by the retention clock.
    pub fn prune(&mut self, now: Millis, keep: Retention) -> Result<()> {
        // Each step is a turn of its own, so that other writers wait for only one of them.
        let step = |prune: fn(&Connection, Millis) -> Result<()>, kept_for: Millis| {
            self.write(Durability::Bulk, |connection| {
                prune(connection, now.saturating_sub(kept_for))
            })
        };
        step(incidents::prune, keep.incidents)?;
        step(templates::prune, keep.incidents)?;
        step(counts::prune, 0)?;
        step(samples::prune, 0)?;
        step(timeline::prune, keep.incidents)?;
        step(folder_checks::prune, keep.incidents)?;
        step(jobs::prune, keep.incidents)?;
        step(lines::prune, keep.lines)?;
        step(journal::prune, keep.lines)?;
        step(shadow::prune, keep.incidents)?;
        step(model::prune, keep.incidents)?;
        step(ledger::prune, keep.audit)?;
        step(edits::prune, keep.audit)?;
        step(probe_uses::prune, keep.audit)?;
        step(events::prune, keep.incidents.max(keep.audit))?;
        if let Some(writer) = &self.writer {
            writer.write(Durability::Bulk, |connection| {
                backup::prune(connection, writer.path(), keep, now)
            })?;
        }
        self.write(Durability::Bulk, |connection| {
            // It frees one page for each row that is fetched.
            connection.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
            Ok(connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
        })
    }

    fn write<T>(
        &self,
        durability: Durability,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        match &self.writer {
            Some(writer) => writer.write(durability, work),
            None => work(&self.connection),
        }
    }

    fn execute(&self, sql: &str, values: impl Params) -> Result<usize> {
        self.write(self.durability, |connection| connection.run(sql, values))
    }

    fn on(connection: Connection) -> Result<Self> {
        configure(&connection)?;
        Ok(Self {
            connection,
            writer: None,
            durability: Durability::Full,
            redactor: Redactor::default(),
        })
    }
}

fn configure(connection: &Connection) -> Result<()> {
    connection.busy_timeout(writer::LOCK_WAIT)?;
    connection.pragma_update(None, "wal_autocheckpoint", checkpointer::MAX_PAGES)?;
    connection.pragma_update(None, "foreign_keys", true)?;
    // Without this, what retention has removed could still be read from the file.
    connection.pragma_update(None, "secure_delete", "fast")?;
    // Otherwise SQLite compiles a statement again whenever a new value might suit another index.
    connection.set_db_config(SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.set_prepared_statement_cache_capacity(128);
    Ok(())
}
