//! Helps to word a finding.

/// At most `bytes` of the text, with a mark where it was cut.
pub fn shorten(text: &str, bytes: usize) -> String {
    match text.split_at(text.floor_char_boundary(bytes)) {
        (all, "") => all.to_owned(),
        (start, _) => format!("{start}…"),
    }
}
