use crate::support::{Ran, Scratch, assert_has, column, pack};

/// Scans with one rule, `r`, that has these keys.
fn scan(keys: &str, log: &str) -> Ran {
    let summary =
        if keys.contains("summary") && !keys.contains("[[rule]]") { "" } else { "summary = 's'\n" };
    Scratch::new()
        .write("packs/p.toml", pack("p", &format!("[[rule]]\nid = 'r'\n{summary}{keys}")))
        .scan(log)
}

#[test]
fn plain_text_case_and_exclusions() {
    assert_eq!(scan("text = 'a.(b)'", "a.(b)\nax(b)\nA.(B)\n").places(), ["r@1"]);
    let keys = "text = ['disk', 'été']\nignore_case = true\nexclude = 'is fine'";
    assert_eq!(
        scan(keys, "DISK\nDisk IS FINE\nÉTÉ\ndis\u{212a}\n").places(),
        ["r@1", "r@3", "r@4"]
    );
    assert_eq!(scan(r"pattern = '^\d+$'", "12\nx12\n\n7\n").places(), ["r@1", "r@4"]);
}

#[test]
fn templates_take_the_first_that_can_be_filled_and_values_stay_text() {
    let keys = "pattern = 'lost (?<what>\\S+)( at (?<where>\\S+))?( by (?<who>\\S+))?'\nsummary = ['{what} at {where}', '{{{what}}} by {who|nobody}']";
    let findings = scan(keys, "lost a at b\nlost {who}\n").findings();
    assert_eq!(column(&findings, "summary"), ["a at b", "{{who}} by nobody"]);
}

#[test]
fn a_stack_trace_belongs_to_its_finding_and_context_does_not() {
    let log = "one\ntwo\nboom\n\tat a.B.c(B.java:1)\nCaused by: x\n\t... 3 more\nthree\nboom\n  indented\n";
    let findings = scan("text = 'boom'\nbefore = 1\nafter = 1", log).findings();
    assert_eq!(column(&findings, "last_line"), ["6", "8"]);
    assert_eq!(
        column(findings[0]["evidence"].as_array().unwrap(), "line"),
        ["2", "3", "4", "5", "6"]
    );
    assert_eq!(
        column(findings[1]["evidence"].as_array().unwrap(), "text"),
        ["three", "boom", "  indented"]
    );
}

#[test]
fn a_rule_can_demand_a_field_from_its_trace() {
    let keys = "text = 'oops'\nextract = ['at (?<file>\\w+)']\nrequire_any = ['file']";
    assert_eq!(scan(keys, "oops\nfine\noops\n    at main\n").places(), ["r@3"]);
}

#[test]
fn steps_follow_each_key_and_an_excuse_calls_them_off() {
    let keys = "all = ['slow (?<job>\\w+)', { pattern = 'retry (?<job>\\w+)', count = 2 }]
        unless = [{ pattern = 'done (?<job>\\w+)', extend = '10s' }]
        within = '1m'\nkey = '{job}'\nsummary = '{job} is stuck'";
    let lines =
        ["retry a", "retry b", "slow a", "slow b", "retry c", "retry a", "retry b", "done b"];
    let log: String =
        lines.iter().zip(10..).map(|(line, at)| format!("10:00:{at} {line}\n")).collect();
    let findings = scan(keys, &log).findings();
    assert_eq!(column(&findings, "summary"), ["a is stuck"]);
    assert_eq!(column(findings[0]["evidence"].as_array().unwrap(), "line"), ["1", "3", "6"]);
}

#[test]
fn steps_outlast_a_flood_of_one_of_them() {
    let log = format!("first\nsecond\n{}third\n", "first\n".repeat(5000));
    assert_eq!(
        scan("order = ['first', 'second', 'third']\nwithin = '1m'", &log).places(),
        ["r@5003"]
    );
}

