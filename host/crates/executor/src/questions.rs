//! Puts an action to a person once the server has been looked at, and says what was not learned.

use anyhow::Result;
use picket_core::action::{Action, Observation, State};

use super::gate::Decision;
use super::step::Step;
use super::{Plan, Subject};

impl Step<'_> {
    /// Such an action was queued on arrival, so it has not met the limits on questions yet.
    pub fn ask_after_look(
        &mut self,
        mut action: Action,
        plan: &Plan,
        seen: Observation,
        why: String,
    ) -> Result<()> {
        let is_about_identity = matches!(plan.checks().subject(), Subject::Identity(_));
        let waiting = self.ledger.in_state(State::Pending)?.into_iter().find(|earlier| {
            earlier.fingerprint == action.fingerprint
                && plan.is_as_recorded(earlier, &self.config.redactor)
                // Who has an id is part of the question, and may have changed.
                && !is_about_identity
        });
        if let Some(mut earlier) = waiting {
            earlier.repeats += 1 + action.repeats;
            self.ledger.save(&mut earlier)?;
            let note = format!("action {} already asks a person about it", earlier.id);
            return self.end(&mut action, State::Skipped, &note);
        }
        if let Some(excess) = self.overload(&action.request, &Decision::Ask(why.clone()))? {
            return self.end(&mut action, State::Refused, excess);
        }
        if is_about_identity {
            action.caution = plan.checks().caution_about(&seen);
        }
        action.approved = false;
        action.decided_by = None;
        action.seen = seen;
        let lasts = self.safety(&action).approval_expires;
        self.enter(&mut action, State::Pending, &why, Some(lasts))
    }

    /// An earlier action like this automatic one, which a person has lately denied when asked.
    pub fn recent_denial(&self, action: &Action) -> Result<Option<i64>> {
        let target = &action.request.target;
        let refused =
            self.ledger.latest_on(target, &action.subject, State::Refused, self.horizon())?;
        let denied = refused.filter(|earlier| {
            action.is_automatic()
                && earlier.fingerprint == action.fingerprint
                && earlier.seen.unchecked.is_some()
                && earlier.deadline > Some(self.now)
        });
        Ok(denied.map(|earlier| earlier.id))
    }

    /// A connector's words may hold a secret.
    pub fn without_secrets(&self, mut seen: Observation) -> Observation {
        const WHY_BYTES: usize = 1000;
        seen.unchecked = seen.unchecked.map(|why| self.redacted(&why, WHY_BYTES));
        seen
    }
}
