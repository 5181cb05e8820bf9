//! Rotations that are hard to follow, and those that cannot be.

use super::tests::{BOTH, LOCAL, Log, numbered};

/// `r` rotates as logrotate does, and `w N` writes line N.
const TOOLS: &str = r#"
w() { sleep 0.02; echo "line $1" >> app.log; }
r() {
    for n in 3 2 1; do for z in '' .gz .xz; do
        if [ -e app.log.$n$z ]; then mv app.log.$n$z app.log.$((n + 1))$z; fi
    done; done
    mv app.log app.log.1; : > app.log
}
"#;

/// What is read and told when the script runs while Picket is stopped.
fn after_a_stop(mut log: Log, script: &str) -> Log {
    log.run_for(500);
    log.sh(&format!("{TOOLS}{script}"));
    log.restart();
    log.run_for(4000);
    log.restart();
    log.run_for(2000);
    log
}

#[test]
fn compressed_files_are_read_in_order() {
    for (disk, history) in BOTH.into_iter().flat_map(|disk| [(disk, "old\n"), (disk, "")]) {
        for script in [
            "w 0; w 1; r; gzip app.log.1; w 2; w 3",
            "w 0; r; gzip app.log.1; w 1; r; gzip app.log.1; w 2; r; gzip app.log.1; w 3",
            "w 0; r; w 1; r; w 2; w 3; gzip < app.log.2 > app.log.2.gz; rm app.log.2",
            "w 0; w 1; r; w 2; w 3; gzip < app.log.1 | head -c 12 > app.log.1.gz",
            "w 0; w 1; gzip < app.log > app.log-20260101.gz; : > app.log; w 2; w 3",
            "w 0; w 1; w 2; w 3; gzip app.log",
            "w 0; w 1; sleep 0.02; gzip < app.log > app.log.gz; r; w 2; w 3",
        ] {
            let log = after_a_stop(Log::on(disk, Some(history)), script);
            let case = format!("{disk:?} {history:?} {script}");
            assert_eq!((log.seen, log.gaps), (numbered(0..4), vec![]), "{case}");
            assert_eq!(log.live, "", "{case}");
        }
    }
}

#[test]
fn what_cannot_be_read_is_one_gap_and_the_rest_is_read() {
    let three = "w 0; r; w 1; r; w 2; r; w 3";
    for disk in BOTH {
        for (script, lines, why) in [
            (format!("{three}; rm app.log.3"), "123", "truncated, deleted"),
            (format!("{three}; rm app.log.2"), "023", "between app.log.3 and app.log.1"),
            (format!("{three}; mv app.log.3 app.log.3.xz"), "123", "other than gzip"),
            (format!("{three}; mv app.log.2 app.log.2.zst"), "023", "app.log.2.zst is compressed"),
            (format!("{three}; chmod a-w app.log.2"), "023", "no permission to read app.log.2"),
            (format!("{three}; mv app.log.2 app.log.2.gz"), "023", "app.log.2.gz is damaged"),
            (format!("{three}; gzip app.log.2; truncate -s -4 app.log.2.gz"), "0123", "damaged"),
            ("w 0; : > app.log; w 1".into(), "1", "truncated"),
            ("w 0; : > app.log".into(), "", "truncated"),
        ] {
            let log = after_a_stop(Log::on(disk, Some("old\n")), &script);
            assert_eq!(log.seen.replace("line ", "").replace('\n', ""), lines, "{disk:?} {script}");
            assert!(matches!(&log.gaps[..], [gap] if gap.contains(why)), "{script} {:?}", log.gaps);
        }
    }
}

#[test]
fn a_file_that_was_read_to_its_end_may_go_in_any_way() {
    for disk in BOTH {
        for script in ["r; rm app.log.1", "r; mv app.log.1 app.log.1.xz", ": > app.log"] {
            let mut log = Log::on(disk, Some("old\n"));
            log.run_for(500);
            log.sh(&format!("{TOOLS}{script}; w 0"));
            assert_eq!(log.run_for(3000), "line 0\n", "{disk:?} {script}");
            assert_eq!(log.gaps, [""; 0], "{disk:?} {script}");
        }
        let log = after_a_stop(Log::on(disk, Some("old\n")), "r; mv app.log.1 app.log.1.xz; w 0");
        assert_eq!((log.seen, log.gaps), (numbered(0..1), vec![]));
    }
}

