//! Tells which of the lines that have just arrived were written long ago, by their own stamps.
//!
//! A log's clock may be in any zone, or wrong, so a stamp is not old merely for being behind ours.
//! No line arrives before it is written, so the least lag seen so far is the most that the log's
//! clock can be behind, and a line that lags by more is old. A clock that was set back looks the
//! same at first. It shows itself by keeping time, which a copy's stamps do not.

use std::ops::Range;

use super::stamp::{DAY, Form, HOUR, Stamp, local_zone};
use crate::time::Millis;

/// Buffers, and stamps that tell when a request began, make a new line lag by up to this much.
const SLACK: i64 = 5 * 60 * 1000;
/// The furthest that any zone is behind UTC.
const FURTHEST_WEST: i64 = 12 * HOUR;
/// Stamps keep time if their lag changes by no more than `DRIFT` in `PROOF`.
const PROOF: Millis = 10_000;
const DRIFT: i64 = 3000;
const MAX_PROVED: usize = 4;
/// Reading a stamp is slow. So many lines are read at each end of a block, and twice that between.
const SAMPLED: usize = 8;
/// A stamp inside a line may be part of its message, unless most of at least so many lines have one.
const FEWEST_ALIKE: usize = 3;
const LEADING_BYTES: usize = 8;

#[derive(Default)]
pub struct ClockLag {
    clocks: Vec<Clock>,
}

/// What is known of the stamps of one kind.
#[derive(Clone)]
struct Clock {
    kind: Kind,
    least: Option<i64>,
    /// The lags at which stamps have kept time.
    proved: Vec<i64>,
    on_trial: Option<Trial>,
}

#[derive(Clone, Copy, PartialEq)]
struct Kind {
    form: Form,
    has_zone: bool,
}

#[derive(Clone, Copy)]
struct Trial {
    lag: i64,
    since: Millis,
}

struct Sample {
    line: usize,
    kind: Kind,
    lag: i64,
}

impl ClockLag {
    /// Of lines that have just arrived, the stretch that is old. It takes in the unstamped lines on
    /// both sides.
    pub fn old_lines(&self, text: &str, now: Millis) -> Option<Range<usize>> {
        let lines: Vec<&str> = text.split_terminator('\n').collect();
        let stride = lines.len().div_ceil(2 * SAMPLED);
        let is_sampled = |&(index, _): &(usize, &str)| {
            index < SAMPLED || index + SAMPLED >= lines.len() || index % stride == 0
        };
        let samples = samples(lines.iter().copied().enumerate().filter(is_sampled), now);
        let is_old = |sample: &Sample| {
            let mut clock = self.clock(sample.kind);
            for other in samples.iter().filter(|other| other.kind == sample.kind) {
                clock.lower(other.lag);
            }
            clock.is_old(sample.lag, now)
        };
        let first = samples.iter().position(is_old)?;
        let last = samples.iter().rposition(is_old)?;
        // A copy's last lines are newer than its others, so only a known clock shows a line to be new.
        let is_new = |sample: &&Sample| self.clock(sample.kind).is_known(sample.lag, now);
        let start = samples[..first].iter().rfind(is_new).map_or(0, |sample| sample.line + 1);
        let end = samples[last + 1..].iter().find(is_new).map_or(lines.len(), |sample| sample.line);
        Some(start..end)
    }

    /// Learns from lines that have just arrived, whether or not they are old.
    pub fn note_arrived(&mut self, text: &str, now: Millis) {
        if let Some(Sample { kind, lag, .. }) = last_sample(text, now) {
            let clock = self.clock_mut(kind);
            clock.lower(lag);
            clock.try_out(lag, now);
        }
    }

    /// Learns from lines that were not seen to arrive. Their file was last changed at `modified`.
    pub fn note_earlier(&mut self, text: &str, modified: Option<Millis>, now: Millis) {
        let Some(Sample { kind, lag, .. }) = last_sample(text, now) else { return };
        let clock = self.clock_mut(kind);
        let has_seen_arrive = clock.on_trial.is_some();
        if kind.form != Form::TimeOfDay {
            clock.lower(lag);
        } else if let Some(modified) = modified.filter(|_| !has_seen_arrive) {
            // With no date, a line from yesterday may seem to be ahead of today's.
            clock.least = Some(lag - now.saturating_sub(modified) as i64);
        }
    }

