use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::process::Command;

use picket_core::probe::EntryKind;
use picket_sources::Files;
use picket_test_servers::sshd::Sshd;

use super::*;
use crate::registry::tests::parse;
use crate::ssh::Ssh;
use crate::ssh::tests::config;

/// A root in an SSH user's home, beside a file that is outside it.
struct Site {
    sshd: Sshd,
    root: Root,
    remote: Machine,
}

impl Site {
    fn new() -> Self {
        let sshd = Sshd::start();
        let path = sshd.home().join("root");
        let root = Root::local(&path, vec![path.join("picket/config.toml"), path.join("state")]);
        let site = Self { remote: Machine::Remote(Ssh::new(config(&sshd))), sshd, root };
        site.write("../outside/file", "outside");
        site.write("a/b/file", "inside");
        site
    }

    fn path(&self, path: &str) -> PathBuf {
        self.root.path.join(path)
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(&self.root.path).unwrap();
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    fn link(&self, path: &str, target: impl Into<PathBuf>) {
        symlink(target.into(), self.path(path)).unwrap();
    }

    /// Asks both locally and over SFTP, which must agree.
    async fn ask_all(&self, questions: &[Question]) -> Vec<Reply> {
        let redactor = Redactor::new(["from-the-config".into()]);
        let mut both = Vec::new();
        for machine in [&Machine::Local, &self.remote] {
            let mut replies = ask(machine, &self.root, questions, &redactor).await;
            for reply in &mut replies {
                reply.took = 0;
                // SFTP tells whole seconds.
                reply.entries.iter_mut().for_each(|entry| entry.modified /= 1000);
            }
            both.push(replies);
        }
        assert_eq!(both[0], both[1]);
        both.remove(0)
    }

    async fn ask(&self, question: Question) -> Reply {
        self.ask_all(&[question]).await.remove(0)
    }

    async fn assert_refused(&self, question: Question, why: &str) {
        let reply = self.ask(question.clone()).await;
        assert!(reply.why.contains(why), "{question:?}: {reply:?}");
        assert!(reply.outcome != Outcome::Answered && reply.outcome != Outcome::Missing);
        assert!(reply.data.is_empty() && reply.entries.is_empty());
    }

    /// A folder's path ends in `/`, and that of what cannot be read in `?`.
    async fn listed(&self, question: Question) -> String {
        let reply = self.ask(question).await;
        assert!(reply.outcome == Outcome::Answered && !reply.is_cut, "{reply:?}");
        let shown =
            |entry: &Entry| format!("{}{}", entry.path, ["", "/", "?"][entry.kind as usize]);
        reply.entries.iter().map(shown).collect::<Vec<_>>().join(" ")
    }
}

fn list(path: &str, depth: u32) -> Question {
    Question::List { path: path.into(), depth, skip: vec!["skipped".into()] }
}

fn stat(path: &str) -> Question {
    Question::Stat { path: path.into() }
}

fn range(path: &str, offset: u64, length: u32) -> Question {
    Question::Read { path: path.into(), offset, length }
}

fn read(path: &str) -> Question {
    range(path, 0, u32::MAX)
}

#[tokio::test]
async fn files_are_listed_measured_and_read() {
    let site = Site::new();
    site.write("a/skipped/file", "");
    site.write("a-z", "");
    fs::write(site.root.path.join(OsStr::from_bytes(b"caf\xe9")), "").unwrap();
    assert_eq!(site.listed(list("", 9)).await, "a/ a-z a/b/ a/b/file a/skipped/ caf\u{fffd}");
    assert_eq!(site.listed(list("./a//", 1)).await, "a/b/ a/skipped/");
    site.assert_refused(read("caf\u{fffd}"), "not UTF-8").await;

    let entry = site.ask(stat("a/b/file")).await.entries.remove(0);
    assert_eq!((entry.kind, entry.size), (EntryKind::File, 6));
    assert!(entry.modified > 1_600_000_000);
    let part = site.ask(range("a/b/file", 1, 3)).await;
    assert!(part.data == b"nsi" && part.is_cut && !part.is_masked && part.entries == [entry]);
    let past_end = site.ask(range("a/b/file", u64::MAX, 9)).await;
    assert!(past_end.outcome == Outcome::Answered && past_end.data.is_empty());
    for question in [stat("none"), read("a/none/file"), list("none", 1), stat("a-z/file")] {
        assert_eq!(site.ask(question).await.outcome, Outcome::Missing);
    }
    site.assert_refused(read("a"), "it is a folder").await;
    site.assert_refused(list("a-z", 1), "it is a file").await;
}

#[tokio::test]
async fn no_path_or_link_leads_out() {
    let site = Site::new();
    let outside = site.sshd.home().join("outside");
    site.write("../root-2/file", "outside");
    site.link("up", "..");
    site.link("a/far", &outside);
    site.link("a/file", "../../outside/file");
    site.link("twin", "../root-2");
    site.link("broken", "nothing");
    site.link("loop", "loop");
    for (path, why) in [
        ("../outside/file", "`..`"),
        ("a/../../outside/file", "`..`"),
        (outside.join("file").to_str().unwrap(), "start at the root"),
        ("C:/file", "drive"),
        ("c:file", "drive"),
        (r"..\outside\file", "backslash"),
        ("a\0", "NUL"),
        (&"a/".repeat(3000), "4,096"),
        ("up/outside/file", "leads out"),
        ("up/root/a/b/file", "leads out"),
        ("a/far/file", "leads out"),
        ("a/far/no-such-file", "leads out"),
        ("twin/file", "leads out"),
        ("loop/file", "broken"),
    ] {
        for question in [read(path), stat(path), list(path, 1)] {
            site.assert_refused(question, why).await;
        }
    }
    site.assert_refused(read("a/file"), "leads out").await;
    site.assert_refused(list("up", 1), "leads out").await;
    let listed = site.listed(list("", u32::MAX)).await;
    assert_eq!(listed, "a/ a/b/ a/b/file a/far? a/file? broken? loop? twin? up?");
}

#[test]
fn what_windows_would_misread_is_refused_there() {
    for path in ["a/.. /b", "a/...", "a/nul.txt", "COM1", "server.cfg:stream", "x.key.", "a/*"] {
        assert!(tree::checked(path, true).is_err() && tree::checked(path, false).is_ok(), "{path}");
    }
    assert!(tree::checked("resources/[cars]/common/con_fig.lua", true).is_ok());
}

#[test]
fn a_link_that_appears_after_the_check_is_not_followed() {
    let folder = tempfile::tempdir().unwrap();
    let top = folder.path().canonicalize().unwrap().join("root");
    fs::create_dir(&top).and(fs::write(top.join("../file"), "outside")).unwrap();
    let disk = local::LocalDisk::open(&top, &[]).unwrap();
    symlink("..", top.join("folder")).and(symlink("../file", top.join("file"))).unwrap();
    assert!(Command::new("mkfifo").arg(top.join("pipe")).status().unwrap().success());
    for path in ["file", "folder/file", "pipe"] {
        assert!(disk.open_file(path).is_err(), "{path}");
    }
    assert!(disk.children("folder", 9).is_err() && disk.look("folder/file").is_err());
}

#[tokio::test]
async fn links_that_stay_inside_work_and_loops_end() {
    let mut site = Site::new();
    site.write("c/own", "");
    site.link("whole", site.path("a/b/file"));
    site.link("a/b/top", "../..");
    site.link("a/b/to-c", "../../c");
    site.link("c/to-b", "../a/b");
    symlink("root", site.sshd.home().join("current")).unwrap();
    site.root.path = site.sshd.home().join("current");
    for path in ["whole", "c/to-b/file", "a/b/top/a/b/top/whole"] {
        assert_eq!(site.ask(read(path)).await.data, b"inside");
    }
    assert_eq!(
        site.listed(list("c", u32::MAX)).await,
        "c/own c/to-b/ c/to-b/file c/to-b/to-c/ c/to-b/top/"
    );
}

#[tokio::test]
async fn pipes_keys_archives_and_pickets_own_files_are_refused() {
    let mut site = Site::new();
    assert!(Command::new("mkfifo").arg(site.path("pipe")).status().unwrap().success());
    let _socket = UnixListener::bind(site.path("socket")).unwrap();
    for path in ["picket/config.toml", "state/token", ".ssh/deploy", "server-tls.key"] {
        site.write(path, "private");
    }
    site.write("notes", fs::read(site.sshd.key()).unwrap());
    site.write("backup", b"\x1f\x8b\x08\0 and what was packed");
    site.link("to-token", "state/token");
    site.link("to-key", "server-tls.key");
    for (path, why) in [
        ("pipe", "a pipe"),
        ("socket", "a socket"),
        ("picket/config.toml", "Picket's own"),
        ("state/token", "Picket's own"),
        ("state/no-such-file", "Picket's own"),
        ("to-token", "Picket's own"),
        (".ssh/deploy", "keys"),
        ("server-tls.key", "private key"),
        ("to-key", "private key"),
        ("notes", "private key"),
        ("backup", "archive"),
    ] {
        site.assert_refused(read(path), why).await;
        site.assert_refused(range(path, 100, 1), why).await;
    }
    site.assert_refused(list("state", 1), "Picket's own").await;
    assert!(!site.listed(list("", 9)).await.contains("state/"));

    fs::hard_link(site.path("picket/config.toml"), site.path("same")).unwrap();
    let reply = ask(&Machine::Local, &site.root, &[read("same")], &Redactor::default()).await;
    assert_eq!(reply[0].why, tree::PRIVATE);
    site.root.path = site.path("state");
    site.assert_refused(read("token"), "state folder").await;
}

#[tokio::test]
async fn a_large_file_is_read_only_in_parts() {
    let site = Site::new();
    let content: Vec<u8> = (0..3_000_000_u32).map(|number| (number % 10) as u8 + b'0').collect();
    site.write("large", &content);
    site.assert_refused(read("large"), "1 MiB").await;
    assert!(site.ask(range("large", 99_999, 1 << 20)).await.data == content[99_999..][..1 << 20]);

    site.write("asset", b"RSC7\x0d\0\0\0");
    fs::File::options().write(true).open(site.path("asset")).unwrap().set_len(1 << 40).unwrap();
    let header = site.ask(range("asset", 0, 16)).await;
    assert!(header.data.starts_with(b"RSC7") && header.entries[0].size == 1 << 40);
}

#[tokio::test]
async fn no_choice_of_ranges_or_encoding_shows_a_secret() {
    let site = Site::new();
    let secrets = "rcon_password \"hunter2\"\nsay from-the-config\nensure chat\n";
    let masked = "rcon_password \"xxxxxxx\"\nsay xxxx-xxx-xxxxxx\nensure chat\n";
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encoded in encodings {
        for padding in [String::new(), "# a comment\n".repeat(3000)] {
            site.write("server.cfg", encoded(&format!("{padding}{secrets}")));
            let start = encoded(&padding).len() as u64;
            let offsets = (0..encoded(secrets).len() as u64).step_by(3);
            let questions: Vec<_> = offsets.map(|at| range("server.cfg", start + at, 3)).collect();
            let replies = site.ask_all(&questions).await;
            assert!(replies.iter().any(|reply| reply.is_masked) && !replies[0].is_masked);
            let whole: Vec<u8> = replies.into_iter().flat_map(|reply| reply.data).collect();
            assert_eq!(whole, encoded(masked));
        }
    }
}

#[tokio::test]
async fn a_listing_is_cut_at_its_limit() {
    let site = Site::new();
    fs::create_dir(site.path("many")).unwrap();
    for number in 0..320 {
        site.write(&format!("a/{number}"), "");
        site.link(&format!("many/{number}"), "../a");
    }
    let reply = ask(&Machine::Local, &site.root, &[list("many", 2)], &Redactor::default()).await;
    assert!(reply[0].is_cut && reply[0].entries.len() == 100_000);
    assert!(reply[0].entries.is_sorted_by_key(|entry| &entry.path));
}

#[tokio::test]
async fn a_long_batch_keeps_its_order_and_lets_a_log_through() {
    let site = Site::new();
    let names: Vec<String> = (0..600).map(|number| format!("{}/{number}", number % 7)).collect();
    for name in &names {
        site.write(name, name);
    }
    let questions: Vec<_> = names.iter().map(|name| read(name)).collect();
    let log = site.path("a/b/file");
    let mut batch = std::pin::pin!(site.ask_all(&questions));
    let mut looks = 0;
    let replies = loop {
        tokio::select! {
            replies = &mut batch => break replies,
            stamp = site.remote.stamp(&log) => looks += usize::from(stamp.unwrap().is_some()),
        }
    };
    assert!(replies.iter().map(|reply| &reply.data[..]).eq(names.iter().map(String::as_bytes)));
    assert!(looks > 5, "{looks}");
}

#[test]
fn a_root_is_placed_as_a_log_is() {
    let root = |root: &str, rest: &str| {
        let text = format!("state_dir = '/s'\n[[target]]\nname = 'rp'\nroot = '{root}'\n{rest}");
        parse(&text).map(|mut config| config.targets.remove(0).root.unwrap())
    };
    let private = vec!["/config.toml".into(), "/s".into()];
    assert_eq!(root("fx/", "").unwrap(), Root::local("/fx".as_ref(), private));
    let ssh = "[target.ssh]\naddress = 'host'\nuser = 'fx'";
    for (written, path) in [("~/fx", "./fx"), ("~", "."), (r"C:\fx\data", "/C:/fx/data")] {
        let root = root(written, ssh).unwrap();
        assert!(root.remote && root.path.as_os_str() == path, "{root:?}");
    }
    assert!(root("", ssh).unwrap_err().to_string().contains(":4: this names no folder"));
}
