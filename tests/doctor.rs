use std::fs;
use std::os::unix::fs::PermissionsExt;

use picket_test_servers::fxserver::{self, FxServer};
use picket_test_servers::mariadb::{self, MariaDb};
use picket_test_servers::sshd::Sshd;
use picket_test_servers::txadmin::{self, TxAdmin, Version};

use crate::support::targets::{database, log, panel, rcon, ssh, target};
use crate::support::{Ran, Scratch, assert_has};

fn doctor(scratch: &Scratch, config: &str, mode: u32) -> Ran {
    scratch.write("picket.toml", config);
    fs::set_permissions(scratch.path("picket.toml"), fs::Permissions::from_mode(mode)).unwrap();
    scratch.run(&["doctor", "--json", "--config", "picket.toml"])
}

/// Formats each problem as `grade part: message -> hint`.
fn troubles(ran: &Ran) -> String {
    let troubles = ran.json().into_iter().filter(|check| check["grade"] != "ok");
    let line = |check: serde_json::Value| {
        let [grade, part, message, hint] =
            ["grade", "part", "message", "hint"].map(|key| check[key].as_str().expect(key));
        format!("{grade} {part}: {message} -> {hint}\n")
    };
    troubles.map(line).collect()
}

#[test]
fn a_sound_setup_passes_and_each_fault_comes_with_its_mend() {
    let sshd = Sshd::start();
    let mariadb = MariaDb::start();
    let server = FxServer::start();
    let scratch = Scratch::new();
    let current = TxAdmin::start(Version::V8);
    let old = TxAdmin::start(Version::V6);
    fs::write(sshd.home().join("fx.log"), "").unwrap();
    let query = "[[target.query]]\nname = 'one'\nsql = 'SELECT {n}'\nargs.n = 'integer'";
    let tables = [
        log("fx.log"),
        ssh(&sshd, sshd.address()),
        rcon(&server),
        panel(&current),
        database(&mariadb),
    ];
    let command = "[[target.log]]\nargv = ['tail', '-F', 'fx.log']";
    let sound = target(&[&tables.join("\n"), "tunnel = true", query, command]);
    let ran = doctor(&scratch, &sound, 0o600);
    assert_eq!((ran.code, troubles(&ran).as_str()), (Some(0), ""));

    mariadb.sql(&format!("GRANT DELETE ON game.* TO {}@'127.0.0.1'", mariadb::READ_USER));
    server.set_password("another");
    let faulty =
        sound.replace(&current.url(), &old.url()).replace("'fx.log'\n", "'fxserver.log'\n");
    let ran =
        doctor(&scratch, &faulty.replace("{n}", "\"{n}\"").replace("'tail'", "'tial'"), 0o644);
    let found = troubles(&ran);
    for part in [
        "warning config: other users can read the secrets in it -> run `chmod 600",
        "failed rcon: ",
        "failed txadmin: ",
        "warning mariadb: ",
        "DELETE",
        "fxserver.log is not there",
        "only in txAdmin's server.log",
        "failed log: there is no program `tial`",
        "failed query: one: ",
    ] {
        assert_has(&found, part);
    }
    assert_eq!(ran.code, Some(1));
    for secret in [fxserver::PASSWORD, txadmin::PASSWORD, mariadb::READ_PASSWORD] {
        assert!(!ran.stdout.contains(secret));
    }
}

#[test]
fn a_host_is_trusted_only_by_its_fingerprint() {
    let sshd = Sshd::start();
    let scratch = Scratch::new();
    let listed = scratch.program("ssh-keygen").arg("-lf").arg(sshd.known_hosts()).output().unwrap();
    let fingerprint =
        String::from_utf8(listed.stdout).unwrap().split(' ').nth(1).unwrap().to_owned();
    fs::write(sshd.known_hosts(), "").unwrap();
    let config = target(&[&ssh(&sshd, sshd.address())]);
    assert_has(&troubles(&doctor(&scratch, &config, 0o600)), "picket trust rp");

    let trust =
        |more: &[&str]| scratch.run(&[&["trust", "rp", "--config", "picket.toml"], more].concat());
    for refused in [trust(&[]), trust(&["--fingerprint", "SHA256:other"])] {
        assert_has(&refused.stdout, &fingerprint);
        assert_eq!(refused.code, Some(2));
    }
    assert_eq!(fs::read_to_string(sshd.known_hosts()).unwrap(), "");
    assert_eq!(trust(&["--fingerprint", &fingerprint]).code, Some(0));
    assert_eq!(doctor(&scratch, &config, 0o600).code, Some(0));
}
