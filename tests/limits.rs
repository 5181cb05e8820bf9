//! Input at ten times a limit of docs/limits.md is refused or bounded, in capped memory.

use std::fs::File;

use serde_json::json;

use crate::support::{Daemon, Ran, Scratch, assert_has, binary, column, eventually, pack};

/// The limit is on data, not address space, because the sandbox reserves gigabytes that it never
/// touches.
const MEMORY_BYTES: u64 = 512 << 20;
const SCAN: &str = "scan input --json --no-builtin --packs packs";

/// Runs Picket under the memory limit, with the file `input` as its stdin.
fn capped(scratch: &Scratch, words: &str) -> Ran {
    scratch.append("input", "");
    let script = format!("ulimit -d {} && exec \"$0\" {words} <input", MEMORY_BYTES >> 10);
    scratch.program("sh").args(["-c", &script, binary()]).output().unwrap().into()
}

/// The limit comes first, or the allocator would have reserved more than that already.
fn capped_daemon(scratch: &Scratch) -> Daemon<'_> {
    Daemon::spawn_under(scratch, &format!("-d {}", MEMORY_BYTES >> 10)).when_ready()
}

#[track_caller]
fn assert_refused(scratch: &Scratch, words: &str, why: &str) {
    let ran = capped(scratch, words);
    assert_has(&ran.stderr, why);
    assert!(ran.code == Some(2) && ran.stderr.len() < 1000, "{why}: {:?}", ran.code);
}

/// Copies of the text, each with its number in place of `#`.
fn numbered(count: usize, text: &str) -> String {
    (0..count).map(|n| text.replace('#', &n.to_string())).collect()
}

fn rules(count: usize, keys: &str) -> String {
    numbered(count, &format!("[[rule]]\nid = 'r#'\nsummary = 's'\n{keys}\n"))
}

#[test]
fn files_that_are_too_large() {
    let import = "pack import-cre a.yaml -o a.toml";
    let install = "pack install a.wasm --config c";
    for (file, mebibytes, words, why) in [
        ("packs/a.toml", 40, SCAN, "over 4 MiB"),
        ("packs/a.wasm", 640, SCAN, "over 64 MiB"),
        ("a.wasm", 640, install, "over 64 MiB"),
        ("a.yaml", 40, import, "over 4 MiB"),
        ("c", 10, "scan --config c", "over 1 MiB"),
        ("c.lock", 80, "scan --config c", "over 8 MiB"),
    ] {
        let scratch = Scratch::new();
        // The limit falls inside a character, which must not be taken for another encoding.
        scratch.write("c", "state_dir = 'state'").write(file, "é".repeat(5 << 20));
        let file = File::options().write(true).open(scratch.path(file)).unwrap();
        file.set_len(mebibytes << 20).unwrap();
        assert_refused(&scratch, words, why);
    }
}

