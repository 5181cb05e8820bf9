use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::Command;

use rustix::process::Signal;

use super::{Site, await_incident, field, kill, listener, with_installed};
use crate::support::{Daemon, Scratch, assert_has, column, eventually};

/// An nginx that listens on the socket `web` in its folder. In a config, `@` stands for that
/// folder.
struct Nginx(Site);

impl Nginx {
    fn new() -> Self {
        Self(Site::new("nginx", Signal::TERM))
    }

    fn command(&self, main: &str, http: &str, server: &str) -> Command {
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let temporary = temporary.map(|kind| format!("{kind}_temp_path @{kind};")).concat();
        let config = format!(
            "daemon off; pid @pid; error_log stderr notice; {main}\nhttp {{ {temporary} access_log off; {http}
             server {{ listen unix:@web; root @www; location = /ready {{ return 204; }} {server} }} }}"
        );
        let folder = self.0.scratch.path("");
        self.0.scratch.write("nginx.conf", config.replace('@', folder.to_str().unwrap()));
        let mut command = self.0.program(Path::new("/usr/sbin/nginx"));
        command
            .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
            .arg(folder)
            .stderr(self.0.log_file());
        command
    }

    fn start(&mut self, main: &str, http: &str, server: &str) {
        self.0.process = Some(self.command(main, http, server).spawn().unwrap());
        eventually("nginx listens", || UnixStream::connect(self.0.scratch.path("web")).ok());
        assert_has(&self.get("/ready"), "204");
    }

    fn fail_to_start(&self, server: &str) {
        assert!(!self.command("events {}", "", server).status().unwrap().success());
    }

    fn connect(&self, request: &str) -> UnixStream {
        let mut stream = UnixStream::connect(self.0.scratch.path("web")).unwrap();
        // nginx may already have turned it away.
        let _ = stream.write_all(request.as_bytes());
        stream
    }

    fn get(&self, path: &str) -> String {
        answer(self.connect(&format!("GET {path} HTTP/1.0\r\n\r\n")))
    }

    fn upstream(&self, name: &str) -> UnixListener {
        let listener = UnixListener::bind(self.0.scratch.path(name)).unwrap();
        self.set_mode(name, 0o777);
        listener
    }

    fn with_diagnostics(&self, port: u16) -> Scratch {
        let settings = format!(
            "[packs.nginx-diagnostics.settings]\nstatus_url = 'http://127.0.0.1:{port}/status'\nconfig = {:?}\nmax_connections = 10",
            self.0.scratch.path("nginx.conf")
        );
        with_installed("nginx-diagnostics", &["status", "config-test"], &settings)
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.0.scratch.path(name), Permissions::from_mode(mode)).unwrap();
    }
}

fn answer(mut stream: UnixStream) -> String {
    let mut answer = String::new();
    // It resets a connection whose request it has not read.
    let _ = stream.read_to_string(&mut answer);
    answer
}

