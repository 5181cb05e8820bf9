//! Keeps watches running, and tells their owners of matches and exits.

use std::path::PathBuf;

use anyhow::Result;
use picket_config::ConfiguredWatch;
use picket_connectors::Ending;
use picket_core::action::Origin;
use picket_core::diagnostic::Diagnostic;
use picket_core::finding::{Finding, Severity};
use picket_core::incident::Incident;
use picket_core::job::{JobId, JobOwnership, Pattern, Watch, WatchState};
use picket_core::notice::Owner;
use picket_core::redact::Level;
use picket_core::report::{Mended, Report};
use picket_core::rights::Targets;
use picket_core::text::printable;
use picket_core::time::{DAY, Millis};
use picket_engine::diagnosis::{Judgement, PlacedReport, in_order};
use picket_engine::loading::{Loader, PackFile};
use picket_engine::packs::{ActivePack, PackSet};
use picket_platform::clock;
use picket_store::IncidentFilter;

use super::output::{Found, Output};
use super::results::Results;
use super::{Jobs, notices};
use crate::service::Scope;

/// As many as one rule can have.
const MAX_INHERITED_INCIDENTS: u32 = 1000;

/// What becomes of a watch once its processes have gone.
#[derive(Clone, Copy, PartialEq)]
pub enum Afterwards {
    Restart,
    Keep,
    Remove,
}

impl Jobs {
    pub(super) fn restore_watches(&mut self) -> Result<()> {
        if self.scope == Scope::Tasks {
            return Ok(());
        }
        for mut watch in self.store.watches()? {
            let job = JobId::Watch(watch.id.clone());
            let process_identity = watch.ownership.process_identity.clone();
            let action = watch.ownership.action;
            let was_pending = watch.state == WatchState::Pending && !watch.is_stopped;
            let starts_again = watch.state == WatchState::Running
                || watch.ownership.origin == Origin::Config && !was_pending;
            if starts_again && !watch.is_stopped {
                watch.enter(WatchState::Pending, String::new(), clock::now());
            }
            self.watches.insert(watch.id.clone(), watch);
            self.changed(job.clone());
            if let Some(process_identity) = process_identity {
                self.clear_leftovers(job.clone(), process_identity);
            }
            if was_pending && let Some(action) = action {
                self.follow_start(&job, action, false);
            }
        }
        self.configure_watches(&[]);
        Ok(())
    }

    /// A configured watch that is as it was `before` is left alone, running or not.
    pub(super) fn configure_watches(&mut self, before: &[ConfiguredWatch]) {
        let config = self.config.clone();
        let wanted = if self.scope == Scope::Tasks { &[] } else { &config.watches.configured[..] };
        let is_dropped = |watch: &&Watch| {
            watch.ownership.origin == Origin::Config && wanted.iter().all(|new| new.id != watch.id)
        };
        let dropped: Vec<String> =
            self.watches.values().filter(is_dropped).map(|watch| watch.id.clone()).collect();
        for id in &dropped {
            self.stop_watch(id, Afterwards::Remove);
        }
        for ConfiguredWatch { id, launch, patterns, notify } in
            wanted.iter().filter(|watch| !before.contains(watch)).cloned()
        {
            let ownership =
                JobOwnership::new(Origin::Config, Owner { channels: notify, ..Owner::default() });
            let new = Watch::new(id.clone(), ownership, launch, patterns, clock::now());
            let watch = self.watches.entry(id.clone()).or_insert_with(|| new.clone());
            let is_same = (&watch.launch, &watch.patterns, &watch.ownership.owner)
                == (&new.launch, &new.patterns, &new.ownership.owner);
            if !is_same || watch.leaving || watch.ownership.origin != Origin::Config {
                let process_identity = watch.ownership.process_identity.take();
                *watch = new;
                watch.ownership.process_identity = process_identity;
                self.stop_watch(&id, Afterwards::Restart);
            }
            self.changed(JobId::Watch(id));
        }
    }

    pub(super) fn stop_watch(&mut self, id: &str, afterwards: Afterwards) {
        let job = JobId::Watch(id.to_owned());
        self.withdraw_start(&job);
        self.runs.entry(job.clone()).and_modify(|run| run.lifeline = None);
        let Some(watch) = self.watches.get_mut(id) else { return };
        watch.leaving = afterwards == Afterwards::Remove;
        watch.is_stopped = afterwards == Afterwards::Keep;
        if afterwards == Afterwards::Restart {
            watch.enter(WatchState::Pending, String::new(), clock::now());
        }
        self.changed(job);
    }

