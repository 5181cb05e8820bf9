//! Runs the process of a watch or a task on this machine.

mod group;

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::panic::AssertUnwindSafe;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use futures_util::FutureExt;
use picket_core::job::ProcessIdentity;
use picket_core::lines::{Block, READ_BYTES, Splitter};
use picket_executor::{JobStart, Permit};
use signal_hook::consts::{SIGINT, SIGTERM};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::sync::{mpsc, oneshot, watch};

pub use self::group::end_leftovers;
use self::group::{Group, MARKER};
use super::machine::keep_secrets_from;

pub const STREAMS: [&str; 2] = ["stdout", "stderr"];
/// A prompt has no line end, and is shown once nothing has followed it for this long.
const UNFINISHED_LINE_WAIT: Duration = Duration::from_secs(2);
/// A process that has left the group can hold a pipe open for ever. So once the group has gone,
/// reading stops at the first pause this long, or after more than a pipe can hold.
const LAST_PAUSE: Duration = Duration::from_millis(200);
const PIPE_BYTES: usize = 1 << 20;
/// A shutdown signals the daemon and its children together, on a machine that is then busy.
const SHARED_SIGNAL_WAIT: Duration = Duration::from_secs(2);

pub struct JobProcess {
    child: Child,
    group: Group,
    identity: ProcessIdentity,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ended {
    pub ending: Ending,
    /// The process had exited before Picket signalled it.
    pub by_itself: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Code(i32),
    Signal(i32),
}

impl JobProcess {
    /// Completes the identity, whose marker must have been saved. Call it inside a runtime.
    pub fn start(
        permit: Permit,
        env: &BTreeMap<String, String>,
        identity: &mut ProcessIdentity,
    ) -> Result<Self, String> {
        let Some(JobStart { argv, cwd }) = permit.redeem() else {
            return Err("the permit is for something else".into());
        };
        let mut command = Command::new(&argv[0]);
        keep_secrets_from(&mut command);
        // Python would hold its lines back from a pipe, which looks like a stall.
        command.env("PYTHONUNBUFFERED", "1").envs(env).env(MARKER, &identity.marker);
        command.args(&argv[1..]).current_dir(&cwd).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().map_err(|error| {
            if std::path::Path::new(&cwd).is_dir() {
                format!("cannot run `{}`: {error}", argv[0])
            } else {
                format!("there is no folder {cwd}")
            }
        })?;
        let group = Group::led_by(child.id().expect("it has not been waited for"), identity);
        Ok(Self { child, group, identity: identity.clone() })
    }

    /// Sends each read with its position in [`STREAMS`], and returns once the whole group has
    /// gone. A full queue makes the process wait, but never delays a stop.
    pub async fn run<M>(
        self,
        stop: oneshot::Receiver<()>,
        queue: &mpsc::Sender<M>,
        wrap: impl Fn(usize, Block) -> M,
    ) -> Ended {
        let identity = self.identity.clone();
        let ending = AssertUnwindSafe(self.attend(stop, queue, wrap)).catch_unwind().await;
        if ending.is_err() {
            // Or a bug would leave the job running for good, with nothing to stop it.
            end_leftovers(&identity).await;
        }
        ending.ok().flatten().unwrap_or(Ended { ending: Ending::Code(-1), by_itself: false })
    }

    async fn attend<M>(
        self,
        mut stop: oneshot::Receiver<()>,
        queue: &mpsc::Sender<M>,
        wrap: impl Fn(usize, Block) -> M,
    ) -> Option<Ended> {
        let Self { mut child, group, identity } = self;
        let stdout = child.stdout.take().expect("piped");
        let stderr = child.stderr.take().expect("piped");
        let (has_gone, gone) = watch::channel(false);
        let supervise = async {
            tokio::select! {
                // Time for the daemon to notice if the same signal was meant for it too.
                status = child.wait() => if status.is_ok_and(was_told_to_stop) { _ = tokio::time::timeout(SHARED_SIGNAL_WAIT, stop).await } else { tokio::time::sleep(LAST_PAUSE).await },
                _ = &mut stop => {}
            }
            let by_itself = matches!(child.try_wait(), Ok(Some(_)));
            let (status, (), ()) =
                tokio::join!(child.wait(), group.end(), end_leftovers(&identity));
            has_gone.send_replace(true);
            let status = status.ok()?;
            let ending = status.code().map(Ending::Code).or(status.signal().map(Ending::Signal))?;
            Some(Ended { ending, by_itself })
        };
        let (ending, (), ()) = tokio::join!(
            supervise,
            relay(stdout, gone.clone(), queue, |block| wrap(0, block)),
            relay(stderr, gone, queue, |block| wrap(1, block)),
        );
        ending
    }
}

/// A program that catches a signal often exits with 128 more than its number.
fn was_told_to_stop(status: ExitStatus) -> bool {
    matches!(status.signal().or(status.code().map(|code| code - 128)), Some(SIGTERM | SIGINT))
}

async fn relay<M>(
    mut pipe: impl AsyncRead + Unpin,
    mut gone: watch::Receiver<bool>,
    queue: &mpsc::Sender<M>,
    wrap: impl Fn(Block) -> M,
) {
    let mut buffer = vec![0; READ_BYTES / 4];
    let mut splitter = Splitter::default();
    let mut since_gone = 0;
    while since_gone <= PIPE_BYTES {
        let last_pause = async {
            let _sender_outlives_this = gone.wait_for(|has_gone| *has_gone).await.is_ok();
            tokio::time::sleep(LAST_PAUSE).await;
        };
        let (length, block) = tokio::select! {
            biased;
            read = pipe.read(&mut buffer) => match read {
                Ok(length @ 1..) => (length, splitter.push(&buffer[..length])),
                _ => break,
            },
            () = last_pause => break,
            () = tokio::time::sleep(UNFINISHED_LINE_WAIT), if splitter.has_unfinished_line() => (0, splitter.flush()),
        };
        // At least a page each, so that a trickle ends too.
        since_gone += if *gone.borrow() { length.max(4096) } else { 0 };
        // This fails only when the daemon is stopping.
        let _ = queue.send(wrap(block)).await;
    }
    let _ = queue.send(wrap(splitter.finish())).await;
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Code(code) => write!(f, "exited with code {code}"),
            Self::Signal(signal) => {
                let name =
                    signal_hook::low_level::signal_name(signal).map(|name| format!(" ({name})"));
                write!(f, "was ended by signal {signal}{}", name.unwrap_or_default())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use picket_test_servers::sshd::is_running;

    use super::*;

    #[tokio::test]
    async fn a_panic_while_reading_ends_the_job_and_its_process() {
        let mut command = Command::new("sh");
        command.args(["-c", "echo up; exec sleep 60"]).process_group(0);
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut identity =
            ProcessIdentity { marker: "panics".into(), ..ProcessIdentity::default() };
        let id = child.id().unwrap();
        let group = Group::led_by(id, &mut identity);
        let (_lifeline, stop) = oneshot::channel();
        let (queue, _output) = mpsc::channel::<()>(1);
        let running = JobProcess { child, group, identity }.run(stop, &queue, |_, _| panic!());
        assert_eq!(running.await.ending, Ending::Code(-1));
        assert!(!is_running(id as i32));
    }
}
