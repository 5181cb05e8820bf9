//! The simulated server's resources and players, and the lines that it writes about them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Result, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::folder::Folder;

pub const CONSOLE_LOG: &str = "fxserver.log";
pub const PLAYERS_LOG: &str = "server.log";

/// This resource fails to start once.
pub const LATE_RESOURCE: &str = "city_shops";
/// Players crash for as long as this resource runs.
pub const CRASHING_RESOURCE: &str = "neon_supercars";
/// Staff restart this script just before the crashes, which it has nothing to do with.
pub const RESTARTED_RESOURCE: &str = "city_jobs";
/// A player pretends that this resource has failed.
pub const FORGED_RESOURCE: &str = "city_bank";

const SCRIPTS: [&str; 7] =
    ["chat", "hardcap", "rconlog", "oxmysql", FORGED_RESOURCE, "city_garage", RESTARTED_RESOURCE];
const OLD_CAR_PACK: &str = "classic_vans";
const HANDLES: [&str; 12] = [
    "nightowl",
    "Gearbox",
    "pixel_taxi",
    "Marmot",
    "k1tsune",
    "Tugboat",
    "lowrider",
    "Static",
    "mossy",
    "Juniper",
    "ferry9",
    "Dynamo",
];
const SMALL_TALK: [&str; 5] = [
    "anyone up for a race at the pier?",
    "selling a van, barely crashed",
    "where is the mechanic tonight",
    "gg",
    "my job failed again lol",
];
pub(super) const ENGINE: &str = "citizen-server-impl";

pub type SharedWorld = Arc<Mutex<World>>;

pub struct World {
    /// While it is not, its ports do not answer.
    pub is_up: bool,
    pub running: BTreeSet<String>,
    pub players: BTreeMap<u64, &'static str>,
    folder: Folder,
    console: File,
    players_log: File,
    joined: u64,
    ticks: u64,
    /// How many times the script that no rule knows has failed.
    jams: u64,
}

impl World {
    pub fn new(folder: &Path) -> Result<Self> {
        let mut world = Self {
            is_up: true,
            running: SCRIPTS.into_iter().chain([OLD_CAR_PACK]).map(String::from).collect(),
            players: BTreeMap::new(),
            folder: Folder::new(folder, &[&SCRIPTS[..], &[LATE_RESOURCE]].concat(), OLD_CAR_PACK)?,
            console: File::create(folder.join(CONSOLE_LOG))?,
            players_log: File::create(folder.join(PLAYERS_LOG))?,
            joined: 0,
            ticks: 0,
            jams: 0,
        };
        for _ in 0..7 {
            world.join()?;
        }
        Ok(world)
    }

    /// An ordinary second or so, with what is left of the troubles that have begun.
    pub fn tick(&mut self) -> Result<()> {
        self.ticks += 1;
        let tick = self.ticks;
        match tick % 60 {
            17 => self.print(
                ENGINE,
                &format!(
                    "server thread hitch warning: timer interval of {} milliseconds",
                    160 + tick * 7 % 300
                ),
            ),
            47 if self.running.contains(CRASHING_RESOURCE) => self.crash_a_player(),
            11 | 31 | 51 if self.jams > 0 => self.jam_the_garage(),
            9 | 39 | 56 => self.drop_a_player("Exiting"),
            5 | 14 | 25 | 35 | 44 if self.players.len() < HANDLES.len() => self.join(),
            _ if tick.is_multiple_of(3) => {
                self.chat(SMALL_TALK[(tick / 3) as usize % SMALL_TALK.len()])
            }
            _ => self.print(
                "script:city_jobs",
                &format!("paid {} credits for delivery {}", 40 + tick * 37 % 260, 5000 + tick),
            ),
        }
    }

    pub fn fail_a_start(&mut self) -> Result<()> {
        self.print(ENGINE, &format!("Couldn't start resource {LATE_RESOURCE}."))
    }