    pub(super) fn tick_watches(&mut self) {
        let now = clock::now();
        for id in self.watches.keys().cloned().collect::<Vec<_>>() {
            self.release_matches(&id, self.config.watches.throttle);
            let job = JobId::Watch(id.clone());
            let mended = self.results.get_mut(&id).map(|results| results.settle(now));
            self.recover(&job, mended.unwrap_or_default());
            let watch = &self.watches[&id];
            let is_stale = watch.state == WatchState::Exited
                && !watch.is_stopped
                && now.saturating_sub(watch.updated) > DAY;
            if self.runs.contains_key(&job) {
                continue;
            } else if watch.leaving || is_stale && watch.ownership.origin != Origin::Config {
                self.watches.remove(&id);
                self.results.remove(&id);
                self.changed(job);
            } else if watch.is_stopped && watch.state != WatchState::Exited {
                let stop = |watch: &mut Watch| {
                    watch.enter(WatchState::Exited, "was stopped".to_owned(), now);
                };
                self.watches.entry(id).and_modify(stop);
                self.changed(job);
            } else if watch.state == WatchState::Pending
                && watch.ownership.action.is_none()
                && self.stopping.is_none()
            {
                self.ask_to_start(&job, &watch.launch.clone(), format!("to watch it as `{id}`"));
            }
        }
    }

    /// A task's findings only explain its attempt, so they raise no incident.
    pub(super) fn take_findings(&mut self, job: &JobId, found: Found) {
        let Found { findings, reports, shadowed, mut matches, has_patterns } = found;
        let now = clock::now();
        for finding in shadowed {
            self.unsaved.changes.shadowed.add(&job.to_string(), finding, now);
        }
        let JobId::Watch(id) = job else { return };
        let Some(watch) = self.watches.get_mut(id) else { return };
        if !has_patterns && !matches.is_empty() {
            // Without patterns of its own, a watch has one match for each finding.
            let mutes = self.store.mutes(Some(&job.to_string())).unwrap_or_default();
            let mut is_muted =
                findings.iter().map(|found| mutes.iter().any(|mute| mute.covers_finding(found)));
            matches.retain(|_| is_muted.next() != Some(true));
        }
        let changes = &mut self.unsaved.changes;
        let results = self.results.entry(id.clone()).or_default();
        for judgement in in_order(findings, reports) {
            match judgement {
                Judgement::Finding(mut finding) => {
                    self.keys.assign(&mut finding, &self.packs, &mut changes.templates);
                    results.add_finding(&finding, now);
                    changes.sightings.add(&job.to_string(), &finding, now);
                    let already_told = !has_patterns || finding.fallback;
                    changes.findings.add(
                        &job.to_string(),
                        Finding { already_told, ..finding },
                        now,
                    );
                }
                Judgement::Report(PlacedReport { report, pack, line, .. }) => match report {
                    // A watch tells of its own starts and stops, so a phase only marks its results.
                    Report::Phase { phase, note } => results.add_phase(&pack, phase, note, now),
                    Report::Progress => {}
                    Report::Recovered { ref what, .. } => {
                        results.add_recovery(what);
                        changes.findings.report(&job.to_string(), pack, report, line > 0);
                    }
                },
            }
        }
        if !has_patterns && !matches.is_empty() {
            let silenced = self.store.silenced_titles(&job.to_string(), now).unwrap_or_default();
            matches.retain(|burst| !silenced.contains(&burst.label));
        }
        for burst in matches {
            self.unsaved.jobs.insert(job.clone());
            if let Some(burst) = watch.fold(burst, now) {
                self.unsaved.notices.push(notices::of_match(watch, burst));
                self.unsaved.urgent = true;
            }
        }
    }

    pub(super) fn begin_results(&mut self, id: &str) -> Result<()> {
        let target = JobId::Watch(id.to_owned()).to_string();
        let filter = IncidentFilter {
            targets: &Targets::one(&target),
            is_resolved: Some(false),
            ..IncidentFilter::ALL
        };
        let open = self.store.incidents_matching(&filter, MAX_INHERITED_INCIDENTS, clock::now())?;
        self.results.insert(id.to_owned(), Results::after(open.iter().map(Incident::worst)));
        Ok(())
    }

