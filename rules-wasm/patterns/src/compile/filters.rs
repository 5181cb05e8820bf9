//! Checks the `when` and `unless` of a case or an ending.

use super::problems::suggest;
use super::{Compiler, Result};
use crate::filter::FieldPattern;
use crate::format::{FieldPatterns, Located};

impl Compiler<'_> {
    /// `known` is None if the fields are known only when the rule runs.
    pub(super) fn field_patterns(
        &mut self,
        written: &FieldPatterns,
        known: Option<&[&str]>,
    ) -> Result<Vec<FieldPattern>> {
        let mut patterns = Vec::new();
        for (field, regex) in written {
            let at = regex.span().start;
            if let Some(known) = known.filter(|known| !known.contains(&field.as_str())) {
                let hint = match known {
                    [] => format!("add a group (?<{field}>...) to the pattern"),
                    known => suggest(field, known),
                };
                return Err(self.source.problem(at, format!("there is no field `{field}`"), hint));
            }
            let whole = format!("(?s)^(?:{})$", regex.get_ref());
            let pattern = self.regex(Located { text: &whole, at }, false)?;
            patterns.push(FieldPattern { field: field.clone(), pattern });
        }
        Ok(patterns)
    }
}
