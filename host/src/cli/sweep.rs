//! `picket task sweep`: the watchdog for cron. It is the daemon, for tasks alone, until it is idle.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use picket_config as config;
use picket_config::Config;
use picket_connectors::CONNECTORS;
use picket_daemon::service::{Daemon, Scope, StateDir};
use tokio::signal::unix::{SignalKind, signal};

use super::args::ConfigChoice;

/// Nothing is watched while a daemon waits for the sweep to end, so a running attempt then gets
/// only this long to finish.
const YIELD_WITHIN: Duration = Duration::from_secs(10);

pub fn run(args: &ConfigChoice) -> Result<ExitCode> {
    let path = args.path()?;
    // Beside a live daemon, cron needs none of the variables that the rest of the config uses.
    let Some(state_dir) = StateDir::claim_if_free(&config::state_dir(&path)?, Scope::Tasks)? else {
        tracing::debug!("Picket is running, so there is nothing to sweep");
        return Ok(ExitCode::SUCCESS);
    };
    let config = Config::load(&path, CONNECTORS)?;
    let runtime = super::runtime()?;
    let result = runtime.block_on(async {
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut daemon = Daemon::start(path, config, &state_dir, Scope::Tasks)?;
        let mut wanted_since = None;
        while !daemon.shared.stop.is_cancelled() {
            if state_dir.is_wanted()
                && wanted_since.get_or_insert_with(Instant::now).elapsed() > YIELD_WITHIN
            {
                break;
            }
            tokio::select! {
                result = &mut daemon.finished => return result?,
                _ = terminate.recv() => break,
                _ = interrupt.recv() => break,
                () = tokio::time::sleep(Duration::from_millis(25)) => daemon.stop_if_swept(),
            }
        }
        daemon.shared.stop.cancel();
        daemon.finished.await?
    });
    super::shut_down(runtime);
    result.map(|()| ExitCode::SUCCESS)
}
