//! Runs a command to its end, or starts one to be followed.

use std::io;
use std::time::Duration;

use picket_core::text::{CUT_START_MARK, clipped};
use picket_sources::{Commands, Ending, Printed, Running};

use super::Machine;
use super::local_process::LocalProcess;
use super::process::Process;
use crate::ssh::Ssh;
use crate::{Failure, MAX_OUTPUT_BYTES};

/// How much of the output's end a failure quotes.
const QUOTED_BYTES: usize = 1000;

/// Runs its arguments, and ends its process group when its input ends. That happens however
/// Picket goes, `kill -9` included. TERM comes first, since `sudo` cannot pass on a KILL.
/// The group is named by id: `kill 0` would hit an SSH server that had not made a new one.
const UNTIL_INPUT_ENDS: &str = "exec 3<&0 </dev/null; \
    { trap \"\" TERM; read -r _ <&3; kill -TERM -$$; sleep 1; kill -KILL -$$; } >/dev/null 2>&1 & \
    (exec \"$@\" 3<&-); exit $?";

/// Like the above, but waits for a line: an action must not stop halfway because the network
/// did. SSH's own signal request will not do, since many servers ignore it for root.
const UNTIL_TOLD: &str = "exec 3<&0 </dev/null; \
    { trap \"\" TERM; read -r _ <&3 || exit; kill -TERM -$$; sleep 1; kill -KILL -$$; } \
    >/dev/null 2>&1 & (exec \"$@\" 3<&-); exit $?";

/// The line that a POSIX shell reads as exactly these words.
pub fn command_line(argv: &[String]) -> Result<String, Failure> {
    if argv.first().is_none_or(|program| program.is_empty() || program.starts_with('-')) {
        return Err(Failure::not_sent("a command must start with the name of a program"));
    }
    shlex::try_join(argv.iter().map(String::as_str))
        .map_err(|_| Failure::not_sent("a command cannot contain a NUL character"))
}

impl Machine {
    pub(crate) async fn run(&self, argv: &[String], timeout: Duration) -> Result<String, Failure> {
        let line = command_line(argv)?;
        let process = match self {
            Self::Local => LocalProcess::action(argv)?.into(),
            Self::Remote(ssh) if ssh.has_posix_shell().await? => {
                watched(ssh, UNTIL_TOLD, &line).await?
            }
            // To cmd.exe, a `&` in single quotes still starts another command.
            Self::Remote(_) if line != argv.join(" ") => {
                return Err(no_posix_shell("quote this command's arguments"));
            }
            Self::Remote(ssh) => unwatched(ssh, &line).await?,
        };
        finish(process, timeout).await
    }

    /// Gives the line to `sh`, or over SSH to the account's own shell.
    pub(crate) async fn run_shell(&self, line: &str, timeout: Duration) -> Result<String, Failure> {
        let argv = ["/bin/sh", "-c", line].map(String::from);
        command_line(&argv)?;
        let process = match self {
            Self::Local => LocalProcess::action(&argv)?.into(),
            Self::Remote(ssh) if ssh.has_posix_shell().await? => {
                watched(ssh, UNTIL_TOLD, &format!("\"$SHELL\" -c {}", quoted(line))).await?
            }
            Self::Remote(ssh) => unwatched(ssh, line).await?,
        };
        finish(process, timeout).await
    }

    pub(crate) async fn start_followed(&self, argv: &[String]) -> Result<Process, Failure> {
        let line = command_line(argv)?;
        match self {
            Self::Local => Ok(LocalProcess::watched(UNTIL_INPUT_ENDS, argv)?.into()),
            Self::Remote(ssh) if ssh.has_posix_shell().await? => {
                watched(ssh, UNTIL_INPUT_ENDS, &line).await
            }
            Self::Remote(_) => Err(no_posix_shell("follow a command")),
        }
    }
}

impl Commands for Machine {
    type Running = Process;

    async fn start(&self, argv: &[String]) -> io::Result<Process> {
        self.start_followed(argv).await.map_err(io::Error::other)
    }
}

async fn watched(ssh: &Ssh, script: &str, words: &str) -> Result<Process, Failure> {
    Process::remote(ssh, &format!("exec sh -c {} sh {words}", quoted(script))).await
}

async fn unwatched(ssh: &Ssh, line: &str) -> Result<Process, Failure> {
    let mut process = Process::remote(ssh, line).await?;
    process.end_input().await;
    Ok(process)
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).expect("a NUL was refused before").into_owned()
}

fn no_posix_shell(purpose: &str) -> Failure {
    Failure::not_sent(format!("the SSH account has no POSIX shell, so Picket cannot {purpose}"))
        .hint("give the account a shell such as bash; on Windows, run a script by its plain name")
}

async fn finish(mut process: Process, timeout: Duration) -> Result<String, Failure> {
    let mut output = Output::default();
    let reading = async {
        loop {
            match process.next().await {
                Printed::Stdout(bytes) | Printed::Stderr(bytes) => output.push(&bytes),
                Printed::End(ending) => return ending,
            }
        }
    };
    let Some(ending) = tokio::time::timeout(timeout, reading).await.ok().or(process.ending())
    else {
        process.stop().await;
        let limit = humantime::format_duration(timeout);
        let message = format!("the command did not finish within {limit}{}", output.last_words());
        return Err(Failure::unknown(message).hint("check what it did before you run it again"));
    };
    let message = format!("{ending}{}", output.last_words());
    match ending {
        Ending::Exited(0) => Ok(output.text()),
        // Cut off part of the way. The watching script turns a signal into 128 and its number.
        Ending::Lost | Ending::Killed(_) | Ending::Exited(129..=159) => {
            Err(Failure::unknown(message).hint("check what it did before you run it again"))
        }
        Ending::Refused => Err(Failure::not_sent(message)),
        Ending::Exited(_) => Err(Failure::rejected(message)),
    }
}

/// The start and the end of what a command printed.
#[derive(Default)]
struct Output {
    start: Vec<u8>,
    end: Vec<u8>,
    length: usize,
}

impl Output {
    fn push(&mut self, bytes: &[u8]) {
        // One byte too many shows that there was more.
        self.start.extend(bytes.iter().take(MAX_OUTPUT_BYTES + 1 - self.start.len()));
        self.end.extend(&bytes[bytes.len().saturating_sub(QUOTED_BYTES)..]);
        self.end.drain(..self.end.len().saturating_sub(QUOTED_BYTES));
        self.length = self.length.saturating_add(bytes.len());
    }

    fn text(&self) -> String {
        clipped(String::from_utf8_lossy(&self.start), MAX_OUTPUT_BYTES)
    }

    fn last_words(&self) -> String {
        let mark = if self.length > self.end.len() { CUT_START_MARK } else { "" };
        match String::from_utf8_lossy(&self.end).trim() {
            "" => String::new(),
            words => format!(": {mark}{words}"),
        }
    }
}
