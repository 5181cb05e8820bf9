//! `picket trust`: the one way that Picket learns a host key.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use picket_config::Config;
use picket_connectors::{CONNECTORS, HostKeyStatus, SshConfig, for_target, offered_key};
use picket_daemon::setup::{LIST_HOST_KEYS, is_same_fingerprint};

use super::args::Trust;

pub fn run(args: &Trust) -> Result<ExitCode> {
    let config = Config::load(&args.config.path()?, CONNECTORS)?;
    let ssh = config.target(&args.target)?.connections.get::<SshConfig>();
    let ssh = ssh.with_context(|| format!("target `{}` has no [target.ssh]", args.target))?;
    let key = super::runtime()?.block_on(offered_key(ssh))?;
    let address = &ssh.address;
    let file = ssh.known_hosts.display();
    let out = &mut io::stdout();
    writeln!(out, "{address} offers the {} key\n\n  {}\n", key.algorithm, key.fingerprint)?;
    if let Some(expected) = &args.fingerprint {
        ensure!(
            is_same_fingerprint(expected, &key.fingerprint),
            "that is not the fingerprint given; check that yours is of the server's {} key",
            key.algorithm
        );
    }
    match key.status {
        HostKeyStatus::Known => {
            writeln!(out, "It is already in {file}.")?;
            return Ok(ExitCode::SUCCESS);
        }
        HostKeyStatus::Changed | HostKeyStatus::Revoked => {
            bail!(for_target(&key.refusal(ssh).to_string(), &args.target))
        }
        HostKeyStatus::Unknown if args.fingerprint.is_none() => ask()?,
        HostKeyStatus::Unknown => {}
    }
    key.trust(ssh)?;
    writeln!(out, "It is now in {file}.")?;
    Ok(ExitCode::SUCCESS)
}

fn ask() -> Result<()> {
    let out = &mut io::stdout();
    writeln!(
        out,
        "Compare it with what this prints on the server itself:\n\n  {LIST_HOST_KEYS}\n"
    )?;
    ensure!(
        io::stdin().is_terminal(),
        "nothing was trusted; if it matches, give it with --fingerprint"
    );
    write!(out, "Is it the same? [y/N] ")?;
    out.flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    ensure!(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"), "nothing was trusted");
    Ok(())
}
