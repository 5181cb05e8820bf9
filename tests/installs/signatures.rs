use std::fs;

use picket_test_servers::releases::Releases;
use rustix::process::Signal;
use serde_json::Value;

use super::{configured, garage};
use crate::support::{CONFIG, Daemon, Ran, Scratch, assert_has};

/// Makes the keys `first` and `second`, which the config trusts, and `stranger`, which it does not.
fn with_keys(signatures: &str) -> Scratch {
    let scratch = configured("");
    for name in ["first", "second", "stranger"] {
        scratch.pack_done(&format!("keygen {name} --no-password"));
    }
    trust(&scratch, signatures, &["first", "second"]);
    scratch
}

fn trust(scratch: &Scratch, signatures: &str, keys: &[&str]) {
    let key =
        |name: &&str| format!("keys.{name} = '''{}'''\n", scratch.read(&format!("{name}.pub")));
    let keys: String = keys.iter().map(key).collect();
    scratch.write("next", format!("{CONFIG}[signatures]\n{signatures}\n{keys}"));
    scratch.rename("next", "picket.toml");
}

fn sign(scratch: &Scratch, file: &str, version: &str, key: &str) {
    scratch.write(file, garage(version, &[])).pack_done(&format!("sign {file} --key {key}.key"));
}

#[test]
fn a_tampered_or_wrongly_signed_download_is_refused_and_nothing_changes() {
    let server = Releases::start();
    let scratch = with_keys("");
    let daemon = Daemon::start(&scratch);
    let release = |version, key| {
        sign(&scratch, "new.toml", version, key);
        server.publish("garage.toml.minisig", scratch.read("new.toml.minisig"));
        server.publish("garage.toml", scratch.read("new.toml"))
    };
    let url = release("1", "stranger");
    scratch.pack_refused(&format!("install {url}"), "not in [signatures.keys]");
    release("1", "first");
    assert_eq!(scratch.pack_done(&format!("install {url}"))["signature"]["signer"], "first");
    daemon.await_pack("garage", "version", "1");

    let anyway = "update garage --allow unsigned,unknown-signer,new-signer";
    server.publish("garage.toml", garage("2", &[]));
    scratch.pack_refused(anyway, "changed since it was signed");
    server.publish("garage.toml.minisig", "<html>");
    scratch.pack_refused(anyway, "not in minisign's format");
    release("2", "stranger");
    scratch.pack_refused("update", "--allow unknown-signer,unsigned");
    release("2", "second");
    scratch.pack_refused("update", "another signer, `second`");
    scratch.write("plain.toml", garage("2", &[]));
    scratch.pack_refused("update garage plain.toml", "--allow unsigned");
    assert_eq!(daemon.pack("garage")["version"], "1");

    scratch.pack_done("update garage --allow new-signer");
    daemon.await_pack("garage", "version", "2");
    assert_eq!(scratch.pack_done("inspect garage")["signature"]["signer"], "second");
}

#[test]
fn no_flag_gets_round_required_signatures() {
    let scratch = with_keys("");
    scratch.write("new.toml", garage("1", &[])).pack_done("install new.toml");
    trust(&scratch, "required = true", &["first"]);
    scratch.write("new.toml", garage("2", &[]));
    scratch.pack_refused("update garage --allow unsigned", "requires signatures");
    sign(&scratch, "new.toml", "2", "stranger");
    scratch.pack_refused("update garage --allow unknown-signer", "requires a trusted one");
    sign(&scratch, "new.toml", "2", "first");
    scratch.pack_done("update");
    scratch.pack_refused("rollback garage", "requires signatures");

    let daemon = Daemon::start(&scratch);
    assert_eq!(daemon.pack("garage")["version"], "2");
    trust(&scratch, "required = true", &["second"]);
    daemon.await_status("which is not trusted");
    daemon.await_pack("garage", "version", Value::Null);
}

#[test]
fn required_signatures_hold_for_dropped_files_unless_they_are_exempt() {
    let scratch = with_keys("required = true");
    scratch.write("packs/learned.toml", garage("1", &[]).replace("garage", "learned"));
    let daemon = Daemon::start(&scratch);
    daemon.await_status("learned.toml: it is not signed");
    assert_eq!(daemon.pack("learned"), Value::Null);
    trust(&scratch, "required = true\nexempt = ['learned.toml']", &["first"]);
    daemon.await_pack("learned", "version", "1");

    sign(&scratch, "packs/garage.toml", "1", "first");
    daemon.await_pack("garage", "version", "1");
    scratch.write("packs/garage.toml", garage("2", &[]));
    daemon.await_status("changed since it was signed");
    assert_eq!(scratch.pack_ran("inspect packs/garage.toml").code, Some(1));
    fs::remove_file(scratch.path("packs/garage.toml.minisig")).unwrap();
    daemon.await_status("garage.toml: it is not signed");
    daemon.stop(Signal::KILL);
    assert_eq!(Daemon::start(&scratch).pack("garage")["version"], "1");
}

