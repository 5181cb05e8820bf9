//! How careful the executor is. Nothing here can make a RISKY action run unasked.

use picket_core::diagnostic::Diagnostic;
use picket_core::time::{MINUTE, Millis};
use schemars::JsonSchema;
use serde::Deserialize;

use super::document::Document;
use super::spanned::Spanned;

#[derive(Clone, Debug, PartialEq)]
pub struct Safety {
    pub dry_run: bool,
    pub ask_for_everything: bool,
    /// Those that the operator has named.
    pub protected_resources: Vec<String>,
    /// Each connector's own list holds too, as the operator has not replaced it.
    pub protects_defaults: bool,
    pub approvals: bool,
    pub separate_approver: bool,
    pub approval_expires: Millis,
    /// For one subject, and for the whole target, within `window`.
    pub tries: u32,
    pub target_tries: u32,
    pub window: Millis,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenSafety {
    /// Decide and record, but send only SAFE reads.
    dry_run: Option<bool>,
    /// SAFE actions wait for approval too.
    ask_for_everything: Option<bool>,
    /// Restarting one of these waits for approval. This replaces the default list.
    protected_resources: Option<Vec<String>>,
    /// Adds to the protected resources.
    #[serde(default)]
    also_protect: Vec<String>,
    /// With `false`, whatever would wait for approval is refused.
    approvals: Option<bool>,
    /// Whoever asked for an action cannot approve it.
    separate_approver: Option<bool>,
    /// How long an action waits before it is refused: "10m" by default.
    approval_expires: Option<Spanned<String>>,
    /// How many actions may run unasked on one subject within `window`: 3 by default.
    tries: Option<u32>,
    /// How many may run unasked on the target within `window`: 10 by default.
    target_tries: Option<u32>,
    /// The time over which tries are counted: "10m" by default.
    window: Option<Spanned<String>>,
}

impl Default for Safety {
    fn default() -> Self {
        Self {
            dry_run: false,
            ask_for_everything: false,
            protected_resources: Vec::new(),
            protects_defaults: true,
            approvals: true,
            separate_approver: false,
            approval_expires: 10 * MINUTE,
            tries: 3,
            target_tries: 10,
            window: 10 * MINUTE,
        }
    }
}

impl Safety {
    /// Takes the more careful of each two settings.
    pub(super) fn narrow_to(&mut self, other: &Self) {
        self.dry_run |= other.dry_run;
        self.ask_for_everything |= other.ask_for_everything;
        self.protects_defaults |= other.protects_defaults;
        self.approvals &= other.approvals;
        self.separate_approver |= other.separate_approver;
        self.tries = self.tries.min(other.tries);
        self.target_tries = self.target_tries.min(other.target_tries);
        self.window = self.window.max(other.window);
        for resource in &other.protected_resources {
            if !self.protected_resources.contains(resource) {
                self.protected_resources.push(resource.clone());
            }
        }
    }

    pub fn protects(&self, resource: &str) -> bool {
        self.protected_resources.iter().any(|name| name.trim().eq_ignore_ascii_case(resource))
    }
}

impl WrittenSafety {
    /// What is not written comes from `base`.
    pub fn over(self, base: &Safety, document: &Document) -> Result<Safety, Diagnostic> {
        let length = |written: Option<Spanned<String>>, default| {
            written.map_or(Ok(default), |text| document.duration_of_at_least(&text, "1s"))
        };
        let protects_defaults = base.protects_defaults && self.protected_resources.is_none();
        let protected =
            self.protected_resources.unwrap_or_else(|| base.protected_resources.clone());
        Ok(Safety {
            dry_run: self.dry_run.unwrap_or(base.dry_run),
            ask_for_everything: self.ask_for_everything.unwrap_or(base.ask_for_everything),
            protected_resources: [protected, self.also_protect].concat(),
            protects_defaults,
            approvals: self.approvals.unwrap_or(base.approvals),
            separate_approver: self.separate_approver.unwrap_or(base.separate_approver),
            approval_expires: length(self.approval_expires, base.approval_expires)?,
            tries: self.tries.unwrap_or(base.tries),
            target_tries: self.target_tries.unwrap_or(base.target_tries),
            window: length(self.window, base.window)?,
        })
    }
}
