//! Picket in a terminal, with a person typing.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, Winsize};

use super::at_home;
use crate::support::{Scratch, binary, eventually};

pub const DOWN: &str = "\x1b[B";

pub struct Terminal {
    child: Child,
    keyboard: File,
    device: File,
    screen: Arc<Mutex<Vec<u8>>>,
    /// How much of the screen has been waited for.
    seen: usize,
}

impl Terminal {
    pub fn run(scratch: &Scratch, args: &[&str]) -> Self {
        Self::of(at_home(scratch, binary()).args(args))
    }

    pub fn of(command: &mut Command) -> Self {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC);
        let keyboard = File::from(master.unwrap());
        pty::grantpt(&keyboard).and_then(|()| pty::unlockpt(&keyboard)).unwrap();
        let name = pty::ptsname(&keyboard, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = File::from(rustix::fs::open(name, flags, Mode::empty()).unwrap());
        let size = Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };
        termios::tcsetwinsize(&device, size).unwrap();

        let end = || device.try_clone().unwrap();
        let child = command.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
        let screen = Arc::new(Mutex::new(Vec::new()));
        let mut output = keyboard.try_clone().unwrap();
        let shown = screen.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                shown.lock().unwrap().extend(&bytes[..count]);
            }
        });
        Self { child, keyboard, device, screen, seen: 0 }
    }

    pub fn screen(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned()
    }

    #[track_caller]
    pub fn expect(&mut self, text: &str) -> &mut Self {
        self.seen += eventually(text, || self.screen().get(self.seen..)?.find(text)) + text.len();
        self
    }

    /// Types once the prompt is reading, which it does with the echo off.
    #[track_caller]
    pub fn press(&mut self, prompt: &str, keys: &str) -> &mut Self {
        self.expect(prompt);
        eventually("the prompt reads", || (!self.echoes()).then_some(()));
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Also waits for the tick with which the answer is taken.
    #[track_caller]
    pub fn answer(&mut self, prompt: &str, keys: &str) -> &mut Self {
        self.press(prompt, &format!("{keys}\n")).expect("✔").expect("\n")
    }

    pub fn echoes(&self) -> bool {
        termios::tcgetattr(&self.device).unwrap().local_modes.contains(LocalModes::ECHO)
    }

    pub fn child(&self) -> &Child {
        &self.child
    }

    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        eventually("it exits", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
        if std::thread::panicking() {
            eprintln!("the terminal showed:\n{:?}", self.screen());
        }
    }
}