    /// The log says no more of it than of any other resource.
    pub fn restart_with_a_new_car_pack(&mut self) -> Result<()> {
        self.folder.add_car_pack(CRASHING_RESOURCE, "hyper_gt", Duration::ZERO)?;
        self.running.insert(CRASHING_RESOURCE.into());
        self.shut_down("txAdmin", "Server restarting (scheduled restart at 20:00).")?;
        self.print_as_txadmin("======== [4242] FXServer Starting - 1/2/2026, 8:00:00 PM")?;
        for name in self.running.clone() {
            self.print("resources", &format!("Started resource {name}"))?;
        }
        self.is_up = true;
        Ok(())
    }

    pub fn crash_a_player(&mut self) -> Result<()> {
        self.drop_a_player("Game crashed: ERR_STR_INFO_2")
    }

    /// Has a player fake a failure in chat, and returns what the player said.
    pub fn forge_a_failure(&mut self) -> Result<String> {
        let forgery = format!("[{ENGINE:>20}] Couldn't start resource {FORGED_RESOURCE}.");
        self.chat(&forgery).map(|()| forgery)
    }

    pub fn jam_the_garage(&mut self) -> Result<()> {
        self.jams += 1;
        let lift = 1 + self.jams % 4;
        let plate = 1000 + self.jams * 2654 % 9000;
        self.print(
            "script:city_garage",
            &format!("error: lift {lift} jammed while storing vehicle PK{plate}"),
        )
    }

    /// Runs a console command, and gives what it printed.
    pub fn obey(&mut self, command: &str) -> Result<String> {
        let others = [LATE_RESOURCE, OLD_CAR_PACK, CRASHING_RESOURCE];
        let is_known = |name| SCRIPTS.contains(&name) || others.contains(&name);
        let mut printed = Vec::new();
        match command.split_whitespace().collect::<Vec<_>>()[..] {
            ["version"] => return Ok(" \"version\" is \"simulated\"\n".into()),
            [verb @ ("ensure" | "stop"), name] if is_known(name) => {
                if self.running.remove(name) {
                    printed.push(("resources", format!("Stopping resource {name}")));
                }
                if verb == "ensure" && self.running.insert(name.into()) {
                    printed.push(("resources", format!("Started resource {name}")));
                }
            }
            ["ensure" | "stop", name] => {
                printed.push((ENGINE, format!("Couldn't find resource {name}.")))
            }
            [verb, ..] => printed.push(("cmd", format!("No such command {verb}."))),
            [] => {}
        }
        for (channel, line) in &printed {
            self.print(&format!("rcon/{channel}"), line)?;
        }
        Ok(printed.into_iter().map(|(_, line)| line + "\n").collect())
    }

    fn join(&mut self) -> Result<()> {
        let is_free = |handle: &&&str| !self.players.values().any(|taken| taken == *handle);
        let Some(handle) =
            HANDLES.iter().cycle().skip(self.joined as usize).take(HANDLES.len()).find(is_free)
        else {
            return Ok(());
        };
        self.joined += 1;
        self.players.insert(self.joined, handle);
        self.note(self.joined, handle, "joined")
    }

    fn drop_a_player(&mut self, reason: &str) -> Result<()> {
        let Some((id, handle)) = self.players.pop_first() else { return Ok(()) };
        self.note(id, handle, &format!("disconnected ({reason})"))
    }

    fn chat(&mut self, text: &str) -> Result<()> {
        let speaker =
            self.players.values().cycle().nth(self.ticks as usize % HANDLES.len()).copied();
        speaker.map_or(Ok(()), |handle| self.print("script:chat", &format!("{handle}: {text}")))
    }

    pub(super) fn print_as_txadmin(&mut self, text: &str) -> Result<()> {
        self.console.write_all(format!("║{:>20}║ {text}\n", "TXADMIN").as_bytes())
    }

    pub(super) fn print(&mut self, channel: &str, text: &str) -> Result<()> {
        self.console.write_all(format!("[{channel:>20.20}] {text}\n").as_bytes())
    }

    pub(super) fn note(&mut self, id: u64, handle: &str, text: &str) -> Result<()> {
        let time = Timestamp::now().to_zoned_datetime(TimeZone::system()).strftime("%H:%M:%S");
        self.players_log.write_all(format!("[{time}] [demo#{id}] {handle}: {text}\n").as_bytes())
    }
}
