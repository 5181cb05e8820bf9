//! Starts, stops and crashes.

use picket_rule_sdk::Phase::{self, Running, Starting, Stopping};
use picket_rule_sdk::record::{Level, LogRecord};
use picket_rule_sdk::testing::Report;

use crate::{above_info, harness};

fn phases(log: &str) -> Vec<(Phase, String)> {
    let mut harness = harness();
    harness.lines(log);
    let phase = |report| match report {
        Report::Phase { phase, note } => Some((phase, note)),
        _ => None,
    };
    harness.take_reports().into_iter().filter_map(phase).collect()
}

fn kinds(log: &str) -> Vec<Phase> {
    phases(log).into_iter().map(|(phase, _)| phase).collect()
}

#[test]
fn a_run_has_one_start_and_a_stop_that_names_its_admin() {
    let expected = [(Starting, ""), (Running, ""), (Stopping, "stopped by Ana")];
    assert_eq!(
        phases(include_str!("healthy.txt")),
        expected.map(|(phase, note)| (phase, note.to_owned()))
    );
}

#[test]
fn each_kind_of_server_starts_runs_and_stops() {
    for log in [
        "[2031-03-02 10:00:00:001 INFO] Level Name: Isle
[2031-03-02 10:00:03:001 INFO] Server started.
[2031-03-02 10:30:00:001 INFO] Server stop requested.",
        "10:00:00 [INFO] Enabled BungeeCord version git:1
10:00:03 [INFO] Listening on /0.0.0.0:25577
10:30:00 [INFO] Closing pending connections",
        "[10:00:00 INFO]: Booting up Velocity 3.4.0...
[10:00:03 INFO]: Done (1.52s)!
[10:30:00 INFO]: Shutting down the proxy...",
        "2031-03-02 [10:00:00.001] [Server thread/INFO]: Starting Minecraft: Bedrock Edition server version v1.21
2031-03-02 [10:00:03.001] [Server thread/INFO]: Done (0.5s)! For help, type \"help\" or \"?\"
2031-03-02 [10:30:00.001] [Server thread/INFO]: Command output | Stopping the server",
        "[10:00:00] [main/INFO] [ne.ne.fm.lo.FMLLoader/]: Starting FancyModLoader version 10.0.1 (DEDICATED_SERVER in PROD)
[10:00:30] [Server thread/INFO] [minecraft/DedicatedServer]: Done (9.1s)! For help, type \"help\"
[10:30:00] [Server thread/INFO] [minecraft/MinecraftServer]: Stopping server",
        "[02Mar2031 10:00:00.001] [main/INFO] [cpw.mods.modlauncher.Launcher/MODLAUNCHER]: ModLauncher running: args [--launchTarget, forgeserver]
[02Mar2031 10:00:30.001] [Server thread/INFO] [minecraft/DedicatedServer]: Done (9,1s)! For help, type \"help\"
[02Mar2031 10:30:00.001] [Server thread/INFO] [minecraft/MinecraftServer]: Stopping server",
    ] {
        assert_eq!(kinds(log), [Starting, Running, Stopping], "{log}");
    }
}

#[test]
fn the_stop_after_a_crash_is_not_planned() {
    let log = "[10:00:09] [Server thread/INFO]: Done (8.1s)! For help, type \"help\"
[10:10:00] [Server thread/ERROR]: Encountered an unexpected exception
java.lang.ArithmeticException: / by zero
[10:10:00] [Server thread/INFO]: Stopping server
[10:10:20] [Server thread/INFO]: Starting minecraft server version 1.21.4";
    assert_eq!(kinds(log), [Running, Starting]);
}

#[test]
fn a_jar_that_paper_refuses_begins_the_start() {
    let refusal = "[10:00:00] [ServerMain/ERROR]: [DirectoryProviderSource] Error loading plugin: File 'plugins/a.jar' failed to load!";
    let start = "[10:00:01] [Server thread/INFO]: Starting minecraft server version 1.21.4";
    assert_eq!(kinds(refusal), [Starting]);
    assert_eq!(kinds(&format!("{refusal}\n{start}")), [Starting]);
}

