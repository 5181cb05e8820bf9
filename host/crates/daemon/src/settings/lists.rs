//! Adds to a TOML list and takes from it, so that each comment stays with its own value.
//!
//! The parser hangs the comment at the end of a value's line on whatever follows that value.

use toml_edit::{Array, RawString, Value};

/// In a list that ends on a line of its own, the value gets one too.
pub fn push(list: &mut Array, mut value: Value) {
    let mut tail = String::new();
    let mut indent = "  ".to_owned();
    if let Some(last) = list.iter_mut().last() {
        tail = text_of(last.decor().suffix());
        if let Some((_, own)) = text_of(last.decor().prefix()).rsplit_once('\n') {
            indent = own.to_owned();
        }
        last.decor_mut().set_suffix("");
    }
    tail += &text_of(Some(list.trailing()));
    value.decor_mut().clear();
    if let Some(end) = tail.rfind('\n') {
        value.decor_mut().set_prefix(format!("{}{indent}", &tail[..=end]));
        tail.drain(..end);
    }
    list.set_trailing(tail);
    list.push_formatted(value);
}

/// A value that has a line to itself takes that line along, with its comment.
pub fn remove(list: &mut Array, index: usize) -> Value {
    let removed = list.remove(index);
    let next = list.get(index);
    let before = text_of(removed.decor().prefix());
    let after = text_of(removed.decor().suffix())
        + &text_of(next.map_or(Some(list.trailing()), |next| next.decor().prefix()));
    let gap = match (before.rfind('\n'), after.find('\n')) {
        (Some(start), Some(end)) => [&before[..start], &after[end..]].concat(),
        (None, Some(_)) => after,
        (None, None) if next.is_none() => after,
        (_, None) => before,
    };
    match list.get_mut(index) {
        Some(next) => next.decor_mut().set_prefix(gap),
        None => list.set_trailing(gap),
    }
    removed
}

pub fn retain(list: &mut Array, is_kept: impl Fn(&Value) -> bool) {
    for index in (0..list.len()).rev() {
        if !list.get(index).is_some_and(&is_kept) {
            remove(list, index);
        }
    }
}

pub fn text_of(raw: Option<&RawString>) -> String {
    raw.and_then(RawString::as_str).unwrap_or_default().to_owned()
}
