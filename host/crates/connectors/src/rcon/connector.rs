//! RCON as a connector, and `rcon.raw`.

use futures_util::FutureExt;
use picket_config::{ConnectorTable, Target, TargetReader};
use picket_core::action::{Arguments, Class, Parameter, Type};
use picket_core::diagnostic::Diagnostic;
use picket_executor::{Kind, OperationBody, Permit, Route};
use serde::{Deserialize, Serialize};

use super::{Rcon, config};
use crate::connector::{
    Accepted, Answer, BoxFuture, Connector, Link, Opening, missing_table, redeem,
};
use crate::{Check, ConnectorKind, Connectors, Failure, Reading, SshConfig, fivem};

pub struct RconConnector;

impl ConnectorKind {
    pub const RCON: Self = Self("rcon");
}

/// A line for the server's console.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct ConsoleLine(pub String);

impl OperationBody for ConsoleLine {
    const CONNECTOR: &'static str = ConnectorKind::RCON.0;

    fn describe(&self) -> String {
        self.0.clone()
    }
}

impl Connectors {
    pub(crate) fn rcon(&self) -> Result<&Rcon, Failure> {
        self.link(ConnectorKind::RCON)
    }
}

impl Connector for RconConnector {
    fn kind(&self) -> ConnectorKind {
        ConnectorKind::RCON
    }

    fn table(&self) -> Option<ConnectorTable> {
        Some(ConnectorTable::of::<config::WrittenRcon>(
            self.kind().name(),
            "The game's remote console.",
        ))
    }

    fn read_config(&self, target: &mut TargetReader) -> Result<(), Diagnostic> {
        if let Some(written) = target.table::<config::WrittenRcon>(self.kind().name())? {
            target.connections.insert(written.check(target.document)?);
        }
        Ok(())
    }

    fn actions(&self) -> Vec<Kind> {
        vec![Kind::new("rcon.raw", Class::Risky, &[Parameter::new("command", Type::Line)])]
    }

    fn route(&self, target: &Target, _: &str, arguments: &Arguments) -> Result<Route, Diagnostic> {
        let command = &arguments["command"];
        Ok(fivem::with_meaning_of(command, route(target, command.clone())?))
    }

    fn open(&self, opening: Opening) -> Option<Result<Link, Failure>> {
        let settings = opening.set.settings.get::<config::Rcon>()?;
        Some(Ok(Box::new(Rcon::new(settings.clone(), opening.state_dir))))
    }

    fn probe<'a>(&self, set: &'a Connectors) -> Answer<'a, Reading> {
        async move { set.rcon()?.probe().await.map(Reading::from) }.boxed()
    }

    fn checkup<'a>(&self, set: &'a Connectors) -> Answer<'a, Vec<Check>> {
        async move { Ok(set.rcon()?.checkup().await) }.boxed()
    }

    fn after_checkup<'a>(
        &self,
        set: &'a Connectors,
        has_failed: bool,
    ) -> BoxFuture<'a, Option<Check>> {
        async move {
            (has_failed && set.settings.has::<SshConfig>()).then(|| {
                Check::warning(
                    "RCON is UDP, and never goes through SSH",
                    "give its address as this machine sees it, or remove it and let txAdmin serve",
                )
            })
        }
        .boxed()
    }

    fn perform<'a>(&self, set: &'a Connectors, permit: Permit) -> Answer<'a, Accepted> {
        async move {
            let ConsoleLine(line) = redeem(permit)?;
            set.rcon()?.send(&line).await.map(Accepted::Done)
        }
        .boxed()
    }
}

pub fn route(target: &Target, line: String) -> Result<Route, Diagnostic> {
    let rcon =
        target.connections.get::<config::Rcon>().ok_or_else(|| missing_table(target, "rcon"))?;
    Ok(Route::new(&ConsoleLine(line), format!("RCON at {}", rcon.address)))
}
