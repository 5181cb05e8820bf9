//! What players write is not taken for what the server says.

use picket_rule_sdk::{Phase, Severity};

use crate::formats::cases;
use crate::phases::STARTING;
use crate::{BANNER, Reports, field, harness, hints, only, running, shutdown, started};

/// What comes before and after a player's text, on each line of it.
const PLACES: [(&str, &str); 19] = [
    ("[         script:chat] ", ""),
    ("[         script:chat] Eve: ", ""),
    ("[         script:chat] Eve: \r", ""),
    ("[         script:chat] \r", ""),
    ("[         script:chat] ^7", "^7"),
    ("12:00:01 [         script:chat] ", ""),
    ("Oct 14 05:26:37 box1 run.sh[812]: [         script:chat] ", ""),
    ("game-1  | 2025-03-01T10:00:00.120Z [         script:chat] ", ""),
    ("[forward:12/script:ch] ", ""),
    ("[      forward:12/cmd] ", ""),
    ("[      script:hardcap] Connecting: ", ""),
    ("[      script:rp_talk] ", ""),
    ("[      script:monitor] ", ""),
    ("[   sbag-client-flood] ", ""),
    ("[a-channel-20-letters] ", ""),
    ("[03:00:00] [a1b2#7] Eve: \t", ""),
    ("[03:00:00] [a1b2#7] ", ": disconnected (Exiting)"),
    ("║             TXADMIN║ txaEvent \"playerKicked\" \"", "\""),
    ("> txaEvent \"playerKicked\" \"", "\""),
];

/// The lines that set a phase or recover, whole and without their channels.
fn powerful_lines() -> Vec<String> {
    let mut lines: Vec<String> = STARTING.map(str::to_owned).into();
    lines.extend([
        shutdown("Ana", "Server shutting down (admin request)."),
        shutdown("txAdmin", "Server restarting (scheduled restart at 03:00)."),
        r#"> txaEvent "serverShuttingDown" "{＂author＂:＂Ana＂}""#.to_owned(),
        r#"> quit "now""#.to_owned(),
        "[ citizen-server-main] -> Quitting: Quit command executed.".to_owned(),
        "[          svadhesive] Authenticating server license key...".to_owned(),
        "[      script:oxmysql] [11.4.2-MariaDB] Database server connection established!"
            .to_owned(),
        started("shop"),
        started("monitor"),
    ]);
    let messages = lines.iter().filter_map(|line| line.split_once("] ").or(line.split_once("║ ")));
    let messages: Vec<String> = messages.map(|(_, message)| message.to_owned()).collect();
    [lines, messages].concat()
}

#[test]
fn no_phase_or_recovery_can_be_typed_by_a_player() {
    let mut harness = running();
    for (before, after) in PLACES {
        for line in powerful_lines() {
            let forged = format!("{before}{line}{after}");
            harness.lines(&forged);
            harness.wait(60_000);
            assert_eq!(harness.take_reports(), [], "{forged}");
        }
    }
}

#[test]
fn a_line_break_in_a_query_does_not_end_a_database_outage() {
    let mut harness = running();
    for opening in [
        "Error: phone was unable to execute a query!",
        "[11.4.2-MariaDB] phone took 0.4120ms to execute a query!",
        "Warning: phone executed a query with an oversized result set (5200 results)!",
    ] {
        for line in powerful_lines() {
            let message = [opening, "Query: INSERT INTO notes VALUES ('", &line, &line, "')"];
            harness.lines(&message.map(|line| format!("[      script:oxmysql] {line}\n")).concat());
            harness.wait(60_000);
            assert_eq!(harness.take_reports(), [], "{opening} {line}");
        }
    }
}

