use picket_rule_sdk::Pack;
use picket_rule_sdk::testing::{Harness, run_inline_tests};

use super::{harness, hints, pack, recoveries};
use crate::PatternPack;

const DOWN: &str = "pattern = '(?<link>\\w+) is down'\nkey = '{link}'\n";
const UP: &str = "[[rule.ending]]\npattern = '^(?<link>\\w+) is up'\n";

#[test]
fn a_line_ends_the_incident_with_its_key_unless_it_is_excluded() {
    let text = pack(&format!("{DOWN}all_clear = '{{link}} is back'\n{UP}exclude = 'maybe'"));
    let text = text.replace("[[rule]]", "exclude = 'chat'\n[[rule]]");
    let mut harness = Harness::<PatternPack>::new(Some(&text));
    let findings =
        harness.lines("a is down\nAna: a is up\na is up in chat\na is up maybe\nb is up");
    assert_eq!(findings.iter().map(hints).collect::<Vec<_>>(), ["until-recovered=true"]);
    assert_eq!(recoveries(&mut harness), ["r/b: b is back"]);
}

#[test]
fn a_long_key_is_cut_alike_in_the_finding_and_its_ending() {
    let mut harness = harness(&format!("{DOWN}{UP}"));
    let link = "é".repeat(300);
    let findings = harness.lines(&format!("{link} is down\n{link} is up"));
    assert_eq!(recoveries(&mut harness), [format!("r/{}: -", findings[0].key)]);
}

#[test]
fn a_rule_says_how_long_its_incident_lasts_and_what_it_is_about() {
    let cases = [
        (String::new(), ""),
        (format!("until_recovered = false\n{UP}"), ""),
        (format!("quiet_after = '2m'\n{UP}"), "quiet-after=120000"),
        ("about = 'net'\nuntil_recovered = true".into(), "about=net until-recovered=true"),
        (
            "about = 'link:{link}'\ncaused_by = ['stop', 'host:{link}']\nwait = '5s'\nrank = 3"
                .into(),
            "about=link:a caused-by=stop caused-by=host:a wait=5000 rank=3",
        ),
        ("extract = ['on (?<host>.+)']\nabout = '{host}'\ncaused_by = '{host}'".into(), ""),
        (format!("{UP}[[rule.case]]\nwhen.link = 'a'\nquiet_after = '1m'"), "quiet-after=60000"),
        ("[[rule.case]]\nwhen.link = 'aa|'\nrank = 1".into(), ""),
    ];
    for (keys, expected) in cases {
        let findings = harness(&format!("{DOWN}{keys}")).lines("a is down");
        assert_eq!(hints(&findings[0]), expected, "{keys}");
    }
}

#[test]
fn a_heartbeat_that_comes_back_ends_its_incident_once() {
    let mut harness = harness("pattern = '^beat'\nsilence = '1m'\nall_clear = 'It beats'");
    harness.lines("beat\nbeat");
    assert_eq!(hints(&harness.wait(60_000)[0]), "until-recovered=true");
    harness.lines("Ana: beat");
    assert!(recoveries(&mut harness).is_empty());
    harness.lines("beat\nbeat");
    assert_eq!(recoveries(&mut harness), ["r/: It beats"]);
}

#[test]
fn an_awaited_line_ends_the_incident_even_after_another_start() {
    let mut harness = harness(
        "pattern = 'start (?<job>.)'\nwithout = '^done (?<job>.)'\nkey = '{job}'\nwithin = '1m'",
    );
    harness.lines("start a");
    assert_eq!(hints(&harness.wait(60_000)[0]), "");
    harness.lines("start a\nstart b\ndone b\ndone a");
    assert_eq!(recoveries(&mut harness), ["r/a: -"]);
}

#[test]
fn an_awaited_line_that_could_be_forged_ends_nothing() {
    for keys in ["text = 'beat'\nsilence = '1m'", "text = 'go'\nwithout = 'beat'\nwithin = '1m'"] {
        let mut harness = harness(keys);
        harness.lines("beat\ngo");
        assert_eq!(hints(&harness.wait(60_000)[0]), "");
        harness.lines("Ana: beat");
        assert!(recoveries(&mut harness).is_empty());
    }
}

#[test]
fn a_mistake_has_its_line_and_its_fix() {
    let ending = |keys: &str| format!("{DOWN}[[rule.ending]]\n{keys}");
    let rule = |keys: &str| format!("{DOWN}{keys}");
    let cases = [
        (ending("pattern = '(?<link>a) is up'"), 10, "start each alternative with ^"),
        (ending("pattern = '^(?<link>.+) is up'"), 10, "spell out"),
        (ending("pattern = ['^(?<link>a) up', '^all up']"), 9, "put (?<link>...) in each"),
        (ending("signal = 'connector-up'"), 9, "fields of `connector-up` (connector)"),
        (ending("signal = 'conector-up'"), 10, "did you mean `connector-up`?"),
        (ending("all_clear = 'Up'"), 9, "either `pattern` or `signal`"),
        (ending("pattern = '^up'\nsignal = 'connector-up'"), 9, "either `pattern` or `signal`"),
        (rule(&format!("{UP}all_clear = '{{who}}'")), 9, "the all-clear uses `who`"),
        (rule(&format!("{UP}when.lnk = 'a'")), 11, "did you mean `link`?"),
        (format!("text = 'a'\nkey = '{{@shape}}'\n{UP}"), 9, "a field that both lines have"),
        (rule("all_clear = 'Up'"), 9, "add a [[rule.ending]]"),
        ("text = 'beat'\nsilence = '1m'\nall_clear = 'Up'".into(), 7, "with ^"),
        (rule("until_recovered = true"), 9, "nothing can end"),
        (rule(&format!("until_recovered = true\nquiet_after = '1h'\n{UP}")), 9, "both"),
        (rule("quiet_after = '10s'"), 9, r#""1m" to "1d""#),
        (rule("wait = '1m'"), 9, r#""30s" at most"#),
        (rule("about = '{lnk}'"), 9, "did you mean `link`?"),
        (rule("caused_by = ['a', 'b', 'c', 'd', 'e']"), 9, "4 at most"),
        (rule("[[rule.case]]\nrank = 1"), 9, "add `when` or `unless`"),
        ("sample = { metric = 'a', above = 1, margin = -1 }".into(), 7, "negative"),
        (rule("[[rule.test]]\nlines = 'a'\nfires = false\nends = true"), 9, "contradicts"),
    ];
    for (keys, line, part) in cases {
        let Err(problem) = PatternPack::describe(Some(&pack(&keys))) else { panic!("{keys}") };
        let said = format!("{}: {}", problem.message, problem.hint.unwrap());
        assert!(said.contains(part), "{keys}\n{said}");
        assert_eq!(problem.line, Some(line), "{keys}");
    }
}

#[test]
fn the_native_runner_judges_the_state_after_the_last_step() {
    let cases = [
        ("'a is down', 'a is up'", true),
        ("'a is down', 'b is up'", false),
        ("'a is up', 'a is down'", false),
        ("'a is down', 'a is up', { wait = '1s' }, 'a is down'", false),
    ];
    for (steps, ended) in cases {
        for ends in [true, false] {
            let text = pack(&format!("{DOWN}{UP}[[rule.test]]\nsteps = [{steps}]\nends = {ends}"));
            let run = std::panic::catch_unwind(|| run_inline_tests::<PatternPack>(Some(&text)));
            assert_eq!(run.is_ok(), ends == ended, "{steps}");
        }
    }
}
