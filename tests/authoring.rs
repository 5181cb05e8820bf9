//! Writing a pack: `pack new`, `test`, `check` and `build`, the tutorial and the Python example.

mod check;
mod crates;
mod pattern_packs;
mod python;
mod tutorial;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Ran, Scratch, binary};

/// Runs commands as an author would: with `picket` on the path, and Rust for WebAssembly.
fn shell(scratch: &Scratch, script: &str) -> Command {
    let first = Path::new(binary()).parent().map(Path::to_owned).into_iter();
    let first = first.chain(env::var_os("WASM_TOOLCHAIN").map(PathBuf::from));
    let path = env::join_paths(first.chain(env::split_paths(&env::var_os("PATH").unwrap())));
    let mut command = scratch.program("sh");
    command.args(["-ec", script]).env("PATH", path.unwrap());
    // The SDK's dependencies are those that this workspace has fetched, and are built once.
    command.env("CARGO_NET_OFFLINE", "true").env("CARGO_TARGET_DIR", kept("crates"));
    command
}

fn run(scratch: &Scratch, script: &str) -> Ran {
    shell(scratch, script).output().unwrap().into()
}

#[track_caller]
fn succeed(scratch: &Scratch, script: &str) -> Ran {
    let ran = run(scratch, script);
    assert_eq!(ran.code, Some(0), "{script}\n{}{}", ran.stdout, ran.stderr);
    ran
}

/// A folder that outlasts the test.
fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}
