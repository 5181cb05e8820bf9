//! Each source's latest lines.

use std::collections::{HashMap, VecDeque};

use anyhow::Result;
use picket_config::Retention;
use picket_core::lines::{Arrival, Block, StreamName};
use picket_core::redact::Redactor;
use picket_core::time::Millis;
use rusqlite::Connection;

use crate::Store;
use crate::rows::to_json;
use crate::sql::{Sql, to_sql, unsigned};

/// Charged for each row, so that lines which come one by one count for what they really take.
const ROW_OVERHEAD: usize = 100;
/// Over all sources, since each task is one.
const MAX_TOTAL_BYTES: i64 = 1 << 30;

pub struct RecentLine {
    pub time: Millis,
    pub name: StreamName,
    pub text: String,
}

/// Lines that wait to be saved. Those that would be dropped at once are never written.
#[derive(Default)]
pub struct NewLines {
    /// By target and source.
    sources: HashMap<(String, String), Unsaved>,
}

#[derive(Default)]
struct Unsaved {
    rows: VecDeque<Row>,
    bytes: usize,
    limit: usize,
    /// When the last of those came that were dropped.
    cut: Option<Millis>,
}

struct Row {
    stream: String,
    time: Millis,
    block: Block,
    arrival: Arrival,
}

impl NewLines {
    pub fn add(
        &mut self,
        target: &str,
        name: &StreamName,
        text: &str,
        keep: Retention,
        now: Millis,
    ) {
        if !text.is_empty() {
            let block = Block { text: text.to_owned(), broken: Vec::new() };
            self.add_block(target, name, &block, Arrival::live(now), keep, now);
        }
    }

