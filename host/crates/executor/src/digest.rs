//! What an approval holds for.

use picket_core::action::{Action, UnredactedRequest};
use picket_core::redact::{Level, Redactor};
use picket_core::text::clipped;
use serde_json::json;

use super::Plan;

/// Begins each digest of the form below. Those that Picket 0.1.0 stored have no such mark.
const FORM: &str = "v1:";
/// More than any valid command, as the audit must have all that was sent.
const COMMAND_BYTES: usize = 512 << 10;

impl Plan {
    /// BLAKE3 of a JSON object, with its keys sorted and no spaces, that has all that is sent,
    /// where it goes, and whether it is a dry run.
    pub fn digest(&self) -> String {
        let mut form = json!({
            "body": self.route.operation.body,
            "connector": self.route.operation.connector,
            "dry_run": self.dry_run,
            "via": self.route.via,
        });
        form.sort_all_objects();
        format!("{FORM}{}", blake3::hash(form.to_string().as_bytes()))
    }

    pub(super) fn command_for_approver(&self, redactor: &Redactor) -> String {
        redactor.redact(self.route.operation.description(), Level::Configured)
    }

    pub fn command_for_audit(&self, redactor: &Redactor) -> String {
        clipped(redactor.redact(self.route.operation.description(), Level::Command), COMMAND_BYTES)
    }

    /// Whether this would do just what the action was recorded as doing.
    pub(super) fn is_as_recorded(&self, action: &Action, redactor: &Redactor) -> bool {
        if action.plan_digest.starts_with(FORM) {
            return action.plan_digest == self.digest();
        }
        if let Some(form) = &self.route.operation.released_form {
            let hashed = format!("{form} {} {}", self.route.via, self.dry_run);
            return action.plan_digest == blake3::hash(hashed.as_bytes()).to_string();
        }
        // The person was shown all of it, and that is in the record for as long as it is open.
        let is_as_shown = |shown: &UnredactedRequest| {
            shown.command == self.command_for_approver(redactor) && shown.dry_run == self.dry_run
        };
        action.unredacted.as_ref().is_some_and(is_as_shown) && action.via == self.route.via
    }
}
