//! When the server counts as starting, running and stopping on purpose.

use picket_fivem::FiveM;
use picket_rule_sdk::Phase::{Running, Starting, Stopping};
use picket_rule_sdk::testing::Harness;
use picket_rule_sdk::{Phase, Severity, TimeSource};
use picket_test_servers::fxserver::healthy_boot;

use crate::{
    BANNER, Reports, boot, comes_back, field, goes_silent, harness, only, rerun, running, shutdown,
    signal, started,
};

pub const STARTING: [&str; 7] = [
    "║             TXADMIN║ Restarting server: Server is not responding",
    "║             TXADMIN║ (HB:61|HC:3) Restarting server: Server process close detected",
    "[             TXADMIN] Restarting server: server close detected (HB:4|HC:3)",
    "[03:00:00][tx:FXRunner] Restarting server (scheduled restart at 03:00).",
    "║             TXADMIN║ ======== [812] FXServer Starting - 1/2/2026, 3:04:05 AM",
    "[             TXADMIN] ======== [812] FXServer Starting - 2.1.2026, 03:04:05",
    "======== FXServer Starting - 1/2/2026, 3:04:05 AM",
];
const QUITTING: &str = "[ citizen-server-main] -> Quitting: Quit command executed.";
const CLOSED: &str = STARTING[1];

fn phases(harness: &mut Harness<FiveM>) -> Vec<Phase> {
    Reports::take(harness).phases
}

fn starts(names: impl IntoIterator<Item = u32>) -> String {
    names.into_iter().map(|number| started(&format!("r{number}")) + "\n").collect()
}

fn stop_by_ana(harness: &mut Harness<FiveM>) {
    harness.lines(&shutdown("Ana", "Server shutting down (admin request)."));
    assert_eq!(phases(harness), [Stopping]);
}

fn answers_for(harness: &mut Harness<FiveM>, seconds: u64) {
    for _ in 0..=seconds / 15 {
        signal(harness, "health", &[("players", "3")]);
        harness.wait(15_000);
    }
}

#[test]
fn each_form_of_txadmins_word_begins_a_start() {
    let mut harness = harness();
    for line in STARTING {
        for before in ["", "2025-03-01T10:00:00.120Z ", "Oct 14 05:26:37 box1 run.sh[812]: "] {
            harness.reset();
            harness.lines(&format!("é Restarting server\n{before}{line}\nb"));
            assert_eq!(phases(&mut harness).last(), Some(&Starting), "{before}{line}");
        }
    }
}

#[test]
fn a_boot_ends_when_no_resource_has_started_for_a_while() {
    let mut harness = harness();
    harness.lines(BANNER);
    harness.wait(600_000);
    for number in 0..3 {
        harness.lines(&starts([number]));
        harness
            .lines("[ citizen-server-impl] Authenticated with cfx.re Nucleus: https://a.example/");
        harness.wait(14_000);
    }
    assert_eq!(phases(&mut harness), [Starting]);
    harness.wait(1000);
    let reports = Reports::take(&mut harness);
    assert_eq!(reports.phases, [Running]);
    assert!(reports.recovers("server"));
}

#[test]
fn a_healthy_boot_is_one_start_with_nothing_above_a_warning() {
    let mut harness = harness();
    for (banner, stamp) in [(BANNER, ""), ("", ""), ("", "game-1  | 2025-03-01T10:00:00.120Z ")] {
        harness.reset();
        let lines = healthy_boot(150).into_iter().map(|line| format!("{stamp}{line}\n"));
        let findings = harness.lines(&format!("{banner}\n{}", lines.collect::<String>()));
        assert!(findings.len() >= 22);
        assert!(findings.iter().all(|finding| finding.severity <= Severity::Warning));
        harness.wait(15_000);
        assert_eq!(phases(&mut harness), [Starting, Running]);
    }
}

#[test]
fn a_build_or_a_slow_resource_prolongs_a_boot() {
    let mut harness = harness();
    for line in [
        "[ citizen-server-impl] Running build tasks on resource ui - it'll restart once completed.",
        "[    c-scripting-core] Creating script environments for ui",
    ] {
        harness.reset();
        harness.lines(&format!("{BANNER}\n{}{line}", starts([1])));
        harness.wait(90_000);
        assert_eq!(phases(&mut harness), [Starting], "{line}");
        harness.lines(&started("ui"));
        harness.wait(15_000);
        assert_eq!(phases(&mut harness), [Running], "{line}");
    }
}

