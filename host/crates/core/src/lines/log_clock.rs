//! Tells the time by a log's own timestamps.

mod cursor;
mod lag;
mod notation;
mod stamp;

pub use self::lag::ClockLag;
use self::stamp::{Form, HOUR, Stamp};
use super::Written;
use crate::time::Millis;

/// The clock stops here. Wild stamps can add thousands of years a line, and sums must not overflow.
const LATEST: Millis = 1 << 60;
/// Every search for a stamp goes back this far.
const SEARCHED_LINES: usize = 10;
/// Reading a stamp is slow, so a search ends at this many of other forms.
const MAX_OTHER_FORMS: usize = 3;
/// Searches go further back until they have spent this many lines in vain, so that a log with no
/// stamps does not pay for a search of every line.
const PATIENCE_LINES: usize = 10_000;

/// A stamp at the start of a line also tells the time of this many lines after it, as of a trace.
const STAMP_REACH_LINES: u64 = 50;

/// A clock that moves by the gaps between timestamps, and never backwards.
///
/// Gaps need no year or time zone, which many logs lack. With no timestamps it stands still.
#[derive(Clone)]
pub struct LogClock {
    now: Millis,
    /// One form is followed at a time, since others are on other scales. A stamp with no zone is
    /// taken to be in the last one seen.
    latest: Option<Stamp>,
    /// A stamp of another form that has come since. One more makes that the form to follow.
    other_form: Option<Stamp>,
    /// How many lines may still be searched in vain.
    patience: usize,
    /// Once a log has a stamp on a line that is not indented, indented ones are part of a message.
    stamps_at_margin: bool,
    is_new_log: bool,
    /// None until a stamp has been read.
    lines_since_stamp: Option<u64>,
    /// While this is set, `now` is only an upper bound, and the first stamp that is read sets the
    /// clock.
    is_unset: bool,
}

impl LogClock {
    pub fn starting_at(now: Millis) -> Self {
        Self {
            now,
            latest: None,
            other_form: None,
            patience: PATIENCE_LINES,
            stamps_at_margin: false,
            is_new_log: false,
            lines_since_stamp: None,
            is_unset: false,
        }
    }

    /// For a log that was written before `now`. Its first stamp says how long before.
    pub fn before(now: Millis) -> Self {
        Self { is_unset: true, ..Self::starting_at(now) }
    }

    /// For lines that follow these, the last of which was written at `time`. That needs no guess
    /// at the log's time zone. None if they have no stamp to go on from.
    pub fn following(earlier_lines: &str, time: Millis) -> Option<Self> {
        let mut clock = Self::starting_at(time);
        clock.read_latest(earlier_lines);
        clock.now = time;
        clock.latest.is_some().then_some(clock)
    }

    /// When the last line that [`Self::read_latest`] was given was written.
    pub fn written(&self) -> Written {
        let leads = self.latest.is_some_and(|stamp| stamp.leads);
        let reach = if leads { STAMP_REACH_LINES } else { 0 };
        if self.lines_since_stamp.is_some_and(|lines| lines <= reach) {
            Written::Stamped(self.now)
        } else {
            Written::Unknown
        }
    }

    pub fn now(&self) -> Millis {
        self.now
    }

    pub fn start_another_log(&mut self) {
        self.is_new_log = true;
        self.stamps_at_margin = false;
        self.other_form = None;
        self.patience = PATIENCE_LINES;
        self.lines_since_stamp = None;
    }

