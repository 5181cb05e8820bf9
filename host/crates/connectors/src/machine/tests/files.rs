use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

use picket_core::text::CUT_MARK;

use super::*;

/// The last machine cannot rename over a file.
fn every_kind() -> Vec<(Machine, Sshd)> {
    let limited = Sshd::start_with("Subsystem sftp internal-sftp -P posix-rename,fsync");
    let remote = |sshd: Sshd| (Machine::Remote(Ssh::new(config(&sshd))), sshd);
    vec![(Machine::Local, Sshd::start()), remote(Sshd::start()), remote(limited)]
}

#[tokio::test]
async fn a_write_keeps_the_mode_the_owner_and_links() {
    for (machine, sshd) in every_kind() {
        let path = |name: &str| format!("{}/{name}", sshd.home().display());
        machine.write_file(&path("a.cfg"), "first").await.unwrap();
        assert_eq!(machine.read_file(&path("a.cfg")).await.unwrap(), "first");

        fs::set_permissions(path("a.cfg"), Permissions::from_mode(0o664)).unwrap();
        // Only root can give a file away.
        let _ = chown(path("a.cfg"), Some(12345), Some(12345));
        symlink("a.cfg", path("link")).unwrap();
        let old = fs::metadata(path("a.cfg")).unwrap();
        let long = "é".repeat(100_000);
        machine.write_file(&path("link"), &long).await.unwrap();
        let new = fs::metadata(path("a.cfg")).unwrap();
        assert_eq!((new.mode(), new.uid(), new.gid()), (old.mode(), old.uid(), old.gid()));
        assert_eq!(fs::read_to_string(path("a.cfg")).unwrap(), long);
        assert!(machine.read_file(&path("link")).await.unwrap().ends_with(&format!("é{CUT_MARK}")));
        assert_eq!(fs::read_dir(sshd.home()).unwrap().count(), 2, "a draft was left behind");
    }
}

#[tokio::test]
async fn nothing_replaces_a_file_unasked_or_touches_a_folder() {
    let sshd = Sshd::start();
    for machine in both(&sshd) {
        let folder = tempfile::tempdir().unwrap();
        let [a, b, c, sub, pipe] = ["a", "b", "c", "sub", "pipe"]
            .map(|name| format!("{}/{name}", folder.path().display()));
        fs::write(&a, "a").and(fs::write(&b, "b")).and(fs::create_dir(&sub)).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        for refused in [
            machine.move_file(&a, &b).await,
            machine.move_file(&sub, &c).await,
            machine.delete_file(&sub).await,
            machine.delete_file(&c).await,
            machine.write_file(&sub, "").await,
            machine.write_file(&pipe, "").await,
            machine.read_file(&pipe).await,
        ] {
            assert_eq!(refused.unwrap_err().reach, Reach::Rejected);
        }
        assert_eq!(
            machine.delete_file(&format!("{a}\0x")).await.unwrap_err().reach,
            Reach::NotSent
        );
        assert_eq!(fs::read_to_string(&b).unwrap(), "b");

        machine.move_file(&a, &c).await.unwrap();
        machine.delete_file(&b).await.unwrap();
        assert_eq!(fs::read_to_string(&c).unwrap(), "a");
        assert_eq!([a, b, sub].map(|path| Path::new(&path).exists()), [false, false, true]);
    }
}
