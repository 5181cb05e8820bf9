//! MariaDB as a connector, and the `db.*` kinds.

use futures_util::FutureExt;
use picket_config::{Address, Connections, ConnectorTable, NamedQuery, Target, TargetReader};
use picket_core::action::{Arguments, Class, Parameter, Type};
use picket_core::diagnostic::{Diagnostic, suggest};
use picket_executor::{Kind, OperationBody, Permit, Route};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{MariaDb, config};
use crate::connector::{
    Accepted, Answer, BoxFuture, Connector, Link, Opening, missing_table, redeem, unplanned,
};
use crate::reading::list_metrics;
use crate::ssh::connector::through;
use crate::{Check, ConnectorKind, Connectors, Failure, Reading};

pub struct MariaDbConnector;

impl ConnectorKind {
    pub const MARIADB: Self = Self("mariadb");
}

/// Takes the arguments of the query that it names, too.
const NAMED_QUERY: &str = "db.query";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DatabaseRequest {
    Sample,
    Read { statement: String, parameters: Vec<Value> },
    Write { statement: String },
}

impl OperationBody for DatabaseRequest {
    const CONNECTOR: &'static str = ConnectorKind::MARIADB.0;

    fn describe(&self) -> String {
        match self {
            Self::Sample => "sample the database".to_owned(),
            Self::Read { statement, parameters } if !parameters.is_empty() => {
                format!("{statement}\nwith {}", Value::from(parameters.clone()))
            }
            Self::Read { statement, .. } | Self::Write { statement } => statement.clone(),
        }
    }

    fn written_text(&self) -> Option<&str> {
        if let Self::Write { statement } = self { Some(statement) } else { None }
    }
}

impl Connectors {
    pub async fn check_query(&self, query: &NamedQuery) -> Result<(), Failure> {
        if self.mariadb()?.check_query(&query.sql).await? == query.order.len() {
            return Ok(());
        }
        Err(Failure::not_sent("its placeholders do not all stand for values")
            .hint("write {name} with no quotes around it, and use no `?`"))
    }
}

impl Connectors {
    pub(crate) fn mariadb(&self) -> Result<&MariaDb, Failure> {
        self.link(ConnectorKind::MARIADB)
    }
}

impl Connector for MariaDbConnector {
    fn kind(&self) -> ConnectorKind {
        ConnectorKind::MARIADB
    }

    fn table(&self) -> Option<ConnectorTable> {
        Some(ConnectorTable::of::<config::WrittenMariaDb>(self.kind().name(), "The database."))
    }

    fn read_config(&self, target: &mut TargetReader) -> Result<(), Diagnostic> {
        if let Some(written) = target.table::<config::WrittenMariaDb>(self.kind().name())? {
            let settings = written.check(target)?;
            target.connections.insert(settings);
        } else if let Some(query) = &target.first_query {
            let hint = "add a [target.mariadb]";
            return Err(target.document.error_at(query, "this query has no database", hint));
        }
        Ok(())
    }

    fn actions(&self) -> Vec<Kind> {
        let sql = [Parameter::new("sql", Type::Block)];
        vec![
            Kind::safe_read("status.database", &[]),
            Kind::safe_read(NAMED_QUERY, &[Parameter::new("query", Type::Name)]),
            Kind::new("db.read", Class::Risky, &sql),
            Kind::new("db.write", Class::Risky, &sql),
        ]
    }

    fn further_parameters(
        &self,
        target: &Target,
        kind: &str,
        given: &Arguments,
    ) -> Result<Vec<Parameter>, Diagnostic> {
        Ok(if kind == NAMED_QUERY {
            named_query(target, given)?.parameters.clone()
        } else {
            Vec::new()
        })
    }