    /// Moves to the timestamp of the last of these lines that has one.
    pub fn read_latest(&mut self, lines: &str) {
        let mut others = Vec::new();
        let mut searched = 0usize;
        let mut lines_after_stamp = None;
        let newest_first = lines.rsplit_terminator('\n').take(SEARCHED_LINES + self.patience);
        for (lines_after, line) in (0..).zip(newest_first) {
            searched += 1;
            let Some(stamp) = self.stamp_of(line) else { continue };
            let followed = self.latest.filter(|_| !self.is_new_log);
            if followed.map_or(stamp.leads, |followed| followed.form == stamp.form) {
                self.move_to(stamp);
                lines_after_stamp = Some(lines_after);
                searched = 0;
                break;
            }
            others.push((stamp, lines_after));
            if others.len() == MAX_OTHER_FORMS {
                break;
            }
        }
        self.patience = self.patience.saturating_sub(searched.saturating_sub(SEARCHED_LINES));
        for (stamp, lines_after) in others.into_iter().rev() {
            if self.move_to(stamp) {
                lines_after_stamp = Some(lines_after);
            }
        }
        let all_unstamped = || Some(self.lines_since_stamp? + super::count(lines));
        self.lines_since_stamp = lines_after_stamp.or_else(all_unstamped);
    }

    /// Moves to the line's timestamp. False if it has none.
    pub fn read(&mut self, line: &str) -> bool {
        self.stamp_of(line).is_some_and(|stamp| self.move_to(stamp))
    }

    fn stamp_of(&mut self, line: &str) -> Option<Stamp> {
        let is_indented = line.starts_with([' ', '\t']);
        if is_indented && self.stamps_at_margin {
            return None;
        }
        let stamp = Stamp::find(line)?;
        self.stamps_at_margin |= !is_indented;
        Some(stamp)
    }

