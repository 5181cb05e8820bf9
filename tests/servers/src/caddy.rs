//! Caddy, on loopback. Its certificates come from an authority of its own, which nothing else trusts.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::port::Port;

pub struct Caddy {
    pub http: SocketAddr,
    pub https: SocketAddr,
    folder: TempDir,
    child: Child,
    _ports: [Port; 2],
}

impl Caddy {
    /// `sites` is a Caddyfile with no global options.
    pub fn start(sites: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let ports = [Port::reserve(), Port::reserve()];
        let [http, https] = ports.each_ref().map(|port| port.address);
        let options = format!(
            "{{\nadmin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects\n\
             default_bind 127.0.0.1\nhttp_port {}\nhttps_port {}\nservers {{\nprotocols h1 h2\n}}\n}}\n",
            http.port(),
            https.port()
        );
        fs::write(folder.path().join("Caddyfile"), options + sites).unwrap();
        let mut command = Command::new("caddy");
        command.arg("run").current_dir(folder.path()).stdin(Stdio::null()).stderr(Stdio::piped());
        command
            .envs(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"].map(|name| (name, folder.path())));
        let mut child = command.spawn().expect("these tests need caddy");
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let mut said = String::new();
        while !said.contains("serving initial configuration") {
            said += &lines.next().unwrap_or_else(|| panic!("caddy ended:\n{said}"));
        }
        // It would block once the pipe was full.
        std::thread::spawn(move || lines.count());
        Self { http, https, folder, child, _ports: ports }
    }

    /// The root certificate, in PEM.
    pub fn authority(&self) -> String {
        fs::read_to_string(self.folder.path().join("caddy/pki/authorities/local/root.crt")).unwrap()
    }
}

impl Drop for Caddy {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
