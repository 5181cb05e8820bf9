//! `openssl s_server`, with a self-signed certificate that expires when a test wants it to.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use jiff::{SignedDuration, Timestamp};
use tempfile::TempDir;

const AUTHORITY: &str = "
[ca]
default_ca = own
[own]
database = index
new_certs_dir = .
rand_serial = yes
default_md = sha256
policy = names
x509_extensions = extensions
[names]
commonName = supplied
[extensions]
subjectAltName = IP:127.0.0.1
basicConstraints = critical,CA:FALSE
";

pub struct TlsServer {
    folder: TempDir,
    address: SocketAddr,
    child: Child,
    _output: BufReader<ChildStdout>,
}

impl TlsServer {
    /// The certificate has this many days and a half left.
    pub fn start(days_left: i64) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let openssl = |words: &str| {
            let mut command = Command::new("openssl");
            command.args(words.split_whitespace()).current_dir(folder.path());
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
            command.spawn().expect("these tests need openssl")
        };
        fs::write(folder.path().join("ca.cnf"), AUTHORITY).unwrap();
        fs::write(folder.path().join("index"), "").unwrap();
        let expiry = Timestamp::now() + SignedDuration::from_hours(days_left * 24 + 12);
        let request = "req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
            -keyout key.pem -out request.pem -subj /CN=site";
        // Only `openssl ca` can be given the dates.
        let sign = format!(
            "ca -batch -notext -config ca.cnf -selfsign -keyfile key.pem -in request.pem \
            -out cert.pem -startdate 20200101000000Z -enddate {}",
            expiry.strftime("%Y%m%d%H%M%SZ")
        );
        for words in [request, &sign] {
            assert!(openssl(words).wait().unwrap().success(), "openssl {words}");
        }
        let mut child = openssl("s_server -www -accept 127.0.0.1:0 -cert cert.pem -key key.pem");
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
