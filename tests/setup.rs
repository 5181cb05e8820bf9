//! The first run: `picket init` in a terminal, and the setup screen of `picket run`.

#[path = "setup/init.rs"]
mod init;
#[path = "setup/pty.rs"]
mod pty;
#[path = "setup/screen.rs"]
mod screen;

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use picket_test_servers::sshd::Sshd;

use crate::support::{Ran, Scratch, binary};

const CONFIG: &str = ".config/picket/config.toml";
const KNOWN_HOSTS: &str = ".ssh/known_hosts";

/// Runs a program as a user whose home is the scratch folder, and who has no desktop, agent or key.
fn at_home(scratch: &Scratch, program: &str) -> Command {
    let mut command = scratch.program(program);
    command.env("HOME", scratch.path("")).env("TERM", "xterm").env("NO_COLOR", "1");
    let folders = ["XDG_CONFIG_HOME", "XDG_DATA_HOME"];
    let rest = ["DISPLAY", "WAYLAND_DISPLAY", "SSH_AUTH_SOCK", "ANTHROPIC_API_KEY"];
    for name in folders.into_iter().chain(rest) {
        command.env_remove(name);
    }
    command
}

fn picket(scratch: &Scratch, args: &[&str]) -> Ran {
    at_home(scratch, binary()).args(args).output().unwrap().into()
}

fn mode(scratch: &Scratch, name: &str) -> u32 {
    scratch.path(name).metadata().unwrap().permissions().mode() & 0o777
}

/// Returns the host key's fingerprint, as OpenSSH itself computes it.
fn fingerprint(sshd: &Sshd) -> String {
    let listed = Command::new("ssh-keygen").arg("-lf").arg(sshd.known_hosts()).output().unwrap();
    String::from_utf8(listed.stdout).unwrap().split(' ').nth(1).unwrap().to_owned()
}

/// sshd names the user as soon as it is told of one, whether or not it lets them in.
fn has_seen_a_login(sshd: &Sshd) -> bool {
    let log = sshd.log();
    let user = sshd.user();
    log.contains(&format!("for {user} ")) || log.contains(&format!("user {user} "))
}
