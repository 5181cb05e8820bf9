//! Each target's condition, which is the worst that any sign points to. Not knowing is never `well`.

use picket_api::wire::{Condition, Headline, TargetCondition};
use picket_core::finding::Severity;
use picket_store::OpenIncident;

use super::{Situation, connector_trouble, damaged, log_trouble, weight};

type Sign = (Condition, String);

impl Situation<'_> {
    /// The worst first, and otherwise in the config's order.
    pub(super) fn conditions(&self) -> Vec<TargetCondition> {
        let own = self.status.targets.iter().filter(|name| self.targets.include(name));
        let mut conditions: Vec<_> = own.map(|name| self.condition_of(name)).collect();
        conditions.sort_by_key(|target| target.condition);
        conditions
    }

    fn condition_of(&self, name: &str) -> TargetCondition {
        let is_trouble =
            |open: &&OpenIncident| open.target == name && open.severity > Severity::Info;
        let incidents = || self.open.iter().filter(is_trouble);
        let well = || (Condition::Well, "Nothing is wrong".to_owned());
        let signs = self.signs(name).into_iter();
        let (condition, reason) =
            signs.min_by_key(|(condition, _)| *condition).unwrap_or_else(well);
        let mut target = TargetCondition {
            target: name.to_owned(),
            condition,
            reason,
            incident: None,
            open: incidents().filter(|open| !open.is_consequence).count(),
        };
        // An incident says more than any other sign that is as bad.
        if let Some(worst) = incidents().next().filter(|worst| condition_for(worst) <= condition) {
            target.condition = condition_for(worst);
            target.incident = self.incident(worst).map(|found| Headline::from(&self.shown(found)));
            target.reason = match &target.incident {
                Some(found) if worst.is_clear => format!("It keeps coming back: {}", found.summary),
                Some(found) => found.summary.clone(),
                None => damaged(worst),
            };
        }
        target
    }

    /// All but incidents. Of two that are equally bad, the first is told.
    fn signs(&self, name: &str) -> Vec<Sign> {
        let status = self.status;
        let unknown = |why: &str| (Condition::Unknown, why.to_owned());
        let mut signs = Vec::new();
        if !self.is_working {
            signs.push(unknown("Picket is starting, or cannot save what it reads"));
        }
        let connectors = || status.connectors.iter().filter(|connector| connector.target == name);
        let logs = || status.sources.iter().filter(|source| source.target == name);
        if let Some(pause) = self.pause(name) {
            signs.push(pause);
        } else {
            signs.extend(connectors().filter_map(connector_trouble));
            signs.extend(logs().filter_map(log_trouble).map(|why| (Condition::Unknown, why)));
        }
        // A log that a reload has just added is in the config before it is among the sources.
        let configured = self.config.target(name).map_or(&[][..], |target| &target.logs);
        if configured.iter().any(|log| logs().all(|source| source.name != log.name)) {
            signs.push(unknown("Picket has not opened all of its logs yet"));
        }
        if logs().next().is_none() && connectors().all(|connector| connector.state == "absent") {
            signs.push(unknown("Picket has no log, connector or check to watch it by"));
        }
        if let Some(action) = self.escalations().find(|action| action.what.target == name) {
            signs.push((Condition::Failing, format!("Picket has given up: {}", action.note)));
        }
        if let Some(action) = self.unknown.iter().find(|action| action.request.target == name) {
            let id = action.id;
            let kind = &action.request.kind;
            signs.push(unknown(&format!("Action {id}, {kind}, may or may not have happened")));
        }
        // These name no pack, as a user who is limited to targets is told of none.
        let is_named = |targets: &[String]| targets.iter().any(|target| target == name);
        if status.packs.iter().any(|pack| is_named(&pack.quarantined_on)) {
            signs.push(unknown("A pack is in quarantine here, so failures may be missed"));
        }
        if status.packs.iter().any(|pack| is_named(&pack.slow_on)) {
            signs.push(unknown("A pack is running behind here, so failures may be told late"));
        }
        signs
    }
}

fn condition_for(incident: &OpenIncident) -> Condition {
    match weight(incident) {
        Severity::Critical => Condition::Critical,
        Severity::Error => Condition::Failing,
        Severity::Warning | Severity::Info => Condition::Warning,
    }
}
