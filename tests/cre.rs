//! `picket pack import-cre`, on rules written for these tests.

use crate::support::{Ran, Scratch, assert_has, column};

/// A file with a rule for each condition, which is in YAML's flow style. Their ids count from 1.
fn rules(conditions: &[&str]) -> String {
    let rule = |(index, condition)| {
        format!(
            "  - cre: {{id: CRE-2031-{:04}, title: Trouble}}\n    rule: {condition}\n",
            index + 1
        )
    };
    format!("rules:\n{}", conditions.iter().enumerate().map(rule).collect::<String>())
}

fn import(scratch: &Scratch, flags: &[&str]) -> Ran {
    scratch
        .run(&[&["pack", "import-cre", "rules", "-o", "packs/cre.toml", "--json"], flags].concat())
}

fn imported(yaml: &str) -> Scratch {
    let scratch = Scratch::new();
    let outcomes = import(scratch.write("rules/a.yaml", yaml), &[]).findings();
    assert!(outcomes.iter().all(|outcome| outcome["imported"] == true), "{outcomes:?}");
    scratch
}

/// The numbers of the rules that fire. A line such as `7 text` is stamped with that second.
fn firing(scratch: &Scratch, log: &str) -> Vec<u32> {
    let stamped = |line: &str| match line
        .split_once(' ')
        .map(|(at, text)| (at.parse::<u32>(), text))
    {
        Some((Ok(at), text)) => format!("2031-03-02T01:{:02}:{:02}Z {text}\n", at / 60, at % 60),
        _ => format!("{line}\n"),
    };
    let findings = scratch.scan(&log.lines().map(stamped).collect::<String>()).findings();
    let mut numbers: Vec<u32> =
        column(&findings, "rule").iter().map(|id| id[9..].parse().unwrap()).collect();
    numbers.sort_unstable();
    numbers
}

