//! Starts of a Minecraft server.

use picket_core::notice::Topic;
use picket_core::time::MINUTE;

use super::assert_has;
use super::rig::{Rig, SECOND};

const START: &str = "Starting minecraft server version 1.21.4";
const DONE: &str = "Done (8.1s)! For help, type \"help\"";

impl Rig {
    fn log(&mut self, message: &str) -> &mut Self {
        self.write_on("node0", &format!("[10:00:00] [Server thread/INFO]: {message}\n"))
    }
}

#[test]
fn a_slow_start_is_told_only_once_it_has_stopped_getting_on() {
    let mut rig = Rig::new();
    rig.log(START);
    for name in ["lanterns", "tills", "wicks"] {
        rig.wait(4 * MINUTE).log(&format!("Loading {name}")).expect([]);
    }
    for attempt in 1..=7 {
        rig.wait(MINUTE).log(&format!("Waiting for the database, try {attempt}"));
    }
    let [overrun] = rig.expect([Topic::Incident]);
    assert_has(&overrun, "has not finished starting after 18 minutes");
}

#[test]
fn a_loop_of_starts_that_each_get_on_is_told() {
    let mut rig = Rig::new();
    for _ in 0..8 {
        rig.log(START).wait(30 * SECOND).log("Loading lanterns").wait(30 * SECOND);
    }
    let [overrun] = rig.expect([Topic::Incident]);
    assert_has(&overrun, "has not finished starting after 6 minutes");
}

#[test]
fn a_failure_on_the_first_line_of_a_start_has_its_all_clear_after_a_start_without_it() {
    let refusal = "[10:00:00] [ServerMain/ERROR]: [DirectoryProviderSource] Error loading plugin: \
        File 'plugins/a.jar' failed to load!\n";
    let mut rig = Rig::new();
    rig.write_on("node0", refusal).log(START).log(DONE).wait(2 * MINUTE).expect([Topic::Boot]);
    rig.log("Stopping the server").log(START).log(DONE).wait(2 * MINUTE).expect([Topic::Recovery]);
}
