//! Old lines that are appended to a log, and the new ones that look like them.

use super::encoding_tests::{BOMS, encoded};
use super::tests::{BOTH, LOCAL, Log, numbered};

const FAILURE: &str = "Couldn't start resource casino.\n";

#[test]
fn a_stretch_that_was_read_before_is_not_live_and_the_lines_around_it_are() {
    let text = numbered(0..20) + FAILURE + &numbered(20..40);
    let middle = numbered(12..20) + FAILURE + &numbered(20..25);
    for (disk, bom) in BOTH.into_iter().flat_map(|disk| BOMS.map(|bom| (disk, bom))) {
        for (copy, restarts) in [(&text, false), (&middle, false), (&middle, true)] {
            let mut log = Log::on(disk, Some(""));
            log.append("", [bom, &encoded(bom, &text)].concat());
            log.run_for(1000);
            if restarts {
                log.restart();
                log.run_for(1000);
            }
            for round in 0..2 {
                log.seen.clear();
                log.live.clear();
                let appended = format!("before {round}\n{copy}after {round}\n");
                log.append("", encoded(bom, &appended));
                assert_eq!(log.run_for(1000), appended);
                assert_eq!(log.live, appended.replace(copy, ""), "{disk:?} {bom:?} {restarts}");
            }
        }
    }
}

#[test]
fn a_copy_of_the_log_or_of_its_last_file_is_not_live_however_long() {
    for disk in BOTH {
        for lines in [2, 300, 60_000] {
            for keep in
                ["cp app.log old", "cp app.log old; mv app.log app.log.1; echo new > app.log"]
            {
                let history = numbered(0..lines / 2) + FAILURE + &numbered(lines / 2..lines);
                let mut log = Log::on(disk, Some(&history));
                log.run_for(500);
                log.sh(keep);
                log.run_for(2000);
                log.live.clear();
                log.sh("cat old >> app.log");
                assert!(log.run_for(1000).ends_with(&history));
                log.append("", FAILURE);
                log.run_for(1000);
                assert!(log.live == FAILURE, "{disk:?} {lines} {keep}: {:.200}", log.live);
            }
        }
    }
}

#[test]
fn what_merely_recurs_is_live() {
    let frames = |start: &str| (0..40).map(|n| format!("{start}frame {n}\n")).collect::<String>();
    for text in [
        FAILURE.repeat(50),
        "ping\npong\n".repeat(50),
        format!("{FAILURE}{}", frames("\tat ")),
        format!("{FAILURE}{}", frames("[  script:shop] > ")),
    ] {
        let mut log = Log::on(LOCAL, Some(&text));
        for _ in 0..3 {
            log.run_for(1000);
            log.append("", &text);
        }
        log.run_for(1000);
        assert_eq!(log.live, text.repeat(3));
    }
}

#[test]
fn a_second_boot_is_live_if_it_comes_bit_by_bit_and_so_is_its_new_failure() {
    let mut log = Log::on(LOCAL, Some(&numbered(0..40)));
    for line in 0..40 {
        log.append("", numbered(line..line + 1));
        log.run_for(250);
    }
    assert_eq!(log.live, numbered(0..40));
    log.append("", numbered(0..20) + FAILURE + &numbered(20..40));
    log.run_for(1000);
    assert_eq!(log.live, numbered(0..40) + FAILURE);
}

#[test]
fn lines_with_old_stamps_are_not_live_in_any_time_zone() {
    // The follower's clock starts at midnight on 1 January 1970, in UTC.
    for (history, old, new) in [
        ("1970-01-01 09:00:00", "1970-01-01 07:00:00", "1970-01-01 09:00:02"),
        ("1969-12-31 19:00:00", "1969-12-31 18:30:00", "1969-12-31 19:00:02"),
        ("no stamp", "1969-12-29 19:00:00", "1969-12-31 19:00:02"),
    ] {
        for disk in BOTH {
            let mut log = Log::on(disk, Some(&format!("{history} up\n")));
            log.run_for(1000);
            log.append("", format!("{old} down\n{}{FAILURE}", numbered(0..20_000)));
            log.run_for(1000);
            log.append("", format!("{new} down\n"));
            log.run_for(1000);
            assert!(log.live == format!("{new} down\n"), "{disk:?} {old}: {:.200}", log.live);
        }
    }
}
