//! Keeps each target's connectors, and their monitor, in step with the config.

use std::collections::HashMap;
use std::sync::Arc;

use picket_config::{Config, Target, UptimeCheck};
use picket_connectors::Connectors;
use tokio::runtime::Handle;
use tokio::sync::watch;

use super::checks::Checker;
use super::health::Monitor;
use super::owned_task::OwnedTask;
use super::pipeline::Pipelines;
use super::shared::Links;
use super::status::{ConnectorState, TargetReport};
use super::{ExecutorHandle, Shared};

pub struct Connections {
    runtime: Handle,
    executor: ExecutorHandle,
    shared: Shared,
    running: HashMap<String, (Arc<Connectors>, OwnedTask)>,
    /// Apart from `running`, so that an edit of a check ends no connection.
    checking: HashMap<String, (Vec<UptimeCheck>, OwnedTask)>,
}

impl Connections {
    pub fn new(executor: ExecutorHandle, shared: Shared) -> Self {
        Self {
            runtime: Handle::current(),
            executor,
            shared,
            running: HashMap::new(),
            checking: HashMap::new(),
        }
    }

    /// Connectors whose settings are the same are kept. The others end once the actions that
    /// are using them have.
    pub fn configure(&mut self, config: &Config, pipelines: &mut Pipelines) -> Links {
        let is_current = |name: &str, connectors: &Connectors| {
            config.target(name).is_ok_and(|target| {
                (&target.connections, &target.health) == (&connectors.settings, &connectors.health)
            })
        };
        for (name, (_, monitor)) in
            self.running.extract_if(|name, (connectors, _)| !is_current(name, connectors))
        {
            monitor.stop();
            if let Some((_, checker)) = self.checking.remove(&name) {
                checker.stop();
            }
            self.shared.update_status(|status| status.targets.remove(&name));
        }
        let _inside = self.runtime.enter();
        for target in &config.targets {
            self.running.entry(target.name.clone()).or_insert_with(|| {
                let connectors = Arc::new(Connectors::new(
                    &target.connections,
                    &target.health,
                    &config.state_dir,
                ));
                let states =
                    connectors.parts().into_iter().map(|part| (part, ConnectorState::Connecting));
                let look_now = watch::Sender::new(());
                let report = TargetReport {
                    connectors: states.collect(),
                    checks: Default::default(),
                    players: None,
                    history: Arc::default(),
                    look_now: look_now.clone(),
                };
                self.shared
                    .update_status(|status| status.targets.insert(target.name.clone(), report));
                let monitor = Monitor {
                    target: target.name.clone(),
                    connectors: connectors.clone(),
                    pipeline: pipelines.queue(&target.name),
                    executor: self.executor.clone(),
                    shared: self.shared.clone(),
                    look_now,
                    probes: watch::Sender::default(),
                };
                (connectors, OwnedTask::spawn(&self.runtime, monitor.run()))
            });
        }
        for target in &config.targets {
            self.configure_checks(target, pipelines);
        }
        self.running
            .iter()
            .map(|(name, (connectors, _))| (name.clone(), connectors.clone()))
            .collect()
    }

    fn configure_checks(&mut self, target: &Target, pipelines: &mut Pipelines) {
        let name = &target.name;
        if self.checking.get(name).is_some_and(|(checks, _)| *checks == target.checks) {
            return;
        }
        if let Some((_, checker)) = self.checking.remove(name) {
            checker.stop();
        }
        let states =
            target.checks.iter().map(|check| (check.name.clone(), ConnectorState::Connecting));
        self.shared.update_status(|status| {
            if let Some(report) = status.targets.get_mut(name) {
                report.checks = states.collect();
            }
        });
        let checker = Checker {
            target: name.clone(),
            checks: target.checks.clone(),
            connectors: self.running[name].0.clone(),
            pipeline: pipelines.queue(&target.name),
            shared: self.shared.clone(),
        };
        let task = OwnedTask::spawn(&self.runtime, checker.run());
        self.checking.insert(name.clone(), (target.checks.clone(), task));
    }
}
