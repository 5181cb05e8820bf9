//! Actions that may or may not have taken effect, until someone has looked.

use anyhow::Result;
use picket_core::action::{Action, State};
use picket_core::incident::{Handling, IncidentTable, Lifecycle, Selection};
use picket_core::ledger::{Ledger, NewAuditEntry};
use picket_core::principal::Principal;
use picket_core::time::{DAY, Millis};

use crate::sql::{Sql, to_sql};
use crate::{Store, Writer, ledger};

const LISTED_FOR: Millis = 7 * DAY;

impl Store {
    /// Newest first, until they are dismissed or a later action on their subject is seen to work.
    pub fn unknown_outcomes(&self, now: Millis) -> Result<Vec<Action>> {
        let sql = "SELECT id, record FROM actions AS own WHERE state = 'unknown' AND updated > ?
            AND NOT EXISTS (SELECT 1 FROM audit WHERE action = own.id AND event = 'dismissed')
            AND NOT EXISTS (SELECT 1 FROM actions
                WHERE (target, subject, state) = (own.target, own.subject, 'verified') AND id > own.id)
            ORDER BY updated DESC";
        let since = to_sql(now.saturating_sub(LISTED_FOR));
        // A damaged row is passed over, so that it cannot take the whole status with it.
        let rows = self.connection.all(sql, [since], |row| Ok(ledger::read(row).ok()))?;
        Ok(rows.into_iter().flatten().collect())
    }
}

impl Writer {
    /// Notes in the audit that a person has looked, and resolves the incident that asked them to.
    /// False unless the action's outcome is unknown. Doing it again changes nothing.
    pub fn dismiss_action(&self, id: i64, by: &Principal, now: Millis) -> Result<bool> {
        self.transaction(|transaction| {
            let action = transaction.get(id)?.filter(|action| action.state == State::Unknown);
            let Some(action) = action else { return Ok(false) };
            let sql =
                "SELECT EXISTS (SELECT 1 FROM audit WHERE action = ? AND event = 'dismissed')";
            if transaction.0.value(sql, [id])? {
                return Ok(true);
            }
            let note = &format!("{} has looked into it", by.actor.in_words());
            let entry = NewAuditEntry { action: id, time: now, event: "dismissed", note, by };
            transaction.write_audit(entry)?;
            let open =
                transaction.incidents(Selection::OpenOn { target: &action.request.target })?;
            for incident in open.iter().filter(|incident| incident.tells_of_action(id)) {
                Lifecycle::new(transaction, now).handle(incident.id, Handling::Resolve, by)?;
            }
            Ok(true)
        })
    }
}
