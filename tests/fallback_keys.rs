//! Unexplained lines that differ only in names, or in the order of a list, are one incident.

use rustix::process::Signal;

use crate::support::{Daemon, Scratch, assert_has, column, eventually};

const CONFIG: &str = "state_dir = 'state'\nlisten = '127.0.0.1:0'\n\
    [[target]]\nname = 'a'\nlog = [{ path = 'a.log' }]\n[[target]]\nname = 'b'\nlog = [{ path = 'b.log' }]\n";
const FIRST: [&str; 15] = [
    "alice",
    "dead",
    "xX_sniper",
    "bob99",
    "dark_master",
    "Ann",
    "big bad",
    "the real",
    "[PD] Joe",
    "José",
    "Иван",
    "李",
    "محمد",
    "さくら",
    "KILLER",
];
const SECOND: [&str; 14] = [
    "",
    "7",
    "_shot",
    "_Xx",
    " Lee",
    " wolf",
    " boss",
    " Петров",
    "雷",
    "man",
    "_2004",
    " | TTV",
    " Server",
    "TV",
];
const THIRD: [&str; 5] = ["", "o", "_", "1", " jr"];

/// 1,050 lines.
fn skins() -> String {
    let mut lines = String::new();
    for third in THIRD {
        for second in SECOND {
            for first in FIRST {
                lines +=
                    &format!("[ script:skins] error loading skin for {first}{second}{third}\n");
            }
        }
    }
    lines
}

fn warning(turn: usize) -> String {
    let mut resources = ["chat", "esx_garage", "qb-phone", "ox_lib", "inventory", "pma-voice"];
    resources.rotate_left(turn % 6);
    resources[1..].rotate_left(turn / 6 % 5);
    resources.swap(4, 4 + turn / 30 % 2);
    format!("[ citizen-server-impl] Warning: old natives are used by {}\n", resources.join(", "))
}

#[test]
fn names_and_list_order_make_no_new_incident_even_across_a_kill_and_targets() {
    let scratch = Scratch::new();
    scratch.write("picket.toml", CONFIG).write("a.log", "").write("b.log", "");
    let daemon = Daemon::start(&scratch);
    scratch.append("a.log", &(skins() + &(0..59).map(warning).collect::<String>()));
    scratch.append("a.log", "[ script:skins] error: the wardrobe is locked\n");
    daemon.await_count("error", 1051);
    let mut counts = column(&daemon.alerts(), "count");
    counts.sort();
    assert_eq!(counts, ["1", "1050", "59"]);
    eventually("each has its cluster", || {
        daemon.alerts().iter().all(|incident| incident["cluster"].is_u64()).then_some(())
    });
    daemon.stop(Signal::KILL);

    let daemon = Daemon::start(&scratch);
    let again = warning(59) + "[ script:skins] error loading skin for Someone New\n";
    scratch.append("a.log", &again);
    scratch.append("b.log", &again);
    daemon.await_count("error", 1053);
    let mut keys = column(&daemon.alerts(), "key");
    assert_eq!(keys.len(), 5);
    keys.sort();
    keys.dedup();
    assert_eq!(keys.len(), 3);
}

#[test]
fn scan_groups_them_alike_and_its_json_keeps_the_packs_keys() {
    let scratch = Scratch::new();
    scratch.write("a.log", skins() + &(0..59).map(warning).collect::<String>());
    let report = scratch.run(&["scan", "a.log"]).stdout;
    assert_has(&report, "1,050× [ script:skins] error loading skin for alice");
    assert_has(&report, "59× [ citizen-server-impl] Warning: old natives");
    let findings = scratch.run(&["scan", "a.log", "--json"]).findings();
    assert_eq!(findings[0]["key"], "[ script:skins] error loading skin for alice");
}
