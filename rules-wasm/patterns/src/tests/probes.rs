use picket_rule_sdk::Pack;
use picket_rule_sdk::probe::{Answer, Outcome, Question};
use picket_rule_sdk::testing::{Asked, Harness};

use super::{harness, hints, pack, recoveries};
use crate::PatternPack;
use crate::report::MINUTE;

const PROBE: &str = r"
[settings]
room = 200
[[probe]]
name = 'p'
description = 'd'
tcp = 'localhost:1'
every = '1m'
extract = ['^(?<used>\d+)', '/(?<most>\d+)', '^(?<word>[a-z]+)$']
percent.full = { part = 'used', of = 'most' }
percent.of_room = { part = 'used', of = 'settings.room' }
";

/// `FAIL` and `NONE` stand for those outcomes, and a last `~` for a cut.
fn answer(asked: &Asked, text: &str) -> Answer {
    let outcome = match text {
        "FAIL" => Outcome::Failed,
        "NONE" => Outcome::Unavailable,
        _ => Outcome::Answered,
    };
    Answer { outcome, is_cut: text.ends_with('~'), ..asked.answered(text) }
}

/// Gives one answer a minute, and `F` for each that fires, `R` for each that recovers, or a dot.
fn follow(harness: &mut Harness<PatternPack>, answers: &str) -> String {
    let outcome = |text| {
        harness.wait(MINUTE);
        let fired = harness.answer([answer(&Asked::scheduled("p"), text)]).len();
        match (fired, recoveries(harness).len()) {
            (0, 0) => '.',
            (1, 0) => 'F',
            (0, 1) => 'R',
            counts => panic!("{counts:?}"),
        }
    };
    answers.split(' ').map(outcome).collect()
}

#[test]
fn a_scheduled_rule_fires_and_recovers_only_by_answers_that_bear_on_it() {
    let cases = [
        ("metric = 'used', above = 90", "10 95 FAIL FAIL NONE NONE 1~ 1~ 10 10", ".F.......R"),
        ("metric = 'used', above = '{most}'", "5/9 10/9 1 1 1/9 1/9", ".F...R"),
        ("metric = 'full', above = 90", "9/10 901/1000 5/0 5/0 1/10 1/10", ".F...R"),
        ("metric = 'full', above = 90, unless = { most = 0 }", "10/10 5/0 5/0", "F.R"),
        ("metric = 'of_room', above = 50", "100 101", ".F"),
        ("when = { word = 'bad' }", "good bad bad FAIL FAIL good 1", ".F....R"),
        ("when = { outcome = 'failed' }, for = '1m'", "FAIL 1 FAIL FAIL NONE NONE 1 1", "...F...R"),
        ("unless = { status = 200 }", "NONE FAIL", ".F"),
    ];
    for (keys, answers, expected) in cases {
        let mut harness = harness(&format!("sample = {{ probe = 'p', {keys} }}{PROBE}"));
        assert_eq!(follow(&mut harness, answers), expected, "{keys}: {answers}");
    }
}

#[test]
fn a_rule_keyed_by_what_only_a_bad_answer_has_fires_again() {
    let keys = "sample = { probe = 'p', when = { word = '.+' } }\nkey = '{word}'";
    assert_eq!(follow(&mut harness(&format!("{keys}{PROBE}")), "bad 1 1 bad"), "F.RF");
}

#[test]
fn an_answer_without_a_required_field_is_passed_over() {
    let keys = "sample = { probe = 'p', when = { word = 'bad' } }\nrequire_any = 'word'";
    assert_eq!(follow(&mut harness(&format!("{keys}{PROBE}")), "bad 1 1 ok ok"), "F...R");
}

