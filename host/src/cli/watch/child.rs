//! Starts the watched command, and passes signals on to it.

use std::ffi::OsString;
use std::io;
use std::process::{self, Command, ExitStatus};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use anyhow::{Context, Result};
use picket_core::lines::Block;
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use super::relay::{Relay, Terminal};

type Signals = SignalsInfo<WithOrigin>;

pub struct Child(JoinHandle<io::Result<ExitStatus>>);

impl Child {
    /// Sends the lines of its stdout as stream 0 and of its stderr as stream 1, until both end.
    pub fn spawn(
        argv: &[OsString],
        keep_stdout_clear: bool,
        lines: SyncSender<(usize, Block)>,
    ) -> Result<Self> {
        // The handlers are set before the child exists, so that no signal is missed.
        let passed_on = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2].into_iter();
        let signals = Signals::new(
            passed_on.filter(|signal| !is_ignored(*signal)).chain([SIGCHLD, SIGWINCH]),
        )?;
        let (out, its_stdout) =
            if keep_stdout_clear { Relay::to(io::stderr())? } else { Relay::to(io::stdout())? };
        // Two relays into one place would change the order of the lines.
        let (err, its_stderr) = if !keep_stdout_clear && outputs_are_one() {
            (None, its_stdout.try_clone()?)
        } else {
            Relay::to(io::stderr()).map(|(relay, end)| (Some(relay), end))?
        };
        let mut command = Command::new(&argv[0]);
        if out.terminal().is_some() {
            // A pager would read its keys from the relay's terminal, where none come.
            command.envs([("PAGER", "cat"), ("GIT_PAGER", "cat"), ("SYSTEMD_PAGER", "cat")]);
        }
        let child = (command.args(&argv[1..]).stdout(its_stdout).stderr(its_stderr).spawn())
            .with_context(|| format!("cannot run `{}`", argv[0].display()))?;
        // The command holds the child's ends of the relays, which would never close while it
        // exists.
        drop(command);

        let exited = Arc::new(OnceLock::new());
        let mut terminals = Vec::new();
        for (stream, relay) in [out].into_iter().chain(err).enumerate() {
            terminals.extend(relay.terminal());
            let lines = lines.clone();
            let exited = exited.clone();
            thread::spawn(move || relay.run(&exited, |block| drop(lines.send((stream, block)))));
        }
        Ok(Self(thread::spawn(move || {
            let status = supervise(child, signals, &terminals);
            exited.get_or_init(Instant::now);
            status
        })))
    }

    pub fn wait(self) -> io::Result<ExitStatus> {
        self.0.join().expect("the supervisor does not panic")
    }
}

fn outputs_are_one() -> bool {
    let files = rustix::fs::fstat(io::stdout()).ok().zip(rustix::fs::fstat(io::stderr()).ok());
    files.is_some_and(|(out, err)| (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino))
}

/// Returns whether the signal is ignored, as under `nohup`. Handling such a signal would stop the
/// child from ignoring it too.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

/// One thread both reaps and signals, so a signal can never go to a reused process id.
fn supervise(
    mut child: process::Child,
    mut signals: Signals,
    terminals: &[Terminal],
) -> io::Result<ExitStatus> {
    let leads_session = picket_platform::own_process::session() == std::process::id();
    for origin in &mut signals {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        // The child shares our process group, so the terminal's own signals reach it directly.
        // Only a hangup goes to the session's leader alone.
        let pass_on = match origin.signal {
            SIGCHLD => false,
            SIGWINCH => {
                for terminal in terminals {
                    terminal.copy_size();
                }
                true
            }
            SIGHUP if leads_session => true,
            _ => origin.process.is_some(),
        };
        if let Some(signal) = Signal::from_named_raw(origin.signal).filter(|_| pass_on) {
            // This fails only for a child that has become another user, as under sudo.
            let _ = kill_process(Pid::from_child(&child), signal);
        }
    }
    child.wait()
}
