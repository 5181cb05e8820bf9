//! An evening on a FiveM server, counted in messages to a Discord channel with default settings.

mod minecraft;
mod rig;

use picket_core::finding::Severity;
use picket_core::incident::{Incident, Resolution};
use picket_core::notice::Topic;
use picket_core::time::MINUTE;

use self::rig::{FLEET, Rig, SECOND};

const PORTS: [&str; 2] = ["game", "rcon"];
const ENGINE: &str = "citizen-server-impl";
const SCRIPTS: [&str; 8] =
    ["bank", "casino", "clothes", "fuel", "garage", "housing", "phone", "shops"];

impl Rig {
    /// Checks the events of the messages since last time, and gives their texts.
    #[track_caller]
    fn expect<const N: usize>(&mut self, events: [Topic; N]) -> [String; N] {
        let messages = self.messages();
        let texts = messages.iter().map(|message| {
            format!("{}\n{}", message.notice.title, message.notice.details.join("\n"))
        });
        let texts: Vec<String> = texts.collect();
        assert_eq!(
            messages.iter().map(|message| message.notice.event).collect::<Vec<_>>(),
            events,
            "{texts:#?}"
        );
        texts.try_into().unwrap()
    }

    fn finish_restart(&mut self) -> &mut Self {
        self.panel.finish_restart();
        self.read_log().regain(&PORTS)
    }

    fn boot_for_the_first_time(&mut self) -> String {
        self.server.boot();
        let [summary] = self.read_log().wait(MINUTE).expect([Topic::Boot]);
        summary
    }

    fn newest(&mut self, rule: &str) -> Incident {
        self.incidents().into_iter().find(|incident| incident.worst().rule == rule).unwrap()
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "wanted {part:?} in:\n{text}");
}

fn script_error(script: &str) -> String {
    format!("SCRIPT ERROR: @{script}/server.lua:12: attempt to index a nil value (local 'result')")
}

fn play_the_evening(rig: &mut Rig) {
    assert_has(&rig.boot_for_the_first_time(), "It has started, with ");

    rig.wait(10 * MINUTE).panel.begin_restart();
    rig.read_log()
        .lose(&PORTS, "txadmin")
        .wait(52 * SECOND)
        .finish_restart()
        .wait(10 * MINUTE)
        .expect([]);

    rig.panel.stop_by("Ana");
    rig.read_log()
        .lose(&PORTS, "txadmin")
        .wait(3 * MINUTE)
        .finish_restart()
        .wait(10 * MINUTE)
        .expect([]);
    let stopped = rig.newest("server-stopped");
    assert_eq!(
        (stopped.severity, &*stopped.worst().summary),
        (Severity::Info, "The server was stopped by Ana")
    );

    for round in 0..6 {
        for script in SCRIPTS {
            let failure = format!(
                "Error: {script} was unable to execute a query!\nQuery: SELECT 1\nconnect ECONNREFUSED 127.0.0.1:3306"
            );
            for line in failure.lines() {
                rig.print("script:oxmysql", line);
            }
            rig.print(&format!("script:{script}"), &script_error(script)).pass(SECOND);
        }
        if round == 0 {
            rig.lose(&["mariadb"], "game,rcon");
        }
        rig.wait(0);
    }
    let [outage, all_clear] =
        rig.regain(&["mariadb"]).wait(10 * MINUTE).expect([Topic::Incident, Topic::Recovery]);
    assert_has(&outage, "No connection to the database");
    assert_has(&outage, &format!("It hit 8 resources: {}.", SCRIPTS.join(", ")));
    assert_has(&all_clear, "The database answers again\nIt lasted 55 seconds.");

    for title in ["The server is down\n", "Again: The server is down\n"] {
        let [alarm] = rig.lose(&PORTS, "").wait(6 * SECOND).expect([Topic::Incident]);
        assert!(alarm.starts_with(title), "{alarm}");
        let [all_clear] =
            rig.wait(2 * MINUTE).regain(&PORTS).wait(20 * MINUTE).expect([Topic::Recovery]);
        assert_has(&all_clear, "The server is up again\nIt lasted 2 minutes");
    }

    let [mended] = rig
        .print(ENGINE, "Couldn't start resource shops_13.")
        .wait(5 * MINUTE)
        .expect([Topic::Incident]);
    assert_has(
        &mended,
        "shops_13 did not start. Picket has mended it\nPicket ran `ensure shops_13`",
    );
    assert!(matches!(
        rig.newest("resource-start-failed").disposition.resolution,
        Some(Resolution::Action { .. })
    ));

    for _ in 0..6 {
        for _ in 0..100 {
            rig.print("script:casino", &script_error("casino"));
        }
        rig.pass(SECOND);
    }
    let [flood] = rig.wait(MINUTE).expect([Topic::Incident]);
    assert_has(&flood, "It happened 600 times in ");
    for player in 0..14 {
        let line = format!(
            "[23:10:{player:02}] [k3Fq9#{player}] Player{player}: disconnected (Game crashed: ERR_STR_INFO_2)\n"
        );
        rig.write_on(rig::TARGET, &line).pass(550);
    }
    let [crashes] = rig.wait(MINUTE).expect([Topic::Incident]);
    assert_has(&crashes, "14 players crashed in 7 seconds");

    for node in 0..FLEET {
        rig.write_on(&format!("node{node}"), "write error: No space left on device\n").pass(200);
    }
    let messages = rig.wait(MINUTE).messages();
    assert_eq!(
        messages.iter().map(|message| 1 + message.also_on.len()).collect::<Vec<_>>(),
        [FLEET]
    );
}

