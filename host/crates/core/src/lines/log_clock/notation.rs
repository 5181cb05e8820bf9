//! The ways in which logs write a time.
//!
//! A regex would be shorter, but its groups took a tenth of the time of a scan.

use super::cursor::{Cursor, is_word_byte, thousandths};
use super::stamp::{Form, HOUR};
use crate::time::{MONTHS, WEEKDAYS};

/// The TAI64 label of 1970, as daemontools and runit write it.
const TAI64_EPOCH: i64 = (1 << 62) + 10;
const BEFORE_EPOCH: [&str; 5] = ["\"time\":", "\"ts\":", "\"timestamp\":", "/Date(", "audit("];

pub enum Notation {
    /// Milliseconds since the machine started, or since 1970.
    Count {
        form: Form,
        millis: i64,
    },
    Calendar {
        date: WrittenDate,
        time_of_day: i64,
        zone: Option<i64>,
    },
}

#[derive(Clone, Copy)]
pub struct WrittenDate {
    pub form: Form,
    pub year: Option<i64>,
    pub month: i64,
    pub day: i64,
    /// With no weekday, a number after the time is a host's name or part of the message.
    may_end_with_year: bool,
}

type ReadDate = fn(&mut Cursor) -> Option<WrittenDate>;

/// The first time in the text, and where it starts.
pub fn find(text: &[u8]) -> Option<(usize, Notation)> {
    if let Some(found) = at_line_start(Cursor(text)) {
        return Some((0, found));
    }
    let mut is_in_word = false;
    text.iter().enumerate().find_map(|(start, &byte)| {
        let follows_word = std::mem::replace(&mut is_in_word, is_word_byte(byte));
        let cursor = Cursor(&text[start..]);
        let found = match byte {
            b'"' | b'/' => named_epoch(cursor),
            _ if follows_word => None,
            b'a' => named_epoch(cursor),
            b'0'..=b'9' => with_date(cursor, &[numeric_date, web_date, local_date, no_date]),
            b'A'..=b'Z' => with_date(cursor, &[syslog_date]),
            _ => None,
        };
        Some((start, found?))
    })
}

/// These would be taken for other numbers anywhere else.
fn at_line_start(cursor: Cursor) -> Option<Notation> {
    let mut inside = cursor;
    inside.one_of(b"[");
    uptime(cursor)
        .or_else(|| tai64n(cursor))
        .or_else(|| epoch(inside))
        .or_else(|| packed(inside))
        .or_else(|| with_date(cursor, &[glog_date, short_year_date, month_and_day]))
}

/// `[   12.345678]`
fn uptime(mut cursor: Cursor) -> Option<Notation> {
    cursor.text("[")?;
    cursor.spaces();
    let seconds = cursor.number(1..=9)?;
    cursor.text(".")?;
    let millis = seconds * 1000 + rounded(cursor.digits()?);
    cursor.text("]")?;
    Some(Notation::Count { form: Form::Uptime, millis })
}

/// `@4000000065e1a2b012345678`
fn tai64n(mut cursor: Cursor) -> Option<Notation> {
    cursor.text("@")?;
    let digits = cursor.run(24..=24, |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))?;
    cursor.word_end()?;
    let (label, nanos) = str::from_utf8(digits).ok()?.split_at(16);
    let seconds = i64::from_str_radix(label, 16).ok().filter(|_| label.starts_with("40000000"))?;
    let nanos = i64::from_str_radix(nanos, 16).ok().filter(|&nanos| nanos < 1 << 30)?;
    let millis = (seconds - TAI64_EPOCH) * 1000 + nanos / 1_000_000;
    Some(Notation::Count { form: Form::Epoch, millis })
}

fn named_epoch(mut cursor: Cursor) -> Option<Notation> {
    let is_key = cursor.0.starts_with(b"\"");
    cursor.name(&BEFORE_EPOCH)?;
    if is_key {
        cursor.text(" ");
    }
    epoch(cursor)
}

