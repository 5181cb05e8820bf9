//! The commands for sharing and installing packs.

mod consent;
mod inspect;
mod install;
mod list;
mod manage;
mod sign;
mod summary;

use std::process::ExitCode;

use anyhow::Result;
use picket_config as config;
use picket_config::Policy;

use crate::cli::args::{ConfigChoice, Query};
use crate::cli::warn;
use crate::distribution::{Classes, Installed};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show a pack's rules, the actions that it asks for, its imports and its signer
    Inspect(inspect::Inspect),
    /// Test a pack from a file or an HTTPS address, pin it, and put it in the packs folder
    Install(install::Install),
    /// List the built-in, installed and dropped packs
    List(Query),
    /// Replace an installed pack with a newer version, or with your edit of it
    Update(install::Update),
    /// Go back to an installed pack's version and grants from before its last update
    Rollback(manage::Chosen),
    /// Put an installed pack's pinned version back in place of an edited or deleted file
    Restore(manage::Chosen),
    /// Delete an installed pack, and its grants
    Remove(manage::Chosen),
    /// Let an installed pack run SAFE actions without asking
    Grant(manage::Kinds),
    /// Make an installed pack ask again
    Revoke(manage::Kinds),
    /// Make a pair of keys for signing packs
    Keygen(sign::Keygen),
    /// Test packs, and write each one's signature to FILE.minisig
    Sign(sign::Sign),
}

pub fn run(command: &Command) -> Result<ExitCode> {
    match command {
        Command::Inspect(args) => return inspect::run(args),
        Command::Update(args) => return install::update(args),
        Command::Install(args) => install::install(args),
        Command::List(args) => list::run(args),
        Command::Rollback(args) => manage::rollback(args),
        Command::Restore(args) => manage::restore(args),
        Command::Remove(args) => manage::remove(args),
        Command::Grant(args) => manage::grant(args),
        Command::Revoke(args) => manage::revoke(args),
        Command::Keygen(args) => sign::keygen(args),
        Command::Sign(args) => sign::sign(args),
    }
    .map(|()| ExitCode::SUCCESS)
}

fn open(config: &ConfigChoice) -> Result<(Installed, Classes)> {
    let waiting = || warn("waiting for another `picket pack` command to finish");
    let installed = Installed::open(&config.path()?, waiting)?;
    let classes = Classes::read(&installed.config)?;
    Ok((installed, classes))
}

/// Reads the config if there is one, for the commands that also work without it.
fn read_if_configured(config: &ConfigChoice) -> Result<(Policy, Classes)> {
    let path = config.path()?;
    if !path.exists() && config::locate(None).is_ok_and(|usual| usual == path) {
        return Ok(Default::default());
    }
    Ok((Policy::load_trust(&path)?, Classes::read(&path)?))
}
