//! Probes one target's connectors, and reports how they are doing.

pub mod console;

use std::sync::Arc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use picket_connectors::{ConnectorKind, Connectors, Failure, Reading, for_target};
use picket_core::redact::{Level, Redactor};
use picket_core::text::printable;
use picket_executor::Event;
use picket_platform::clock;
use tokio::sync::mpsc;

use super::pipeline::{Message, Signal};
use super::status::{ConnectorState, TargetReport};
use super::{ExecutorHandle, Shared};

/// One lost datagram is not an outage.
const FAILURES_TO_BE_DOWN: u32 = 3;
/// After a failure the next probe comes this soon, and each later one takes twice as long, up
/// to the usual interval. Jitter adds up to as much again.
const FIRST_RETRY: Duration = Duration::from_millis(1300);
/// txAdmin gives its whole console each time, so it is read less often than the rest is probed.
const PROBES_PER_CONSOLE_READ: u32 = 4;
/// Of each metric, for the dashboard to draw.
const SAMPLES_KEPT: usize = 120;

pub struct Monitor {
    pub target: String,
    pub connectors: Arc<Connectors>,
    pub pipeline: mpsc::Sender<Message>,
    pub executor: ExecutorHandle,
    pub shared: Shared,
}

impl Monitor {
    pub async fn run(self) {
        let watches = self.connectors.parts().into_iter().map(|part| self.watch(part));
        tokio::join!(futures_util::future::join_all(watches), self.follow_console());
    }

    async fn follow_console(&self) {
        let every = Duration::from_millis(self.connectors.health.every) * PROBES_PER_CONSOLE_READ;
        while self.connectors.has_console() {
            self.relay_console().await;
            tokio::time::sleep(every).await;
        }
    }

    async fn relay_console(&self) {
        console::relay(&self.target, &self.connectors, &self.redactor(), &self.pipeline).await;
    }

    /// That of the config in force, which may know more secrets than when this started.
    fn redactor(&self) -> Redactor {
        self.shared.config().redactor.clone()
    }

    async fn watch(&self, part: ConnectorKind) {
        let every = Duration::from_millis(self.connectors.health.every);
        // Endpoints that nobody configured, and that never answered, are not missed.
        let mut is_expected = !self.connectors.is_guessed(part);
        let mut failures = 0;
        let mut is_down = false;
        let retries = ExponentialBuilder::new()
            .with_min_delay(FIRST_RETRY.min(every))
            .with_max_delay(every)
            .without_max_times()
            .with_jitter();
        let mut waits = retries.build();
        loop {
            match self.connectors.probe(part).await {
                Ok(reading) => {
                    if std::mem::take(&mut is_down) {
                        tracing::info!("{}: {} is up again", self.target, part.name());
                        self.signal("connector-up", [("connector", part.name().to_owned())]).await;
                    }
                    failures = 0;
                    is_expected = true;
                    waits = retries.build();
                    self.report(part, reading).await;
                }
                Err(failure) => {
                    failures += 1;
                    let message = self.redactor().redact(&failure.message, Level::ConfiguredOrCut);
                    let hint = failure.hint.map(|hint| for_target(&hint, &self.target));
                    let failure = Failure { message, hint, ..failure };
                    self.note_failure(part, &failure, is_expected);
                    if failures == 1 && matches!(part, ConnectorKind::GAME | ConnectorKind::RCON) {
                        // The server may have just died.
                        self.relay_console().await;
                    }
                    if is_expected && failures == FAILURES_TO_BE_DOWN {
                        is_down = true;
                        self.report_down(part, failure).await;
                    }
                }
            }
            let retry = if failures > 0 { waits.next() } else { None };
            tokio::time::sleep(retry.unwrap_or(every).min(every)).await;
        }
    }

    async fn report(&self, part: ConnectorKind, Reading { metrics, players, resources }: Reading) {
        self.update(|report| {
            report.connectors.insert(part, ConnectorState::Up(metrics.clone()));
            for (name, value) in &metrics {
                let mut history = report.history.lock().unwrap();
                let samples = history.entry(name).or_default();
                samples.drain(..samples.len().saturating_sub(SAMPLES_KEPT - 1));
                samples.push_back((clock::now(), *value));
            }
            if let Some(players) = players {
                report.players = Some((clock::now(), players.into()));
            }
        });
        if let Some(running) = resources {
            self.executor.tell_unless_busy(Event::ServerUp(self.target.clone(), running));
        }
        if !metrics.is_empty() {
            self.signal(
                "health",
                metrics.into_iter().map(|(name, value)| (name, value.to_string())),
            )
            .await;
        }
    }

    fn note_failure(&self, part: ConnectorKind, failure: &Failure, is_expected: bool) {
        let state = if is_expected { ConnectorState::Down } else { ConnectorState::Absent };
        self.update(|report| drop(report.connectors.insert(part, state(failure.to_string()))));
    }

    async fn report_down(&self, part: ConnectorKind, failure: Failure) {
        tracing::warn!(
            "{}: {} is down: {}",
            self.target,
            part.name(),
            printable(&failure.to_string())
        );
        let fields = [("connector", part.name().to_owned()), ("error", failure.message)];
        self.signal(
            "connector-down",
            fields.into_iter().chain(failure.hint.map(|hint| ("hint", hint))),
        )
        .await;
    }

    fn update(&self, change: impl FnOnce(&mut TargetReport)) {
        self.shared.update_status(|status| status.targets.get_mut(&self.target).map(change));
    }

    async fn signal(
        &self,
        kind: &'static str,
        fields: impl IntoIterator<Item = (&'static str, String)>,
    ) {
        // This fails only when the daemon is stopping.
        let _ = self.pipeline.send(Message::Signal(Signal::new(&self.target, kind, fields))).await;
    }
}
