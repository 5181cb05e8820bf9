//! One target's connectors, which live and end together.

use std::any::Any;
use std::path::Path;

use picket_config::{Address, Connections, Health};
use picket_core::action::Observation;
use picket_executor::{Named, Outcome, Permit, Subject};
use tokio::runtime::Handle;

use super::connector::{Accepted, Connector, Link, Opening, misdirected, named};
use super::ssh::Tunnel;
use super::{ALL, Check, ConnectorKind, Failure, Grade, Reach, Reading};

/// Dropping this ends every connection.
pub struct Connectors {
    pub settings: Connections,
    pub health: Health,
    /// In the order of the list.
    slots: Vec<Slot>,
    runtime: Handle,
}

/// A connector that the target uses.
struct Slot {
    connector: &'static dyn Connector,
    link: Result<Link, Failure>,
    tunnel: Option<Tunnel>,
}

impl Connectors {
    /// Connects to nothing yet. Call it inside a Tokio runtime.
    pub fn new(settings: &Connections, health: &Health, state_dir: &Path) -> Self {
        let mut set = Self {
            settings: settings.clone(),
            health: health.clone(),
            slots: Vec::new(),
            runtime: Handle::current(),
        };
        for &connector in ALL {
            let slot = match connector.tunnel_to(settings).map(|to| set.open_tunnel(to)).transpose()
            {
                Ok(tunnel) => {
                    let socket = tunnel.as_ref().map(|tunnel| tunnel.socket().to_owned());
                    let link = connector.open(Opening { set: &set, tunnel: socket, state_dir });
                    link.map(|link| Slot { connector, link, tunnel })
                }
                Err(failure) => Some(Slot { connector, link: Err(failure), tunnel: None }),
            };
            set.slots.extend(slot);
        }
        set
    }

    /// Those that are probed and shown.
    pub fn parts(&self) -> Vec<ConnectorKind> {
        let monitored = self.slots.iter().filter(|slot| slot.connector.is_monitored(self));
        monitored.map(|slot| slot.connector.kind()).collect()
    }

    pub async fn probe(&self, part: ConnectorKind) -> Result<Reading, Failure> {
        let reading = self.slot(part)?.connector.probe(self).await;
        reading.map_err(|failure| self.cause(part, failure))
    }

    pub async fn checkup(&self, part: ConnectorKind) -> Vec<Check> {
        let connector = match self.slot(part) {
            Ok(slot) => slot.connector,
            Err(failure) => return vec![failure.into()],
        };
        let checks = connector.checkup(self).await.unwrap_or_else(|failure| vec![failure.into()]);
        let has_failed = checks.iter().any(|check| check.grade == Grade::Failed);
        let mut checks = self.broken_tunnel(part).map_or(checks, |failure| vec![failure.into()]);
        checks.extend(connector.after_checkup(self, has_failed).await);
        checks
    }

    /// What cannot be found out is left empty, with the reason.
    pub async fn look(&self, about: &Subject) -> Observation {
        let subject = async {
            let owner = match about {
                Subject::Server => None,
                Subject::State(subject) | Subject::Identity(subject) => named(subject.connector),
            };
            match owner {
                Some(owner) => owner.look(self, about).await,
                None => Observation::default(),
            }
        };
        let (server, mut seen) = tokio::join!(self.look_at_server(), subject);
        match server {
            Some(Ok(is_online)) => seen.server_online = Some(is_online),
            Some(Err(failure)) if seen.unchecked.is_none() => {
                seen.unchecked = Some(failure.to_string())
            }
            _ => {}
        }
        seen
    }

    /// Whether the subject comes to be running or not, as wanted. None if the server does not say.
    pub async fn reaches(&self, subject: &Named, running: bool) -> Option<bool> {
        named(subject.connector)?.reaches(self, &subject.name, running).await
    }

    /// Carries out what the executor has permitted, once.
    pub async fn perform(&self, permit: Permit) -> Outcome {
        let Some(connector) = named(permit.operation().connector()) else {
            return Outcome::Failed { why: misdirected().to_string() };
        };
        match connector.perform(self, permit).await {
            Ok(Accepted::Done(output)) => Outcome::Done { output },
            Ok(Accepted::Later(why)) => Outcome::Unverified { why },
            Err(failure) => {
                let may_have_run = failure.reach == Reach::Unknown;
                let why = self.cause(connector.kind(), failure).to_string();
                if may_have_run { Outcome::Unknown { why } } else { Outcome::Failed { why } }
            }
        }
    }

    /// Unlike dropping, this waits until the servers have been told.
    pub async fn close(mut self) {
        self.closing().await;
    }

    pub(crate) fn link<T: Any>(&self, part: ConnectorKind) -> Result<&T, Failure> {
        let link = self.slot(part)?.link.as_ref().map_err(Failure::clone)?;
        Ok(link.downcast_ref().expect("a connector asks for the type of link that it opened"))
    }

    /// Seen from its near end a broken tunnel is only a reset, so the tunnel's own failure says more.
    pub(crate) fn cause(&self, part: ConnectorKind, failure: Failure) -> Failure {
        self.broken_tunnel(part).unwrap_or(failure)
    }

    fn broken_tunnel(&self, part: ConnectorKind) -> Option<Failure> {
        self.slot(part).ok()?.tunnel.as_ref()?.last_failure()
    }

    fn slot(&self, part: ConnectorKind) -> Result<&Slot, Failure> {
        let slot = self.slots.iter().find(|slot| slot.connector.kind() == part);
        slot.ok_or_else(|| Failure::not_sent(format!("the target has no [target.{}]", part.name())))
    }

    fn open_tunnel(&self, to: Address) -> Result<Tunnel, Failure> {
        self.ssh()?.tunnel(to).map_err(|error| {
            Failure::not_sent(format!("cannot open a tunnel: {error}"))
                .hint("check that the temporary folder can be written")
        })
    }

    async fn look_at_server(&self) -> Option<Result<bool, Failure>> {
        for slot in &self.slots {
            if let Some(answer) = slot.connector.look_at_server(self).await {
                return Some(answer.map_err(|failure| self.cause(slot.connector.kind(), failure)));
            }
        }
        None
    }

    fn closing(&mut self) -> impl Future<Output = ()> + use<> {
        let slots = std::mem::take(&mut self.slots);
        async move {
            // Backwards, since each may run through one that is earlier in the list.
            for Slot { connector, link, tunnel } in slots.into_iter().rev() {
                if let Ok(link) = link {
                    connector.close(link).await;
                }
                drop(tunnel);
            }
        }
    }
}

impl Drop for Connectors {
    fn drop(&mut self) {
        let closing = self.closing();
        self.runtime.spawn(closing);
    }
}
