//! `picket run`: the daemon with its API, and before that the setup screen if there is no config.

use std::io::{self, IsTerminal, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::FutureExt;
use picket_config as config;
use picket_config::Config;
use picket_connectors::CONNECTORS;
use picket_daemon::server::{Api, Authenticator, serve_setup};
use picket_daemon::service::{Daemon, Scope, StateDir};
use picket_daemon::setup;
use picket_daemon::setup::Setup;
use tokio::net::TcpListener;
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::args::ConfigChoice;
use super::dashboard;

/// How long stopping may take. Giving up loses nothing: what was not saved is read again.
const STOP_WITHIN: Duration = Duration::from_secs(10);
const LOOK_FOR_CONFIG_EVERY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Run {
    /// Serve the dashboard and the API here, in place of the config's `listen`
    #[arg(long, value_name = "IP:PORT", value_parser = socket_address)]
    listen: Option<SocketAddr>,
    /// Do not open the setup screen in a browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    config: ConfigChoice,
}

pub struct Signals {
    terminate: Signal,
    interrupt: Signal,
}

pub fn run(args: &Run) -> Result<ExitCode> {
    let runtime = super::runtime()?;
    // A reload can be asked for before there is a daemon, and must not end the process.
    let _early_hang_ups = runtime.block_on(async { signal(SignalKind::hangup()) })?;
    // Reaching a file size limit must give an error that can be reported, as a full disk does.
    let _oversized_files =
        runtime.block_on(async { signal(SignalKind::from_raw(libc::SIGXFSZ)) })?;
    let path = args.config.path()?;
    // Any other path was typed by the user, and may be a typo.
    let is_first_run = config::locate(None).is_ok_and(|default| default == path)
        && setup::is_vacant(&path).unwrap_or(false);
    let config = if is_first_run {
        Config::from_text(&path, "", CONNECTORS)?
    } else {
        Config::load(&path, CONNECTORS)?
    };
    let mut state_dir = StateDir::claim(&config.state_dir)?;
    let result = runtime.block_on(async {
        let mut signals = Signals::new()?;
        let address = args.listen.unwrap_or(config.listen);
        let mut listener = listen(address).await?;
        // The same gate goes on to serve the daemon, so that setup's session can still decide.
        let mut gate = Authenticator::new(&state_dir)?;
        if !is_first_run {
            return serve(path, config, &state_dir, listener, gate, true, signals.stop().map(Ok))
                .await;
        }
        let written = tokio::select! {
            written = set_up(args, &path, &state_dir, &mut listener, gate.clone()) => written?,
            () = signals.stop() => return Ok(()),
        };
        // Only a config that was written by hand can differ in these.
        if written.state_dir.canonicalize().ok() != config.state_dir.canonicalize().ok() {
            state_dir = StateDir::claim(&written.state_dir)?;
            gate = Authenticator::new(&state_dir)?;
        }
        if args.listen.unwrap_or(written.listen) != address {
            drop(listener);
            listener = listen(written.listen).await?;
        }
        serve(path, written, &state_dir, listener, gate, true, signals.stop().map(Ok)).await
    });
    super::shut_down(runtime);
    result.map(|()| ExitCode::SUCCESS)
}

fn socket_address(text: &str) -> Result<SocketAddr, String> {
    let address = text.replace("localhost:", "127.0.0.1:").parse();
    address.map_err(|_| format!("give an IP address and a port, as in {}", config::DEFAULT_LISTEN))
}

pub async fn listen(address: SocketAddr) -> Result<TcpListener> {
    let listener = (TcpListener::bind(address).await).with_context(|| {
        format!("cannot listen on {address}; give another --listen, or `listen` in the config")
    })?;
    if !address.ip().is_loopback() {
        tracing::warn!(
            "{address} is open to the network, and the API's token travels in clear text"
        );
    }
    Ok(listener)
}

/// Serves the setup screen until there is a config, whoever writes it.
async fn set_up(
    args: &Run,
    path: &Path,
    state_dir: &StateDir,
    listener: &mut TcpListener,
    gate: Authenticator,
) -> Result<Config> {
    let address = state_dir.announce(listener.local_addr()?, path)?;
    tracing::warn!("there is no config at {}, so nothing is watched yet", path.display());
    let link = invite("the setup screen", &gate, address, path)?;
    tracing::info!("or run `picket init` as this user; watching starts once there is a config");
    if let Some(link) = link.filter(|_| !args.no_open) {
        // Some browsers return only when they are closed.
        std::thread::spawn(move || dashboard::open(&link));
    }
    tokio::select! {
        () = serve_setup(listener, gate, Setup::new(path, args.listen)) => unreachable!("it never ends"),
        config = first_config(path) => Ok(config),
    }
}

async fn first_config(path: &Path) -> Config {
    let mut reported = None;
    loop {
        tokio::time::sleep(LOOK_FOR_CONFIG_EVERY).await;
        // An editor may create the file before it has anything to put in it.
        if !path.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            continue;
        }
        match Config::load(path, CONNECTORS) {
            Ok(config) => return config,
            Err(diagnostic) if reported.as_ref() == Some(&diagnostic) => {}
            Err(diagnostic) => tracing::warn!("{}", reported.insert(diagnostic)),
        }
    }
}

/// Runs the daemon until `stop` comes.
pub async fn serve(
    path: PathBuf,
    config: Config,
    state_dir: &StateDir,
    listener: TcpListener,
    gate: Authenticator,
    invites: bool,
    stop: impl Future<Output = Result<()>>,
) -> Result<()> {
    let mut hang_up = signal(SignalKind::hangup())?;
    let address = listener.local_addr()?;
    let mut daemon = Daemon::start(path.clone(), config, state_dir, Scope::Everything)?;
    let api = Api::new(&daemon)?;
    tokio::spawn(api.serve(listener, gate.clone()));
    let reachable = state_dir.announce(address, &path)?;
    tracing::info!("listening on {address}");
    if invites {
        invite("the dashboard", &gate, reachable, &path)?;
    }

    let mut stop = std::pin::pin!(stop);
    let stopped = loop {
        tokio::select! {
            result = &mut daemon.finished => return result?,
            _ = hang_up.recv() => {
                tracing::info!("rereading the config and the packs");
                daemon.reload.notify_one();
            }
            stopped = &mut stop => break stopped,
        }
    };
    tracing::info!("stopping");
    daemon.shared.stop.cancel();
    tokio::time::timeout(STOP_WITHIN, daemon.finished)
        .await
        .context("stopping took too long")???;
    stopped
}

/// Says how to get in. A link signs a browser in, so it goes to a terminal and never into a log.
fn invite(
    page: &str,
    gate: &Authenticator,
    address: SocketAddr,
    path: &Path,
) -> Result<Option<String>> {
    let site = format!("http://{address}/");
    if !io::stderr().is_terminal() {
        let command = format!("picket dashboard{}", super::init::config_flag(path));
        tracing::info!("{page} is at {site}; run `{command}` as this user for a sign-in link");
        return Ok(None);
    }
    let link = gate.ticket()?.link(&site);
    // The daemon outlives a terminal that has gone.
    let _ = writeln!(io::stderr(), "\nOpen {page} with this link, which works once:\n\n  {link}\n");
    Ok(Some(link))
}

impl Signals {
    pub fn new() -> io::Result<Self> {
        let terminate = SignalKind::terminate();
        let interrupt = SignalKind::interrupt();
        Ok(Self { terminate: signal(terminate)?, interrupt: signal(interrupt)? })
    }

    pub async fn stop(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}
