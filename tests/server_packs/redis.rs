use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::process::Signal;

use super::{Site, await_incident, listener, with_installed};
use crate::support::targets::log;
use crate::support::{Daemon, Scratch, assert_has, column};

const PASSWORD: &str = "kept from the pack";

/// A Redis server that saves in `data`.
struct Redis {
    site: Site,
    port: u16,
}

impl Redis {
    fn start() -> Self {
        let mut site = Site::new("redis-server", Signal::KILL);
        let port = listener().1;
        let data = site.scratch.path("data");
        fs::create_dir(&data).unwrap();
        fs::set_permissions(&data, Permissions::from_mode(0o777)).unwrap();
        let config =
            format!("bind 127.0.0.1\nport {port}\ndir {data:?}\nrequirepass {PASSWORD:?}\n");
        site.scratch.write("redis.conf", config);
        let mut command = site.program(Path::new("/usr/bin/redis-server"));
        site.process = Some(command.arg("redis.conf").stdout(site.log_file()).spawn().unwrap());
        site.await_text("Ready to accept connections");
        Self { site, port }
    }

    fn run(&self, command: &str) -> String {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        let request = format!("AUTH {PASSWORD:?}\r\n{command}\r\nQUIT\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    fn fail_to_save(&self) {
        self.run("BGSAVE");
        self.site.await_text("Background saving error");
    }

    fn watched(&self, probes: &[&str], keys: &str, password: &str) -> Scratch {
        let tables = format!(
            "{keys}\n[packs.redis-diagnostics]\nsettings.address = '127.0.0.1:{}'\nsecrets.password = '{password}'",
            self.port
        );
        with_installed("redis-diagnostics", probes, &tables)
    }
}

#[test]
fn a_full_server_that_logs_nothing_is_named() {
    let redis = Redis::start();
    let logged = redis.site.scratch.read("log");
    redis.run("CONFIG SET maxmemory 4mb\r\nSETRANGE large 5000000 x");
    assert_has(&redis.run("SET a b"), "-OOM");
    assert_eq!(redis.site.scratch.read("log"), logged);

    let scratch = redis.watched(&["info"], "", PASSWORD);
    let daemon = Daemon::start(&scratch);
    await_incident(&daemon, "redis-full", "of its 4.00M");
    assert_eq!(column(&daemon.alerts(), "rule"), ["redis-full"]);
}

#[test]
fn a_failed_save_is_named_with_the_folder_that_the_server_gives() {
    let redis = Redis::start();
    let data = redis.site.scratch.path("data");
    fs::set_permissions(&data, Permissions::from_mode(0o555)).unwrap();
    redis.fail_to_save();
    let scratch = redis.watched(&["info", "dir"], "", PASSWORD);
    let daemon = Daemon::start(&scratch);
    let title = format!("Redis cannot save its data in {}", data.display());
    assert_eq!(await_incident(&daemon, "redis-not-saving", &title)["count"], 1);
}

#[test]
fn a_deleted_folder_that_the_log_calls_unknown_is_named_from_the_config() {
    let redis = Redis::start();
    let [root, data, log_file] = ["", "data", "log"].map(|name| redis.site.scratch.path(name));
    let keys = format!("root = {root:?}\n{}", log(log_file.to_str().unwrap()));
    let scratch = redis.watched(&["config"], &keys, PASSWORD);
    let daemon = Daemon::start(&scratch);
    fs::remove_dir(&data).unwrap();
    redis.fail_to_save();
    assert_has(&redis.site.scratch.read("log"), "root dir unknown");
    let title = format!("in {}: No such file or directory", data.display());
    await_incident(&daemon, "redis-save-failed", &title);
}

#[test]
fn a_wrong_password_is_not_taken_for_health() {
    let redis = Redis::start();
    let scratch = redis.watched(&["info"], "", "not the one");
    await_incident(&Daemon::start(&scratch), "redis-refuses", "WRONGPASS");
}
