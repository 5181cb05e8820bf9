//! Logs as they really come: in containers' JSON, behind syslog, from loggers, and interleaved.

mod acting;
mod envelopes;
mod loggers;
mod packs;
mod wrapping;

use serde_json::{Value, json};

use self::wrapping::{STAMP, docker};
use crate::support::{Daemon, Scratch, assert_has, column};

fn scan(log: &str) -> Vec<Value> {
    Scratch::new().write("a.log", log).run(&["scan", "a.log", "--json"]).findings()
}

/// Each finding as its rule and the values of these fields.
fn told(log: &str, fields: &[&str]) -> Vec<String> {
    let describe = |finding: &Value| {
        let values = fields.iter().filter_map(|&name| finding["fields"][name].as_str());
        [finding["rule"].as_str().unwrap()].into_iter().chain(values).collect::<Vec<_>>().join(" ")
    };
    scan(log).iter().map(describe).collect()
}

fn prefixed(prefix: &str, lines: &str) -> String {
    lines.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

#[test]
fn a_field_comes_from_the_message_and_not_from_its_envelope() {
    let port =
        docker("Error: listen EADDRINUSE: address already in use 127.0.0.1:5200\n", "stderr");
    assert_eq!(told(&port, &["port"]), ["port-in-use 5200"]);
    let nginx = r#"2031/03/02 01:10:44 [error] 7#7: *1 connect() failed (111: Connection refused) while connecting to upstream, client: ::1, request: "GET / HTTP/1.1", upstream: "http://127.0.0.1:5200/""#;
    let found = told(&docker(&format!("{nginx}\n"), "stderr"), &["upstream"]);
    assert_eq!(found, ["nginx-upstream-unreachable 127.0.0.1:5200"]);
}

#[test]
fn two_programs_that_fail_at_once_keep_their_own_frames() {
    let gh = |job| format!("{job}\tRun\t2031-03-02T01:10:44.1234567Z ");
    let syslog = |writer| format!("Mar  2 01:10:44 web1 {writer}: ");
    let pairs = [
        ["till-1   | ", "stock-1  | "].map(String::from),
        ["till   | ", "stock  | "].map(String::from),
        ["0|till   | ", "1|stock  | "].map(String::from),
        ["apps/till dev: ", "apps/stock dev: "].map(String::from),
        ["till:dev: ", "@shop/stock:dev: "].map(String::from),
        ["[0] ", "[1] "].map(String::from),
        ["[till] ", "[stock] "].map(String::from),
        ["[pod/shop-1/till] ", "[pod/shop-2/till] "].map(String::from),
        ["till", "stock"].map(gh),
        ["till[7]", "stock[8]"].map(syslog),
        ["node[7]", "node[8]"].map(syslog),
        ["stderr", "stdout"].map(|stream| format!("{STAMP} {stream} F ")),
    ];
    for [till, stock] in pairs {
        let log = format!(
            "{till}TypeError: sum is not a function\n{stock}RangeError: no such shelf\n\
             {stock}    at find (/srv/stock/shelf.js:7:3)\n{till}    at add (/srv/till/sum.js:2:8)\n"
        );
        let expected =
            ["js-error TypeError /srv/till/sum.js", "js-error RangeError /srv/stock/shelf.js"];
        assert_eq!(told(&log, &["type", "file"]), expected, "{log}");
    }
}

#[test]
fn a_line_of_another_stream_is_no_part_of_a_trace_and_is_judged_by_itself() {
    let log = prefixed(
        &format!("{STAMP} "),
        "stderr F Traceback (most recent call last):\n\
         stderr F   File \"/srv/till/sum.py\", line 4, in add\n\
         stdout F the backup failed\n\
         stderr F     return prices[name]\n\
         stderr F KeyError: 'tea'",
    );
    let findings = scan(&log);
    assert_eq!(column(&findings, "rule"), ["python-exception", "failed"]);
    assert_eq!(findings[0]["fields"]["type"], "KeyError");
    assert_eq!(column(findings[0]["evidence"].as_array().unwrap(), "line"), ["1", "2", "4", "5"]);
}

#[test]
fn a_crash_that_the_journal_took_the_blank_lines_from_is_one_finding() {
    let crash = "/srv/till/sum.js:2\nconst add = (a) => a.b.c\n                     ^\n\
        TypeError: no sum\n    at add (/srv/till/sum.js:2:22)\nNode.js v20.1.0";
    let log = prefixed("Mar 02 01:10:44 web1 till[7]: ", crash);
    assert_eq!(told(&log, &["type", "file"]), ["js-error TypeError /srv/till/sum.js"]);
}

#[test]
fn the_journals_json_is_read_by_rules_that_name_a_program() {
    let entry = json!({
        "__REALTIME_TIMESTAMP": "1930180244000000", "_HOSTNAME": "web1", "_PID": "1", "PRIORITY": "3",
        "SYSLOG_IDENTIFIER": "systemd", "MESSAGE": "Failed to start The till.", "_EXE": "/sbin/init",
    });
    let findings = scan(&format!("{entry}\n"));
    assert_eq!(column(&findings, "rule"), ["unit-failed"]);
    let evidence = "2031-03-02T01:10:44Z web1 systemd[1]: Failed to start The till.";
    assert_eq!(findings[0]["evidence"][0]["text"], evidence);
}

#[test]
fn a_records_level_decides_the_fallback() {
    let log = r#"{"level":50,"time":1,"msg":"the card was declined"}
{"level":60,"time":2,"msg":"giving up"}
{"level":30,"time":3,"req":{"url":"/find?q=Error: connect ECONNREFUSED"},"msg":"request failed"}
{"level":"warn","message":"the upload failed"}
level=info msg="an error page was served"
level=error msg="0 errors were expected"
<11>Mar  2 01:10:44 web1 till[7]: out of coins
<14>Mar  2 01:10:44 web1 till[7]: the backup failed
"#;
    let ran = Scratch::new().write("a.log", log).run(&["scan", "a.log", "--json"]);
    assert_eq!(ran.places(), ["error@1", "fatal@2", "warn@4", "error@6", "error@7", "failed@8"]);
    assert_eq!(ran.findings()[0]["summary"], "the card was declined");
}

#[test]
fn a_failure_that_a_routine_line_quotes_is_none() {
    let mut log = String::new();
    for typed in [
        "No space left on device",
        "Error: listen EADDRINUSE: address already in use :::5200",
        "PHP Fatal error:  Uncaught Error: x in /a.php:3",
        "npm error code ERESOLVE",
        "Error response from daemon: x",
        "FATAL:  sorry, too many clients already",
        "nginx: [emerg] bind() to 0.0.0.0:80 failed (98: Address already in use)",
        "An error occurred while checking server license key: HTTP 503",
    ] {
        let search = format!("search for {typed}");
        log += &format!("{}\n", json!({"level": 30, "time": 1, "msg": search}));
        log += &format!("level=debug msg={}\n", json!(search));
        log += &docker(
            &format!("{}\n", json!({"level": "info", "msg": format!("q\n{typed}")})),
            "stdout",
        );
    }
    log += "2031-03-02 01:10:44 INFO GET /find?q=No space left on device 200\n";
    assert_eq!(told(&log, &[]), [""; 0]);
}

#[test]
fn a_failure_that_a_collector_calls_info_is_named() {
    let full = "the backup stopped: No space left on device";
    let labelled = |message| json!({"level": "info", "message": message}).to_string();
    for (line, rule) in [
        (docker(&format!("{full}\n"), "stdout"), "disk-full"),
        (json!({"MESSAGE": full, "PRIORITY": "6", "_PID": "7"}).to_string(), "disk-full"),
        (format!("<14>Mar  2 01:10:44 web1 till[7]: {full}"), "disk-full"),
        (labelled("OSError: [Errno 28] No space left on device"), "disk-full"),
        (labelled("ENOSPC: no space left on device, write"), "disk-full"),
        (labelled("2031/03/02 01:10:44 listen tcp :80: bind: address already in use"), "port-in-use"),
        (labelled("write /srv/till.db: no space left on device"), "disk-full"),
        (labelled("Error: listen EADDRINUSE: address already in use :::5200"), "port-in-use"),
        (labelled("Failed password for root from 192.0.2.4 port 22 ssh2"), "ssh-auth-failure"),
        (
            json!({"error_severity": "LOG", "message": "server process (PID 7) was terminated by signal 9: Killed"})
                .to_string(),
            "db-crash",
        ),
    ] {
        assert_eq!(told(&line, &[]), [rule], "{line}");
    }
}

#[test]
fn separate_json_errors_are_separate_findings_with_keys_of_their_own() {
    let log = r#"{"level":"error","message":"m","stack":"TypeError: no sum\n    at add (/srv/till/sum.js:2:8)"}
{"level":"error","message":"the card was declined"}
{"level":"error","message":"import of prices stopped"}
{"level":"error","message":"till is locked","stack":"Error: till is locked\n    at pay (/srv/till/pay.js:6:1)"}
"#;
    let findings = scan(log);
    assert_eq!(column(&findings, "line"), ["1", "2", "3", "4"]);
    assert_ne!(findings[1]["key"], findings[2]["key"]);
}

#[test]
fn errors_with_different_reasons_are_told_apart() {
    let log = r#"{"level":"error","msg":"job failed","job":"backup","reason":"bucket is gone"}
level=error msg="job failed" job=mail reason=quota
"#;
    let findings = scan(log);
    assert_eq!(column(&findings, "summary"), ["job failed: bucket is gone", "job failed: quota"]);
    assert_ne!(findings[0]["key"], findings[1]["key"]);
}

#[test]
fn the_cause_beside_a_trace_is_named() {
    let log = r#"{"level":"error","msg":"boom","stack":"Error: boom\n    at f (/a/b.js:1:2)","cause":"connect ECONNREFUSED 127.0.0.1:5432"}"#;
    let findings = scan(log);
    assert_eq!(findings.len(), 1, "{findings:?}");
    assert_has(findings[0]["summary"].as_str().unwrap(), "5432");
}

#[test]
fn a_typed_escape_makes_no_failure_and_hides_none() {
    let syslog = |lines: &str| prefixed("Mar  2 01:10:44 web1 ", lines);
    let full = "Error: ENOSPC: no space left on device, write";
    for line in [
        format!("run.sh[9]: [         script:chat] Ana: hi#012{full}"),
        format!("java[9]: [21:03:11] [Server thread/INFO]: <Ana> hi#012{full}"),
        format!(
            r#"nginx[9]: 192.0.2.4 - - [02/Mar/2031:01:10:44 +0000] "GET / HTTP/1.1" 200 5 "-" "x#012{full}""#
        ),
        format!(r#"till[9]: {{"level":"info","msg":"served","agent":"x#012{full}"}}"#),
    ] {
        assert_eq!(told(&syslog(&line), &[]), [""; 0], "{line}");
    }
    let real =
        format!("node[9]: {full}#012    at save (/srv/a.js:1:2) {{#012  code: 'ENOSPC'#012}}");
    assert_eq!(told(&syslog(&real), &[]), ["disk-full"]);
    for program in ["sshd", "gate"] {
        let line = format!("{program}[9]: Failed password for x#012y from 192.0.2.4 port 22 ssh2");
        assert_eq!(told(&syslog(&line), &["address"]), ["ssh-auth-failure 192.0.2.4"]);
    }
    let forged = "sshd[9]: Failed password for invalid user x from 192.0.2.9 port 1 ssh2#012 \
        from 192.0.2.4 port 22 ssh2";
    assert_eq!(told(&syslog(forged), &["address"]), ["ssh-auth-failure 192.0.2.4"]);
}

#[test]
fn a_priority_that_nobody_chose_leaves_it_to_the_words() {
    let log = r#"{"MESSAGE":"[UFW BLOCK] IN=eth0 OUT= SRC=192.0.2.4 PROTO=TCP DPT=23","PRIORITY":"4","_TRANSPORT":"kernel"}
<4>Mar  2 01:10:44 web1 kernel: [UFW BLOCK] IN=eth0 OUT= SRC=192.0.2.4 PROTO=TCP DPT=23
{"MESSAGE":"Backup failed","PRIORITY":"6","_TRANSPORT":"journal","_PID":"4"}
"#;
    assert_eq!(column(&scan(log), "summary"), ["Backup failed"]);
}

#[test]
fn no_finding_has_a_secret_that_was_escaped_or_repeated() {
    for log in [
        r#"{"level":"error","msg":"save failed","password":"p\u0026hunter2","error":{"code":"ENOSPC"}}"#,
        r#"{"level":"error","token":"hunter2xyz","msg":"hunter2xyz was rejected"}"#,
    ] {
        let finding = scan(log)[0].to_string();
        assert!(finding.contains("[secret]") && !finding.contains("hunter2"), "{finding}");
    }
}

#[test]
fn a_cr_hides_no_error() {
    let bar = "building 40%\rbuilding 90%\r\x1b[K./till.go:6:2: undefined: sum\n";
    assert_eq!(told(bar, &["file"]), ["build-failed ./till.go"]);
    assert_eq!(told(&docker(bar, "stdout"), &["file"]), ["build-failed ./till.go"]);

    let failures = "Traceback (most recent call last):\r  File \"/srv/a.py\", line 2, in run\r\
        KeyError: 7\rError: listen EADDRINUSE: address already in use :::5200\r";
    for ordinary_lines in [0, 3000] {
        let findings = scan(&("served a page\r".repeat(ordinary_lines) + failures));
        assert_eq!(column(&findings, "rule"), ["python-exception", "port-in-use"]);
        assert_eq!(findings[1]["line"], ordinary_lines + 4);
    }
}

#[test]
fn a_record_past_a_limit_is_counted_and_stops_nothing() {
    let deep =
        format!(r#"{{"level":"info","msg":"a","x":{}{}}}"#, "[".repeat(9000), "]".repeat(9000));
    let large = json!({"level": "info", "msg": "x".repeat(300_000)});
    let long = json!({"level": "error", "a": "x".repeat(100_000), "msg": "out of coins"});
    let log = format!("{deep}\n{large}\n{long}\n");
    let scratch = Scratch::new();
    let ran = scratch.write("a.log", &log).run(&["scan", "a.log", "--json"]);
    assert_has(&ran.stderr, "read 2 records as plain text, for being over 256 KiB, 32 levels");
    assert_eq!(column(&ran.json(), "summary"), ["out of coins"]);

    let daemon = Daemon::start(scratch.write("app.log", ""));
    scratch.append("app.log", &log);
    daemon.await_count("error", 1);
    daemon.await_status("2 records as plain text");
    assert_eq!(daemon.status()["refused_records"], 2);
}

#[test]
fn a_format_can_be_forced_and_a_wrong_one_is_refused() {
    let scratch = Scratch::new();
    scratch.write("a.log", "{\"level\":\"info\",\"msg\":\"the backup failed\"}\n");
    let scan = |format| scratch.run(&["scan", "a.log", "--json", "--format", format]);
    assert!(scan("pino").places().is_empty());
    assert_eq!(scan("plain").places(), ["failed@1"]);
    assert_eq!(scan("xml").code, Some(2));
    assert_has(&scan("xml").stderr, "docker, cri, journald");
}

#[test]
fn explain_shows_how_a_line_was_unwrapped() {
    let logged = json!({"level": "info", "msg": "the backup failed", "password": "swordfish"});
    let line = docker(&format!("{logged}\n"), "stderr");
    let scratch = Scratch::new();
    let shown = scratch.run(&["explain", &line]).stdout;
    for part in [
        "format    docker+json, guessed",
        "stream = stderr",
        "password = [secret]",
        "message   the backup failed",
        "fallback/failed: the record's level is info",
    ] {
        assert_has(&shown, part);
    }
    assert!(!shown.contains("swordfish"), "{shown}");
    let trace = scratch.run(&["explain", "--json", "--format", "docker+json", &line]).findings();
    let record = &trace[0]["records"][0];
    assert_eq!([&record["guessed"], &record["level"]], [&json!(false), &json!("info")]);
}
