//! A past moment as people type it: a length of time, or a day, a time of day or both.

use std::sync::LazyLock;

use jiff::civil::{Date, DateTime, Time, Weekday};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use picket_core::time::parse_length;
use regex::Regex;

const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// February 29 can be this many years back.
const YEARS_BACK: i16 = 8;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum NotAPastTime {
    #[error(
        "write a length such as 2h, or a time such as 21:00, yesterday or \"2026-03-04 21:00\""
    )]
    Unreadable,
    #[error("that time has not come yet")]
    Ahead,
}

/// In this machine's time zone, unless the text has an offset.
pub fn parse(text: &str) -> Result<Timestamp, NotAPastTime> {
    parse_at(text.trim(), &ZonedDateTime::now())
}

fn parse_at(text: &str, now: &ZonedDateTime) -> Result<Timestamp, NotAPastTime> {
    let readings = if let Ok(length) = parse_length(text.trim_end_matches(" ago")) {
        Vec::from_iter(now.timestamp().checked_sub(SignedDuration::from_millis(length as i64)))
    } else if let Ok(moment) = text.parse::<Timestamp>() {
        vec![moment]
    } else {
        let in_zone = |wall: DateTime| now.time_zone().to_timestamp(wall).ok();
        on_the_wall(text, now.date()).into_iter().filter_map(in_zone).collect()
    };
    if readings.is_empty() {
        return Err(NotAPastTime::Unreadable);
    }
    readings
        .into_iter()
        .filter(|moment| *moment <= now.timestamp())
        .max()
        .ok_or(NotAPastTime::Ahead)
}

/// All that it could mean, such as 21:00 today and 21:00 yesterday.
fn on_the_wall(text: &str, today: Date) -> Vec<DateTime> {
    if let Ok(wall) = text.parse::<DateTime>() {
        return vec![wall];
    }
    let text = text.to_lowercase().replace(',', " ");
    let words: Vec<&str> = text.split_whitespace().filter(|word| *word != "at").collect();
    let mut readings = Vec::new();
    for split in 0..=words.len() {
        let (day, time) = words.split_at(split);
        let time = match time {
            [] if !day.is_empty() => Some(Time::MIN),
            _ => time_of_day(&time.join(" ")),
        };
        if let Some(time) = time {
            readings.extend(days(&day.join(" "), today).iter().map(|day| day.to_datetime(time)));
        }
    }
    readings
}

fn days(text: &str, today: Date) -> Vec<Date> {
    let past = std::iter::successors(Some(today), |day| day.yesterday().ok());
    let is_named = |name: &&str| text.len() >= 3 && name.starts_with(text);
    if let Some(position) = WEEKDAYS.iter().position(is_named) {
        let weekday = Weekday::Monday.wrapping_add(position as i64);
        return past.filter(|day| day.weekday() == weekday).take(2).collect();
    }
    match text {
        "" => past.take(2).collect(),
        "today" => vec![today],
        "yesterday" => past.skip(1).take(1).collect(),
        _ => match date(text) {
            Some(date) => vec![date],
            None => (today.year() - YEARS_BACK..=today.year())
                .filter_map(|year| date(&format!("{text} {year}")))
                .collect(),
        },
    }
}

/// 03/04/2026 is refused, since it is a different day on each side of the Atlantic.
fn date(text: &str) -> Option<Date> {
    let forms =
        ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y"];
    // Without this, "Dec 30" would be read as December 3 in the year 0.
    forms.iter().filter_map(|form| Date::strptime(form, text).ok()).find(|date| date.year() >= 1970)
}

fn time_of_day(text: &str) -> Option<Time> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("^([0-9]{1,2})(?::([0-9]{2})(?::([0-9]{2}))?)? ?(am|pm)?$").expect("it is fixed")
    });
    let parts = FORM.captures(text)?;
    let number = |group| parts.get(group).and_then(|digits| digits.as_str().parse::<i8>().ok());
    let hour = match (number(1)?, parts.get(4).map(|half| half.as_str())) {
        (hour @ 1..=12, Some(half)) => hour % 12 + if half == "pm" { 12 } else { 0 },
        (hour, None) if number(2).is_some() => hour,
        _ => return None,
    };
    Time::new(hour, number(2).unwrap_or(0), number(3).unwrap_or(0), 0).ok()
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;

    /// It is Monday, March 30, at 10:00 in Berlin, a day after the clocks went forward.
    fn read(text: &str) -> Result<String, NotAPastTime> {
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let now = "2026-03-30T08:00Z".parse::<Timestamp>().unwrap().to_zoned_datetime(zone);
        parse_at(text, &now).map(|moment| moment.strftime("%Y-%m-%d %H:%M:%S").to_string())
    }

    #[test]
    fn each_form_is_the_latest_such_moment_in_local_time() {
        let cases = [
            ("2h", "2026-03-30 06:00:00"),
            ("90 minutes ago", "2026-03-30 06:30:00"),
            ("9:15", "2026-03-30 07:15:00"),
            ("21:00", "2026-03-29 19:00:00"),
            ("9 PM", "2026-03-29 19:00:00"),
            ("12:30am", "2026-03-29 22:30:00"),
            ("today", "2026-03-29 22:00:00"),
            ("yesterday", "2026-03-28 23:00:00"),
            ("Yesterday at 9pm", "2026-03-29 19:00:00"),
            ("friday", "2026-03-26 23:00:00"),
            ("mon 11:00", "2026-03-23 10:00:00"),
            ("2026-03-04", "2026-03-03 23:00:00"),
            ("2026-03-04 21:00", "2026-03-04 20:00:00"),
            ("2026-3-4 9:05", "2026-03-04 08:05:00"),
            ("2026-03-04T21:00:00-05:00", "2026-03-05 02:00:00"),
            ("Mar  4 21:00:07", "2026-03-04 20:00:07"),
            ("Dec 30", "2025-12-29 23:00:00"),
            ("29 February", "2024-02-28 23:00:00"),
            ("March 4, 2025", "2025-03-03 23:00:00"),
            ("4.3.2026", "2026-03-03 23:00:00"),
            ("2026-03-29 02:30", "2026-03-29 01:30:00"),
        ];
        for (text, utc) in cases {
            assert_eq!(read(text), Ok(utc.to_owned()), "{text}");
        }
    }

    #[test]
    fn what_is_unclear_or_still_to_come_is_refused() {
        for text in ["", "at", "9", "25:00", "13pm", "03/04/2026", "Feb 30", "2M", "soon"] {
            assert_eq!(read(text), Err(NotAPastTime::Unreadable), "{text}");
        }
        for text in ["today 11:00", "2027-01-01"] {
            assert_eq!(read(text), Err(NotAPastTime::Ahead), "{text}");
        }
    }
}