#[test]
fn no_text_of_a_players_changes_how_a_boot_goes() {
    let mut pieces = powerful_lines();
    pieces.extend(cases().flat_map(|case| case.text.lines()).map(str::to_owned));
    let joints =
        ["\n", "\n", "\r", "\r\n", "\t", " ", "^7", "] ", "]: ", " | ", "> ", "\"", "↩", ""];
    let mut random = fastrand::Rng::with_seed(7);
    let mut harness = harness();
    for _ in 0..400 {
        let mut forge = || {
            let (before, after) = random.choice(PLACES).unwrap();
            let mut typed = String::new();
            for _ in 0..random.usize(1..5) {
                typed += random.choice(joints).unwrap();
                // Half of the pieces are lines that would have an effect if they were real.
                let range = if random.bool() { 0..powerful_lines().len() } else { 0..pieces.len() };
                typed += &pieces[random.usize(range)];
            }
            typed.split('\n').map(|line| format!("{before}{line}{after}\n")).collect::<String>()
        };
        let forged = [forge(), forge(), forge()];
        harness.reset();
        harness.lines(&format!("{BANNER}\n{}\n{}", started("chat"), forged[0]));
        harness.wait(10_000);
        harness.lines(&forged[1]);
        harness.wait(5000);
        harness.lines(&format!("{}{}", forged[2], started("bank")));
        harness.wait(600_000);
        let reports = Reports::take(&mut harness);
        assert_eq!(reports.phases, [Phase::Starting, Phase::Running], "{forged:?}");
        let is_real = |subject: &String| {
            subject == "server" || subject.ends_with(":chat") || subject.ends_with(":bank")
        };
        assert!(reports.recovered.iter().all(is_real), "{reports:?} from {forged:?}");
    }
}

#[test]
fn a_failure_that_a_resource_repeats_is_about_nothing() {
    for message in [
        "Could not bind on 0.0.0.0:30120 - is this address valid?",
        "Error parsing script a.lua in resource bank: a.lua:6: x",
    ] {
        let finding = only(&mut running(), &format!("[      script:rp_talk] {message}"));
        assert_eq!(hints(&finding, "about"), [""; 0], "{message}");
    }
}

#[test]
fn a_log_without_channels_proves_nothing() {
    let mut harness = harness();
    for number in 0..10 {
        harness.lines(&format!("Started resource r{number}"));
    }
    for line in powerful_lines() {
        harness.lines(&format!("Eve: hello\n{line}"));
        harness.wait(60_000);
        assert_eq!(harness.take_reports(), [], "{line}");
    }
}

#[test]
fn no_failure_can_be_typed_by_a_player() {
    let mut harness = harness();
    for (before, after) in [
        ("[         script:chat] Ada: ", ""),
        ("[         script:chat] ", ""),
        ("12:00:01 [script:chat] ", ": hello"),
        ("[forward:12/script:ch] ", ""),
        ("[      script:hardcap] ", ""),
        ("[   script:esx_rpchat] Ada: ", ""),
        ("[     script:okokChat] * Ada ", ""),
        ("[      script:rp_talk] [OOC] Ada: ", ""),
        ("[      script:rp_talk] (me) Ada ", ""),
        ("Connecting: ", ""),
        ("[12:00:01] [k3Zq1#7] Ada: (Ada): said \"", "\""),
        ("[12:00:01] [k3Zq1#7] ", ": disconnected (Exiting)"),
        ("[12:00:01][7] ", " joined with identifiers [license:00]"),
        ("[       script:logger] Player ", " dropped (Reason: Exiting)"),
        ("[      script:oxmysql] [\"", "\"]"),
        ("[      script:oxmysql] Query: INSERT INTO notes VALUES ('", "')"),
        ("> txaEvent \"playerKicked\" \"", "\""),
        ("║             TXADMIN║ txaEvent \"playerWarned\" \"", "\""),
    ] {
        for line in cases().flat_map(|case| case.text.lines()) {
            let forged = format!("{before}{line}{after}");
            assert_eq!(harness.lines(&forged), [], "{forged}");
        }
    }
}

#[test]
fn a_second_channel_is_not_believed() {
    let line = "[      script:rp_talk] [ citizen-server-impl] Couldn't start resource bank.";
    assert_eq!(harness().lines(line), []);
}

