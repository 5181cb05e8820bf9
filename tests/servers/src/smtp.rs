//! A real SMTP server, aiosmtpd, which `smtp.py` sets up.

use std::fs;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::mariadb::make_certificates;
use crate::process::Process;

pub const USER: &str = "picket@example.com";
pub const PASSWORD: &str = "mail-secret-7731";
/// The server has no such mailbox.
pub const CLOSED_MAILBOX: &str = "gone@example.com";
/// The server's filter refuses any message that has this word.
pub const SPAM_WORD: &str = "lottery";

#[derive(Clone, Copy, Debug)]
pub enum Security {
    /// It offers neither TLS nor a login.
    Relay,
    /// It requires STARTTLS, and then a login by PLAIN.
    StartTls,
    /// It speaks TLS from the start, and requires a login by LOGIN.
    Implicit,
}

pub struct Smtp(Process);

impl Smtp {
    pub fn start(security: Security) -> Self {
        let mut process = Process::prepare();
        make_certificates(&process.path(""));
        fs::write(process.path("mail.jsonl"), "").unwrap();
        // Debian's packages are for the system's own Python.
        let mut command = Command::new("/usr/bin/python3");
        command.args(["-c", include_str!("smtp.py"), &process.address().port().to_string()]);
        command.args([&format!("{security:?}"), USER, PASSWORD, CLOSED_MAILBOX, SPAM_WORD]);
        process.start(&mut command);
        Self(process)
    }

    pub fn address(&self) -> SocketAddr {
        self.0.address()
    }

    pub fn ca_file(&self) -> PathBuf {
        self.0.path("ca.pem")
    }

    /// While this is on, the server answers 451 to each recipient.
    pub fn set_busy(&self, is_busy: bool) {
        let flag = self.0.path("busy");
        if is_busy { fs::write(flag, "") } else { fs::remove_file(flag) }.unwrap();
    }

    /// What it has taken, as Python's parser reads it: `recipients`, `headers`, `text`, and the
    /// number of `defects`.
    pub fn mail(&self) -> Vec<Value> {
        let all = fs::read(self.0.path("mail.jsonl")).unwrap();
        let whole = all.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
        whole.map(|line| serde_json::from_slice(line).unwrap()).collect()
    }
}
