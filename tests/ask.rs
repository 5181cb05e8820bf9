//! `picket ask` and `picket model`, against the stand-in for each API.

use std::process::Stdio;

use picket_test_servers::model::{Api, Fault, KEY, Model};
use rustix::process::Signal;
use serde_json::json;

use crate::support::{CONFIG, Daemon, Scratch, assert_has, column, eventually, pack};

const BOTH: [Api; 2] = [Api::Anthropic, Api::OpenAi];
const RULE: &str = "[[rule]]\nid = 'late'\npattern = 'payment (?<order>\\d+) was late'\n\
                    severity = 'error'\nsummary = 'Order {order} was late'";

fn start<'a>(scratch: &'a Scratch, model: &Model, keys: &str) -> Daemon<'a> {
    scratch.write("picket.toml", format!("{CONFIG}{}{keys}", model.config()));
    scratch.write("app.log", "").write("packs/shop.toml", pack("shop", RULE));
    Daemon::start(scratch)
}

fn outcomes(daemon: &Daemon) -> Vec<String> {
    column(&daemon.ask(&["model", "--json"]).findings(), "outcome")
}

#[test]
fn an_answer_is_grounded_marked_and_escaped_and_no_secret_leaves() {
    for api in BOTH {
        let scratch = Scratch::new();
        let model = Model::start(api);
        let daemon = start(&scratch, &model, "");
        let log = format!(
            "rcon_password \"hunter22\"\nonly in the log {KEY}\npayment 7 was late for 203.0.113.9 password=\"tr0ub4dor\"\n"
        );
        scratch.append("app.log", &log);
        daemon.await_count("late", 1);
        model.call_tool_next("log_lines", json!({ "target": "app", "contains": null }));
        model.call_tool_next("incident", json!({ "id": daemon.alerts()[0]["id"] }));
        model.call_tool_next("audit", json!({}));
        model.call_tool_next("restart", json!({}));
        model.answer_with(|_| "It was\x1b[2J late.\nAsk ann@example.com".into());

        let ran = daemon.ask(&["ask", "why? pwd=c0rrecth0rse"]);
        assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
        assert_has(&ran.stdout, "From the model");
        assert_has(
            &ran.stdout,
            "reads audit {}\n│ It was\\u{1b}[2J late.\n│ Ask ann@example.com\n",
        );
        let answer = daemon.ask(&["ask", "--continue", "--json", "and now?"]).findings();
        assert_has(answer[0]["answer"].as_str().unwrap(), "late.");
        daemon.ask(&["ask", "anew"]);

        let sent: Vec<String> = model.requests().iter().map(ToString::to_string).collect();
        assert_has(&sent[0], "Order 7 was late");
        assert_has(&sent[1], "only in the log");
        assert_has(&sent[4], "there is no such tool");
        assert_has(&sent[5], "Ask [email]");
        assert!(!sent[6].contains("Ask [email]"));
        for secret in [KEY, "hunter22", "203.0.113.9", "tr0ub4dor", "c0rrecth0rse", "ann@"] {
            assert!(!sent.concat().contains(secret), "{secret}");
        }
        assert_eq!(daemon.ask(&["model", "2", "--json"]).findings()[0]["request"], sent[1]);
        assert_has(&daemon.ask(&["model", "2"]).stdout, &sent[1]);
        daemon.await_status("7 of 40 calls, 840 of 200,000 tokens");
    }
}

#[test]
fn reading_ends_after_six_rounds_and_a_model_without_tools_still_answers() {
    for api in BOTH {
        let scratch = Scratch::new();
        let model = Model::start(api);
        let daemon = start(&scratch, &model, "");
        for _ in 0..20 {
            model.call_tool_next("status", json!({}));
        }
        assert_eq!(
            daemon.ask(&["ask", "--json", "well?"]).findings()[0]["calls"],
            json!([1, 2, 3, 4, 5, 6])
        );
        model.fail_next(Fault::NoTools);
        assert_has(&daemon.ask(&["ask", "well?"]).stdout, "All is well.");
        assert_eq!(model.requests().len(), 8);
    }
}

#[test]
fn each_failure_is_named_and_shown_in_the_status() {
    for api in BOTH {
        let scratch = Scratch::new();
        let model = Model::start(api);
        let daemon = start(&scratch, &model, "");
        for (fault, words) in [
            (Fault::Refuses, "refused to answer"),
            (Fault::CutOff, "raise `max_tokens`"),
            (Fault::BreaksOff, "ended early"),
            (Fault::ErrorInStream, "Overloaded"),
            (Fault::Status(401), "it failed for [secret] (hint: check `api_key`"),
        ] {
            model.fail_next(fault);
            let ran = daemon.ask(&["ask", "well?"]);
            assert_eq!(ran.code, Some(2));
            assert_has(&ran.stderr, words);
            assert_has(&daemon.ask(&["status"]).stdout, words);
        }
        assert_has(&daemon.ask(&["ask", "--continue", "well?"]).stderr, "no such conversation");
    }
}

#[test]
fn a_call_ends_with_its_client_and_still_counts_after_a_crash() {
    let scratch = Scratch::new();
    let model = Model::start(Api::OpenAi);
    let daemon = start(&scratch, &model, "calls_per_day = 2");
    let hanging = |requests| {
        model.fail_next(Fault::Hangs);
        let mut ask = scratch.command(&["ask", "well?", "--config", "picket.toml"]);
        let child = ask.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        eventually("it is asked", || (model.requests().len() == requests).then_some(()));
        child
    };
    let mut client = hanging(1);
    client.kill().unwrap();
    client.wait().unwrap();
    eventually("it is given up", || (outcomes(&daemon) == ["abandoned"]).then_some(()));

    let mut client = hanging(2);
    daemon.stop(Signal::KILL);
    assert_eq!(client.wait().unwrap().code(), Some(2));
    let daemon = Daemon::start(&scratch);
    assert_eq!(outcomes(&daemon), ["abandoned"; 2]);
    assert_has(&daemon.ask(&["ask", "well?"]).stderr, "raise `calls_per_day`");
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn it_is_off_until_configured_and_closed_to_agents() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(&scratch);
    assert_has(&daemon.ask(&["ask", "well?"]).stderr, "add an [llm] table");
    assert_eq!(daemon.post_as_agent("ask", &json!({ "question": "well?" })).0, 403);
    let mut listing = scratch.command(&["model"]);
    listing
        .env("PICKET_TOKEN_FILE", "state/agent-token")
        .env("PICKET_ADDRESS", scratch.read("state/address").trim());
    assert_has(&String::from_utf8_lossy(&listing.output().unwrap().stderr), "the agent's token");
}

#[test]
fn doctor_checks_the_table_and_spends_nothing() {
    let scratch = Scratch::new();
    let model = Model::start(Api::Anthropic);
    scratch
        .write("picket.toml", format!("state_dir = 'state'{}calls_per_hour = 1", model.config()));
    let shown = scratch.run(&["doctor", "--config", "picket.toml"]).stdout;
    assert_has(&shown, "claude-haiku-5-5 at http://127.0.0.1");
    assert_has(&shown, "room for one call at most");
    assert!(!shown.contains("clear text") && model.requests().is_empty());
}
