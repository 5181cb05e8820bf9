//! The highest reading of a metric in each minute.

use std::collections::BTreeMap;

use anyhow::Result;
use picket_core::rights::Targets;
use picket_core::time::{MINUTE, Millis};
use picket_core::timeline::Sample;
use rusqlite::Connection;

use crate::sql::{Sql, names_of, to_sql, unsigned};
use crate::{COUNTS_KEPT_FOR, Store};

const MAX_ROWS: i64 = 500_000;

/// By target and metric: the start of each step that has a reading, with its highest.
pub type Peaks = BTreeMap<(String, String), Vec<(Millis, f64)>>;

impl Store {
    /// `start` and `step` are whole minutes.
    pub fn peaks(&self, targets: &Targets, start: Millis, step: Millis) -> Result<Peaks> {
        let sql = "SELECT target, metric, minute - (minute - ?2) % ?3 AS time, max(value) AS peak
            FROM samples WHERE minute >= ?2
            AND (?1 IS NULL OR target IN (SELECT value FROM json_each(?1)))
            GROUP BY 1, 2, 3 ORDER BY 3";
        let mut peaks = Peaks::new();
        self.connection.scan(sql, (names_of(targets), to_sql(start), to_sql(step)), |row| {
            let points = peaks.entry((row.get("target")?, row.get("metric")?)).or_default();
            points.push((unsigned(row, "time")?, row.get("peak")?));
            Ok(true)
        })?;
        Ok(peaks)
    }
}

pub fn save(connection: &Connection, samples: &[Sample]) -> Result<()> {
    let sql = "INSERT INTO samples VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT DO UPDATE SET value = ?4 WHERE value < ?4";
    for Sample { target, metric, time, value } in samples {
        connection.run(sql, (target, metric, to_sql(time - time % MINUTE), value))?;
    }
    Ok(())
}

pub fn prune(connection: &Connection, now: Millis) -> Result<()> {
    let sql = "DELETE FROM samples WHERE minute <
        max(?, ifnull((SELECT minute FROM samples ORDER BY minute DESC LIMIT 1 OFFSET ?), 0))";
    connection.run(sql, [to_sql(now.saturating_sub(COUNTS_KEPT_FOR)), MAX_ROWS]).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Changes;

    #[test]
    fn a_step_has_its_highest_reading_and_a_gap_has_none() {
        let mut store = Store::scratch().unwrap();
        let readings = [(0, 3.0), (1, 9.0), (2, 4.0), (MINUTE, 5.0), (5 * MINUTE, 1.0)];
        let sample = |(time, value)| Sample { target: "rp".into(), metric: "players", time, value };
        let samples = readings.map(sample).into();
        store.commit(&Changes { samples, ..Changes::default() }, 0).unwrap();
        let points = || store.peaks(&Targets::All, 0, 2 * MINUTE).unwrap().pop_first().unwrap().1;
        assert_eq!(points(), [(0, 9.0), (4 * MINUTE, 1.0)]);
        prune(&store.connection, COUNTS_KEPT_FOR + MINUTE).unwrap();
        assert_eq!(points(), [(0, 5.0), (4 * MINUTE, 1.0)]);
    }
}