#[test]
fn a_truncation_while_picket_is_behind_is_a_gap() {
    for disk in BOTH {
        let mut log = Log::on(disk, Some("old\n"));
        log.run_for(500);
        log.append("", numbered(0..20_000));
        assert!(log.poll().behind);
        log.sh("echo new > app.log");
        assert!(log.run_for(2000).ends_with("\nnew\n"));
        assert_eq!(log.gaps.len(), 1);
    }
}

#[test]
fn a_links_target_is_followed_in_its_own_folder() {
    let dated = "for day in 2 3 4; do echo line $((day - 2)) >> app.log
        : > pod/a-2026-01-0$day.log; ln -sf pod/a-2026-01-0$day.log app.log; done; echo line 3 >> app.log";
    let renamed = "for n in 0 1 2; do echo line $n >> app.log
        mv pod/0.log pod/0.log.20260301-10000$n; : > pod/0.log; done
        gzip pod/0.log.*0; echo line 3 >> app.log";
    for (disk, stops) in BOTH.into_iter().flat_map(|disk| [(disk, false), (disk, true)]) {
        for (target, script) in [("0.log", renamed), ("a-2026-01-01.log", dated)] {
            let mut log = Log::on(disk, None);
            log.sh(&format!("mkdir pod; echo old > pod/{target}; ln -s pod/{target} app.log"));
            log.forget();
            log.sh(script);
            if stops {
                log.restart();
            }
            assert_eq!(log.run_for(3000), numbered(0..4), "{disk:?} {stops} {target}");
            assert_eq!(log.gaps, [""; 0]);
        }
    }
}

#[test]
fn a_writer_may_go_on_in_the_renamed_file() {
    for (disk, stops) in BOTH.into_iter().flat_map(|disk| [(disk, false), (disk, true)]) {
        let mut log = Log::on(disk, Some("old\n"));
        log.run_for(500);
        log.sh("mv app.log app.log.1; echo line 0 > app.log");
        for (number, suffix) in (1..).zip([".1", "", ".1", ".1", ""]) {
            log.run_for(8000);
            log.append(suffix, numbered(number..number + 1));
            if stops {
                log.restart();
            }
        }
        assert_eq!(log.run_for(1000), numbered(0..6));
        assert_eq!(log.live, if stops { numbered(0..1) } else { numbered(0..6) });
    }
}

#[test]
fn a_checkpoint_of_the_first_release_carries_on_through_gzip() {
    let mut log = Log::on(LOCAL, Some("a\n"));
    log.sh(&format!("{TOOLS}w 0; r; gzip app.log.1; w 1"));
    log.resume_from(
        r#"{"position": {"file": 1, "offset": 2, "head": [97, 10], "tail": [97, 10]},
            "splitter": {"unfinished": [], "skipping": false, "headless": false}}"#,
    );
    assert_eq!(log.run_for(2000), numbered(0..2));
    assert_eq!(log.gaps, [""; 0]);
}

#[test]
fn files_with_the_number_before_the_extension_are_read() {
    let twice = "w 0; mv app.log app.1.log; w 1; mv app.1.log app.2.log; mv app.log app.1.log; w 2";
    for disk in BOTH {
        for more in [":", "gzip app.2.log app.1.log", "echo other > app-1.log"] {
            let log = Log::on(disk, Some("old\n"));
            log.sh("echo older > app.3.log");
            let log = after_a_stop(log, &format!("{twice}; {more}"));
            assert_eq!((log.seen, log.gaps), (numbered(0..3), vec![]), "{disk:?} {more}");
        }
    }
    let log = after_a_stop(Log::on(LOCAL, Some("")), twice);
    assert_eq!((log.seen, log.gaps), (numbered(0..3), vec![]));
}

#[test]
fn a_numbered_file_that_may_be_another_programs_is_a_gap_and_is_not_read() {
    for disk in BOTH {
        for script in [
            "mv app.log app-1.log; w 1; mv app.log app-2.log; w 2",
            "mv app.log app_2.log; w 1; mv app.log app_1.log; w 2",
            "mv app.log app.1.log; w 1; mv app.log app.2.log; w 2",
        ] {
            let log = after_a_stop(Log::on(disk, Some("old\n")), script);
            assert_eq!((log.seen, log.gaps.len()), (numbered(2..3), 1), "{disk:?} {script}");
        }
        let beside = "w 0; r; echo other | tee app.1.log > app-2.log; w 1";
        let log = after_a_stop(Log::on(disk, Some("old\n")), beside);
        assert_eq!((log.seen, log.gaps), (numbered(0..2), vec![]), "{disk:?}");
    }
}

