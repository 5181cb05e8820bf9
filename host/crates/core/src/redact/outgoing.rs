//! What may stay on this machine, but must not leave it: more keys, and whatever names a person.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::LazyLock;

use regex::Regex;

use super::spans::{Span, text_before};
use super::{EMAIL_MASK, IP_MASK, MASK, PLAYER_MASK, escapes, regex, spans};

/// In each, the first group is the part to mask.
static KEYS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r#"(?i)(?-u:\b)(?:jdbc:[a-z]+|mysql|mariadb|postgres(?:ql)?|mongodb(?:\+srv)?|rediss?|amqps?|mssql|sqlserver)://([^\s"'<>]+)"#,
        r"(?i)(?:;|\S; )(?:user ?id|uid|user(?:name)?)=([^;\s]+)",
        r#"(?i)[?&](?:key|sig|signature|auth|x-amz-signature|x-amz-credential)=([^\s"'&]+)"#,
        r#"(?i)(?-u:\b)cookie["']? *(?::|=>) *["']?([^\s=]+=[^\n]+)"#,
    ]
    .map(regex)
});

static PLAYERS: LazyLock<[Regex; 7]> = LazyLock::new(|| {
    let kind = r"(?:licen[cs]e2?|steam|discord|(?-u:\b)(?:xbl|live))";
    let of_id = r"(?:[_ -]?(?:user)?[_ -]?(?:id|hex|identifier))?";
    let separator = r#"["'`]?\]?[ \t]*(?:=>|[:=]=?)[ \t]*(?:\w{1,20}\()?["'`]?"#;
    [
        r"(?i)(?-u:\b)(?:licen[cs]e2?|steam|discord|xbl|live|char[0-9]):([0-9a-f]{8,})",
        &format!("(?i){kind}{of_id}{separator}([0-9a-f]{{15,}})"),
        &format!(r"(?i)(?-u:\b)fivem{of_id}{separator}([0-9]{{3,}})(?-u:\b)"),
        r"(?-u:\b)(7656119[0-9]{10}|1100001[0-9a-f]{8}|STEAM_[0-5]:[01]:[0-9]+|[0-9]:[0-9a-f]{64})(?-u:\b)",
        // A Discord id in a mention, in a query, and among a statement's values.
        r"<@!?([0-9]{17,20})>",
        r"(?i)[?&]\w*(?:id|user|member|player)s?=([0-9]{17,20})(?-u:\b)",
        r#"(?:'|[\[(,] ?")([0-9]{17,19})["']"#,
    ]
    .map(regex)
});

/// A Rockstar licence without its `license:`. A Git commit looks the same.
static FORTY_HEX: LazyLock<Regex> = LazyLock::new(|| regex(r"[0-9A-Fa-f]{40,}"));
static BEFORE_DIGEST: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?i)(?:(?:commits?|sha-?1?|sha1sum|(?-u:\b)rev|revision|hash|checksum|digest|fingerprint|(?-u:\b)(?:git|head|tree|blob|ref|build|version)|now at)(?:[_ -]?id)?[ "':=/(-]{1,4}|\.git[#@])$"#,
    )
});
/// A Discord id as part of an address.
static ID_IN_PATH: LazyLock<Regex> = LazyLock::new(|| regex(r"/[0-9]{17,20}(?-u:\b)"));
/// Ids under these name no person, and say which part of a server's setup is wrong.
const NOT_PEOPLE: [&str; 6] =
    ["webhooks", "guilds", "channels", "roles", "messages", "applications"];

/// Perhaps a line of a private key, seen apart from its heading.
static ENDS_IN_BASE64: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)(?:^|[ \t])[A-Za-z0-9+/]{10,76}={0,2}$"));
static EMAIL: LazyLock<Regex> =
    LazyLock::new(|| regex(r"[\w.%+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}"));
static DOTTED: LazyLock<Regex> = LazyLock::new(|| regex(r"[0-9]+(?:\.[0-9]+){3,}"));
static COLONED: LazyLock<Regex> =
    LazyLock::new(|| regex(r"[0-9A-Fa-f.]*:[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*"));
