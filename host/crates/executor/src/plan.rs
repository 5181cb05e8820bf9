//! Turns a kind and its arguments into one exact operation on one connector.

use picket_config::Target;
use picket_core::action::{Arguments, Class, check_arguments};
use picket_core::diagnostic::{Diagnostic, suggest};
use picket_core::text::clipped;

use super::checks::NoChecks;
use super::{Catalogue, Checks, Operation, OperationBody, THE_SERVER, kinds_of};

/// A connector's part of a plan. It has no say in the class.
pub struct Route {
    pub operation: Operation,
    /// The connector and its address.
    pub via: String,
    pub lifecycle: Option<LifecycleChange>,
    pub caution: Option<&'static str>,
    /// Words for an approval's title, where the command would say too little: "take a profile".
    pub deed: Option<&'static str>,
    /// Its proposer chooses a file or a program on the machine that Picket runs on. That could
    /// give more rights than an approver has.
    pub reaches_picket: bool,
    pub checks: Box<dyn Checks>,
}

/// What an action starts or stops. The executor remembers it, so as not to undo a stop.
#[derive(Clone, Debug, PartialEq)]
pub enum LifecycleChange {
    StartServer,
    StopServer,
    StartPart(ServerPart),
    StopPart(ServerPart),
}

/// Something that runs within a server.
#[derive(Clone, Debug, PartialEq)]
pub struct ServerPart {
    /// What its connector calls such a thing.
    pub noun: &'static str,
    pub name: String,
}

pub struct Plan {
    pub class: Class,
    pub route: Route,
    pub subject: String,
    pub intent: Intent,
    /// It would change something, and `dry_run` is on.
    pub dry_run: bool,
}

/// Which of the gate's rules apply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intent {
    /// A SAFE read.
    Read,
    /// `listed` says that the agents' allow-list covers it.
    StartProcess { listed: bool, is_shell: bool },
    /// Anything else. Only these spend a budget.
    Change,
}

impl Route {
    pub fn new(body: &impl OperationBody, via: String) -> Self {
        let operation = Operation::new(body);
        Self {
            operation,
            via,
            lifecycle: None,
            caution: None,
            deed: None,
            reaches_picket: false,
            checks: Box::new(NoChecks),
        }
    }
}

impl Plan {
    pub fn new(
        catalogue: &dyn Catalogue,
        target: &Target,
        name: &str,
        given: &Arguments,
    ) -> Result<Self, Diagnostic> {
        let kinds = kinds_of(catalogue, target);
        let Some(kind) = kinds.iter().find(|kind| kind.name == name) else {
            let hint = suggest(name, kinds.iter().map(|kind| kind.name.as_str()));
            return Err(Diagnostic::new(
                format!("there is no action `{}`", clipped(name, 64)),
                hint,
            ));
        };
        let mut parameters = kind.parameters.clone();
        parameters.extend(catalogue.further_parameters(target, name, given)?);
        let arguments = check_arguments(given, &parameters)?;
        let route = catalogue.route(target, name, &arguments)?;
        let subject = match &route.lifecycle {
            // In one letter case, so that another spelling gets no new budget.
            Some(LifecycleChange::StartPart(part) | LifecycleChange::StopPart(part)) => {
                part.name.to_lowercase()
            }
            Some(LifecycleChange::StartServer | LifecycleChange::StopServer) => {
                THE_SERVER.to_owned()
            }
            None if kind.class == Class::Risky => format!("`{name}`"),
            None => arguments
                .values()
                .fold(format!("`{name}`"), |so_far, value| format!("{so_far} {value}")),
        };
        let intent = if kind.is_safe_read { Intent::Read } else { Intent::Change };
        let dry_run = target.safety.dry_run && !kind.is_safe_read;
        Ok(Self { class: kind.class, route, subject, intent, dry_run })
    }

    pub(super) fn checks(&self) -> &dyn Checks {
        &*self.route.checks
    }
}
