//! Files, processes and clocks, as Picket needs them from the operating system.
//!
//! What differs from one system to another is kept here, so that a port has one place to change and
//! the other crates read the same everywhere. It knows none of Picket's own nouns.

pub mod clock;
pub mod cores;
pub mod disk;
pub mod memory;
pub mod open_files;
pub mod own_process;
pub mod private_files;
pub mod processes;
pub mod whole_file;
