//! Compiles a stranger's component in a child process, since only a process can be stopped.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use picket_core::text::clipped;
use rustix::process::{self, Resource, Rlimit};

/// The hidden subcommand under which the binary calls [`serve_compile`].
pub const COMPILE_SUBCOMMAND: &str = "internal-compile";

/// In a debug build the compiler is itself unoptimised, and needs half of 120 s for Python's runtime.
const CPU_SECONDS: u64 = if cfg!(debug_assertions) { 600 } else { 120 };
const ADDRESS_SPACE_BYTES: u64 = 4 << 30;
const CODE_BYTES: usize = 512 << 20;

pub fn in_child(wasm: &[u8]) -> Result<Vec<u8>> {
    let mut child = Command::new(this_program()?)
        .arg(COMPILE_SUBCOMMAND)
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start the compiler")?;
    // The child reads all of this before it writes anything. If it dies first, its status says so.
    let _ = child.stdin.take().expect("piped").write_all(wasm);
    let output = child.wait_with_output()?;
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(_) => {
            let said = String::from_utf8_lossy(&output.stderr);
            bail!("{}", clipped(said.trim().trim_start_matches("picket: "), 500))
        }
        None => bail!(
            "it is too costly to compile: the limits are {CPU_SECONDS} s and {} GiB",
            ADDRESS_SPACE_BYTES >> 30
        ),
    }
}

/// Compiles standard input to standard output.
pub fn serve_compile() -> Result<()> {
    let limits =
        [(Resource::Cpu, CPU_SECONDS), (Resource::As, ADDRESS_SPACE_BYTES), (Resource::Core, 0)];
    for (resource, limit) in limits {
        let limit = Some(limit.min(process::getrlimit(resource).maximum.unwrap_or(u64::MAX)));
        process::setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    #[cfg(target_os = "linux")]
    process::set_parent_process_death_signal(Some(process::Signal::KILL))?;
    // Reading logs comes first.
    process::nice(10)?;

    let mut wasm = Vec::new();
    io::stdin().read_to_end(&mut wasm)?;
    let code = super::engine()?.precompile_component(&wasm).map_err(anyhow::Error::from);
    let code = code.context("it is not a valid WebAssembly component")?;
    if code.len() > CODE_BYTES {
        bail!("it compiles to more than {} MiB", CODE_BYTES >> 20);
    }
    Ok(io::stdout().write_all(&code)?)
}

/// On Linux this is still the running version after an upgrade has replaced the file.
fn this_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}
