//! Builders for what a pack reports.

use crate::manifest::pairs;
use crate::{Finding, Millis, PatternId, Proof, Proposal, Quote, Severity, Span};

impl Finding {
    /// A finding that covers only its own line.
    pub fn new(rule: impl Into<String>, severity: Severity, summary: impl Into<String>) -> Self {
        Self {
            event: 0,
            rule: rule.into(),
            severity,
            summary: summary.into(),
            cause: None,
            advice: None,
            fields: Vec::new(),
            key: String::new(),
            covers: Span { before: 0, after: 0 },
            shows: Span { before: 0, after: 0 },
            quotes: Vec::new(),
            worth_retrying: None,
            proposals: Vec::new(),
            metadata: Vec::new(),
        }
    }

    /// Says why it happened.
    pub fn cause(self, cause: impl Into<String>) -> Self {
        Self { cause: Some(cause.into()), ..self }
    }

    /// Adds to the cause that the log has no time stamps. A finding needs this if it speaks of how
    /// much time passed between lines whose times are [unknown](crate::TimeSource::Unknown).
    pub fn without_time_stamps(self) -> Self {
        const NOTE: &str = "The log has no time stamps, so it does not show how much time passed.";
        let cause = match &self.cause {
            Some(cause) if cause.ends_with(NOTE) => return self,
            Some(cause) => format!("{cause} {NOTE}"),
            None => NOTE.to_owned(),
        };
        self.cause(cause)
    }

    /// Says what to do.
    pub fn advice(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    /// Adds a fact for programs.
    pub fn field(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.fields.push((name.into(), value.into()));
        self
    }

    /// Adds a fact if it is known.
    pub fn optional_field(self, name: impl Into<String>, value: Option<impl Into<String>>) -> Self {
        match value {
            Some(value) => self.field(name, value),
            None => self,
        }
    }

    /// Sets the key by which findings fold into incidents.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: key.into(), ..self }
    }

    /// Claims this many lines before and after the hit as explained.
    pub fn covers(self, before: u32, after: u32) -> Self {
        Self { covers: Span { before, after }, ..self }
    }

    /// Shows this many lines before and after the hit, without claiming them.
    pub fn shows(self, before: u32, after: u32) -> Self {
        Self { shows: Span { before, after }, ..self }
    }

    /// Adds a remembered line as evidence.
    pub fn quote(mut self, quote: Quote) -> Self {
        self.quotes.push(quote);
        self
    }

    /// Says whether running the failed command again could help.
    pub fn worth_retrying(self, worth: bool) -> Self {
        Self { worth_retrying: Some(worth), ..self }
    }

    /// Proposes an action of a kind that the rule declared.
    pub fn propose(mut self, proposal: Proposal) -> Self {
        self.proposals.push(proposal);
        self
    }
}

impl Proposal {
    /// An action with no arguments yet, and why it should help.
    pub fn new(kind: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            kind: kind.into(),
            arguments: Vec::new(),
            reason: reason.into(),
            ask_first: false,
            proof: None,
        }
    }

    /// Adds an argument.
    pub fn argument(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.arguments.push((name.into(), value.into()));
        self
    }

    /// Makes the action wait for a person even if it is safe.
    pub fn ask_first(self, ask_first: bool) -> Self {
        Self { ask_first, ..self }
    }

    /// Names the log line that shows that the action worked.
    pub fn proved_by<'a>(
        self,
        pattern: PatternId,
        captures: impl IntoIterator<Item = (&'a str, &'a str)>,
        within: Millis,
    ) -> Self {
        Self { proof: Some(Proof { pattern, captures: pairs(captures), within }), ..self }
    }
}
