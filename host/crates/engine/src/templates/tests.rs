use std::collections::{BTreeMap, BTreeSet};

use picket_core::pattern::Pattern;
use proptest::prelude::*;

use super::*;

const PREFIXES: [&str; 4] = [
    "2026-03-01T10:00:00.123Z ERROR [main pool worker] com.example.shop.web.CheckoutController - ",
    "[         script:shop] ",
    "Mar  1 10:00:00 box shop[812]: error: ",
    "",
];

fn mine(lines: &[impl AsRef<str>]) -> (Miner, Vec<u64>) {
    let mut miner = Miner::new(1_000);
    let ids = (0..).zip(lines).map(|(id, line)| miner.add(line.as_ref(), id).id).collect();
    (miner, ids)
}

fn clusters(lines: &[impl AsRef<str>]) -> usize {
    BTreeSet::from_iter(mine(lines).1).len()
}

#[test]
fn the_second_line_of_a_failure_joins_the_first() {
    for pair in [
        ["order 7 failed", "order 81234 failed"],
        ["bad block 0x1f3a", "bad block deadbeef"],
        ["lost 3f2b8c1e-9d4a-4e6b-8a7c-1b2c3d4e5f60", "lost aaaaaaaa-bbbb-4ccc-8ddd-eeeeeeeeeeee"],
        ["ledger k3Jx9Qa is stuck", "ledger QzKpwXbn is stuck"],
        ["ledger olkava is stuck", "ledger bimuqe is stuck"],
        ["alice could not log in", "bob could not log in"],
        ["Ann Lee could not log in", "Bo Chan could not log in"],
        ["no seat for player Ann Lee", "no seat for player xX_bo_Xx"],
        ["denied for user alice", "denied for user backup"],
        ["cannot open /srv/a/b.cfg", r"cannot open C:\data\other"],
        ["no item 'red apple' here", "no item 'it's stale' here"],
        ["expired Mon Jan  5 10:00:00 2026", "expired Tue Feb 17 09:12:44 2026"],
        ["slow after 900 ms, 3 KB", "slow after 1.5 s, 2 MB"],
        [
            r#"refused {"who":"ann","ok":true,"n":[1]}"#,
            r#"refused {"who":"b c","ok":null,"n":[1,2]}"#,
        ],
        ["refused mode=read peer=", "refused mode=write peer=bo"],
    ] {
        for prefix in PREFIXES {
            let lines = pair.map(|line| format!("{prefix}{line}"));
            assert_eq!(clusters(&lines), 1, "{lines:?}");
        }
    }
}

