//! Edits of a log, and the new runs that look like them.

use super::tests::{BOTH, Log, numbered};

const FAILURE: &str = "Couldn't start resource casino.\n";

/// A failure among heartbeats, which are all alike unless they are `numbered`.
fn history(lines: usize, is_numbered: bool) -> String {
    let beat = |n| format!("heartbeat {}\n", if is_numbered { n } else { 0 });
    let beats = |range: std::ops::Range<usize>| range.map(beat).collect::<String>();
    format!("{}starting\n{FAILURE}{}", beats(0..lines / 2), beats(lines / 2..lines))
}

/// The follower looks between each script and the next.
const EDITS: [&[&str]; 13] = [
    &["sed -i /heartbeat/d app.log"],
    &["sed -i.bak /heartbeat/d app.log"],
    &["sed -i 1d app.log"],
    &["sed -i '$d' app.log"],
    &["tail -n 100 app.log > tmp; mv tmp app.log"],
    &["tail -n 2 app.log > tmp; cat tmp > app.log"],
    &["cp app.log tmp; mv tmp app.log"],
    &["mv app.log app.log~", ": > app.log", "cat app.log~ > app.log; rm app.log~"],
    &["mv app.log app.log~", "sed 1d app.log~ > app.log; rm app.log~"],
    &["cp app.log tmp; : > app.log", "cat tmp > app.log"],
    &["cp app.log tmp; : > app.log", "head -c 15 tmp > app.log", "sed 1d tmp > app.log"],
    &["cp -p app.log tmp; rm app.log", "mv tmp app.log"],
    &["cp app.log app.log.old; sed -i 1d app.log"],
];

#[test]
fn an_edit_repeats_no_line_and_what_is_appended_afterwards_is_live() {
    let histories =
        [history(2, false), history(300, false), history(300, true), history(9000, true)];
    for (disk, history) in
        BOTH.iter().flat_map(|&disk| histories.iter().map(move |text| (disk, text)))
    {
        for edit in EDITS {
            let mut log = Log::on(disk, Some(history));
            log.run_for(500);
            for script in edit {
                log.sh(script);
                while log.poll().behind {}
            }
            log.run_for(1000);
            log.append("", FAILURE);
            log.run_for(1000);
            let case = format!("{disk:?}, {} bytes, {edit:?}", history.len());
            assert!(log.seen == FAILURE, "{case}: {:.200}", log.seen);
            assert_eq!((log.live.as_str(), log.gaps.len()), (FAILURE, 0), "{case}");
        }
    }
}

#[test]
fn an_edit_that_leaves_only_lines_from_long_ago_repeats_none() {
    for disk in BOTH {
        let mut log = Log::on(disk, Some(&history(60_000, true)));
        log.run_for(500);
        log.sh("sed -i /heartbeat/d app.log");
        assert_eq!(log.run_for(2000), "");
    }
}

#[test]
fn an_edit_while_picket_is_stopped_loses_no_later_line_and_is_no_gap() {
    for disk in BOTH {
        for edit in ["sed -i 1d app.log", "sed -i '/beat .*5/d' app.log", "sed -i 1,250d app.log"] {
            let mut log = Log::on(disk, Some(&history(300, true)));
            log.run_for(500);
            log.sh(edit);
            log.append("", FAILURE);
            log.restart();
            assert_eq!(log.run_for(2000), FAILURE, "{edit}");
            assert_eq!((log.live.as_str(), log.gaps.len()), ("", 0), "{edit}");
        }
    }
}

#[test]
fn lines_that_an_edit_changes_are_read_but_are_not_live() {
    for disk in BOTH {
        for (edit, seen) in [
            ("sed -i 's/starting/failing/' app.log", "failing\n".to_owned()),
            ("sed 's/^/> /' app.log > tmp; cat tmp > app.log", {
                history(4, true).lines().map(|line| format!("> {line}\n")).collect()
            }),
            ("echo other > tmp; mv tmp app.log", "other\n".to_owned()),
        ] {
            let mut log = Log::on(disk, Some(&history(4, true)));
            log.run_for(500);
            log.sh(edit);
            assert_eq!(log.run_for(2000), seen, "{edit}");
            assert_eq!(log.live, "", "{edit}");
        }
    }
}