#[test]
fn a_server_that_ends_as_it_boots_is_never_running() {
    let mut harness = harness();
    for end in [
        "FXServer crashed.".to_owned(),
        CLOSED.to_owned(),
        QUITTING.to_owned(),
        shutdown("Ana", "Server shutting down (admin request)."),
        format!("Could not bind MultiplexTcpServer to 0.0.0.0:30120.\n{}", starts(3..9)),
    ] {
        harness.reset();
        harness.lines(&format!("{BANNER}\n{}{end}", starts(0..3)));
        harness.wait(600_000);
        let reports = Reports::take(&mut harness);
        assert!(!reports.phases.contains(&Running) && !reports.recovers("server"), "{end}");
    }
}

#[test]
fn work_on_a_running_server_is_no_boot() {
    let scan =
        "[           resources] Scanning resources.\n[           resources] Found 150 resources.";
    let stop = |name: &str| format!("[           resources] Stopping resource {name}\n");
    let again = |name: &str| stop(name) + &started(name) + "\n";
    let mut harness = harness();
    for lines in [
        scan.to_owned(),
        format!("{scan}\n{}", starts(0..60)),
        format!(
            "{scan}\n{}",
            (0..140).map(|number| again(&format!("r{number}"))).collect::<String>()
        ),
        again("monitor") + &again("sessionmanager"),
    ] {
        for has_seen_boot in [false, true] {
            harness.reset();
            if has_seen_boot {
                rerun(&mut harness);
            }
            harness.lines(&lines);
            harness.wait(60_000);
            assert_eq!(phases(&mut harness), [], "{lines}");
        }
    }
}

#[test]
fn a_boot_counts_without_its_first_lines() {
    let mut harness = harness();
    for lines in [
        "[    c-scripting-core] Creating script environments for _cfx_internal\n".to_owned()
            + &starts([1]),
        started("sessionmanager"),
        "[           resources] Found 40 resources.\n".to_owned() + &starts(0..35),
        "FXServer crashed.\n".to_owned() + &starts([1]),
    ] {
        rerun(&mut harness);
        harness.lines(&lines);
        harness.wait(15_000);
        assert_eq!(phases(&mut harness), [Starting, Running], "{lines}");
    }
    stop_by_ana(&mut harness);
    harness.lines(&starts([1]));
    assert_eq!(phases(&mut harness), []);
    harness.lines(&starts(2..9));
    assert_eq!(phases(&mut harness), [Starting]);
}

#[test]
fn a_scheduled_restart_is_planned_and_gives_no_finding() {
    let english = shutdown("txAdmin", "Server restarting (scheduled restart at 03:00).");
    let mut harness = harness();
    for lines in [
        format!("║             TXADMIN║ Restarting server: scheduled restart at 03:00\n{english}"),
        english.replace("║             TXADMIN║", "[             TXADMIN]"),
        shutdown("txAdmin", "Der Server startet neu (geplanter Neustart um 03:00)."),
        english.replace("║             TXADMIN║", ">").replace("\\\"", "＂"),
        "> quit \"Server restarting (scheduled restart at 03:00).\"\n\
         [ citizen-server-main] -> Quitting: Server restarting (scheduled restart at 03:00)."
            .to_owned(),
    ] {
        rerun(&mut harness);
        assert_eq!(harness.lines(&lines), [], "{lines}");
        let reports = Reports::take(&mut harness);
        assert_eq!(reports.phases.iter().rposition(|phase| *phase == Stopping), Some(0), "{lines}");
        assert_eq!(reports.notes[0], "scheduled restart at 03:00");
        boot(&mut harness);
        assert_eq!(phases(&mut harness), [Starting, Running]);
    }
}

