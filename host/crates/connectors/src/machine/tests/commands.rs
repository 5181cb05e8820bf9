use std::time::Duration;

use picket_core::text::{CUT_MARK, CUT_START_MARK};
use proptest::prelude::*;

use super::*;
use crate::MAX_OUTPUT_BYTES;
use crate::machine::commands::command_line;

const AMPLE: Duration = Duration::from_secs(60);

#[tokio::test]
async fn a_command_gives_its_output_or_its_status_and_last_words() {
    let sshd = Sshd::start();
    for machine in both(&sshd) {
        let printed = machine.run_shell("cat; echo out; echo err >&2", AMPLE).await.unwrap();
        assert!(["out\nerr\n", "err\nout\n"].contains(&printed.as_str()), "{printed:?}");

        let long = machine.run(&words(&["seq", "100000"]), AMPLE).await.unwrap();
        assert!(long.starts_with("1\n2\n") && long.ends_with(CUT_MARK));
        assert_eq!(long.len(), MAX_OUTPUT_BYTES + CUT_MARK.len());

        let failure = machine.run_shell("seq 100000; exit 3", AMPLE).await.unwrap_err();
        assert_eq!(failure.reach, Reach::Rejected);
        assert!(failure.message.contains("status 3") && failure.message.ends_with("\n100000"));
        assert!(failure.message.contains(CUT_START_MARK));

        let missing = machine.run(&words(&["no-such-program"]), AMPLE).await.unwrap_err();
        assert!(missing.message.contains("no-such-program"), "{missing}");
    }
}

#[tokio::test]
async fn more_commands_than_sshd_has_sessions_run_one_after_another() {
    let sshd = Sshd::start();
    let machine = Machine::Remote(Ssh::new(config(&sshd)));
    for _ in 0..25 {
        machine.run(&words(&["true"]), AMPLE).await.unwrap();
    }
}

#[tokio::test]
async fn a_local_command_sees_only_the_listed_variables() {
    let printed = Machine::Local.run(&words(&["env"]), AMPLE).await.unwrap();
    let names: Vec<_> = printed.lines().filter_map(|line| Some(line.split_once('=')?.0)).collect();
    assert!(names.contains(&"PATH"));
    // Every shell sets this one, and cargo the other.
    let private = ["PWD", "CARGO_MANIFEST_DIR"];
    assert!(private.iter().any(|name| std::env::var_os(name).is_some()));
    assert!(!private.iter().any(|name| names.contains(name)), "{names:?}");
}

#[tokio::test]
async fn a_timeout_is_unknown_and_ends_all_that_the_command_started() {
    let sshd = Sshd::start();
    let ids = sshd.home().join("ids");
    let line = format!("trap '' TERM; sleep 600 & echo $$ $! > {}; wait", ids.display());
    for machine in both(&sshd) {
        // On a busy machine, time may run out before the command has written anything.
        for seconds in 1.. {
            let failure = machine.run_shell(&line, Duration::from_secs(seconds)).await.unwrap_err();
            assert_eq!(failure.reach, Reach::Unknown);
            if ids.metadata().is_ok_and(|file| file.len() > 0) {
                break;
            }
        }
        all_end(&ids_from(&ids).await).await;
    }
}

#[tokio::test]
async fn a_local_command_that_is_dropped_is_killed_and_reaped() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ids");
    let line = format!("sleep 600 & echo $$ $! > {}; wait", path.display());
    let ids = tokio::select! {
        ran = Machine::Local.run_shell(&line, AMPLE) => panic!("{ran:?}"),
        ids = ids_from(&path) => ids,
    };
    all_end(&ids).await;
    eventually("it is reaped", async || !Path::new(&format!("/proc/{}", ids[0])).exists()).await;
}