/// What comes before a version number, as in `v1.2.3.4` or `Chrome/120.0.0.0`.
static BEFORE_VERSION: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(?:(?i:(?-u:\b)v|version["']?[ :=]*["']?|build )|[ (][A-Z][a-z][A-Za-z]*/)$"#)
});

/// Endings of what only looks like an e-mail address, such as `getty@tty1.service`.
const NOT_DOMAINS: [&str; 9] =
    ["service", "socket", "timer", "js", "mjs", "ts", "lua", "png", "jpg"];

pub fn without_keys(text: &str) -> String {
    let text = without(text, MASK, |plain| spans::captured(plain, &*KEYS));
    without(&text, MASK, lines_of_keys)
}

pub fn without_people(text: &str) -> String {
    let text = without(text, PLAYER_MASK, players);
    let text = without(&text, EMAIL_MASK, emails);
    let text = without(&text, IP_MASK, |plain| {
        COLONED.find_iter(plain).filter_map(|found| ipv6(plain, found.range())).collect()
    });
    without(&text, IP_MASK, ipv4_addresses)
}

fn without(text: &str, mask: &str, find: fn(&str) -> Vec<Span>) -> String {
    spans::masked(text, escapes::find_through(text, &find), mask)
}

fn lines_of_keys(text: &str) -> Vec<Span> {
    let key = |found: regex::Match| {
        let run = found.as_str().trim_start();
        let count = |is: fn(&u8) -> bool| run.bytes().filter(is).count();
        let upper = count(u8::is_ascii_uppercase);
        let lower = count(u8::is_ascii_lowercase);
        // Names and paths have far fewer capitals than random text.
        let is_random = run.len().is_multiple_of(4) && upper.min(lower) * 4 >= run.len();
        let is_whole_line = run.len() >= 64 && upper > 0 && !run.starts_with('/');
        (is_random || is_whole_line || run.ends_with("=="))
            .then(|| found.end() - run.len()..found.end())
    };
    ENDS_IN_BASE64.find_iter(text).filter_map(key).collect()
}

fn players(text: &str) -> Vec<Span> {
    let licences = FORTY_HEX.find_iter(text).filter(|found| {
        found.len() == 40 && !BEFORE_DIGEST.is_match(text_before(text, found.start(), 24))
    });
    let in_paths = ID_IN_PATH
        .find_iter(text)
        .filter(|found| !NOT_PEOPLE.iter().any(|kind| text[..found.start()].ends_with(kind)));
    let mut spans = spans::captured(text, &*PLAYERS);
    spans.extend(licences.map(|found| found.range()));
    spans.extend(in_paths.map(|found| found.start() + 1..found.end()));
    spans
}

fn emails(text: &str) -> Vec<Span> {
    let has_domain = |found: &regex::Match| {
        found.as_str().rsplit('.').next().is_some_and(|ending| !NOT_DOMAINS.contains(&ending))
    };
    EMAIL.find_iter(text).filter(has_domain).map(|found| found.range()).collect()
}

fn ipv4_addresses(text: &str) -> Vec<Span> {
    let is_address = |found: &regex::Match| {
        found.as_str().parse::<Ipv4Addr>().is_ok_and(|address| names_a_machine(address.into()))
            && !BEFORE_VERSION.is_match(text_before(text, found.start(), 24))
    };
    DOTTED.find_iter(text).filter(is_address).map(|found| found.range()).collect()
}

/// The address within a run of hex digits and colons, which may also hold a label's end or a port.
fn ipv6(text: &str, found: Span) -> Option<Span> {
    let is_word = |character: char| character.is_ascii_alphanumeric() || character == '_';
    if text[found.end..].starts_with(is_word) {
        return None;
    }
    let mut start = found.start;
    let run = &text[found.clone()];
    if text[..start].ends_with(is_word) || (run.starts_with(':') && !run.starts_with("::")) {
        start += run.find(':')? + 1;
    }
    let run = text[start..found.end].trim_end_matches('.');
    let without_port = run.rsplit_once(':').map_or(run, |(address, _)| address);
    [run, without_port].into_iter().find_map(|candidate| {
        let address: Ipv6Addr = candidate.parse().ok()?;
        // A path such as `Face::add` parses too.
        let is_address = candidate.contains(|character: char| character.is_ascii_digit());
        (is_address && names_a_machine(address.to_canonical()))
            .then_some(start..start + candidate.len())
    })
}

fn names_a_machine(address: IpAddr) -> bool {
    !address.is_loopback() && !address.is_unspecified()
}

#[cfg(test)]
mod tests {
    use crate::redact::{Level, Redactor};

    #[test]
    fn keys_and_people_are_masked() {
        let key = "a1B2".repeat(9);
        for (text, left) in [
            ("hunter2 password=abc", "[secret] password=[secret]"),
            ("url mysql://fx:pw@db.internal/game down", "url mysql://[secret] down"),
            ("Server=db;Uid=fx;Pwd=abc", "Server=db;Uid=[secret];Pwd=[secret]"),
            (&format!("sk-ant-{key} ghp_{key} eyJhb.eyJz.c2ln"), "[secret] [secret] [secret]"),
            (&format!("10:00 app: MIIE{key}{key:.24}"), "10:00 app: [secret]"),
            ("app: x9QzT+aBcK3mNpQ=\napp: done", "app: [secret]\napp: done"),
            ("GET /send?key=abc&x=1", "GET /send?key=[secret]&x=1"),
            ("Authorization: Basic YTpi", "Authorization: Basic [secret]"),
            ("run --api-key abc --fast", "run --api-key [secret] --fast"),
            ("license:0a1b2c3d4e5f, steam:110000112345678", "license:[player], steam:[player]"),
            ("discord:123456789012345678 fivem:4321", "discord:[player] fivem:[player]"),
            ("ip:203.0.113.9 and 10.0.0.2:30120.", "ip:[ip] and [ip]:30120."),
            ("root@203.0.113.9 http://203.0.113.9/x", "root@[ip] http://[ip]/x"),
            ("[2001:db8::1]:80 source:2001:db8::2.", "[[ip]]:80 source:[ip]."),
            ("from ::ffff:203.0.113.9:5000", "from [ip]:5000"),
            ("to <ann.lee+x@example.co.uk>.", "to <[email]>."),
        ] {
            assert_eq!(Redactor::new(["hunter2".into()]).redact(text, Level::Outgoing), left);
        }
    }

    #[test]
    fn what_a_diagnosis_needs_is_kept() {
        for text in [
            "listening on 127.0.0.1:3000, 0.0.0.0:80, [::1]:80, [::]:80 and ::ffff:127.0.0.1",
            "FXServer v1.0.0.7290, version 1.2.3.4, v2.0.0.1, 1.2.3.4.5, Mozilla Chrome/120.0.0.0",
            "2026-12-25T20:44:18.123Z 20:44:18 at app.js:10:5 (@shop/server.lua:12)",
            "run@app.js:10:5 getty@tty1.service vite@5.4.1 std::fmt Face::add Vec::<u8>::new",
            "threw java NullPointerException\nin /var/lib/MyServer/Data\nat getUserByName",
            "commit 3d48a67c3d48a67c3d48a67c3d48a67c3d48a67c task-runner-for-the-night",
        ] {
            assert_eq!(Redactor::default().redact(text, Level::Outgoing), text);
        }
    }
}
