//! `openssl s_server`, with a self-signed certificate that expires when a test wants it to.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use tempfile::TempDir;

pub struct TlsServer {
    folder: TempDir,
    address: SocketAddr,
    child: Child,
    _output: BufReader<ChildStdout>,
}

impl TlsServer {
    /// The certificate has this many days and a half left.
    pub fn start(days_left: i32) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let run = |line: &str| {
            let mut words = line.split_whitespace();
            let mut command = Command::new(words.next().unwrap());
            command.args(words).current_dir(folder.path());
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
            command.spawn().expect("these tests need openssl and faketime")
        };
        let certify = format!(
            "faketime -f -2388h openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
            -nodes -days {} -keyout key.pem -out cert.pem -subj /CN=site \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
            days_left + 100
        );
        assert!(run(&certify).wait().unwrap().success());
        let mut child =
            run("openssl s_server -www -accept 127.0.0.1:0 -cert cert.pem -key key.pem");
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let address = (&mut output)
            .lines()
            .find_map(|line| line.unwrap().strip_prefix("ACCEPT ")?.parse().ok());
        Self { address: address.expect("openssl listens"), folder, child, _output: output }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn certificate(&self) -> PathBuf {
        self.folder.path().join("cert.pem")
    }
}

impl Drop for TlsServer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