#[test]
fn upstreams_that_fail_are_named() {
    let mut nginx = Nginx::new();
    let _silent = nginx.upstream("silent");
    let rude = nginx.upstream("rude");
    drop(nginx.upstream("gone"));
    nginx.start(
        "events {}",
        "upstream pool { server unix:@gone fail_timeout=1h; server unix:@absent fail_timeout=1h; }",
        "location /pool { proxy_pass http://pool; }
         location /silent { proxy_pass http://unix:@silent; proxy_read_timeout 50ms; }
         location /rude { proxy_pass http://unix:@rude; }
         location /tls { proxy_pass https://unix:@rude; }
         location /named { set $name shop.invalid; proxy_pass http://$name; }",
    );
    for path in ["/pool", "/pool", "/silent", "/named"] {
        assert_has(&nginx.get(path), "HTTP/1.1 50");
    }
    let large = format!("HTTP/1.0 200 OK\r\nSet-Cookie: {}\r\n\r\n", "a".repeat(70_000));
    for (path, reply) in [("/rude", ""), ("/rude", &large), ("/tls", "HTTP/1.0 400 No\r\n\r\n")] {
        let client = nginx.connect(&format!("GET {path} HTTP/1.0\r\n\r\n"));
        let (mut upstream, _) = rude.accept().unwrap();
        assert!(upstream.read(&mut [0; 4096]).unwrap() > 0);
        let _ = upstream.write_all(reply.as_bytes());
        drop(upstream);
        assert_has(&answer(client), "502");
    }
    let findings = nginx.0.assert_finds(&[
        "nginx-upstream-unreachable",
        "nginx-no-live-upstreams",
        "nginx-upstream-timeout",
        "nginx-name-not-resolved",
        "nginx-upstream-closed",
        "nginx-upstream-bad-response",
        "nginx-upstream-tls",
    ]);
    assert_eq!(field(&findings, "nginx-no-live-upstreams", "upstream"), "pool");
    assert!(field(&findings, "nginx-upstream-timeout", "upstream").ends_with("/silent"));
}

#[test]
fn reasons_not_to_start_are_named() {
    let nginx = Nginx::new();
    let (_taken, port) = listener();
    nginx.fail_to_start("rot /srv;");
    nginx.fail_to_start(
        "listen unix:@tls ssl; ssl_certificate @no.pem; ssl_certificate_key @no.key;",
    );
    nginx.fail_to_start(&format!("listen 127.0.0.1:{port};"));
    let findings = nginx.0.assert_finds(&["nginx-bad-config", "nginx-certificate", "port-in-use"]);
    assert_eq!(field(&findings, "nginx-bad-config", "line"), "3");
    assert!(field(&findings, "nginx-certificate", "file").ends_with("/no.pem"));
    assert_eq!(field(&findings, "port-in-use", "port"), port.to_string());
}

#[test]
fn requests_that_fail_and_a_killed_worker_are_named() {
    let mut nginx = Nginx::new();
    nginx.0.scratch.write("www/private", "").write("www/limited", "");
    nginx.set_mode("www/private", 0);
    nginx.start(
        "events {}",
        "limit_req_zone $uri zone=each:32k rate=1r/m;",
        "client_max_body_size 1k;
         location /limited { limit_req zone=each; }
         location /loop { try_files $uri /loop; }
         location /logged { access_log /dev/full; return 204; }",
    );
    for path in ["/private", "/limited", "/limited", "/loop", "/logged"] {
        nginx.get(path);
    }
    answer(nginx.connect("POST / HTTP/1.0\r\nContent-Length: 5000\r\n\r\n"));
    let log = nginx.0.scratch.read("log");
    kill(log.lines().find_map(|line| line.split_once("start worker process ")).unwrap().1);
    nginx.0.await_text("exited on signal");
    let findings = nginx.0.assert_finds(&[
        "nginx-permission-denied",
        "nginx-rate-limited",
        "nginx-redirect-loop",
        "disk-full",
        "nginx-body-too-large",
        "nginx-worker-died",
    ]);
    assert_eq!(field(&findings, "nginx-body-too-large", "bytes"), "5000");
    assert_eq!(field(&findings, "nginx-worker-died", "signal"), "9");
    assert_eq!(field(&findings, "disk-full", "file"), "/dev/full");
}

#[test]
fn a_workers_limits_are_named() {
    let cases = [
        ("events { worker_connections 8; }", "are not enough", "nginx-worker-connections"),
        (
            "worker_rlimit_nofile 20; events { worker_connections 20; }",
            "Too many open",
            "nginx-open-files",
        ),
    ];
    for (main, text, rule) in cases {
        let mut nginx = Nginx::new();
        nginx.start(main, "", "");
        let _unfinished: Vec<_> = (0..18).map(|_| nginx.connect("GET /")).collect();
        nginx.0.await_text(text);
        nginx.0.assert_finds(&[rule]);
    }
}

#[test]
fn a_requests_text_is_not_taken_for_a_failure() {
    let mut nginx = Nginx::new();
    nginx.start("events {}", "", "access_log @access;");
    let texts = [
        "[alert] 1#1: worker process 2 exited on signal 11",
        "EADDRINUSE: No space left on device",
        "FATAL:  sorry, too many clients already",
        "TypeError: panic",
    ];
    for text in texts {
        let path = text.replace(' ', "%20").replace('#', "%23");
        let request =
            format!("GET /{path} HTTP/1.0\r\nUser-Agent: {text}\r\nReferer: {text}\r\n\r\n");
        assert_has(&answer(nginx.connect(&request)), "404");
    }
    nginx.0.stop(Signal::QUIT);
    let access = nginx.0.scratch.read("access");
    assert_has(&access, texts[3]);
    nginx.0.scratch.append("log", &access);
    assert_eq!(nginx.0.assert_finds(&["nginx-not-found"]).len(), texts.len());
}

#[test]
fn the_diagnostic_pack_warns_before_connections_run_out() {
    let mut nginx = Nginx::new();
    let port = listener().1;
    let server = format!("listen 127.0.0.1:{port}; location = /status {{ stub_status; }}");
    nginx.start("events {}", "client_header_timeout 1h;", &server);
    let _clients = [(); 8].map(|()| TcpStream::connect(("127.0.0.1", port)).unwrap());
    let scratch = nginx.with_diagnostics(port);
    let daemon = Daemon::start(&scratch);
    await_incident(&daemon, "nginx-connections-low", "nginx has 9 of its 10 connections");
    assert_eq!(column(&daemon.alerts(), "rule"), ["nginx-connections-low"]);
}

#[test]
fn the_diagnostic_pack_names_the_line_that_keeps_nginx_down() {
    let nginx = Nginx::new();
    nginx.fail_to_start("rot /srv;");
    let scratch = nginx.with_diagnostics(listener().1);
    await_incident(&Daemon::start(&scratch), "nginx-down", "nginx.conf:3: unknown directive");
}
