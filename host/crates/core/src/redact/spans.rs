//! The parts of a text that are to be masked.

use std::ops::Range;

use regex::Regex;

/// In bytes.
pub type Span = Range<usize>;

/// The spans may come in any order. Those that overlap share one mask.
pub fn masked(text: &str, mut spans: Vec<Span>, mask: &str) -> String {
    spans.retain(|span| !span.is_empty());
    spans.sort_unstable_by_key(|span| span.start);
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for span in spans {
        if span.start >= done {
            result.extend([&text[done..span.start], mask]);
        }
        done = done.max(span.end);
    }
    result + &text[done..]
}

/// Splits the spans at line breaks, so that masking them joins no lines.
pub fn line_by_line(text: &str, spans: Vec<Span>) -> Vec<Span> {
    let mut parts = Vec::new();
    for span in spans {
        let mut start = span.start;
        for line in text[span].split('\n') {
            parts.push(start..start + line.len());
            start += line.len() + 1;
        }
    }
    parts
}

/// The first group of every match.
pub fn captured(text: &str, shapes: &[Regex]) -> Vec<Span> {
    let matches = shapes.iter().flat_map(|shape| shape.captures_iter(text));
    matches.filter_map(|found| Some(found.get(1)?.range())).collect()
}

/// Looking no further than this keeps the work for each candidate constant.
pub fn text_before(text: &str, end: usize, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(end.saturating_sub(bytes))..end]
}

/// Ends each span before the first place in it where a shell would start another command.
pub fn short_of_commands(line: &str, mut spans: Vec<Span>) -> Vec<Span> {
    let starts = command_starts(line.as_bytes());
    for span in &mut spans {
        if let Some(&start) = starts.get(starts.partition_point(|&start| start < span.start)) {
            span.end = span.end.min(start);
        }
    }
    spans
}

fn command_starts(line: &[u8]) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut quote = None;
    let mut is_escaped = false;
    for (at, &byte) in line.iter().enumerate() {
        // Quotes do not disarm these, as the line may hand them to another shell.
        if matches!(line[at..], [b'`', ..] | [b'$' | b'<' | b'>', b'(', ..]) {
            starts.push(at);
        }
        match (byte, quote) {
            _ if is_escaped => is_escaped = false,
            (b'\\', None | Some(b'"')) => is_escaped = true,
            (b'"' | b'\'', None) => quote = Some(byte),
            (b';' | b'|' | b'&', None) => starts.push(at),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
    }
    starts
}
