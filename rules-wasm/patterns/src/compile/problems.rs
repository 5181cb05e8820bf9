//! Gives each error in a pack a line, a message and a hint.

use picket_rule_sdk::Problem;

/// Where the lines of a pack's text start.
pub struct Source {
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(text: &str) -> Self {
        let later = text.match_indices('\n').map(|(offset, _)| offset + 1);
        Self { line_starts: [0].into_iter().chain(later).collect() }
    }

    pub fn line(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    pub fn problem(
        &self,
        offset: usize,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) -> Problem {
        Problem { line: Some(self.line(offset)), ..Problem::new(message, hint) }
    }

    pub fn unreadable(&self, error: &toml::de::Error) -> Problem {
        let offset = error.span().map_or(0, |span| span.start);
        let message = error.message();
        // The parser's messages put each name in backticks.
        let mut names = message.split('`').skip(1).step_by(2);
        if message.starts_with("unknown field") {
            let unknown = names.next().unwrap_or_default();
            let hint = suggest(unknown, &names.collect::<Vec<_>>());
            return self.problem(offset, format!("unknown key `{unknown}`"), hint);
        }
        let hint = match names.next() {
            Some("pack") if message.starts_with("missing field") => {
                "start the file with [pack], then its name and version".to_owned()
            }
            Some(key) if message.starts_with("missing field") => {
                format!("add `{key} = ...` to this table")
            }
            _ if message.contains("escape") => {
                r"put a regex in single quotes, where \ needs no doubling".to_owned()
            }
            _ if message.contains("map, expected a sequence") => {
                "this table can repeat, so it takes double brackets, as in [[rule]]".to_owned()
            }
            _ if message.contains("duplicate key") => {
                "give each key once, and start each rule with its own [[rule]]".to_owned()
            }
            _ if message.starts_with("invalid type") || message.starts_with("expected") => {
                "see docs/pattern-packs.md for what this key takes".to_owned()
            }
            _ => "this is not valid TOML: check the quotes and brackets".to_owned(),
        };
        self.problem(offset, message, hint)
    }
}

/// A hint for a name that is not among those known.
pub fn suggest(name: &str, known: &[&str]) -> String {
    let likeness = |candidate: &&str| strsim::jaro_winkler(&name.to_lowercase(), candidate);
    let nearest = known.iter().copied().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest.filter(|candidate| likeness(candidate) > 0.85) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("use one of: {}", known.join(", ")),
    }
}
