//! What a connector is. Each folder implements this once, and `lib.rs` lists them.

use std::any::Any;
use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use futures_util::FutureExt;
pub(crate) use futures_util::future::BoxFuture;
use picket_config::{Address, Connections, ConnectorTable, Target, TargetReader};
use picket_core::action::{Arguments, Observation, Parameter};
use picket_core::diagnostic::Diagnostic;
use picket_executor::{Kind, OperationBody, Permit, Route, Subject};

use crate::{ALL, Check, Connectors, Failure, Reading};

/// A connector's name: the key of its table, and what `picket status` calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConnectorKind(pub(crate) &'static str);

/// What a connector keeps for one target, such as its connection.
pub(crate) type Link = Box<dyn Any + Send + Sync>;

pub(crate) type Answer<'a, T> = BoxFuture<'a, Result<T, Failure>>;

/// The other side's word on a request that it took.
#[derive(Debug, PartialEq)]
pub enum Accepted {
    /// With its output.
    Done(String),
    /// It is still to happen, for this reason.
    Later(String),
}

pub(crate) struct Opening<'a> {
    /// With the links of the connectors before this one in the list.
    pub set: &'a Connectors,
    /// The socket that leads to [`Connector::tunnel_to`].
    pub tunnel: Option<PathBuf>,
    pub state_dir: &'a Path,
}

/// Each default is for a connector that lacks that ability.
pub(crate) trait Connector: Sync {
    fn kind(&self) -> ConnectorKind;

    // Its config.

    fn table(&self) -> Option<ConnectorTable> {
        None
    }

    /// It can see the settings of the connectors before it in the list.
    fn read_config(&self, _: &mut TargetReader) -> Result<(), Diagnostic> {
        Ok(())
    }

    // Its kinds of action. These do no I/O, so that a replay can use them.

    fn actions(&self) -> Vec<Kind> {
        Vec::new()
    }

    /// See [`picket_executor::Catalogue::further_parameters`].
    fn further_parameters(
        &self,
        _: &Target,
        _kind: &str,
        _: &Arguments,
    ) -> Result<Vec<Parameter>, Diagnostic> {
        Ok(Vec::new())
    }

    /// For one of its [`Self::actions`], whose arguments have been checked.
    fn route(&self, _: &Target, _kind: &str, _: &Arguments) -> Result<Route, Diagnostic> {
        Err(unplanned())
    }

    /// The kind that, with the same arguments, puts back what this one changed on a server that
    /// was seen like this just before.
    fn inverse(&self, _kind: &str, _before: &Observation) -> Option<&'static str> {
        None
    }

    /// See [`picket_executor::Catalogue::why_not_ready`].
    fn why_not_ready(&self, _: &Observation) -> Option<&'static str> {
        None
    }

    // Its link to a target.

    /// The address to reach through the target's SSH.
    fn tunnel_to(&self, _: &Connections) -> Option<Address> {
        None
    }

    /// Connects to nothing yet. None if the target does not use this connector.
    fn open(&self, _: Opening) -> Option<Result<Link, Failure>> {
        None
    }

    /// Whether its link is probed, and shown in `picket status`.
    fn is_monitored(&self, _: &Connectors) -> bool {
        true
    }

    fn probe<'a>(&self, _: &'a Connectors) -> Answer<'a, Reading> {
        async { Ok(Reading::default()) }.boxed()
    }

    fn checkup<'a>(&self, _: &'a Connectors) -> Answer<'a, Vec<Check>> {
        async { Ok(Vec::new()) }.boxed()
    }

    /// What `doctor` adds, once it is known whether the checkup has failed.
    fn after_checkup<'a>(
        &self,
        _: &'a Connectors,
        _has_failed: bool,
    ) -> BoxFuture<'a, Option<Check>> {
        async { None }.boxed()
    }

    /// For a subject that its own checks named.
    fn look<'a>(&self, _: &'a Connectors, _: &'a Subject) -> BoxFuture<'a, Observation> {
        async { Observation::default() }.boxed()
    }

    /// Whether the server is up. None if this connector has no say in that.
    fn look_at_server<'a>(
        &self,
        _: &'a Connectors,
    ) -> BoxFuture<'a, Option<Result<bool, Failure>>> {
        async { None }.boxed()
    }

    /// Whether what has this name comes to be running or not, as wanted. None if nothing says.
    fn reaches<'a>(
        &self,
        _: &'a Connectors,
        _name: &'a str,
        _running: bool,
    ) -> BoxFuture<'a, Option<bool>> {
        async { None }.boxed()
    }

    /// The only way in which a connector changes anything.
    fn perform<'a>(&self, _: &'a Connectors, _: Permit) -> Answer<'a, Accepted> {
        async { Err(misdirected()) }.boxed()
    }

    /// For a link whose server should be told that it is ending.
    fn close(&self, _: Link) -> BoxFuture<'static, ()> {
        async {}.boxed()
    }
}

impl ConnectorKind {
    pub fn name(self) -> &'static str {
        self.0
    }

    fn position(self) -> Option<usize> {
        ALL.iter().position(|connector| connector.kind() == self)
    }
}

/// In the order of the list.
impl Ord for ConnectorKind {
    fn cmp(&self, other: &Self) -> Ordering {
        self.position().cmp(&other.position())
    }
}

impl PartialOrd for ConnectorKind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub(crate) fn named(name: &str) -> Option<&'static dyn Connector> {
    ALL.iter().copied().find(|connector| connector.kind().name() == name)
}

pub(crate) fn redeem<T: OperationBody>(permit: Permit) -> Result<T, Failure> {
    permit.redeem().ok_or_else(misdirected)
}

pub(crate) fn misdirected() -> Failure {
    Failure::not_sent("the permit is for something else")
}

pub(crate) fn unplanned() -> Diagnostic {
    Diagnostic::new("Picket cannot do this", "please report it")
}

pub(crate) fn missing_table(target: &Target, table: &str) -> Diagnostic {
    let message = format!("target `{}` has no connector for this", target.name);
    Diagnostic::new(message, format!("add a [target.{table}] to the config"))
}
