use picket_core::action::{Action, Request};
use picket_core::finding::Finding;
use picket_core::incident::Attention;
use picket_core::job::{Task, Watch};
use picket_core::journal::JournalEvent;
use picket_core::lines::Arrival;
use picket_core::notice::{Cause, Notice};
use picket_core::outbox::{ChannelHealth, OutboxMessage};
use picket_core::principal::Principal;
use picket_engine::diagnosis::Stream;
use picket_engine::learning::{Cluster, Sighting};
use serde_json::Value;

use super::*;
use crate::Store;
use crate::sql::Sql;
use crate::tests::copy_of_release;

/// Objects may have gained keys.
fn includes(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| includes(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| includes(new, old))
        }
        _ => new == old,
    }
}

fn assert_kept<T: Stored>(store: &Store, table: &str, column: &str) {
    let check = |row: &Row| {
        let old: Value = serde_json::from_str(row.get_ref(column)?.as_str()?)?;
        let new: Value = serde_json::from_str(&to_json(&from_json::<T>(row, column)?))?;
        assert!(includes(&new, &old), "{table}.{column} was\n{old}\nand became\n{new}");
        Ok(())
    };
    assert!(
        !store.connection.all(&format!("SELECT * FROM {table}"), [], check).unwrap().is_empty()
    );
}

#[test]
fn every_key_that_the_release_stored_is_read_and_written_back() {
    let folder = copy_of_release();
    let store = &Store::open(&folder.path().join("picket.db")).unwrap();
    assert_kept::<Stream>(store, "sources", "stream");
    assert_kept::<Finding>(store, "incidents", "latest");
    assert_kept::<Attention>(store, "incidents", "attention");
    assert_kept::<Finding>(store, "shadow", "latest");
    assert_kept::<Request>(store, "proposals", "request");
    assert_kept::<Action>(store, "actions", "record");
    assert_kept::<Principal>(store, "audit", "principal");
    assert_kept::<Watch>(store, "watches", "record");
    assert_kept::<Task>(store, "tasks", "record");
    assert_kept::<Arrival>(store, "lines", "arrival");
    assert_kept::<JournalEvent>(store, "journal", "event");
    assert_kept::<Notice>(store, "notices", "notice");
    assert_kept::<Cause>(store, "notices", "cause");
    assert_kept::<OutboxMessage>(store, "outbox", "message");
    assert_kept::<ChannelHealth>(store, "channels", "health");
    assert_kept::<Sighting>(store, "sightings", "sighting");
    assert_kept::<Cluster>(store, "clusters", "record");
}
