//! Builders for what a pack declares.

use crate::{
    Expectation, Manifest, Millis, Pairs, Pattern, PatternId, Problem, Rule, Setting, Step, Test,
    Trace, Trigger,
};

/// Turns plain text into a regex that matches exactly that text.
pub fn escape(text: &str) -> String {
    let mut regex = String::with_capacity(text.len());
    for character in text.chars() {
        if r"\.+*?()|[]{}^$#&-~".contains(character) {
            regex.push('\\');
        }
        regex.push(character);
    }
    regex
}

pub(crate) fn pairs<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Pairs {
    pairs.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

impl Manifest {
    /// A pack that declares nothing yet.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            description: String::new(),
            patterns: Vec::new(),
            triggers: Vec::new(),
            signals: Vec::new(),
            wakes: false,
            rules: Vec::new(),
            settings: Vec::new(),
            tests: Vec::new(),
            metadata: Vec::new(),
        }
    }

    /// Declares a regex, for a trigger, a proof or [`captures`](crate::captures).
    pub fn pattern(&mut self, regex: impl Into<String>) -> PatternId {
        self.patterns.push(Pattern { regex: regex.into(), defined_at: None });
        self.patterns.len() as u32 - 1
    }

    /// Asks for lines, and gives the number that their hits carry as `trigger`.
    pub fn trigger(&mut self, trigger: Trigger) -> u32 {
        self.triggers.push(trigger);
        self.triggers.len() as u32 - 1
    }

    /// Declares a rule.
    pub fn rule(&mut self, rule: Rule) {
        self.rules.push(rule);
    }

    /// Declares a value that the operator can change.
    pub fn setting(&mut self, name: &str, default: &str, description: &str) {
        self.settings.push(Setting {
            name: name.to_owned(),
            default: default.to_owned(),
            description: description.to_owned(),
        });
    }

    /// Adds an inline test.
    pub fn test(&mut self, test: Test) {
        self.tests.push(test);
    }
}

impl Rule {
    /// A specific rule that proposes nothing.
    pub fn new(id: impl Into<String>, title: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            title: title.into(),
            fallback: false,
            yields_to: Vec::new(),
            actions: Vec::new(),
            metadata: Vec::new(),
        }
    }

    /// Lets the rule's findings propose this kind of action.
    pub fn may_propose(mut self, kind: impl Into<String>) -> Self {
        self.actions.push(kind.into());
        self
    }

    /// Gives way to another rule when both explain the same lines.
    pub fn yields_to(mut self, rule: impl Into<String>) -> Self {
        self.yields_to.push(rule.into());
        self
    }
}

impl Trigger {
    /// Lines that match one of these patterns, with no context.
    pub fn any_of(patterns: impl IntoIterator<Item = PatternId>) -> Self {
        Self {
            rule: None,
            any_of: patterns.into_iter().collect(),
            none_of: Vec::new(),
            before: 0,
            after: 0,
            trace: None,
        }
    }

    /// Names the rule that this chiefly serves.
    pub fn for_rule(self, rule: impl Into<String>) -> Self {
        Self { rule: Some(rule.into()), ..self }
    }

    /// Leaves out lines that match this pattern.
    pub fn unless(mut self, pattern: PatternId) -> Self {
        self.none_of.push(pattern);
        self
    }

    /// Asks for lines before and after the hit.
    pub fn context(self, before: u32, after: u32) -> Self {
        Self { before, after, ..self }
    }

    /// Asks for the lines after the hit for as long as they match `continues`.
    pub fn trace(self, continues: PatternId) -> Self {
        Self { trace: Some(Trace { starts: None, continues, ends: None, resumes: None }), ..self }
    }
}

impl Test {
    /// A test with no input and no demands yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            defined_at: None,
            settings: Vec::new(),
            steps: Vec::new(),
            must_fire: Vec::new(),
            must_not_fire: Vec::new(),
        }
    }

    /// Feeds each line of `text`.
    pub fn lines(mut self, text: &str) -> Self {
        self.steps.extend(text.lines().map(|line| Step::Line(line.to_owned())));
        self
    }

    /// Lets time pass.
    pub fn wait(mut self, time: Millis) -> Self {
        self.steps.push(Step::Wait(time));
        self
    }

    /// Feeds a signal.
    pub fn signal<'a>(
        mut self,
        kind: &str,
        fields: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        self.steps.push(Step::Signal((kind.to_owned(), pairs(fields))));
        self
    }

    /// Demands a finding of this rule with at least these fields.
    pub fn fires<'a>(
        mut self,
        rule: &str,
        fields: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        self.must_fire.push(Expectation {
            rule: rule.to_owned(),
            fields: pairs(fields),
            times: None,
        });
        self
    }

    /// Demands a finding of this rule whose incident has recovered after the last step.
    pub fn ends(self, rule: &str) -> Self {
        self.fires(rule, [(Expectation::ENDED, "true")])
    }

    /// Demands a finding of this rule whose incident is still open after the last step.
    pub fn stays_open(self, rule: &str) -> Self {
        self.fires(rule, [(Expectation::ENDED, "false")])
    }

    /// Forbids any finding of this rule.
    pub fn never_fires(mut self, rule: &str) -> Self {
        self.must_not_fire.push(rule.to_owned());
        self
    }
}

impl Expectation {
    /// Among its fields: `true` if the incident must have recovered, and `false` if it must not.
    pub const ENDED: &str = "picket:ended";
    /// Among its fields: the title of the all-clear with which the incident must have recovered.
    pub const ALL_CLEAR: &str = "picket:all-clear";
}

impl Problem {
    /// What is wrong, and how to mend it.
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: Some(hint.into()), line: None }
    }
}