#[test]
fn a_warning_of_a_restart_is_no_stop_but_explains_the_one_that_follows() {
    let mut harness = running();
    harness.lines(r#"> txaEvent "scheduledRestart" "{＂secondsRemaining＂:60}""#);
    harness.wait(60_000);
    assert_eq!(phases(&mut harness), []);
    harness.lines(&shutdown("txAdmin", "Server restarting (new cars)."));
    assert_eq!(phases(&mut harness), [Stopping]);
}

#[test]
fn an_admins_stop_is_one_finding_that_names_them() {
    let old = shutdown("Ana", "Server restarting (requested by Ana).");
    let mut harness = harness();
    for (lines, note) in [
        (shutdown("Ana", "Server shutting down (admin request)."), "stopped by Ana"),
        (shutdown("Ana", "Server restarting (admin request)."), "restarted by Ana"),
        (shutdown("Ana", "Der Server startet neu (admin request)."), "restarted by Ana"),
        (shutdown("Ana", "Сервер перезапускается (admin request)."), "restarted by Ana"),
        (
            shutdown("Restart_1", "Server shutting down (requested by Restart_1)."),
            "stopped by Restart_1",
        ),
        (old.replace("║             TXADMIN║", ">").replace("\\\"", "＂"), "restarted by Ana"),
        (format!("{old}\n{QUITTING}"), "restarted by Ana"),
        (format!("║                 Ana║ quit\n{QUITTING}"), "stopped by Ana"),
    ] {
        rerun(&mut harness);
        let finding = only(&mut harness, &lines);
        assert_eq!((finding.rule.as_str(), finding.severity), ("server-stopped", Severity::Info));
        assert_eq!(finding.summary, format!("The server was {note}"));
        assert_eq!(field(&finding, "admin"), note.rsplit(' ').next());
        let reports = Reports::take(&mut harness);
        assert_eq!((reports.phases, reports.notes), (vec![Stopping], vec![note.to_owned()]));
    }
}

#[test]
fn a_quit_is_planned_even_if_txadmin_takes_it_for_a_crash() {
    let mut harness = harness();
    for line in [
        QUITTING,
        "[ citizen-server-main] -> Quitting: Ctrl-C pressed in server console.",
        "[rcon/citizen-server-] -> Quitting: back in five",
    ] {
        rerun(&mut harness);
        assert_eq!(harness.lines(&format!("{line}\n{CLOSED}")), [], "{line}");
        assert_eq!(phases(&mut harness), [Stopping, Starting], "{line}");
    }
}

#[test]
fn a_crash_or_a_hang_is_never_planned() {
    let mut harness = harness();
    for announcement in [
        shutdown(
            "txAdmin",
            "Server restarting (the server needs to be restarted, please reconnect).",
        ),
        shutdown("txAdmin", "Server restarting (crash detected)."),
        shutdown("txAdmin", "El servidor se está reiniciando (bloqueo detectado)."),
        "[ citizen-server-main] -> Quitting: Redémarrage du serveur (plantage détecté).".to_owned(),
    ] {
        for failure in [STARTING[0], CLOSED, "FXServer crashed."] {
            for lines in
                [format!("{announcement}\n{failure}"), format!("{failure}\n{announcement}")]
            {
                rerun(&mut harness);
                assert_eq!(only(&mut harness, &lines).rule, "server-crash");
                assert!(!phases(&mut harness).contains(&Stopping), "{lines}");
            }
        }
    }
    rerun(&mut harness);
    let refused = "[          svadhesive] Error: Could not authenticate server license key.";
    harness.lines(&format!("{BANNER}\n{refused}\n{QUITTING}"));
    assert_eq!(phases(&mut harness), [Starting]);
}

#[test]
fn a_backlog_gives_each_boot_its_end() {
    let hours = "[         script:shop] sold\n".repeat(500);
    let hitch =
        "[ citizen-server-impl] server thread hitch warning: timer interval of 3000 milliseconds";
    let stop = shutdown("txAdmin", "Server restarting (scheduled restart at 03:00).");
    let boot = format!("{BANNER}\n{}", starts(0..5));
    let mut harness = harness();
    harness.set_written(TimeSource::Unknown);
    let findings = harness.lines(&format!("{boot}{hours}{hitch}\n{CLOSED}\n{boot}{stop}\n{boot}"));
    assert_eq!(findings[0].severity, Severity::Error);
    harness.wait(15_000);
    let expected = [Starting, Running, Starting, Starting, Running, Stopping, Starting, Running];
    assert_eq!(phases(&mut harness), expected);
}

#[test]
fn a_port_that_answers_again_makes_up_for_a_missed_boot() {
    let mut harness = running();
    stop_by_ana(&mut harness);
    goes_silent(&mut harness, "game");
    harness.wait(600_000);
    comes_back(&mut harness, "game");
    assert_eq!(phases(&mut harness), []);
    harness.wait(15_000);
    assert_eq!(phases(&mut harness), [Running]);

    stop_by_ana(&mut harness);
    answers_for(&mut harness, 45);
    assert_eq!(phases(&mut harness), []);
    answers_for(&mut harness, 30);
    assert_eq!(phases(&mut harness), [Running]);
}

#[test]
fn a_port_that_opens_early_in_a_boot_does_not_end_it() {
    let mut harness = running();
    stop_by_ana(&mut harness);
    goes_silent(&mut harness, "game");
    comes_back(&mut harness, "game");
    harness.lines(BANNER);
    for number in 0..20 {
        harness.lines(&starts([number]));
        signal(&mut harness, "health", &[("players", "0")]);
        harness.wait(10_000);
    }
    assert_eq!(phases(&mut harness), [Starting]);
}

#[test]
fn a_boot_without_channels_counts_only_while_no_player_can_write() {
    let boot = "Scanning resources.\nStarted resource chat\nStarted resource shop";
    let mut harness = harness();
    harness.lines(boot);
    assert_eq!(phases(&mut harness), []);
    goes_silent(&mut harness, "game");
    harness.lines(boot);
    comes_back(&mut harness, "game");
    harness.wait(15_000);
    assert_eq!(phases(&mut harness), [Starting, Running]);
}
