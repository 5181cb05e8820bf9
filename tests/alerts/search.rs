use picket_test_servers::fxserver::{FxServer, PASSWORD};

use super::*;
use crate::support::targets::rcon;

fn found(daemon: &Daemon, token: &str, query: &[(&str, &str)]) -> Vec<String> {
    let request = daemon.request("GET", "/api/v1/incidents").bearer_auth(daemon.token(token));
    let answer: Value = request.query(query).send().unwrap().json().unwrap();
    column(answer["incidents"].as_array().unwrap_or_else(|| panic!("{answer}")), "id")
}

#[test]
fn every_word_is_found_in_any_case_and_none_is_a_wildcard() {
    let scratch = house("");
    let daemon = Daemon::start(&scratch);
    log(
        &scratch,
        &daemon,
        &["drip Große Küche", "drip 100% es_extended", "drip 1000 es-extended", "drip ВАННА"],
    );
    for (words, ids) in [
        ("KÜCHE grosse", &["1"][..]),
        ("küche ванна", &[]),
        ("ванна", &["4"]),
        ("100%", &["2"]),
        ("_", &["2"]),
        ("house/drip extended", &["3", "2"]),
        ("summary", &[]),
        ("", &["4", "3", "2", "1"]),
    ] {
        assert_eq!(found(&daemon, "token", &[("q", words)]), ids, "{words}");
    }
    assert_eq!(column(&daemon.ask(&["alerts", "-s", "ванна", "--json"]).findings(), "id"), ["4"]);
    assert_has(&refusal(&daemon, &["alerts", "-s", &"x".repeat(501)]), "500 bytes at most");
}

#[test]
fn a_search_reaches_past_a_page_and_can_itself_be_paged() {
    let scratch = house("");
    let daemon = Daemon::start(&scratch);
    let lines: Vec<String> = (0..520).map(|room| format!("drip room {room}")).collect();
    log(&scratch, &daemon, &["fire attic", "fire shed"]);
    log(&scratch, &daemon, &lines.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(found(&daemon, "token", &[("q", "fire"), ("limit", "1")]), ["2"]);
    assert_eq!(found(&daemon, "token", &[("q", "fire"), ("before", "2")]), ["1"]);
    assert_in_order(
        &daemon.ask(&["status"]).stdout,
        &["522 open incidents", "on fire", "and 512 more"],
    );
}

#[test]
fn a_search_finds_nothing_that_is_masked_for_its_caller() {
    let server = FxServer::start();
    let scratch = house(&rcon(&server));
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", &format!("drip {PASSWORD} ann@example.com\n"));
    daemon.await_count("drip", 1);
    let count = |token, word| found(&daemon, token, &[("q", &format!("drip {word}"))]).len();
    let words = [&PASSWORD[..5], "[secret]", "ann@", "[email]"];
    assert_eq!(words.map(|word| count("token", word)), [0, 1, 1, 0]);
    assert_eq!(words.map(|word| count("agent-token", word)), [0, 1, 0, 1]);
}

#[test]
fn since_takes_what_was_seen_or_still_open_then() {
    let scratch = house("");
    let daemon = Daemon::start(&scratch);
    log(&scratch, &daemon, &["drip hall", "drip bath", "drip shed"]);
    let resolve =
        |id| column(&daemon.ask(&["resolve", id, "--json"]).findings(), "resolved_at").remove(0);
    let first = resolve("1");
    let second = resolve("2");
    let since = |time: &str| found(&daemon, "token", &[("since", time)]);
    assert_eq!(
        [since(&first), since("1h"), since("1900-01-01T00:00:00+01:00")],
        [["3", "2", "1"]; 3]
    );
    assert_eq!(since(&second), ["3", "2"]);
    assert_eq!(since("0s"), ["3"]);
    let listed = |time| daemon.ask(&["alerts", "--since", time, "--json"]).findings().len();
    assert_eq!([listed("yesterday"), listed(&second), listed("0s")], [3, 2, 1]);
    assert_has(&refusal(&daemon, &["alerts", "--since", "2999-01-01"]), "has not come yet");
    let request = daemon.request("GET", "/api/v1/incidents?since=soon");
    assert_eq!(request.bearer_auth(daemon.token("token")).send().unwrap().status(), 400);
}

#[test]
fn pages_by_latest_occurrence_repeat_nothing_and_have_a_total() {
    let scratch = house("");
    let daemon = Daemon::start(&scratch);
    for line in ["drip a", "drip b", "fire c", "drip d", "drip e", "drip a"] {
        log(&scratch, &daemon, &[line]);
    }
    let page = |query: &str| daemon.described(&format!("incidents?{query}"));
    let ids = |page: &Value| column(page["incidents"].as_array().unwrap(), "id").join(" ");
    let after =
        |query: &str, page: &Value| format!("{query}&cursor={}", page["next"].as_str().unwrap());
    assert_eq!((ids(&page("")), page("")["total"].clone()), ("5 4 3 2 1".into(), Value::Null));
    assert_eq!(ids(&page(&after("limit=2", &page("limit=2")))), "3 2");

    let query = "order=last-seen&total=true&limit=2&q=DRIP";
    let first = page(query);
    assert_eq!((ids(&first), &first["total"]), ("1 5".into(), &json!(4)));
    log(&scratch, &daemon, &["drip e", "drip f"]);
    let second = page(&after(query, &first));
    assert_eq!(
        (ids(&second), &second["total"], &second["next"]),
        ("4 2".into(), &json!(5), &Value::Null)
    );

    daemon.ask(&["ack", "2"]);
    for (filter, wanted) in [
        ("rule=fire", "3"),
        ("rule=house/fire&min_severity=critical", "3"),
        ("rule=other/fire", ""),
        ("rule=drip&state=acknowledged", "2"),
    ] {
        let found = page(&format!("{filter}&total=true"));
        assert_eq!(
            (ids(&found), &found["total"]),
            (wanted.into(), &json!(wanted.len())),
            "{filter}"
        );
    }
    for unfit in [after("order=first-seen", &first), "cursor=x".into(), "order=oldest".into()] {
        let route = format!("incidents?{unfit}");
        assert_eq!(daemon.send_as(&daemon.token("token"), "GET", &route, &Value::Null).0, 400);
    }
}
