//! Whether one more call may be made.

use anyhow::Result;
use picket_config::Llm;
use picket_core::time::{DAY, MINUTE, Millis};
use picket_store::Transaction;

pub const HOUR: Millis = 60 * MINUTE;
/// Logs are full of ids and numbers, which take more tokens than prose does.
const BYTES_PER_TOKEN: u64 = 2;

#[derive(Clone, Copy)]
pub enum Spender {
    /// It leaves a fifth of each budget, so that a person can still ask.
    Automatic,
    Person,
}

/// What is held for a call until the provider has counted.
pub fn estimate(llm: &Llm, body: &str) -> u64 {
    body.len() as u64 / BYTES_PER_TOKEN + u64::from(llm.max_tokens)
}

/// Gives the reason why the budgets have no room for this call, or None if they have.
pub fn objection(
    ledger: &Transaction,
    llm: &Llm,
    spender: Spender,
    tokens: u64,
    now: Millis,
) -> Result<Option<String>> {
    ledger.bring_model_calls_back_to(now)?;
    for (period, length, budget) in [("day", DAY, llm.daily), ("hour", HOUR, llm.hourly)] {
        let spent = ledger.model_spending(now.saturating_sub(length))?;
        for (unit, spent, wanted, limit) in [
            ("calls", spent.calls, 1, budget.calls),
            ("tokens", spent.tokens, tokens, budget.tokens),
        ] {
            let (usable, kept) = match spender {
                Spender::Automatic => {
                    (limit - limit / 5, ", and the last fifth is kept for `picket ask`")
                }
                Spender::Person => (limit, ""),
            };
            if spent + wanted > usable {
                return Ok(Some(format!(
                    "the model's budget has no room: {spent} of {limit} {unit} went in the last {period}, \
                     this needs {wanted}{kept}; wait, or raise `{unit}_per_{period}` in [llm]"
                )));
            }
        }
    }
    Ok(None)
}
