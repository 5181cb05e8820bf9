//! One statement on the target's read-only account.

use picket_core::probe::Reply;

use super::ask::{Asked, MAX_ANSWER_BYTES, NoAnswer};
use super::route::{lacks, with_game};
use crate::mariadb::config::MariaDb;
use crate::{ConnectorKind, Connectors};

pub async fn ask(set: &Connectors, sql: &str) -> Asked {
    if !set.settings.has::<MariaDb>() {
        return Err(lacks(ConnectorKind::MARIADB));
    }
    let database = set.mariadb().map_err(|failure| NoAnswer::Unavailable(failure.to_string()))?;
    match database.read_rows(&with_game(set, sql)?, MAX_ANSWER_BYTES).await {
        Ok(rows) => Ok(Reply { data: rows.into(), ..Reply::default() }),
        Err(failure) => Err(NoAnswer::Failed(set.cause(ConnectorKind::MARIADB, failure).message)),
    }
}
