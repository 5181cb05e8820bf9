//! Finds a list of names, which is one value whatever its order and its length.

use super::tokens::term_length;
use super::words;

/// So many terms with commas between them are a list, even if all are ordinary words.
const SURELY_A_LIST: usize = 4;

/// The length of the list that starts the text, as in "chat, esx_bank (3 ms) and maps".
pub fn length(text: &str) -> Option<usize> {
    let mut rest = text;
    let mut end = 0;
    let mut items = 0;
    let mut names = 0;
    loop {
        let (term, after) = rest.split_at(term_length(rest));
        if term.is_empty() || words::is_code(term) {
            break;
        }
        let after = after_remark(after);
        items += 1;
        names += usize::from(words::may_be_listed_name(term));
        end = text.len() - after.len();
        let separators: &[&str] = if items == 1 { &[", "] } else { &[", and ", ", ", " and "] };
        let Some(next) = separators.iter().find_map(|separator| after.strip_prefix(separator))
        else {
            break;
        };
        rest = next;
    }
    let is_list = match items {
        0 | 1 => false,
        2 => names == 2,
        SURELY_A_LIST.. => true,
        _ => names > 0,
    };
    is_list.then_some(end)
}

/// Skips a figure in brackets.
fn after_remark(text: &str) -> &str {
    let inside = text.trim_start_matches(' ').strip_prefix('(');
    let figure = inside.filter(|inside| inside.starts_with(|first: char| first.is_ascii_digit()));
    figure.and_then(|figure| figure.split_once(')')).map_or(text, |(_, after)| after)
}
