//! The status as OpenMetrics, for Prometheus. Names and labels are public.

use std::sync::atomic::AtomicU64;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use picket_api::wire::Status;
use picket_config::Config;
use picket_core::finding::Severity;
use picket_core::redact::{Level, Redactor};
use picket_engine::packs::PackSet;
use picket_platform::clock;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use super::caller::Caller;
use super::redaction::Redacted;
use super::routes::{Operation, RoutePart};
use super::{Api, Failure, reports};
use crate::service::rule_counts::{RuleCounts, RuleOnTarget};

const MEDIA_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;
type Sample = (Labels, f64);

pub struct Exposition(String);

struct Metrics<'a> {
    registry: Registry,
    /// For the agent and viewers. Only the values of labels come from outside.
    redactor: Option<&'a Redactor>,
}

pub async fn scrape(
    State(api): State<Api>,
    Extension(caller): Extension<Caller>,
) -> Result<Exposition, Failure> {
    let Json(status) = reports::status(State(api.clone())).await?;
    let config = api.config();
    let redactor: Option<&Redactor> = caller.is_masked().then_some(&config.redactor);
    let mut metrics = Metrics { registry: Registry::with_prefix("picket"), redactor };
    metrics.of_daemon(&status);
    metrics.of_targets(&status);
    metrics.of_channels(&status);
    metrics.of_packs(&status);
    let rule_counts = api.shared.status().rule_counts.clone();
    metrics.of_rules(&rule_counts, &config, api.shared.packs().as_deref());
    let committed_at = api.shared.status().committed_at;
    let age = committed_at.map(|time| sample([], time.elapsed().as_secs_f64()));
    metrics.gauge("commit_age_seconds", "Since progress was last saved", age);
    let counts = api.read(|store| store.unresolved_counts(clock::now())).await?;
    let all = counts.iter().map(|group| by_severity(&group.target, group.severity, group.count));
    let help = "Unresolved incidents, without consequences";
    metrics.gauge("incidents", help, no_incidents(&status).chain(all));
    let silenced =
        counts.iter().map(|group| by_severity(&group.target, group.severity, group.silenced));
    let help = "Those that are silenced or muted";
    metrics.gauge("incidents_silenced", help, no_incidents(&status).chain(silenced));
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &metrics.registry)
        .map_err(|error| Failure(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    Ok(Exposition(text))
}

impl Metrics<'_> {
    fn of_daemon(&mut self, status: &Status) {
        let only = |value: f64| [sample([], value)];
        self.gauge("build_info", "The version", [sample([("version", &status.version)], 1)]);
        self.gauge("ready", "Whether every log is being read", only(status.ready.into()));
        self.gauge("can_act", "Whether the audit can be written", only(status.can_act.into()));
        self.gauge("approvals", "Actions that wait for a person", only(status.approvals as f64));
        self.gauge("escalations", "Subjects given up on", only(status.escalations.len() as f64));
        self.gauge("errors", "Edits not taken up, and faults", only(status.errors.len() as f64));
        self.counter("shed_proposals", "For lack of room", only(status.shed_proposals as f64));
        let refused = only(status.refused_records as f64);
        self.counter("refused_records", "Too large or too deep to unwrap", refused);
        let tokens = status.model.iter().map(|model| sample([], model.day.tokens as f64));
        self.gauge("model_tokens", "Spent in the last day", tokens);
    }

    fn of_targets(&mut self, Status { sources, connectors, target_states, .. }: &Status) {
        let each_source = |value: fn(&picket_api::wire::Source) -> f64| {
            (sources.iter()).map(move |source| {
                sample([("target", &source.target), ("source", &source.name)], value(source))
            })
        };
        self.counter("lines", "Lines read", each_source(|source| source.lines as f64));
        let gaps = each_source(|source| source.gaps as f64);
        self.counter("source_gaps", "Places where lines may have been lost", gaps);
        let reading = each_source(|source| (source.state == "reading").into());
        self.gauge("source_up", "Whether the log is being read", reading);
        let expected = connectors.iter().filter(|connector| connector.state != "absent");
        let up = expected.map(|connector| {
            sample(
                [("target", &connector.target), ("connector", &connector.name)],
                connector.state == "up",
            )
        });
        self.gauge("connector_up", "Whether its last probe worked", up);
        let samples = connectors.iter().flat_map(|connector| {
            (connector.metrics.iter()).map(|(name, value)| {
                sample([("target", &connector.target), ("metric", name)], *value)
            })
        });
        self.gauge("health", "The latest health sample", samples);
        let maintenance = (target_states.iter())
            .map(|state| sample([("target", &state.target)], state.maintenance.is_some()));
        self.gauge("maintenance", "Whether the target is in maintenance", maintenance);
    }

    fn of_channels(&mut self, status: &Status) {
        let each = |value: fn(&picket_api::wire::Channel) -> f64| {
            (status.channels.iter())
                .map(move |channel| sample([("channel", &channel.name)], value(channel)))
        };
        let up = each(|channel| matches!(channel.state.as_str(), "ok" | "untried").into());
        self.gauge("channel_up", "0 if its last message failed", up);
        let waiting = each(|channel| channel.waiting.into());
        self.gauge("notices_waiting", "Notices that a channel has yet to take", waiting);
        let shed = each(|channel| channel.shed as f64);
        self.counter("notices_shed", "Given up for their age, or for lack of room", shed);
        let tried = status.heartbeat.iter().filter(|heartbeat| heartbeat.state != "starting");
        let up = tried.map(|heartbeat| sample([], heartbeat.state == "ok"));
        self.gauge("heartbeat_up", "Whether the last heartbeat was sent and taken", up);
    }

    fn of_rules(&mut self, counts: &RuleCounts, config: &Config, packs: Option<&PackSet>) {
        let mut rules = Vec::new();
        for active in packs.iter().flat_map(|set| &set.active).filter(|active| !active.shadow) {
            let ids = active.pack.manifest.rules.iter().map(|rule| &rule.id);
            rules.extend(ids.map(|id| (active, id)));
        }
        let idle = config.targets.iter().flat_map(|target| {
            let runs = rules.iter().filter(move |(active, rule)| {
                active.serves(&target.name, target.packs.as_deref())
                    && !active.is_disabled(rule, &target.name)
            });
            runs.map(|&(active, rule)| RuleOnTarget {
                target: target.name.clone(),
                pack: active.pack.name().to_owned(),
                rule: rule.clone(),
            })
        });
        let samples = counts.with_zeros(idle).into_iter().map(|(of, count)| {
            sample([("target", &of.target), ("pack", &of.pack), ("rule", &of.rule)], count as f64)
        });
        self.counter("findings", "How often a rule has fired", samples);
    }

    fn of_packs(&mut self, status: &Status) {
        let each = |value: fn(&picket_api::wire::Pack) -> f64| {
            status.packs.iter().map(move |pack| sample([("pack", &pack.name)], value(pack)))
        };
        self.counter("pack_events", "Events handled", each(|pack| pack.events as f64));
        self.counter("pack_busy_seconds", "Time spent", each(|pack| pack.busy_ms as f64 / 1000.0));
        self.counter("pack_faults", "Traps and limits", each(|pack| pack.faults as f64));
        self.counter("pack_shed", "Given up at a limit", each(|pack| pack.shed as f64));
        self.gauge("pack_up", "0 in quarantine", each(|pack| (pack.state == "running").into()));
    }

    fn gauge(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = Sample>) {
        let family = Family::<_, Gauge<f64, AtomicU64>>::default();
        for (labels, value) in samples {
            family.get_or_create(&self.redacted(labels)).set(value);
        }
        self.registry.register(name, help, family);
    }

    fn counter(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = Sample>) {
        let family = Family::<_, Counter<f64, AtomicU64>>::default();
        for (labels, value) in samples {
            family.get_or_create(&self.redacted(labels)).inc_by(value);
        }
        self.registry.register(name, help, family);
    }

    fn redacted(&self, labels: Labels) -> Labels {
        let Some(redactor) = self.redactor else { return labels };
        labels
            .into_iter()
            .map(|(name, value)| (name, redactor.redact(&value, Level::Outgoing)))
            .collect()
    }
}

/// Without these zeros, a series would vanish when its last incident ended.
fn no_incidents(status: &Status) -> impl Iterator<Item = Sample> {
    let zeros = |target: &String| Severity::ALL.map(|severity| by_severity(target, severity, 0));
    status.targets.iter().flat_map(zeros)
}

fn by_severity(target: &str, severity: Severity, count: u32) -> Sample {
    sample([("target", target), ("severity", severity.name())], count)
}

fn sample<const N: usize>(labels: [(&'static str, &str); N], value: impl Into<f64>) -> Sample {
    (labels.map(|(name, value)| (name, value.to_owned())).into(), value.into())
}

impl IntoResponse for Exposition {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, MEDIA_TYPE)], Extension(Redacted), self.0).into_response()
    }
}

impl RoutePart for Result<Exposition, Failure> {
    fn describe(operation: &mut Operation) {
        operation.reply_with::<String>("application/openmetrics-text", "The metrics");
    }
}
