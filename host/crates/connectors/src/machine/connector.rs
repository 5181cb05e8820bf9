//! The machine as a connector: `file.*`, `service.*`, and the operator's own actions.

use std::time::Duration;

use futures_util::FutureExt;
use picket_config::Target;
use picket_core::action::{Arguments, Class, Parameter, Type};
use picket_core::diagnostic::Diagnostic;
use picket_core::time::{MINUTE, Millis};
use picket_executor::{Kind, OperationBody, Permit, Route, describe_words};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use super::{Machine, Sampler};
use crate::connector::{Accepted, Answer, BoxFuture, Connector, Link, Opening, redeem, unplanned};
use crate::reading::list_metrics;
use crate::{Check, ConnectorKind, Connectors, Failure, Metrics, Reach, Reading, SshConfig, ssh};

pub struct MachineConnector;

impl ConnectorKind {
    pub const MACHINE: Self = Self("machine");
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MachineRequest {
    Sample,
    Run { argv: Vec<String>, local: bool, timeout: Millis },
    Read { path: String },
    Write { path: String, content: String },
    Delete { path: String },
    Move { from: String, to: String },
}

impl OperationBody for MachineRequest {
    const CONNECTOR: &'static str = ConnectorKind::MACHINE.0;

    fn describe(&self) -> String {
        match self {
            Self::Sample => "sample CPU, memory and disk".to_owned(),
            Self::Run { argv, .. } => describe_words(argv),
            Self::Read { path } => describe_words(&["read", path]),
            Self::Delete { path } => describe_words(&["delete", path]),
            Self::Move { from, to } => describe_words(&["move", from, to]),
            Self::Write { path, content } => format!(
                "{} with these {} bytes:\n{content}",
                describe_words(&["replace", path]),
                content.len()
            ),
        }
    }

    fn written_text(&self) -> Option<&str> {
        if let Self::Write { content, .. } = self { Some(content) } else { None }
    }

    fn released_form(&self) -> Option<String> {
        let Self::Run { argv, local, timeout } = self else { return None };
        Some(format!("Program {{ argv: {argv:?}, local: {local}, timeout: {timeout} }}"))
    }
}

impl Connectors {
    /// The target's own machine if it has SSH and that is wanted, or else this one.
    pub fn machine(&self, remote: bool) -> Machine {
        self.ssh().ok().filter(|_| remote).cloned().map_or(Machine::Local, Machine::Remote)
    }

    pub(crate) async fn check_disk(&self) -> Option<Check> {
        let disk = self.health.disk.as_ref()?;
        let sample = self.sample_machine().await.ok()?;
        let missing = || {
            Check::warning(
                format!("the disk of {disk} cannot be sampled"),
                "correct `disk` in [target.health]",
            )
        };
        (!sample.contains_key("disk_percent")).then(missing)
    }

    /// Whether the shell knows the program. It is not run.
    pub async fn check_program(&self, program: &str, remote: bool) -> Result<(), Failure> {
        let argv = ["sh", "-c", r#"command -v "$0""#, program].map(str::to_owned);
        match self.machine(remote).run(&argv, Duration::from_secs(10)).await {
            Err(failure) if failure.reach == Reach::Rejected => {
                Err(Failure::not_sent(format!("there is no program `{program}`"))
                    .hint("install it, or give its whole path"))
            }
            found => found.map(drop),
        }
    }

    pub(crate) async fn sample_machine(&self) -> Result<Metrics, Failure> {
        let sampler: &Mutex<Sampler> = self.link(ConnectorKind::MACHINE)?;
        sampler.lock().await.sample(self.health.disk.as_deref()).await
    }
}

impl Connector for MachineConnector {
    fn kind(&self) -> ConnectorKind {
        ConnectorKind::MACHINE
    }