/// Seconds with or without a fraction, or else milliseconds, microseconds or nanoseconds.
fn epoch(mut cursor: Cursor) -> Option<Notation> {
    let seconds =
        cursor.number(10..=10).filter(|seconds| matches!(seconds / 1_000_000_000, 1 | 2))?;
    let fraction = cursor.attempt(|cursor| {
        let has_point = cursor.text(".").is_some();
        let digits =
            cursor.digits().filter(|digits| has_point || matches!(digits.len(), 3 | 6 | 9))?;
        cursor.word_end().map(|()| digits)
    });
    cursor.word_end()?;
    let millis = seconds * 1000 + fraction.map_or(0, thousandths);
    Some(Notation::Count { form: Form::Epoch, millis })
}

/// `081109 203615 `, perhaps with the century.
fn packed(mut cursor: Cursor) -> Option<Notation> {
    let without_century = |cursor: &mut Cursor| {
        let year = 2000 + cursor.pair(100)?;
        let date = WrittenDate::new(Form::Short, Some(year), cursor.pair(20)?, cursor.pair(40)?);
        cursor.one_of(b"T ")?;
        let seconds = (cursor.pair(30)? * 60 + cursor.pair(60)?) * 60 + cursor.pair(60)?;
        cursor.one_of(b"Z.,+ ]-")?;
        Some(Notation::Calendar { date, time_of_day: seconds * 1000, zone: None })
    };
    cursor
        .attempt(|cursor| cursor.text("20").and_then(|()| without_century(cursor)))
        .or_else(|| without_century(&mut cursor))
}

fn with_date(cursor: Cursor, ways: &[ReadDate]) -> Option<Notation> {
    ways.iter().find_map(|read_date| {
        let mut cursor = cursor;
        let mut date = read_date(&mut cursor)?;
        let time_of_day = time_of_day(&mut cursor)?;
        let zone = cursor.attempt(utc).or_else(|| cursor.attempt(offset));
        if date.may_end_with_year
            && let Some(year) = last_year(&mut cursor)
        {
            date = WrittenDate { form: Form::SyslogWithYear, year: Some(year), ..date };
        }
        Some(Notation::Calendar { date, time_of_day, zone })
    })
}

/// `2026-03-01T`
fn numeric_date(cursor: &mut Cursor) -> Option<WrittenDate> {
    let year = cursor.number(4..=4)?;
    let month = separated(cursor, 1..=2)?;
    let day = separated(cursor, 1..=2)?;
    if cursor.one_of(b"T_").is_none() {
        cursor.text(",");
        cursor.spaces()?;
    }
    Some(WrittenDate::new(Form::Numeric, Some(year), month, day))
}

/// `01/Mar/2026:`
fn web_date(cursor: &mut Cursor) -> Option<WrittenDate> {
    let day = cursor.number(1..=2)?;
    cursor.one_of(b"-/ ")?;
    let month = cursor.name(&MONTHS)?;
    cursor.one_of(b"-/ ")?;
    let year = cursor.number(4..=4)?;
    cursor.one_of(b": ")?;
    Some(WrittenDate::new(Form::Web, Some(year), month, day))
}

/// `03/01/2026, `, in which either number may be the month.
fn local_date(cursor: &mut Cursor) -> Option<WrittenDate> {
    let first = cursor.number(1..=2)?;
    let second = separated(cursor, 1..=2)?;
    let year = separated(cursor, 4..=4)?;
    cursor.text(",");
    cursor.spaces()?;
    Some(WrittenDate::new(Form::Local, Some(year), first, second))
}

/// `Mar  1 `, or `Sun Mar 1, 2026 `.
fn syslog_date(cursor: &mut Cursor) -> Option<WrittenDate> {
    let weekday = cursor.attempt(|cursor| cursor.name(&WEEKDAYS).and_then(|_| cursor.text(" ")));
    let month = cursor.name(&MONTHS)?;
    cursor.spaces()?;
    let day = cursor.number(1..=2)?;
    let year = cursor.attempt(|cursor| {
        cursor.text(",");
        cursor.text(" ")?;
        let year = cursor.number(4..=4)?;
        cursor.text(",");
        Some(year)
    });
    cursor.spaces()?;
    let form = if year.is_some() { Form::SyslogWithYear } else { Form::Syslog };
    let may_end_with_year = weekday.is_some() && year.is_none();
    Some(WrittenDate { may_end_with_year, ..WrittenDate::new(form, year, month, day) })
}

