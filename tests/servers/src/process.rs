//! A real server in a scratch folder, on a loopback port.

use std::fs::{self, File};
use std::net::{SocketAddr, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::port::Port;

const PATIENCE: Duration = Duration::from_secs(120);

/// The server is killed when this is dropped.
pub(crate) struct Process {
    child: Option<Child>,
    port: Port,
    folder: TempDir,
}

impl Process {
    pub(crate) fn prepare() -> Self {
        Self { child: None, port: Port::reserve(), folder: tempfile::tempdir().unwrap() }
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.port.address
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Returns once the server listens.
    pub(crate) fn start(&mut self, command: &mut Command) {
        let log = File::create(self.path("log")).unwrap();
        command.current_dir(&self.folder).stdin(Stdio::null());
        command.stdout(log.try_clone().unwrap()).stderr(log);
        let program = command.get_program().to_owned();
        let child = command.spawn().unwrap_or_else(|error| {
            panic!("these tests need {program:?}, which tests/run installs: {error}")
        });
        let child = self.child.insert(child);
        let started = Instant::now();
        while TcpStream::connect(self.port.address).is_err() {
            if child.try_wait().unwrap().is_some() || started.elapsed() > PATIENCE {
                let log = fs::read_to_string(self.folder.path().join("log")).unwrap();
                panic!("{program:?} did not start:\n{log}");
            }
            thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
