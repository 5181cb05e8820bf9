//! SSH as a connector: the way to the machine, and `ssh.raw`.

use std::time::Duration;

use futures_util::FutureExt;
use picket_config::{ConnectorTable, Target, TargetReader};
use picket_core::action::{Arguments, Class, Parameter, Type};
use picket_core::diagnostic::Diagnostic;
use picket_executor::{Kind, OperationBody, Permit, Route};
use serde::{Deserialize, Serialize};

use super::{Ssh, config};
use crate::connector::{
    Accepted, Answer, BoxFuture, Connector, Link, Opening, missing_table, redeem,
};
use crate::{Check, ConnectorKind, Connectors, Failure, Reading};

pub struct SshConnector;

impl ConnectorKind {
    pub const SSH: Self = Self("ssh");
}

const SHELL_TIMEOUT: Duration = Duration::from_secs(120);

/// A line for the remote shell.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct ShellLine(String);

impl OperationBody for ShellLine {
    const CONNECTOR: &'static str = ConnectorKind::SSH.0;

    fn describe(&self) -> String {
        self.0.clone()
    }
}

impl Connectors {
    pub(crate) fn ssh(&self) -> Result<&Ssh, Failure> {
        self.link(ConnectorKind::SSH)
    }
}

impl Connector for SshConnector {
    fn kind(&self) -> ConnectorKind {
        ConnectorKind::SSH
    }

    fn table(&self) -> Option<ConnectorTable> {
        Some(ConnectorTable::of::<config::WrittenSsh>(
            self.kind().name(),
            "The machine that its logs and commands are on.",
        ))
    }

    fn read_config(&self, target: &mut TargetReader) -> Result<(), Diagnostic> {
        if let Some(written) = target.table::<config::WrittenSsh>(self.kind().name())? {
            let settings = written.check(target.document)?;
            target.remote_host = Some(settings.address.host.clone());
            target.connections.insert(settings);
        }
        Ok(())
    }

    fn actions(&self) -> Vec<Kind> {
        vec![Kind::new("ssh.raw", Class::Risky, &[Parameter::new("command", Type::Line)])]
    }

    fn route(&self, target: &Target, _: &str, arguments: &Arguments) -> Result<Route, Diagnostic> {
        let via = via(target).ok_or_else(|| missing_table(target, "ssh"))?;
        Ok(Route::new(&ShellLine(arguments["command"].clone()), via))
    }

    fn open(&self, opening: Opening) -> Option<Result<Link, Failure>> {
        let settings = opening.set.settings.get::<config::Ssh>()?;
        Some(Ok(Box::new(Ssh::new(settings.clone()))))
    }

    fn probe<'a>(&self, set: &'a Connectors) -> Answer<'a, Reading> {
        async move {
            if set.health.machine {
                set.sample_machine().await.map(Reading::from)
            } else {
                set.ssh()?.ping().await.map(|()| Reading::default())
            }
        }
        .boxed()
    }

    fn checkup<'a>(&self, set: &'a Connectors) -> Answer<'a, Vec<Check>> {
        async move { Ok(set.ssh()?.checkup().await) }.boxed()
    }

    fn after_checkup<'a>(
        &self,
        set: &'a Connectors,
        has_failed: bool,
    ) -> BoxFuture<'a, Option<Check>> {
        async move { if has_failed { None } else { set.check_disk().await } }.boxed()
    }

    fn perform<'a>(&self, set: &'a Connectors, permit: Permit) -> Answer<'a, Accepted> {
        async move {
            let ShellLine(line) = redeem(permit)?;
            set.ssh()?;
            set.machine(true).run_shell(&line, SHELL_TIMEOUT).await.map(Accepted::Done)
        }
        .boxed()
    }

    fn close(&self, link: Link) -> BoxFuture<'static, ()> {
        async move {
            if let Ok(link) = link.downcast::<Ssh>() {
                link.close().await;
            }
        }
        .boxed()
    }
}

/// None if the target has no SSH.
pub fn via(target: &Target) -> Option<String> {
    let ssh = target.connections.get::<config::Ssh>()?;
    Some(format!("SSH as {} at {}", ssh.user, ssh.address))
}

/// What follows the address of a connector that may be tunnelled.
pub fn through(target: &Target, is_tunnelled: bool) -> String {
    via(target).filter(|_| is_tunnelled).map(|ssh| format!(", through {ssh}")).unwrap_or_default()
}
