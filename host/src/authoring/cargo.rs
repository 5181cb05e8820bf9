//! Builds a crate into a component, with the author's own cargo.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use picket_core::diagnostic::Diagnostic;
use serde::Deserialize;
use wasmparser::{Parser, Payload};
use wit_component::ComponentEncoder;

/// This target has no WASI, so the component imports only Picket's own interface.
const TARGET: &str = "wasm32-unknown-unknown";

/// The part of cargo's `compiler-artifact` message that says what was built.
#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}

/// Cargo's progress and errors go straight to standard error.
pub fn build(folder: &Path) -> Result<Vec<u8>, Diagnostic> {
    require_target(folder)?;
    let mut cargo = Command::new("cargo");
    cargo.args(["rustc", "--lib", "--crate-type", "cdylib", "--release", "--target", TARGET]);
    let output = run(cargo.arg("--message-format=json-render-diagnostics"), folder)?;
    if !output.status.success() {
        return Err(Diagnostic::new("cargo could not build it", "mend the errors above"));
    }
    // The crate itself is built last.
    let messages = String::from_utf8_lossy(&output.stdout);
    let built = messages.lines().rev().find_map(|line| serde_json::from_str::<Artifact>(line).ok());
    let is_module = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "wasm");
    let not_a_pack = |message: String| {
        Diagnostic::new(message, "a pack is a library that calls `picket_rule_sdk::export_pack!`")
    };
    let path = (built.and_then(|artifact| artifact.filenames.into_iter().find(is_module)))
        .ok_or_else(|| not_a_pack("cargo built no WebAssembly module".to_owned()))?;
    let module = fs::read(&path).map_err(|error| Diagnostic::unreadable(&path, &error))?;
    if !exports_describe(&module) {
        return Err(not_a_pack("it exports no pack".to_owned()));
    }
    (ComponentEncoder::default()
        .module(&module)
        .and_then(|encoder| encoder.validate(true).encode()))
    .map_err(|error| not_a_pack(format!("it cannot become a component: {error:#}")))
}

fn exports_describe(module: &[u8]) -> bool {
    Parser::new(0).parse_all(module).any(|payload| match payload {
        Ok(Payload::ExportSection(all)) => {
            all.into_iter().flatten().any(|export| export.name == "describe")
        }
        _ => false,
    })
}

/// Cargo would find this out only after building every macro, and say it once for each crate.
fn require_target(folder: &Path) -> Result<(), Diagnostic> {
    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    let output = run(rustc.args(["--print", "target-libdir", "--target", TARGET]), folder)?;
    if !output.status.success() {
        return Err(Diagnostic::new("rustc does not run", "mend the error above"));
    }
    if Path::new(String::from_utf8_lossy(&output.stdout).trim_end()).is_dir() {
        return Ok(());
    }
    let message = format!("this Rust toolchain lacks the {TARGET} target");
    Err(Diagnostic::new(message, format!("run `rustup target add {TARGET}`")))
}

/// Runs the command in the crate's folder, so that its `rust-toolchain.toml` and cargo settings
/// apply.
fn run(command: &mut Command, folder: &Path) -> Result<Output, Diagnostic> {
    command.current_dir(folder).stderr(Stdio::inherit()).output().map_err(|error| {
        let program = command.get_program().display();
        let message = match error.kind() {
            ErrorKind::NotFound => format!("a Rust pack needs {program}, which was not found"),
            _ => format!("cannot start {program}: {error}"),
        };
        Diagnostic::new(message, "install Rust from https://rustup.rs, or write the pack in TOML")
    })
}
