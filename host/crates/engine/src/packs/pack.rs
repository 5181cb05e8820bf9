//! One version of one pack: what it declared, its instances, and its record of faults.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use picket_core::diagnostic::Diagnostic;
use picket_core::pattern::Pattern;
use picket_core::probe::{Probe, Question, Source};
use picket_core::text::clipped;
use picket_core::time::Millis;

use super::quarantine::Quarantines;
use super::slow_targets::SlowTargets;
use super::{manifest, probes};
use crate::contract::records::Selection;
use crate::contract::types::{Batch, Finding, Manifest, Rule};
use crate::sandbox::{Asked, Attachments, Fault, Guest, Handled, LinkedComponent, PackState, Pool};

/// How long an instance that only a busy moment needed is kept for the next one.
const SPARES_KEPT_FOR: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Builtin,
    File(PathBuf),
}

impl Origin {
    /// None for a built-in.
    pub fn file(&self) -> Option<String> {
        match self {
            Self::Builtin => None,
            Self::File(path) => Some(path.to_string_lossy().into_owned()),
        }
    }
}

pub struct Pack {
    pub manifest: Manifest,
    pub patterns: Arc<[Arc<Pattern>]>,
    pub probes: Vec<Probe>,
    pub origin: Origin,
    /// The SHA-256 of its file, which tells this version from others. None for a built-in.
    pub digest: Option<String>,
    /// Some rule of its may propose an action.
    pub can_act: bool,
    rule_positions: HashMap<String, usize>,
    /// One for each trigger.
    selections: Vec<Option<Selection>>,
    instances: Arc<Pool>,
    health: Mutex<Health>,
}

#[derive(Clone, Default)]
pub struct Health {
    pub events: u64,
    pub busy: Duration,
    /// Hits, stored values, wake-ups and proposals given up at a limit.
    pub shed: u64,
    pub faults: u64,
    pub last_fault: Option<String>,
    pub quarantines: Quarantines,
    pub slow_targets: SlowTargets,
}

impl Pack {
    pub const MAX_BEFORE: u64 = manifest::MAX_BEFORE as u64;
    pub const MAX_AFTER: usize = manifest::MAX_AFTER as usize;

    pub fn start(
        origin: Origin,
        digest: Option<String>,
        template: LinkedComponent,
        source: Option<String>,
        previous: Option<&Pack>,
    ) -> Result<Self, Diagnostic> {
        let instances = Pool::new(template, source.map(Arc::from), origin == Origin::Builtin);
        let (mut guest, described) = instances.start().map_err(|fault| {
            Diagnostic::new(format!("while starting, the pack {fault}"), "see docs/limits.md")
        })?;
        let manifest = described?;
        manifest::check(&manifest)?;
        let probes = guest.take_probes();
        probes::check(&probes, &manifest)?;
        let selections = guest.take_selections();
        instances.put_back(guest);
        let ids = manifest.rules.iter().map(|rule| rule.id.clone());
        Ok(Self {
            patterns: manifest::patterns(
                &manifest,
                previous.map_or(&[], |previous| &previous.patterns),
            )?,
            can_act: manifest.rules.iter().any(|rule| !rule.actions.is_empty()),
            rule_positions: ids.zip(0..).collect(),
            selections: manifest::selections(&manifest, selections)?,
            manifest,
            probes,
            origin,
            digest,
            instances,
            health: Mutex::default(),
        })
    }

    /// The same version with instances and a record of its own, so that using it leaves no
    /// trace on this one.
    pub fn twin(&self) -> Self {
        Self {
            manifest: self.manifest.clone(),
            patterns: self.patterns.clone(),
            probes: self.probes.clone(),
            origin: self.origin.clone(),
            digest: self.digest.clone(),
            can_act: self.can_act,
            rule_positions: self.rule_positions.clone(),
            selections: self.selections.clone(),
            instances: self.instances.twin(),
            health: Mutex::new(Health {
                quarantines: self.health().quarantines,
                ..Health::default()
            }),
        }
    }

    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    pub fn rule(&self, id: &str) -> Option<&Rule> {
        self.rule_positions.get(id).map(|&position| &self.manifest.rules[position])
    }

    pub fn probe(&self, name: &str) -> Option<&Probe> {
        self.probes.iter().find(|probe| probe.name == name)
    }

    pub fn selection(&self, trigger: usize) -> Option<&Selection> {
        self.selections[trigger].as_ref()
    }

    pub fn pattern(&self, id: u32) -> &Pattern {
        &self.patterns[id as usize]
    }

