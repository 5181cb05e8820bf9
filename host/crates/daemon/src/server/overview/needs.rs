//! What needs a person now. Each failure is listed once, and nothing that has ended is.

use std::cmp::Reverse;

use anyhow::Result;
use picket_api::wire::{Condition, Need, NeedKind, timestamp};
use picket_core::action::Action;
use picket_core::diagnostic::Diagnostic;
use picket_core::finding::Severity;
use picket_core::job::JobId;
use picket_core::rights::Targets;
use picket_core::text::{clipped, counted};
use picket_executor::LOCAL;
use picket_store::{OpenIncident, Part};

use super::{Situation, connector_trouble, damaged, log_trouble, weight};

/// Of incidents, and of unknown outcomes, each.
const MAX_LISTED: usize = 50;
const COMMAND_BYTES: usize = 200;

fn need(kind: NeedKind, severity: Severity, key: String, title: String) -> Need {
    Need {
        key,
        kind,
        severity,
        target: None,
        title,
        detail: None,
        incident: None,
        action: None,
        since: None,
    }
}

impl Situation<'_> {
    /// With how many were left out.
    pub(super) fn needs(&self) -> Result<(Vec<Need>, usize)> {
        let pressing: Vec<&OpenIncident> =
            self.open.iter().filter(|incident| self.is_pressing(incident)).collect();
        let mut needs = self.approvals()?;
        needs.extend(self.given_up());
        needs.extend(pressing.iter().take(MAX_LISTED).filter_map(|open| self.of_incident(open)));
        needs.extend(self.unknown.iter().take(MAX_LISTED).map(of_unknown));
        needs.extend(self.parts()?);
        if *self.targets == Targets::All {
            needs.extend(self.failed_watches());
            needs.extend(self.packs());
            needs.extend(self.status.errors.iter().map(of_error));
            needs.extend(self.channels());
        }
        // An approval runs out, so only a critical failure comes before it.
        needs.sort_by_key(|need| {
            Reverse((
                need.severity == Severity::Critical,
                need.kind == NeedKind::Approval,
                need.severity,
            ))
        });
        let mut keys = std::collections::HashSet::new();
        needs.retain(|need| keys.insert(need.key.clone()));
        let left_out =
            [pressing.len(), self.unknown.len()].map(|all| all.saturating_sub(MAX_LISTED));
        Ok((needs, left_out.iter().sum()))
    }

    /// Whoever set maintenance is there already, so then only a critical one is.
    fn is_pressing(&self, incident: &OpenIncident) -> bool {
        let is_in_maintenance =
            || matches!(self.pause(&incident.target), Some((Condition::Maintenance, _)));
        !incident.is_handled
            && !incident.is_consequence
            && match weight(incident) {
                Severity::Critical => true,
                Severity::Error => !is_in_maintenance(),
                Severity::Warning | Severity::Info => false,
            }
    }

    /// None if it only tells of an action that is listed itself.
    fn of_incident(&self, open: &OpenIncident) -> Option<Need> {
        let id = open.place.id;
        let bare = Need {
            target: Some(open.target.clone()),
            incident: Some(id),
            ..need(NeedKind::Incident, open.severity, format!("incident {id}"), damaged(open))
        };
        let Some(incident) = self.incident(open) else { return Some(bare) };
        let escalations = self.escalations().map(|action| action.id);
        let mut listed = escalations.chain(self.unknown.iter().map(|action| action.id));
        if listed.any(|action| incident.tells_of_action(action)) {
            return None;
        }
        let shown = self.shown(incident);
        Some(Need {
            title: shown.diagnosis.summary,
            detail: shown.diagnosis.advice.or(shown.diagnosis.cause),
            since: Some(shown.first_seen),
            ..bare
        })
    }

    fn approvals(&self) -> Result<Vec<Need>> {
        let approval = |action: &Action| {
            let command = clipped(action.command.lines().next().unwrap_or_default(), COMMAND_BYTES);
            let title = format!("Action {} waits for approval: {command}", action.id);
            Need {
                detail: Some(action.note.clone()),
                ..of_action(NeedKind::Approval, action, title)
            }
        };
        let pending = self.store.pending()?;
        let own = pending.iter().filter(|action| self.targets.include(&action.request.target));
        Ok(own.map(approval).collect())
    }

    fn given_up(&self) -> impl Iterator<Item = Need> {
        self.escalations().map(|action| {
            let target = &action.what.target;
            let title = format!("Picket has given up on {target}: {}", action.note);
            Need {
                target: Some(target.clone()),
                incident: action.what.incident,
                action: Some(action.id),
                since: Some(action.updated),
                ..need(
                    NeedKind::Escalation,
                    Severity::Critical,
                    format!("action {}", action.id),
                    title,
                )
            }
        })
    }

    /// Connectors, checks and logs, where no incident or planned stop accounts for them.
    fn parts(&self) -> Result<Vec<Need>> {
        let is_unexplained = |target: &str| {
            let is_serious =
                |open: &OpenIncident| weight(open) >= Severity::Error && open.target == target;
            self.targets.include(target)
                && self.pause(target).is_none()
                && !self.open.iter().any(is_serious)
        };
        let mut needs = Vec::new();
        // One lost answer is no outage, so this goes by those that have lasted.
        let outages = self.store.outages()?;
        for connector in self.status.connectors.iter().filter(|connector| connector.state == "down")
        {
            let has_lasted = outages.iter().any(|outage| {
                outage.target == connector.target
                    && match &outage.part {
                        Part::Connector(name) => *name == connector.name,
                        Part::Check(name) | Part::Certificate(name) => {
                            connector.name.strip_prefix("check: ") == Some(name)
                        }
                        Part::Source(_) => false,
                    }
            });
            let Some((_, title)) = connector_trouble(connector) else { continue };
            if has_lasted && is_unexplained(&connector.target) {
                let key = format!("connector {} {}", connector.target, connector.name);
                needs.push(Need {
                    target: Some(connector.target.clone()),
                    detail: connector.error.clone(),
                    ..need(NeedKind::Connector, Severity::Error, key, title)
                });
            }
        }
        for source in self.status.sources.iter().filter(|source| source.state != "starting") {
            let Some(title) = log_trouble(source) else { continue };
            if is_unexplained(&source.target) {
                let missing = "No failure in it is seen. Check its entry in the config, or start what writes it.";
                let key = format!("log {} {}", source.target, source.name);
                needs.push(Need {
                    target: Some(source.target.clone()),
                    detail: Some(source.error.clone().unwrap_or_else(|| missing.to_owned())),
                    ..need(NeedKind::Log, Severity::Warning, key, title)
                });
            }
        }
        Ok(needs)
    }

    fn failed_watches(&self) -> Vec<Need> {
        let watches = match &self.watches {
            Ok(watches) => watches,
            Err(error) => return vec![of_error(&Diagnostic::of(format!("{error:#}")))],
        };
        let failed = watches.iter().filter(|watch| watch.has_failed && !watch.is_stopped);
        let needs = failed.map(|watch| {
            let title = format!("The watch {} {}", watch.id, watch.note);
            Need {
                target: Some(JobId::Watch(watch.id.clone()).to_string()),
                detail: watch.diagnosis.clone(),
                since: Some(timestamp(watch.updated)),
                ..need(NeedKind::Watch, Severity::Error, format!("watch {}", watch.id), title)
            }
        });
        needs.collect()
    }

    fn packs(&self) -> Vec<Need> {
        let mut needs = Vec::new();
        for pack in &self.status.packs {
            let name = &pack.name;
            if !pack.quarantined_on.is_empty() {
                let targets = pack.quarantined_on.join(", ");
                let title =
                    format!("Quarantined on {targets}: the pack {name}, as it keeps failing");
                needs.push(Need {
                    detail: pack
                        .last_fault
                        .as_ref()
                        .map(|fault| format!("The last time, it {fault}")),
                    ..need(NeedKind::Pack, Severity::Error, format!("quarantine {name}"), title)
                });
            }
            if !pack.slow_on.is_empty() {
                let targets = pack.slow_on.join(", ");
                let title = format!(
                    "In the slow lane on {targets}: the pack {name}, so its findings come late"
                );
                needs.push(need(NeedKind::Pack, Severity::Warning, format!("slow {name}"), title));
            }
        }
        needs
    }

    fn channels(&self) -> Vec<Need> {
        let mut needs = Vec::new();
        for channel in &self.status.channels {
            let name = &channel.name;
            let title = match (channel.state.as_str(), channel.waiting) {
                ("ok" | "untried", _) | ("retrying", 0) => continue,
                (_, 0) => format!("The channel {name} turned its last notice away"),
                (_, waiting) => {
                    format!("{} cannot reach the channel {name}", counted(waiting.into(), "notice"))
                }
            };
            needs.push(Need {
                detail: channel.last_error.clone(),
                ..need(NeedKind::Channel, Severity::Error, format!("channel {name}"), title)
            });
        }
        if let Some(heartbeat) = self.status.heartbeat.as_ref().filter(|beat| beat.error.is_some())
        {
            let title = format!("The heartbeat is {}", heartbeat.state);
            needs.push(Need {
                detail: heartbeat.error.clone(),
                ..need(NeedKind::Heartbeat, Severity::Error, "heartbeat".to_owned(), title)
            });
        }
        needs
    }
}

fn of_action(kind: NeedKind, action: &Action, title: String) -> Need {
    Need {
        target: Some(action.request.target.clone()).filter(|target| target != LOCAL),
        incident: action.request.incident,
        action: Some(action.id),
        since: Some(timestamp(action.updated)),
        ..need(kind, Severity::Warning, format!("action {}", action.id), title)
    }
}

/// Its note is left out, as that may quote its output.
fn of_unknown(action: &Action) -> Need {
    let title =
        format!("Action {}, {}, may or may not have happened", action.id, action.request.kind);
    let detail = "It will not be sent again. Look at the server, and then dismiss this.";
    Need { detail: Some(detail.to_owned()), ..of_action(NeedKind::UnknownOutcome, action, title) }
}

fn of_error(error: &Diagnostic) -> Need {
    let title = Diagnostic { hint: None, ..error.clone() }.to_string();
    Need {
        detail: error.hint.clone(),
        ..need(NeedKind::Error, Severity::Error, format!("error {title}"), title)
    }
}
