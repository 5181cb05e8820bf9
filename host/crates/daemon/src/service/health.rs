//! Probes one target's connectors, and reports how they are doing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use picket_connectors::{ConnectorKind, Connectors, Failure, Reach, Reading, for_target};
use picket_core::redact::{Level, Redactor};
use picket_core::text::printable;
use picket_core::time::Millis;
use picket_core::timeline::{Change, Sample};
use picket_executor::Event;
use picket_platform::clock;
use picket_store::{Outage, Part};
use tokio::sync::{mpsc, watch};

use super::pipeline::{Message, Signal};
use super::status::{ConnectorState, TargetReport};
use super::{ExecutorHandle, Shared};

/// One lost datagram is not an outage.
pub(super) const FAILURES_TO_BE_DOWN: u32 = 3;
/// After a failure the next probe comes this soon, and each later one takes twice as long, up
/// to the usual interval. Jitter adds up to as much again.
const FIRST_RETRY: Duration = Duration::from_millis(1300);
/// txAdmin gives its whole console each time, so it is read less often than the rest is probed.
const PROBES_PER_CONSOLE_READ: u32 = 4;
const MAX_CONSOLE_BYTES: usize = 16 << 10;
/// However often a look is asked for, a connector is left alone for this long between two.
const LEAST_PAUSE: Duration = Duration::from_secs(1);
/// How long the news of an outage waits to learn whether the other connectors still answer.
const OTHERS_WAIT: Duration = Duration::from_secs(10);
/// Of each metric, for the dashboard to draw.
const SAMPLES_KEPT: usize = 120;
/// These are also stored, to be drawn under the timeline.
const STORED_METRICS: [&str; 2] = ["players", "tick_ms"];

pub struct Monitor {
    pub target: String,
    pub connectors: Arc<Connectors>,
    pub pipeline: mpsc::Sender<Message>,
    pub executor: ExecutorHandle,
    pub shared: Shared,
    pub look_now: watch::Sender<()>,
    /// The latest of each connector.
    pub probes: watch::Sender<BTreeMap<ConnectorKind, Probe>>,
}

#[derive(Clone, Copy)]
pub struct Probe {
    began: Instant,
    /// A refusal counts, since it shows that the other side is there.
    was_answered: bool,
    /// A guessed connector that has never answered says nothing by its silence.
    is_expected: bool,
}

/// The resources that were running at a probe.
struct Running {
    names: BTreeSet<String>,
    at: Millis,
}

impl Monitor {
    pub async fn run(self) {
        let watches = self.connectors.parts().into_iter().map(|part| self.watch(part));
        tokio::join!(futures_util::future::join_all(watches), self.follow_console());
    }

    async fn follow_console(&self) {
        let every = Duration::from_millis(self.connectors.health.every) * PROBES_PER_CONSOLE_READ;
        let mut asked = self.look_now.subscribe();
        while self.connectors.has_console() {
            self.relay_console().await;
            pause(every, &mut asked).await;
        }
    }

    /// Hands what txAdmin has printed on its own console to the packs.
    async fn relay_console(&self) {
        let tell = async |lines: String| {
            let lines = self.redactor().redact(&lines, Level::Secrets);
            let newest =
                &lines[lines.ceil_char_boundary(lines.len().saturating_sub(MAX_CONSOLE_BYTES))..];
            self.signal("txadmin-console", [("lines", newest.to_owned())]).await;
        };
        // The probe tells of a panel that is down, and `doctor` of a missing permission.
        if let Err(failure) = self.connectors.read_console(tell).await {
            tracing::debug!("{}: {}", self.target, failure.message);
        }
    }

    /// That of the config in force, which may know more secrets than when this started.
    fn redactor(&self) -> Redactor {
        self.shared.config().redactor.clone()
    }

