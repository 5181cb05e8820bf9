//! What can be done to a FiveM server, its resources and its players.
//!
//! It has no table and no link of its own. Each kind goes through RCON or txAdmin, whichever the
//! target has and suits it best, and is checked on the game's port.

mod players;
mod profile;
mod resources;

use futures_util::FutureExt;
use picket_config::Target;
use picket_core::action::Class::{Risky, Safe};
use picket_core::action::{Arguments, Observation, Parameter, Type};
use picket_core::diagnostic::Diagnostic;
use picket_executor::{Kind, LifecycleChange, Permit, Route, Subject};

use self::players::Removal;
pub use self::resources::with_meaning_of;
use crate::connector::{Accepted, Answer, BoxFuture, Connector, redeem, unplanned};
use crate::rcon::config::Rcon;
use crate::txadmin::config::TxAdmin;
use crate::txadmin::connector::PanelRequest;
use crate::{ConnectorKind, Connectors, rcon, txadmin};

pub const GAME_PORT: u16 = 30120;
const FIVEM: ConnectorKind = ConnectorKind("fivem");
const RCON_ONLY_QUITS: &str =
    "RCON can only quit. The server comes back only if txAdmin or a service manager starts it.";
const MAY_COME_BACK: &str =
    "txAdmin or a service manager may start the server again, and RCON cannot start it.";

pub struct FiveMConnector;

impl Connector for FiveMConnector {
    fn kind(&self) -> ConnectorKind {
        FIVEM
    }

    fn actions(&self) -> Vec<Kind> {
        let resource = [Parameter::new("resource", Type::Name)];
        let player = || Parameter::new("player", Type::Integer);
        let reason = || Parameter::new("reason", Type::Message).or("Removed by an administrator");
        vec![
            Kind::new("resource.restart", Safe, &resource),
            Kind::new("resource.stop", Risky, &resource),
            Kind::new("server.start", Risky, &[]),
            Kind::new("server.stop", Risky, &[]),
            Kind::new("server.restart", Risky, &[]),
            Kind::new("server.profile", Risky, &[]),
            Kind::new("server.announce", Risky, &[Parameter::new("message", Type::Message)]),
            Kind::new("player.kick", Risky, &[player(), reason()]),
            Kind::new(
                "player.ban",
                Risky,
                &[player(), Parameter::new("duration", Type::BanLength), reason()],
            ),
        ]
    }

    fn route(
        &self,
        target: &Target,
        kind: &str,
        arguments: &Arguments,
    ) -> Result<Route, Diagnostic> {
        let get = |name: &str| arguments[name].clone();
        let player = || get("player").parse::<u32>().expect("nine digits fit");
        let has_rcon = target.connections.has::<Rcon>();
        let has_panel = target.connections.has::<TxAdmin>();
        let by_console = |line| rcon::connector::route(target, line);
        let by_panel = |request| txadmin::connector::route(target, &request);
        // RCON answers with the console's own words, where txAdmin says only "sent".
        let console_first = |line, request| {
            if has_rcon || !has_panel { by_console(line) } else { by_panel(request) }
        };
        // txAdmin would undo a `quit`, and its kicks and announcements need no stock resource.
        let prefers_panel = has_panel || !has_rcon;
        let panel_first =
            |request, line| if prefers_panel { by_panel(request) } else { by_console(line) };
        Ok(match kind {
            "resource.restart" => {
                let name = get("resource");
                let request = PanelRequest::EnsureResource(name.clone());
                resources::starting(&name, console_first(format!("ensure {name}"), request)?)
            }
            "resource.stop" => {
                let name = get("resource");
                let request = PanelRequest::StopResource(name.clone());
                resources::stopping(&name, console_first(format!("stop {name}"), request)?)
            }
            "server.start" => Route {
                lifecycle: Some(LifecycleChange::StartServer),
                ..by_panel(PanelRequest::Start)?
            },
            "server.stop" => Route {
                lifecycle: Some(LifecycleChange::StopServer),
                caution: (!prefers_panel).then_some(MAY_COME_BACK),
                ..panel_first(PanelRequest::Stop, "quit".into())?
            },
            "server.restart" => Route {
                lifecycle: Some(LifecycleChange::StartServer),
                caution: (!prefers_panel).then_some(RCON_ONLY_QUITS),
                ..panel_first(PanelRequest::Restart, "quit".into())?
            },
            "server.profile" => profile::route(target)?,
            "server.announce" => {
                let line = format!("say \"{}\"", get("message"));
                panel_first(PanelRequest::Announce(get("message")), line)?
            }
            "player.kick" => {
                let id = player();
                let line = format!("clientkick {id} \"{}\"", get("reason"));
                let request = PanelRequest::Kick { id, reason: get("reason") };
                Route { checks: Box::new(Removal { id }), ..panel_first(request, line)? }
            }
            "player.ban" => {
                let id = player();
                let request =
                    PanelRequest::Ban { id, reason: get("reason"), duration: get("duration") };
                Route { checks: Box::new(Removal { id }), ..by_panel(request)? }
            }
            _ => return Err(unplanned()),
        })
    }

    /// Restarting a resource that was running cannot be taken back, and nor can a kick.
    fn inverse(&self, kind: &str, before: &Observation) -> Option<&'static str> {
        match (kind, before.resource_running) {
            ("resource.stop", Some(true)) => Some("resource.restart"),
            ("resource.restart", Some(false)) => Some("resource.stop"),
            ("server.stop", _) => Some("server.start"),
            ("server.start", _) => Some("server.stop"),
            _ => None,
        }
    }

    fn look<'a>(&self, set: &'a Connectors, subject: &'a Subject) -> BoxFuture<'a, Observation> {
        match subject {
            Subject::State(resource) => resources::look(set, &resource.name).boxed(),
            Subject::Identity(player) => {
                players::look(set, player.name.parse().expect("its checks wrote a number")).boxed()
            }
            Subject::Server => async { Observation::default() }.boxed(),
        }
    }

    fn reaches<'a>(
        &self,
        set: &'a Connectors,
        name: &'a str,
        running: bool,
    ) -> BoxFuture<'a, Option<bool>> {
        resources::reaches(set, name, running).boxed()
    }

    fn perform<'a>(&self, set: &'a Connectors, permit: Permit) -> Answer<'a, Accepted> {
        async move { profile::take(set.rcon()?, &redeem(permit)?).await.map(Accepted::Done) }
            .boxed()
    }
}

/// Whether the target has a way to reach a FiveM server's console.
pub fn is_fivem(target: &Target) -> bool {
    target.connections.has::<Rcon>() || target.connections.has::<TxAdmin>()
}

/// What a server would say if the action were needed. It is for a replay that has no real answer.
pub fn assumed_observation(subject: &Subject) -> Observation {
    Observation {
        resource_running: matches!(subject, Subject::State(_)).then_some(false),
        player_online: matches!(subject, Subject::Identity(_)).then_some(true),
        ..Observation::default()
    }
}
