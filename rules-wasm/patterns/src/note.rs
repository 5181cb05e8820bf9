//! What a rule keeps of a line.

use picket_rule_sdk::{Context, Hit, Lookup, Pairs, Quote};
use serde::{Deserialize, Serialize};

const FIELD_BYTES: usize = 500;

/// A hit, remembered until its rule fires.
#[derive(Clone, Serialize, Deserialize)]
pub struct Note {
    layout: Layout,
    pub quote: Quote,
    pub fields: Pairs,
    pub whole: bool,
}

/// Stored fields have no names, so a note with other fields must start with another variant.
/// A Picket that does not know that one then finds no note, rather than a garbled one.
#[derive(Clone, Serialize, Deserialize)]
enum Layout {
    First,
}

impl Note {
    pub fn new(hit: &Hit, mut fields: Pairs, context: &Context) -> Self {
        let whole = hit.whole && fields.iter().all(|(_, value)| value.len() <= FIELD_BYTES);
        clip_fields(&mut fields);
        Self { layout: Layout::First, quote: context.quote(hit), fields, whole }
    }
}

pub fn clip_fields(fields: &mut Pairs) {
    for (_, value) in fields {
        value.truncate(value.floor_char_boundary(FIELD_BYTES));
    }
}

pub fn add_missing(fields: &mut Pairs, more: Pairs) {
    for (name, value) in more {
        if fields.value(&name).is_none() {
            fields.push((name, value));
        }
    }
}

#[cfg(test)]
mod tests {
    use picket_rule_sdk::state;

    use super::*;

    #[test]
    fn a_stored_note_is_read_only_in_its_own_layout() {
        let quote = ("app.log", 7u64, "begun");
        let fields = vec![("job", "a")];
        state::set("released", &(0u8, quote, &fields, true));
        assert_eq!(state::get::<Note>("released").unwrap().quote.text, "begun");
        state::set("later", &(1u8, quote, &fields, true));
        state::set("longer", &(0u8, quote, &fields, true, 5u8));
        state::set("shorter", &(0u8, quote, &fields));
        for key in ["later", "longer", "shorter"] {
            assert!(state::get::<Note>(key).is_none(), "{key}");
        }
    }
}
