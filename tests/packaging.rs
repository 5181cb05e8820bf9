//! The systemd unit, and what the crates would hold. `tests/run-install` really installs them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use crate::support::{Ran, Scratch, binary, repository};

/// Runs `systemd-analyze` on the unit, with the binary and its man pages installed.
fn analyze(args: &[&str]) -> Ran {
    let scratch = Scratch::new();
    let unit = fs::read_to_string(repository().join("packaging/picket.service")).unwrap();
    scratch
        .write("picket.service", unit.replace("/usr/local/bin/picket", &format!("{:?}", binary())));
    scratch.run(&["man", "man/man1"]);
    let mut command = scratch.program("systemd-analyze");
    command.args(args).arg(scratch.path("picket.service")).env("MANPATH", scratch.path("man"));
    command.output().expect("this test needs systemd").into()
}

#[test]
fn systemd_finds_no_fault_in_the_unit() {
    // An unknown key is only a warning, so the status is not enough.
    let ran = analyze(&["verify", "--recursive-errors=no"]);
    assert_eq!((ran.code, ran.stdout + &ran.stderr), (Some(0), String::new()));
}

#[test]
fn the_units_exposure_is_at_most_two_of_ten() {
    let ran = analyze(&["security", "--offline=true", "--threshold=20"]);
    assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
}

fn normalized(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut kept, part| {
        if part != Component::ParentDir || !kept.pop() {
            kept.push(part);
        }
        kept
    })
}

/// The crate must hold all that its source includes, and these notices.
fn assert_packaged(root: &Path, notices: &[&str]) {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["package", "--list", "--allow-dirty", "--offline"]).current_dir(root);
    let ran = Ran::from(cargo.output().unwrap());
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    let packaged: BTreeSet<&Path> = ran.stdout.lines().map(Path::new).collect();

    let files_in = |folder: &str| {
        let entries = WalkDir::new(root.join(folder)).into_iter();
        let files = entries.map(Result::unwrap).filter(|entry| entry.file_type().is_file());
        files.map(|entry| entry.path().strip_prefix(root).unwrap().to_owned()).collect::<Vec<_>>()
    };
    let mut needed: Vec<PathBuf> = notices.iter().map(PathBuf::from).collect();
    let read_by_macros =
        ["templates", "web", "wit"].into_iter().filter(|folder| root.join(folder).exists());
    needed.extend(read_by_macros.flat_map(files_in));
    let include = Regex::new(r#"(?:include\w*!\(\s*|#\[path = )"([^"]+)""#).unwrap();
    for source in files_in("src") {
        let text = fs::read_to_string(root.join(&source)).unwrap();
        let beside = |name: &str| normalized(&source.with_file_name(name));
        needed.extend(include.captures_iter(&text).map(|found| beside(&found[1])));
        needed.push(source);
    }
    needed.retain(|path| !packaged.contains(path.as_path()));
    assert!(needed.is_empty(), "the package lacks {needed:?}");
}

#[test]
fn each_crate_holds_all_that_it_is_built_from() {
    for folder in ["host", "rule-sdk"] {
        assert_packaged(
            &repository().join(folder),
            &["README.md", "LICENSE-MIT", "LICENSE-APACHE"],
        );
    }
    assert_packaged(&repository().join("rules-wasm/builtin"), &[]);
    for entry in fs::read_dir(repository().join("host/crates")).unwrap() {
        assert_packaged(&entry.unwrap().path(), &[]);
    }
}

#[test]
fn the_repository_has_no_symbolic_link_to_break_a_checkout_on_windows() {
    let is_source = |entry: &DirEntry| {
        !["target", "node_modules", ".git", ".venv"].iter().any(|name| entry.file_name() == *name)
    };
    let entries =
        WalkDir::new(repository()).into_iter().filter_entry(is_source).map(Result::unwrap);
    let links: Vec<_> = entries.filter(DirEntry::path_is_symlink).collect();
    assert!(links.is_empty(), "{links:?}");
}
