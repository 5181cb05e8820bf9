//! Declares regexes to the host, which is what compiles them.

use picket_rule_sdk::PatternId;

use super::problems::suggest;
use super::{Compiler, Result};
use crate::format::{Located, Texts, each};
use crate::spanned::Spanned;

/// Far above what the host accepts; this only stops definitions that multiply each other.
const MAX_EXPANDED_BYTES: usize = 1 << 18;
const MAX_DEFINE_DEPTH: usize = 8;

impl Compiler<'_> {
    pub(super) fn regexes(
        &mut self,
        texts: Option<&Spanned<Texts>>,
        ignore_case: bool,
    ) -> Result<Vec<PatternId>> {
        each(texts).into_iter().map(|text| self.regex(text, ignore_case)).collect()
    }

    pub(super) fn regex(&mut self, Located { text, at }: Located, fold: bool) -> Result<PatternId> {
        let mut regex = String::new();
        self.expand(text, at, 0, &mut regex)?;
        self.declare(&regex, at, fold)
    }

    pub(super) fn declare(&mut self, regex: &str, at: usize, fold: bool) -> Result<PatternId> {
        if regex.is_empty() {
            let hint = "write what to look for; `.` matches any line that is not empty";
            return Err(self.source.problem(at, "this pattern is empty", hint));
        }
        if regex.contains('\u{8}') {
            let hint = r"put it in single quotes, where \b is a word boundary";
            return Err(self.source.problem(at, "this pattern has a backspace in it", hint));
        }
        let is_verbose = regex.split("(?").skip(1).any(|group| {
            group.chars().take_while(char::is_ascii_alphabetic).any(|flag| flag == 'x')
        });
        if regex.contains('\n') && !is_verbose {
            let hint =
                "a pattern sees one line at a time, so keep it on one, or start it with (?x)";
            return Err(self.source.problem(at, "this pattern has a line break in it", hint));
        }
        let regex = if fold { format!("(?i){regex}") } else { regex.to_owned() };
        Ok(*self.declared.entry(regex).or_insert_with_key(|regex| {
            let id = self.manifest.pattern(regex);
            self.manifest.patterns[id as usize].defined_at = Some(self.source.line(at));
            id
        }))
    }

    /// The names of a declared pattern's groups.
    pub(super) fn groups(&self, pattern: PatternId) -> Vec<String> {
        let openings = self.manifest.patterns[pattern as usize].regex.split("(?").skip(1);
        let name = |rest: &str| {
            let name = rest.trim_start_matches('P').strip_prefix('<')?.split_once('>')?.0;
            Some(name.to_owned())
        };
        openings.filter_map(name).collect()
    }

    /// Replaces each `%{name}`. `%{2}` is left alone: it is a regex for two percent signs.
    fn expand(&self, mut text: &str, at: usize, depth: usize, regex: &mut String) -> Result<()> {
        if depth > MAX_DEFINE_DEPTH || regex.len() > MAX_EXPANDED_BYTES {
            let hint = "check that no entry of [define] uses itself";
            return Err(self.source.problem(at, "this pattern expands too far", hint));
        }
        while let Some((plain, rest)) = text.split_once("%{") {
            regex.push_str(plain);
            let named = rest.split_once('}').filter(|_| rest.starts_with(char::is_alphabetic));
            let Some((name, after)) = named else {
                regex.push_str("%{");
                text = rest;
                continue;
            };
            let Some(definition) = self.defines.get(name) else {
                let known: Vec<&str> = self.defines.keys().map(String::as_str).collect();
                let hint = match known.as_slice() {
                    [] => format!("add `{name} = '...'` under [define]"),
                    known => suggest(name, known),
                };
                return Err(self.source.problem(at, format!("`%{{{name}}}` is not defined"), hint));
            };
            regex.push_str("(?:");
            self.expand(definition.get_ref(), at, depth + 1, regex)?;
            regex.push(')');
            text = after;
        }
        regex.push_str(text);
        Ok(())
    }
}
