//! A pause in the middle of a trace does not split it.

use std::thread::sleep;
use std::time::Duration;

use picket_test_servers::sshd::Sshd;

use crate::support::targets::{log, ssh, target};
use crate::support::{Daemon, Scratch, column};

const TRACEBACK: [&str; 6] = [
    "Traceback (most recent call last):",
    "  File \"app.py\", line 9, in <module>",
    "    pay()",
    "  File \"shop.py\", line 2, in pay",
    "    1 / 0",
    "ZeroDivisionError: division by zero",
];

#[test]
fn a_traceback_with_a_pause_after_every_line_is_one_finding() {
    let script = r#"for line; do printf '%s\n' "$line"; sleep 0.4; done"#;
    let watch = ["watch", "--json", "--", "sh", "-c", script, "sh"];
    let findings = Scratch::new().run(&[&watch[..], &TRACEBACK].concat()).json();
    assert_eq!(findings.len(), 1, "{findings:#?}");
    let fields = &findings[0]["fields"];
    assert!(fields["type"] == "ZeroDivisionError" && fields["file"] == "shop.py", "{fields}");
}

#[test]
fn traces_that_trickle_in_over_ssh_stay_whole() {
    const TRACES: u64 = 25;
    let sshd = Sshd::start();
    let scratch = Scratch::new();
    let path = sshd.home().join("app.log").display().to_string();
    scratch
        .write(&path, "")
        .write("picket.toml", target(&[&log(&path), &ssh(&sshd, sshd.address())]));
    let daemon = Daemon::start(&scratch);
    // Nothing in its first line shows that more will come.
    let thrown = [
        "TypeError: cart is not iterable",
        "    at pay (/app/shop.js:2:7)",
        "    at main (/app/app.js:9:1)",
    ];
    for _ in 0..TRACES {
        for line in thrown.iter().chain(&["served /"]) {
            scratch.append(&path, &format!("{line}\n"));
            sleep(Duration::from_millis(20));
        }
    }
    daemon.await_count("js-error", TRACES);
    let incidents = daemon.alerts();
    assert_eq!(column(&incidents, "count"), [TRACES.to_string()], "{incidents:#?}");
    assert_eq!(incidents[0]["fields"]["file"], "/app/shop.js");
}