#[test]
fn failures_stay_apart_behind_any_prefix() {
    for failures in [
        [
            "failed to load 1",
            "failed to save 1",
            "failed to parse 1",
            "failed to send 1",
            "failed 1",
        ],
        [
            "job 1 crashed",
            "job 1 stalled",
            "job 1 timed out",
            "job 1 was lost",
            "job 1 was not lost",
        ],
        ["got ECONNRESET", "got EPIPE", "got SIGKILL", "got TypeError", "got RangeError"],
        ["flux capacitor melt", "warp coil rot", "gizmo 1 kaput", "连接失败", "磁盘已满"],
        ["disk full", "db down", "no memory", "bad key", "queue stuck"],
    ] {
        for prefix in PREFIXES {
            assert_eq!(
                clusters(&failures.map(|failure| format!("{prefix}{failure}"))),
                5,
                "{failures:?}"
            );
        }
        let json = failures
            .map(|failure| format!(r#"{{"level":"error","app":"shop","msg":"{failure}"}}"#));
        assert_eq!(clusters(&json), 5, "{json:?}");
        assert_eq!(
            clusters(&failures.map(|failure| format!(r#"level=error msg="{failure}" n=1"#))),
            5
        );
    }
}

#[test]
fn a_regex_is_readable_and_narrow() {
    let (miner, _) = mine(&["Mar 1 10:00:00 (shop) order 12 of 'a b' failed."]);
    let template = miner.template(0).unwrap();
    assert_eq!(template.to_string(), "<*> <*> <*> (shop) order <*> of '<*>' failed.");
    assert_eq!(
        template.regex(),
        r"^[A-Za-z]+\s+[0-9]+ [0-9.:/+-]+ \(shop\) order [0-9]+ of '[^']*' failed\.$"
    );
}

#[test]
fn the_least_recently_seen_is_forgotten_whole() {
    let mut miner = Miner::new(2);
    let lines = ["disk full", "db down", "disk full", "no memory", "db down"];
    let placed: Vec<_> = (0..)
        .zip(lines)
        .map(|(id, line)| miner.add(line, id))
        .map(|placed| (placed.id, placed.evicted))
        .collect();
    assert_eq!(placed, [(0, None), (1, None), (0, None), (3, Some(1)), (4, Some(0))]);
    assert_eq!(miner.recency.len(), 2);
    assert_eq!(BTreeSet::from_iter(miner.index.values().flatten()), BTreeSet::from([&3, &4]));
}

#[test]
fn a_cluster_is_found_among_many_with_the_same_words_after_a_restart() {
    let words = ["disk", "queue", "lock", "cache", "read", "write", "open", "close", "bad"];
    let line =
        |n: usize| [n % 9, n / 9 % 9, n / 81].map(|index| words[index]).join(" ") + " failed";
    let (before, ids) = mine(&(0..729).map(line).collect::<Vec<_>>());
    let mut miner = Miner::new(1_000);
    for &id in &ids {
        let stored = before.template(id).unwrap().snapshot();
        miner.restore(id, Template::restore(stored));
    }
    assert!((0..729).all(|n| miner.add(&line(n), 999).id == n as u64));
}

#[test]
fn a_huge_line_gives_a_pattern_that_a_pack_may_have() {
    for piece in ["1.5 ", "a/b,", "-.-a-.-.-.-.-.-.-.-.-.-.-.-.-.-a ", "x", "é'", "k='v' "] {
        let lines = ["1", "2 3"].map(|n| format!("lost {n} {}", piece.repeat(8_000)));
        let (miner, ids) = mine(&lines);
        let pattern = Pattern::new(&miner.template(0).unwrap().regex()).unwrap();
        assert!(ids == [0, 0] && lines.iter().all(|line| pattern.is_match(line)), "{piece}");
    }
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(100))]

    #[test]
    fn a_regex_matches_every_line_that_joined(
        lines in prop::collection::vec(
            r#"(lost|user|for |, |id=|msg:|Mar|ms|[a-z]{4}|[0-9]{1,3}|[ -/:-@\[-`{-~]|["' ]|[\té\u{a0}]){0,6} failed (to|[0-9.]{2}|["' ]|\PC){0,3}"#,
            1..40,
        )
    ) {
        let (miner, ids) = mine(&lines);
        let mut patterns = BTreeMap::new();
        for (line, id) in lines.iter().zip(ids) {
            let regex = || Pattern::new(&miner.template(id).unwrap().regex()).unwrap();
            let pattern = patterns.entry(id).or_insert_with(regex);
            prop_assert!(pattern.is_match(line), "{} misses {line:?}", pattern.text());
        }
    }

    #[test]
    fn five_failures_with_random_ids_make_five_clusters(
        prefix in prop::sample::select(&PREFIXES[..]),
        ids in prop_oneof![
            prop::collection::vec("[a-z]{8}", 40),
            prop::collection::vec("[A-Z]{6}", 40),
            prop::collection::vec("[A-Za-z]{10}", 40),
            prop::collection::vec("[A-Za-z0-9]{6}", 40),
            prop::collection::vec("[0-9a-f]{8}", 40),
        ],
    ) {
        let failures = [
            "payment {} was declined by the gateway",
            "failed to sync cart for user {}",
            "ledger checksum mismatch in shard {}",
            "cannot render invoice id={}",
            "voucher {} could not be redeemed",
        ];
        let lines = failures.iter().cycle().zip(&ids).map(|(failure, id)| failure.replace("{}", id));
        let lines: Vec<String> = lines.map(|line| format!("{prefix}{line}")).collect();
        prop_assert_eq!(mine(&lines).1, [0, 1, 2, 3, 4].repeat(8));
    }
}