/// `E0301 `, or `E20260301 `.
fn glog_date(cursor: &mut Cursor) -> Option<WrittenDate> {
    cursor.one_of(b"IWEF")?;
    cursor
        .attempt(|cursor| cursor.number(4..=4).and_then(|_| month_and_day(cursor)))
        .or_else(|| month_and_day(cursor))
}

/// `26/03/01 `
fn short_year_date(cursor: &mut Cursor) -> Option<WrittenDate> {
    cursor.pair(100)?;
    cursor.text("/");
    month_and_day(cursor)
}

/// `03-01 `
fn month_and_day(cursor: &mut Cursor) -> Option<WrittenDate> {
    let month = cursor.pair(20)?;
    cursor.one_of(b"-/");
    let day = cursor.pair(40)?;
    cursor.spaces()?;
    Some(WrittenDate::new(Form::Short, None, month, day))
}

fn no_date(_: &mut Cursor) -> Option<WrittenDate> {
    Some(WrittenDate::new(Form::TimeOfDay, None, 1, 1))
}

fn separated(cursor: &mut Cursor, digits: std::ops::RangeInclusive<usize>) -> Option<i64> {
    cursor.one_of(b"-/.")?;
    cursor.number(digits)
}

/// `9:05:00,250 PM`, in milliseconds.
fn time_of_day(cursor: &mut Cursor) -> Option<i64> {
    let hour = cursor.number(1..=2).filter(|&hour| hour < 30)?;
    cursor.text(":")?;
    let minute = cursor.pair(60)?;
    cursor.text(":")?;
    let second = cursor.pair(60)?;
    let fraction = cursor.attempt(|cursor| cursor.one_of(b".,").and_then(|_| cursor.digits()));
    let half = cursor.attempt(|cursor| {
        cursor.text(" ");
        let half = cursor.name(&["AM", "PM"])?;
        cursor.word_end().map(|()| half)
    });
    let hour = half.map_or(hour, |half| hour % 12 + 12 * (half - 1));
    Some(((hour * 60 + minute) * 60 + second) * 1000 + fraction.map_or(0, rounded))
}

fn utc(cursor: &mut Cursor) -> Option<i64> {
    cursor.text("Z")?;
    cursor.word_end().map(|()| 0)
}

/// ` +02:00`, in milliseconds ahead of UTC.
fn offset(cursor: &mut Cursor) -> Option<i64> {
    cursor.text(" ");
    let sign = if cursor.one_of(b"+-")? == b'-' { -1 } else { 1 };
    let hours = cursor.pair(20)?;
    cursor.text(":");
    let minutes = cursor.pair(60)?;
    cursor.word_end().map(|()| sign * (hours * HOUR + minutes * 60_000))
}

/// ` 2026`, perhaps after a zone's name.
fn last_year(cursor: &mut Cursor) -> Option<i64> {
    cursor.text(" ")?;
    cursor
        .attempt(|cursor| cursor.run(3..=5, u8::is_ascii_uppercase).and_then(|_| cursor.text(" ")));
    let year = cursor.number(4..=4).filter(|year| (1900..2100).contains(year))?;
    cursor.word_end().map(|()| year)
}

/// The nearest thousandth to the digits after a decimal point.
fn rounded(digits: &[u8]) -> i64 {
    thousandths(digits) + i64::from(digits.get(3).is_some_and(|&digit| digit >= b'5'))
}

impl WrittenDate {
    fn new(form: Form, year: Option<i64>, month: i64, day: i64) -> Self {
        Self { form, year, month, day, may_end_with_year: false }
    }
}