    fn clock(&self, kind: Kind) -> Clock {
        let known = self.clocks.iter().find(|clock| clock.kind == kind).cloned();
        known.unwrap_or(Clock { kind, least: None, proved: Vec::new(), on_trial: None })
    }

    fn clock_mut(&mut self, kind: Kind) -> &mut Clock {
        let index = self.clocks.iter().position(|clock| clock.kind == kind).unwrap_or_else(|| {
            self.clocks.push(self.clock(kind));
            self.clocks.len() - 1
        });
        &mut self.clocks[index]
    }
}

impl Clock {
    fn is_old(&self, lag: i64, now: Millis) -> bool {
        let furthest = if self.kind.has_zone { 0 } else { FURTHEST_WEST };
        let is_in_no_zone = self.kind.form != Form::TimeOfDay && lag > furthest + SLACK;
        let is_late = self.least.is_some_and(|least| self.beyond(lag, least) > SLACK);
        (is_in_no_zone || is_late) && !self.keeps_time(lag, now)
    }

    fn is_known(&self, lag: i64, now: Millis) -> bool {
        self.keeps_time(lag, now)
            || self.least.is_some_and(|least| self.is_near(lag, least)) && !self.is_old(lag, now)
    }

    /// Whether this lag is that of UTC, of this machine, or of a clock that has proved itself.
    fn keeps_time(&self, lag: i64, now: Millis) -> bool {
        self.is_near(lag, 0)
            || !self.kind.has_zone && self.is_near(lag, -local_zone(now))
            || self.proved.iter().any(|&proved| self.is_near(lag, proved))
            || self.trial_of(lag).is_some_and(|trial| now >= trial.since + PROOF)
    }

    fn lower(&mut self, lag: i64) {
        if self.least.is_none_or(|least| self.beyond(lag, least) < 0) {
            self.least = Some(lag);
        }
    }

    fn try_out(&mut self, lag: i64, now: Millis) {
        if self.proved.iter().any(|&proved| self.is_near(lag, proved)) {
            return;
        }
        match self.trial_of(lag) {
            Some(trial) if now >= trial.since + PROOF => {
                self.proved.push(lag);
                self.proved.drain(..self.proved.len().saturating_sub(MAX_PROVED));
            }
            Some(_) => {}
            None => self.on_trial = Some(Trial { lag, since: now }),
        }
    }

    fn trial_of(&self, lag: i64) -> Option<Trial> {
        self.on_trial.filter(|trial| self.beyond(lag, trial.lag).abs() <= DRIFT)
    }

    fn is_near(&self, lag: i64, other: i64) -> bool {
        self.beyond(lag, other).abs() <= SLACK
    }

    /// By how much one lag is greater than another. Times of day are compared the short way round.
    fn beyond(&self, lag: i64, other: i64) -> i64 {
        if self.kind.form == Form::TimeOfDay {
            (lag - other + DAY / 2).rem_euclid(DAY) - DAY / 2
        } else {
            lag - other
        }
    }
}

fn last_sample(text: &str, now: Millis) -> Option<Sample> {
    samples(text.rsplit_terminator('\n').take(SAMPLED).enumerate(), now).into_iter().next()
}

/// The stamps that a logger put on these lines, as opposed to the dates in its messages.
fn samples<'a>(lines: impl Iterator<Item = (usize, &'a str)>, now: Millis) -> Vec<Sample> {
    let mut at_margin = 0;
    let mut found = Vec::new();
    for (line, text) in lines.filter(|(_, text)| !text.starts_with([' ', '\t'])) {
        at_margin += 1;
        let Some(stamp) = Stamp::find(text) else { continue };
        // No zone is a day ahead.
        let Some(lag) = stamp.lag(now).filter(|&lag| lag > -DAY) else { continue };
        let has_zone = stamp.zone.is_some() || stamp.form == Form::Epoch;
        let sample = Sample { line, kind: Kind { form: stamp.form, has_zone }, lag };
        found.push((sample, stamp.leads && !quotes_json(text)));
    }
    let is_usual = found.len() >= FEWEST_ALIKE && 2 * found.len() > at_margin;
    found.into_iter().filter(|&(_, leads)| leads || is_usual).map(|(sample, _)| sample).collect()
}