#[test]
fn packs_that_hold_too_much() {
    let rule = |keys: String| rules(1, &keys);
    let with = |keys: &str| rules(1, &format!("text = 'a'\n{keys}"));
    let list = |count, item: &str| format!("[{}]", numbered(count, &format!("{item},")));
    let doubling = (0..80).map(|n| format!("d{n} = '%{{d{0}}}%{{d{0}}}'\n", n + 1));
    let doubling = format!("[define]\n{}d80 = 'a'\n", doubling.collect::<String>());
    for (text, why) in [
        (rules(50_000, "text = 'a'"), "more than 128 MiB"),
        (rule(format!("pattern = {}", list(100_000, "'a#'"))), "the limit is 10000"),
        (format!("exclude = {}\n{}", list(1000, "'e#'"), rules(1000, "text = 'a'")), "uses of"),
        (rule(format!("pattern = '{}'", "a".repeat(80 << 10))), "over 8192 bytes"),
        (rule(format!("pattern = '{}'", "(a)".repeat(640))), "too costly"),
        (rule(r"pattern = '\w{1000}'".into()), "too costly"),
        (rule(format!("pattern = {}", list(400, r"'#\w{50}'"))), "up to here are too costly"),
        (doubling + &rules(1, "pattern = '%{d0}'"), "expands too far"),
        (format!("metadata = {}", "[".repeat(100_000)), "recursion"),
        (format!("[settings]\n{}{}", numbered(1000, "s# = 1\n"), with("")), "1000 settings"),
        (format!("[settings]\ns = '{}'\n{}", "a".repeat(40_000), with("")), "bytes in a setting"),
        (with(&format!("action = {}", list(1000, "{ kind = 'k#' }"))), "the limit is 100"),
        (with("before = 500"), "50 at most"),
        (with("after = 2000"), "200 at most"),
        (with("count = 100000\nwithin = '1m'"), "1 to 10000"),
        (with(&format!("then = {}\nwithin = '1m'", list(90, "'b'"))), "1 to 9"),
        (with("all = [{ pattern = 'b', count = 5000 }]\nwithin = '1m'"), "1 to 500"),
        (with(&format!("must_fire = {}", list(200_000, "'a'"))), "docs/limits.md"),
        (with(&format!("test = [{{ steps = {} }}]", list(200_000, "'a'"))), "tests are too long"),
    ] {
        assert_refused(Scratch::new().write("packs/a.toml", pack("a", &text)), SCAN, why);
    }
}

#[test]
fn too_many_packs() {
    let scratch = Scratch::new();
    for n in 0..2560 {
        scratch.write(&format!("packs/{n}.toml"), "");
    }
    assert_refused(&scratch, SCAN, "over 256 packs");
}

#[test]
fn installs_that_ask_too_much() {
    let scratch = Scratch::new();
    let install = "pack install a.toml --config c";
    let greedy = pack("a", &rules(1000, "text = 'a'\naction = [{ kind = 'k#' }]"));
    scratch.write("c", "state_dir = 'state'").write("a.toml", greedy);
    assert_refused(&scratch, install, "over 100 kinds of action");
    scratch.write("a.toml.minisig", "a".repeat(160 << 10));
    assert_refused(&scratch, install, "not in minisign's format");
}

#[test]
fn cre_rules_that_hold_too_much() {
    let set = |terms: String| {
        format!("rules: [{{cre: {{id: a}}, rule: {{set: {{window: 1s, match: [{terms}]}}}}}}]")
    };
    for (yaml, why) in [
        (format!("a: {}{}", "[".repeat(640), "]".repeat(640)), "recursion limit"),
        (set(numbered(640, "a#,")), "over 64 terms"),
        (set("{value: a, count: 5000}".into()), "over 500 lines"),
        (set("a".repeat(80 << 10)), "over 8192 bytes"),
    ] {
        assert_refused(Scratch::new().write("input", yaml), "pack import-cre input -o a.toml", why);
    }
}

#[test]
fn too_much_to_explain() {
    for (text, why) in [("é".repeat(320 << 10), "over 64 KiB"), ("a\n".repeat(5000), "500 lines")]
    {
        assert_refused(Scratch::new().write("input", text), "explain -", why);
    }
}

#[test]
fn what_a_log_has_too_much_of_is_shed_and_told() {
    let waiting = "pattern = 'a(?<n>.+)'\nwithout = 'b(?<n>.+)'\nkey = '{n}'\nwithin = '1h'";
    for (rules, log, findings, told) in [
        (rules(1, "text = 'a'"), "a".repeat(160 << 10) + "\na\n", 2, "only the first 16 KiB"),
        (rules(640, "text = 'a'"), "a\n".into(), 64, "met a limit"),
        (rules(1, waiting), numbered(20_000, "a#\n"), 2000, "met a limit 18000 times"),
    ] {
        let scratch = Scratch::new();
        let ran =
            capped(scratch.write("packs/a.toml", pack("a", &rules)).write("input", log), SCAN);
        assert_has(&ran.stderr, told);
        assert_eq!((ran.code, ran.json().len()), (Some(0), findings));
    }
}

