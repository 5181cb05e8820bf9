//! HTTPS from certificate files, and the manual's recipe on real Caddy.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;

use picket_test_servers::caddy::Caddy;
use reqwest::Certificate;
use reqwest::blocking::Client;
use serde_json::json;

use super::{PASSWORD, answer, text};
use crate::support::{CONFIG, Daemon, Scratch, assert_has, eventually, repository};

const NAME: &str = "picket.test";
const TLS: &str = "[tls]\nlisten = '127.0.0.1:0'\ncertificate = 'cert.pem'\nkey = 'key.pem'\n";

fn config(tables: &str) -> String {
    format!("public_url = 'https://{NAME}'\n{CONFIG}{tables}")
}

/// Writes a self-signed pair, and gives the certificate.
fn issue(scratch: &Scratch, certificate: &str, key: &str) -> String {
    let words = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={NAME} \
         -addext subjectAltName=DNS:{NAME} -addext basicConstraints=critical,CA:FALSE \
         -out {certificate} -keyout {key}"
    );
    assert!(scratch.program("openssl").args(words.split(' ')).output().unwrap().status.success());
    scratch.read(certificate)
}

/// It trusts this certificate alone, and finds [`NAME`] at this address.
fn client(trusted: &str, address: SocketAddr) -> Client {
    let trusted = Certificate::from_pem(trusted.as_bytes()).unwrap();
    Client::builder().no_proxy().tls_certs_only([trusted]).resolve(NAME, address).build().unwrap()
}

fn https_address(scratch: &Scratch) -> SocketAddr {
    eventually("HTTPS is served", || {
        scratch.read("daemon.err").rsplit_once("serving HTTPS on ")?.1.lines().next()?.parse().ok()
    })
}

/// Follows a new user's link, signs in again as a second device would, and gives that session.
fn join(daemon: &Daemon, client: &Client) -> String {
    let link = text(&daemon.user("add ana --role staff")["link"]);
    let (site, invitation) = link.split_once("/#invitation=").unwrap();
    assert_has(&client.get(site).send().unwrap().text().unwrap(), "<title>Picket");
    let post = |route| client.post(format!("{site}/api/v1/{route}")).header("origin", site);
    let choice = post("invitation").bearer_auth(invitation).json(&json!({ "password": PASSWORD }));
    assert_eq!(answer(choice).0, 200);
    text(&answer(post("sessions").basic_auth("ana", Some(PASSWORD))).1["token"])
}

fn assert_live_log_flows(scratch: &Scratch, client: &Client, session: &str) {
    let stream = client.get(format!("https://{NAME}/api/v1/live")).bearer_auth(session).send();
    scratch.append("app.log", "said just now\n");
    assert!(
        BufReader::new(stream.unwrap()).lines().any(|line| line.unwrap().contains("said just now"))
    );
}

#[test]
fn a_renewed_certificate_is_taken_up_and_a_bad_one_leaves_the_last() {
    let scratch = Scratch::new();
    let first = issue(&scratch, "cert.pem", "key.pem");
    let daemon = Daemon::start(scratch.write("picket.toml", config(TLS)).write("app.log", ""));
    let address = https_address(&scratch);
    let session = join(&daemon, &client(&first, address));
    assert_live_log_flows(&scratch, &client(&first, address), &session);
    let serves = |trusted: &str| {
        let request = client(trusted, address).get(format!("https://{NAME}/api/v1/me"));
        request.bearer_auth(&session).send().is_ok_and(|response| response.status() == 200)
    };

    let second = issue(&scratch, "cert.new", "key.new");
    scratch.rename("cert.new", "cert.pem");
    assert_has(
        &daemon.await_status("its key is not the one in"),
        "the last good certificate stays",
    );
    assert_has(&daemon.ask(&["doctor"]).stdout, "its key is not the one in");
    assert!(serves(&first) && !serves(&second));
    scratch.rename("key.new", "key.pem");
    eventually("the new one is served", || serves(&second).then_some(()));
    eventually("the error has gone", || (daemon.status()["errors"] == json!([])).then_some(()));
    assert!(!serves(&first));

    scratch.write("picket.toml", config(""));
    eventually("HTTPS has stopped", || (!serves(&second)).then_some(()));
}

#[test]
fn bad_files_are_named_and_stop_only_https() {
    let scratch = Scratch::new();
    scratch.write("picket.toml", format!("{CONFIG}{TLS}"));
    assert_has(
        &scratch.run(&["run", "--config", "picket.toml"]).stderr,
        "needs an https `public_url`",
    );

    let daemon = Daemon::start(scratch.write("picket.toml", config(TLS)));
    assert_has(&daemon.await_status("cert.pem: cannot read it"), "so HTTPS is off");
    issue(&scratch, "key.pem", "cert.pem");
    daemon.await_status("it holds no whole certificate");
    let certificate = issue(&scratch, "cert.pem", "key.new");
    daemon.await_status("it holds no private key");
    scratch.rename("key.new", "key.pem");
    let health =
        client(&certificate, https_address(&scratch)).get(format!("https://{NAME}/healthz"));
    assert_eq!(answer(health).0, 200);
}

#[test]
fn the_manuals_caddyfile_works_and_without_tls_no_password_is_taken() {
    let scratch = Scratch::new();
    let daemon = Daemon::start(scratch.write("picket.toml", config("")).write("app.log", ""));
    let manual = fs::read_to_string(repository().join("docs/team.md")).unwrap();
    let recipe = manual.split_once("```caddyfile\n").unwrap().1.split_once("```").unwrap().0;
    let recipe = recipe.replace("127.0.0.1:7411", &scratch.read("state/address"));
    let sites = [NAME, "http://picket.test"].map(|site| recipe.replace("picket.example.com", site));
    let caddy = Caddy::start(&sites.concat());
    let secure = client(&caddy.authority(), caddy.https);
    eventually("Caddy has a certificate", || {
        secure.get(format!("https://{NAME}/healthz")).send().ok()
    });
    let session = join(&daemon, &secure);
    assert_live_log_flows(&scratch, &secure, &session);

    let guess =
        secure.post(format!("https://{NAME}/api/v1/sessions")).basic_auth("ana", Some("wrong"));
    assert_eq!(answer(guess.header("x-forwarded-for", "192.0.2.1")).0, 401);
    assert_has(&scratch.read("daemon.err"), "a wrong password was given for ana, from 127.0.0.1");

    let plain = client(&caddy.authority(), caddy.http);
    let post = |route| {
        plain.post(format!("http://{NAME}/api/v1/{route}")).header("x-forwarded-proto", "https")
    };
    let invitation = text(&daemon.user("add bo --role staff")["invitation"]);
    for request in [
        post("sessions").basic_auth("ana", Some(PASSWORD)),
        post("invitation").bearer_auth(invitation).json(&json!({ "password": PASSWORD })),
    ] {
        assert_has(&text(&answer(request).1["error"]), "no password over plain HTTP");
    }
}
