//! On a real SMTP server.

use picket_test_servers::smtp::{CLOSED_MAILBOX, PASSWORD, SPAM_WORD, Security, Smtp, USER};
use serde_json::json;

use super::*;
use crate::support::column;

const TO_ANN: &str = "to = 'ann@example.com'";

fn channel(server: &Smtp, keys: &str) -> String {
    format!("[[notify]]\nkind = 'email'\naddress = '{}'\n{keys}", server.address())
}

fn with_login(server: &Smtp, tls: &str) -> String {
    channel(server, &format!("{TO_ANN}\ntls = '{tls}'\nuser = '{USER}'\npassword = '{PASSWORD}'"))
}

/// Runs Picket on a machine that trusts the server's certificate.
fn run_trusting(server: &Smtp, config: &str, words: &[&str]) -> Ran {
    let scratch = scratch(config);
    let mut command = scratch.command(&[words, &["--config", "picket.toml"]].concat());
    command.env("SSL_CERT_FILE", server.ca_file()).output().unwrap().into()
}

#[test]
fn each_address_gets_a_well_formed_mail_in_which_a_log_line_stays_text() {
    let server = Smtp::start(Security::Relay);
    let keys = format!("from = '{USER}'\nto = ['ann@example.com', 'bo@example.com']");
    let scratch = scratch(&channel(&server, &keys));
    let _daemon = Daemon::start(&scratch);
    let what = format!("Tür =?utf-8?q?=0D=0ABcc:_x?= {}", "汉".repeat(60));
    scratch.append("app.log", &format!("broke {what}\n"));
    let mail = await_many(2, || server.mail());
    assert_eq!(column(&mail, "recipients"), [r#"["ann@example.com"]"#, r#"["bo@example.com"]"#]);
    let headers = &mail[0]["headers"];
    let subject = text(&headers["subject"]).replace('\u{200b}', "");
    assert_has(&subject, &format!("ERROR on app: Broken: {}", &what[..60]));
    assert_eq!(
        json!([headers["from"], headers["auto-submitted"], headers["bcc"], mail[0]["defects"]]),
        json!([format!("Picket <{USER}>"), "auto-generated", null, 0])
    );
    assert_has(text(&headers["content-type"]), "text/plain");
    assert_has(text(&mail[0]["text"]), &format!("| broke {what}\n\n{LINK}"));
}

#[test]
fn a_login_works_over_either_kind_of_tls_and_doctor_tries_it_without_sending() {
    for (security, tls) in [(Security::StartTls, "starttls"), (Security::Implicit, "implicit")] {
        let server = Smtp::start(security);
        let config = with_login(&server, tls);
        assert_has(&run_trusting(&server, &config, &["doctor"]).stdout, "email takes the login");
        let wrong = run_trusting(&server, &config.replace(PASSWORD, "mistyped"), &["doctor"]);
        assert_has(&wrong.stdout, "check `user` and `password`");
        assert!(server.mail().is_empty());
        let ran = run_trusting(&server, &config, &["notify", "test"]);
        assert_eq!(ran.stdout, "email: delivered\n");
        assert_eq!(server.mail()[0]["headers"]["subject"], "INFO on picket: This is a test");
    }
}

#[test]
fn nothing_is_sent_without_the_tls_and_the_login_that_were_asked_for() {
    let relay = Smtp::start(Security::Relay);
    let guarded = Smtp::start(Security::StartTls);
    for (config, said) in [
        (with_login(&relay, "starttls"), "does not offer STARTTLS"),
        (with_login(&relay, "implicit"), "check the port in `address`, and `tls`"),
        (with_login(&relay, "none"), "takes no password"),
        (with_login(&guarded, "starttls"), "a certificate that this machine trusts"),
        (channel(&guarded, &format!("{TO_ANN}\nfrom = '{USER}'")), "it wants a login, or TLS"),
    ] {
        let ran = test_message(&scratch(&config), &[]);
        assert_has(&ran.stdout, said);
        assert_eq!((ran.code, ran.stdout.contains(PASSWORD)), (Some(1), false));
    }
    assert!(relay.mail().is_empty() && guarded.mail().is_empty());
}

#[test]
fn a_closed_mailbox_and_a_filter_hold_up_nobody_else_and_a_busy_server_loses_nothing() {
    let server = Smtp::start(Security::Relay);
    let keys = format!("from = '{USER}'\nto = ['{CLOSED_MAILBOX}', 'ann@example.com']");
    let scratch = scratch(&channel(&server, &keys));
    let daemon = Daemon::start(&scratch);
    scratch.append("app.log", "broke a\n");
    assert_has(&await_error(&daemon, "rejecting"), "not address 1 in `to`: it answered 550");

    scratch.append("app.log", &format!("broke {SPAM_WORD}\n"));
    daemon.await_status("Rejected as spam");
    scratch.append("app.log", "broke b\n");
    await_many(2, || server.mail());

    server.set_busy(true);
    scratch.append("app.log", "broke c\n");
    assert_has(&await_error(&daemon, "retrying"), "451");
    server.set_busy(false);
    // An edit ends the minute's wait.
    configure(&scratch, &channel(&server, &format!("from = '{USER}'\n{TO_ANN}")));
    let headers: Vec<_> =
        await_many(3, || server.mail()).iter().map(|mail| mail["headers"].clone()).collect();
    let wanted = ["a", "b", "c"].map(|what| format!("ERROR on app: Broken: {what}"));
    assert_eq!(column(&headers, "subject"), wanted);
}
