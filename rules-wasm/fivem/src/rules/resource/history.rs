//! The latest starts and the largest assets, kept as suspects for clients' streaming crashes.

use picket_rule_sdk::{Instant, Millis, Quote, TimeSource, state};
use serde::{Deserialize, Serialize};

use crate::sighting::Sighting;

const STARTS: &str = "starts";
/// The lines of those starts whose times are not known.
const UNTIMED_STARTS: &str = "untimed-starts";
const ASSETS: &str = "assets";
const KEPT_FOR: Millis = 7 * 24 * 60 * 60 * 1000;
const MAX_STARTS: usize = 12;
const MAX_BULK_STARTS: usize = 3;
const MAX_ASSETS: usize = 24;

/// This many starts in a row are a boot or a whole category, not a change to one resource.
const BULK: u32 = 10;
/// Starts are in a row when this close in both time and lines; `fxserver.log` has no times.
const ROW_GAP: (Millis, u64) = (30_000, 100);

#[derive(Serialize, Deserialize)]
pub struct Start {
    pub resource: String,
    pub time: Instant,
    pub in_bulk: bool,
    pub quote: Quote,
}

#[derive(Default, Serialize, Deserialize)]
struct Starts {
    /// Oldest first.
    latest: Vec<Start>,
    /// How many starts the current row has.
    row: u32,
}

/// A resource's largest asset.
#[derive(Serialize, Deserialize)]
pub struct Asset {
    pub resource: String,
    pub file: String,
    pub mib: u64,
    pub quote: Quote,
    /// Its resource has started since. Sizes are printed anew before each start.
    started: bool,
}

/// The latest starts, newest first.
pub fn starts() -> Vec<Start> {
    state::get::<Starts>(STARTS).unwrap_or_default().latest.into_iter().rev().collect()
}

pub fn is_untimed(start: &Start) -> bool {
    state::get::<Vec<u64>>(UNTIMED_STARTS).is_some_and(|lines| lines.contains(&start.quote.line))
}

/// The largest assets, largest first.
pub fn assets() -> Vec<Asset> {
    state::get(ASSETS).unwrap_or_default()
}

pub fn started(sighting: &Sighting, resource: &str) {
    let hit = sighting.hit;
    let Starts { mut latest, row } = state::get(STARTS).unwrap_or_default();
    let in_row = latest.last().is_some_and(|last| {
        hit.time.abs_diff(last.time) <= ROW_GAP.0 && hit.line.abs_diff(last.quote.line) <= ROW_GAP.1
    });
    let row = if in_row { row.saturating_add(1) } else { 1 };
    let in_bulk = row >= BULK;
    if row == BULK {
        for start in latest.iter_mut().rev().take(BULK as usize - 1) {
            start.in_bulk = true;
        }
    }
    latest.retain(|start| start.resource != resource);
    let quote = sighting.context.quote(hit);
    latest.push(Start { resource: resource.to_owned(), time: hit.time, in_bulk, quote });
    while latest.iter().filter(|start| start.in_bulk).count() > MAX_BULK_STARTS
        && let Some(oldest) = latest.iter().position(|start| start.in_bulk)
    {
        latest.remove(oldest);
    }
    latest.drain(..latest.len().saturating_sub(MAX_STARTS));
    if sighting.context.written() == TimeSource::Unknown {
        let mut lines: Vec<u64> = state::get(UNTIMED_STARTS).unwrap_or_default();
        lines.push(hit.line);
        lines.retain(|line| latest.iter().any(|start| start.quote.line == *line));
        save(sighting, UNTIMED_STARTS, &lines);
    }
    save(sighting, STARTS, &Starts { latest, row });

    let mut assets = assets();
    if let Some(index) = assets.iter().position(|asset| asset.resource == resource) {
        if std::mem::replace(&mut assets[index].started, true) {
            assets.remove(index);
        }
        save(sighting, ASSETS, &assets);
    }
}

/// A stopped resource streams nothing, and a start that follows a stop is no part of a boot.
pub fn stopped(sighting: &Sighting, resource: &str) {
    let mut starts: Starts = state::get(STARTS).unwrap_or_default();
    starts.latest.retain(|start| start.resource != resource);
    save(sighting, STARTS, &Starts { row: 0, ..starts });
    let mut assets = assets();
    if assets.extract_if(.., |asset| asset.resource == resource).count() > 0 {
        save(sighting, ASSETS, &assets);
    }
}

pub fn booted(now: Instant) {
    if let Some(starts) = state::get::<Starts>(STARTS) {
        state::set_until(STARTS, &Starts { row: 0, ..starts }, now.saturating_add(KEPT_FOR));
    }
}

pub fn saw_asset(sighting: &Sighting, resource: &str, file: &str, mib: u64) {
    let mut assets = assets();
    if assets.iter().any(|known| known.resource == resource && !known.started && known.mib >= mib) {
        return;
    }
    assets.retain(|known| known.resource != resource);
    let asset = Asset {
        resource: resource.to_owned(),
        file: file.to_owned(),
        mib,
        quote: sighting.context.quote(sighting.hit),
        started: false,
    };
    assets.insert(assets.partition_point(|known| known.mib >= mib), asset);
    assets.truncate(MAX_ASSETS);
    save(sighting, ASSETS, &assets);
}

fn save(sighting: &Sighting, key: &str, value: &impl Serialize) {
    state::set_until(key, value, sighting.hit.time.saturating_add(KEPT_FOR));
}