#[test]
fn a_start_that_could_be_forged_ends_nothing_and_the_next_crash_is_still_named() {
    let crash = "[10:10:00] [Server thread/ERROR]: Encountered an unexpected exception
java.lang.ArithmeticException: / by zero";
    let mut harness = harness();
    assert_eq!(above_info(harness.lines(crash)).len(), 1);
    let record = LogRecord { envelopes: vec![], level: Level::None, fields: vec![], line: 0 };
    harness
        .record(record, "x\n[10:11:00] [Server thread/INFO]: Done (8.1s)! For help, type \"help\"");
    assert_eq!(harness.take_reports(), []);
    assert_eq!(above_info(harness.lines(crash)).len(), 1);
}

#[test]
fn a_refused_jar_awaits_an_all_clear_even_on_the_first_line() {
    let refusal = "[10:00:01] [ServerMain/ERROR]: [DirectoryProviderSource] Error loading plugin: File 'plugins/a.jar' failed to load!";
    let first = "[10:00:00] [ServerMain/INFO]: [bootstrap] Running Java 21 (OpenJDK) on Linux";
    let is_lasting = |log: &str| {
        let findings = harness().lines(log);
        findings[0].metadata.iter().any(|(name, _)| name == "picket:until-recovered")
    };
    assert!(is_lasting(refusal));
    assert!(is_lasting(&format!("{first}\n{refusal}")));
    assert_eq!(kinds("[10:00:00 INFO]: [bootstrap] Running Java 21"), []);
}

const LAUNCH: &str = "[10:00:00] [main/INFO] [Launcher/MODLAUNCHER]: ModLauncher running: args [--launchTarget, forgeserver]";

/// What is reported of these lines, which come a minute apart after a start's first.
fn reports_after_launch(lines: &[&str]) -> Vec<Report> {
    let mut harness = harness();
    harness.lines(LAUNCH);
    harness.take_reports();
    for line in lines {
        harness.wait(60_000);
        harness.lines(line);
    }
    harness.take_reports()
}

#[test]
fn each_new_message_of_a_loading_thread_is_progress() {
    let lines = [
        "[10:01:00] [modloading-worker-0/INFO] [Lanterns/]: Registering wicks",
        "[10:02:00] [main/WARN] [Tills/]: No recipe makes a drawer",
        "[10:03:00] [Server thread/INFO] [FML]: Applying holder lookups",
        "[10:04:00] [Worker-Main-3/INFO]: Preparing spawn area: 4%",
        "[10:05:00] [Worker-Main-3/INFO]: Preparing spawn area: 9%",
        "[10:06:00 INFO]: [Lanterns] Enabling Lanterns v2.1",
    ];
    assert_eq!(reports_after_launch(&lines), vec![Report::Progress; 6]);
}

#[test]
fn noise_is_no_progress() {
    let lines = [
        "[10:01:00] [Server thread/INFO]: [Tills] Waiting for the database, try 1",
        "[10:02:00] [Server thread/INFO]: [Tills] Waiting for the database, try 2",
        "[10:03:00] [Craft Scheduler Thread - 1/INFO]: [Lanterns] The wicks were saved",
        "[10:04:00] [Server thread/INFO]: Disconnecting Ana: The server is still starting",
        "[10:05:00] [Server thread/INFO]: [Tills] Waiting for the database, try 3",
    ];
    assert_eq!(reports_after_launch(&lines), [Report::Progress]);
    let running = [
        "[10:01:00] [Server thread/INFO]: Done (8.1s)! For help, type \"help\"",
        "[10:02:00] [Server thread/INFO]: <Ana> hello",
    ];
    assert!(!reports_after_launch(&running).contains(&Report::Progress));
}

#[test]
fn a_server_that_dies_without_a_word_is_seen_to_start_again() {
    let starting = Report::Phase { phase: Starting, note: String::new() };
    assert_eq!(reports_after_launch(&[LAUNCH, LAUNCH]), [starting.clone(), starting]);
    assert_eq!(kinds(&format!("{LAUNCH}\n{LAUNCH}")), [Starting]);
}