    /// False if the stamp is not of the form that is followed.
    fn move_to(&mut self, mut stamp: Stamp) -> bool {
        if std::mem::take(&mut self.is_new_log) {
            // Time passes between logs only if this one is dated, and follows on from the last.
            let is_dated = !matches!(stamp.form, Form::TimeOfDay | Form::Uptime);
            self.latest.take_if(|latest| {
                !is_dated || latest.form != stamp.form || stamp.since(latest) < 0
            });
        }
        if std::mem::take(&mut self.is_unset) {
            self.now = self.now.saturating_sub(stamp.age(self.now));
        }
        let mut latest = *self.latest.get_or_insert(stamp);
        if stamp.form != latest.form {
            // Dates in messages must not take over from the logger's own.
            if latest.leads && !stamp.leads {
                return false;
            }
            match self.other_form.replace(stamp) {
                Some(other_form)
                    if other_form.form == stamp.form && stamp.since(&other_form) > 0 =>
                {
                    latest = other_form
                }
                _ => return false,
            }
        }
        self.other_form = None;
        self.patience = PATIENCE_LINES;
        let gap = stamp.since(&latest);
        // A small step back is lines out of order. A large one is a clock that was reset.
        if !(-HOUR..0).contains(&gap) {
            self.now = (self.now + gap.max(0) as Millis).min(LATEST);
            stamp.zone = stamp.zone.or(latest.zone);
            stamp.leads |= latest.leads;
            self.latest = Some(stamp);
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::stamp::DAY;
    use super::*;

    fn elapsed(lines: &[&str]) -> Millis {
        let mut clock = LogClock::starting_at(0);
        for line in lines {
            clock.read(line);
        }
        clock.now()
    }

    #[test]
    fn common_forms_give_their_gaps() {
        assert_eq!(elapsed(&["2025-02-28T23:59:59.5Z a", "2025-03-01T00:00:01.0Z b"]), 1500);
        assert_eq!(elapsed(&["2025/01/02  6:00:00,250 a", "2025/01/02  6:00:01,000 b"]), 750);
        assert_eq!(elapsed(&["Sep 30 23:59:00 host a", "Oct  1 00:01:00 host b"]), 120_000);
        assert_eq!(
            elapsed(&["::1 [10/Oct/2025:13:55:36 +0]", "::1 [10/Oct/2025:13:55:38 +0]"]),
            2000
        );
        assert_eq!(elapsed(&["[23:59:58] a", "[00:00:03] b"]), 5000);
        assert_eq!(elapsed(&["[11:59:58 AM] a", "[12:00:03 PM] b", "[1:00:03 PM] c"]), 3_605_000);
        assert_eq!(elapsed(&["12/01/2026 23:59:59 a", "13/01/2026 00:00:01 b"]), 2000);
        assert_eq!(elapsed(&["3/4/2026, 11:59:59 PM a", "3/5/2026, 12:00:01 AM b"]), 2000);
        assert_eq!(elapsed(&[r#"{"time":1767225600000}"#, r#"{"time":1767225600250}"#]), 250);
        assert_eq!(elapsed(&["1767225600.5 a", "1767225602 b"]), 1500);
        assert_eq!(elapsed(&["[   10.500000] a", "[   12.000000] b"]), 1500);
    }

    #[test]
    fn dates_are_read_in_the_forms_of_servers_and_frameworks() {
        let a_day_apart = [
            ["I0131 10:00:00.000000 1 a.go:1] a", "E0201 10:00:00.000000 1 a.go:1] b"],
            ["1:M 31 Jan 2026 10:00:00.000 * a", "1:M 01 Feb 2026 10:00:00.000 # b"],
            ["31-Jan-2026 10:00:00.000 INFO", "01-Feb-2026 10:00:00.000 INFO"],
            ["Jan 31, 2026 10:00:00 AM a", "Feb 1, 2026 10:00:00 AM b"],
            ["2026 Jan 31 10:00:00 a", "2026 Feb 01 10:00:00 b"],
            ["26/01/31 10:00:00 INFO", "26/02/01 10:00:00 INFO"],
            ["260131 10:00:00 [Note]", "260201 10:00:00 [Note]"],
            ["260131 100000 148 INFO", "260201 100000 148 INFO"],
            ["20260131T100000Z a", "20260201T100000Z b"],
            ["01-31 10:00:00.000 1 1 D a", "02-01 10:00:00.000 1 1 D b"],
            ["2026.01.31 10:00:00 a", "2026.02.01 10:00:00 b"],
            ["2026-01-31T10:00:00Z a", "2026-02-01T05:00:00-05:00 b"],
            ["2026-01-31 10:00:00 +0530 a", "2026-02-01 10:00:00 b"],
            [r#"{"time":1767225600000000}"#, r#"{"time":1767312000000000000}"#],
            [
                r#"{"TimeCreated":"\/Date(1767225600000)\/"}"#,
                r#"{"TimeCreated":"\/Date(1767312000000)\/"}"#,
            ],
        ];
        for lines in a_day_apart {
            assert_eq!(elapsed(&lines), DAY as Millis, "{lines:?}");
        }
    }

    #[test]
    fn a_key_names_the_time_wherever_it_is_in_the_line() {
        let padding = "x".repeat(300);
        let json = |time| format!(r#"{{"msg":"due 2030-01-01 00:00:00 {padding}","ts":"{time}"}}"#);
        let logfmt = |time| format!(r#"level=info msg="{padding}" time="{time}""#);
        let times = ["2026-01-31T10:00:00Z", "2026-01-31T10:00:07Z"];
        let serilog = |time| format!(r#"{{"@m":"{padding}","@t":"{time}"}}"#);
        let journald = |micros| {
            format!(r#"{{"MESSAGE":"{padding}","time":"1","__REALTIME_TIMESTAMP":"{micros}"}}"#)
        };
        let journald = ["1772359200000000", "1772359207000000"].map(journald);
        for [first, second] in [times.map(json), times.map(logfmt), times.map(serilog), journald] {
            assert_eq!(elapsed(&[&first, &second]), 7000, "{first}");
        }
    }

    #[test]
    fn time_passes_between_dated_logs_that_follow_on() {
        let mut clock = LogClock::starting_at(0);
        let logs =
            ["2026-01-01 10:00:00", "2026-01-02 10:00:00", "2026-01-02 09:30:00", "[11:00:00]"];
        let times = logs.map(|first_line| {
            clock.start_another_log();
            assert!(clock.read(first_line));
            clock.now() as i64
        });
        assert_eq!(times, [0, DAY, DAY, DAY]);
    }

    #[test]
    fn a_first_stamp_says_how_long_ago_it_was_written() {
        let noon =
            jiff::tz::TimeZone::system().to_timestamp("2026-03-04T12:00".parse().unwrap()).unwrap();
        let now = noon.as_millisecond() as Millis;
        let an_hour_before = noon - jiff::SignedDuration::from_hours(1);
        let lines = [
            ("2026-03-04 11:00:00 a".to_owned(), HOUR),
            (format!("{an_hour_before} a"), HOUR),
            (format!("{} a", an_hour_before.as_second()), HOUR),
            ("04/03/2026 11:00:00 a".to_owned(), HOUR),
            ("03/04/2026 11:00:00 a".to_owned(), HOUR),
            ("Mar  3 11:00:00 a".to_owned(), DAY + HOUR),
            ("Feb 28 12:00:00 a".to_owned(), 4 * DAY),
            ("[14:00:00] a".to_owned(), DAY - 2 * HOUR),
            ("2027-01-01 00:00:00 a".to_owned(), 0),
        ];
        for (line, age) in lines {
            let mut clock = LogClock::before(now);
            clock.read_latest(&format!("{line}\n"));
            assert_eq!(clock.written(), Written::Stamped(now - age as Millis), "{line}");
        }
    }

    #[test]
    fn a_stamp_tells_the_time_of_its_trace_but_not_of_distant_lines() {
        let mut clock = LogClock::starting_at(7);
        assert_eq!(clock.written(), Written::Unknown);
        clock.read_latest("[10:00:00] a\n  at b\n");
        assert_eq!(clock.written(), Written::Stamped(7));
        clock.read_latest(&"plain\n".repeat(50));
        assert_eq!(clock.written(), Written::Unknown);

        let mut clock = LogClock::starting_at(7);
        clock.read_latest("the shop opens at 10:00:00\nplain\n");
        assert_eq!(clock.written(), Written::Unknown);
    }

    #[test]
    fn wild_stamps_stop_the_clock_short_of_overflow() {
        let wild = ["0001-01-01 00:00:00 a", "9999-12-31 23:59:59 b"];
        assert_eq!(elapsed(&wild.repeat(4000)), LATEST);
    }

    #[test]
    fn odd_stamps_do_not_move_the_clock() {
        assert_eq!(elapsed(&["no time", "none here"]), 0);
        assert_eq!(elapsed(&["10:00:00 a {", "  since: 14:00:00", "10:00:01 b"]), 1000);
        assert_eq!(elapsed(&["[10:00:05] a", "[10:00:00] late", "[10:00:06] b"]), 1000);
        assert_eq!(elapsed(&["[10:00:00] a", "until 2030-01-01 00:00:00", "[10:00:01] b"]), 1000);
        assert_eq!(elapsed(&["2025-01-01 00:00:00 a", "2025-13-45 00:00:00 b"]), 0);
        assert_eq!(
            elapsed(&["[10:00:00] a", "until 2030-01-01 00:00:00", "until 2031-01-01 00:00:00"]),
            0
        );
    }

    #[test]
    fn a_date_with_no_year_passes_the_ends_of_february_and_of_the_year() {
        assert_eq!(elapsed(&["Feb 28 23:59:59 a", "Mar  1 00:00:01 b"]), 2000);
        assert_eq!(elapsed(&["E0228 23:59:59.0 a", "E0301 00:00:01.0 b"]), 2000);
        assert_eq!(
            elapsed(&["Mar  1 00:00:00 a", "Feb 28 23:59:59 late", "Mar  1 00:00:01 b"]),
            1000
        );
        let leap_day = ["Feb 28 10:00:00 a", "Feb 29 10:00:00 b", "Mar  1 10:00:00 c"];
        assert_eq!(elapsed(&leap_day), 2 * DAY as Millis);
        assert_eq!(
            elapsed(&["Feb 28, 2028 10:00:00 a", "Mar 1, 2028 10:00:00 b"]),
            2 * DAY as Millis
        );
        assert_eq!(elapsed(&["Dec 31 23:59:59 a", "Jan  1 00:00:00 b", "Jan  1 00:00:02 c"]), 3000);
    }

    #[test]
    fn months_pass_over_new_year_in_a_date_with_no_year() {
        let days = |lines: [&str; 2]| elapsed(&lines) / DAY as Millis;
        assert_eq!(days(["Nov  4 10:00:00 a", "Mar  1 10:00:00 b"]), 117);
        assert_eq!(days(["Aug  1 10:00:00 a", "Jun  1 10:00:00 b"]), 304);
        assert_eq!(days(["Jan  1 10:00:00 a", "Dec 15 10:00:00 b"]), 348);
        assert_eq!(days(["I1104 10:00:00.0 a", "I0201 10:00:00.0 b"]), 89);
        let late = ["Jan  1 00:00:00 a", "Dec 31 23:59:59 late", "Jan  1 00:00:01 b"];
        assert_eq!(elapsed(&late), 1000);
    }

    #[test]
    fn a_year_after_the_time_counts_if_a_weekday_comes_first() {
        let a_year_apart = [
            ["[Wed Dec 18 23:58:03 2024] [error] a", "[Thu Dec 18 23:58:03 2025] [error] b"],
            ["[Wed Dec 18 23:58:03.250000 2024] a", "[Thu Dec 18 23:58:03.250000 2025] b"],
            ["Wed Dec 18 23:58:03 UTC 2024 a", "Thu Dec 18 23:58:03 UTC 2025 b"],
        ];
        for lines in a_year_apart {
            assert_eq!(elapsed(&lines), 365 * DAY as Millis, "{lines:?}");
        }
        assert_eq!(elapsed(&["Dec 18 10:00:00 2024 rows", "Dec 18 10:00:01 2025 rows"]), 1000);
        let mixed = ["Dec 18 10:00:00 a", "Wed Dec 18 10:00:00 2024 b", "Dec 18 10:00:01 c"];
        assert_eq!(elapsed(&mixed), 1000);
    }

    #[test]
    fn stamps_of_auditd_and_tai64n_are_moments() {
        let lines = [
            "type=USER_LOGIN msg=audit(1772359200.125:401): a",
            "node=db type=SYSCALL msg=audit(1772359200.125:7): a",
            "@4000000069a40e2a077a9e94 a",
        ];
        for line in lines {
            let mut clock = LogClock::before(1_800_000_000_000);
            clock.read_latest(&format!("{line}\n"));
            assert_eq!(clock.written(), Written::Stamped(1_772_359_200_125), "{line}");
        }
    }

    #[test]
    fn another_form_is_followed_once_the_first_has_stopped() {
        for first in ["Log opened 2026-01-01 09:00:00", "2026-01-01 09:00:00 opened"] {
            assert_eq!(elapsed(&[first, "[10:00:00] a", "[10:00:07] b", "[10:00:09] c"]), 9000);
        }
        let mixed = ["[10:00:00] a", "Jan  1 05:00:00 b", "[10:00:02] c", "Jan  1 06:00:00 d"];
        assert_eq!(elapsed(&mixed), 2000);
    }

    #[test]
    fn the_latest_stamp_is_found_behind_long_traces_and_other_forms() {
        let mut clock = LogClock::starting_at(0);
        let trace = "at pay (shop.js)\n".repeat(500) + "until 2030-01-01 00:00:00\nboom\n";
        for second in 0..60 {
            clock.read_latest(&format!("[10:00:{second:02}] a\n{trace}"));
            assert_eq!(clock.now(), second * 1000);
        }
    }

    #[test]
    fn a_log_with_no_stamps_is_searched_only_near_its_hits() {
        let mut clock = LogClock::starting_at(0);
        let plain = "plain\n".repeat(PATIENCE_LINES);
        for _ in 0..2 {
            clock.read_latest(&plain);
        }
        assert_eq!(clock.patience, 0);
        clock.read_latest("[10:00:00] a\n");
        assert_eq!(clock.patience, PATIENCE_LINES);
    }
}