    fn actions(&self) -> Vec<Kind> {
        let path = |name| Parameter::new(name, Type::AbsolutePath);
        let service = [Parameter::new("service", Type::Name)];
        vec![
            Kind::safe_read("status.machine", &[]),
            Kind::new("file.read", Class::Risky, &[path("path")]),
            Kind::new(
                "file.write",
                Class::Risky,
                &[path("path"), Parameter::new("content", Type::Block)],
            ),
            Kind::new("file.delete", Class::Risky, &[path("path")]),
            Kind::new("file.move", Class::Risky, &[path("path"), path("to")]),
            Kind::new("service.start", Class::Risky, &service),
            Kind::new("service.stop", Class::Risky, &service),
            Kind::new("service.restart", Class::Risky, &service),
        ]
    }

    fn route(
        &self,
        target: &Target,
        kind: &str,
        arguments: &Arguments,
    ) -> Result<Route, Diagnostic> {
        let get = |name: &str| arguments[name].clone();
        let request = match kind {
            "status.machine" => MachineRequest::Sample,
            "file.read" => MachineRequest::Read { path: get("path") },
            "file.write" => MachineRequest::Write { path: get("path"), content: get("content") },
            "file.delete" => MachineRequest::Delete { path: get("path") },
            "file.move" => MachineRequest::Move { from: get("path"), to: get("to") },
            "service.start" | "service.stop" | "service.restart" => {
                let verb = kind.trim_start_matches("service.");
                let argv =
                    ["systemctl", "--no-ask-password", verb, &get("service")].map(str::to_owned);
                MachineRequest::Run { argv: argv.into(), local: false, timeout: 2 * MINUTE }
            }
            _ => {
                let defined = target
                    .actions
                    .iter()
                    .find(|action| action.name == kind)
                    .ok_or_else(unplanned)?;
                MachineRequest::Run {
                    argv: defined.argv(arguments),
                    local: defined.local,
                    timeout: defined.timeout,
                }
            }
        };
        let is_local = matches!(request, MachineRequest::Run { local: true, .. });
        let remote = ssh::connector::via(target).filter(|_| !is_local);
        let is_about_files =
            !matches!(request, MachineRequest::Sample | MachineRequest::Run { .. });
        let reaches_picket = (is_about_files || kind.starts_with("service.")) && remote.is_none();
        let via = remote.unwrap_or_else(|| "the machine that Picket runs on".to_owned());
        Ok(Route { reaches_picket, ..Route::new(&request, via) })
    }

    fn open(&self, opening: Opening) -> Option<Result<Link, Failure>> {
        Some(Ok(Box::new(Mutex::new(Sampler::new(opening.set.machine(true))))))
    }

    /// A machine behind SSH is sampled by that connector's probe.
    fn is_monitored(&self, set: &Connectors) -> bool {
        set.health.machine && !set.settings.has::<SshConfig>()
    }

    fn probe<'a>(&self, set: &'a Connectors) -> Answer<'a, Reading> {
        async move { set.sample_machine().await.map(Reading::from) }.boxed()
    }

    fn checkup<'a>(&self, set: &'a Connectors) -> Answer<'a, Vec<Check>> {
        async move { set.sample_machine().await.map(|_| vec![Check::ok("it can be sampled")]) }
            .boxed()
    }

    fn after_checkup<'a>(
        &self,
        set: &'a Connectors,
        has_failed: bool,
    ) -> BoxFuture<'a, Option<Check>> {
        async move { if has_failed { None } else { set.check_disk().await } }.boxed()
    }

    fn perform<'a>(&self, set: &'a Connectors, permit: Permit) -> Answer<'a, Accepted> {
        async move {
            let machine = set.machine(true);
            let output = match redeem(permit)? {
                MachineRequest::Sample => {
                    set.sample_machine().await.map(list_metrics).map_err(Failure::of_a_read)
                }
                MachineRequest::Run { argv, local, timeout } => {
                    set.machine(!local).run(&argv, Duration::from_millis(timeout)).await
                }
                MachineRequest::Read { path } => {
                    machine.read_file(&path).await.map_err(Failure::of_a_read)
                }
                MachineRequest::Write { path, content } => {
                    machine.write_file(&path, &content).await
                }
                MachineRequest::Delete { path } => machine.delete_file(&path).await,
                MachineRequest::Move { from, to } => machine.move_file(&from, &to).await,
            };
            output.map(Accepted::Done)
        }
        .boxed()
    }
}
