use picket_test_servers::fxserver::{self, FxServer};
use picket_test_servers::sshd::Sshd;
use rustix::process::{Pid, Signal, kill_process};

use super::pty::{DOWN, Terminal};
use super::{CONFIG, KNOWN_HOSTS, fingerprint, has_seen_a_login, mode, picket};
use crate::support::{Scratch, assert_has};

const PASSPHRASE: &str = r#"a "quoted" ${HOME} \ phrase"#;

fn without_a_target(terminal: &mut Terminal) -> &mut Terminal {
    terminal.answer("What should Picket watch?", &DOWN.repeat(2)).answer("Send notices to", "")
}

#[test]
fn a_remote_server_is_set_up_through_a_refused_key_a_slip_and_a_wrong_password() {
    let sshd = Sshd::start();
    let server = FxServer::start();
    let scratch = Scratch::new();
    let key = sshd.new_key("locked", "ed25519", PASSPHRASE);
    for name in ["fx.log", "server.cfg"] {
        std::fs::write(sshd.home().join(name), "").unwrap();
    }
    let mut terminal = Terminal::run(&scratch, &["init"]);
    terminal.answer("What should Picket watch?", DOWN).answer("Name", "my server");
    terminal.expect("letters, digits").answer("Name", "rp");

    terminal.answer("Host", &sshd.address().to_string()).answer("User", &sshd.user());
    terminal.answer("Log in with", "").answer("Private key", key.to_str().unwrap());
    terminal.answer("Passphrase", PASSPHRASE).expect(&fingerprint(&sshd));
    terminal.answer("Is it the same?", "").expect("picket trust rp");
    assert!(!has_seen_a_login(&sshd) && !scratch.path(KNOWN_HOSTS).exists());
    terminal.answer("What now?", DOWN).answer("Is it the same?", "y").expect("logged in");
    assert!(has_seen_a_login(&sshd));

    terminal.answer("Use txAdmin?", "").answer("Log files (", "fx.log").answer("Log files (", "");
    terminal.expect("fx.log can be read").answer("Folder (optional)", "");
    terminal.expect("can be listed").answer("Use RCON?", "y");
    terminal.answer("Address", &server.address().to_string()).answer("Password", "n0t-this-one");
    terminal.expect("failed").answer("What now?", "").answer("Use RCON?", "").answer("Address", "");
    terminal.answer("keep the one you typed?", "n").answer("Password", fxserver::PASSWORD);
    terminal.expect("the RCON password works");
    for prompt in ["game port?", "Use MariaDB?", "Send notices to", "Provider", "dry run?"] {
        terminal.answer(prompt, "");
    }
    assert_eq!(terminal.expect("`picket run`").exit_code(), Some(0));

    for secret in [PASSPHRASE, "n0t-this-one", fxserver::PASSWORD] {
        assert!(!terminal.screen().contains(secret), "{secret}");
    }
    assert_eq!(mode(&scratch, CONFIG), 0o600);
    assert_has(&scratch.read(CONFIG), "dry_run = true");
    assert_has(&scratch.read(CONFIG), r#"root = "~/""#);
    assert_has(&picket(&scratch, &["doctor"]).stdout, "0 failures, 0 warnings.");
}

#[test]
fn a_failed_test_can_be_kept() {
    let server = FxServer::start();
    let scratch = Scratch::new();
    let mut terminal = Terminal::run(&scratch, &["init", "--config", "my own.toml"]);
    terminal.answer("watch?", "").answer("Name", "").answer("Use txAdmin?", "");
    terminal.answer("Log files (", "later.log").answer("Log files (", "");
    terminal.expect("later.log is not there").answer("What now?", "");
    terminal.answer("Folder (optional)", "").answer("Use RCON?", "y");
    terminal.answer("Address", &server.address().to_string()).answer("Password", "n0t-this-one");
    terminal.answer("What now?", &DOWN.repeat(2));
    for prompt in ["game port?", "Use MariaDB?", "Send notices to", "Provider"] {
        terminal.answer(prompt, "");
    }
    terminal.answer("dry run?", "n").expect("picket run --config '").expect("my own.toml'`");
    assert_eq!(terminal.exit_code(), Some(0));
    assert_has(&scratch.read("my own.toml"), "dry_run = false");
    assert_eq!(picket(&scratch, &["doctor", "--config", "my own.toml"]).code, Some(1));
}

#[test]
fn a_file_that_is_there_or_appears_meanwhile_is_never_replaced() {
    let scratch = Scratch::new();
    let mut terminal = Terminal::run(&scratch, &["init"]);
    without_a_target(&mut terminal);
    scratch.write(CONFIG, "# mine");
    terminal.answer("Provider", "").expect("never replaces").answer("Save it as", "~/other.toml");
    assert_eq!(terminal.expect("picket process watch").exit_code(), Some(0));
    assert_has(&picket(&scratch, &["doctor", "--config", "other.toml"]).stdout, "has 0 targets");

    assert_eq!(Terminal::run(&scratch, &["init"]).expect("already a config").exit_code(), Some(2));
    assert_eq!(scratch.read(CONFIG), "# mine");
}

#[test]
fn leaving_writes_nothing_and_gives_the_terminal_back() {
    let scratch = Scratch::new();
    let mut in_a_list = Terminal::run(&scratch, &["init"]);
    in_a_list.press("Only dev processes", "\x03");
    let mut in_a_secret = Terminal::run(&scratch, &["init"]);
    without_a_target(&mut in_a_secret).answer("Provider", DOWN).press("API key", "half");
    kill_process(Pid::from_child(in_a_secret.child()), Signal::INT).unwrap();
    for mut terminal in [in_a_list, in_a_secret] {
        assert_eq!(terminal.expect("\x1b[?25h").exit_code(), Some(130));
        assert!(terminal.echoes() && !scratch.path(".config").exists());
    }
}

#[test]
fn without_a_terminal_it_names_the_other_ways() {
    let ran = picket(&Scratch::new(), &["init"]);
    assert_eq!(ran.code, Some(2));
    assert_has(&ran.stderr, "needs a terminal; without one, use the setup screen");
}
