//! Tells the packs when a connector, a log or a check goes down, and when it is back.
//!
//! What is down is saved with the findings, so an outage that ends while Picket is stopped still
//! gets its all-clear.

use std::time::{Duration, Instant};

use picket_connectors::ConnectorKind;
use picket_engine::contract::types::Pairs;
use picket_store::{Outage, Outages, Part};

use super::{Pipeline, Signal};

/// A source that has been failing for this long is worth telling of.
const SOURCE_DOWN_AFTER: Duration = Duration::from_secs(10);
const LOOK_AGAIN: Duration = Duration::from_secs(1);

/// The kinds of signal about one kind of part.
struct Kinds {
    field: &'static str,
    down: &'static str,
    up: &'static str,
    removed: &'static str,
}

const CONNECTOR: Kinds = Kinds {
    field: "connector",
    down: "connector-down",
    up: "connector-up",
    removed: "connector-removed",
};
const SOURCE: Kinds = Kinds {
    field: "source",
    down: "source-failing",
    up: "source-recovered",
    removed: "source-removed",
};
const CHECK: Kinds =
    Kinds { field: "check", down: "check-down", up: "check-up", removed: "check-removed" };
const CERTIFICATE: Kinds = Kinds {
    field: "check",
    down: "certificate-bad",
    up: "certificate-good",
    removed: "certificate-removed",
};

impl Pipeline {
    pub(super) fn begin_outage(&mut self, outage: Outage, fields: Pairs) {
        self.outages.insert(outage.clone());
        self.tell_of_outage(outage, |kinds| kinds.down, fields);
    }

    pub(super) fn end_outage(&mut self, outage: Outage) {
        if self.outages.remove(&outage) {
            self.tell_of_outage(outage, |kinds| kinds.up, Pairs::new());
        }
    }

    pub(super) fn end_outages_of_what_has_left(&mut self) {
        let config = self.shared.config();
        let check = |target: &str, name: &str| {
            config.target(target).ok()?.checks.iter().find(|check| check.name == name)
        };
        let status = self.shared.status();
        let has_left = |Outage { target, part }: &Outage| match part {
            Part::Connector(name) => status
                .targets
                .get(target)
                .is_none_or(|report| report.connectors.keys().all(|kind| kind.name() != name)),
            Part::Source(name) => self.sources.keys().all(|id| id.name != *name),
            Part::Check(name) => check(target, name).is_none(),
            Part::Certificate(name) => {
                check(target, name).is_none_or(|check| !check.is_of_certificate())
            }
        };
        let left: Vec<Outage> = self.outages.extract_if(.., has_left).collect();
        drop(status);
        for outage in left {
            self.tell_of_outage(outage, |kinds| kinds.removed, Pairs::new());
        }
    }

    pub(super) fn next_look_at_failing_sources(&self) -> Option<Instant> {
        let is_untold = |name: &str| {
            !self
                .outages
                .iter()
                .any(|outage| matches!(&outage.part, Part::Source(told) if told == name))
        };
        let untold = self
            .sources
            .iter()
            .filter(|(id, source)| source.failing_since.is_some() && is_untold(&id.name));
        let due = untold.filter_map(|(_, source)| source.failing_since).min()? + SOURCE_DOWN_AFTER;
        // It may be overdue only because its SSH is down, and nothing wakes this when that is back.
        let now = Instant::now();
        Some(if due > now { due } else { now + LOOK_AGAIN })
    }

    /// A log behind an SSH that is down is no news of its own.
    pub(super) fn report_failing_sources(&mut self) {
        let mut failing = Vec::new();
        for (id, source) in &self.sources {
            let is_down =
                source.failing_since.is_some_and(|since| since.elapsed() >= SOURCE_DOWN_AFTER);
            let Some(error) = source.report.state.error().filter(|_| is_down) else { continue };
            let outage = Outage { target: id.target.clone(), part: Part::Source(id.name.clone()) };
            if !self.outages.contains(&outage)
                && !self.shared.status().is_down(&id.target, ConnectorKind::SSH)
            {
                failing.push((outage, vec![("error".to_owned(), error.to_owned())]));
            }
        }
        for (outage, fields) in failing {
            self.begin_outage(outage, fields);
        }
    }

    fn tell_of_outage(
        &mut self,
        outage: Outage,
        kind: fn(&Kinds) -> &'static str,
        mut fields: Pairs,
    ) {
        let parts = self.outages.iter().map(|outage| outage.part.clone()).collect();
        self.intake.changes.outages = Some(Outages { target: self.target.clone(), parts });
        let (kinds, name) = match outage.part {
            Part::Connector(name) => (CONNECTOR, name),
            Part::Source(name) => (SOURCE, name),
            Part::Check(name) => (CHECK, name),
            Part::Certificate(name) => (CERTIFICATE, name),
        };
        fields.insert(0, (kinds.field.to_owned(), name));
        self.signal(Signal { kind: kind(&kinds), fields });
    }
}