    fn route(
        &self,
        target: &Target,
        kind: &str,
        arguments: &Arguments,
    ) -> Result<Route, Diagnostic> {
        let request = match kind {
            "status.database" => DatabaseRequest::Sample,
            NAMED_QUERY => run_query(named_query(target, arguments)?, arguments),
            "db.read" => DatabaseRequest::Read {
                statement: arguments["sql"].clone(),
                parameters: Vec::new(),
            },
            "db.write" => DatabaseRequest::Write { statement: arguments["sql"].clone() },
            _ => return Err(unplanned()),
        };
        let writes = matches!(request, DatabaseRequest::Write { .. });
        let table = if writes { "mariadb.write" } else { "mariadb" };
        Ok(Route::new(&request, via(target, writes).ok_or_else(|| missing_table(target, table))?))
    }

    fn tunnel_to(&self, connections: &Connections) -> Option<Address> {
        connections
            .get::<config::MariaDb>()
            .filter(|settings| settings.tunnel)
            .map(|settings| settings.address.clone())
    }

    fn open(&self, opening: Opening) -> Option<Result<Link, Failure>> {
        let settings = opening.set.settings.get::<config::MariaDb>()?;
        Some(Ok(Box::new(MariaDb::new(settings.clone(), opening.tunnel))))
    }

    fn probe<'a>(&self, set: &'a Connectors) -> Answer<'a, Reading> {
        async move { set.mariadb()?.sample().await.map(Reading::from) }.boxed()
    }

    fn checkup<'a>(&self, set: &'a Connectors) -> Answer<'a, Vec<Check>> {
        async move { Ok(set.mariadb()?.checkup().await) }.boxed()
    }

    fn perform<'a>(&self, set: &'a Connectors, permit: Permit) -> Answer<'a, Accepted> {
        async move {
            let database = set.mariadb()?;
            let output = match redeem(permit)? {
                DatabaseRequest::Sample => {
                    database.sample().await.map(list_metrics).map_err(Failure::of_a_read)
                }
                DatabaseRequest::Read { statement, parameters } => {
                    database.read(&statement, &parameters).await.map_err(Failure::of_a_read)
                }
                DatabaseRequest::Write { statement } => database.write(&statement, &[]).await,
            };
            output.map(Accepted::Done)
        }
        .boxed()
    }

    fn close(&self, link: Link) -> BoxFuture<'static, ()> {
        async move {
            if let Ok(link) = link.downcast::<MariaDb>() {
                link.close().await;
            }
        }
        .boxed()
    }
}

fn via(target: &Target, writes: bool) -> Option<String> {
    let server = target.connections.get::<config::MariaDb>()?;
    let account = if writes { server.write.as_ref()? } else { &server.read };
    let database = server.database.as_ref().map(|name| format!("/{name}")).unwrap_or_default();
    let through = through(target, server.tunnel);
    Some(format!("MariaDB as {} at {}{database}{through}", account.user, server.address))
}

fn named_query<'a>(target: &'a Target, given: &Arguments) -> Result<&'a NamedQuery, Diagnostic> {
    let name = given.get("query").map_or("", String::as_str);
    target.queries.iter().find(|query| query.name == name).ok_or_else(|| {
        let hint = if target.queries.is_empty() {
            "define a [[target.query]] in the config".to_owned()
        } else {
            suggest(name, target.queries.iter().map(|query| query.name.as_str()))
        };
        Diagnostic::new("the argument `query` must name one of the target's queries", hint)
    })
}

fn run_query(query: &NamedQuery, arguments: &Arguments) -> DatabaseRequest {
    let value = |name: &String| {
        let is_number = query
            .parameters
            .iter()
            .any(|parameter| parameter.name == *name && parameter.takes == Type::Integer);
        let number = arguments[name].parse::<u32>().ok().filter(|_| is_number);
        number.map_or_else(|| Value::from(&arguments[name][..]), Value::from)
    };
    let parameters = query.order.iter().map(value).collect();
    DatabaseRequest::Read { statement: query.sql.clone(), parameters }
}