#[test]
fn keys_and_signatures_are_interchangeable_with_minisigns() {
    let scratch = with_keys("");
    let minisign = |words: &str| {
        let output = scratch.program("minisign").args(words.split(' ')).output();
        let ran = Ran::from(output.expect("these tests need minisign"));
        assert_eq!(ran.code, Some(0), "{words}: {}", ran.stderr);
    };
    minisign("-G -W -s theirs.key -p theirs.pub");
    trust(&scratch, "", &["first", "theirs"]);
    for key in ["first", "theirs"] {
        sign(&scratch, "new.toml", "1", key);
        minisign(&format!("-V -m new.toml -p {key}.pub"));
        for format in ["-S", "-S -l"] {
            minisign(&format!("{format} -m new.toml -s {key}.key"));
            assert_eq!(scratch.pack_done("inspect new.toml")["signature"]["signer"], key);
        }
    }
}

#[test]
fn a_key_has_a_password_unless_that_is_declined_and_is_never_overwritten() {
    let scratch = configured("");
    let with = |password, words| {
        Ran::from(
            scratch.pack_command(words).env("PICKET_KEY_PASSWORD", password).output().unwrap(),
        )
    };
    scratch.pack_refused("keygen ours", "--no-password");
    scratch
        .append("picket.toml", with("right", "keygen ours").stdout.split_once("\n\n").unwrap().1);
    scratch.pack_refused("keygen ours --no-password", "already there");
    scratch.write("new.toml", garage("1", &[]));
    scratch.pack_refused("sign new.toml --key ours.pub", "not a minisign secret key");
    assert_has(&with("wrong", "sign new.toml --key ours.key").stderr, "Wrong password");
    assert_eq!(with("right", "sign new.toml --key ours.key").code, Some(0));
    assert_eq!(scratch.pack_done("inspect new.toml")["signature"]["signer"], "ours");
}

#[test]
fn a_source_is_held_to_its_signer_after_an_edit_or_a_rollback() {
    let scratch = with_keys("");
    scratch.write("new.toml", garage("0", &[])).pack_done("install new.toml");
    sign(&scratch, "new.toml", "1", "first");
    scratch.pack_done("update");
    scratch.pack_done("rollback garage");
    sign(&scratch, "new.toml", "1", "second");
    scratch.pack_refused("update", "--allow new-signer");
    scratch.pack_done("rollback garage");

    scratch.write("packs/garage.toml", garage("1.1", &[]));
    scratch.pack_done("update garage packs/garage.toml --allow unsigned");
    scratch.write("packs/garage.toml", garage("1.2", &[]));
    scratch.pack_done("update garage packs/garage.toml");
    sign(&scratch, "new.toml", "2", "second");
    scratch.pack_refused("update", "--allow new-signer");
    fs::remove_file(scratch.path("new.toml.minisig")).unwrap();
    scratch.pack_refused("update", "--allow unsigned");
    sign(&scratch, "new.toml", "2", "first");
    assert_eq!(scratch.pack_done("update")["version"], "2");
}

#[test]
fn a_pack_cannot_name_itself_into_an_exemption() {
    let scratch = with_keys("required = true\nexempt = ['garage.toml']");
    scratch.write("new.toml", garage("1", &[])).pack_refused("install new.toml", "--allow exempt");
    scratch.pack_done("install new.toml --allow exempt");
    scratch.write("new.toml", garage("2", &[])).pack_done("update");
}

#[test]
fn a_named_signature_serves_updates_and_no_path_reaches_the_lock() {
    let server = Releases::start();
    let scratch = with_keys("required = true");
    let release = |version| {
        sign(&scratch, "new.toml", version, "first");
        let signature = server.publish("T0KEN/proof", scratch.read("new.toml.minisig"));
        (server.publish("T0KEN/garage.toml", scratch.read("new.toml")), signature)
    };
    let (url, signature) = release("1");
    scratch.pack_done(&format!("install {url} --signature {signature}"));
    for version in ["2", "3"] {
        release(version);
        assert_eq!(scratch.pack_done("update")["version"], version);
    }
    assert!(!scratch.read("picket.lock").contains("T0KEN"));
    fs::remove_dir_all(scratch.path("picket.installed")).unwrap();
    scratch.pack_refused("update", "run `picket pack update garage SOURCE`");
}
