//! Blames a wave of streaming crashes on the resource whose streamed files are new or changed.

use std::cmp::Reverse;

use picket_rule_sdk::{Context, Finding, Instant, Millis, Proposal, Quote, state};
use serde::{Deserialize, Serialize};

use super::suspects::Suspect;
use crate::crowd::{Crowd, WAVE_LENGTH};
use crate::rules::folder::streams::{self, How, Largest, StreamChange};
use crate::rules::resource::is_safe_name;
use crate::settings::ASSET_WARNING_MIB;

pub const STOP: &str = "resource.stop";
const KEY: &str = "crash-wave";
const MINUTE: Millis = 60_000;
const MAX_SUSPECTS: usize = 4;
/// It outranks any suspect that only the log gives.
const STRENGTH: u64 = 10_000_000;

/// The latest crashes.
#[derive(Serialize, Deserialize)]
pub struct Wave {
    players: Crowd<()>,
    time: Instant,
    pub quote: Quote,
    /// The suspect that was last named.
    named: Option<String>,
}

/// What the folder's changes say of a wave.
pub struct Blame {
    /// The likeliest first.
    pub suspects: Vec<Suspect>,
    proposal: Option<Proposal>,
}

impl Wave {
    pub fn with_crash(player: Option<&str>, quote: Quote, now: Instant) -> Self {
        let mut players = state::get::<Self>(KEY).map(|wave| wave.players).unwrap_or_default();
        players.note(player, (), now);
        Self { players, time: now, quote, named: None }
    }

    /// The wave, if it is so recent that a check that ends now may have begun before it.
    pub fn just_now(now: Instant) -> Option<Self> {
        state::get(KEY).filter(|wave: &Self| now.abs_diff(wave.time) <= 2 * MINUTE)
    }

    pub fn named(&self) -> Option<String> {
        self.named.clone()
    }

    /// None if the folder is not known.
    pub fn blame(&mut self, context: &Context) -> Option<Blame> {
        let limit = ASSET_WARNING_MIB.of(context);
        let changes = streams::suspects(self.time)?.into_iter();
        let mut leads: Vec<Lead> = changes
            .map(|change| Lead {
                oversized: streams::largest(&change.resource).filter(|asset| asset.mib > limit),
                change,
            })
            .collect();
        leads.sort_by_cached_key(|lead| (Reverse(lead.weight()), lead.change.resource.clone()));
        let is_clear = match &leads[..] {
            [first, second, ..] => {
                first.oversized.is_some() != second.oversized.is_some()
                    || first.change.time.abs_diff(second.change.time) >= MINUTE
            }
            _ => true,
        };
        leads.truncate(MAX_SUSPECTS);
        let suspects: Vec<Suspect> =
            leads.into_iter().map(|lead| lead.suspect(self.time)).collect();
        let is_wave = self.players.is_wave();
        let culprit =
            suspects.first().filter(|first| is_wave && is_clear && is_safe_name(&first.resource));
        let proposal = culprit.map(|Suspect { resource, grounds, .. }| {
            let reason = format!("Several players crashed on a streamed asset, and {resource} is the suspect: {grounds}");
            Proposal::new(STOP, reason).argument("resource", resource).ask_first(true)
        });
        if is_wave && !suspects.is_empty() {
            crate::rules::folder::spoil_boot();
        }
        self.named = suspects.first().map(|first| first.resource.clone());
        state::set_until(KEY, self, self.time.saturating_add(WAVE_LENGTH));
        Some(Blame { suspects, proposal })
    }
}

impl Blame {
    pub fn propose(&mut self, finding: Finding) -> Finding {
        match self.proposal.take() {
            Some(proposal) => finding.propose(proposal).rank(STRENGTH + 1),
            None => finding,
        }
    }
}

struct Lead {
    change: StreamChange,
    oversized: Option<Largest>,
}

impl Lead {
    /// An oversized asset counts most, and then how late the change was.
    fn weight(&self) -> impl Ord + use<> {
        let mib = self.oversized.as_ref().map(|asset| asset.mib);
        (mib.is_some(), self.change.time, mib, self.change.how == How::Added, self.change.files)
    }

    fn suspect(self, now: Instant) -> Suspect {
        let StreamChange { resource, how, time, files, quote, example } = self.change;
        let when = match now.saturating_sub(time) / MINUTE {
            _ if time > now.saturating_add(MINUTE) => "lately".to_owned(),
            0 => "just before".to_owned(),
            minutes @ 1..120 => format!("{minutes} min before"),
            minutes @ 120..2880 => format!("{} hours before", minutes / 60),
            minutes => format!("{} days before", minutes / (24 * 60)),
        };
        let files = if files == 1 { example } else { format!("{files} files, such as {example}") };
        let mut grounds = match how {
            How::Added => format!("first loaded {when}, and streams {files}"),
            How::Edited => format!("streams {files}, found new or changed {when}"),
            How::Written => format!("streams {files}, written {when}"),
        };
        if let Some(Largest { file, mib }) = self.oversized {
            grounds = format!("{grounds}; {file} needs {mib} MiB");
        }
        Suspect { resource, grounds, strength: STRENGTH, evidence: vec![quote], is_untimed: false }
    }
}