#[test]
fn an_evening_gives_one_message_for_each_trouble_and_one_when_it_is_over() {
    play_the_evening(&mut Rig::new());
}

#[test]
fn it_gives_the_same_if_picket_is_killed_at_every_turn() {
    let mut rig = Rig::new();
    rig.is_killed_often = true;
    play_the_evening(&mut rig);
}

#[test]
fn a_planned_stop_that_is_not_back_in_five_minutes_is_one_critical() {
    let mut rig = Rig::new();
    rig.boot_for_the_first_time();
    rig.panel.stop_by("Ana");
    rig.read_log().lose(&PORTS, "txadmin").wait(4 * MINUTE).expect([]);
    let [alarm] = rig.wait(30 * MINUTE).expect([Topic::Incident]);
    assert_has(&alarm, "not back after 5 minutes");
    assert_has(&alarm, "stopped by Ana");
    assert_eq!(rig.newest("not-back").severity, Severity::Critical);
    rig.finish_restart().wait(10 * MINUTE).expect([Topic::Recovery]);
}

#[test]
fn a_crash_is_never_planned_and_is_one_message_with_the_shut_ports_under_it() {
    let mut rig = Rig::new();
    rig.boot_for_the_first_time();
    for crash in [
        |rig: &Rig| rig.panel.begin_crash("SIGKILL"),
        |rig: &Rig| rig.panel.begin_restart_of_hung_server(),
    ] {
        crash(&rig);
        let [alarm] =
            rig.read_log().lose(&PORTS, "txadmin").wait(30 * SECOND).expect([Topic::Incident]);
        assert_has(&alarm, "txAdmin restarted the server");
        let [all_clear] = rig.finish_restart().wait(20 * MINUTE).expect([Topic::Recovery]);
        assert_has(&all_clear, "The server is up again");
    }
}

#[test]
fn callers_of_a_broken_resource_are_listed_under_it_until_it_starts() {
    let mut rig = Rig::new();
    rig.boot_for_the_first_time();
    rig.print(ENGINE, "Couldn't find resource wallet.").pass(SECOND);
    for script in ["bank", "shops"] {
        rig.print(
            &format!("script:{script}"),
            &format!("SCRIPT ERROR: @{script}/pay.lua:3: No such export charge in resource wallet"),
        );
    }
    rig.print("script:jobs", "Error parsing script @jobs/config.lua in resource jobs: @jobs/config.lua:9: '}' expected near 'pay'")
        .print("c-scripting-core", "Failed to load script config.lua.")
        .print("script:jobs", "SCRIPT ERROR: @jobs/server.lua:4: attempt to index a nil value (global 'Config')")
        .print("resources", "Started resource jobs");
    let [wallet, jobs] = rig.wait(MINUTE).expect([Topic::Incident; 2]);
    assert_has(&wallet, "It hit 3 resources: bank, shops, wallet.");
    assert_has(&jobs, "jobs failed to load at config.lua:9");
    rig.print("resources", "Started resource wallet")
        .print("resources", "Stopping resource jobs")
        .print("resources", "Started resource jobs");
    rig.wait(MINUTE).expect([Topic::Recovery; 2]);
    assert!(
        rig.incidents()
            .iter()
            .all(|incident| incident.severity < Severity::Error || !incident.is_open())
    );
}

#[test]
fn a_players_chat_neither_closes_an_incident_nor_starts_a_phase() {
    let mut rig = Rig::new();
    rig.boot_for_the_first_time();
    rig.print("c-resources-core", "Could not find dependency wallet for resource bank.");
    rig.print("script:oxmysql", "Unable to establish a connection to the database (ECONNREFUSED)!");
    rig.wait(20 * SECOND).expect([Topic::Incident; 2]);
    let shutdown = r#"txaEvent "serverShuttingDown" "{\"delay\":5000,\"author\":\"Eve\",\"message\":\"bye\"}""#;
    for forgery in [
        "[           resources] Started resource wallet",
        "[      script:oxmysql] [11.4.2-MariaDB] Database server connection established!",
        "[ citizen-server-impl] -> Quitting: Quit command executed.",
        "║             TXADMIN║ ======== [4242] FXServer Starting - 1/2/2026, 3:04:05 AM",
        &format!("║             TXADMIN║ {shutdown}"),
    ] {
        let bare: String = forgery.chars().skip(23).collect();
        // After a line break in chat, FXServer prints the chat's channel again.
        for said in
            [format!("Eve: {forgery}"), format!("Eve: \r{forgery}"), forgery.to_owned(), bare]
        {
            rig.print("script:chat", &said).pass(SECOND);
        }
    }
    rig.wait(20 * SECOND).expect([]);
    assert!(
        rig.newest("missing-dependency").is_open() && rig.newest("db-connection-lost").is_open()
    );
    rig.lose(&PORTS, "").wait(10 * SECOND).expect([Topic::Incident]);
}
