//! Threads change no result.

use std::sync::LazyLock;

use picket_config::Policy;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::loading::{self, Loader};

const NOW: Millis = 1_800_000_000_000;
/// Traces, envelopes, counts and phases, so that a line's result depends on its neighbours.
const PIECES: [&str; 14] = [
    "all is well",
    "",
    "error: the till is jammed",
    "TypeError: cart is not iterable",
    "    at pay (/app/shop.js:2:7)",
    "Traceback (most recent call last):\n  File \"shop.py\", line 2, in pay\n    1 / 0",
    "ZeroDivisionError: division by zero",
    r#"{"log":"Error: connect ECONNREFUSED 127.0.0.1:5432\n","stream":"stderr","time":"2026-03-01T10:00:00Z"}"#,
    r#"{"log":"    at open (/app/db.js:9:1)\n","stream":"stderr","time":"2026-03-01T10:00:01Z"}"#,
    r#"{"level":50,"time":1772359200000,"msg":"no change left"}"#,
    "Mar  1 10:00:02 gate sshd[7]: Failed password for root from 203.0.113.9 port 4022 ssh2",
    "[ citizen-server-impl] Couldn't start resource shop.",
    "[           resources] Started resource shop",
    "[ citizen-server-impl] server thread hitch warning: timer interval of 900 milliseconds",
];

static PACKS: LazyLock<PackSet> = LazyLock::new(|| {
    let builtins = Loader::new().unwrap().builtins().unwrap();
    loading::assemble(&builtins, &[], &Policy::default()).0
});

/// All that it found and reported, in order.
fn diagnose(blocks: &[String], is_live: bool, threads: usize) -> Vec<String> {
    let mut diagnoser =
        if is_live { Diagnoser::live("rp", None) } else { Diagnoser::on_log_clock("rp", NOW) };
    diagnoser.helpers = Some(Helpers::new(threads));
    let name = StreamName::file("app.log");
    let mut outcomes = Vec::new();
    for text in blocks {
        let block = Block { text: text.clone(), broken: Vec::new() };
        let arrival = if is_live { Arrival::live(NOW) } else { Arrival::default() };
        outcomes.push(diagnoser.feed(&PACKS, &name, block, arrival, NOW));
    }
    outcomes.push(diagnoser.flush(&PACKS, &name, NOW));
    outcomes.push(diagnoser.end_of_input(&PACKS, NOW));
    let describe = |outcome: Outcome| {
        assert!(outcome.faults.is_empty());
        let findings = outcome.findings.into_iter().map(|finding| format!("{finding:?}"));
        let reports = outcome.reports.into_iter();
        findings.chain(reports.map(|placed| format!("{} {:?}", placed.line, placed.report)))
    };
    outcomes.into_iter().flat_map(describe).collect()
}

fn block() -> impl Strategy<Value = String> {
    prop::collection::vec(select(&PIECES[..]), 100..400).prop_map(|pieces| pieces.join("\n") + "\n")
}

proptest! {
    #![proptest_config(picket_test_kit::seeded(12))]

    #[test]
    fn any_number_of_threads_gives_the_same_results_in_the_same_order(
        blocks in prop::collection::vec(block(), 1..4),
        is_live: bool,
        threads in 2..9usize,
    ) {
        let alone = diagnose(&blocks, is_live, 1);
        prop_assert!(alone.len() > 20);
        prop_assert_eq!(diagnose(&blocks, is_live, threads), alone);
    }
}
