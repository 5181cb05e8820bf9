//! Recognises CfxLua: Lua 5.4 with backtick hashes, compound assignment, `?.`, `in` unpacking,
//! C comments, set constructors and `defer`.
//!
//! It builds no tree, so it is quick and needs no memory, and it gives up on deep nesting before
//! the sandbox's stack does. Where builds of FXServer differ, it accepts the code.

pub(super) mod lexer;
mod parser;

pub use parser::check;

#[derive(Debug, PartialEq)]
pub struct SyntaxError {
    pub line: u32,
    /// In Lua's own words, as far as they are known.
    pub message: String,
}

/// A call such as `exports.bank:balance()` that is sure to run as its script loads.
#[derive(Debug, PartialEq)]
pub struct ExportCall {
    pub resource: String,
    pub export: String,
    pub line: u32,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// With its first call into each resource.
    Valid(Vec<ExportCall>),
    Invalid(SyntaxError),
    TooDeep,
}
