//! A real OpenSSH server, which lets the current user in with a key made for the test.

use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

const PROGRAM: &str = "/usr/sbin/sshd";
const INSTALL: &str = "install openssh-server and openssh-client";

pub struct Sshd {
    listener: Child,
    address: SocketAddr,
    scratch: TempDir,
}

impl Sshd {
    pub fn start() -> Self {
        Self::start_with("Subsystem sftp internal-sftp -d {home}")
    }

    /// `settings` are `sshd_config` lines that win over the usual ones, with `{home}` filled in.
    /// There is no SFTP unless they ask for it.
    pub fn start_with(settings: &str) -> Self {
        assert!(Path::new(PROGRAM).exists(), "{PROGRAM} is missing: {INSTALL}");
        if geteuid().is_root() {
            // Its path is compiled in. The system's own service would make it on starting.
            fs::create_dir_all("/run/sshd").expect("sshd needs /run/sshd when run as root");
        }
        let scratch = tempfile::Builder::new().prefix("picket-sshd-").tempdir().unwrap();
        let folder = scratch.path();
        fs::create_dir(folder.join("home")).unwrap();
        for (name, kind) in [("host_ed25519", "ed25519"), ("host_ecdsa", "ecdsa")] {
            make_key(&folder.join(name), kind, "");
        }
        fs::write(folder.join("authorized_keys"), make_key(&folder.join("key"), "ed25519", ""))
            .unwrap();
        fs::write(folder.join("sshd_config"), config(folder, settings)).unwrap();

        // Another test may take the port before sshd does.
        let Some((listener, address)) = (0..5).find_map(|_| listen(folder)) else {
            panic!("sshd did not start: {}", read(&folder.join("log")));
        };
        let sshd = Self { listener, address, scratch };
        sshd.trust_at(address);
        sshd
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn user(&self) -> String {
        let output = Command::new("id").arg("-un").output().expect("`id` runs");
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    /// A private key that it accepts, with no passphrase.
    pub fn key(&self) -> PathBuf {
        self.scratch.path().join("key")
    }

    /// Makes another key that it accepts. `kind` is `ed25519`, `ecdsa` or `rsa`.
    pub fn new_key(&self, name: &str, kind: &str, passphrase: &str) -> PathBuf {
        let path = self.scratch.path().join(name);
        append(&self.scratch.path().join("authorized_keys"), &make_key(&path, kind, passphrase));
        path
    }

    /// A file that knows this server at its own address, and at those given to `trust_at`.
    pub fn known_hosts(&self) -> PathBuf {
        self.scratch.path().join("known_hosts")
    }

    /// Trusts the server's key at another address, so that it can be reached through a relay.
    pub fn trust_at(&self, address: SocketAddr) {
        let line = format!("[{}]:{} {}\n", address.ip(), address.port(), self.host_key("ed25519"));
        append(&self.known_hosts(), &line);
    }

    /// Its public key of kind `ed25519` or `ecdsa`, as in a known_hosts line.
    pub fn host_key(&self, kind: &str) -> String {
        read(&self.scratch.path().join(format!("host_{kind}.pub"))).trim().to_owned()
    }

    /// An empty folder, which is `$HOME` for commands and where relative SFTP paths start.
    pub fn home(&self) -> PathBuf {
        self.scratch.path().join("home")
    }

    pub fn log(&self) -> String {
        read(&self.scratch.path().join("log"))
    }

    /// The ids of the processes that serve connections, and of all that they started.
    pub fn processes(&self) -> Vec<i32> {
        let parents: Vec<(i32, i32)> = fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .filter_map(|entry| {
                let id = entry.ok()?.file_name().to_str()?.parse().ok()?;
                Some((id, parent_of(id)?))
            })
            .collect();
        let mut family = vec![self.listener.id() as i32];
        let mut next = 0;
        while let Some(&process) = family.get(next) {
            family.extend(
                parents.iter().filter(|(_, parent)| *parent == process).map(|(child, _)| *child),
            );
            next += 1;
        }
        family.split_off(1)
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        for id in self.processes().into_iter().filter_map(Pid::from_raw) {
            let _ = kill_process(id, Signal::KILL);
        }
        let _ = self.listener.kill();
        let _ = self.listener.wait();
    }
}

/// Whether the process exists and is no zombie.
pub fn is_running(id: i32) -> bool {
    parent_of(id).is_some()
}

fn parent_of(id: i32) -> Option<i32> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|&state| state != "Z")?;
    fields.next()?.parse().ok()
}

fn config(folder: &Path, settings: &str) -> String {
    let path = folder.display();
    let settings = settings.replace("{home}", &format!("{path}/home"));
    // From 9.8, sshd shuts out an address after failed logins. Older ones refuse the setting.
    let probe = Command::new(PROGRAM)
        .args(["-t", "-f", "/dev/null", "-o", "PerSourcePenalties=no", "-h"])
        .arg(folder.join("host_ed25519"))
        .output();
    let penalties = if probe.unwrap().status.success() { "PerSourcePenalties no" } else { "" };
    format!(
        "{settings}
        {penalties}
        ListenAddress 127.0.0.1
        HostKey {path}/host_ed25519
        HostKey {path}/host_ecdsa
        AuthorizedKeysFile {path}/authorized_keys
        SetEnv HOME={path}/home
        PidFile none
        StrictModes no
        PermitUserRC no
        PasswordAuthentication no
        KbdInteractiveAuthentication no
        MaxStartups 200
        "
    )
}

fn listen(folder: &Path) -> Option<(Child, SocketAddr)> {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let log = folder.join("log");
    let mut child = Command::new(PROGRAM)
        .args(["-D", "-e", "-p", &address.port().to_string(), "-f"])
        .arg(folder.join("sshd_config"))
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(fs::File::create(&log).unwrap())
        .spawn()
        .expect("sshd runs");
    let deadline = Instant::now() + Duration::from_secs(30);
    while child.try_wait().unwrap().is_none() && Instant::now() < deadline {
        if read(&log).contains("Server listening") {
            return Some((child, address));
        }
        sleep(Duration::from_millis(10));
    }
    let _ = child.kill();
    let _ = child.wait();
    None
}

/// Makes a key, and returns the public key's line.
fn make_key(path: &Path, kind: &str, passphrase: &str) -> String {
    let mut command = Command::new("ssh-keygen");
    // One round and a short RSA key, since tests are built without optimisation.
    command.args(["-q", "-a", "1", "-C", "", "-t", kind, "-N", passphrase, "-f"]).arg(path);
    if kind == "rsa" {
        command.args(["-b", "2048"]);
    }
    let output = command.output().unwrap_or_else(|why| panic!("ssh-keygen: {why}: {INSTALL}"));
    assert!(output.status.success(), "ssh-keygen: {}", String::from_utf8_lossy(&output.stderr));
    read(&path.with_added_extension("pub"))
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

fn append(path: &Path, text: &str) {
    fs::write(path, read(path) + text).unwrap();
}