#[test]
fn old_lines_that_may_be_a_copy_or_a_new_run_are_never_live() {
    for disk in BOTH {
        for (before, after) in [
            ("mv app.log saved", "cp saved app.log"),
            ("cp app.log saved; : > app.log", "cp saved app.log"),
            ("cp -p app.log saved; : > app.log", "cp -p saved app.log"),
            (":", "mv app.log app.log.1; tail -n 5 app.log.1 > app.log"),
            (
                ":",
                "mv app.log app.log.1; grep -v beat app.log.1 | sed 1d > app.log; tail -n 1 app.log.1 >> app.log",
            ),
        ] {
            let mut log = Log::on(disk, Some(&history(400, true)));
            log.run_for(500);
            log.sh(before);
            log.run_for(3000);
            log.sh(after);
            log.run_for(2000);
            assert_eq!(log.live, "", "{disk:?}: {before}; {after}");
        }
    }
}

#[test]
fn a_new_run_is_live_even_with_the_same_lines_as_the_last() {
    let boot = numbered(0..30) + FAILURE;
    for disk in BOTH {
        for (restart, pause) in [
            (": > app.log", 1500),
            ("rm app.log; : > app.log", 1500),
            ("mv app.log app.log.1; : > app.log", 500),
            ("cp app.log app.log.1; : > app.log", 500),
            ("mv app.log app.log.1; gzip app.log.1; : > app.log", 500),
        ] {
            let mut log = Log::on(disk, Some(&boot));
            log.run_for(500);
            log.sh(restart);
            log.run_for(pause);
            log.sh(":");
            log.append("", &boot);
            log.run_for(2000);
            assert_eq!((&log.live, log.gaps.len()), (&boot, 0), "{disk:?}: {restart}");
        }
    }
}

#[test]
fn a_crash_loop_that_deletes_its_log_is_read_each_time_and_live_as_it_goes() {
    for disk in BOTH {
        let mut log = Log::on(disk, Some(&(numbered(0..30) + FAILURE)));
        for _ in 0..3 {
            log.run_for(1000);
            log.sh("rm app.log");
            log.run_for(500);
            log.append("", numbered(0..30));
            log.run_for(1000);
            log.append("", FAILURE);
        }
        assert_eq!(log.run_for(1000), (numbered(0..30) + FAILURE).repeat(3));
        assert_eq!(log.live, FAILURE.repeat(3));
    }
}

#[test]
fn fresh_lines_straight_after_a_truncation_are_live() {
    for disk in BOTH {
        let mut log = Log::on(disk, Some(&numbered(0..30)));
        log.run_for(500);
        std::fs::write(log.path(""), FAILURE).unwrap();
        log.run_for(1000);
        assert_eq!((log.live.as_str(), log.gaps.len()), (FAILURE, 0));
    }
}

#[test]
fn a_log_that_is_edited_and_rotated_between_two_looks_loses_and_repeats_no_line() {
    // SFTP gives times in whole seconds, so the edited file may seem no newer than what was read.
    for same_time in [":", "touch -r before app.log"] {
        for compress in [":", "gzip app.log.1"] {
            for (disk, is_stopped) in BOTH.iter().flat_map(|&disk| [(disk, false), (disk, true)]) {
                let mut log = Log::on(disk, Some(&history(40, true)));
                log.run_for(500);
                log.sh(&format!(
                    "cp -p app.log before; sed -i 1d app.log; echo last >> app.log; {same_time}
                     mv app.log app.log.1; {compress}; echo first > app.log"
                ));
                if is_stopped {
                    log.restart();
                }
                let case = format!("{disk:?}, stopped: {is_stopped}, {same_time}, {compress}");
                assert_eq!(log.run_for(3000), "last\nfirst\n", "{case}");
                assert_eq!(log.gaps, [""; 0], "{case}");
            }
        }
    }
}

#[test]
fn an_earlier_file_of_the_same_time_is_not_taken_for_an_edited_copy() {
    for disk in BOTH {
        let mut log = Log::on(disk, Some(&history(40, true)));
        log.sh("seq 30 > app.log.1; touch -r app.log app.log.1");
        log.run_for(500);
        log.sh("sed -i 1d app.log; echo last >> app.log");
        assert_eq!(log.run_for(3000), "last\n");
    }
}

