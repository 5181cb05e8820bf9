//! A line's number is its number in its file.

use std::fs::File;
use std::sync::atomic::{AtomicU64, Ordering};

use picket_core::lines::Numbering;
use proptest::prelude::*;

use super::encoding_tests::{BOMS, encoded};
use super::tests::{BOTH, Disk, Log, numbered};
use super::{Follower, Moment};

#[test]
fn lines_are_counted_in_every_encoding_however_the_reads_fall() {
    for (disk, bom) in BOTH.into_iter().flat_map(|disk| BOMS.map(|bom| (disk, bom))) {
        let mut log = Log::on(disk, None);
        // In UTF-16 these have the bytes of a line's end in them, out of step.
        let line = "ਅĀ上ਅ\r\n";
        log.append("", [bom, &encoded(bom, &line.repeat(20_000))].concat());
        log.forget();
        for byte in encoded(bom, &line.repeat(2)) {
            log.append("", [byte]);
            log.run_for(250);
            log.restart();
        }
        assert_eq!(log.numbers, [Some(20_001), Some(20_002)], "{disk:?} {bom:?}");
    }
}

#[test]
fn a_line_that_is_cut_or_given_out_in_halves_counts_once() {
    let mut log = Log::new(Some("one\ntw"));
    for (text, wait) in
        [("o\n", 500), (&"x".repeat(200_000), 500), ("\nfo", 11_000), ("ur\n5\n", 500)]
    {
        log.append("", text);
        log.run_for(wait);
    }
    assert_eq!(log.numbers, [2, 3, 4, 4, 5].map(Some));
}

#[test]
fn each_file_has_its_own_numbers() {
    for disk in BOTH {
        for (script, numbers) in [
            ("sed -i 1,10d app.log", vec![91]),
            ("cp app.log tmp; mv tmp app.log", vec![101]),
            (": > app.log", vec![1]),
            ("printf half >> app.log; mv app.log app.log.1", vec![101, 1]),
            ("echo last >> app.log; cp app.log app.log.1; : > app.log", vec![101, 1]),
        ] {
            let mut log = Log::on(disk, Some(&numbered(0..100)));
            log.run_for(500);
            log.sh(script);
            log.run_for(2000);
            log.append("", "new\n");
            log.run_for(2000);
            let numbers: Vec<_> = numbers.into_iter().map(Some).collect();
            assert_eq!(log.numbers, numbers, "{disk:?} {script}");
        }
        let mut log = Log::on(disk, Some(&numbered(0..100)));
        log.run_for(500);
        log.sh("mv app.log app.log.1; echo new > app.log");
        log.run_for(2000);
        log.append(".1", "late\n");
        log.run_for(500);
        assert_eq!(log.numbers, [Some(1), Some(101)]);
    }
}

#[test]
fn a_checkpoint_of_the_first_release_is_counted_up_to_even_in_gzip() {
    let mut log = Log::new(Some("a\n"));
    log.sh("echo b >> app.log; gzip < app.log > app.log.1.gz; rm app.log; echo c > app.log");
    log.resume_from(
        r#"{"position": {"file": 1, "offset": 2, "head": [97, 10], "tail": [97, 10]},
            "splitter": {"unfinished": [], "skipping": false, "headless": false}}"#,
    );
    log.run_for(2000);
    assert_eq!(log.numbers, [Some(2), Some(1)]);
}

#[test]
fn past_the_limit_lines_have_no_number_until_the_next_file() {
    for (disk, limit) in BOTH.into_iter().zip([1 << 30, 16 << 20]) {
        let mut log = Log::on(disk, Some("old\n"));
        File::options().write(true).open(log.path("")).unwrap().set_len(limit).unwrap();
        log.append("", "\n");
        log.forget();
        log.append("", "far\n");
        log.run_for(500);
        log.sh("mv app.log app.log.1; echo near > app.log");
        log.run_for(2000);
        assert_eq!(log.numbers, [None, Some(1)]);
    }
}

#[tokio::test]
async fn a_slow_count_holds_up_no_line_and_later_ones_get_their_numbers() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("app.log");
    let mut text = numbered(0..100_000);
    std::fs::write(&path, &text).unwrap();
    let mut follower = Follower::new(Disk { has_ids: false }, path.clone(), None, None);
    let time = AtomicU64::new(0);
    let clock = || {
        let now = time.fetch_add(100, Ordering::Relaxed);
        Moment { wall: now, steady: now }
    };
    follower.poll(&clock).await;
    let mut numberings = Vec::new();
    for line in 100_000..100_010 {
        let new = numbered(line..line + 1);
        std::io::Write::write_all(
            &mut File::options().append(true).open(&path).unwrap(),
            new.as_bytes(),
        )
        .unwrap();
        text += &new;
        let update = follower.poll(&clock).await;
        assert_eq!((update.block.text, update.written.is_live()), (new, true));
        numberings.push(update.numbering);
    }
    assert_eq!(numberings[0], Numbering::Unknown);
    assert_eq!(numberings[9], Numbering::InFile(text.lines().count() as u64));
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(150))]

    #[test]
    fn numbers_hold_through_rotations_and_restarts(
        disk in prop::sample::select(&BOTH[..]),
        by_copy: bool,
        steps in prop::collection::vec(0..8u8, 0..40),
    ) {
        let mut log = Log::on(disk, Some(&"history\n".repeat(50)));
        let mut in_file = 50;
        let mut numbers = Vec::new();
        for (n, step) in steps.into_iter().enumerate() {
            match step {
                0 => {
                    log.rotate(by_copy);
                    in_file = 0;
                }
                1 => log.restart(),
                2 | 3 => drop(log.poll()),
                4 => drop(log.run_for(1000)),
                _ => {
                    log.append("", format!("line {n}\n"));
                    in_file += 1;
                    numbers.push(Some(in_file));
                }
            }
        }
        log.run_for(6000);
        prop_assert_eq!(log.numbers, numbers);
    }
}
