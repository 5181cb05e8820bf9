//! Picket's plain data, and the rules about it that need no I/O.
//!
//! Findings, actions, notices and jobs pass between crates that must not know each other, so they
//! live below all of them. Nothing here reads a clock: whatever depends on the time is told it. That
//! is why `scan`, `replay` and the daemon decide alike, and why these tests are quick. No file is
//! opened either, though a job's folder is looked up when its `Launch` is made.

pub mod action;
pub mod diagnostic;
pub mod digest;
pub mod finding;
pub mod folder_check;
pub mod incident;
pub mod job;
pub mod journal;
pub mod ledger;
pub mod lines;
pub mod notice;
pub mod outbox;
pub mod pattern;
pub mod principal;
pub mod probe;
pub mod proposals;
pub mod records;
pub mod redact;
pub mod report;
pub mod rights;
pub mod secret;
pub mod shedding;
pub mod text;
pub mod time;
pub mod timeline;
pub mod unicode_hints;
