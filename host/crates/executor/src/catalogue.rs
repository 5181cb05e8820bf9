//! What the executor needs from the connectors in order to plan. No config changes a class.

use picket_config::{Config, Target};
use picket_core::action::Class::{Risky, Safe};
use picket_core::action::{Arguments, Class, Observation, Parameter};
use picket_core::diagnostic::{Diagnostic, suggest};

use super::Route;

/// The connectors, as the executor sees them. Nothing here does any I/O.
pub trait Catalogue: Sync {
    /// Fixed when Picket is built. An action's class comes from here, and never from its request.
    fn kinds(&self) -> &[Kind];

    /// For a kind whose arguments depend on something that one of them names in the config.
    fn further_parameters(
        &self,
        target: &Target,
        kind: &str,
        given: &Arguments,
    ) -> Result<Vec<Parameter>, Diagnostic>;

    /// The kind is one of [`kinds_of`] the target. Each argument is there, and has its type.
    fn route(
        &self,
        target: &Target,
        kind: &str,
        arguments: &Arguments,
    ) -> Result<Route, Diagnostic>;

    /// Why nothing should run unasked on a server that was seen like this.
    fn why_not_ready(&self, seen: &Observation) -> Option<&'static str>;
}

#[derive(Clone)]
pub struct Kind {
    pub name: String,
    pub class: Class,
    pub parameters: Vec<Parameter>,
    /// It spends no budget, and is sent in a dry run too.
    pub is_safe_read: bool,
}

impl Kind {
    pub fn new(name: &str, class: Class, parameters: &[Parameter]) -> Self {
        Self { name: name.to_owned(), class, parameters: parameters.into(), is_safe_read: false }
    }

    pub fn safe_read(name: &str, parameters: &[Parameter]) -> Self {
        Self { is_safe_read: true, ..Self::new(name, Safe, parameters) }
    }
}

/// The catalogue's kinds, and then the target's own.
pub fn kinds_of(catalogue: &dyn Catalogue, target: &Target) -> Vec<Kind> {
    let defined = target.actions.iter().map(|action| {
        Kind::new(&action.name, if action.safe { Safe } else { Risky }, &action.parameters)
    });
    catalogue.kinds().iter().cloned().chain(defined).collect()
}

/// Grants that have no effect, which their author should know.
pub fn idle_grants(catalogue: &dyn Catalogue, config: &Config) -> Vec<Diagnostic> {
    let mut kinds = catalogue.kinds().to_vec();
    kinds.extend(config.targets.iter().flat_map(|target| kinds_of(catalogue, target)));
    kinds.sort_by_key(|kind| (kind.name.clone(), kind.class == Risky));
    kinds.dedup_by(|one, other| one.name == other.name);
    let safe = || kinds.iter().filter(|kind| kind.class == Safe).map(|kind| kind.name.as_str());
    let granted = config
        .policy
        .grants
        .iter()
        .flat_map(|grant| &grant.actions)
        .chain(&config.agent.actions)
        .chain(config.llm.iter().flat_map(|llm| &llm.actions));
    let diagnostic =
        |name: &String| match kinds.iter().find(|kind| kind.name == *name).map(|kind| kind.class) {
            Some(Safe) => None,
            Some(Risky) => Some(Diagnostic::new(
                format!("`{name}` is granted, but is RISKY and will still ask"),
                "to let something run unasked, define a [[target.action]] with `safe = true`",
            )),
            None => Some(Diagnostic::new(
                format!("`{name}` is granted, but is no action"),
                suggest(name, safe()),
            )),
        };
    granted.filter_map(diagnostic).collect()
}
