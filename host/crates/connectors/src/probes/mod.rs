//! Answers the read-only questions that packs and checks ask about a target.

mod ask;
#[cfg(test)]
mod ask_tests;
mod certificate;
mod command;
mod files;
mod http;
mod query;
mod route;
mod tcp;
