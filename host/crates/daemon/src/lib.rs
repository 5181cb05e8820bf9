//! The running service: the threads that perform what the other crates decide, and the HTTP server.
//!
//! The engine and the executor only return effects. Here they meet real logs, connectors and the
//! database. `replay` is here too, as it runs the same intake and executor on a simulated clock. This
//! crate knows nothing of the command line.

pub mod checkup;
pub mod folder;
pub mod model;
pub mod notify;
pub mod pack_editor;
pub mod present;
pub mod replay;
pub mod server;
pub mod service;
pub mod settings;
pub mod setup;
