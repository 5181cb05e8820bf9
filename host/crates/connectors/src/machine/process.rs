//! A running command, wherever it runs.

use std::time::Duration;

use picket_sources::{Ending, Printed, Running};
use russh::ChannelMsg;
use tokio::time::{Instant, timeout};

use super::local_process::LocalProcess;
use crate::Failure;
use crate::ssh::{Session, Ssh};

/// How long output is waited for after the exit. A server that the command started in the
/// background may keep the pipes open for good.
const LAST_OUTPUT_WAIT: Duration = Duration::from_secs(2);
const STOP_WAIT: Duration = Duration::from_secs(3);

pub struct Process {
    place: Place,
    ending: Option<Ending>,
    patience: Duration,
}

enum Place {
    Local(Box<LocalProcess>),
    Remote(Session),
}

impl From<LocalProcess> for Process {
    fn from(process: LocalProcess) -> Self {
        Self::new(Place::Local(Box::new(process)))
    }
}

impl Process {
    fn new(place: Place) -> Self {
        Self { place, ending: None, patience: LAST_OUTPUT_WAIT }
    }

    pub async fn remote(ssh: &Ssh, line: &str) -> Result<Self, Failure> {
        let session = ssh.session().await?;
        // This only queues the request, so an error means that it never left.
        let queued = session.exec(true, line).await;
        queued.map_err(|_| Failure::not_sent("the SSH connection was lost"))?;
        Ok(Self::new(Place::Remote(session)))
    }

    pub async fn end_input(&mut self) {
        if let Place::Remote(session) = &self.place {
            // A lost connection shows in `next`.
            let _ = session.eof().await;
        }
    }

    /// How it ended, even if output is still coming.
    pub fn ending(&self) -> Option<Ending> {
        self.ending.clone()
    }

    /// Kills it and what it started, as far as that can be done.
    pub async fn stop(mut self) {
        let stopping = async {
            match &mut self.place {
                Place::Local(process) => process.stop().await,
                Place::Remote(session) => drop(session.data_bytes("\n").await),
            }
            while let Some(Printed::Stdout(_) | Printed::Stderr(_)) = self.place.next().await {}
        };
        let _ = timeout(STOP_WAIT, stopping).await;
    }
}

impl Running for Process {
    async fn next(&mut self) -> Printed {
        loop {
            let event = match self.ending {
                None => self.place.next().await,
                Some(_) if self.patience.is_zero() => None,
                Some(_) => {
                    let start = Instant::now();
                    let event = timeout(self.patience, self.place.next()).await;
                    self.patience = self.patience.saturating_sub(start.elapsed());
                    event.ok().flatten()
                }
            };
            match event {
                Some(Printed::End(Ending::Refused)) => return Printed::End(Ending::Refused),
                Some(Printed::End(ending)) => self.ending = Some(ending),
                Some(output) => return output,
                None => return Printed::End(self.ending().unwrap_or(Ending::Lost)),
            }
        }
    }
}

impl Place {
    /// Here output may still follow the end. None once nothing more can come.
    async fn next(&mut self) -> Option<Printed> {
        let session = match self {
            Self::Local(process) => return process.next().await,
            Self::Remote(session) => session,
        };
        loop {
            return Some(match session.wait().await? {
                ChannelMsg::Data { data } => Printed::Stdout(data),
                ChannelMsg::ExtendedData { data, .. } => Printed::Stderr(data),
                ChannelMsg::ExitStatus { exit_status } => Printed::End(Ending::Exited(exit_status)),
                ChannelMsg::ExitSignal { signal_name, .. } => {
                    Printed::End(Ending::Killed(format!("{signal_name:?}")))
                }
                ChannelMsg::Failure => Printed::End(Ending::Refused),
                ChannelMsg::Close => return None,
                _ => continue,
            });
        }
    }
}