    /// With all that a replay needs to know of it.
    pub fn add_block(
        &mut self,
        target: &str,
        name: &StreamName,
        block: &Block,
        arrival: Arrival,
        keep: Retention,
        now: Millis,
    ) {
        if !keep.keeps_lines() {
            return;
        }
        let unsaved = self.sources.entry((target.to_owned(), name.source.clone())).or_default();
        unsaved.bytes += cost(&block.text);
        unsaved.limit = keep.line_bytes;
        unsaved.rows.push_back(Row {
            stream: name.stream.clone(),
            time: now,
            block: block.clone(),
            arrival,
        });
        while let Some(old) =
            unsaved.rows.pop_front_if(|row| unsaved.bytes - cost(&row.block.text) >= unsaved.limit)
        {
            unsaved.bytes -= cost(&old.block.text);
            unsaved.cut = Some(old.time);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }
}

impl Store {
    /// The last `limit` that are wanted, oldest first.
    pub fn recent_lines(
        &self,
        target: &str,
        source: &str,
        limit: usize,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<RecentLine>> {
        let sql = "SELECT source, stream, time, text FROM lines WHERE target = ? AND instr(source, ?) ORDER BY id DESC";
        let mut lines = Vec::new();
        self.connection.scan(sql, [target, source], |row| {
            let name = StreamName { source: row.get("source")?, stream: row.get("stream")? };
            let time = unsigned(row, "time")?;
            let text = row.get_ref("text")?.as_str()?;
            let wanted = text
                .rsplit_terminator('\n')
                .filter(|line| is_wanted(line))
                .take(limit - lines.len());
            lines.extend(wanted.map(|text| RecentLine {
                time,
                name: name.clone(),
                text: text.to_owned(),
            }));
            Ok(lines.len() < limit)
        })?;
        lines.reverse();
        // Sources are saved one after another, so their rows are only nearly in order.
        lines.sort_by_key(|line| line.time);
        Ok(lines)
    }

    /// The runs of lines that arrived last, newest first, until they pass `bytes`.
    pub fn latest_runs(&self, target: &str, mut bytes: usize) -> Result<Vec<RecentLine>> {
        let sql = "SELECT source, stream, time, text FROM lines WHERE target = ? ORDER BY id DESC";
        let mut runs = Vec::new();
        self.connection.scan(sql, [target], |row| {
            let name = StreamName { source: row.get("source")?, stream: row.get("stream")? };
            let text: String = row.get("text")?;
            bytes = bytes.saturating_sub(cost(&text));
            runs.push(RecentLine { time: unsigned(row, "time")?, name, text });
            Ok(bytes > 0)
        })?;
        Ok(runs)
    }

    /// Up to `count` from just before the latest such line, if that is among the last few thousand.
    pub fn lines_before(
        &self,
        target: &str,
        source: &str,
        is_the_line: impl Fn(&str) -> bool,
        count: usize,
    ) -> Result<Vec<String>> {
        let lines = self.recent_lines(target, source, 2000, |line| !line.trim().is_empty())?;
        let end = lines.iter().rposition(|line| is_the_line(&line.text)).unwrap_or(0);
        Ok(lines
            .into_iter()
            .take(end)
            .skip(end.saturating_sub(count))
            .map(|line| line.text)
            .collect())
    }

    /// Gives blocks of every source's lines, newest first, until they pass `bytes`.
    pub fn read_retained(&self, mut bytes: usize, mut take: impl FnMut(&str)) -> Result<()> {
        let sql = "SELECT text FROM lines ORDER BY id DESC";
        self.connection.scan(sql, [], |row| {
            let text = row.get_ref(0)?.as_str()?;
            bytes = bytes.saturating_sub(text.len());
            take(text);
            Ok(bytes > 0)
        })
    }
}

pub fn save(connection: &Connection, lines: &NewLines, redactor: &Redactor) -> Result<()> {
    for ((target, source), Unsaved { rows, limit, cut, .. }) in &lines.sources {
        if let Some(time) = cut.filter(|_| !target.contains('/')) {
            let upsert =
                "INSERT INTO cuts VALUES (?1, ?2) ON CONFLICT DO UPDATE SET time = max(time, ?2)";
            connection.run(upsert, (target, to_sql(time)))?;
        }
        let so_far = "SELECT coalesce(max(total), 0) FROM lines WHERE (target, source) = (?, ?)";
        let mut total: i64 = connection.value(so_far, [target, source])?;
        for Row { stream, time, block, arrival } in rows {
            let Block { mut text, mut broken } = block.clone();
            redactor.mask_lines(&mut text, &mut broken);
            total += cost(&text) as i64;
            connection.run(
                "INSERT INTO lines VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    target,
                    source,
                    stream,
                    to_sql(*time),
                    total,
                    text,
                    to_json(&broken),
                    to_json(arrival),
                ),
            )?;
        }
        let excess = "DELETE FROM lines WHERE (target, source) = (?, ?) AND total <= ?";
        connection.run(excess, (target, source, total - *limit as i64))?;
    }
    Ok(())
}

pub fn prune(connection: &Connection, arrived_before: Millis) -> Result<()> {
    connection.run("DELETE FROM lines WHERE time < ?", [to_sql(arrived_before)])?;
    connection.run(
        "DELETE FROM lines WHERE id <= (SELECT max(id) FROM
         (SELECT id, sum(octet_length(text) + ?) OVER (ORDER BY id DESC) AS newer FROM lines) WHERE newer > ?)",
        [ROW_OVERHEAD as i64, MAX_TOTAL_BYTES],
    )?;
    Ok(())
}

fn cost(text: &str) -> usize {
    text.len() + ROW_OVERHEAD
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Changes;

    #[test]
    fn each_source_keeps_its_own_latest_lines_for_a_time() {
        let keep =
            Retention { incidents: 0, audit: 0, lines: 50, line_bytes: 10 * cost("line 00\n") };
        let mut store = Store::scratch().unwrap();
        let mut changes = Changes::default();
        changes.lines.add("t", &StreamName::file("quiet"), "only\n", keep, 0);
        for n in 10..=99 {
            changes.lines.add("t", &StreamName::file("busy"), &format!("line {n}\n"), keep, n);
            if n % 33 == 0 {
                store.commit(&std::mem::take(&mut changes), n).unwrap();
            }
        }
        let texts = |store: &Store, source, limit| -> Vec<String> {
            store
                .recent_lines("t", source, limit, |_| true)
                .unwrap()
                .into_iter()
                .map(|line| line.text)
                .collect()
        };
        assert_eq!(
            texts(&store, "busy", 99),
            (90..100).map(|n| format!("line {n}")).collect::<Vec<_>>()
        );
        assert_eq!(texts(&store, "", 2), ["line 98", "line 99"]);
        assert_eq!(texts(&store, "quiet", 9), ["only"]);
        store.prune(100, keep).unwrap();
        assert_eq!(texts(&store, "", 99).len(), 10);
    }
}
