//! What questions are made of.

use std::collections::HashSet;

use picket_core::diagnostic::suggest;

/// Keeps the config well under the size that the loader reads, however it is escaped.
const MAX_BYTES: usize = 4 << 10;

pub const YES: &str = "yes";
pub const NO: &str = "no";

/// Holds if that earlier question is asked, and has one of these answers.
pub type Condition = (&'static str, &'static [&'static str]);

pub struct Section {
    /// The keys of its questions start with this and a dot.
    pub id: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    pub when: &'static [Condition],
    /// When it has something to test. None for never.
    pub tested_when: Option<&'static [Condition]>,
    pub questions: &'static [Question],
}

pub struct Question {
    pub key: &'static str,
    /// The table that its answer is written in, a dot, and the key there. Empty if the answer
    /// decides which tables there are.
    pub place: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    pub kind: Kind,
    pub default: &'static str,
    pub is_optional: bool,
    /// All must hold, as must those of its section.
    pub when: &'static [Condition],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    /// One value a line.
    Lines,
    Secret,
    /// [`YES`] or [`NO`].
    Switch,
    /// Values and their labels.
    Choice(&'static [(&'static str, &'static str)]),
}

pub const fn ask(key: &'static str, kind: Kind, label: &'static str) -> Question {
    let default = match kind {
        Kind::Switch => NO,
        Kind::Choice(choices) => choices[0].0,
        _ => "",
    };
    Question { key, place: key, label, help: "", kind, default, is_optional: false, when: &[] }
}

impl Kind {
    /// Drops the blanks that come with pasting, except from a secret, which may have its own.
    pub fn tidy(self, value: &str) -> String {
        let mut seen = HashSet::new();
        match self {
            Self::Secret => value.to_owned(),
            Self::Lines => {
                let lines = value.lines().map(str::trim);
                Vec::from_iter(lines.filter(|line| !line.is_empty() && seen.insert(*line)))
                    .join("\n")
            }
            _ => value.trim().to_owned(),
        }
    }

    /// What the config's loader could not put in a person's terms, with a hint.
    pub fn fault(
        self,
        key: &str,
        is_optional: bool,
        answer: &str,
    ) -> Option<(&'static str, String)> {
        let choices = match self {
            Self::Switch => vec![YES, NO],
            Self::Choice(choices) => choices.iter().map(|(value, _)| *value).collect(),
            _ => vec![answer],
        };
        if answer.len() > MAX_BYTES {
            Some(("this is over 4 KiB", "check what was pasted".to_owned()))
        } else if !choices.contains(&answer) {
            Some(("this is not one of the choices", suggest(answer, choices)))
        } else if answer.is_empty() && !is_optional {
            Some(("this needs an answer", "fill it in".to_owned()))
        } else if key == "ssh.key" && answer.contains("PRIVATE KEY") {
            Some(("this is the key itself", "give the path of its file".to_owned()))
        } else {
            None
        }
    }
}

impl Question {
    pub const fn at(self, place: &'static str) -> Self {
        Self { place, ..self }
    }

    pub const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    pub const fn default(self, default: &'static str) -> Self {
        Self { default, ..self }
    }

    pub const fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    pub const fn when(self, when: &'static [Condition]) -> Self {
        Self { when, ..self }
    }
}
