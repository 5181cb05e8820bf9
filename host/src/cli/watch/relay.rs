//! Copies one of the child's outputs through, byte for byte.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use picket_core::lines::{Block, READ_BYTES, Splitter};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, OutputModes};

/// A process that the command left behind can hold its output open for ever. Once the command
/// has exited, the relay stops at the first pause this long,
const PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };
/// or when it has gone on this long and has also moved more than a pipe can hold.
const LINGER: Duration = Duration::from_secs(2);
const PIPE_BYTES: usize = 1 << 20;

pub struct Relay {
    from: Arc<File>,
    to: Arc<File>,
}

/// A relay's two terminals, for as long as it runs.
pub struct Terminal {
    theirs: Weak<File>,
    ours: Weak<File>,
}

impl Relay {
    /// Gives the end that the child writes to. If `ours` is a terminal then so is that, since
    /// programs drop their colours and hold back their lines when they write to a pipe.
    pub fn to(ours: impl AsFd) -> io::Result<(Self, OwnedFd)> {
        let to = File::from(ours.as_fd().try_clone_to_owned()?);
        let (from, theirs) = if to.is_terminal() {
            open_terminal()?
        } else {
            io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))?
        };
        let relay = Self { from: Arc::new(from.into()), to: Arc::new(to) };
        if let Some(terminal) = relay.terminal() {
            terminal.copy_size();
        }
        Ok((relay, theirs))
    }

    pub fn terminal(&self) -> Option<Terminal> {
        let terminal =
            Terminal { theirs: Arc::downgrade(&self.from), ours: Arc::downgrade(&self.to) };
        self.to.is_terminal().then_some(terminal)
    }

    pub fn run(self, exited: &OnceLock<Instant>, mut on_lines: impl FnMut(Block)) {
        let mut buffer = vec![0; READ_BYTES];
        let mut splitter = Splitter::default();
        let mut since_exit = 0;
        loop {
            let exited = exited.get();
            let lingering = since_exit > 0 && exited.is_some_and(|at| at.elapsed() > LINGER);
            let pause = if lingering { Timespec::default() } else { PAUSE };
            match poll(&mut [PollFd::new(&self.from, PollFlags::IN)], Some(&pause)) {
                Ok(0) if exited.is_some() => break,
                Ok(0) | Err(_) => continue,
                Ok(_) if lingering && since_exit > PIPE_BYTES => break,
                Ok(_) => {}
            }
            // A terminal whose other end has closed gives an error where a pipe gives nothing.
            let Ok(length @ 1..) = self.from.as_ref().read(&mut buffer) else { break };
            since_exit += exited.map_or(0, |_| length);
            let written = self.write(&buffer[..length]);
            on_lines(splitter.push(&buffer[..length]));
            if written.is_err() {
                // Closing our end passes the broken pipe on to the child.
                break;
            }
        }
        on_lines(splitter.finish());
    }

    /// Another program may have left our output non-blocking, as node does.
    fn write(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match self.to.as_ref().write(bytes) {
                Ok(length) => bytes = &bytes[length..],
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    let _ = poll(&mut [PollFd::new(&self.to, PollFlags::OUT)], None);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

impl Terminal {
    pub fn copy_size(&self) {
        if let (Some(theirs), Some(ours)) = (self.theirs.upgrade(), self.ours.upgrade()) {
            // A wrong size only makes lines wrap badly.
            let _ =
                termios::tcgetwinsize(ours).and_then(|size| termios::tcsetwinsize(theirs, size));
        }
    }
}

fn open_terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    fcntl_setfd(&master, FdFlags::CLOEXEC)?;
    pty::grantpt(&master)?;
    pty::unlockpt(&master)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let slave = rustix::fs::open(pty::ptsname(&master, Vec::new())?, flags, Mode::empty())?;
    // The real terminal adds the carriage returns.
    let mut modes = termios::tcgetattr(&slave)?;
    modes.output_modes -= OutputModes::OPOST;
    termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;
    Ok((master, slave))
}
