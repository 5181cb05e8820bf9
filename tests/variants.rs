//! Files as people and Windows save them give the same result as clean ones, or name the cause.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;

use picket_test_servers::sshd::Sshd;
use rustix::process::Signal;

use crate::support::targets::{log, ssh, target};
use crate::support::{CONFIG, Daemon, Scratch, assert_has, column, pack};

const RULE: &str = r#"[[rule]]
id = "lost"
pattern = '^commande (?<n>\d+) égarée 🔥$'
summary = "Order {n}"
advice = """
Look.
Ask."""
"#;

type Encode = fn(&str) -> Vec<u8>;
const UTF_8: Encode = |text| text.into();
const UTF_16LE: Encode = |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
const UTF_16BE: Encode = |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect();

fn as_windows_saves(text: &str, encode: Encode) -> Vec<u8> {
    encode(&format!("\u{feff}{}", text.replace('\n', "\r\n")))
}

fn order(number: u64) -> String {
    format!("commande {number} égarée 🔥\n")
}

fn append(path: &Path, bytes: &[u8]) {
    OpenOptions::new().append(true).open(path).unwrap().write_all(bytes).unwrap();
}

#[test]
fn a_config_pack_and_log_from_windows_give_the_same_findings() {
    let config = format!("{CONFIG}[packs.shop]\nsettings = {{ who = '''\nAda\nBo''' }}\n");
    let rules = format!("[settings]\nwho = ''\n{RULE}cause = '{{settings.who}}'\n");
    for encode in [UTF_8, UTF_16LE, UTF_16BE] {
        let scratch = Scratch::new();
        scratch
            .write("picket.toml", as_windows_saves(&config, encode))
            .write("packs/SHOP.TOML", as_windows_saves(&pack("shop", &rules), encode))
            .write("app.log", as_windows_saves(&format!("\n{}", order(7).trim_end()), encode));
        let ran = scratch.run(&["scan", "--json", "--target", "app", "--config", "picket.toml"]);
        let shown = ["line", "summary", "advice", "cause"].map(|key| column(&ran.findings(), key));
        assert_eq!(shown.concat(), ["2", "Order 7", "Look.\nAsk.", "Ada\nBo"]);
    }
}

#[test]
fn what_pasting_leaves_behind_is_named() {
    for (line, hint) in [
        ("```toml", "Markdown"),
        ("name\u{a0}= 'a'", "U+00A0"),
        ("\u{200b}name = 'a'", "U+200B"),
        ("name = “a”", "straight quotes"),
        ("\u{1a}", "U+001A"),
    ] {
        for (table, flag) in [("[pack]", "--packs"), ("[[target]]", "--config")] {
            let scratch = Scratch::new();
            scratch.write("a.toml", format!("{table}\n{line}\n"));
            let ran = scratch.run(&["scan", "-", flag, "a.toml"]);
            assert_eq!(ran.code, Some(2));
            assert_has(&ran.stderr, "a.toml:2: ");
            assert_has(&ran.stderr, hint);
        }
    }
}

#[test]
fn quotes_that_change_a_value_in_the_config_are_named() {
    for (config, cause) in [
        (CONFIG.replace("app.log", r"C:\txData\new.log"), "in single quotes"),
        (format!("{CONFIG}[retention]\nlines_kib = '64'"), "a whole number, with no quotes"),
    ] {
        let ran = Scratch::new().write("a.toml", config).run(&["scan", "-", "--config", "a.toml"]);
        assert_eq!(ran.code, Some(2));
        assert_has(&ran.stderr, cause);
    }
}

/// Starts at the log's end, is killed inside a character, and sees it rotate to other encodings.
fn assert_follows_utf_16(scratch: &Scratch, log: &Path) {
    scratch.write("packs/shop.toml", pack("shop", RULE));
    fs::write(log, as_windows_saves(&order(0), UTF_16LE)).unwrap();
    let mut daemon = Daemon::start(scratch);
    // Each cut is before the line's end: between the halves of 🔥, or inside one of them.
    for (cut, first) in [(3, 1), (4, 3), (5, 5)] {
        let bytes = UTF_16LE(&(order(first) + &order(first + 1)));
        let (before, after) = bytes.split_at(bytes.len() - cut);
        append(log, before);
        daemon.await_count("lost", first);
        daemon.stop(Signal::KILL);
        append(log, after);
        daemon = Daemon::start(scratch);
        daemon.await_count("lost", first + 1);
    }
    for (encode, number) in [(UTF_8, 7), (UTF_16BE, 8), (UTF_16LE, 9)] {
        fs::rename(log, log.with_extension(format!("log-2026010{number}"))).unwrap();
        fs::write(log, as_windows_saves(&order(number), encode)).unwrap();
        daemon.await_count("lost", number);
    }
    assert_eq!(column(&daemon.alerts(), "rule"), ["lost"]);
}

#[test]
fn the_daemon_follows_a_local_log_in_utf_16() {
    let scratch = Scratch::new();
    assert_follows_utf_16(&scratch, &scratch.path("app.log"));
}

#[test]
fn the_daemon_follows_a_log_in_utf_16_over_sftp() {
    let sshd = Sshd::start();
    let scratch = Scratch::new();
    scratch.write("picket.toml", target(&[&log("app.log"), &ssh(&sshd, sshd.address())]));
    assert_follows_utf_16(&scratch, &sshd.home().join("app.log"));
}