#[test]
fn a_rule_keeps_its_words_and_its_credit_and_hides_behind_no_other() {
    let yaml = "\u{feff}rules:
  - cre:
      id: CRE-2031-0001
      severity: 0
      title: Queue {full}
      author: Shop team
      cause: No consumer.
      impact: Orders wait.
      mitigation: |
        - Add one
      references: [https://example.com/queues]
    rule: {set: {event: {source: cre.log.shop}, match: ['No space left on device']}}
---
rules:
  - cre: {id: CRE-2031-0002, severity: 3}
    rule: {set: {match: [{value: space left}]}}
";
    let scratch = imported(&yaml.replace('\n', "\r\n"));
    scratch.write("a.log", "write failed: No space left on device\n");
    let findings = scratch.run(&["scan", "a.log", "--packs", "packs", "--json"]).findings();
    assert_eq!(column(&findings, "rule"), ["disk-full", "CRE-2031-0001", "CRE-2031-0002"]);
    assert_eq!(column(&findings[1..], "severity"), ["critical", "warning"]);
    assert_eq!(column(&findings[1..], "actions"), ["[]", "[]"]);
    assert_eq!(findings[1]["summary"], "Queue {full}");
    assert_eq!(findings[1]["cause"], "No consumer.\nImpact: Orders wait.");
    assert_eq!(findings[1]["advice"], "- Add one\nSee:\nhttps://example.com/queues");
    assert_has(
        &scratch.read("packs/cre.toml"),
        "author = \"Shop team\"\nmetadata.license = \"Apache-2.0\"",
    );
}

#[test]
fn sets_sequences_and_counts_keep_to_their_windows() {
    let scratch = imported(&rules(&[
        "{set: {window: 10s, match: [stalled, {regex: 'gave up \\d'}]}}",
        "{sequence: {window: 10s, order: [stalled, gave up]}}",
        "{set: {window: 1m, match: [{value: retry, count: 2}, retry]}}",
        "{sequence: {window: 1m, order: [{value: retry, count: 2}, gave up]}}",
    ]));
    assert_eq!(firing(&scratch, "0 stalled\n10 gave up 1"), [1, 2]);
    assert_eq!(firing(&scratch, "0 stalled\n11 gave up 1"), [0; 0]);
    assert_eq!(firing(&scratch, "0 gave up 1\n1 stalled"), [1]);
    assert_eq!(firing(&scratch, "0 stalled, gave up 1"), [1]);
    assert_eq!(firing(&scratch, "0 retry\n1 gave up\n2 retry\n3 retry"), [3]);
    assert_eq!(firing(&scratch, "0 retry\n50 retry\n70 retry\n80 gave up"), [4]);
}

#[test]
fn a_negation_counts_only_in_its_own_window() {
    let negated = |options| {
        format!(
            "{{sequence: {{window: 10s, order: [down, lost], negate: [{{value: planned, {options}}}]}}}}"
        )
    };
    let conditions = [
        "anchor: 0",
        "anchor: 1, window: 10s",
        "anchor: 1, window: 10s, absolute: true",
        "slide: -30s",
    ]
    .map(negated);
    let scratch = imported(&rules(&conditions.each_ref().map(String::as_str)));
    assert_eq!(firing(&scratch, "40 down\n45 lost"), [1, 2, 3, 4]);
    assert_eq!(firing(&scratch, "40 down\n42 planned\n45 lost"), [2, 3, 4]);
    assert_eq!(firing(&scratch, "40 down\n45 lost\n55 planned"), [1, 4]);
    assert_eq!(firing(&scratch, "40 down\n45 lost\n60 planned\n99 on"), [1, 3, 4]);
    assert_eq!(firing(&scratch, "12 planned\n40 down\n45 lost"), [1, 2, 3]);
}

#[test]
fn lines_with_no_time_belong_to_the_event_before() {
    let scratch = imported(&rules(&[
        "{set: {match: [{regex: 'plugin.*has no signature'}]}}",
        "{set: {window: 1m, match: [{value: refused, count: 2}]}}",
        "{set: {window: 5s, match: [starting, 'panic: nil']}}",
    ]));
    assert_eq!(
        firing(&scratch, "0 {\n  \"plugin\": 1,\n  \"error\": \"has no signature\"\n}"),
        [1]
    );
    assert_eq!(firing(&scratch, "0 plugin\n1 has no signature"), [0; 0]);
    assert_eq!(
        firing(&scratch, "Mar  2 01:00:00 a plugin\nMar  2 01:00:01 a has no signature"),
        [0; 0]
    );
    assert_eq!(firing(&scratch, "0 refused\n  at once\nCaused by: refused"), [0; 0]);
    assert_eq!(firing(&scratch, "0 a\n  refused\n1 b\n  refused"), [2]);
    assert_eq!(firing(&scratch, "refused\nrefused"), [2]);
    assert_eq!(firing(&scratch, "0 starting\n3 served\npanic: nil"), [3]);
    assert_eq!(firing(&scratch, "0 starting\n9 served\npanic: nil"), [0; 0]);
}

#[test]
fn a_time_starts_an_event_behind_any_prefix_but_not_in_a_comment() {
    let scratch = imported(&rules(&[
        "{set: {match: [{regex: 'conn.*lost'}]}}",
        "{set: {window: 1m, match: [{value: refused, count: 2}]}}",
    ]));
    for prefix in [format!("[pod/{}] ", "a".repeat(120)), " INFO ".into(), "    ".into()] {
        let at = format!("{prefix}2031-03-02T01:00:01Z");
        let log = format!("0 start\n{at} conn refused\n{at} lost, refused");
        assert_eq!(firing(&scratch, &log), [2], "{log}");
    }
    assert_eq!(firing(&scratch, "# made at 10:00:00\nrefused\nrefused"), [2]);
}

#[test]
fn an_event_goes_on_until_a_line_has_a_time() {
    let scratch = imported(&rules(&["{set: {match: [{regex: 'failed.*quota exceeded'}]}}"]));
    let long = "  File x\n".repeat(150);
    for between in [
        r#"{"error":1}"#,
        "1234: rows",
        "[1, 2]",
        "Job 7 at a.js:10:15, 10.0.0.1:80 and 1:23:4",
        r#"  "due": "10:00:00""#,
        long.trim_end(),
    ] {
        let log = format!("0 failed\n{between}\nquota exceeded");
        assert_eq!(firing(&scratch, &log), [1], "{between}");
    }
}

#[test]
fn a_field_of_any_other_source_than_kubernetes_stands_for_the_whole_event() {
    let scratch = imported(&rules(&["{set: {match: [{field: reason, value: Killing}]}}"]));
    assert_eq!(firing(&scratch, r#"0 {"reason":"Started","note":"Killing"}"#), [1]);
}

#[test]
fn named_terms_anchors_and_lone_groups_are_followed() {
    let yaml = rules(&[
        "{set: {window: &short 5s, match: [twice]}}",
        "{sequence: {window: *short, order: [{set: {match: [{value: 0x10}]}}, {<<: {regex: 'b.d'}}]}}",
        "{set: {match: [{set: {window: 5s, match: [left, right]}}]}}",
    ]);
    let scratch = imported(&format!("{yaml}terms:\n  twice: {{value: 'a.c', count: 2}}\n"));
    assert_eq!(firing(&scratch, "0 a.c\n1 a.c\n2 0x10\n3 bad\n4 right left"), [1, 2, 3]);
    assert_eq!(firing(&scratch, "0 abc twice\n1 abc twice\n2 16\n3 bad\n4 left"), [0; 0]);
}

#[test]
fn what_cannot_be_converted_is_named_and_skipped() {
    let cases = [
        ("{set: {match: [{jq: '.a == 1'}]}}", "jq"),
        ("{set: {match: [{regex: 'a(?!b)'}]}}", "invalid regex"),
        ("{set: {match: [{regex: 'a(b'}]}}", "unclosed group"),
        ("{set: {match: [a, b]}}", "no window"),
        ("{set: {match: [0x10]}}", "quotes"),
        ("{set: {window: 5, match: [a, b]}}", "not a length of time"),
        ("{set: {window: 5s, match: [{value: a, count: 4000000000}]}}", "over 500 lines"),
        ("{set: {window: 5s, match: [a, {set: {window: 1s, match: [b, c]}}]}}", "nests"),
        ("{set: {match: [a], negate: [{value: b, anchor: 1}]}}", "anchor"),
        ("{set: {match: [a], correlations: [pod]}}", "`pod`"),
        ("{set: {event: {source: cre.k8s}, match: [{field: reason, value: a}]}}", "`reason`"),
        (r"{set: {match: [{regex: 'a\n.*b'}]}}", "line ending"),
        (r#"{set: {match: ["\e[31m"]}}"#, "escape code"),
        ("{set: {match: [circle]}}", "name each other"),
    ];
    let scratch = Scratch::new();
    let yaml = rules(&cases.map(|case| case.0)) + "terms: {circle: {set: {match: [circle]}}}";
    let ran = import(scratch.write("rules/a.yaml", yaml), &[]);
    assert_eq!((ran.code, ran.json().len()), (Some(2), cases.len()), "{}", ran.stdout);
    for (outcome, (_, reason)) in ran.json().iter().zip(cases) {
        assert_has(outcome["reason"].as_str().unwrap(), reason);
    }
    assert!(!scratch.path("packs").exists());

    let good = rules(&["{set: {match: [a]}}"]);
    scratch
        .write("rules/b.yml", &good)
        .write("rules/c.yaml", &good)
        .write("rules/tags.yaml", "tags: []");
    let ran = scratch.run(&["pack", "import-cre", "rules", "-o", "nginx.toml"]);
    assert_has(&ran.stdout, "Imported 1 rule into nginx.toml, and skipped 15.");
    assert_has(
        &ran.stderr,
        "skipped CRE-2031-0001 (rules/c.yaml): a rule in rules/b.yml has the same id",
    );
    assert_has(&scratch.read("nginx.toml"), "name = \"cre-nginx\"");
}

#[test]
fn yaml_past_the_limits_is_refused() {
    let level = |n: usize| format!("l{n}: &l{n} [{}]\n", format!("*l{},", n - 1).repeat(9));
    let doubling = format!("l0: &l0 a\n{}", (1..30).map(level).collect::<String>());
    let scratch = Scratch::new();
    scratch
        .write("rules/aliases.yaml", doubling + "rules: [{cre: {tags: *l29}}]")
        .write("rules/deep.yaml", format!("rules: [{{cre: {{tags: {}", "[".repeat(100_000)))
        .write("rules/large.yaml", "#".repeat(5 << 20));
    let ran = import(&scratch, &[]);
    assert_eq!(ran.code, Some(2));
    assert_eq!(column(&ran.json(), "id"), ["null"; 3]);
    assert_has(&ran.stdout, "over 4 MiB");
}

#[test]
fn the_import_can_be_narrowed_by_application() {
    let yaml = "rules:
  - {cre: {id: CRE-2031-0001, applications: [{name: shop-postgres-operator}]}, rule: {set: {match: [a]}}}
  - {cre: {id: CRE-2031-0002}, rule: {set: {event: {source: cre.log.postgresql}, match: [b]}}}
  - {cre: {id: CRE-2031-0003, applications: [{name: redis}]}, rule: {set: {match: [c]}}}
";
    let scratch = imported(yaml);
    let ids = |flags| column(&import(&scratch, flags).findings(), "id");
    assert_eq!(ids(&["--application", "Postgres"]), ["CRE-2031-0001", "CRE-2031-0002"]);
    assert_eq!(ids(&["--application", "redis,shop"]), ["CRE-2031-0001", "CRE-2031-0003"]);
    assert_has(
        &import(&scratch, &["--application", "gres"]).stderr,
        "no rule in rules is for gres",
    );
}
