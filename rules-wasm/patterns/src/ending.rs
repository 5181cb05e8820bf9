//! A line or a signal that says that a rule's trouble is over.

use picket_rule_sdk::Context;

use crate::filter::Filter;
use crate::report::Facts;
use crate::template::Choices;

pub struct Ending {
    pub event: EndingEvent,
    pub filter: Filter,
    pub key: Choices,
    pub all_clear: Choices,
}

#[derive(PartialEq)]
pub enum EndingEvent {
    /// A hit of this trigger.
    Line(u32),
    Signal(String),
}

impl Ending {
    pub fn recover(&self, rule: &str, facts: &Facts, context: &Context) {
        let all_clear = facts.fill(&self.all_clear, context);
        context.recover(rule, &facts.key(&self.key, context), all_clear.as_deref());
    }
}
