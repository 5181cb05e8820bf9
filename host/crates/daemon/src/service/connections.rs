//! Keeps each target's connectors, and their monitor, in step with the config.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use picket_config::Config;
use picket_connectors::Connectors;
use tokio::runtime::Handle;
use tokio::sync::mpsc;

use super::acting::{ExecutorHandle, Links};
use super::board::{ConnectorState, DaemonStatus, TargetReport};
use super::health::Monitor;
use super::owned_task::OwnedTask;
use super::pipeline::Message;

pub struct Connections {
    runtime: Handle,
    pipeline: mpsc::Sender<Message>,
    desk: ExecutorHandle,
    board: Arc<Mutex<DaemonStatus>>,
    running: HashMap<String, (Arc<Connectors>, OwnedTask)>,
}

impl Connections {
    pub fn new(
        pipeline: mpsc::Sender<Message>,
        desk: ExecutorHandle,
        board: Arc<Mutex<DaemonStatus>>,
    ) -> Self {
        Self { runtime: Handle::current(), pipeline, desk, board, running: HashMap::new() }
    }

    /// Connectors whose settings are the same are kept. The others end once the actions that
    /// are using them have.
    pub fn configure(&mut self, config: &Config) -> Links {
        let is_current = |name: &str, it: &Connectors| {
            config.target(name).is_ok_and(|target| {
                (&target.connections, &target.health) == (&it.settings, &it.health)
            })
        };
        for (name, (_, monitor)) in self.running.extract_if(|name, (it, _)| !is_current(name, it)) {
            monitor.stop();
            self.board.lock().unwrap().targets.remove(&name);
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
                let report = TargetReport {
                    connectors: states.collect(),
                    players: None,
                    history: Arc::default(),
                };
                self.board.lock().unwrap().targets.insert(target.name.clone(), report);
                let monitor = Monitor {
                    target: target.name.clone(),
                    connectors: connectors.clone(),
                    pipeline: self.pipeline.clone(),
                    desk: self.desk.clone(),
                    board: self.board.clone(),
                };
                (connectors, OwnedTask::spawn(&self.runtime, monitor.run()))
            });
        }
        self.running
            .iter()
            .map(|(name, (connectors, _))| (name.clone(), connectors.clone()))
            .collect()
    }
}
