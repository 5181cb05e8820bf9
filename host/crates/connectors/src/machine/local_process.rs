//! A child process in a group of its own, which sees none of Picket's secrets.

use std::env;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use picket_core::lines::READ_BYTES;
use picket_sources::{Ending, Printed};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

use crate::Failure;

/// Enough for `systemctl --user`, Docker and kubectl to find their servers.
const INHERITED: &[&str] = &[
    "CONTAINER_HOST",
    "DBUS_SESSION_BUS_ADDRESS",
    "DOCKER_CERT_PATH",
    "DOCKER_CONFIG",
    "DOCKER_CONTEXT",
    "DOCKER_HOST",
    "DOCKER_TLS_VERIFY",
    "HOME",
    "KUBECONFIG",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "LOGNAME",
    "PATH",
    "TMPDIR",
    "TZ",
    "USER",
    "XDG_CONFIG_HOME",
    "XDG_RUNTIME_DIR",
];

pub fn keep_secrets_from(command: &mut Command) -> &mut Command {
    command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))))
}

/// Dropping it ends the group, and tokio then reaps the child.
pub struct LocalProcess {
    child: Child,
    /// Closing it makes the watching script end the group.
    lifeline: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    exited: bool,
}

impl LocalProcess {
    /// `argv` is not empty.
    pub fn action(argv: &[String]) -> Result<Self, Failure> {
        Self::spawn(Command::new(&argv[0]).args(&argv[1..]).stdin(Stdio::null()))
    }

    /// Runs `argv` under a script that watches its input.
    pub fn watched(script: &str, argv: &[String]) -> Result<Self, Failure> {
        Self::spawn(
            Command::new("/bin/sh").args(["-c", script, "sh"]).args(argv).stdin(Stdio::piped()),
        )
    }

    fn spawn(command: &mut Command) -> Result<Self, Failure> {
        keep_secrets_from(command).process_group(0);
        let spawned = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.map_err(|error| {
            let program = command.as_std().get_program().display();
            Failure::not_sent(format!("cannot run {program}: {error}"))
                .hint("check that it is installed and executable, or give its full path")
        })?;
        let (lifeline, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        Ok(Self { child, lifeline, stdout, stderr, exited: false })
    }

    /// Output may still follow the end. None once nothing more can come.
    pub async fn next(&mut self) -> Option<Printed> {
        loop {
            let printed = tokio::select! {
                bytes = read(&mut self.stdout), if self.stdout.is_some() => bytes.map(Printed::Stdout),
                bytes = read(&mut self.stderr), if self.stderr.is_some() => bytes.map(Printed::Stderr),
                status = self.child.wait(), if !self.exited => {
                    (self.exited, self.lifeline) = (true, None);
                    Some(Printed::End(status.map_or(Ending::Lost, ending)))
                }
                else => return None,
            };
            if printed.is_some() {
                return printed;
            }
        }
    }

    /// TERM comes first, since `sudo` cannot pass on a KILL.
    pub async fn stop(&mut self) {
        self.signal(Signal::TERM);
        tokio::time::sleep(Duration::from_millis(500)).await;
        self.signal(Signal::KILL);
    }

    /// Does nothing once the child is reaped: its id is free for reuse, and what a finished
    /// action left running, such as a server, is meant to stay.
    fn signal(&self, signal: Signal) {
        if let Some(group) = self.child.id().and_then(|id| Pid::from_raw(id as i32)) {
            let _ = kill_process_group(group, signal);
        }
    }
}

impl Drop for LocalProcess {
    fn drop(&mut self) {
        if self.lifeline.is_none() {
            self.signal(Signal::KILL);
        }
    }
}

/// Takes the pipe away at its end.
async fn read(pipe: &mut Option<impl AsyncRead + Unpin>) -> Option<Bytes> {
    let mut bytes = BytesMut::with_capacity(READ_BYTES);
    if pipe.as_mut()?.read_buf(&mut bytes).await.unwrap_or(0) == 0 {
        *pipe = None;
        return None;
    }
    Some(bytes.freeze())
}

fn ending(status: ExitStatus) -> Ending {
    match (status.code(), status.signal()) {
        (Some(code), _) => Ending::Exited(code as u32),
        (None, signal) => Ending::Killed(signal.unwrap_or_default().to_string()),
    }
}
