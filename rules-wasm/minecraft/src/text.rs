//! Small pieces of wording.

pub use picket_rule_sdk::shorten;

/// The last part of a path, with either kind of slash.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// `a`, `a and b`, or `a, b and c`.
pub fn list(items: &[impl AsRef<str>]) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, [])) => (*last).to_owned(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

/// The number at the start of `text`.
pub fn leading_number(text: &str) -> Option<u64> {
    text.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
}

/// Minecraft writes a colour as `§` and one more character. In a log from Windows, the `§` is a
/// byte that is not UTF-8.
pub fn without_colours(text: &str) -> String {
    let mut pieces = text.split(['§', char::REPLACEMENT_CHARACTER]);
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_code = |code| matches!(code, '0'..='9' | 'a'..='f' | 'k'..='o' | 'r' | 'x');
        plain.push_str(piece.strip_prefix(is_code).unwrap_or(piece));
    }
    plain
}
