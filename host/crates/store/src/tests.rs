use std::fs;
use std::os::unix::fs::{FileExt, PermissionsExt};

use picket_core::action::State;
use picket_core::finding::Finding;
use picket_core::incident::{Handling, IncidentState, Resolution};
use picket_core::ledger::{LedgerStore, NewAuditEntry};
use picket_core::lines::StreamName;
use picket_core::principal::{Actor, Principal, Via};
use picket_core::rights::Targets;
use picket_core::time::DAY;
use tempfile::TempDir;

use super::*;
use crate::rows::Stored;
use crate::sql::only_column;

const KEEP: Retention = Retention { incidents: DAY, audit: DAY, lines: DAY, line_bytes: 1 << 20 };

/// A folder with the first release's `picket.db` in it.
pub fn copy_of_release() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let released =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../../tests/frozen/0.1.0/state/picket.db");
    fs::write(folder.path().join("picket.db"), fs::read(released).unwrap()).unwrap();
    folder
}

fn record(store: &mut Store, keys: impl IntoIterator<Item = u32>, now: Millis) {
    let mut changes = Changes::default();
    for key in keys {
        let finding = serde_json::json!({
            "pack": "p", "rule": "r", "title": "", "fallback": false, "severity": "error",
            "summary": "", "fields": {}, "key": key.to_string(), "time": now, "source": "",
            "stream": "", "line": 1, "covers": [1, 1], "evidence": [], "proposals": [], "metadata": {},
        });
        changes.findings.add("t", Finding::from_row(serde_json::from_value(finding).unwrap()), now);
    }
    store.commit(&changes, now).unwrap();
}

fn counts(store: &Store) -> Vec<u64> {
    store.incidents(None, None, 9999).unwrap().iter().map(|incident| incident.count).collect()
}

fn event_kinds(store: &Store) -> Vec<EventKind> {
    store.events_after(0, 99).unwrap().iter().map(|event| event.kind).collect()
}

#[test]
fn incidents_fold_across_commits_even_if_damaged_and_are_pruned_by_age() {
    let mut store = Store::scratch().unwrap();
    record(&mut store, [1, 1], 1000);
    store.execute("UPDATE incidents SET latest = 'torn'", []).unwrap();
    record(&mut store, [1], 2000);
    store.review(&|_| false, 9000).unwrap();
    record(&mut store, [1], 2000 + DAY);
    assert_eq!(counts(&store), [1, 3]);
    store.prune(3000 + DAY, KEEP).unwrap();
    assert_eq!(counts(&store), [1]);
    assert_eq!(
        (event_kinds(&store), store.events_cut().unwrap()),
        (vec![EventKind::IncidentResolved, EventKind::IncidentOpened], 2)
    );
}

#[test]
fn keys_beyond_the_limit_share_an_incident_across_commits() {
    let mut store = Store::scratch().unwrap();
    record(&mut store, 0..1200, 1000);
    record(&mut store, 1200..1500, 2000);
    assert_eq!((counts(&store).len(), counts(&store)[0]), (1001, 500));
}

#[test]
fn handling_is_saved_with_who_did_it_and_its_event() {
    let folder = tempfile::tempdir().unwrap();
    let writer = Writer::open(&folder.path().join("db")).unwrap();
    let mut store = writer.store(Durability::Full).unwrap();
    let by = Principal::operator(Via::Dashboard);
    record(&mut store, 1..=4, 1000);
    for (id, handling) in
        [(2, Handling::Acknowledge), (3, Handling::SilenceUntil(9000)), (4, Handling::Resolve)]
    {
        let handled = writer.handle_incident(id, handling, by.clone(), 2000).unwrap();
        assert_eq!(store.incident(id).unwrap(), handled);
        let event = store.events_after(0, 99).unwrap().pop().unwrap();
        assert_eq!((event.subject, event.by.as_ref()), (id, Some(&by)));
    }
    assert_eq!(
        store.incident(4).unwrap().unwrap().disposition.resolution,
        Some(Resolution::Person(by))
    );
    for (id, state) in (1..).zip(IncidentState::ALL) {
        let filter = IncidentFilter { state: Some(state), ..IncidentFilter::ALL };
        assert_eq!(
            store.incidents_matching(&filter, 9, 3000).unwrap(),
            [store.incident(id).unwrap().unwrap()]
        );
    }
}

#[test]
fn events_commit_with_what_they_describe_and_repeats_replace_each_other() {
    let folder = copy_of_release();
    let mut store = Store::open(&folder.path().join("picket.db")).unwrap();
    for now in 0..50 {
        record(&mut store, [1], now);
    }
    for commits in [false, true] {
        let saved = store.with_ledger(|ledger| {
            let mut action = ledger.in_state(State::Pending)?.remove(0);
            ledger.save(&mut action)?;
            ledger.write_audit(NewAuditEntry {
                action: action.id,
                time: 0,
                event: "",
                note: "",
                by: &Principal::PICKET,
            })?;
            anyhow::ensure!(commits, "it is undone");
            Ok(())
        });
        assert_eq!(saved.is_ok(), commits);
    }
    use EventKind::{ActionSaved, Audited, IncidentOpened, IncidentRecurred};
    assert_eq!(event_kinds(&store), [IncidentOpened, IncidentRecurred, ActionSaved, Audited]);
}

