//! A real ntfy server.

use std::fs;
use std::process::Command;

use crate::process::Process;

/// Anyone may publish to it and read it.
pub const OPEN_TOPIC: &str = "picket-0pen-t0pic-4417";
/// Anyone may read it, and only [`USER`] may publish to it.
pub const GUARDED_TOPIC: &str = "guarded";
pub const USER: &str = "picket";
pub const PASSWORD: &str = "ntfy-secret-5521";
pub const TOKEN: &str = "tk_0123456789abcdefghijklmnopqrs";
/// [`PASSWORD`], by bcrypt.
const PASSWORD_HASH: &str = "$2a$10$pEAv3gWmMyD.TxKQKG0B6eLi.Gzp9SncTI4nTKoNc8YqvsPwvPzhG";

pub struct Ntfy(Process);

impl Ntfy {
    pub fn start() -> Self {
        let mut process = Process::prepare();
        let address = process.address();
        let config = format!(
            "listen-http: '{address}'
auth-file: auth.db
auth-default-access: read-only
auth-users: ['{USER}:{PASSWORD_HASH}:user']
auth-access: ['{USER}:{GUARDED_TOPIC}:rw', 'everyone:{OPEN_TOPIC}:rw']
auth-tokens: ['{USER}:{TOKEN}']
# A test polls far more often than a phone does.
visitor-request-limit-burst: 100000
"
        );
        fs::write(process.path("server.yml"), config).unwrap();
        process.start(Command::new("ntfy").args(["serve", "--config", "server.yml"]));
        Self(process)
    }

    pub fn url(&self, topic: &str) -> String {
        format!("http://{}/{topic}", self.0.address())
    }
}
