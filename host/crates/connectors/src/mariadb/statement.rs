//! Runs one statement, once.
//!
//! The driver always lets a text query hold several statements, so whatever comes from outside
//! is prepared, and its parameters travel apart from it.

use std::sync::LazyLock;

use mysql_async::consts::StatusFlags;
use mysql_async::prelude::Queryable;
use mysql_async::{Conn, Error, Statement as Prepared, Value};
use picket_core::text::counted;
use regex::Regex;
use serde_json::Value as Json;

use super::fault;
use super::fault::Fault;
use super::login::Access;
use super::pool::Pool;
use super::table::Table;
use crate::Failure;

const MAX_REQUEST_BYTES: usize = 1 << 20;

/// MariaDB prepares `BEGIN NOT ATOMIC a; b; END` and its kin as one statement. Each has an `END`
/// after a `;`. Quotes are not skipped, as where they end depends on the server's `sql_mode`.
/// `\N` is NULL, and needs no space after it.
static BLOCK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?is);(.*([^a-z_]|\\N))?end([^a-z_]|$)").unwrap());

pub struct Statement<'a> {
    sql: &'a str,
    parameters: Vec<Value>,
}

impl<'a> Statement<'a> {
    pub fn new(sql: &'a str, parameters: &[Json]) -> Result<Self, Failure> {
        let texts = parameters.iter().filter_map(Json::as_str);
        if sql.len() + texts.map(str::len).sum::<usize>() > MAX_REQUEST_BYTES {
            let size = MAX_REQUEST_BYTES >> 20;
            let message = format!("the statement and its parameters are over {size} MiB");
            return Err(Failure::not_sent(message).hint("split the work into smaller statements"));
        }
        if BLOCK.is_match(sql) {
            return Err(Failure::not_sent("the text looks like a block of several statements")
                .hint("send one at a time, and pass text with a `;` in it as a parameter"));
        }
        let parameters = parameters.iter().zip(1..).map(|(value, place)| parameter(value, place));
        Ok(Self { sql, parameters: parameters.collect::<Result<_, _>>()? })
    }

    pub async fn count_parameters(self, pool: &Pool) -> Result<usize, Failure> {
        let mut lease = pool.lease().await?;
        Ok(self.prepare(pool, lease.session.conn()).await?.num_params().into())
    }

    pub async fn run(self, pool: &Pool) -> Result<String, Failure> {
        let mut table = Table::for_people();
        let changed = self.run_into(&mut table, pool).await?;
        Ok(if table.is_empty() {
            format!("{} changed", counted(changed, "row"))
        } else {
            table.render()
        })
    }

    /// Gives the number of rows that it changed.
    pub async fn run_into(self, table: &mut Table, pool: &Pool) -> Result<u64, Failure> {
        let mut lease = pool.lease().await?;
        let conn = lease.session.conn();
        let prepared = self.prepare(pool, conn).await?;
        let wanted = prepared.num_params();
        let given = self.parameters.len();
        if usize::from(wanted) != given {
            let wanted = counted(wanted.into(), "parameter");
            return Err(Failure::not_sent(format!("the statement takes {wanted}, not {given}"))
                .hint("give one value for each `?`"));
        }
        let work = execute(conn, prepared, self.parameters, pool.login.access, table);
        pool.within(pool.login.deadlines.answer, work).await.map_err(Fault::after_sending)
    }

    async fn prepare(&self, pool: &Pool, conn: &mut Conn) -> Result<Prepared, Failure> {
        let prepared = pool.within(pool.login.deadlines.connect, conn.prep(self.sql)).await;
        let prepared = prepared.map_err(Fault::before_sending)?;
        // The driver turns `:name` into `?`, and then wants the values by name.
        if prepared.num_params() > 0 && !self.sql.contains('?') {
            Err(fault::named_parameter())
        } else {
            Ok(prepared)
        }
    }
}

fn parameter(value: &Json, place: usize) -> Result<Value, Failure> {
    let converted = match value {
        Json::String(text) => Some(text.into()),
        Json::Bool(truth) => Some((*truth).into()),
        Json::Number(number) => (number.as_i64().map(Value::Int))
            .or(number.as_u64().map(Value::UInt))
            .or(number.as_f64().map(Value::Double)),
        Json::Null | Json::Array(_) | Json::Object(_) => None,
    };
    converted.ok_or_else(|| {
        Failure::not_sent(format!("parameter {place} is not a string, a number or a boolean"))
            .hint("write NULL in the statement itself, and pass JSON as a string")
    })
}

async fn execute(
    conn: &mut Conn,
    prepared: Prepared,
    parameters: Vec<Value>,
    access: Access,
    table: &mut Table,
) -> Result<u64, Error> {
    let mut result = conn.exec_iter(prepared, parameters).await?;
    // A procedure can give several results, and fail after the first.
    loop {
        table.add_header(result.columns_ref());
        while let Some(row) = result.next().await? {
            table.add_row(&row);
            // A write is read to its end, since hanging up could undo it.
            if table.is_cut() && access == Access::Read {
                return Ok(0);
            }
        }
        if result.is_empty() {
            break;
        }
    }
    // This is where a procedure's late error comes out.
    result.drop_result().await?;
    let changed = conn.affected_rows();
    // Despite autocommit, a procedure or the server's `init_connect` can leave one open.
    let in_transaction = conn
        .last_ok_packet()
        .is_none_or(|packet| packet.status_flags().contains(StatusFlags::SERVER_STATUS_IN_TRANS));
    if in_transaction && access == Access::Write {
        conn.query_drop("COMMIT").await?;
    }
    Ok(changed)
}
