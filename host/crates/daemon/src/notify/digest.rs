//! Writes the daily digests that channels have asked for.

use std::ops::Range;

use anyhow::Result;
use jiff::tz::TimeZone;
use picket_config::{Channel, Config};
use picket_core::digest::DigestStep;
use picket_core::notice::{Notice, Owner};
use picket_core::time::Millis;
use picket_executor::LOCAL;
use picket_store::Store;

use super::Outbox;

impl Outbox {
    /// True if it queued any. With nothing to do, this only reads.
    pub fn queue_digests(&mut self, config: &Config, zone: &TimeZone, now: Millis) -> Result<bool> {
        let mut marks = self.store.digest_marks()?;
        let mut has_queued = false;
        for channel in &config.channels {
            let Some(time) = channel.digest else { continue };
            let step = time.step(marks.remove(&channel.name), zone, now)?;
            let Some(DigestStep { mark, period }) = step else { continue };
            let write = |period| digest(&self.store, config, Some(channel), period);
            let notice = period.map(write).transpose()?;
            self.store.transaction(|transaction| {
                if let Some(notice) = &notice {
                    transaction.notify(notice, now)?;
                }
                transaction.save_digest_mark(&channel.name, mark)
            })?;
            has_queued |= notice.is_some();
        }
        // A channel that asks for digests again later must not seem to have missed some.
        for channel in marks.keys() {
            self.store.transaction(|transaction| transaction.remove_digest_mark(channel))?;
        }
        Ok(has_queued)
    }

    /// A channel that has been down for days gets only the newest.
    pub(super) fn has_later_digest(&self, channel: &str, written: Millis) -> Result<bool> {
        let marks = self.store.digest_marks()?;
        Ok(marks.get(channel).is_some_and(|mark| mark.scheduled.is_some() && mark.since > written))
    }
}

/// With no channel, it covers every target. It is addressed to its channel, which takes it whatever
/// its `min_severity` and `events`.
pub fn digest(
    store: &Store,
    config: &Config,
    channel: Option<&Channel>,
    period: Range<Millis>,
) -> Result<Notice> {
    // Starting a watch or a task is routine, and has notices of its own.
    let covers =
        |target: &str| target != LOCAL && channel.is_none_or(|channel| channel.covers(target));
    let scope = match (channel.and_then(|channel| channel.targets.as_ref()), &config.targets[..]) {
        (Some(patterns), _) => patterns.join(", "),
        (None, [only]) => only.name.clone(),
        (None, _) => "all targets".to_owned(),
    };
    let notice = store.digest(period, covers)?.notice(&scope, &config.redactor);
    let owner =
        channel.map(|channel| Owner { channels: vec![channel.name.clone()], ..Owner::default() });
    Ok(Notice { owner, ..notice })
}