    async fn watch(&self, part: ConnectorKind) {
        let every = Duration::from_millis(self.connectors.health.every);
        // Endpoints that nobody configured, and that never answered, are not missed.
        let mut is_expected = !self.connectors.is_guessed(part);
        let mut has_answered = false;
        let mut failures = 0;
        let mut running = None;
        let mut failing_since = Instant::now();
        let mut asked = self.look_now.subscribe();
        let retries = ExponentialBuilder::new()
            .with_min_delay(FIRST_RETRY.min(every))
            .with_max_delay(every)
            .without_max_times()
            .with_jitter();
        let mut waits = retries.build();
        loop {
            asked.mark_unchanged();
            let began = Instant::now();
            let answer = self.connectors.probe(part).await;
            is_expected |= answer.is_ok();
            let was_answered =
                answer.as_ref().err().is_none_or(|failure| failure.reach == Reach::Rejected);
            self.probes.send_modify(|probes| {
                probes.insert(part, Probe { began, was_answered, is_expected });
            });
            match answer {
                Ok(reading) => {
                    if failures >= FAILURES_TO_BE_DOWN {
                        // The others may be back too.
                        self.look_now.send_replace(());
                        tracing::info!("{}: {} is up again", self.target, part.name());
                    }
                    if failures >= FAILURES_TO_BE_DOWN || !has_answered {
                        self.send(Message::ConnectorUp(self.outage_of(part))).await;
                    }
                    failures = 0;
                    has_answered = true;
                    waits = retries.build();
                    self.record(&reading, &mut running).await;
                    self.report(part, reading).await;
                }
                Err(failure) => {
                    failures += 1;
                    // The server may be restarting, which is no change to its resources.
                    running = None;
                    let message = self.redactor().redact(&failure.message, Level::ConfiguredOrCut);
                    let hint = failure.hint.map(|hint| for_target(&hint, &self.target));
                    let failure = Failure { message, hint, ..failure };
                    self.note_failure(part, &failure, is_expected);
                    if failures == 1 && is_expected {
                        // The server may have just died, and its other connectors can tell.
                        failing_since = began;
                        self.look_now.send_replace(());
                    }
                    if is_expected && failures == FAILURES_TO_BE_DOWN {
                        self.report_down(part, failure, failing_since, has_answered).await;
                    }
                }
            }
            let retry = if failures > 0 { waits.next() } else { None };
            let wait = retry.unwrap_or(every).min(every);
            if (1..FAILURES_TO_BE_DOWN).contains(&failures) {
                // Hurrying these would turn a short blip into an outage.
                tokio::time::sleep(wait).await;
            } else {
                pause(wait, &mut asked).await;
            }
        }
    }

    async fn record(&self, reading: &Reading, running: &mut Option<Running>) {
        let now = clock::now();
        let sample = |metric| {
            let value = *reading.metrics.get(metric)?;
            Some(Sample { target: self.target.clone(), metric, time: now, value })
        };
        let samples: Vec<Sample> = STORED_METRICS.into_iter().filter_map(sample).collect();
        let names = reading.resources.as_ref().map(|names| names.iter().cloned().collect());
        let before = std::mem::replace(running, names.map(|names| Running { names, at: now }));
        // It gets the earlier probe's time, so that it never seems to follow what it led to.
        let change = before.zip(running.as_ref()).and_then(|(before, after)| {
            Change::of_resources(&self.target, before.at, &before.names, &after.names)
        });
        if !samples.is_empty() || change.is_some() {
            self.send(Message::Observed { samples, change }).await;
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

    async fn report_down(
        &self,
        part: ConnectorKind,
        failure: Failure,
        since: Instant,
        has_answered: bool,
    ) {
        tracing::warn!(
            "{}: {} is down: {}",
            self.target,
            part.name(),
            printable(&failure.to_string())
        );
        let mut probes = self.probes.subscribe();
        let parts = self.connectors.parts();
        let are_fresh = |probes: &BTreeMap<_, Probe>| {
            parts.iter().all(|part| probes.get(part).is_some_and(|probe| probe.began >= since))
        };
        let _too_slow =
            tokio::time::timeout(OTHERS_WAIT, probes.wait_for(are_fresh)).await.is_err();
        let probes = probes.borrow().clone();
        let others = |was_answered: bool| {
            let is_wanted = |(other, probe): &(&ConnectorKind, &Probe)| {
                // An answer from before this outage began proves nothing now.
                let is_known = if was_answered { probe.began >= since } else { probe.is_expected };
                **other != part && probe.was_answered == was_answered && is_known
            };
            probes
                .iter()
                .filter(is_wanted)
                .map(|(other, _)| other.name())
                .collect::<Vec<_>>()
                .join(",")
        };
        let fields = [
            ("error", failure.message),
            ("silent", (failure.reach != Reach::Rejected).to_string()),
            ("lost", has_answered.to_string()),
            ("answering", others(true)),
            ("unreachable", others(false)),
        ];
        let fields = fields.into_iter().chain(failure.hint.map(|hint| ("hint", hint)));
        let fields = fields.map(|(name, value)| (name.to_owned(), value)).collect();
        self.send(Message::ConnectorDown { outage: self.outage_of(part), fields }).await;
    }

    fn outage_of(&self, part: ConnectorKind) -> Outage {
        Outage { target: self.target.clone(), part: Part::Connector(part.name().to_owned()) }
    }

    fn update(&self, change: impl FnOnce(&mut TargetReport)) {
        self.shared.update_status(|status| status.targets.get_mut(&self.target).map(change));
    }

    async fn signal(
        &self,
        kind: &'static str,
        fields: impl IntoIterator<Item = (&'static str, String)>,
    ) {
        self.send(Message::Signal(Signal::new(kind, fields))).await;
    }

    async fn send(&self, message: Message) {
        // This fails only when the daemon is stopping.
        let _ = self.pipeline.send(message).await;
    }
}

/// Waits for this long, or until a look is asked for.
async fn pause(length: Duration, asked: &mut watch::Receiver<()>) {
    let least = LEAST_PAUSE.min(length);
    tokio::time::sleep(least).await;
    let _was_asked = tokio::time::timeout(length - least, asked.changed()).await.is_ok();
}
