//! Moments and lengths of time. Decisions take the time as an argument, and never read a clock.

/// Milliseconds: since 1970 for a moment, or else a length of time.
pub type Millis = u64;

pub const MINUTE: Millis = 60_000;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

#[derive(Debug, thiserror::Error)]
#[error("write a number and a unit, such as 30s, 5m or 14d")]
pub struct NotALength;

/// From text such as "30s" or "1h 30m". The config, the flags and the API all take this form.
pub fn parse_length(text: &str) -> Result<Millis, NotALength> {
    // Far above any real use, and far below overflow.
    const CENTURY: Millis = 100 * 365 * DAY;
    let length = humantime::parse_duration(&text.to_lowercase()).ok();
    // A capital M is refused, because it means months to some people and minutes to others.
    let length = length.filter(|_| !text.ends_with('M')).ok_or(NotALength)?;
    Ok(length.as_millis().min(CENTURY.into()) as Millis)
}

/// As logs write them.
pub const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
pub const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