    /// Either all of the call's changes to `state` hold, or none do. Several threads may call this
    /// at once, and each gets an instance of its own.
    pub fn handle(
        &self,
        batch: &Batch,
        attachments: &Attachments,
        state: &mut PackState,
    ) -> Result<Handled, Fault> {
        let guest = self.instances.take();
        let started = Instant::now();
        let result = guest.and_then(|guest| self.call(guest, batch, attachments, state));
        match result {
            Ok(_) => state.commit(),
            Err(_) => state.roll_back(),
        }
        let shed = state.take_shed();
        if matches!(result, Err(Fault::Retired)) {
            return result;
        }
        let mut health = self.health.lock().unwrap();
        health.events += batch.events.len() as u64;
        health.busy += started.elapsed();
        health.shed += shed;
        result
    }

    fn call(
        &self,
        mut guest: Guest,
        batch: &Batch,
        attachments: &Attachments,
        state: &mut PackState,
    ) -> Result<Handled, Fault> {
        let handled =
            guest.handle(batch, attachments, &self.patterns, self.manifest.wakes, state)?;
        for finding in &handled.findings {
            self.check(finding, batch).map_err(Fault::Contract)?;
        }
        let said = handled.said.iter().map(|said| said.event);
        let mut events = said.chain(handled.asked.iter().map(|asked| asked.event));
        if let Some(event) = events.find(|event| *event as usize >= batch.events.len()) {
            return Err(Fault::Contract(format!("there is no event {event}")));
        }
        for asked in &handled.asked {
            self.check_question(asked).map_err(Fault::Contract)?;
        }
        self.instances.put_back(guest);
        Ok(handled)
    }

    fn check(&self, finding: &Finding, batch: &Batch) -> Result<(), String> {
        let shown = |name: &str| clipped(name, 64);
        if finding.event as usize >= batch.events.len() {
            return Err(format!("there is no event {}", finding.event));
        }
        let rule = self.rule(&finding.rule);
        let rule =
            rule.ok_or_else(|| format!("rule `{}` was not declared", shown(&finding.rule)))?;
        for proposal in &finding.proposals {
            if !rule.actions.contains(&proposal.kind) {
                return Err(format!(
                    "rule `{}` may not propose `{}`",
                    rule.id,
                    shown(&proposal.kind)
                ));
            }
            if proposal
                .proof
                .as_ref()
                .is_some_and(|proof| proof.pattern as usize >= self.patterns.len())
            {
                return Err("a proof's pattern was not declared".to_owned());
            }
        }
        Ok(())
    }

    fn check_question(&self, asked: &Asked) -> Result<(), String> {
        let name = clipped(&asked.probe, 64);
        let probe =
            self.probe(&asked.probe).ok_or_else(|| format!("probe `{name}` was not declared"))?;
        if (probe.source == Source::Files) == (asked.question == Question::AsDeclared) {
            return Err(format!("probe `{name}` does not take that kind of question"));
        }
        Ok(())
    }

    /// Ends this version's running calls at the next tick, and later ones at once, with
    /// [`Fault::Retired`].
    pub fn retire(&self) {
        self.instances.retire();
    }

    /// Frees the instances that have not been needed for a while. One stays.
    pub fn drop_spare_instances(&self) {
        self.instances.drop_spares(SPARES_KEPT_FOR);
    }

    /// Says so if the packs have lately needed more memory than they share, and this one the most.
    pub fn memory_diagnostic(&self) -> Option<Diagnostic> {
        let Origin::File(path) = &self.origin else { return None };
        Some(self.instances.shortage()?.diagnostic().in_file(path))
    }

    pub fn record_fault(&self, fault: &Fault) {
        let mut health = self.health.lock().unwrap();
        health.faults += 1;
        health.last_fault = Some(fault.to_string());
    }

    /// Records a fault that the pack itself caused. Returns the length of the quarantine, if one
    /// begins.
    pub fn blame(&self, target: &str, now: Millis) -> Option<Millis> {
        // A built-in has no file to mend, and a hostile log must not be able to switch it off.
        if self.origin == Origin::Builtin {
            return None;
        }
        self.health.lock().unwrap().quarantines.record_fault(target, now)
    }

    pub fn record_shed(&self, count: u64) {
        self.health.lock().unwrap().shed += count;
    }

    pub fn with_slow_targets<T>(&self, change: impl FnOnce(&mut SlowTargets) -> T) -> T {
        change(&mut self.health.lock().unwrap().slow_targets)
    }

    pub fn has_faulted_lately(&self, target: &str, now: Millis) -> bool {
        self.health.lock().unwrap().quarantines.has_faulted_lately(target, now)
    }

    pub fn quarantined_until(&self, target: &str, now: Millis) -> Option<Millis> {
        self.health.lock().unwrap().quarantines.until(target, now)
    }

    pub fn health(&self) -> Health {
        self.health.lock().unwrap().clone()
    }

    /// Resets the pack's health, so that its inline tests leave no trace in the figures.
    pub fn forget_health(&self) {
        *self.health.lock().unwrap() = Health::default();
    }
}
