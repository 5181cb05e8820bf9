//! How the demo's stories are printed, and how they wait.

use std::io::{self, IsTerminal, Write};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use picket_api::Client;
use picket_core::text::printable;

use crate::cli::dashboard;
use crate::cli::style::{BOLD, GOOD};

/// The pause between scenes, which gives the user time to read.
pub const PAUSE: Duration = Duration::from_secs(3);
pub const LOOK_EVERY: Duration = Duration::from_millis(200);
const PATIENCE: Duration = Duration::from_secs(120);
const WIDTH: usize = 88;

/// Waits for the daemon, and gives the link to its dashboard.
pub fn open(operator: &Client, opens_browser: bool) -> Result<()> {
    say(&format!(
        "{BOLD}Picket demo.{BOLD:#} The game server is {BOLD}simulated{BOLD:#}; the daemon, rules and actions are real."
    ))?;
    wait_for("the daemon to start", || Ok(operator.status()?.ready.then_some(())))?;
    let link = operator.ticket()?.link(&operator.site());
    say(&format!("\nDashboard: {GOOD}{link}{GOOD:#}"))?;
    if opens_browser && io::stdout().is_terminal() {
        dashboard::open(&link);
    }
    Ok(())
}

pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let since = Instant::now();
    loop {
        if let Some(found) = look()? {
            return Ok(found);
        }
        ensure!(since.elapsed() < PATIENCE, "the demo gave up waiting for {what}");
        sleep(LOOK_EVERY);
    }
}

pub fn scene(number: u32, heading: &str) -> Result<()> {
    sleep(PAUSE);
    say(&format!("\n{BOLD}{number}. {heading}{BOLD:#}"))
}

pub fn row(mut label: &str, text: &str) -> Result<()> {
    for line in &textwrap::wrap(&printable(text), WIDTH - 14) {
        say(&format!("   {GOOD}{:<9}{GOOD:#}  {line}", std::mem::take(&mut label)))?;
    }
    Ok(())
}

pub fn say(text: &str) -> Result<()> {
    Ok(writeln!(anstream::stdout(), "{text}")?)
}