#[tokio::test]
async fn a_server_started_in_the_background_outlives_its_command() {
    let sshd = Sshd::start();
    for machine in both(&sshd) {
        let printed = machine.run_shell("sleep 120 & echo $!", AMPLE).await.unwrap();
        let id = printed.trim();
        tokio::time::sleep(Duration::from_millis(300)).await;
        assert!(is_running(id.parse().unwrap()));
        machine.run_shell(&format!("kill {id}"), AMPLE).await.unwrap();
    }
}

#[tokio::test]
async fn a_cut_connection_is_unknown_and_lets_the_command_finish() {
    let sshd = Sshd::start();
    let (relay, config) = relayed(&sshd);
    let machine = Machine::Remote(Ssh::new(config));
    let home = sshd.home();
    let line = "cd; echo $$ > ids; for _ in $(seq 900); do [ -e go ] && break; sleep 0.1; done; \
        echo $$ > finished";
    let cutting = async {
        ids_from(&home.join("ids")).await;
        relay.cut();
    };
    let (ran, ()) = tokio::join!(machine.run_shell(line, AMPLE), cutting);
    assert_eq!(ran.unwrap_err().reach, Reach::Unknown);
    assert_eq!(machine.run_shell("true", AMPLE).await.unwrap_err().reach, Reach::NotSent);
    std::fs::write(home.join("go"), "").unwrap();
    all_end(&ids_from(&home.join("finished")).await).await;
}

#[tokio::test]
async fn a_shell_that_reads_quotes_otherwise_gets_only_plain_words() {
    // It echoes quotes as they are, as cmd.exe does.
    let sshd = Sshd::start_with(r#"ForceCommand printf '%s\n' "$SSH_ORIGINAL_COMMAND""#);
    let machine = Machine::Remote(Ssh::new(config(&sshd)));
    assert_eq!(machine.run(&words(&["echo", "fx"]), AMPLE).await.unwrap(), "echo fx\n");
    let failure = machine.run(&words(&["echo", "a & echo b"]), AMPLE).await.unwrap_err();
    assert_eq!(failure.reach, Reach::NotSent);
}

#[test]
fn what_no_shell_line_can_say_is_refused() {
    for argv in [&[][..], &[""], &["-c", "true"], &["echo", "a\0b"]] {
        assert_eq!(command_line(&words(argv)).unwrap_err().reach, Reach::NotSent);
    }
}

const PIECES: &[&str] = &[
    "'",
    "\"",
    "\\",
    ";",
    "&",
    "|",
    "\n",
    "\r",
    " ",
    "\t",
    "$(echo x)",
    "`echo x`",
    "$HOME",
    "*",
    "~",
    "#",
    "!",
    "^",
    "{a,b}",
    "(",
    ")",
    "=",
    "%",
    "echo x",
    "é",
    "\x01",
    "\x7f",
    "-",
];

/// A command that prints each argument with a NUL after it, and what it must print.
fn echoing(arguments: &[String]) -> (Vec<String>, String) {
    let argv = [words(&["printf", r"%s\0", "first"]), arguments.to_vec()].concat();
    let expected = argv[2..].iter().map(|word| format!("{word}\0")).collect();
    (argv, expected)
}

#[tokio::test]
async fn awkward_words_arrive_unchanged() {
    let sshd = Sshd::start();
    let (argv, expected) = echoing(&words(&[PIECES, &["", &PIECES.concat()]].concat()));
    for machine in both(&sshd) {
        assert_eq!(machine.run(&argv, AMPLE).await.unwrap(), expected);
    }
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(150))]

    #[test]
    fn no_word_can_add_a_second_shell_command(
        arguments in prop::collection::vec(
            prop::collection::vec(prop::sample::select(PIECES), 0..8).prop_map(|pieces| pieces.concat()),
            0..5,
        ),
    ) {
        let (argv, expected) = echoing(&arguments);
        let line = command_line(&argv).unwrap();
        let output = std::process::Command::new("sh").args(["-c", &line]).output().unwrap();
        prop_assert_eq!((output.stdout, output.stderr), (expected.into_bytes(), Vec::new()));
    }
}
