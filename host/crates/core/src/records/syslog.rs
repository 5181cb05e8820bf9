//! Syslog's lines by RFC 3164 and RFC 5424, and the short forms of `journalctl`.

use std::borrow::Cow;

use super::fields::Collector;
use super::json::Object;
use super::lane::Lane;
use super::layer::Peeled;
use super::prefixes::{after_digits, after_shape, after_space, after_stamp, word};
use super::{Envelope, Level, logfmt};
use crate::time::{MONTHS, WEEKDAYS};

/// rsyslog writes a control character as `#` and its octal number. Only these are put back, since
/// the others are more likely to be the number of something.
const ESCAPES: [(&str, &str); 4] =
    [("#012", "\n"), ("#011", "\t"), ("#015", "\r"), ("#033", "\x1b")];
/// These escape a control character themselves, so in their lines an escape was typed by a visitor.
const ONE_LINE_PROGRAMS: [&str; 5] = ["sshd", "sshd-session", "sshd-auth", "dropbear", "sudo"];
const MAX_PRIORITY: u8 = 191;

#[derive(Default)]
struct Parsed<'a> {
    priority: Option<u8>,
    time: &'a str,
    host: &'a str,
    program: &'a str,
    pid: &'a str,
    message_id: &'a str,
    structured_data: &'a str,
    message: &'a str,
}

pub fn peel(line: &str, envelope: Envelope) -> Option<Peeled<'_>> {
    let parsed = parse(line)?;
    let level = |priority: u8| {
        Level::of_severity(priority % 8, priority / 8 == 0 || parsed.program == "kernel")
    };
    let mut peeled = Peeled {
        lane: Lane::of_process(parsed.host, parsed.program, parsed.pid),
        level: parsed.priority.and_then(level),
        ..Peeled::prefixed(envelope, line, parsed.message)
    };
    if parsed.message.contains("#0") && !ONE_LINE_PROGRAMS.contains(&parsed.program) {
        peeled.message = unescaped(parsed.message);
    }
    Some(peeled)
}

fn unescaped(message: &str) -> Cow<'_, str> {
    // A logger's record has escapes of its own, so any of these inside it is only text.
    let record = message.trim_end_matches("#012").trim_end_matches("#015");
    if Object::parse(record).is_some() || logfmt::peel(record, false).is_some() {
        return record.into();
    }
    let mut text = String::new();
    let mut start = 0;
    for (offset, _) in message.match_indices('#') {
        let (before, rest) = message.split_at(offset);
        if let Some((escape, character)) =
            ESCAPES.iter().find(|(escape, _)| rest.starts_with(escape))
            && !is_a_number(before, &rest[escape.len()..])
        {
            text.extend([&message[start..offset], character]);
            start = offset + escape.len();
        }
    }
    if start == 0 { message.into() } else { (text + &message[start..]).into() }
}

/// Whether what looks like an escape between these texts is a word of its own, as in `order #0123`.
fn is_a_number(before: &str, after: &str) -> bool {
    match (before.as_bytes(), after.as_bytes()) {
        ([.., b' ' | b'(' | b'='], [b'0'..=b'9', ..]) => true,
        ([.., last, b' '], [b' ', next, ..]) => {
            last.is_ascii_alphabetic() && next.is_ascii_alphabetic()
        }
        ([.., b' ' | b'('], [b',' | b':' | b')', ..]) => true,
        _ => false,
    }
}

/// For a line as it is sent, the header that a file of it would have.
pub fn header(line: &str) -> Option<String> {
    let parsed = parse(line)?;
    Some(usual_header(parsed.time, parsed.host, parsed.program, parsed.pid))
}

pub fn usual_header(time: &str, host: &str, program: &str, pid: &str) -> String {
    let host = if host.is_empty() { "localhost" } else { host };
    let program = if program.is_empty() { "unknown" } else { program };
    if pid.is_empty() {
        format!("{time} {host} {program}: ")
    } else {
        format!("{time} {host} {program}[{pid}]: ")
    }
}

pub fn fields(line: &str, fields: &mut Collector) {
    let Some(parsed) = parse(line) else { return };
    fields.add("time", parsed.time.into());
    fields.add("host", parsed.host.into());
    fields.add("app", parsed.program.into());
    fields.add("pid", parsed.pid.into());
    fields.add("msgid", parsed.message_id.into());
    if let Some(priority) = parsed.priority {
        fields.add("facility", (priority / 8).to_string().into());
        fields.add("priority", (priority % 8).to_string().into());
    }
    after_structured_data(parsed.structured_data, |name, value| {
        let value = value.replace(r#"\""#, "\"").replace(r"\]", "]").replace(r"\\", r"\");
        fields.add(name, Cow::from(value));
    });
}

fn parse(line: &str) -> Option<Parsed<'_>> {
    let Some(rest) = line.strip_prefix('<') else { return parse_3164(line, false) };
    let (number, rest) = word(rest, |byte| byte.is_ascii_digit());
    let priority = Some(number.parse().ok().filter(|&priority| priority <= MAX_PRIORITY)?);
    let rest = rest.strip_prefix('>')?;
    let parsed = match rest.strip_prefix("1 ") {
        Some(rest) => parse_5424(rest),
        None => parse_3164(rest, true),
    };
    Some(Parsed { priority, ..parsed? })
}

