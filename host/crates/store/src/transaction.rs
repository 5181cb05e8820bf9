//! Writes that are saved together or not at all.

use anyhow::Result;
use rusqlite::{Connection, TransactionBehavior};

use crate::{Durability, Store};

/// Each table's module adds the methods for its own rows.
pub struct Transaction<'a>(pub(crate) &'a Connection);

impl Store {
    /// Saves all that `work` does, or none of it. Other threads' writes wait meanwhile.
    pub fn transaction<T>(&mut self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.transaction_with(self.durability, work)
    }

    pub(crate) fn transaction_with<T>(
        &self,
        durability: Durability,
        work: impl FnOnce(&Transaction) -> Result<T>,
    ) -> Result<T> {
        self.write(durability, |connection| in_transaction(connection, work))
    }
}

pub fn in_transaction<T>(
    connection: &Connection,
    work: impl FnOnce(&Transaction) -> Result<T>,
) -> Result<T> {
    let transaction =
        rusqlite::Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    let result = work(&Transaction(&transaction))?;
    transaction.commit()?;
    Ok(result)
}
