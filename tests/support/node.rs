//! Runs the tests that are written in JavaScript.

use std::process::Command;

use super::{Ran, assert_has, binary, repository};

/// `node` is the program with its folder and variables, and `file` is under `tests/js`.
#[track_caller]
pub fn run_in_node(node: &mut Command, file: &str) {
    node.arg("--test-reporter=tap").arg(repository().join("tests/js").join(file));
    let output = node.env("PICKET", binary()).output();
    let Ran { code, stdout, stderr } = output.expect("these tests need Node 20 or later").into();
    assert_eq!(code, Some(0), "{stdout}{stderr}\nIf a package is missing, run `npm ci`.");
    assert_has(&stdout, "\nok 1 ");
    assert_has(&stdout, "# skipped 0\n");
}
