//! On the real ntfy.

use picket_test_servers::ntfy::{GUARDED_TOPIC, Ntfy, OPEN_TOPIC, PASSWORD, TOKEN, USER};

use super::*;
use crate::support::column;

fn channel(url: &str) -> String {
    format!("[[notify]]\nkind = 'ntfy'\nurl = '{url}'\n")
}

/// What a subscriber gets.
fn messages(url: &str) -> Vec<Value> {
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    let answer = client.get(format!("{url}/json?poll=1")).send().unwrap();
    let lines = answer.error_for_status().unwrap().text().unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_subscriber_gets_an_alarm_its_all_clear_and_a_hostile_line_as_text() {
    let server = Ntfy::start();
    let url = server.url(OPEN_TOPIC);
    let scratch = scratch(&channel(&url));
    let _daemon = Daemon::start(&scratch);
    let hostile = format!("broke =?utf-8?b?aGk=?= https://x.example {}", "汉<\"".repeat(2000));
    for (index, line) in ["down east", "up east", &hostile].iter().enumerate() {
        scratch.append("app.log", &format!("{line}\n"));
        await_many(index + 1, || messages(&url));
    }
    let got = messages(&url);
    assert_eq!(column(&got, "priority"), ["5", "3", "4"]);
    assert_eq!(got[0]["title"], "CRITICAL on app: The link east is down");
    assert_has(text(&got[0]["message"]), "| down east");
    assert_eq!(got[0]["click"], LINK);
    assert_has(text(&got[1]["title"]), "ALL CLEAR on app: The link east is up again");
    assert_has(&text(&got[2]["title"]).replace('\u{200b}', ""), "Broken: =?utf-8?b?aGk=?= https");
    assert!(!got[2].to_string().contains("https://x.example") && got[2]["attachment"].is_null());
}

#[test]
fn a_guarded_topic_gets_what_was_waiting_once_there_is_a_token() {
    let server = Ntfy::start();
    let url = server.url(GUARDED_TOPIC);
    let scratch = scratch(&channel(&url));
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "broke a\n");
    assert_has(&await_error(&daemon, "refused"), "check `token`");
    configure(&scratch, &format!("{}token = '{TOKEN}'", channel(&url)));
    assert_eq!(await_many(1, || messages(&url))[0]["title"], "ERROR on app: Broken: a");

    configure(&scratch, &channel(&url.replace("://", &format!("://{USER}:{PASSWORD}@"))));
    assert_eq!(test_message(&scratch, &[]).stdout, "ntfy: delivered\n");
    configure(&scratch, &channel(&server.url("settings")));
    assert_has(&test_message(&scratch, &[]).stdout, "choose another topic");
}
