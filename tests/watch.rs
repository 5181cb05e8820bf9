mod runtimes;

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{Ran, Scratch, assert_has, binary, column, repository};

/// Runs a real tool that fails, and gives its status and its one finding.
#[track_caller]
fn diagnose(scratch: &Scratch, command: &[&str]) -> (i32, Value) {
    let watch = ["watch", "--json", "--"];
    let mut watch = scratch.command(&[&watch, command].concat());
    let ran = Ran::from(watch.env("CARGO_TARGET_DIR", scratch.path("target")).output().unwrap());
    let [finding] = &ran.json()[..] else { panic!("{}\n{}", ran.stderr, ran.stdout) };
    (ran.code.unwrap(), finding.clone())
}

#[track_caller]
fn assert_at(finding: &Value, rule: &str, file: &str, line: &str) {
    assert_eq!(
        (finding["rule"].as_str(), finding["fields"]["line"].as_str()),
        (Some(rule), Some(line)),
        "{finding:#}"
    );
    assert!(finding["fields"]["file"].as_str().unwrap().ends_with(file), "{finding:#}");
}

#[test]
fn the_command_may_use_huge_pages_although_picket_does_not() {
    let scratch = Scratch::new();
    let setting = ["grep", "THP_enabled", "/proc/self/status"];
    let alone = Ran::from(scratch.program("env").args(setting).output().unwrap());
    assert_has(&alone.stdout, "THP_enabled");
    assert_eq!(scratch.run(&[&["watch", "--"], &setting[..]].concat()).stdout, alone.stdout);
}

#[test]
fn node() {
    let scratch = Scratch::new();
    scratch.write("app.js", "const settings = undefined;\nconsole.log(settings.port);\n");
    let (code, finding) = diagnose(&scratch, &["node", "app.js"]);
    assert_at(&finding, "js-error", "app.js", "2");
    assert_eq!((code, &finding["stream"]), (1, &"stderr".into()));

    let (_, finding) = diagnose(&scratch, &["node", "-e", "require('left-padd')"]);
    assert_eq!(
        (&finding["rule"], &finding["fields"]["module"]),
        (&"module-not-found".into(), &"left-padd".into())
    );

    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let (_, finding) = diagnose(
        &scratch,
        &["node", "-e", &format!("require('net').createServer().listen({port}, '127.0.0.1')")],
    );
    assert_eq!(
        (&finding["rule"], &finding["fields"]["port"]),
        (&"port-in-use".into(), &port.into())
    );
}

#[test]
fn tsc() {
    let scratch = Scratch::new();
    let tsc = repository().join("node_modules/.bin/tsc");
    scratch.write("app.ts", "\nconst port: number = 'eighty';\n");
    for pretty in ["false", "true"] {
        let (code, finding) =
            diagnose(&scratch, &[tsc.to_str().unwrap(), "--noEmit", "--pretty", pretty, "app.ts"]);
        assert_at(&finding, "build-failed", "app.ts", "2");
        assert_ne!(code, 0);
    }
}

#[test]
fn cargo() {
    let scratch = Scratch::new();
    scratch.write("Cargo.toml", "[package]\nname = 'app'\nedition = '2024'\n");
    scratch.write("src/main.rs", "fn main() {\n    let _port: u16 = \"eighty\";\n}\n");
    let (code, finding) = diagnose(&scratch, &["cargo", "build", "--offline"]);
    assert_at(&finding, "build-failed", "src/main.rs", "2");
    assert_eq!(code, 101);

    scratch.write("src/main.rs", "fn main() {\n\n    \"eighty\".parse::<u16>().unwrap();\n}\n");
    assert_at(&diagnose(&scratch, &["cargo", "run", "--offline"]).1, "panic", "src/main.rs", "3");
}

#[test]
fn pytest() {
    let scratch = Scratch::new();
    scratch.write(
        "test_basket.py",
        "def test_total():\n    assert 19 == 24\n\ndef test_fine():\n    assert 1\n",
    );
    let (code, finding) = diagnose(&scratch, &["pytest"]);
    assert_at(&finding, "test-failed", "test_basket.py", "2");
    assert_eq!(code, 1);
}

