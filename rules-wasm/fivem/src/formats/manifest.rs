//! `fxmanifest.lua` and `__resource.lua`. They are Lua, but nearly all only call names with strings.

use super::BOM;
use super::lua::lexer::{Kind, Lexer, Token};
use super::lua::{self, SyntaxError, Verdict};

/// One value that a manifest declares.
#[derive(Debug, PartialEq)]
pub struct Declaration {
    /// As FXServer stores it: a name that is called with a table loses its last `s`.
    pub key: String,
    pub value: String,
    pub line: u32,
}

#[derive(Debug, Default, PartialEq)]
pub struct Manifest {
    pub declarations: Vec<Declaration>,
    /// It has other code too, so it may declare more than was read, or less.
    pub is_computed: bool,
}

/// No key that FXServer knows is longer, and each of a table's values carries a copy.
const MAX_KEY_BYTES: usize = 64;

pub fn read(bytes: &[u8]) -> Result<Manifest, SyntaxError> {
    let bytes = bytes.strip_prefix(BOM).unwrap_or(bytes);
    let mut manifest = Manifest::default();
    match lua::check(bytes) {
        Verdict::Invalid(error) => return Err(error),
        Verdict::TooDeep => manifest.is_computed = true,
        Verdict::Valid(_) => {}
    }
    let mut lexer = Lexer::new(bytes);
    let tokens = std::iter::from_fn(|| lexer.token().ok().filter(|token| token.kind != Kind::End));
    let tokens: Vec<Token> = tokens.collect();
    let mut rest = &tokens[..];
    while let [first, after @ ..] = rest {
        rest = after;
        if first.kind == Kind::Name
            && let Some(length) = argument_length(rest)
        {
            manifest.declare(first, &rest[..length]);
            rest = &rest[length..];
            // Further arguments, as in `data_file 'KIND' 'path'`, only describe the first.
            while let Some(length) = argument_length(rest) {
                rest = &rest[length..];
            }
        } else if !first.is(";") {
            manifest.is_computed = true;
        }
    }
    Ok(manifest)
}

/// How many tokens a call's argument has, if it starts here and holds only constants.
fn argument_length(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        let is_field_name =
            token.kind == Kind::Name && tokens.get(index + 1).is_some_and(|next| next.is("="));
        let is_constant = is_field_name
            || token.kind == Kind::Number
            || [",", ";", "=", "[", "]", "-", "true", "false"].iter().any(|mark| token.is(mark));
        if token.is("(") || token.is("{") {
            depth += 1;
        } else if token.is(")") || token.is("}") {
            depth = depth.checked_sub(1)?;
        } else if token.kind != Kind::Text && !(is_constant && depth > 0) {
            return None;
        }
        if depth == 0 {
            return Some(index + 1);
        }
    }
    None
}

impl Manifest {
    fn declare(&mut self, name: &Token, argument: &[Token]) {
        if name.text.len() > MAX_KEY_BYTES {
            return;
        }
        let name = String::from_utf8_lossy(name.text);
        let start = argument.iter().take_while(|token| token.is("(")).count();
        let argument = &argument[start..];
        let mut add = |key: &str, token: &Token| {
            let value = token.string();
            self.declarations.push(Declaration { key: key.to_owned(), value, line: token.line });
        };
        if let Some(text) = argument.first().filter(|token| token.kind == Kind::Text) {
            return add(&name, text);
        }
        let key = name.strip_suffix('s').unwrap_or(&name);
        let mut depth = 0;
        for pair in argument.windows(2) {
            depth += i32::from(pair[0].is("{")) - i32::from(pair[0].is("}"));
            if depth == 0 {
                break;
            }
            let is_item = ["{", ",", ";", "("].iter().any(|mark| pair[0].is(mark));
            if depth == 1 && is_item && pair[1].kind == Kind::Text {
                add(key, &pair[1]);
            }
        }
    }
}
