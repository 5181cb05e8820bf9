//! Leaves the terminal usable after Ctrl-C, when a prompt has hidden the cursor or the echo.

use std::io::{self, ErrorKind};
use std::{process, thread};

use dialoguer::console::Term;
use rustix::termios::{self, OptionalActions, Termios};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

#[derive(Clone)]
pub struct Terminal(Termios);

impl Terminal {
    pub fn guard() -> io::Result<Self> {
        let terminal = Self(termios::tcgetattr(io::stdin())?);
        let mut signals = Signals::new([SIGINT, SIGTERM])?;
        let copy = terminal.clone();
        thread::spawn(move || {
            for signal in signals.forever() {
                copy.leave(signal);
            }
        });
        Ok(terminal)
    }

    /// A prompt both raises the signal and fails, and either may be seen first.
    pub fn leave_if_interrupted(&self, error: &anyhow::Error) {
        if error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::Interrupted)
        {
            self.leave(SIGINT);
        }
    }

    fn leave(&self, signal: i32) {
        let _last_to_write = io::stderr().lock();
        // These fail only if the terminal has gone.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Flush, &self.0);
        let _ = Term::stderr().show_cursor().and_then(|()| Term::stderr().write_line(""));
        process::exit(128 + signal);
    }
}
