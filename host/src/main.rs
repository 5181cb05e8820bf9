//! Picket's command line, and the tools for packs that only it uses.
//!
//! It parses arguments and prints. Whatever a command decides is decided in one of the crates
//! under `crates/`, which `ARCHITECTURE.md` maps.

mod authoring;
mod cli;
mod demo;
mod distribution;

/// Findings are many small strings, and are often freed by another thread than made them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    picket_platform::own_process::allow_huge_pages();
    cli::main()
}
