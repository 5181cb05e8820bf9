//! txAdmin as a connector. The kinds that go through it are in `fivem`.

use futures_util::FutureExt;
use picket_config::{Address, Connections, ConnectorTable, Target, TargetReader};
use picket_core::action::Observation;
use picket_core::diagnostic::Diagnostic;
use picket_executor::{OperationBody, Permit, Route};
use serde::{Deserialize, Serialize};

use super::{ServerState, TxAdmin, config, routes};
use crate::connector::{
    Accepted, Answer, BoxFuture, Connector, Link, Opening, missing_table, redeem,
};
use crate::ssh::connector::through;
use crate::{Check, ConnectorKind, Connectors, Failure, Reading, SshConfig};

pub struct TxAdminConnector;

impl ConnectorKind {
    pub const TXADMIN: Self = Self("txadmin");
}

/// What txAdmin can be asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PanelRequest {
    Start,
    Stop,
    Restart,
    EnsureResource(String),
    StopResource(String),
    Announce(String),
    Kick { id: u32, reason: String },
    Ban { id: u32, reason: String, duration: String },
}

impl OperationBody for PanelRequest {
    const CONNECTOR: &'static str = ConnectorKind::TXADMIN.0;

    fn describe(&self) -> String {
        routes::describe(self)
    }
}

impl Connectors {
    /// Whether [`Self::read_console`] has anything to read.
    pub fn has_console(&self) -> bool {
        self.settings.has::<config::TxAdmin>()
    }

    /// Hands `tell` what txAdmin has printed since the last call, if anything.
    pub async fn read_console(&self, tell: impl AsyncFnOnce(String)) -> Result<(), Failure> {
        self.txadmin()?.read_console(tell).await
    }

    /// None unless txAdmin is configured with a status token.
    pub(super) async fn server_state(&self) -> Option<Result<ServerState, Failure>> {
        self.settings.get::<config::TxAdmin>()?;
        match self.txadmin() {
            Ok(panel) => panel.server_state().await,
            Err(failure) => Some(Err(failure)),
        }
    }
}

impl Connectors {
    pub(crate) fn txadmin(&self) -> Result<&TxAdmin, Failure> {
        self.link(ConnectorKind::TXADMIN)
    }
}

impl Connector for TxAdminConnector {
    fn kind(&self) -> ConnectorKind {
        ConnectorKind::TXADMIN
    }

    fn table(&self) -> Option<ConnectorTable> {
        Some(ConnectorTable::of::<config::WrittenTxAdmin>(self.kind().name(), "The txAdmin panel."))
    }

    fn read_config(&self, target: &mut TargetReader) -> Result<(), Diagnostic> {
        let Some(written) = target.table::<config::WrittenTxAdmin>(self.kind().name())? else {
            return Ok(());
        };
        if let Some(folder) = &written.logs_dir {
            target
                .implied_logs
                .extend(config::TXADMIN_LOGS.map(|name| format!("{}/{name}", folder.get_ref())));
        }
        let settings = written.check(target)?;
        target.connections.insert(settings);
        Ok(())
    }

    fn why_not_ready(&self, seen: &Observation) -> Option<&'static str> {
        (seen.server_online == Some(false)).then_some("txAdmin says that the server is not up yet")
    }

    fn tunnel_to(&self, connections: &Connections) -> Option<Address> {
        connections
            .get::<config::TxAdmin>()
            .filter(|settings| settings.tunnel)
            .map(|settings| settings.address())
    }

    fn open(&self, opening: Opening) -> Option<Result<Link, Failure>> {
        let settings = opening.set.settings.get::<config::TxAdmin>()?;
        let host = opening.set.settings.get::<SshConfig>().map(|ssh| ssh.address.clone());
        let panel = TxAdmin::new(settings.clone(), opening.tunnel.zip(host), opening.state_dir);
        Some(panel.map(|panel| Box::new(panel) as Link))
    }

    fn probe<'a>(&self, set: &'a Connectors) -> Answer<'a, Reading> {
        async move { set.txadmin()?.probe().await.map(|()| Reading::default()) }.boxed()
    }

    fn checkup<'a>(&self, set: &'a Connectors) -> Answer<'a, Vec<Check>> {
        async move { Ok(set.txadmin()?.checkup().await) }.boxed()
    }

    fn look_at_server<'a>(
        &self,
        set: &'a Connectors,
    ) -> BoxFuture<'a, Option<Result<bool, Failure>>> {
        async move { Some(set.server_state().await?.map(|state| state == ServerState::Online)) }
            .boxed()
    }

    fn perform<'a>(&self, set: &'a Connectors, permit: Permit) -> Answer<'a, Accepted> {
        async move {
            match redeem(permit)? {
                PanelRequest::Stop => set.stop_server().await,
                request => set.txadmin()?.send(&request).await,
            }
        }
        .boxed()
    }
}

pub fn route(target: &Target, request: &PanelRequest) -> Result<Route, Diagnostic> {
    let panel = target
        .connections
        .get::<config::TxAdmin>()
        .ok_or_else(|| missing_table(target, "txadmin"))?;
    Ok(Route::new(request, format!("txAdmin at {}{}", panel.url, through(target, panel.tunnel))))
}
