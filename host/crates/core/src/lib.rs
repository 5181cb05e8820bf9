//! Picket's plain data, and the rules about it that need no I/O.
//!
//! Findings, actions, notices and jobs pass between crates that must not know each other, so they
//! live below all of them. Nothing here reads a clock or opens a file: whatever depends on the time is
//! told it. That is why `scan`, `replay` and the daemon decide alike, and why these tests are quick.

pub mod action;
pub mod diagnostic;
pub mod finding;
pub mod incident;
pub mod job;
pub mod journal;
pub mod ledger;
pub mod lines;
pub mod notice;
pub mod outbox;
pub mod pattern;
pub mod principal;
pub mod proposals;
pub mod redact;
pub mod secret;
pub mod shedding;
pub mod text;
pub mod time;
pub mod unicode_hints;
