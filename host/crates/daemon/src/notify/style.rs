//! How much text each service takes, and what in it would ping someone or be read as markup.

use std::sync::LazyLock;

use picket_config::Service;
use regex::Regex;

/// A zero-width space: the text looks the same, and means nothing to the service.
const BREAK: &str = "\u{200b}";

static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(<)([@!#])|(@)(everyone|here|channel|all|所有人)").expect("a valid regex")
});
/// The starts of what Telegram finds in plain text: mentions, tags, bots' commands and bare domains.
static TELEGRAM_ENTITY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([@#]|\B/)\b|(\.)(\p{L})").expect("a valid regex"));

#[derive(Clone, Copy)]
pub struct Style {
    /// For the whole message, in the units of `size`.
    pub limit: usize,
    pub size: fn(&str) -> usize,
    pub disarm: fn(&str) -> String,
    pub disarm_headline: fn(&str) -> String,
    /// Whether all of the text goes in one code block.
    pub is_fenced: bool,
}

impl Style {
    pub fn of(service: Service) -> Self {
        match service {
            Service::Discord => Self::fenced(2000, utf16_units, in_block),
            Service::Slack => Self::fenced(4000, utf16_units, for_slack),
            // Far below the gateway's limit, since a model reads it.
            Service::OpenClaw => Self::fenced(16 << 10, str::len, in_block),
            Service::Webhook => Self::fenced(4000, str::len, for_any_block),
            Service::WeCom => Self::plain(2048, str::len, unlinked),
            // The push services behind ntfy take 4,000 bytes of JSON, its own fields included.
            Service::Ntfy => {
                Self { disarm_headline: for_header, ..Self::plain(3400, json_bytes, unlinked) }
            }
            Service::Email => {
                Self { disarm_headline: for_header, ..Self::plain(16 << 10, str::len, unlinked) }
            }
            Service::PagerDuty => Self::plain(16 << 10, str::len, unlinked),
            // All but the headline is sent as a block of code, in which Telegram looks for nothing.
            Service::Telegram => {
                Self { disarm_headline: for_telegram, ..Self::plain(4096, utf16_units, in_block) }
            }
        }
    }

    /// For the values of a webhook's own body that are in no code block.
    pub fn of_bare_values() -> Self {
        Self::plain(4000, str::len, for_any_text)
    }

    fn plain(limit: usize, size: fn(&str) -> usize, disarm: fn(&str) -> String) -> Self {
        Self { limit, size, disarm, disarm_headline: disarm, is_fenced: false }
    }

    fn fenced(limit: usize, size: fn(&str) -> usize, disarm: fn(&str) -> String) -> Self {
        Self { is_fenced: true, ..Self::plain(limit, size, disarm) }
    }
}

/// They are never fewer than characters, so this is safe for either count.
pub fn utf16_units(text: &str) -> usize {
    text.encode_utf16().count()
}

/// As Go writes it, with six bytes for each character of HTML.
fn json_bytes(text: &str) -> usize {
    text.len() + text.matches(['"', '\\', '\t']).count() + 5 * text.matches(['<', '>', '&']).count()
}

fn in_block(row: &str) -> String {
    let mut row = row.to_owned();
    // Two passes are needed, since the matches of one pass cannot overlap.
    for _ in 0..2 {
        row = MENTION.replace_all(&row, format!("${{1}}${{3}}{BREAK}${{2}}${{4}}")).into_owned();
        row = row.replace("``", &format!("`{BREAK}`"));
    }
    row
}

/// For services that make links even inside a code block or plain text.
fn unlinked(row: &str) -> String {
    in_block(row).replace("://", &format!(":{BREAK}//")).replace("www.", &format!("www{BREAK}."))
}

fn for_slack(row: &str) -> String {
    unlinked(row).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Mail programs and ntfy decode `=?utf-8?b?...?=` in a title, which could stand for any text.
fn for_header(row: &str) -> String {
    unlinked(row).replace("=?", &format!("={BREAK}?"))
}

fn for_telegram(row: &str) -> String {
    TELEGRAM_ENTITY.replace_all(&unlinked(row), format!("${{1}}${{2}}{BREAK}${{3}}")).into_owned()
}

/// A template's receiver is unknown, and some read a tag even in a code block.
fn for_any_block(row: &str) -> String {
    with_break_after("<", &unlinked(row))
}

/// Outside a code block, any name after `@` may be a mention, and `](` makes a link in Markdown.
fn for_any_text(row: &str) -> String {
    with_break_after("@", &for_any_block(row)).replace("](", &format!("]{BREAK}("))
}

fn with_break_after(mark: &str, row: &str) -> String {
    let broken = format!("{mark}{BREAK}");
    row.replace(&broken, mark).replace(mark, &broken)
}
