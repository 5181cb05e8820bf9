//! Reads the timestamp of one line.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use regex::Regex;

use super::notation::{self, Notation, WrittenDate};
use crate::time::Millis;

pub const HOUR: i64 = 60 * 60 * 1000;
pub const DAY: i64 = 24 * HOUR;
/// A time further into the line is more likely part of the message, unless a key names it.
const STAMP_WITHIN_BYTES: usize = 100;
const A_LEAP_YEAR: i16 = 2000;
/// With no year, a stamp that is further back than this is from the next year.
const LONGEST_STEP_BACK: i64 = 31 * DAY;
/// Around New Year, a line may come this much out of order.
const LATEST_LINE: i64 = 2 * DAY;
/// Room for a bracket, or for a mark of severity.
const LEADS_WITHIN_BYTES: usize = 4;
const JOURNALD_KEY: &str = "\"__REALTIME_TIMESTAMP\"";

/// Ends with the first digit of the time in a line of JSON or logfmt.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    let json = r#""(?:@?timestamp|Timestamp|time|ts|@?t|\$date|creationTimestamp)" ?: ?"#;
    Regex::new(&format!(r#"(?:{json}| (?:time|ts|t)=)"?[0-9]"#)).expect("a valid regex")
});

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Numeric,
    /// Day and month, in either order, and then the year.
    Local,
    Epoch,
    Web,
    Syslog,
    /// The same, with a year before or after the time.
    SyslogWithYear,
    /// Month and day as numbers, with a short year or none.
    Short,
    TimeOfDay,
    Uptime,
}

/// The two ways to read a stamp. They differ only for a date such as 03/04/2026.
type Readings = [i64; 2];

#[derive(Clone, Copy)]
pub struct Stamp {
    pub form: Form,
    /// The time as the stamp shows it, before any zone is applied.
    readings: Readings,
    /// How far that is ahead of UTC, if the stamp says.
    pub zone: Option<i64>,
    /// It is where a logger would put it, so it is unlikely to be part of a message.
    pub leads: bool,
    /// For a date with no year: when February 29 starts, in the year that stands in.
    leap_day: Option<i64>,
}

impl Stamp {
    pub fn find(line: &str) -> Option<Self> {
        let keyed = || Self::near_start(&line[KEY.find(line)?.end() - 1..]);
        if line.starts_with('{') {
            // Other fields of the journal's come from the program, and may be in any order.
            let journald = || {
                Self::near_start(
                    line.split_once(JOURNALD_KEY)?.1.trim_start_matches([' ', ':', '"']),
                )
            };
            journald().or_else(keyed).or_else(|| Self::near_start(line))
        } else {
            Self::near_start(line).or_else(keyed)
        }
    }

    /// The time from an earlier stamp of the same form.
    pub fn since(&self, earlier: &Self) -> i64 {
        let moved = self.zone.zip(earlier.zone).map_or(0, |(new, old)| new - old);
        let [one, other] = [0, 1].map(|way| self.readings[way] - moved - earlier.readings[way]);
        // Prefer the reading that goes forward. If both do, prefer the shorter gap.
        let gap = std::cmp::min_by_key(one, other, |gap| (*gap < -HOUR, gap.abs()));
        match self.leap_day.and(earlier.leap_day) {
            _ if self.form == Form::TimeOfDay => (gap + HOUR).rem_euclid(DAY) - HOUR,
            Some(leap_day) => {
                // Without a year, a February 29 that neither stamp falls on is assumed not to
                // exist.
                let side = |stamp: &Self| (stamp.readings[0] - leap_day).div_euclid(DAY).signum();
                match gap - (side(self) - side(earlier)) / 2 * DAY {
                    gap if gap < -LONGEST_STEP_BACK => gap + 365 * DAY,
                    gap if gap > 365 * DAY - LATEST_LINE => gap - 365 * DAY,
                    gap => gap,
                }
            }
            None => gap,
        }
    }

    /// How long before `now` it was written. With no zone, it is taken to be in this machine's.
    pub fn age(&self, now: Millis) -> Millis {
        let present = self.present(now, self.zone.unwrap_or_else(|| local_zone(now)));
        let age = present.map_or(0, |reading| self.reading(reading).since(self));
        // A small step back is a clock that is a little ahead of ours.
        let is_last_year = age < -HOUR && self.leap_day.is_some();
        (if is_last_year { age + 365 * DAY } else { age }).max(0) as Millis
    }

    /// How far it is behind `now`. With no zone, it is taken to be in UTC.
    pub fn lag(&self, now: Millis) -> Option<i64> {
        let present = self.reading(self.present(now, self.zone.unwrap_or(0))?);
        let lags = self.readings.map(|reading| present.since(&self.reading(reading)));
        let lag = lags.into_iter().min_by_key(|lag| lag.abs())?;
        let is_last_year = lag < -DAY && self.leap_day.is_some();
        Some(if is_last_year { lag + 365 * DAY } else { lag })
    }

    fn reading(&self, reading: i64) -> Self {
        Self { readings: [reading; 2], ..*self }
    }

    /// What a stamp of this form would read at `now`, in a zone that is so far ahead of UTC.
    fn present(&self, now: Millis, zone: i64) -> Option<i64> {
        let moment = Timestamp::from_millisecond(now.try_into().ok()?).ok()?;
        let on_the_wall = moment.as_millisecond() + zone;
        let wall = TimeZone::UTC.to_datetime(Timestamp::from_millisecond(on_the_wall).ok()?);
        let date = match self.form {
            Form::Uptime => return None,
            Form::Epoch => return Some(moment.as_millisecond()),
            _ if self.leap_day.is_some() => wall.date().with().year(A_LEAP_YEAR).build().ok()?,
            _ => wall.date(),
        };
        Some(date.duration_since(Date::ZERO).as_millis() as i64 + on_the_wall.rem_euclid(DAY))
    }

    fn near_start(text: &str) -> Option<Self> {
        let (start, found) =
            notation::find(&text.as_bytes()[..text.len().min(STAMP_WITHIN_BYTES)])?;
        match found {
            Notation::Count { form, millis } => {
                Some(Self { form, readings: [millis; 2], zone: None, leads: true, leap_day: None })
            }
            Notation::Calendar { date, time_of_day, zone } => {
                Self::on_date(date, time_of_day, zone, start <= LEADS_WITHIN_BYTES)
            }
        }
    }

    fn on_date(date: WrittenDate, time: i64, zone: Option<i64>, leads: bool) -> Option<Self> {
        let WrittenDate { form, year, month, day, .. } = date;
        let midnight = |month: i64, day: i64| {
            let year = year.map_or(A_LEAP_YEAR, |year| year as i16);
            let date = Date::new(year, month as i8, day as i8).ok()?;
            Some(date.duration_since(Date::ZERO).as_millis() as i64)
        };
        let on = |month, day| Some(midnight(month, day)? + time);
        let plain = on(month, day);
        let swapped = if form == Form::Local { on(day, month) } else { None };
        Some(Self {
            form,
            readings: [plain.or(swapped)?, swapped.or(plain)?],
            zone,
            // An access log has the client first.
            leads: leads || form == Form::Web,
            leap_day: year.is_none().then(|| midnight(2, 29)).flatten(),
        })
    }
}

/// How far this machine's zone is ahead of UTC.
pub fn local_zone(now: Millis) -> i64 {
    let moment = Timestamp::from_millisecond(now as i64).unwrap_or_default();
    i64::from(TimeZone::system().to_offset(moment).seconds()) * 1000
}