#[test]
fn mistakes_in_steps_are_named() {
    let cases = [
        ("all = ['a', 'b']", "`all` needs a window"),
        ("all = ['a']\norder = ['b']", "both `all` and `order`"),
        ("all = []\nwithin = '1m'", "too few or too many"),
        ("order = [{ pattern = 'a', count = 501 }]\nwithin = '1m'", "too few or too many"),
        ("text = 'a'\nunless = ['b']", "`unless` has no effect"),
        ("text = 'a'\nmultiline = true", "`multiline` has no effect"),
        ("all = ['a']\nunless = [{ pattern = 'b', from = 2 }]", "`from` is out of range"),
        ("all = ['a']\nunless = [{ pattern = 'b', for = '1s', extend = '1s' }]", "not both"),
    ];
    for (keys, message) in cases {
        assert_has(&scan(keys, "").stderr, message);
    }
}

#[test]
fn a_threshold_counts_each_key_on_the_logs_own_clock() {
    let keys = "pattern = 'bad (?<ip>\\S+)'\nkey = '{ip}'\ncount = 3\nwithin = '1m'";
    let log = "10:00:00 bad a\n10:00:30 bad b\n10:00:40 bad a\n10:01:10 bad a\n10:01:20 bad a\n10:01:21 bad a\n";
    assert_eq!(scan(keys, log).places(), ["r@5"]);
    assert_eq!(scan(keys, &"bad a\n".repeat(7)).places(), ["r@3", "r@6"]);
}

#[test]
fn a_threshold_outlasts_more_keys_than_its_state_can_hold() {
    let log: String = (0..30_000).map(|n| format!("bad {n}\n")).collect();
    let ran = scan(
        "pattern = 'bad (?<ip>\\S+)'\nkey = '{ip}'\ncount = 2\nwithin = '1m'",
        &(log + "bad x\nbad x\n"),
    );
    assert_eq!(column(&ran.json(), "line"), ["30002"]);
    assert_has(&ran.stderr, "met a limit");
}

#[test]
fn the_largest_count_is_within_a_packs_means() {
    let ran = scan("text = 'GET'\ncount = 10000\nwithin = '1m'", &"GET /\n".repeat(25_000));
    assert_eq!(ran.places(), ["r@10000", "r@20000"]);
}

#[test]
fn a_sequence_needs_its_order_and_its_window() {
    let keys = "pattern = 'deploy (?<v>\\S+)'\nthen = ['slow', 'down (?<host>\\S+)']\nwithin = '5m'\nsummary = '{v} {host}'";
    let findings = scan(keys, "slow\ndeploy 1\ndown a\nslow\ndown b\ndown c\n").findings();
    assert_eq!(column(&findings, "summary"), ["1 b"]);
    assert_eq!(column(findings[0]["evidence"].as_array().unwrap(), "line"), ["2", "4", "5"]);
    assert!(
        scan(keys, "10:00:00 deploy 1\n10:01:00 slow\n10:06:00 down a\n").findings().is_empty()
    );
}

#[test]
fn an_absence_fires_when_the_answer_is_late_or_never_comes() {
    let keys = "pattern = 'start (?<job>\\S+)'\nwithout = 'done (?<job>\\S+)'\nkey = '{job}'\nwithin = '1m'";
    let log =
        "10:00:00 start a\n10:00:01 start b\n10:00:30 done a\n10:02:00 done b\n10:02:01 start c\n";
    assert_eq!(scan(keys, log).places(), ["r@2", "r@5"]);
}

#[test]
fn silence_is_a_gap_in_the_log_and_not_its_end() {
    let keys = "text = 'beat'\nsilence = '1m'";
    assert_eq!(
        scan(keys, "10:00:00 beat\n10:00:50 beat\n10:05:00 beat\n10:05:30 other\n").places(),
        ["r@2"]
    );
    assert_eq!(scan(keys, "10:00:00 beat\n10:05:30 other\n").places(), ["r@1"]);
}

#[test]
fn a_sample_rule_fires_only_once_the_limit_has_been_passed_for_long_enough() {
    let rule = |steps: &str| {
        let keys = format!(
            "sample = {{ metric = 'cpu', above = 90, for = '1m' }}\n[[rule.test]]\nsteps = [{steps}]\ntimes = 1"
        );
        scan(&keys, "")
    };
    let high = "{ sample = { cpu = 95.5 } }";
    let low = "{ sample = { cpu = 90 } }";
    let wait = "{ wait = '40s' }";
    assert!(rule(&[high, wait, high, wait, high, wait, high].join(",")).findings().is_empty());
    assert_has(&rule(&[high, wait, low, wait, high].join(",")).stderr, "did not fire");
}