/// Shifts the files that are named with this separator, and then runs `compress` on the newest.
fn numbered_rotation(separator: char, compress: &str) -> String {
    format!(
        r#"n() {{
            for n in 2 1; do for z in '' .gz; do
                old=app{separator}$n.log$z
                if [ -e $old ]; then mv $old app{separator}$((n + 1)).log$z; fi
            done; done
            mv app.log app{separator}1.log; {compress} app{separator}1.log; : > app.log
        }}
        "#
    )
}

#[test]
fn an_empty_log_that_is_rotated_to_numbered_names_is_read_or_is_one_gap() {
    for (disk, separator) in BOTH.into_iter().flat_map(|disk| [(disk, '.'), (disk, '-')]) {
        for compress in [":", "gzip"] {
            let tools = numbered_rotation(separator, compress);
            for earlier in [":", "w 7; n; w 8; n; w 9; n"] {
                for last in ["", "line 2\n"] {
                    let mut log = Log::on(disk, Some(""));
                    log.sh(&format!("{TOOLS}{tools}{earlier}"));
                    log.forget();
                    let script = format!("{tools}w 0; n; w 1; n; printf '{last}' >> app.log");
                    let log = after_a_stop(log, &script);
                    let is_proved = disk.has_ids && separator == '.' && compress == ":";
                    let lines = if is_proved { numbered(0..2) + last } else { last.into() };
                    let case = format!("{disk:?} {separator} {compress} {earlier} {last}");
                    assert_eq!(log.seen, lines, "{case}");
                    assert_eq!(log.gaps.len(), usize::from(!is_proved), "{case}");
                }
            }
        }
    }
}

#[test]
fn a_log_that_a_numbered_rotation_left_empty_loses_no_line_unnoticed() {
    for (disk, separator) in BOTH.into_iter().flat_map(|disk| [(disk, '.'), (disk, '-')]) {
        for compress in [":", "gzip"] {
            let tools = numbered_rotation(separator, compress);
            let mut log = Log::on(disk, Some("old\n"));
            log.run_for(500);
            log.sh(&format!("{tools}n"));
            log.run_for(2000);
            for stop in 1..=2 {
                log.seen.clear();
                log = after_a_stop(log, &format!("{tools}w {stop}0; n; w {stop}1; n"));
                let expected = match separator {
                    '.' => (numbered(10 * stop..10 * stop + 2), 0),
                    _ => (String::new(), stop as usize),
                };
                let case = format!("{disk:?} {separator} {compress} {stop}");
                assert_eq!((log.seen.clone(), log.gaps.len()), expected, "{case}");
            }
        }
    }
}

#[test]
fn two_numbered_rotations_between_two_looks_are_one_gap() {
    for (disk, history) in BOTH.into_iter().flat_map(|disk| [(disk, "old\n"), (disk, "")]) {
        for compress in [":", "gzip"] {
            let mut log = Log::on(disk, Some(history));
            log.run_for(500);
            log.sh(&format!("{TOOLS}{}n; w 0; n; w 1", numbered_rotation('-', compress)));
            assert_eq!(log.run_for(3000), "line 1\n", "{disk:?} {history} {compress}");
            assert_eq!(log.gaps.len(), 1, "{disk:?} {history} {compress}");
        }
    }
}

#[test]
fn numbered_files_beside_an_empty_log_are_no_gap_unless_they_may_hold_its_lines() {
    for disk in BOTH {
        for (before, meanwhile) in [
            ("echo other > app-1.log; echo another > app-2.log", "echo more | tee -a app-?.log"),
            (":", "echo other > app-2.log; echo another > app.30120.log"),
            ("echo older > app.2.log; echo old > app.1.log", "gzip app.2.log"),
            ("echo old > app-1.log", "mv app-1.log app-2.log; mv app.log app-1.log"),
        ] {
            let mut log = Log::on(disk, Some(""));
            log.sh(before);
            log.forget();
            let log = after_a_stop(log, &format!("{meanwhile}; w 0"));
            assert_eq!((log.seen, log.gaps), (numbered(0..1), vec![]), "{disk:?} {meanwhile}");
        }
    }
}
