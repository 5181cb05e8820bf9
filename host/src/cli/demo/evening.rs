//! Plays an evening on the simulated server, and shows every message that Picket really sends.

use std::path::{Path, PathBuf};
use std::sync::MutexGuard;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use picket_api::{Client, DaemonEndpoint, Role};
use picket_core::text::counted;

use super::narration::{open, row, say, scene, wait_for};
use crate::cli::style::{BOLD, DIM};
use crate::demo::{
    FAILING_SCRIPTS, FLEET, LATE_RESOURCE, RESOURCES, SharedWorld, World, fill_the_fleets_disks,
};

const SECOND: Duration = Duration::from_secs(1);
/// A boot's summary has come by then, if there is one.
const AFTER_A_BOOT: Duration = Duration::from_secs(42);
const PATIENCE: Duration = Duration::from_secs(120);
/// Each scene goes on for this long after its last message, so that any further one counts in it.
const LINGER: Duration = Duration::from_secs(4);

pub struct Evening {
    folder: PathBuf,
    world: SharedWorld,
    operator: Client,
    chat: Receiver<String>,
    /// In the current scene.
    messages: u64,
}

impl Evening {
    pub fn new(config: &Path, world: SharedWorld, chat: Receiver<String>) -> Result<Self> {
        let operator = Client::new(DaemonEndpoint::find(config, Role::Operator)?)?;
        Ok(Self { folder: config.with_file_name(""), world, operator, chat, messages: 0 })
    }

    pub fn play(&mut self, opens: bool) -> Result<()> {
        open(&self.operator, opens)?;
        say("\nAn evening takes six minutes. Every message that reaches Discord is shown.")?;
        type Scene = fn(&mut Evening) -> Result<()>;
        let scenes: [(String, Scene); 9] = [
            (
                format!("A healthy boot: {RESOURCES} resources, with the usual warnings."),
                Self::first_boot,
            ),
            (
                "A scheduled restart into the same boot, with the ports shut for a minute.".into(),
                Self::scheduled_restart,
            ),
            (
                "An admin stops the server on txAdmin, and starts it again.".into(),
                Self::admins_stop,
            ),
            (
                format!(
                    "MariaDB is down for 55 seconds, and {} scripts fail.",
                    FAILING_SCRIPTS.len()
                ),
                Self::database_outage,
            ),
            ("The game goes down, with nothing in its log.".into(), Self::outage),
            ("It goes down again.".into(), Self::outage),
            (format!("The resource {LATE_RESOURCE} fails to start."), Self::start_failure),
            ("A script fails 600 times. Then 14 players crash.".into(), Self::floods),
            (format!("The disks of {FLEET} other servers fill up."), Self::full_disks),
        ];
        let mut total = 0;
        for (number, (heading, play)) in (1..).zip(scenes) {
            scene(number, &heading)?;
            play(self)?;
            self.listen(LINGER)?;
            row("Sent", &counted(self.messages, "message"))?;
            total += std::mem::take(&mut self.messages);
        }
        say(&format!("\n{BOLD}That evening took {}.{BOLD:#}", counted(total, "message")))
    }

    fn first_boot(&mut self) -> Result<()> {
        self.world().boot()?;
        self.await_message()
    }

    fn scheduled_restart(&mut self) -> Result<()> {
        self.world().shut_down("txAdmin", "Server restarting (scheduled restart at 03:00).")?;
        self.listen(60 * SECOND)?;
        self.world().boot()?;
        self.listen(AFTER_A_BOOT)
    }

    fn admins_stop(&mut self) -> Result<()> {
        self.world().shut_down("owner", "Server shutting down (admin request).")?;
        let noted = wait_for("the stop", || {
            let mut incidents = self.operator.incidents(None)?.into_iter();
            Ok(incidents.find(|incident| incident.diagnosis.fields.contains_key("admin")))
        })?;
        row("Noted", &format!("{} ({})", noted.diagnosis.summary, noted.diagnosis.severity))?;
        self.listen(15 * SECOND)?;
        self.world().boot()?;
        self.listen(AFTER_A_BOOT)
    }

    fn database_outage(&mut self) -> Result<()> {
        for script in FAILING_SCRIPTS.iter().cycle().take(55) {
            self.world().fail_a_query(script)?;
            self.listen(SECOND)?;
        }
        self.world().reconnect_to_the_database()?;
        self.await_message()
    }

    fn outage(&mut self) -> Result<()> {
        for is_up in [false, true] {
            self.world().is_up = is_up;
            self.await_message()?;
        }
        Ok(())
    }

    fn start_failure(&mut self) -> Result<()> {
        self.world().fail_a_start()?;
        self.await_message()
    }

    fn floods(&mut self) -> Result<()> {
        for _ in 0..600 {
            self.world().fail_a_script("racing")?;
        }
        self.await_message()?;
        for visitor in 0..14 {
            self.world().crash_a_visitor(visitor)?;
            self.listen(SECOND / 2)?;
        }
        self.await_message()
    }

    fn full_disks(&mut self) -> Result<()> {
        fill_the_fleets_disks(&self.folder)?;
        self.await_message()
    }

    fn listen(&mut self, length: Duration) -> Result<()> {
        let end = Instant::now() + length;
        while let Ok(message) =
            self.chat.recv_timeout(end.saturating_duration_since(Instant::now()))
        {
            self.show(&message)?;
        }
        Ok(())
    }

    fn await_message(&mut self) -> Result<()> {
        let message =
            self.chat.recv_timeout(PATIENCE).context("the demo gave up waiting for a message")?;
        self.show(&message)
    }

    fn show(&mut self, message: &str) -> Result<()> {
        self.messages += 1;
        let mut label = "Discord";
        for line in message.lines().filter(|line| *line != "```") {
            row(std::mem::take(&mut label), line)?;
        }
        say(&format!("{DIM}{:14}---{DIM:#}", ""))
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }
}
