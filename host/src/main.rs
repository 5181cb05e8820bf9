//! Picket's command line, and the tools for packs that only it uses.
//!
//! It parses arguments and prints. Whatever a command decides is decided in one of the crates
//! under `crates/`, which `ARCHITECTURE.md` maps.

mod authoring;
mod cli;
mod demo;
mod distribution;

use picket_platform::memory;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

fn main() -> std::process::ExitCode {
    memory::allow_huge_pages();
    cli::main()
}
