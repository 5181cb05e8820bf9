//! A child process in a group of its own, which sees none of Picket's secrets.

use std::env;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use picket_core::lines::READ_BYTES;
use picket_sources::{Ending, Printed};
use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessGroup};
use signal_hook::consts::{SIGKILL, SIGTERM};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};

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
    child: Box<dyn ChildWrapper>,
    /// Closing it makes the watching script end the group.
    lifeline: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    exited: bool,
}

impl LocalProcess {
    /// `argv` is not empty.
    pub fn action(argv: &[String]) -> Result<Self, Failure> {
        let mut command = Command::new(&argv[0]);
        command.args(&argv[1..]).stdin(Stdio::null());
        Self::spawn(command)
    }

    /// Runs `argv` under a script that watches its input.
    pub fn watched(script: &str, argv: &[String]) -> Result<Self, Failure> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script, "sh"]).args(argv).stdin(Stdio::piped());
        Self::spawn(command)
    }

    fn spawn(mut command: Command) -> Result<Self, Failure> {
        keep_secrets_from(&mut command).stdout(Stdio::piped()).stderr(Stdio::piped());
        let program = command.as_std().get_program().display().to_string();
        let spawned = CommandWrap::from(command).wrap(ProcessGroup::leader()).spawn();
        let mut child = spawned.map_err(|error| {
            Failure::not_sent(format!("cannot run {program}: {error}"))
                .hint("check that it is installed and executable, or give its full path")
        })?;
        Ok(Self {
            lifeline: child.stdin().take(),
            stdout: child.stdout().take(),
            stderr: child.stderr().take(),
            child,
            exited: false,
        })
    }

    /// Output may still follow the end. None once nothing more can come.
    pub async fn next(&mut self) -> Option<Printed> {
        loop {
            let printed = tokio::select! {
                bytes = read(&mut self.stdout), if self.stdout.is_some() => bytes.map(Printed::Stdout),
                bytes = read(&mut self.stderr), if self.stderr.is_some() => bytes.map(Printed::Stderr),
                // Only the leader is waited for, since what it started may be meant to stay.
                status = self.child.inner_mut().wait(), if !self.exited => {
                    self.exited = true;
                    self.lifeline = None;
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
        self.signal(SIGTERM);
        tokio::time::sleep(Duration::from_millis(500)).await;
        self.signal(SIGKILL);
    }

    /// Does nothing once the child is reaped: its id is free for reuse, and what a finished
    /// action left running, such as a server, is meant to stay.
    fn signal(&self, signal: i32) {
        if self.child.id().is_some() {
            let _ = self.child.signal(signal);
        }
    }
}

impl Drop for LocalProcess {
    fn drop(&mut self) {
        if self.lifeline.is_none() {
            self.signal(SIGKILL);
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
