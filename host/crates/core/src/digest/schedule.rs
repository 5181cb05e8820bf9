//! When a channel's digest is due.

use std::ops::Range;
use std::str::FromStr;

use anyhow::Result;
use jiff::Timestamp;
use jiff::civil::{Date, Time, time};
use jiff::tz::TimeZone;

use crate::time::{DAY, HOUR, Millis};

/// A late digest covers all the time since the one before, up to this.
const LONGEST_PERIOD: Millis = 7 * DAY;
/// A late digest stands for one that would follow it within this time.
const LEAST_GAP: Millis = HOUR;

/// By the machine's own clock and time zone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeOfDay(Time);

/// How far a channel's digests have come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DigestMark {
    /// When the last was written, or else when the channel first asked for them.
    pub since: Millis,
    /// When the last was meant to be written. None if there has been none.
    pub scheduled: Option<Millis>,
}

/// The mark must be saved in the same transaction as the digest's notice.
pub struct DigestStep {
    pub mark: DigestMark,
    /// What a digest must now cover, if one is due.
    pub period: Option<Range<Millis>>,
}

impl Default for TimeOfDay {
    fn default() -> Self {
        Self(time(9, 0, 0, 0))
    }
}

impl FromStr for TimeOfDay {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Time::strptime("%H:%M", text).map(Self)
    }
}

impl TimeOfDay {
    /// None if there is nothing to do.
    pub fn step(
        self,
        mark: Option<DigestMark>,
        zone: &TimeZone,
        now: Millis,
    ) -> Result<Option<DigestStep>> {
        // A mark far ahead is from before the clock was set back.
        let Some(mark) = mark.filter(|mark| mark.since <= now + DAY) else {
            let mark = DigestMark { since: now, scheduled: None };
            return Ok(Some(DigestStep { mark, period: None }));
        };
        let scheduled = self.latest(zone, now)?;
        let is_due = match mark.scheduled {
            None => scheduled > mark.since,
            // Comparing dates keeps it to one a day when the time is changed in the config.
            Some(last) => {
                scheduled >= mark.since + LEAST_GAP && date(zone, scheduled)? > date(zone, last)?
            }
        };
        let start = match mark.scheduled {
            None => mark.since.min(now.saturating_sub(DAY)),
            Some(_) => mark.since,
        };
        Ok(is_due.then(|| DigestStep {
            mark: DigestMark { since: now, scheduled: Some(scheduled) },
            period: Some(start.max(now.saturating_sub(LONGEST_PERIOD))..now),
        }))
    }

    /// A time that daylight saving skips comes that much later, and one that it repeats comes once.
    fn latest(self, zone: &TimeZone, now: Millis) -> Result<Millis> {
        let on = |date: Date| -> Result<Millis> {
            Ok(zone.to_timestamp(date.to_datetime(self.0))?.as_millisecond().max(0) as Millis)
        };
        let today = date(zone, now)?;
        if on(today)? <= now { on(today) } else { on(today.yesterday()?) }
    }
}

fn date(zone: &TimeZone, moment: Millis) -> Result<Date> {
    Ok(zone.to_datetime(Timestamp::from_millisecond(moment.try_into()?)?).date())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::MINUTE;

    struct Calendar {
        zone: TimeZone,
        mark: Option<DigestMark>,
    }

    impl Calendar {
        fn in_berlin() -> Self {
            Self { zone: TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap(), mark: None }
        }

        /// Runs between two times in UTC. Gives each digest's local time, and the hours that it covers.
        fn run(&mut self, time: &str, from: &str, to: &str) -> Vec<String> {
            let time: TimeOfDay = time.parse().unwrap();
            let moment =
                |text| format!("{text}Z").parse::<Timestamp>().unwrap().as_millisecond() as Millis;
            let mut sent = Vec::new();
            for now in (moment(from)..moment(to)).step_by(10 * MINUTE as usize) {
                let Some(step) = time.step(self.mark, &self.zone, now).unwrap() else { continue };
                self.mark = Some(step.mark);
                if let Some(period) = step.period {
                    let local =
                        self.zone.to_datetime(Timestamp::from_millisecond(now as i64).unwrap());
                    let hours = (period.end - period.start) / HOUR;
                    sent.push(format!("{} {hours}h", local.strftime("%d %H:%M")));
                }
            }
            sent
        }
    }

    #[test]
    fn one_comes_each_day_through_both_changes_of_daylight_saving() {
        let spring = Calendar::in_berlin().run("02:30", "2026-03-27T12:00", "2026-03-30T12:00");
        assert_eq!(spring, ["28 02:30 24h", "29 03:30 24h", "30 02:30 23h"]);
        let autumn = Calendar::in_berlin().run("02:30", "2026-10-23T12:00", "2026-10-26T12:00");
        assert_eq!(autumn, ["24 02:30 24h", "25 02:30 24h", "26 02:30 25h"]);
    }

    #[test]
    fn one_late_digest_stands_for_all_that_were_missed_and_for_one_just_after_it() {
        let mut calendar = Calendar::in_berlin();
        calendar.run("09:00", "2026-01-01T07:00", "2026-01-01T09:00");
        let late = calendar.run("09:00", "2026-01-04T14:00", "2026-01-05T09:00");
        assert_eq!(late, ["04 15:00 78h", "05 09:00 18h"]);
        let early = calendar.run("09:00", "2026-01-20T07:50", "2026-01-21T09:00");
        assert_eq!(early, ["20 08:50 168h", "21 09:00 24h"]);
    }

    #[test]
    fn a_new_time_or_a_clock_set_back_gives_no_second_digest_and_stops_none() {
        let mut calendar = Calendar::in_berlin();
        assert_eq!(calendar.run("09:00", "2026-01-01T07:00", "2026-01-01T12:00").len(), 1);
        assert_eq!(calendar.run("09:00", "2026-01-01T06:00", "2026-01-01T12:00").len(), 0);
        assert_eq!(calendar.run("18:00", "2026-01-01T12:00", "2026-01-02T20:00"), ["02 18:00 33h"]);
        assert_eq!(calendar.run("18:00", "2025-06-01T12:00", "2025-06-01T20:00"), ["01 18:00 24h"]);
    }
}