#[test]
fn a_restored_database_never_gives_two_events_one_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    drop(Writer::open(&path).unwrap());
    let [original, restored] = ["original", "restored"].map(|name| {
        fs::copy(&path, folder.path().join(name)).unwrap();
        let mut store = Store::open(&folder.path().join(name)).unwrap();
        record(&mut store, [1], 0);
        store.events_after(0, 1).unwrap().remove(0)
    });
    assert_eq!(original.sequence, restored.sequence);
    assert_ne!(original.epoch, restored.epoch);
}

#[test]
fn events_are_bounded_and_their_loss_can_be_told() {
    let mut store = Store::scratch().unwrap();
    let written = (events::MAX_KEPT / events::TRIM_EVERY + 1) * events::TRIM_EVERY;
    let fill = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
                INSERT INTO events SELECT NULL, 0, 0, 'audited', i, NULL FROM n";
    store.execute(fill, [written - 1]).unwrap();
    record(&mut store, [1], 0);
    let cut = store.events_cut().unwrap();
    assert_eq!(cut, written - events::MAX_KEPT);
    assert_eq!(store.events_after(0, 1).unwrap()[0].sequence, cut + 1);
}

#[test]
fn a_migration_says_who_made_the_old_decisions() {
    let folder = copy_of_release();
    let path = folder.path().join("picket.db");
    let changes = "UPDATE incidents SET (resolved, silenced_until, attention) = (FALSE, 0, '{}');
        UPDATE incidents SET attention = '{\"acknowledged\":true}' WHERE id = 2;
        UPDATE incidents SET silenced_until = 9000 WHERE id = 3;
        UPDATE incidents SET resolved = TRUE WHERE id = 4;
        INSERT INTO audit VALUES (NULL, 4, 0, 'refused', 'the operator denied it')";
    Connection::open(&path).unwrap().execute_batch(changes).unwrap();
    let store = Store::open(&path).unwrap();
    assert_eq!(
        [1, 2, 3, 4].map(|id| store.incident(id).unwrap().unwrap().state(0)),
        IncidentState::ALL
    );
    let principals = |action| -> Vec<Principal> {
        store
            .audit(&Targets::All, Some(action), None, 9)
            .unwrap()
            .into_iter()
            .rev()
            .map(|entry| entry.by)
            .take(3)
            .collect()
    };
    let actor = Actor::Rule { pack: "garage".into(), rule: "cache-stuck".into() };
    let operator = Principal::operator(Via::Unknown);
    assert_eq!(
        principals(1),
        [Principal { actor, via: Via::Daemon }, Principal::PICKET, Principal::PICKET]
    );
    assert_eq!(principals(3), [operator.clone(), operator.clone(), Principal::PICKET]);
    assert_eq!(principals(4), [operator.clone(), operator.clone()]);
    let decided_by = |id| store.action(id).unwrap().unwrap().decided_by;
    assert_eq!([2, 3, 4].map(decided_by), [None, Some(operator.clone()), Some(operator)]);
}

#[test]
fn the_backup_is_private_and_whole_and_stays_for_a_day_even_if_no_lines_are_kept() {
    let folder = copy_of_release();
    let path = folder.path().join("picket.db");
    let backup = folder.path().join("picket.db.schema-1");
    let partial = backup.with_added_extension("partial");
    fs::File::options()
        .create_new(true)
        .write(true)
        .open(&partial)
        .unwrap()
        .write_all_at(b"torn", 0)
        .unwrap();
    let refusal = Store::open_reader(&path).err().unwrap();
    assert!(refusal.to_string().contains("`picket run`"), "{refusal}");
    let lines = |path: &Path| -> Vec<String> {
        Connection::open(path)
            .unwrap()
            .all("SELECT text || arrival FROM lines", [], only_column)
            .unwrap()
    };
    let before = lines(&path);

    let mut store = Store::open(&path).unwrap();
    assert_eq!(backup.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!partial.exists());
    assert_eq!(lines(&backup), before);
    let made = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    let keep = Retention { lines: 0, ..KEEP };
    store.prune(made + DAY / 2, keep).unwrap();
    assert!(backup.exists());
    store.prune(made + 2 * DAY, keep).unwrap();
    assert!(!backup.exists());
}

#[test]
fn deep_damage_is_not_looked_for_but_is_refused_once_met() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    let writer = Writer::open(&path).unwrap();
    let mut changes = Changes::default();
    for _ in 0..500 {
        changes.lines.add("t", &StreamName::file("log"), &"line\n".repeat(100), KEEP, 0);
    }
    writer.store(Durability::Bulk).unwrap().commit(&changes, 0).unwrap();
    let leaf = "SELECT max(pgoffset) FROM dbstat WHERE name = 'lines' AND pagetype = 'leaf'";
    let offset: u32 =
        writer.write(Durability::Bulk, |connection| connection.value(leaf, [])).unwrap();
    drop(writer);
    let sound = fs::read(&path).unwrap();
    fs::File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .write_all_at(&[0xff; 4096], offset.into())
        .unwrap();

    let met = Store::open(&path).unwrap().read_retained(usize::MAX, |_| {}).unwrap_err();
    let refused = Store::open(&path).err().unwrap();
    for error in [met, refused] {
        assert!(format!("{error:#}").contains("db: it is damaged; move it away"), "{error:#}");
    }
    fs::write(&path, sound).unwrap();
    Store::open(&path).unwrap().read_retained(usize::MAX, |_| {}).unwrap();
}
