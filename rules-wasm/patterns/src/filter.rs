//! Chooses findings and endings by the values of their fields.

use picket_rule_sdk::{Lookup, Pairs, PatternId, captures};

pub struct Filter {
    pub when: Vec<FieldPattern>,
    pub unless: Vec<FieldPattern>,
}

pub struct FieldPattern {
    pub field: String,
    pub pattern: PatternId,
}

impl Filter {
    /// A field that is missing counts as empty.
    pub fn fits(&self, fields: &Pairs) -> bool {
        let matches = |wanted: &FieldPattern| {
            captures(wanted.pattern, fields.value(&wanted.field).unwrap_or_default()).is_some()
        };
        self.when.iter().all(matches) && !self.unless.iter().any(matches)
    }
}
