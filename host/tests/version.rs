//! Cargo builds a package's binary for its own tests alone. The end-to-end tests, which are another
//! package, rely on this one for that.

use std::process::Command;

#[test]
fn the_binary_names_its_version() {
    let output = Command::new(env!("CARGO_BIN_EXE_picket")).arg("--version").output().unwrap();
    assert_eq!(output.stdout, concat!("picket ", env!("CARGO_PKG_VERSION"), "\n").as_bytes());
}
