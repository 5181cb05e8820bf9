//! What a release left on people's machines still works. See `tests/frozen/README.md`.

mod database;
mod names;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;
use walkdir::WalkDir;

use crate::support::{Ran, Scratch, column, repository};

fn release() -> PathBuf {
    repository().join("tests/frozen/0.1.0")
}

fn copy_of_release() -> Scratch {
    let scratch = Scratch::new();
    let entries = WalkDir::new(release()).into_iter().map(Result::unwrap);
    for file in entries.filter(|entry| entry.file_type().is_file()) {
        let name = file.path().strip_prefix(release()).unwrap().to_str().unwrap();
        scratch.write(name, fs::read(file.path()).unwrap());
    }
    scratch
}

#[test]
fn the_released_wit_and_the_fixtures_have_not_changed() {
    let mut check = Command::new("sha256sum");
    check.args(["--check", "--strict", "--quiet", "SHA256SUMS"]).current_dir(release());
    let ran = Ran::from(check.output().unwrap());
    assert_eq!(ran.code, Some(0), "these never change:\n{}{}", ran.stdout, ran.stderr);
}

#[test]
fn the_packs_pass_their_own_tests() {
    let mut results = copy_of_release().run(&["pack", "test", "packs", "--json"]).findings();
    results.sort_by_key(|result| result["pack"].as_str().map(str::to_owned));
    assert_eq!(column(&results, "pack"), ["garage", "garage-next", "turnstile"]);
    assert_eq!(column(&results, "tests"), ["7", "1", "4"]);
}

#[test]
fn the_component_diagnoses() {
    let log = "gate 4 jammed: code 17\n  at motor.lua:9\ngate 5 jammed: grit\ngate 5 cleared\n\
               gate 4 jammed: code 18\n";
    let ran = copy_of_release().scan(log);
    assert_eq!(ran.places(), ["jammed@1", "jammed@3", "jammed@5", "still-jammed@1"]);
    let found = ran.json();
    assert_eq!(found[0]["last_line"], 2);
    assert_eq!(found[2]["fields"], json!({"gate": "4", "code": "18", "times": "2"}));
    assert_eq!(column(&found[..3], "severity"), ["warning", "warning", "error"]);
    assert_eq!(found[2]["actions"][0]["args"], json!({"resource": "gates"}));
}

#[test]
fn the_pattern_pack_diagnoses() {
    let log = "[ script:garage] cache is stuck\nlift 2 stalled\nlift 2 stalled\nlift 2 stalled\n\
               tow 7 started\n";
    let ran = copy_of_release().scan(log);
    assert_eq!(ran.places(), ["cache-stuck@1", "lift-stalling@4", "tow-stuck@5"]);
    assert_eq!(ran.json()[0]["summary"], "The cache of garage is stuck");
    assert_eq!(ran.json()[0]["actions"][0]["args"], json!({"resource": "garage"}));
}

#[test]
fn the_example_config_loads() {
    let scratch = copy_of_release();
    scratch.write("example.toml", scratch.read("example.toml").replace("\"${", "\"$${"));
    assert!(
        scratch.run(&["scan", "-", "--json", "--config", "example.toml"]).findings().is_empty()
    );
}

#[test]
fn the_lock_holds_a_signed_pin_and_a_way_back() {
    let scratch = copy_of_release();
    let pack = |args: &[&str]| {
        scratch.run(&[&["pack"], args, &["--json", "--config", "picket.toml"]].concat()).json()
    };
    let garage = || pack(&["list"]).into_iter().find(|entry| entry["name"] == "garage").unwrap();
    let mut recorded = database::recorded()["installed"].take();
    // The grant of an action no longer brings trust with it. See the changelog.
    recorded["trusted"] = json!(false);
    database::assert_includes(&garage(), &recorded);
    pack(&["rollback", "garage"]);
    assert_eq!(garage()["version"], "1.0.0");
    assert_eq!(garage()["actions"][0]["granted"], false);
}
