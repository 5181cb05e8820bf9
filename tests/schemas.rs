//! The published schemas, as a real validator reads them.

use std::fs;

use crate::docs;
use crate::support::{Daemon, Ran, Scratch, assert_has, pack, repository};

const RULE: &str = "[[rule]]\nid = 'a'\npattern = 'it broke'\nsummary = 'It broke'\n";

/// Returns Ajv's errors for each text, which are empty if it is valid.
fn errors(kind: &str, texts: &[String]) -> Vec<String> {
    let scratch = Scratch::new();
    let tables: Vec<toml::Table> = texts.iter().map(|text| text.parse().expect(text)).collect();
    scratch.write("schema.json", scratch.run(&["schema", kind]).stdout);
    scratch.write("documents.json", serde_json::to_string(&tables).unwrap());
    let mut node = scratch.program("node");
    node.arg(repository().join("tests/js/support/validate.js"));
    let output = node.args(["schema.json", "documents.json"]).output();
    let ran: Ran = output.expect("these tests need Node 20 or later").into();
    assert_eq!(ran.code, Some(0), "{}\nIf a package is missing, run `npm ci`.", ran.stderr);
    let errors: Vec<String> =
        ran.json().iter().map(|error| error.as_str().unwrap().into()).collect();
    assert_eq!(errors.len(), texts.len());
    errors
}

/// The schema must name each mistake, and Picket must refuse it too.
fn assert_refused(kind: &str, flag: &str, cases: &[(String, &str)]) {
    let scratch = Scratch::new();
    let texts: Vec<_> = cases.iter().map(|(text, _)| text.clone()).collect();
    for ((text, part), error) in cases.iter().zip(errors(kind, &texts)) {
        assert_has(&error, part);
        let ran = scratch.write("wrong.toml", text).run(&["scan", "-", flag, "wrong.toml"]);
        assert_eq!(ran.code, Some(2), "{text}");
    }
}

#[test]
fn the_examples_and_the_built_in_packs_are_valid() {
    let (mut packs, mut configs): (Vec<_>, Vec<_>) =
        docs::examples().into_iter().partition(|example| example.contains("[pack]"));
    let files = fs::read_dir(repository().join("rules-wasm/builtin/packs")).unwrap();
    let built_in =
        files.map(|entry| entry.unwrap().path()).filter(|path| path.extension().unwrap() == "toml");
    packs.extend(built_in.map(|path| fs::read_to_string(path).unwrap()));
    configs.push("[watches]\npatterns = [{ regex = 'a', label = 'b', contextLines = 3 }]".into());
    for (kind, texts) in [("pack", packs), ("config", configs)] {
        assert!(texts.len() > 10);
        for (text, error) in texts.iter().zip(errors(kind, &texts)) {
            assert_eq!(error, "", "{text}");
        }
    }
}

#[test]
fn mistakes_in_a_pack_are_not() {
    let with = |more| pack("shop", &format!("{RULE}{more}"));
    let cases = [
        (RULE.to_owned(), "required property 'pack'"),
        (pack("shop", "[[rule]]\nid = 'a'\ntext = 'b'"), "required property 'summary'"),
        (pack("shop", "[rule]\nid = 'a'"), "rule must be array"),
        (with("advise = 'Wait'"), "rule/0 must NOT have additional"),
        (with("severity = 'fatal'"), "severity must be equal to one of"),
        (with("count = '5'\nwithin = '1m'"), "count must be integer"),
        (with("count = 5\nwithin = 60"), "within must be string"),
        (with("before = -1"), "before must be >= 0"),
        (with("exclude = [1]"), "exclude/0 must be string"),
        (with("trace = { continues = 'a', end = 'b' }"), "trace must NOT have additional"),
        (with("test = [{ steps = [{ sleep = '1m' }] }]"), "steps/0 must NOT have additional"),
    ];
    assert_refused("pack", "--packs", &cases);
}

#[test]
fn mistakes_in_a_config_are_not() {
    let target = |more| format!("[[target]]\nname = 'a'\n{more}");
    let cases = [
        ("state_dri = 'a'".into(), "data must NOT have additional"),
        ("[target]\nname = 'a'".into(), "target must be array"),
        ("[safety]\ndry_run = 'yes'".into(), "dry_run must be boolean"),
        ("[packs.linux]\nenable = false".into(), "linux must NOT have additional"),
        ("[[notify]]\nkind = 'teams'".into(), "kind must be equal to one of"),
        ("[llm]\nprovider = 'openai'".into(), "provider must be equal to one of"),
        ("[tasks]\nmax_running = 0".into(), "max_running must be >= 1"),
        (target("rcon = { address = 'h' }"), "required property 'password'"),
        (target("log = [{ argv = 'tail -f a' }]"), "argv must be array"),
        (
            target("action = [{ name = 'b', argv = ['c', '{d}'], args = { d = 'string' } }]"),
            "args/d must be equal to one of",
        ),
    ];
    assert_refused("config", "--config", &cases);
}

#[test]
fn a_schema_in_the_packs_folder_is_left_alone() {
    let scratch = Scratch::new();
    scratch.write("packs/pack.schema.json", scratch.run(&["schema", "pack"]).stdout);
    let shop = pack("shop", &format!("{RULE}must_fire = 'it broke'"));
    scratch.write("packs/shop.toml", format!("#:schema ./pack.schema.json\n{shop}"));
    assert_eq!(scratch.scan("it broke\n").places(), ["a@1"]);
    assert_eq!(scratch.run(&["pack", "test", "packs", "--json"]).findings().len(), 1);
    let daemon = Daemon::start(&scratch);
    assert_eq!(daemon.pack("shop")["name"], "shop");
    assert!(!daemon.status().to_string().contains("pack.schema"));
}