#[test]
fn a_finding_comes_at_once_and_is_amended_once_by_its_own_answer() {
    let keys = "pattern = '^(?<job>.) failed'\nkey = '{job}'\nask = 'p'
        cause = ['{@line}: {full}%', 'unknown']\naction = [{ kind = 'k' }]";
    let mut harness = harness(&format!("{keys}{PROBE}"));
    let first = harness.lines("a failed\nb failed\na failed\n");
    assert_eq!(first.len(), 3);
    assert_eq!((first[0].cause.as_deref(), &*hints(&first[0])), (Some("unknown"), "wait=5000"));
    let [a, b] = &harness.take_questions()[..] else { panic!("each key asks once") };

    assert!(harness.answer([answer(&Asked::scheduled("p"), "1/2"), answer(a, "NONE")]).is_empty());
    let [amended] = &harness.answer([answer(b, "1/3"), answer(b, "2/3")])[..] else { panic!() };
    assert_eq!((&*amended.key, amended.cause.as_deref()), ("b", Some("b failed: 33.3%")));
    assert_eq!(hints(amended), "wait=5000 rank=1 amends=true");
    assert!(amended.proposals.is_empty() && amended.quotes[0].text == "b failed");
}

#[test]
fn a_question_that_is_never_answered_is_asked_again_later() {
    let mut harness = harness(&format!("text = 'failed'\nask = 'p'{PROBE}"));
    harness.lines("failed\n");
    harness.wait(MINUTE);
    harness.lines("failed\n");
    assert_eq!(harness.take_questions().len(), 2);
}

#[test]
fn a_path_comes_from_a_capture_and_one_with_a_gap_is_not_asked() {
    let mut harness = harness(
        "pattern = '^bad(?: (?<site>.+))?'\nask = { probe = 'f', path = 'sites/{site}.conf' }
        [[probe]]\nname = 'f'\ndescription = 'd'\nfiles = true",
    );
    assert_eq!(harness.lines(&format!("bad\nbad {}\nbad shop\n", "a".repeat(4000))).len(), 3);
    let [asked] = &harness.take_questions()[..] else { panic!() };
    assert!(matches!(&asked.question, Question::Read(range) if range.path == "sites/shop.conf"));
}

#[test]
fn mistakes_about_probes_are_named() {
    let other = "text = 'x'\nask = 'p'\n[[probe]]\nname = 'q'\ndescription = 'd'";
    let cases = [
        ("text = 'x'", "no rule uses the probe `p`"),
        ("text = 'x'\nask = 'pp'", "there is no probe `pp`"),
        ("text = 'x'\nask = { probe = 'p', path = 'a' }", "only a probe of files"),
        ("text = 'x'\nask = 'p'\nkey = '{used}'", "captures `used`"),
        ("text = 'x'\nask = 'p'\ncause = '{usd}'", "captures `usd`"),
        ("sample = { probe = 'p' }", "has no limit"),
        ("sample = { probe = 'p', above = 1 }", "has no metric"),
        ("sample = { probe = 'p', metric = 'ful', above = 1 }", "gives no field `ful`"),
        ("sample = { probe = 'p', metric = 'used', above = '{mst}' }", "cannot be a limit"),
        ("sample = { probe = 'p', when = { wrd = 'a' } }", "no field `wrd`"),
        ("sample = { metric = 'm', above = 1, when = { a = 'a' } }", "for a probe's answers"),
        (other, "reaches nothing"),
        (&format!("{other}\nhttp = 'a'\nquery = 'b'"), "two things"),
        (&format!("{other}\nhttp = 'a'\nsend = 'b'"), "`send` has no effect"),
        (&format!("{other}\nhttp = 'a'\nextract = ['(?<status>.)']"), "`status` already"),
        (&format!("{}\nfiles = true", other.replace("'p'", "'q'")), "needs a path"),
        (
            "sample = { probe = 'q', when = { why = '' } }
            [[probe]]\nname = 'q'\ndescription = 'd'\nhttp = 'a'",
            "has no schedule",
        ),
    ];
    for (keys, words) in cases {
        let problem = PatternPack::describe(Some(&pack(&format!("{keys}{PROBE}")))).err().unwrap();
        assert!(problem.message.contains(words), "{keys}: {problem:?}");
    }
}