/// A key in such a line names the time of some record, and not of the line.
fn quotes_json(line: &str) -> bool {
    line.find('{').is_some_and(|start| start > 0)
        && !line.bytes().take(LEADING_BYTES).any(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    /// The fourth of March 2026, which in some forms may also be the third of April.
    const NOW: Millis = 1_772_625_600_000;
    const MINUTE: i64 = 60_000;
    const FORMS: [&str; 5] = ["%F %T", "[%T]", "%b %e %T", "%d/%m/%Y %T", "%m/%d/%Y %T"];

    fn line(form: &str, ahead: i64) -> String {
        format!(
            "{} text\n",
            Timestamp::from_millisecond(NOW as i64 + ahead).unwrap().strftime(form)
        )
    }

    /// Whether the text is all new, when it arrives so long after `NOW`.
    fn is_new(clock: &mut ClockLag, text: &str, after: i64) -> bool {
        let now = NOW + after as Millis;
        let old = clock.old_lines(text, now);
        clock.note_arrived(text, now);
        old.is_none()
    }

    #[test]
    fn a_log_in_any_zone_is_new_and_its_earlier_lines_are_old() {
        for form in FORMS {
            for zone in (-24..=28).map(|half_hours| half_hours * 30 * MINUTE) {
                for idle in [None, Some(0), Some(17 * HOUR), Some(3 * DAY)] {
                    let mut clock = ClockLag::default();
                    if let Some(idle) = idle {
                        let modified = NOW - idle as Millis;
                        clock.note_earlier(&line(form, zone - idle), Some(modified), NOW);
                    }
                    assert!(is_new(&mut clock, &line(form, zone), 0), "{form} {zone} {idle:?}");
                    assert!(
                        !is_new(&mut clock, &line(form, zone - 22 * MINUTE), 0),
                        "{form} {zone}"
                    );
                    assert!(is_new(&mut clock, &line(form, zone - MINUTE), 0), "{form} {zone}");
                }
            }
        }
    }

    #[test]
    fn with_nothing_to_go_by_a_line_is_old_if_no_zone_explains_it() {
        for (form, age) in [
            ("%F %T", 13 * HOUR),
            ("%b %e %T", 200 * DAY),
            ("%FT%TZ", 10 * MINUTE),
            ("%s", 10 * MINUTE),
            (r#"{"time":"%FT%TZ"}"#, 10 * MINUTE),
        ] {
            assert!(!is_new(&mut ClockLag::default(), &line(form, -age), 0), "{form}");
        }
        let inside = line("[WARNING] %F %T", -2 * DAY).repeat(3);
        assert!(!is_new(&mut ClockLag::default(), &inside, 0));
    }

    #[test]
    fn the_old_stretch_ends_only_at_a_line_of_a_known_clock() {
        let [early, late, new] = [-200, -100, 0].map(|minutes| line("%F %T", minutes * MINUTE));
        let old_lines = |text: String| ClockLag::default().old_lines(&text, NOW);
        assert_eq!(old_lines(format!("plain\n{early}{late}plain\n")), Some(0..4));
        assert_eq!(old_lines(format!("{new}{early}{late}plain\n{new}")), Some(1..4));
    }

    #[test]
    fn a_clock_that_is_set_back_is_believed_once_it_keeps_time_and_a_copy_never_is() {
        let zone = -200 * MINUTE;
        for form in FORMS {
            let mut clock = ClockLag::default();
            assert!(is_new(&mut clock, &line(form, zone), 0));
            let seconds = || (0..60).map(|second| second * 1000);
            let copy = line(form, zone - HOUR);
            assert!(seconds().all(|after| !is_new(&mut clock, &copy, after)), "{form}");
            let mut arrives =
                |after| is_new(&mut clock, &line(form, zone - 2 * HOUR + after), after);
            assert_eq!(seconds().filter(|after| !arrives(MINUTE + after)).count(), 10, "{form}");
        }
    }

    #[test]
    fn a_date_in_a_message_says_nothing() {
        for text in [
            "the ban from 2020-01-31 10:00:00 has ended\n",
            "failed\n  2020-01-31 10:00:00\n",
            "[ script:shop] bad row {\"timestamp\":1580464800}\n",
            "[   10.500000] up\n",
        ] {
            assert!(is_new(&mut ClockLag::default(), text, 0), "{text}");
        }
    }
}
