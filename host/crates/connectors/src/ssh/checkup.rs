//! What `doctor` asks of SSH.

use std::os::unix::fs::MetadataExt;

use super::Ssh;
use super::config::SshLogin;
use crate::{Check, Failure};

impl Ssh {
    pub async fn checkup(&self) -> Vec<Check> {
        let config = &self.0.config;
        let mut checks = Vec::new();
        if let SshLogin::Key { path, passphrase: None } = &config.login
            && path.metadata().is_ok_and(|file| file.mode() & 0o044 != 0)
        {
            let path = path.display();
            let message = format!("other users can read the SSH key {path}");
            checks.push(Check::warning(message, format!("run `chmod 600 '{path}'`")));
        }
        if let Err(failure) = self.ping().await {
            checks.push(failed(failure));
            return checks;
        }
        checks.push(Check::ok(format!("logged in to {} as {}", config.address, config.user)));
        checks.push(match self.sftp().await {
            Ok(_) => Check::ok("SFTP works, for logs, files and samples"),
            Err(failure) => failed(failure),
        });
        checks.push(match self.has_posix_shell().await {
            Ok(true) => Check::ok("the account's shell runs commands"),
            Ok(false) => Check::warning(
                "the account has no POSIX shell, so Picket can neither follow a command nor run \
                 one whose arguments need quoting",
                "to use those, give the account a shell such as bash",
            ),
            Err(failure) => failed(failure),
        });
        checks
    }
}

fn failed(mut failure: Failure) -> Check {
    failure.hint.get_or_insert_with(|| "see the server's sshd log for the reason".into());
    failure.into()
}