#[test]
fn an_edit_that_leaves_a_backup_named_like_a_rotation_is_not_live() {
    let edits: [&[&str]; 11] = [
        &["sed -i.1 /heartbeat/d app.log"],
        &["sed -i.2026-01-31 /heartbeat/d app.log"],
        &["sed -i.1 s/starting/failing/ app.log"],
        &["sed -i.1 '/heartbeat/d; s/^/> /' app.log"],
        &["sed -i.1 /heartbeat/d app.log; echo appended >> app.log"],
        &["cp app.log app.log.1; grep casino app.log.1 > app.log"],
        &["cp app.log app.log.1; : > app.log", "grep casino app.log.1 > app.log"],
        &["mv app.log app.log.1; cp app.log.1 app.log"],
        &["mv app.log app.log.1", ": > app.log", "sed '$d' app.log.1 > app.log"],
        &["mv app.log app.log.1; head -c 5 app.log.1 > app.log", "tail -c +6 app.log.1 >> app.log"],
        &["mv app.log app.log.1; gzip app.log.1; zcat app.log.1.gz | grep casino > app.log"],
    ];
    for disk in BOTH {
        for history in [history(4, true), history(300, false), history(40_000, true)] {
            for edit in edits {
                let mut log = Log::on(disk, Some(&history));
                log.run_for(500);
                for script in edit {
                    log.sh(script);
                    while log.poll().behind {}
                }
                log.run_for(3000);
                log.append("", "new\n");
                log.run_for(1000);
                let case = format!("{disk:?}, {} bytes, {edit:?}", history.len());
                assert!(log.live == "new\n", "{case}: {:.200}", log.live);
            }
        }
    }
}

#[test]
fn a_rotated_log_that_is_copied_back_later_is_not_live() {
    for disk in BOTH {
        let mut log = Log::on(disk, Some(&history(4, true)));
        log.run_for(500);
        log.sh("mv app.log app.log.1");
        log.run_for(3000);
        log.sh("cp app.log.1 app.log");
        log.run_for(2000);
        assert_eq!(log.live, "", "{disk:?}");
    }
}

#[test]
fn a_new_failure_in_a_boot_that_comes_in_one_burst_is_live() {
    let started = |resources: std::ops::Range<u32>| -> String {
        resources.map(|number| format!("[ resources] Started resource r{number}\n")).collect()
    };
    let heartbeats = |count| (0..count).map(|beat| format!("beat {beat}\n")).collect::<String>();
    for disk in BOTH {
        for (restart, pause, resources, beats, after_failure) in [
            ("mv app.log app.log.1; : > app.log", 2000, 150, 30, 0),
            ("mv app.log app.log.1; : > app.log", 2000, 150, 0, 0),
            ("mv app.log app.log.1; : > app.log", 500, 150, 40_000, 70),
            ("mv app.log app.log.1", 500, 150, 30, 0),
            (": > app.log", 3000, 150, 30, 70),
            (": > app.log", 500, 20, 30, 0),
            (": > app.log", 500, 20, 40_000, 5),
            (": > app.log", 250, 20, 30, 0),
        ] {
            let mut log = Log::on(disk, Some(&(started(0..resources) + &heartbeats(beats))));
            log.run_for(500);
            log.sh(restart);
            log.run_for(pause);
            log.sh(":");
            let failed = resources - after_failure;
            log.append("", started(0..failed) + FAILURE + &started(failed..resources));
            log.run_for(2000);
            let case = format!("{disk:?}: {restart}, {pause} ms, {resources}, {beats}");
            assert!(log.live.contains(FAILURE) && log.gaps.is_empty(), "{case}");
        }
    }
}

#[test]
fn a_restart_while_picket_is_stopped_is_a_gap_and_its_boot_is_read() {
    let boot = numbered(0..20);
    let failed = boot.clone() + FAILURE;
    for disk in BOTH {
        for (old, new) in [
            (boot.clone() + "beat 1\nbeat 2\n", boot.clone()),
            (failed.clone() + "beat 1\nbeat 2\n", failed.clone()),
            (boot.clone() + "beat 1\n", boot.replace("line 15\n", FAILURE)),
            (format!("process 1\n{failed}"), format!("process 2\n{failed}")),
        ] {
            let mut log = Log::on(disk, Some(&old));
            log.run_for(500);
            log.sh("echo FATAL >> app.log; : > app.log");
            log.append("", &new);
            log.restart();
            assert_eq!(log.run_for(2000), new, "{disk:?}");
            assert_eq!((log.live.as_str(), log.gaps.len()), ("", 1), "{disk:?}: {new}");
        }
    }
}