fn parse_5424(text: &str) -> Option<Parsed<'_>> {
    let mut words = text.splitn(6, ' ');
    let time = words.next().filter(|&time| time == "-" || after_stamp(time) == Some(""))?;
    let mut next = || words.next().map(|word| if word == "-" { "" } else { word });
    let host = next()?;
    let program = next()?;
    let pid = next()?;
    let message_id = next()?;
    let data = words.next()?;
    let rest = data.strip_prefix('-').or_else(|| after_structured_data(data, |_, _| {}))?;
    Some(Parsed {
        priority: None,
        time,
        host,
        program,
        pid,
        message_id,
        structured_data: &data[..data.len() - rest.len()],
        message: after_space(rest)?.trim_start_matches('\u{feff}'),
    })
}

/// Passes over one or more of `[id name="value" ...]`.
fn after_structured_data(text: &str, mut on_pair: impl FnMut(&str, &str)) -> Option<&str> {
    let is_name = |byte: u8| byte.is_ascii_graphic() && !matches!(byte, b'=' | b']' | b'"');
    let mut rest = text.strip_prefix('[')?;
    loop {
        rest = word(rest, is_name).1;
        while let Some(pair) = rest.strip_prefix(' ') {
            let (name, quoted) = word(pair, is_name);
            let (value, after) = super::logfmt::split_quoted(quoted.strip_prefix('=')?)?;
            on_pair(name, value);
            rest = after;
        }
        rest = rest.strip_prefix(']')?;
        match rest.strip_prefix('[') {
            Some(next) => rest = next,
            None => return Some(rest),
        }
    }
}

/// `TIME HOST PROGRAM[PID]: MESSAGE`. Many programs start their own lines with a time and a word or
/// two, so the less usual the stamp, the more the rest must show.
fn parse_3164(line: &str, has_priority: bool) -> Option<Parsed<'_>> {
    let classic = after_classic_stamp(line);
    let rest = classic.or_else(|| after_stamp(line)).or_else(|| after_journal_stamp(line))?;
    let time = &line[..line.len() - rest.len()];
    let rest = rest.strip_prefix(' ')?;
    let (host, after_host) =
        word(rest, |byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    let (host, rest) = match after_host.strip_prefix(' ') {
        Some(after_host) if !host.is_empty() => (host, after_host),
        _ => ("", rest),
    };
    let (program, rest) = word(rest, |byte| byte.is_ascii_graphic() && !b"[]:\"".contains(&byte));
    let (pid, rest) = match rest.strip_prefix('[') {
        Some(inside) => {
            let (pid, rest) = word(inside, |byte| byte.is_ascii_digit());
            (pid, rest.strip_prefix(']')?)
        }
        None => ("", rest),
    };
    let message = after_space(rest.strip_prefix(':')?)?;
    let has_offset = time.get(19..).is_some_and(|zone| zone.contains(['+', '-']));
    let is_likely = classic.is_some()
        || program == "kernel"
        || has_offset && program.starts_with(|first: char| first.is_ascii_lowercase());
    let is_header = has_priority
        || Level::named(host).is_none()
            && if host.is_empty() {
                classic.is_some() && !pid.is_empty()
            } else {
                is_likely || !pid.is_empty()
            };
    (is_header && !program.is_empty()).then(|| Parsed {
        time,
        host,
        program,
        pid,
        message,
        ..Parsed::default()
    })
}

/// `Mar  1 10:00:00`, perhaps with a fraction.
fn after_classic_stamp(text: &str) -> Option<&str> {
    let (month, rest) = text.split_at_checked(3)?;
    let rest = rest.strip_prefix(' ').filter(|_| MONTHS.contains(&month))?;
    let rest = after_digits(rest.strip_prefix(' ').unwrap_or(rest))?;
    let rest = after_shape(rest, " 00:00:00")?;
    rest.strip_prefix('.').map_or(Some(rest), after_digits)
}

/// Those of `short-full`, `short-monotonic` and `short-unix`.
fn after_journal_stamp(text: &str) -> Option<&str> {
    if let Some(uptime) = text.strip_prefix('[') {
        return after_shape(after_digits(uptime.trim_start_matches(' '))?, ".000000]");
    }
    after_shape(text, "0000000000.000000").or_else(|| {
        let (day, rest) = text.split_at_checked(3)?;
        let zone =
            after_shape(rest, " 0000-00-00 00:00:00 ").filter(|_| WEEKDAYS.contains(&day))?;
        Some(word(zone, |byte| byte != b' ').1)
    })
}
