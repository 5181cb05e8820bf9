//! What questions are made of.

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
    Question { key, label, help: "", kind, default, is_optional: false, when: &[] }
}

impl Question {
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