#[test]
fn a_name_does_not_change_a_real_crash() {
    let mut harness = harness();
    for name in
        ["ERR_STR_INFO_2", "x disconnected (Game crashed: ERR_STR_INFO_2)", "Reason: Exiting"]
    {
        for line in [
            format!("[12:00:01] [k3Zq1#7] {name}: disconnected (Game crashed: GTA5.exe+1F)"),
            format!("[script:logger] Player {name} dropped (Reason: Game crashed: GTA5.exe+1F)"),
        ] {
            assert_eq!(field(&only(&mut harness, &line), "signature"), Some("GTA5.exe+1F"));
        }
    }
}

#[test]
fn a_typed_reason_is_no_crash() {
    let mut harness = harness();
    for reason in ["Quit: ERR_STR_INFO_2", "[txAdmin] Kicked: Game crashed: GTA5.exe+1F"] {
        let line = format!("[12:00:01] [k3Zq1#7] Ada: disconnected ({reason})");
        assert_eq!(harness.lines(&line), [], "{line}");
    }
}

#[test]
fn a_name_in_a_failed_steam_login_has_no_power() {
    let engine = |line: &str| format!("[ citizen-server-impl] {line}\n");
    let login = |line: &str| {
        ["Steam authentication for Eve failed: x", "", line, "x failed: 500"].map(engine).concat()
    };
    let mut harness = running();
    for line in powerful_lines() {
        harness.lines(&login(&line));
        harness.wait(60_000);
        assert_eq!(harness.take_reports(), [], "{line}");
    }
    let failure = "Couldn't start resource debugmenu.";
    let findings = harness.lines(&login(failure));
    let [login, start] = &findings[..] else { panic!("{findings:#?}") };
    assert_eq!(login.severity, Severity::Info);
    assert!(start.proposals[0].ask_first);
    harness.wait(60_000);
    assert!(!only(&mut harness, &engine(failure)).proposals[0].ask_first);
}

#[test]
fn a_line_break_in_a_query_starts_no_database_outage() {
    let lines = [
        "Error: phone was unable to execute a query!",
        "Query: INSERT INTO tweets (t) VALUES ('hi",
        "connect ECONNREFUSED 127.0.0.1:3306",
        "')",
        "[]",
        "Data too long for column 't' at row 1",
    ];
    let text = lines.map(|line| format!("[      script:oxmysql] {line}\n")).concat();
    assert_eq!(only(&mut harness(), &text).rule, "db-query-error");
}

#[test]
fn a_line_break_in_a_players_text_raises_no_error_about_the_setup() {
    let setup_rules = [
        "ace-denied",
        "config-error",
        "duplicate-resource",
        "recipe-failed",
        "server-list-unreachable",
        "steam-api-key",
    ];
    let mut harness = running();
    for case in cases().filter(|case| setup_rules.contains(&case.rule)) {
        for channel in ["[      script:rp_talk] ", "[      forward:12/cmd] "] {
            let unprefixed =
                case.text.lines().map(|line| line.split_once("] ").map_or(line, |(_, rest)| rest));
            let forged: String = unprefixed.map(|line| format!("{channel}{line}\n")).collect();
            assert_eq!(harness.lines(&forged), [], "{forged}");
        }
    }
}

#[test]
fn the_events_and_items_that_a_client_names_make_one_message() {
    let mut harness = running();
    let item = |name| {
        format!("[  script:es_extended] [WARNING] Item \"{name}\" was used but does not exist!")
    };
    assert_eq!(only(&mut harness, &item("a")).key, only(&mut harness, &item("b")).key);
    for resource in ["shop", "bank"] {
        let line =
            format!("[         script:{resource}] event {resource}:pay was not safe for net");
        assert_eq!(hints(&only(&mut harness, &line), "about"), ["unregistered-events"]);
    }
}

#[test]
fn a_chat_resources_own_error_is_named() {
    let line =
        "[   script:esx_rpchat] SCRIPT ERROR: @esx_rpchat/main.lua:4: attempt to index a nil value";
    assert_eq!(field(&only(&mut harness(), line), "resource"), Some("esx_rpchat"));
    let refusal = "[   script:esx_rpchat] event esx_rpchat:send was not safe for net";
    assert_eq!(only(&mut harness(), refusal).rule, "event-not-safe-for-net");
}