#[test]
fn an_action_needs_whole_arguments_and_asks_first_from_a_cut_line() {
    let keys = "pattern = '^stuck( (?<name>\\w+))?'\n[[rule.action]]\nkind = 'resource.restart'\nargs = { resource = '{name}' }";
    let ran = scan(keys, &format!("stuck a\nstuck\nstuck b {}\n", "x".repeat(20_000)));
    assert_has(&ran.stderr, "read only the first 16 KiB of 1 line");
    let findings = ran.json();
    let expected = [
        r#"[{"args":{"resource":"a"},"ask_first":false,"kind":"resource.restart","reason":"s"}]"#,
        "[]",
        r#"[{"args":{"resource":"b"},"ask_first":true,"kind":"resource.restart","reason":"s"}]"#,
    ];
    assert_eq!(column(&findings, "actions"), expected);
}

#[test]
fn the_format_is_judged_before_the_keys_and_a_version_is_never_rounded() {
    let cases = [
        ("version = '1'\nformat = 2", "needs a newer Picket"),
        ("version = '1'\nformat = 2\nnovelty = 1\n[[gadget]]", "needs a newer Picket"),
        ("version = '1'\nformat = 1\nnovelty = 1", "unknown key `novelty`"),
        ("version = '1'\nformat = 0", "there is no format 0"),
        ("version = 1.10", "quote it"),
    ];
    for (keys, message) in cases {
        let text =
            format!("[pack]\nname = 'p'\n{keys}\n[[rule]]\nid = 'r'\ntext = 'a'\nsummary = 's'");
        assert_has(&Scratch::new().write("packs/p.toml", text).scan("").stderr, message);
    }
}

#[test]
fn a_hit_has_the_time_of_a_stamp_far_before_it() {
    let entry = |time| format!("{time} request\n{}bad\n", "detail\n".repeat(40));
    let log = ["10:00:00", "10:05:00", "10:05:30"].map(entry).concat();
    let log = format!("Log opened 2026-01-01 09:00:00\n{log}");
    assert_eq!(scan("text = 'bad'\ncount = 2\nwithin = '1m'", &log).places(), ["r@127"]);
}

#[test]
fn a_mistake_has_its_file_its_line_and_a_hint() {
    // The rule's own keys start on line 7.
    let cases = [
        ("patern = 'a'", 7, "did you mean `pattern`?"),
        ("pattern = \"\\d+\"", 7, "single quotes"),
        ("pattern = [\n'fine',\n'(open',\n]", 9, "unclosed group"),
        ("pattern = 'a(?!b)'", 7, "exclusion"),
        ("pattern = '\\w{5000}'", 7, "too costly"),
        ("pattern = ''", 7, "this pattern is empty"),
        ("pattern = \"\\btimeout\"", 7, "word boundary"),
        ("pattern = '''\ntimeout\n'''", 7, "line break"),
        ("text = 'a'\naction = [{ kind = 'restart it' }]", 8, "cannot be a name"),
        ("text = 'a'\nsignal = 'process-exit'", 4, "two rules"),
        ("pattern = '%{prefix}a'", 7, "under [define]"),
        ("pattern = '%{a}'\n[define]\na = '%{a}%{a}'", 7, "expands too far"),
        ("text = 'a'\nseverity = 'warn'", 8, "did you mean `warning`?"),
        ("pattern = '(?<order>a)'\nadvice = '{ordr}'", 8, "did you mean `order`?"),
        ("text = 'a'\ncause = 'a { b'", 8, "{{"),
        ("text = 'a'\ncount = 3", 8, "within"),
        ("text = 'a'\ncount = 3\nwithin = '5'", 9, "a number and a unit"),
        ("text = 'a'\ncount = 3\nsilence = '5s'", 9, "two rules"),
        (
            "pattern = '(?<id>a)'\nwithout = 'b'\nwithin = '1s'\nkey = '{id}'",
            10,
            "in each of the rule's patterns",
        ),
        ("text = 'a'\nbefore = 51", 8, "50 at most"),
        ("title = 'no pattern'", 4, "add `pattern`"),
        ("text = 'a'\n[[rule]]\nid = 'r'\ntext = 'b'\nsummary = 's'", 9, "two rules have the id"),
        ("text = 'abc'\nmust_fire = [\n'abc',\n'xyz',\n]", 10, "`r` did not fire"),
        ("text = 'abc'\nmust_not_fire = 'abcd'", 8, "`r` fired"),
        (
            "text = 'abc'\n[[rule.test]]\nlines = ['abc', 'abc']\ntimes = 1",
            8,
            "fired 2 times, not 1",
        ),
        (
            "pattern = 'a(?<n>\\d)'\n[[rule.test]]\nlines = 'a12'\nfields = { n = 12 }",
            8,
            "gave `1` for `n`, not `12`",
        ),
    ];
    for (keys, line, part) in cases {
        let ran = scan(keys, "");
        for part in [&format!("packs/p.toml:{line}: "), part, "(hint: "] {
            assert_has(&ran.stderr, part);
        }
        assert_eq!(ran.code, Some(2));
    }
}

