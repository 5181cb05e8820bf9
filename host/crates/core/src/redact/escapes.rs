//! Undoes escaping, so that each search needs to know only the plain form of what it looks for.
//!
//! A log line may hold JSON inside JSON inside an address, and does not say so. The search is
//! therefore run on the text as it is, and again with each layer undone. What it finds there is
//! traced back to the original, which is the only text that is ever shown.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::regex;
use super::spans::Span;

const MAX_LAYERS: usize = 3;

struct Escaping {
    /// Without this in a text, its look-alike escapes mean themselves.
    sign: Regex,
    escape: Regex,
    meaning: fn(&str) -> Option<char>,
}

static ESCAPINGS: LazyLock<[Escaping; 5]> = LazyLock::new(|| {
    let escaping =
        |sign, escape, meaning| Escaping { sign: regex(sign), escape: regex(escape), meaning };
    [
        // JSON and string literals.
        escaping(
            r"\\",
            r"\\(?:u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|[nrt [:punct:]])",
            backslashed as fn(&str) -> Option<char>,
        ),
        // A shell's quote inside quotes.
        escaping(r#"'[\\"]'"#, r#"'\\''|'"'"'"#, |_| Some('\'')),
        // Addresses and forms.
        escaping("%[2-7][[:xdigit:]]", r"%[0-7][[:xdigit:]]|\+", percent_encoded),
        // HTML and XML.
        escaping("&[#a-z]", "&(?:quot|apos|amp|lt|gt|#[0-9]{2,3}|#x[[:xdigit:]]{2});", entity),
        // CSV and SQL, which double a quote inside quotes.
        escaping(r#"""[\w.-]+""|''[\w.-]+''|""[^\s",;)\]}]|''[^\s',;)\]}]"#, r#"""|''"#, |pair| {
            pair.chars().next()
        }),
    ]
});

/// FiveM's console sets the colour with `^0` to `^9`, which may stand anywhere in a line.
static COLOUR: LazyLock<Regex> = LazyLock::new(|| regex(r"\^[0-9]"));

/// A text with one layer of escaping undone.
struct Unescaped {
    text: String,
    /// One for each escape, in order.
    ends: Vec<EscapeEnd>,
}

struct EscapeEnd {
    unescaped: usize,
    original: usize,
}

pub fn find_through(text: &str, find: &dyn Fn(&str) -> Vec<Span>) -> Vec<Span> {
    find_within(text, find, MAX_LAYERS, &mut HashSet::new())
}

fn find_within(
    text: &str,
    find: &dyn Fn(&str) -> Vec<Span>,
    layers: usize,
    seen: &mut HashSet<(usize, blake3::Hash)>,
) -> Vec<Span> {
    let mut spans = find(text);
    if let Some(plain) = Unescaped::without_colours(text) {
        spans.extend(find(&plain.text).into_iter().map(|span| plain.original_span(span)));
    }
    if layers > 0 {
        for inner in ESCAPINGS.iter().filter_map(|escaping| escaping.undo(text)) {
            // Undoing the same layers in another order mostly gives the same text.
            if !seen.insert((layers, blake3::hash(inner.text.as_bytes()))) {
                continue;
            }
            let found = find_within(&inner.text, find, layers - 1, seen).into_iter();
            spans.extend(found.map(|span| inner.original_span(span)));
        }
    }
    spans
}

impl Escaping {
    /// None if the text has no such escapes.
    fn undo(&self, original: &str) -> Option<Unescaped> {
        if !self.sign.is_match(original) {
            return None;
        }
        let mut text = String::with_capacity(original.len());
        let mut ends = Vec::new();
        let mut done = 0;
        for escape in self.escape.find_iter(original) {
            if let Some(character) = (self.meaning)(escape.as_str()) {
                text.push_str(&original[done..escape.start()]);
                text.push(character);
                done = escape.end();
                ends.push(EscapeEnd { unescaped: text.len(), original: done });
            }
        }
        (!ends.is_empty()).then(|| Unescaped { text: text + &original[done..], ends })
    }
}

impl Unescaped {
    /// None if the text has none.
    fn without_colours(original: &str) -> Option<Self> {
        let mut text = String::new();
        let mut ends = Vec::new();
        let mut done = 0;
        for code in COLOUR.find_iter(original) {
            text.push_str(&original[done..code.start()]);
            done = code.end();
            ends.push(EscapeEnd { unescaped: text.len(), original: done });
        }
        (!ends.is_empty()).then(|| Self { text: text + &original[done..], ends })
    }

    fn original_span(&self, span: Span) -> Span {
        self.original(span.start)..self.original(span.end)
    }

    fn original(&self, offset: usize) -> usize {
        let passed = &self.ends[..self.ends.partition_point(|end| end.unescaped <= offset)];
        passed.last().map_or(offset, |end| end.original + offset - end.unescaped)
    }
}

fn backslashed(escape: &str) -> Option<char> {
    let rest = &escape[1..];
    match rest.chars().next()? {
        'u' | 'x' => numbered(&rest[1..], 16),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        other => Some(other),
    }
}

fn percent_encoded(escape: &str) -> Option<char> {
    escape.strip_prefix('%').map_or(Some(' '), |digits| numbered(digits, 16))
}

fn entity(escape: &str) -> Option<char> {
    match escape.trim_matches(['&', ';']) {
        "quot" => Some('"'),
        "apos" => Some('\''),
        "amp" => Some('&'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        number => match number.strip_prefix("#x") {
            Some(digits) => numbered(digits, 16),
            None => numbered(&number[1..], 10),
        },
    }
}

fn numbered(digits: &str, radix: u32) -> Option<char> {
    char::from_u32(u32::from_str_radix(digits, radix).ok()?)
}
