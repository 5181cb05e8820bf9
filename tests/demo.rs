//! `picket demo`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Scratch, assert_has, column};

#[test]
fn the_demo_shows_its_five_scenes_takes_decisions_and_leaves_nothing() {
    let scratch = Scratch::new();
    scratch.write("tmp/.keep", "").write("other-token", "x");
    let mut command = scratch.command(&["demo"]);
    // Settings for a real daemon, which the demo must not use.
    command.env("PICKET_TOKEN_FILE", "other-token").env("PICKET_ADDRESS", "nowhere");
    let mut demo =
        command.env("TMPDIR", scratch.path("tmp")).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(demo.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut read_until = |last: &str| {
        let mut text = String::new();
        while !text.contains(last) {
            text += &lines.next().expect(&text);
            text += "\n";
        }
        text
    };

    let story = read_until("Ctrl-C");
    let words = story.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "is simulated",
        "/#ticket=",
        "It sent `ensure city_shops`",
        "added neon_supercars",
        "neon_supercars (first loaded",
        "Ignored No incident and no action",
        "`stop neon_supercars` is RISKY",
        "lift <*> jammed",
        "it is ready to accept",
    ] {
        assert_has(&words, part);
    }
    let traced = words.split_once("Traced").unwrap().1.split_once(" 3. ").unwrap().0;
    assert!(!traced.contains("city_jobs") && !traced.contains("classic_vans"), "{traced}");
    let config = story.split_once("PICKET_CONFIG=").unwrap().1.lines().next().unwrap();
    let status = scratch.run(&["status", "--json", "--config", config]).json().remove(0);
    assert_eq!(column(status["connectors"].as_array().unwrap(), "state"), ["up"; 3]);
    let clusters = scratch.run(&["unexplained", "--json", "--config", config]).json();
    assert_eq!(clusters.len(), 1, "{clusters:?}");
    for (start, told) in [("picket approve", "verified"), ("picket unexplained", "is live")] {
        let line = story.lines().find(|line| line.trim().starts_with(start)).unwrap();
        let args: Vec<&str> = line.split_whitespace().skip(1).chain(["--config", config]).collect();
        assert_eq!(scratch.run(&args).code, Some(0));
        read_until(told);
    }
    kill_process(Pid::from_child(&demo), Signal::INT).unwrap();
    assert!(demo.wait().unwrap().success());
    assert_eq!(scratch.path("tmp").read_dir().unwrap().count(), 1);
}

#[test]
fn an_evening_gives_one_message_for_each_trouble_and_one_when_it_is_over() {
    let ran = Scratch::new().run(&["demo", "--evening"]);
    assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
    let words = ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    let counts: Vec<&str> =
        words.split(" Sent ").skip(1).filter_map(|rest| rest.split(' ').next()).collect();
    assert_eq!(counts, ["1", "0", "0", "2", "2", "2", "1", "2", "1"], "{}", ran.stdout);
    for part in [
        "WARNING on demo-city: It has started, with ",
        "The server was stopped by owner (info)",
        "It hit 8 resources: bank, casino, clothes, fuel, garage, housing, phone, taxi.",
        "ALL CLEAR on demo-city: The database is back",
        "CRITICAL on demo-city: Again: The server is down",
        "city_shops did not start. Picket has mended it",
        "It happened 600 times",
        "14 players crashed in",
        " on 30 targets: ",
    ] {
        assert_has(&words, part);
    }
}