#[test]
fn a_pack_gives_the_same_however_it_was_saved() {
    let text = pack(
        "p",
        "\n[[rule]]\nid = 'r'\ntext = 'é'\nseverity = 'Error'\nsummary = '''\nfound\n'''\nmust_fire = '''\na\né\n'''\n",
    );
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, form) in
        [("p.toml", text.into_bytes()), ("P.TOML", windows.into()), ("p.toml", utf16)]
    {
        let scratch = Scratch::new();
        scratch
            .write("packs/.p.toml.swp", "junk")
            .write("packs/p.toml~", "junk")
            .write("packs/.#p.toml", "junk");
        let findings = scratch.write(&format!("packs/{name}"), form).scan("é\n").findings();
        assert_eq!(column(&findings, "summary"), ["found"]);
    }
}

#[test]
fn a_test_can_demand_that_an_incident_ended_or_that_it_did_not() {
    // The rule `other` is about the same subject as link `a`.
    let rules = "pattern = '(?<link>\\w) down'\nkey = '{link}'\nabout = 'link:{link}'
        ending = [
          { pattern = '^(?<link>\\w) up', all_clear = '{link} is back' },
          { signal = 'connector-up', key = '{connector}' },
        ]";
    let other = "[[rule]]\nid = 'other'\nsummary = 's'\ntext = 'cable cut'\nabout = 'link:a'
        ending = [{ pattern = '^cable mended' }]";
    let up = "{ signal = 'connector-up', fields = { connector = 'a' } }";
    let cases = [
        ("'a down', 'a up'", "ends = true", ""),
        ("'a down', 'a up'", "all_clear = 'a is back'", ""),
        ("'a down', 'a up'", "all_clear = 'Up'", "gave `a is back` for its all-clear, not `Up`"),
        ("'a down', 'a up'", "ends = false", "the incident of `r` ended"),
        ("'a down', 'b up'", "ends = true", "gives the key `a`"),
        ("'a up', 'a down'", "ends = true", "did not end"),
        ("'a down', 'a up', 'a down'", "ends = false", ""),
        ("'a down', 'b down', 'b up'", "ends = true\nfields = { link = 'a' }", "did not end"),
        (&format!("'a down', {up}"), "ends = true", ""),
        (&format!("{up}, 'a down'"), "ends = false", ""),
        ("'a down', 'cable mended'", "ends = false", ""),
        ("'a down', 'cable cut', 'cable mended'", "ends = true", ""),
    ];
    for (steps, demand, failure) in cases {
        let ran =
            scan(&format!("{rules}\n[[rule.test]]\nsteps = [{steps}]\n{demand}\n{other}"), "");
        assert_eq!(ran.stderr.is_empty(), failure.is_empty(), "{steps} {demand}: {}", ran.stderr);
        assert_has(&ran.stderr, failure);
    }
}