#[test]
fn input_output_and_status_pass_through_unchanged() {
    let scratch = Scratch::new();
    let bytes: Vec<u8> = (0..300_000u32).map(|n| (n % 251) as u8).collect();
    scratch.write("input", &bytes);
    let mut watch =
        scratch.command(&["watch", "--", "sh", "-c", "cat; printf 'no end' >&2; exit 42"]);
    let output = watch.stdin(std::fs::File::open(scratch.path("input")).unwrap()).output().unwrap();
    assert!(output.stdout == bytes);
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(42), &b"no end"[..]));
    assert_eq!(scratch.run(&["watch", "--", "sh", "-c", "kill -9 $$"]).code, Some(128 + 9));
    assert_has(
        &scratch.run(&["watch", "--", "no-such-program"]).stderr,
        "cannot run `no-such-program`",
    );
}

#[test]
fn a_diagnosis_comes_while_the_command_runs_and_a_signal_reaches_it() {
    let scratch = Scratch::new();
    let script = "trap 'echo bye; exit 7' TERM; echo 'Error: listen EADDRINUSE :::8082'; while :; do sleep 0.1; done";
    let mut command = scratch.command(&["watch", "--", "sh", "-c", script]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut diagnosis = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_has(&diagnosis.next().unwrap().unwrap(), "dev/port-in-use");
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    let mut output = String::new();
    child.stdout.take().unwrap().read_to_string(&mut output).unwrap();
    assert_eq!((output.lines().last(), child.wait().unwrap().code()), (Some("bye"), Some(7)));
}

#[test]
fn a_process_left_behind_does_not_keep_it_waiting() {
    let scratch = Scratch::new();
    // It holds the output open until this test's folder has gone.
    let script = "(while [ -d \"$PWD\" ]; do sleep 0.1; done) & echo 'it failed'";
    assert_eq!(
        column(&scratch.run(&["watch", "--json", "--", "sh", "-c", script]).json(), "rule"),
        ["failed"]
    );
}

#[test]
fn on_a_terminal_the_command_has_a_terminal_too() {
    let scratch = Scratch::new();
    let command = format!(
        "stty cols 91; {} watch -- sh -c 'test -t 1 && test -t 2 && stty size <&1'",
        binary()
    );
    let ran = Ran::from(
        scratch.program("script").args(["-qec", &command, "/dev/null"]).output().unwrap(),
    );
    assert_has(&ran.stdout, " 91\r\n");
    assert_eq!(ran.code, Some(0));
}

#[test]
fn on_a_terminal_it_speaks_only_if_it_can_add_something() {
    let scratch = Scratch::new();
    scratch.write("clear.js", "null.total;\n").write("puzzling.js", "window.total;\n");
    let on_terminal = |file: &str| {
        let command = format!("{} watch -- node {file}", binary());
        let mut script = scratch.program("script");
        Ran::from(script.args(["-qec", &command, "/dev/null"]).output().unwrap()).stdout
    };
    let clear = on_terminal("clear.js");
    assert!(clear.contains("TypeError") && !clear.contains('┃'), "{clear}");
    assert_has(&on_terminal("puzzling.js"), "needs a browser");
    assert_has(&scratch.run(&["watch", "--", "node", "clear.js"]).stderr, "dev/js-error");
}

#[test]
fn output_to_one_place_keeps_its_order_and_nohup_still_protects() {
    let scratch = Scratch::new();
    let script = "kill -HUP $$; for n in 1 2 3 4 5; do echo out$n; echo err$n >&2; done";
    let mut shell = scratch.program("sh");
    shell.args(["-c", r#"nohup "$0" watch -- sh -c "$1" >both 2>&1"#, binary(), script]);
    assert!(shell.status().unwrap().success());
    assert_eq!(
        scratch.read("both"),
        (1..=5).map(|n| format!("out{n}\nerr{n}\n")).collect::<String>()
    );
}
