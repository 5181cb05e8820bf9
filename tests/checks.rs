//! `[[target.check]]` in the real daemon, against real ports and certificates.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use picket_test_servers::tls::TlsServer;
use picket_test_servers::webhook::{Service, Webhook};
use rustix::process::Signal;
use serde_json::json;

use crate::incidents::await_messages;
use crate::support::targets::target;
use crate::support::{Daemon, Scratch, assert_has, column, eventually};

/// A web server whose next requests fail, as many as it is told.
struct Site {
    address: SocketAddr,
    failures: Arc<AtomicI32>,
}

impl Site {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { address: listener.local_addr().unwrap(), failures: Arc::default() };
        let failures = site.failures.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head = BufReader::new(&stream).lines().map_while(Result::ok);
                head.take_while(|line| !line.is_empty()).for_each(drop);
                let status = if failures.fetch_sub(1, Ordering::SeqCst) > 0 { 502 } else { 200 };
                let _ = write!(stream, "HTTP/1.0 {status} Whatever\r\n\r\nall is well");
            }
        });
        site
    }

    fn fail(&self, times: i32) {
        self.failures.store(times, Ordering::SeqCst);
    }
}

fn check(keys: &str) -> String {
    format!("[[target.check]]\n{keys}\n")
}

#[test]
fn a_page_that_is_down_is_one_message_and_one_all_clear_across_restarts() {
    let hook = Webhook::start(Service::Plain);
    let site = Site::start();
    let shop = check(&format!("name = 'Shop'\nhttp = 'http://{}/'\nevery = '1s'", site.address));
    let scratch = Scratch::new();
    scratch.write("picket.toml", target(&[&shop, &hook.config()]));
    site.fail(2);
    let daemon = Daemon::start(&scratch);
    daemon.await_connector("check: Shop", "up");
    assert!(daemon.alerts().is_empty());

    site.fail(i32::MAX);
    let alarm = await_messages(&hook, 1).remove(0);
    assert_eq!(json!([alarm["title"], alarm["severity"]]), json!(["Shop is down", "error"]));
    assert_has(&alarm.to_string(), "it answers with status 502");
    daemon.await_status("status 502");

    daemon.stop(Signal::KILL);
    let daemon = Daemon::start(&scratch);
    daemon.await_count("check-down", 2);
    daemon.stop(Signal::KILL);
    site.fail(0);
    let _daemon = Daemon::start(&scratch);
    let all_clear = await_messages(&hook, 2).remove(1);
    assert_eq!(all_clear["title"], "Shop is up again");
}

#[test]
fn a_certificate_warns_early_and_recovers_when_it_is_renewed_or_its_check_leaves() {
    let [expiring, expired, renewed] = [10, -1, 80].map(TlsServer::start);
    let certificate = |name: &str, server: &TlsServer| {
        check(&format!("name = '{name}'\ncertificate = '{}'", server.address()))
    };
    let scratch = Scratch::new();
    let authorities = [&expiring, &renewed]
        .map(|server| std::fs::read_to_string(server.certificate()).unwrap())
        .concat();
    scratch.write("authorities.pem", authorities);
    let trust = [("SSL_CERT_FILE", scratch.path("authorities.pem").display().to_string())];
    scratch
        .write("picket.toml", target(&[&certificate("a", &expiring), &certificate("b", &expired)]));
    let daemon = Daemon::start_with(&scratch, &trust);
    let mut alerts =
        eventually("both are told", || Some(daemon.alerts()).filter(|alerts| alerts.len() == 2));
    alerts.sort_by_key(|alert| alert["key"].to_string());
    assert_eq!(column(&alerts, "severity"), ["warning", "critical"]);
    assert_has(&alerts[0].to_string(), "expires in 10 days");

    scratch.write("picket.toml", target(&[&certificate("a", &renewed)]));
    eventually("both have recovered", || {
        (column(&daemon.alerts(), "resolved_by") == ["recovery"; 2]).then_some(())
    });
    daemon.await_status("days_left 80");
}

#[test]
fn doctor_tries_each_check() {
    let site = Site::start();
    let tls = TlsServer::start(5);
    let http = format!("http = 'http://{}/'", site.address);
    let tcp = format!("tcp = '{}'\nsend = \"GET /\\n\\n\"", site.address);
    let certificate = format!("certificate = '{}'", tls.address());
    let cases = [
        (format!("{http}\ntext = 'is well'"), " is up"),
        (format!("{http}\ntext = 'is ill'"), ": its answer lacks the expected text"),
        (format!("{http}\nstatus = 204"), ": it answers with status 200, not 204"),
        (format!("{tcp}\ntext = '200'"), " is up"),
        (certificate.clone(), ": the certificate is not trusted"),
        (format!("{certificate}\nself_signed = true"), ": the certificate has 5 days left"),
    ];
    let checks: String = (cases.iter().enumerate())
        .map(|(number, (keys, _))| check(&format!("name = 'c{number}'\n{keys}")))
        .collect();
    let ran = Scratch::new().write("picket.toml", target(&[&checks])).run(&[
        "doctor",
        "--config",
        "picket.toml",
    ]);
    for (number, (_, words)) in cases.iter().enumerate() {
        assert_has(&ran.stdout, &format!("c{number}{words}"));
    }
    assert!(ran.code != Some(0) && !ran.stdout.contains("follows no log"));
}

#[test]
fn mistakes_in_a_check_are_named() {
    let cases = [
        ("name = 'a'", "checks nothing"),
        ("http = 'http://a.invalid'\ntcp = 'a.invalid:1'", "several things"),
        ("http = 'a.invalid'", "write the whole URL"),
        ("tcp = 'a.invalid'", "a host and a port"),
        ("certificate = 'https://a.invalid'", "only a host"),
        ("tcp = 'a.invalid:1'\nstatus = 200", "for a check with `http`"),
        ("http = 'http://a.invalid'\nstatus = 20", "no HTTP status"),
        ("http = 'http://a.invalid'\nname = ''", "cannot be a check's name"),
        (
            "http = 'http://a.invalid/x'\n[[target.check]]\nhttp = 'https://a.invalid/y'",
            "two checks are called `a.invalid`",
        ),
    ];
    let scratch = Scratch::new();
    for (keys, words) in cases {
        scratch.write("c.toml", target(&[&check(keys)]));
        assert_has(&scratch.run(&["scan", "-", "--config", "c.toml"]).stderr, words);
    }
}
