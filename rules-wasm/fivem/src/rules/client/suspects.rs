//! Ranks the resources that may be behind a streaming crash.

use picket_rule_sdk::timing::NEAR_LINES;
use picket_rule_sdk::{Quote, TimeSource};

use crate::rules::folder::streams::streams_nothing;
use crate::rules::resource::history::{self, Asset, Start};
use crate::settings::SUSPECT_MINUTES;
use crate::sighting::Sighting;

const MINUTE: u64 = 60_000;
const MAX_STARTED: usize = 5;
const MAX_OVERSIZED: usize = 3;

/// How strong each ground is. An asset's size in MiB is added, and counts for less than either.
const STARTED_ALONE: u64 = 2_000_000;
const OVERSIZED: u64 = 1_000_000;
const STARTED_IN_BULK: u64 = 1;

pub struct Suspect {
    pub resource: String,
    /// Why it is suspected.
    pub grounds: String,
    pub strength: u64,
    pub evidence: Vec<Quote>,
    /// It is suspected for having started lately, in a log that does not say when.
    pub is_untimed: bool,
}

impl Suspect {
    /// Nothing speaks against it but its place in a boot.
    pub fn is_guess(&self) -> bool {
        self.strength == STARTED_IN_BULK
    }
}

/// The likeliest first: just started with a large asset, just started, then the largest assets.
pub fn suspects(sighting: &Sighting) -> Vec<Suspect> {
    let age = |start: &Start| sighting.hit.time.abs_diff(start.time);
    let crash_is_untimed = sighting.context.written() == TimeSource::Unknown;
    let is_untimed = |start: &Start| crash_is_untimed || history::is_untimed(start);
    let is_distant = |start: &Start| {
        start.quote.source == sighting.context.source()
            && sighting.hit.line.abs_diff(start.quote.line) > NEAR_LINES
    };
    let window = SUSPECT_MINUTES.get(sighting) * MINUTE;
    let recent = history::starts()
        .into_iter()
        .filter(|start| !streams_nothing(&start.resource))
        .filter(|start| age(start) <= window && !(is_untimed(start) && is_distant(start)));
    let (in_bulk, mut alone): (Vec<_>, Vec<_>) = recent.partition(|start| start.in_bulk);
    let mut assets = history::assets();
    let has_asset = |start: &Start| assets.iter().any(|asset| asset.resource == start.resource);
    alone.sort_by_key(|start| !has_asset(start));

    let mut suspects = Vec::new();
    for start in alone.into_iter().take(MAX_STARTED) {
        let is_untimed = is_untimed(&start);
        let mut grounds = match age(&start) / MINUTE {
            _ if is_untimed => "among the last to start".to_owned(),
            0 => "started just before".to_owned(),
            minutes => format!("started {minutes} min before"),
        };
        let mut evidence = vec![start.quote];
        let mut strength = STARTED_ALONE;
        if let Some(asset) = assets.extract_if(.., |asset| asset.resource == start.resource).next()
        {
            grounds = format!("{grounds}, {}", streams(&asset));
            strength += weight(&asset);
            evidence.push(asset.quote);
        }
        suspects.push(Suspect {
            resource: start.resource,
            grounds,
            strength,
            evidence,
            is_untimed,
        });
    }
    let none_started_alone = suspects.is_empty();
    suspects.extend(assets.into_iter().take(MAX_OVERSIZED).map(|asset| Suspect {
        grounds: streams(&asset),
        strength: weight(&asset),
        resource: asset.resource,
        evidence: vec![asset.quote],
        is_untimed: false,
    }));
    // New resources tend to be added at the end of server.cfg.
    for start in in_bulk.into_iter().filter(|_| none_started_alone) {
        if suspects.iter().all(|known| known.resource != start.resource) {
            let grounds = "a weak lead: among the last of many started together".to_owned();
            suspects.push(Suspect {
                is_untimed: is_untimed(&start),
                resource: start.resource,
                grounds,
                strength: STARTED_IN_BULK,
                evidence: vec![start.quote],
            });
        }
    }
    suspects
}

fn weight(asset: &Asset) -> u64 {
    OVERSIZED + asset.mib.min(OVERSIZED - 1)
}

fn streams(asset: &Asset) -> String {
    format!("streams {} of {} MiB", asset.file, asset.mib)
}
