//! Calls to the model, and conversations with it.

use anyhow::Result;
use picket_config::Spending;
use picket_core::time::{DAY, Millis};
use rusqlite::{Connection, Row};

use crate::sql::{Sql, only_column, to_sql, unsigned};
use crate::{Store, Transaction};

const CALLS_KEPT_WHOLE: i64 = 200;
const EXCHANGES_KEPT: i64 = 200;

pub struct ModelCall {
    pub id: i64,
    pub time: Millis,
    pub purpose: String,
    pub model: String,
    pub outcome: String,
    /// What counts against the budgets.
    pub tokens: u64,
    pub input_tokens: Option<u32>,
    pub output_tokens: Option<u32>,
    pub error: Option<String>,
    pub request: Option<String>,
    pub reply: Option<String>,
}

pub struct CallEnding {
    pub outcome: &'static str,
    /// Input and output. With none, the estimate stands.
    pub usage: Option<(u32, u32)>,
    pub error: Option<String>,
    pub reply: Option<String>,
}

pub struct Exchange {
    pub question: String,
    pub answer: String,
}

impl Store {
    pub fn model_spending(&self, since: Millis) -> Result<Spending> {
        Transaction(&self.connection).model_spending(since)
    }

    /// Newest first, without their bodies.
    pub fn model_calls(&self, before: Option<i64>, limit: u32) -> Result<Vec<ModelCall>> {
        let sql =
            "SELECT id, time, purpose, model, outcome, tokens, input_tokens, output_tokens, error,
             NULL AS request, NULL AS reply FROM model_calls WHERE id < ? ORDER BY id DESC LIMIT ?";
        self.connection.all(sql, (before.unwrap_or(i64::MAX), limit), read)
    }

    pub fn model_call(&self, id: i64) -> Result<Option<ModelCall>> {
        let sql = "SELECT * FROM model_calls WHERE id = ?";
        self.connection.first(sql, [id], read)
    }

    /// What went wrong with the latest call that ran its course.
    pub fn last_model_error(&self) -> Result<Option<String>> {
        let sql = "SELECT error FROM model_calls WHERE outcome NOT IN ('waiting', 'abandoned')
                   ORDER BY id DESC LIMIT 1";
        Ok(self.connection.first(sql, [], only_column)?.flatten())
    }

    pub fn end_model_call(&self, id: i64, ending: &CallEnding) -> Result<()> {
        let (input, output) = ending.usage.unzip();
        self.execute(
            "UPDATE model_calls SET (outcome, input_tokens, output_tokens, tokens, error, reply) =
             (?2, ?3, ?4, coalesce(?3 + ?4, tokens), ?5, ?6) WHERE id = ?1",
            (id, ending.outcome, input, output, &ending.error, &ending.reply),
        )?;
        Ok(())
    }

    /// For those that a stopped daemon left. They may have been billed, so they still count.
    pub fn abandon_model_calls(&self) -> Result<()> {
        let sql = "UPDATE model_calls SET outcome = 'abandoned' WHERE outcome = 'waiting'";
        self.execute(sql, [])?;
        Ok(())
    }

    pub fn latest_conversation(&self) -> Result<Option<i64>> {
        let sql = "SELECT coalesce(conversation, id) FROM model_exchanges ORDER BY id DESC LIMIT 1";
        self.connection.first(sql, [], only_column)
    }

    /// Newest first.
    pub fn exchanges(&self, conversation: i64) -> Result<Vec<Exchange>> {
        let sql = "SELECT question, answer FROM model_exchanges WHERE coalesce(conversation, id) = ? ORDER BY id DESC";
        let exchange = |row: &Row| Ok(Exchange { question: row.get(0)?, answer: row.get(1)? });
        self.connection.all(sql, [conversation], exchange)
    }

    /// Gives its conversation, which is a new one if none is named.
    pub fn add_exchange(
        &self,
        conversation: Option<i64>,
        exchange: &Exchange,
        now: Millis,
    ) -> Result<i64> {
        self.transaction_with(self.durability, |&Transaction(connection)| {
            connection.run(
                "INSERT INTO model_exchanges VALUES (NULL, ?, ?, ?, ?)",
                (conversation, to_sql(now), &exchange.question, &exchange.answer),
            )?;
            let id = connection.last_insert_rowid();
            connection.run("DELETE FROM model_exchanges WHERE id <= ?", [id - EXCHANGES_KEPT])?;
            Ok(conversation.unwrap_or(id))
        })
    }
}

impl Transaction<'_> {
    pub fn model_spending(&self, since: Millis) -> Result<Spending> {
        let sql = "SELECT count(*) AS calls, coalesce(sum(tokens), 0) AS tokens FROM model_calls
             WHERE time > ? AND outcome != 'unreachable'";
        self.0.one(sql, [to_sql(since)], |row| {
            Ok(Spending { calls: unsigned(row, "calls")?, tokens: unsigned(row, "tokens")? })
        })
    }

    /// After the clock is set back, they would otherwise count for far longer than a day.
    pub fn bring_model_calls_back_to(&self, now: Millis) -> Result<()> {
        self.0.run("UPDATE model_calls SET time = ?1 WHERE time > ?1", [to_sql(now)])?;
        Ok(())
    }

    pub fn begin_model_call(
        &self,
        purpose: &str,
        model: &str,
        request: &str,
        tokens: u64,
        now: Millis,
    ) -> Result<i64> {
        self.0.run(
            "INSERT INTO model_calls (time, purpose, model, outcome, tokens, request)
             VALUES (?, ?, ?, 'waiting', ?, ?)",
            (to_sql(now), purpose, model, tokens as i64, request),
        )?;
        let id = self.0.last_insert_rowid();
        // The older ones stay for as long as a budget counts them.
        self.0.run(
            "DELETE FROM model_calls WHERE id <= ? AND (time < ? OR outcome = 'unreachable')",
            [id - CALLS_KEPT_WHOLE, to_sql(now.saturating_sub(DAY))],
        )?;
        self.0.run(
            "UPDATE model_calls SET (request, reply) = (NULL, NULL) WHERE id = ?",
            [id - CALLS_KEPT_WHOLE],
        )?;
        Ok(id)
    }
}

/// They quote incidents, so they go when those do.
pub fn prune(connection: &Connection, made_before: Millis) -> Result<()> {
    connection.run("DELETE FROM model_exchanges WHERE time < ?", [to_sql(made_before)])?;
    connection.run(
        "UPDATE model_calls SET (request, reply) = (NULL, NULL) WHERE time < ? AND request IS NOT NULL",
        [to_sql(made_before)],
    )?;
    Ok(())
}

fn read(row: &Row) -> Result<ModelCall> {
    Ok(ModelCall {
        id: row.get("id")?,
        time: unsigned(row, "time")?,
        purpose: row.get("purpose")?,
        model: row.get("model")?,
        outcome: row.get("outcome")?,
        tokens: unsigned(row, "tokens")?,
        input_tokens: row.get("input_tokens")?,
        output_tokens: row.get("output_tokens")?,
        error: row.get("error")?,
        request: row.get("request")?,
        reply: row.get("reply")?,
    })
}
