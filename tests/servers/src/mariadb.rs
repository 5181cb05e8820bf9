//! A real MariaDB in a scratch folder, on a free loopback port.

use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

pub const DATABASE: &str = "game";
/// Has SELECT on the database, and PROCESS.
pub const READ_USER: &str = "picket_read";
pub const READ_PASSWORD: &str = "read-secret-4417";
/// Has SELECT, INSERT, UPDATE and DELETE on the database.
pub const WRITE_USER: &str = "picket_write";
pub const WRITE_PASSWORD: &str = "write-secret-9023";

const PATIENCE: Duration = Duration::from_secs(120);
const SMALL_AND_QUICK: [&str; 9] = [
    "--skip-name-resolve",
    "--debug-no-sync",
    "--innodb-flush-method=nosync",
    "--innodb-use-native-aio=0",
    "--innodb-buffer-pool-size=16M",
    "--innodb-log-file-size=4M",
    "--innodb-log-buffer-size=2M",
    "--aria-pagecache-buffer-size=1M",
    "--key-buffer-size=64K",
];

/// Accounts that tests add should be `'name'@'127.0.0.1'`.
pub struct MariaDb {
    process: Option<Child>,
    address: SocketAddr,
    tls: bool,
    folder: TempDir,
}

impl MariaDb {
    pub fn start() -> Self {
        Self::create(false)
    }

    /// Offers TLS, with a certificate for 127.0.0.1 that is signed by [`Self::ca_file`].
    pub fn start_with_tls() -> Self {
        Self::create(true)
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn ca_file(&self) -> PathBuf {
        self.path("ca.pem")
    }

    /// Runs statements in `game` as the administrator, and panics if one fails.
    /// Gives rows with tabs between cells, no header and no last line break.
    pub fn sql(&self, statements: &str) -> String {
        self.administer(&format!("USE {DATABASE};\n{statements}"))
    }

    pub fn connections_of(&self, user: &str) -> usize {
        let query = "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER =";
        self.sql(&format!("{query} '{user}'")).parse().unwrap()
    }

    /// Shuts the server down, and keeps its data.
    pub fn stop(&mut self) {
        if let Some(process) = &mut self.process {
            kill_process(Pid::from_child(process), Signal::TERM).unwrap();
            let started = Instant::now();
            while process.try_wait().unwrap().is_none() {
                assert!(started.elapsed() < PATIENCE, "MariaDB did not stop");
                thread::sleep(Duration::from_millis(20));
            }
        }
        self.process = None;
    }

    /// Stops the server if it runs, and starts it on the same port.
    pub fn restart(&mut self) {
        self.stop();
        assert!(self.launch(), "MariaDB did not start again:\n{}", self.log());
    }

    fn create(tls: bool) -> Self {
        let folder = tempfile::Builder::new().prefix("picket-mariadb-").tempdir().unwrap();
        let mut server = Self { process: None, address: free_address(), tls, folder };
        let mut install = server.server_command("mariadb-install-db");
        install.args(["--skip-test-db", "--auth-root-authentication-method=normal"]);
        succeeded("mariadb-install-db", install.output().unwrap());
        if tls {
            make_certificates(server.folder.path());
        }
        // Another test can take a free port before the server binds it.
        let started = (0..3).any(|_| {
            server.address = free_address();
            server.launch()
        });
        assert!(started, "MariaDB did not start:\n{}", server.log());
        server.administer(&format!(
            "DELETE FROM mysql.global_priv WHERE Host <> 'localhost';
             FLUSH PRIVILEGES;
             CREATE DATABASE {DATABASE} CHARACTER SET utf8mb4;
             CREATE USER {READ_USER}@'127.0.0.1' IDENTIFIED BY '{READ_PASSWORD}';
             GRANT SELECT ON {DATABASE}.* TO {READ_USER}@'127.0.0.1';
             GRANT PROCESS ON *.* TO {READ_USER}@'127.0.0.1';
             CREATE USER {WRITE_USER}@'127.0.0.1' IDENTIFIED BY '{WRITE_PASSWORD}';
             GRANT SELECT, INSERT, UPDATE, DELETE ON {DATABASE}.* TO {WRITE_USER}@'127.0.0.1';"
        ));
        server
    }

    /// Gives false if the server ended before it answered.
    fn launch(&mut self) -> bool {
        let mut command = self.server_command("mariadbd");
        command.arg(self.option("socket", "socket")).arg(self.option("pid-file", "pid"));
        command.arg("--bind-address=127.0.0.1").arg(format!("--port={}", self.address.port()));
        if self.tls {
            command.arg(self.option("ssl-cert", "cert.pem")).arg(self.option("ssl-key", "key.pem"));
        }
        let log = File::create(self.path("log")).unwrap();
        self.process = Some(command.stdout(Stdio::null()).stderr(log).spawn().unwrap());
        let started = Instant::now();
        while !self.client("DO 1").status.success() {
            if self.process.as_mut().unwrap().try_wait().unwrap().is_some() {
                self.process = None;
                return false;
            }
            assert!(started.elapsed() < PATIENCE, "MariaDB does not answer:\n{}", self.log());
            thread::sleep(Duration::from_millis(50));
        }
        true
    }

    fn server_command(&self, name: &str) -> Command {
        let mut command = program(name);
        command.arg("--no-defaults").arg(self.option("datadir", "data"));
        // Servers that share a temporary folder delete each other's files.
        command.arg(self.option("tmpdir", "")).args(SMALL_AND_QUICK);
        if geteuid().is_root() {
            command.arg("--user=root");
        }
        command
    }

    fn administer(&self, statements: &str) -> String {
        succeeded(statements, self.client(statements))
    }

    fn client(&self, statements: &str) -> Output {
        let mut command = program("mariadb");
        command.args(["--no-defaults", "--protocol=socket", "--user=root", "--skip-ssl"]);
        command.args(["--batch", "--skip-column-names", "--default-character-set=utf8mb4"]);
        command.arg(self.option("socket", "socket")).env_remove("MYSQL_PWD");
        let mut input = tempfile::NamedTempFile::new_in(&self.folder).unwrap();
        input.write_all(statements.as_bytes()).unwrap();
        command.stdin(input.reopen().unwrap()).output().unwrap()
    }

    fn option(&self, name: &str, file: &str) -> String {
        format!("--{name}={}", self.path(file).display())
    }

    fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap_or_default()
    }
}

impl Drop for MariaDb {
    fn drop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

/// Writes `cert.pem` and `key.pem` for 127.0.0.1, and the `ca.pem` that signed them.
pub(crate) fn make_certificates(folder: &Path) {
    let common = "req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    for particular in [
        "-subj /CN=authority -keyout ca.key -out ca.pem -addext basicConstraints=CA:TRUE",
        "-subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1",
    ] {
        let mut command = program("openssl");
        command.args(common.split(' ')).args(particular.split(' ')).current_dir(folder);
        succeeded("openssl", command.output().unwrap());
    }
}

/// An ordinary user's `PATH` lacks `/usr/sbin`.
fn program(name: &str) -> Command {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(["/usr/sbin".into()]);
    let Some(found) = folders.map(|folder| folder.join(name)).find(|path| path.is_file()) else {
        panic!("these tests need `{name}`: apt-get install mariadb-server openssl");
    };
    let mut command = Command::new(found);
    command.stdin(Stdio::null());
    command
}

fn succeeded(what: &str, output: Output) -> String {
    let [out, errors] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{what} failed:\n{out}{errors}");
    out.trim_end_matches('\n').to_owned()
}

fn free_address() -> SocketAddr {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap()
}
