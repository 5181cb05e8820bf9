//! `picket demo`: the real daemon beside a simulated game server, in a temporary folder.

mod evening;
mod narration;
mod story;

use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use picket_config as config;
use picket_config::Config;
use picket_connectors::CONNECTORS;
use picket_daemon::server::Authenticator;
use picket_daemon::service::StateDir;
use picket_platform::private_files;
use tokio::signal::unix::{SignalKind, signal};

use self::evening::Evening;
use self::story::Story;
use super::run::Signals;
use crate::demo;
use crate::demo::{Chat, Ports, SharedWorld, World};

const TICK: Duration = Duration::from_millis(700);

#[derive(clap::Args)]
pub struct Demo {
    /// Where to serve the dashboard [default: a free port on 127.0.0.1]
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:0", hide_default_value = true)]
    listen: SocketAddr,
    /// Only print the dashboard's link
    #[arg(long)]
    no_open: bool,
    /// Stop once everything has been shown, and not at Ctrl-C
    #[arg(long)]
    once: bool,
    /// Play a whole evening of restarts and outages instead, and show each message that Picket sends
    #[arg(long)]
    evening: bool,
}

pub fn run(args: &Demo) -> Result<ExitCode> {
    let folder = tempfile::Builder::new().prefix("picket-demo-").tempdir();
    let folder = folder.context("cannot make a temporary folder; set TMPDIR")?;
    let path = config::locate(Some(&folder.path().join("config.toml")))?;
    let runtime = super::runtime()?;
    let result = runtime.block_on(async {
        let mut signals = Signals::new()?;
        let mut hang_up = signal(SignalKind::hangup())?;
        let world = Arc::new(Mutex::new(World::new(folder.path())?));
        let ports = Ports::open(&world).await?;
        let mut text = demo::config(&ports, args.listen, args.evening);
        let chat = if args.evening { Some(Chat::open().await?) } else { None };
        if let Some(chat) = &chat {
            text += &demo::fleet_config(folder.path())?;
            text += &chat.config;
        }
        private_files::write(&path, &[text.as_bytes()])?;
        let config = Config::load(&path, CONNECTORS)?;
        let state_dir = StateDir::claim(&config.state_dir)?;
        let listener = super::run::listen(args.listen).await?;
        // This happens before the story looks for the daemon. The story's first request then waits
        // to be served.
        state_dir.announce(listener.local_addr()?, &path)?;

        let file = path.clone();
        let stage = world.clone();
        let opens = !args.no_open;
        let stays = !args.once;
        let tell = move || match chat {
            Some(chat) => Evening::new(&file, stage, chat.messages)?.play(opens),
            None => Story::new(&file, stage)?.tell(opens, stays),
        };
        let end = async {
            tokio::select! {
                told = tokio::task::spawn_blocking(tell) => told?,
                // The evening has only the troubles that it names.
                failure = go_on(world), if !args.evening => failure,
                () = signals.stop() => Ok(()),
                _ = hang_up.recv() => Ok(()),
            }
        };
        let gate = Authenticator::new(&state_dir)?;
        super::run::serve(path, config, &state_dir, listener, gate, false, end).await
    });
    super::shut_down(runtime);
    result.map(|()| ExitCode::SUCCESS)
}

async fn go_on(world: SharedWorld) -> Result<()> {
    loop {
        tokio::time::sleep(TICK).await;
        world.lock().unwrap().tick().context("the simulated server cannot write its log")?;
    }
}
