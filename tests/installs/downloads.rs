use picket_test_servers::releases::{Page, Releases, SecureReleases};

use super::{configured, garage};
use crate::support::{Daemon, Ran, assert_has};

#[test]
fn a_live_daemon_follows_install_update_rollback_and_remove() {
    let server = Releases::start();
    let scratch = configured("");
    let daemon = Daemon::start(&scratch);
    let url = server.publish("any-name", garage("1", &[]));
    assert_eq!(scratch.pack_done(&format!("install {url}"))["change"], "installed");
    daemon.await_pack("garage", "version", "1");
    scratch.append("app.log", "stuck shop\n");
    daemon.await_count("stuck", 1);

    assert_eq!(scratch.pack_done("update")["change"], "up-to-date");
    server.publish("any-name", garage("2", &[]));
    assert_eq!(scratch.pack_done("update")["change"], "updated");
    daemon.await_pack("garage", "version", "2");

    scratch.pack_done("rollback garage");
    daemon.await_pack("garage", "version", "1");
    assert_eq!(scratch.read("packs/garage.toml"), garage("1", &[]));

    scratch.pack_done("remove garage");
    daemon.await_pack("garage", "version", serde_json::Value::Null);
    assert_eq!(daemon.status()["errors"], serde_json::json!([]));
    assert_eq!(scratch.path("picket.installed").read_dir().unwrap().count(), 0);
}

#[test]
fn https_needs_a_trusted_certificate_and_never_steps_down_to_http() {
    let secure = SecureReleases::start();
    let plain = Releases::start();
    let scratch = configured("");
    let url = secure.put("garage.toml", "200 OK", &garage("1", &[]));
    let install = |url: &str| {
        let mut command = scratch.pack_command(&format!("install {url}"));
        Ran::from(command.env("SSL_CERT_FILE", secure.certificate()).output().unwrap())
    };
    let redirect = |name, to: &str| {
        secure.put(&format!("{name}.minisig"), "404 Not Found", "");
        secure.put(name, &format!("302 Found\r\nLocation: {to}"), "")
    };
    scratch.pack_refused(&format!("install {url}"), "certificate");

    let down = redirect("down", &plain.publish("garage.toml", garage("1", &[])));
    assert_has(&install(&down).stderr, "redirects to an address that is not HTTPS");
    assert!(plain.requests().is_empty());

    let endless = secure.put("garage.toml.minisig", "200 OK", &"x".repeat(20_000));
    assert_has(&install(endless.trim_end_matches(".minisig")).stderr, "it is over 16 KiB");

    assert_has(&install(&redirect("latest", &url)).stdout, "garage 1: installed");
}

#[test]
fn a_bad_download_changes_nothing_and_shows_no_token() {
    let server = Releases::start();
    let scratch = configured("");
    server.publish("T0KEN/flaky.toml", garage("1", &[]));
    server.put("T0KEN/flaky.toml.minisig", Page::Status(503));
    for (name, page, why) in [
        ("gone", Page::Status(404), "404 Not Found"),
        ("loop", Page::Redirect("loop?T0KEN".into()), "redirects more than 5 times"),
        ("slow", Page::Hangs, "it took over 1s"),
        ("huge", Page::File(vec![0; (64 << 20) + 1]), "over 64 MiB"),
        ("long", Page::File(vec![b'#'; (4 << 20) + 1]), "over 4 MiB"),
        ("page", Page::File("<html>".into()), "/…:1: "),
        ("flaky.toml", Page::File(garage("1", &[]).into()), "503"),
    ] {
        let url = server.put(&format!("T0KEN/{name}"), page).replace("//", "//user:T0KEN@");
        let timeout = if name == "slow" { "1s" } else { "2m" };
        let said =
            scratch.pack_refused(&format!("install {url}?T0KEN -v --timeout {timeout}"), why);
        assert!(!said.contains("T0KEN"), "{said}");
    }
}

#[test]
fn credentials_serve_updates_but_reach_no_other_server_nor_the_lock() {
    let origin = Releases::start();
    let mirror = Releases::start();
    let scratch = configured("");
    let url = origin.put("garage.toml", Page::Redirect(mirror.publish("blob", garage("1", &[]))));
    let url = url.replace("//", "//user:T0KEN@") + "?key=T0KEN";
    let mut said = scratch.pack_ran(&format!("install {url}")).stdout;
    mirror.publish("blob", garage("2", &[]));
    for words in ["update garage", "list", "list --json", &format!("update {url}")] {
        let ran = scratch.pack_ran(words);
        said += &(ran.stdout + &ran.stderr);
    }
    assert_has(&said, "garage 2: updated");
    assert!(!(said + &scratch.read("picket.lock")).contains("T0KEN"));
    assert!(
        origin
            .requests()
            .iter()
            .all(|request| request.authorization.is_some() && request.route.contains("T0KEN"))
    );
    assert!(
        mirror
            .requests()
            .iter()
            .all(|request| request.authorization.is_none() && request.referer.is_none())
    );
}