#[test]
fn a_rule_with_too_many_keys_loses_no_count() {
    let scratch = Scratch::new();
    scratch.write("packs/a.toml", pack("a", &rules(1, "pattern = 'a(?<n>.+)'\nkey = '{n}'")));
    let daemon = capped_daemon(&scratch);
    scratch.append("app.log", &numbered(10_000, "a#\n"));
    daemon.await_lines(10_000);
    let page =
        |query: &str| daemon.json(&format!("incidents?limit=5000{query}"))["incidents"].take();
    let mut incidents = page("").as_array().unwrap().clone();
    assert_eq!(incidents.len(), 500);
    for _ in 0..3 {
        let next = page(&format!("&before={}", incidents.last().unwrap()["id"]));
        incidents.extend_from_slice(next.as_array().unwrap());
    }
    let counts = column(&incidents, "count").into_iter().map(|count| count.parse::<u64>().unwrap());
    assert_eq!((incidents.len(), counts.sum()), (1001, 10_000));
}

/// This goes just past the limit, since ten times the limit takes minutes in a debug build.
#[test]
fn a_flood_of_incidents_is_pruned_as_it_comes() {
    let scratch = Scratch::new();
    scratch.write("packs/a.toml", pack("a", &rules(44, "pattern = '^#:(?<n>.+)'\nkey = '{n}'")));
    let daemon = capped_daemon(&scratch);
    let keys = |rule| numbered(500, &format!("{rule}:#\n"));
    scratch.append("app.log", &String::from_iter((0..44).map(keys)));
    daemon.await_lines(22_000);
    let database = rusqlite::Connection::open(scratch.path("state/picket.db")).unwrap();
    let kept = || database.query_one("SELECT count(*) FROM incidents", [], |row| row.get(0)).ok();
    eventually("the oldest are gone", || kept().filter(|&count: &i64| count == 20_000));
}

#[test]
fn requests_that_hold_too_much() {
    let scratch = Scratch::new();
    let daemon = capped_daemon(&scratch);
    let patterns = vec![json!({"regex": "a", "label": "a"}); 500];
    for (route, body, why) in [
        ("watches", json!({"id": "a", "argv": ["true"], "patterns": patterns}), "over 50 patterns"),
        ("tasks", json!({"argv": ["true"], "cwd": "/", "retries": 1000}), "100"),
        ("explain", json!({"text": "a\n".repeat(5000)}), "over 500 lines"),
        ("ask", json!({"question": "a".repeat(160 << 10)}), "at most 16 KiB"),
    ] {
        let request = daemon.request("POST", &format!("/api/v1/{route}")).json(&body);
        let response = request.bearer_auth(daemon.token("token")).send().unwrap();
        assert!(response.status().is_client_error(), "{route}");
        assert_has(&response.text().unwrap(), why);
    }
    scratch.write("input", format!("a{}", "é".repeat(80 << 10)));
    assert_refused(&scratch, "ask --config picket.toml", "the question is too long");
}

#[test]
fn too_many_tickets_and_viewers() {
    let scratch = Scratch::new();
    let daemon = capped_daemon(&scratch);
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let url = |route: &str| format!("http://{}/api/v1/{route}", scratch.read("state/address"));
    let post = |route, token: &str| client.post(url(route)).bearer_auth(token).send().unwrap();
    let token = daemon.token("token");

    let tickets: Vec<_> = (0..160).map(|_| post("tickets", &token).json().unwrap()).collect();
    let works = |ticket: &String| post("sessions", ticket).status().is_success();
    let tickets = column(&tickets, "ticket");
    assert_eq!(
        Vec::from_iter(tickets.iter().filter(|ticket| works(ticket)).cloned()),
        tickets[144..]
    );

    let views = (0..160).map(|_| client.get(url("live")).bearer_auth(&token).send().unwrap());
    let open: Vec<_> = views.filter(|response| response.status().is_success()).collect();
    assert_eq!(open.len(), 16);
}