    fn recover(&mut self, job: &JobId, mended: Vec<Mended>) {
        for what in mended {
            let Mended::Incident { pack, .. } = what.clone() else { continue };
            let report = Report::Recovered { what, summary: None };
            self.unsaved.changes.findings.report(&job.to_string(), pack, report, true);
        }
    }

    pub(super) fn watch_gone(&mut self, id: &str, mut seen: Option<(Ending, Output)>) {
        let job = JobId::Watch(id.to_owned());
        let now = clock::now();
        if let Some((ending, output)) = &mut seen {
            let found = output.finish(&self.packs, Some(*ending), now);
            self.take_findings(&job, found);
            // A program that is told to stop may exit with 0 too.
            let was_stopped = self.stopping.is_some()
                || self.watches.get(id).is_none_or(|watch| {
                    watch.leaving || watch.is_stopped || watch.state == WatchState::Pending
                });
            if was_stopped {
                self.results.remove(id);
            } else if let Some(results) = self.results.get_mut(id) {
                let mended = results.end(*ending == Ending::Code(0), now);
                self.recover(&job, mended);
            }
        }
        // Throttled matches are released first, so that they never hold back the notice of the
        // exit.
        self.release_matches(id, 0);
        self.changed(job);
        let Some(watch) = self.watches.get_mut(id) else { return };
        watch.ownership.process_identity = None;
        // A watch that stops with the daemon keeps its state, so that it starts again with the
        // daemon.
        let Some((ending, output)) = seen.filter(|_| self.stopping.is_none() || watch.leaving)
        else {
            return;
        };
        let restarts = watch.state == WatchState::Pending && !watch.is_stopped;
        let asked = if watch.leaving {
            ", as it was unwatched"
        } else if watch.is_stopped {
            ", as it was stopped"
        } else if restarts {
            ", to be restarted"
        } else {
            ""
        };
        let has_failed = ending != Ending::Code(0) && asked.is_empty();
        watch.enter(WatchState::Exited, format!("{ending}{asked}"), now);
        watch.has_failed = has_failed;
        let finding =
            output.diagnosis.as_ref().filter(|_| has_failed && output.diagnosis_is_recent());
        let diagnosis = finding.map(notices::told);
        watch.diagnosis =
            diagnosis.as_ref().map(|text| self.config.redactor.redact(text, Level::Secrets));
        let severity = if has_failed { Severity::Error } else { Severity::Info };
        tracing::info!("watch {id} {}", watch.note);
        self.unsaved.notices.push(notices::of_exit(
            watch,
            severity,
            diagnosis,
            output.last_lines(),
        ));
        if restarts {
            watch.enter(WatchState::Pending, String::new(), now);
        }
    }

    pub(super) fn watch_not_started(&mut self, id: &str, why: &str) {
        let Some(watch) = self.watches.get_mut(id) else { return };
        watch.ownership.process_identity = None;
        watch.enter(
            WatchState::Exited,
            format!("was not started: {}", self.config.redactor.redact(why, Level::Secrets)),
            clock::now(),
        );
        watch.has_failed = true;
        tracing::warn!("watch {id} {}", printable(&watch.note));
        self.unsaved.notices.push(notices::of_exit(watch, Severity::Error, None, Vec::new()));
        self.changed(JobId::Watch(id.to_owned()));
    }

    /// Run like any pattern pack, and so within the same limits.
    pub(super) fn pattern_pack(&mut self, patterns: &[Pattern]) -> Result<Option<PackSet>> {
        if patterns.is_empty() {
            return Ok(None);
        }
        let loader = self.loader.take().map_or_else(Loader::new, Ok)?;
        let file = PackFile {
            path: PathBuf::from("patterns.toml"),
            bytes: Pattern::as_pack(patterns).into(),
        };
        let pack = self.loader.insert(loader).load(&file, None);
        // Nobody wrote that file, so its name and lines would only confuse.
        let pack =
            pack.map_err(|diagnostic| Diagnostic { file: None, line: None, ..diagnostic })?;
        Ok(Some(PackSet::new(vec![ActivePack::new(pack)])))
    }

    fn release_matches(&mut self, id: &str, throttle: Millis) {
        let Some(watch) = self.watches.get_mut(id) else { return };
        for burst in watch.release(throttle, clock::now()) {
            self.unsaved.notices.push(notices::of_match(watch, burst));
            self.unsaved.jobs.insert(JobId::Watch(id.to_owned()));
        }
    }
}
